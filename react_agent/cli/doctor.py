"""The `doctor` command."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from typer import Exit

from react_agent.cli import agent_options
from react_agent.cli.agent_options import Given, with_agent_options
from react_agent.cli.output import show
from react_agent.support.errors import ModelFailure, Unavailable, UsageError
from react_agent.support.text import clip, one_line

if TYPE_CHECKING:
    from react_agent.agent.parts import AgentParts
    from react_agent.models.protocol import Model
    from react_agent.support.threads import Deadline

_PROBE_ISBN = "9784865283501"


@with_agent_options
def doctor(given: Given) -> None:
    """Say which model and search are in use, and try each service."""
    from react_agent.books.book import CREDITS
    from react_agent.support.threads import start

    parts = agent_options.build_parts(given)
    book_sources = parts.toolbox.environment.book_sources
    show(f"Prompt set: {parts.setup.prompts.ref}\nData folder: {parts.settings.home}")
    probes: dict[str, Callable[[], object]] = {
        f"Model: {parts.model_name}": partial(_try_model, parts),
        f"Search: {parts.toolbox.environment.search_name}": partial(_try_search, parts),
    }
    if not book_sources.offline:
        for name, source in book_sources.sources.items():
            probes[f"Records: {CREDITS[name]}"] = partial(source.fetch, [_PROBE_ISBN])
    failed = False
    for name, outcome in {name: start(probe) for name, probe in probes.items()}.items():
        try:
            note = outcome.result()
            show(
                f"ok    {name}"
                + (f" ({parts.settings.mask(note)})" if isinstance(note, str) else "")
            )
        except (Unavailable, ModelFailure, UsageError) as error:
            failed = True
            show(f"FAIL  {name}: {clip(one_line(parts.settings.mask(str(error))), 400)}")
    raise Exit(1 if failed else 0)


def _try_search(parts: "AgentParts") -> None:
    # A title outside the sample, so that the catalogue cannot answer for the services.
    parts.toolbox.environment.search("吾輩は猫である")


def _try_model(parts: "AgentParts") -> str:
    from react_agent.models.loading import needs_download
    from react_agent.support.threads import Deadline, OutOfTime

    if needs_download(parts.model_name, parts.settings):
        return "not tried; it is made ready at its first use"
    model = parts.load_model()
    deadline = Deadline(parts.options.timeout)
    try:
        notes = deadline.run(lambda: _probe(model, deadline, parts.options.engine))
    except OutOfTime:
        raise ModelFailure("It did not answer in time.") from None
    adjustments = ", ".join(sorted(getattr(model, "adjustments", ()))) or "none"
    return f"{notes}; adjustments: {adjustments}"


def _probe(model: "Model", deadline: "Deadline", engine: str) -> str:
    """Make one request as each engine would. Only the engine in use has to work."""
    from react_agent.core.schema import object_schema
    from react_agent.models.protocol import Request

    model.complete(Request.from_text("Reply with OK.", stop=["\nObservation:"], deadline=deadline))
    parameters = object_schema(isbn="string")
    tool = {"name": "book", "description": "Looks up an ISBN.", "parameters": parameters}
    request = Request.from_text(
        f"Use the tool to look up ISBN {_PROBE_ISBN}.",
        tools=[{"type": "function", "function": tool}],
        deadline=deadline,
    )
    try:
        if not model.call_tools(request).calls:
            raise ModelFailure("It answered without calling the tool that it was given.")
    except (ModelFailure, UsageError) as error:
        if engine == "graph":
            raise
        return f"not for --engine graph: {error}"
    return "it called a tool"
