"""The Ask tab: putting a question, going on from a step, and the history of runs."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from react_agent.agent.asking import Caller, ask, first_prompt
from react_agent.agent.loaded import LoadedAgent
from react_agent.agent.replaying import continue_from, first_unfinished_step, prompt_at
from react_agent.core.history import History
from react_agent.core.run import Run, Status, Step
from react_agent.lab.report.traces import status_in_words, step_data, trace_of
from react_agent.serve.workbench.notebook import Notebook, new_run_id
from react_agent.serve.workbench.worker import Task, Worker
from react_agent.support.errors import UsageError
from react_agent.support.text import clip

_Texts = dict[str, str]
_SHOWN_ANSWER = 80


class Asker:
    def __init__(self, agent: LoadedAgent, notebook: Notebook, worker: Worker) -> None:
        self.agent = agent
        self._notebook = notebook
        self._worker = worker
        self.version = 0
        self._live: dict[str, dict[str, Any]] = {}
        self._headings: dict[str, dict[str, Any]] = {}
        self._usual_seconds: float | None = None
        # The last request and its run's id. They are one value, since two threads may set them.
        self._latest: tuple[object, str] = None, ""
        self.state()  # This reads the stored runs before the page asks for them.

    def state(self) -> dict[str, Any]:
        live = dict(self._live)
        # A live run is stored too once it writes, in case the workbench is killed.
        ended = (run_id for run_id in self._notebook.run_ids() if run_id not in self._live)
        stored = {run_id: self._heading_of(run_id) for run_id in ended}
        runs = sorted((live | stored).items(), reverse=True)
        replies = {run["follows"]: run_id for run_id, run in runs}
        return {
            "runs": [{"id": key, "reply": replies.get(key), **run} for key, run in runs],
            "descriptions": self.agent.descriptions,
            "model": self.agent.model_name,
            "prompt_set": self.agent.setup.prompts.ref,
        }

    def run(self, run: str) -> dict[str, Any]:
        """Return a stored run as the page shows it, with its edits as they were when it ran."""
        saved = self._notebook.run(run)
        before = saved.meta.get("edited_from", {})
        edits = _edits(saved)
        return trace_of(saved) | {
            "edits": {key: [before.get(key, text), text] for key, text in edits.items()},
            "turns": [[turn.question, turn.answer] for turn in saved.history],
            "next_prompt": saved.meta.get("next_prompt"),
            "outage": saved.outage,
        }

    def recording(self, run: str) -> dict[str, Any]:
        return self._notebook.run(run).to_dict()

    def delete(self, run: str) -> None:
        self._notebook.delete_run(run)
        self.version += 1

    def first_prompt(self, question: str, descriptions: _Texts) -> str:
        return first_prompt(self._agent_with(descriptions), question)

    def ask(self, question: str, descriptions: _Texts, follows: str | None) -> str:
        """Begin a run, as a follow-up to another if one is named, and return its id."""
        agent = self._agent_with(descriptions)
        earlier = follows and self._notebook.run(follows)
        history: History = [*earlier.history, earlier] if earlier else []
        first_prompt(agent, question)  # A bad question is refused at once.
        make_run = partial(ask, agent, question, history)
        request = question, dict(descriptions), follows
        last_request, run_id = self._latest
        came_twice = request == last_request and run_id in self._live
        if not came_twice:
            run_id = self._begin(agent, question, [], make_run, follows)
            self._latest = request, run_id
        return run_id

    def continue_from(self, run: str, step: int, descriptions: _Texts) -> str:
        agent = self._agent_with(descriptions)
        earlier = self._notebook.run(run)
        if not 1 <= step <= first_unfinished_step(earlier):
            raise UsageError(f"Step {step - 1} did not finish. Go on from an earlier one.")
        make_run = partial(continue_from, agent, earlier, step)
        kept = earlier.steps[: step - 1]
        return self._begin(agent, earlier.question, kept, make_run)

    def _agent_with(self, descriptions: _Texts) -> LoadedAgent:
        agent = self.agent.with_descriptions(descriptions)
        agent.check_option_keys()
        return agent

    def _begin(
        self,
        agent: LoadedAgent,
        question: str,
        kept: list[Step],
        make_run: Callable[[Caller], Run],
        follows: str | None = None,
    ) -> str:
        run_id = new_run_id()
        steps = {id(step): replace(step, kept=True) for step in kept}
        own = self.agent.descriptions
        edited = [key for key, text in agent.descriptions.items() if text != own[key]]
        edited_from = {key: own[key] for key in edited}
        heading = _heading(question, agent.model_name, agent.setup.prompts.ref, edited, follows)

        def show() -> None:
            shown = [step_data(step) for step in steps.values()]
            self._live[run_id] = heading | {"steps": shown}
            self.version += 1

        def work(task: Task) -> None:
            def on_step(new: Step) -> None:
                steps[id(new)] = new
                task.label = f"Writing step {len(steps) + 1}"
                if new.tool and new.observation is None:
                    task.label = f"Running {new.tool}"
                show()

            def keep(run: Run, next_prompt: str | None = None) -> None:
                meta = {"edited_from": edited_from, "next_prompt": next_prompt, "follows": follows}
                self._notebook.add_run(replace(run, meta=meta), run_id)

            try:
                caller = Caller(on_step=on_step, on_write=keep, cancellation=task.cancellation)
                run = make_run(caller)
                keep(run, _next_prompt(agent, run))
                if run.ok:
                    self._usual_seconds = run.usage.seconds
            finally:
                del self._live[run_id]
                self.version += 1

        show()
        self._worker.begin("Reading the prompt and writing a step", work, self._usual_seconds)
        return run_id

    def _heading_of(self, run_id: str) -> dict[str, Any]:
        if run_id not in self._headings:
            try:
                run = self._notebook.run(run_id)
            except UsageError as error:  # One damaged file must not hide the others.
                return _heading(str(error), "", "", [], None) | {"status": "Damaged"}
            edited = list(_edits(run))
            follows = run.meta.get("follows")
            heading = _heading(run.question, run.model, run.prompt_set.ref, edited, follows)
            self._headings[run_id] = heading | {
                "status": status_in_words(run),
                "is_waiting": run.status == Status.NEEDS_INPUT,
                "answer": clip(run.answer or "", _SHOWN_ANSWER),
            }
        return self._headings[run_id]


def _heading(
    question: str, model: str, prompt_set: str, edited: list[str], follows: str | None
) -> dict[str, Any]:
    return {
        "question": question,
        "model": model,
        "prompt_set": prompt_set,
        "edited": edited,
        "follows": follows,
    }


def _edits(run: Run) -> dict[str, str]:
    texts = run.settings["descriptions"]
    edited = run.meta.get("edited_from", texts)
    return {key: texts[key] for key in edited if key in texts}


def _next_prompt(agent: LoadedAgent, run: Run) -> str | None:
    """Return the prompt of the step in which a run stopped or failed, before it got a reply."""
    number = first_unfinished_step(run)
    if number > len(run.steps) and run.status != Status.CALLED and not run.answer:
        with suppress(UsageError):
            return prompt_at(agent, run, number)
    return None
