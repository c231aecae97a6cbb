import json
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from typer import Exit

from react_agent.cli import agent_options
from react_agent.cli.agent_options import Given, with_agent_options
from react_agent.cli.output import show
from react_agent.support.errors import ModelFailure, Unavailable, UsageError, require_extra
from react_agent.support.text import clip, one_line

if TYPE_CHECKING:
    from react_agent.agent.runner import Runner
    from react_agent.core.model import Model
    from react_agent.support.threads import Deadline

_PROBE_ISBN = "9784865283501"


@with_agent_options
def doctor(given: Given) -> None:
    """Say which model and search are in use, and try each service."""
    from react_agent.books.book import CREDITS
    from react_agent.support.threads import start

    runner = agent_options.make_runner(given)
    library = runner.context.library
    show(f"Prompt set: {runner.setup.prompts.ref}\nData folder: {runner.settings.home}")
    probes: dict[str, Callable[[], object]] = {
        f"Model: {runner.model_name}": partial(_try_model, runner),
        f"Search: {runner.context.search_name}": partial(_try_search, runner),
    }
    if not library.offline:
        for name, source in library.sources.items():
            probes[f"Records: {CREDITS[name]}"] = partial(source.fetch, [_PROBE_ISBN])
    failed = False
    for name, outcome in {name: start(probe) for name, probe in probes.items()}.items():
        try:
            note = outcome.result()
            show(
                f"ok    {name}"
                + (f" ({runner.settings.redact(note)})" if isinstance(note, str) else "")
            )
        except (Unavailable, ModelFailure, UsageError) as error:
            failed = True
            show(f"FAIL  {name}: {clip(one_line(runner.settings.redact(str(error))), 400)}")
    raise Exit(1 if failed else 0)


def _try_search(runner: "Runner") -> None:
    # A title outside the sample, so that the catalogue cannot answer for the services.
    runner.context.backend("吾輩は猫である")


def _try_model(runner: "Runner") -> str:
    from react_agent.support.threads import Deadline, OutOfTime

    if runner.is_embedded:
        require_extra("local")
        from react_agent.models.embedded.weights import at_hand

        if not at_hand(runner.model_name.partition(":")[2], runner.settings.models):
            return "not tried; it is made ready at its first use"
    model = runner.load_model()
    deadline = Deadline(runner.options.timeout)
    try:
        notes = deadline.do(lambda: _probe(model, deadline, runner.options.engine))
    except OutOfTime:
        raise ModelFailure("It did not answer in time.") from None
    adjustments = ", ".join(sorted(getattr(model, "adjustments", ()))) or "none"
    return f"{notes}; adjustments: {adjustments}"


def _probe(model: "Model", deadline: "Deadline", engine: str) -> str:
    """One request as each engine makes it. Only the engine in use has to work."""
    from react_agent.core.model import Request
    from react_agent.core.tool import schema

    greeting = "Reply with OK."
    model.complete(Request(greeting, deadline, ["\nObservation:"], turns=[greeting, ""]))
    tool = {"name": "book", "description": "Looks up an ISBN.", "parameters": schema(isbn="string")}
    asked = {
        "messages": [{"role": "user", "content": f"Use the tool to look up ISBN {_PROBE_ISBN}."}],
        "tools": [{"type": "function", "function": tool}],
    }
    try:
        if not json.loads(model.call_tools(Request(json.dumps(asked), deadline)).text)[
            "tool_calls"
        ]:
            raise ModelFailure("It answered without calling the tool that it was given.")
    except (ModelFailure, UsageError) as error:
        if engine == "graph":
            raise
        return f"not for --engine graph: {error}"
    return "it called a tool"
