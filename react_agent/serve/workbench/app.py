"""The workbench's routes. The browser sends texts and choices, and never a path or an address."""

import json
import socket
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib.resources import files
from inspect import signature
from pathlib import Path
from secrets import token_urlsafe
from typing import Any

import scipy.stats  # noqa: F401  Loaded now, so that the first edit does not wait for it.
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from react_agent.agent.loaded import LoadedAgent
from react_agent.agent.options import Options
from react_agent.core.approval import AskTheUser, Consent
from react_agent.lab.report.page import templates
from react_agent.serve.workbench.asker import Asker
from react_agent.serve.workbench.guard import OwnerOnly
from react_agent.serve.workbench.notebook import Notebook
from react_agent.serve.workbench.study import Study
from react_agent.serve.workbench.worker import Worker
from react_agent.support.checking import table
from react_agent.support.errors import UsageError
from react_agent.support.text import encodable, map_strings, to_json
from react_agent.support.threads import start

_OURS = "react_agent.serve.workbench"
_SHARED = "react_agent.lab.report"
_ASSETS = {
    file.name: file
    for package in (_OURS, _SHARED)
    for file in files(package).joinpath("templates").iterdir()
    if file.name.endswith((".css", ".js"))
}


class Workbench:
    def __init__(self, given: Mapping[str, Any], folder: Path | None) -> None:
        self.worker = Worker(lambda text: self._mask(text))
        self.study = Study(folder, self.worker) if folder else None
        baseline = self.study.spec.variants[0].agent if self.study else None
        # A spec's permission to write was given for its own questions, and not for new ones.
        cleared: dict[str, Any] = dict.fromkeys(("first_call", "measure", "allow_writes"))
        options = baseline.options if baseline else Options()
        options = replace(options, **{**cleared, **given})
        if not options.allow_writes:
            options = replace(options, approve=AskTheUser(self.worker.confirm))
        agent = LoadedAgent(options, like=baseline)
        self.notebook = Notebook(folder or agent.env_vars.home)
        self.asker = Asker(agent, self.notebook, self.worker)
        if baseline and baseline.capabilities.concurrent:
            start(baseline.prepare)  # Its imports take seconds, which the first edit is spared.

    def routes(self) -> list[Route]:
        study = self.study
        asker = self.asker
        routes = [
            Route("/", self._page),
            Route("/static/{name}", _asset),
            self._json("GET", "status", self._status),
            self._json("GET", "runs", asker.state),
            self._json("POST", "draft", self.notebook.set_draft),
            self._json("POST", "stop", self.worker.stop),
            self._json("POST", "confirm", self._confirm),
            self._json("POST", "prompt", asker.first_prompt),
            self._json("POST", "ask", asker.ask),
            self._json("POST", "continue", asker.continue_from),
            self._json("GET", "run", asker.run),
            self._json("GET", "recording.json", asker.recording),
            self._json("POST", "delete-run", asker.delete),
        ]
        if study:
            routes += [
                self._json("GET", "study", study.state),
                self._json("GET", "trace", study.trace),
                self._json("GET", "changes.json", study.changes),
                self._json("POST", "score", study.score_the_rest),
                self._json("POST", "edit", study.save_edit),
                self._json("POST", "sentences", study.weigh_sentences),
                self._json("POST", "question", study.change_question),
                self._json("POST", "restore-question", study.restore_question),
                self._json("POST", "delete-variant", study.delete_variant),
            ]
        return routes

    def _page(self, _: Request) -> Response:
        details = templates().get_template("details.html").render()
        page = templates(_OURS).get_template("workbench.html")
        folder = self.study and self.study.folder.resolve().name
        return Response(page.render(folder=folder, details=details), media_type="text/html")

    def _status(self) -> dict[str, Any]:
        task = self.worker.task
        return {
            "task": task and task.status(),
            "error": self.worker.error,
            "drafts": self.notebook.drafts,
            "study": self.study and self.study.version,
            "notice": self.study and self.study.notice(),
            "runs": self.asker.version,
        }

    def _confirm(self, request: str, consent: Consent) -> None:
        if task := self.worker.task:
            task.answer(request, consent)

    def _mask(self, text: str) -> str:
        if self.study:
            baseline = self.study.spec.variants[0].agent
            text = baseline.env_vars.mask(text)
        return self.asker.agent.env_vars.mask(text)

    def _json(self, method: str, name: str, handler: Callable[..., object]) -> Route:
        """Make a route that checks a request against the handler's signature, and calls it."""
        kinds = {key: each.annotation for key, each in signature(handler).parameters.items()}

        async def endpoint(request: Request) -> Response:
            try:
                given = table(await _arguments_of(request, method), kinds)
                if missing := kinds.keys() - given.keys():
                    raise UsageError(f"{min(missing)}: it is missing.")
                result = await run_in_threadpool(handler, **given)
                status = 200
            except (UsageError, OSError) as error:
                result = {"error": str(error)}
                status = 400
            # Each string is masked by itself: in JSON, two lines could look like one address.
            masked = map_strings(json.loads(to_json(result)), self._mask)
            is_download = name.endswith(".json")
            text = to_json(masked, indent=2 if is_download else None)
            return Response(text, status, media_type="application/json")

        return Route(f"/api/{name}", endpoint, methods=[method])


def serve(workbench: Workbench, port: int, announce: Callable[[str], object]) -> None:
    """Serve on loopback until interrupted. `announce` gets the address, with its token."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = f"Cannot listen on port {port}: {error.strerror}"
        raise UsageError(f"{cause}. Use another --port.") from None
    port = listener.getsockname()[1]
    token = token_urlsafe(32)
    app = OwnerOnly(Starlette(routes=workbench.routes()), port, token)
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=1,
    )
    config.load()
    announce(f"http://127.0.0.1:{port}/?token={token}")
    try:
        uvicorn.Server(config).run([listener])
    finally:
        workbench.worker.stop()
        workbench.worker.wait(5)  # A run that was under way is saved as far as it got.


async def _arguments_of(request: Request, method: str) -> Any:
    if method == "GET":
        return {key: text for key, text in request.query_params.items() if key != "token"}
    body = await request.body()
    try:
        return map_strings(json.loads(body or b"{}"), encodable)
    except (ValueError, RecursionError):
        raise UsageError("The request is not valid JSON.") from None


def _asset(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _ASSETS:
        return Response(status_code=404)
    kind = "text/css" if name.endswith(".css") else "text/javascript"
    return Response(_ASSETS[name].read_bytes(), media_type=kind)
