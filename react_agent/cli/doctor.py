"""The `doctor` command."""

from collections.abc import Callable
from functools import partial

from typer import Exit

from react_agent.agent.loaded import LoadedAgent
from react_agent.agent.options import Trait
from react_agent.books.book import CREDITS
from react_agent.cli import agent_options
from react_agent.cli.agent_options import Given, with_agent_options
from react_agent.cli.output import show
from react_agent.models.loading import needs_download
from react_agent.models.protocol import Model, Request
from react_agent.schemas.walking import object_schema
from react_agent.support.errors import ModelFailure, Unavailable, UsageError
from react_agent.support.text import clip, one_line
from react_agent.support.threads import Deadline, OutOfTime, result_of, start

_PROBE_ISBN = "9784865283501"


@with_agent_options(
    Trait.LOADS_TOOLS | Trait.SHAPES_PROMPT, without=("max_steps", "instructions"), like_ask=True
)
def doctor(given: Given) -> None:
    """Check the model, the search and each book source."""
    agent = agent_options.load_agent(given)
    environment = agent.toolbox.environment
    book_sources = environment.book_sources
    show(f"Prompt set: {agent.setup.prompts.ref}\nData folder: {agent.env_vars.home}")
    probes: dict[str, Callable[[], object]] = {
        f"Model: {agent.model_name}": partial(_try_model, agent),
        f"Search: {environment.search_name}": partial(_try_search, agent),
    }
    if not book_sources.offline:
        for name, source in book_sources.sources.items():
            probes[f"Records: {CREDITS[name]}"] = partial(source.fetch, [_PROBE_ISBN])
    started = {name: start(probe) for name, probe in probes.items()}
    failed = False
    for name, outcome in started.items():
        try:
            note = result_of(outcome)
            line = f"ok    {name}"
            if isinstance(note, str):
                line += f" ({agent.env_vars.mask(note)})"
            show(line)
        except (Unavailable, ModelFailure, UsageError) as error:
            failed = True
            masked = agent.env_vars.mask(str(error))
            reason = clip(one_line(masked), 400)
            show(f"FAIL  {name}: {reason}")
    raise Exit(1 if failed else 0)


def _try_search(agent: LoadedAgent) -> None:
    environment = agent.toolbox.environment
    # A title outside the sample, so that the catalogue cannot answer for the services.
    hits = environment.search("吾輩は猫である")
    if not hits and not environment.offline:
        raise Unavailable("It found nothing for a well-known title. Try another --search.")


def _try_model(agent: LoadedAgent) -> str:
    if needs_download(agent.model_name, agent.env_vars):
        return "not tried; it is made ready at its first use"
    model = agent.load_model()
    deadline = Deadline(agent.options.timeout)
    try:
        notes = deadline.run(lambda: _probe(model, deadline, agent.options.engine))
    except OutOfTime:
        raise ModelFailure("It did not answer in time.") from None
    adjustments = sorted(getattr(model, "adjustments", ()))
    listed = ", ".join(adjustments) or "none"
    return f"{notes}; adjustments: {listed}"


def _probe(model: Model, deadline: Deadline, engine: str) -> str:
    """Make one request as each engine would. Only the engine in use has to work."""
    text_request = Request.from_text("Reply with OK.", stop=["\nObservation:"], deadline=deadline)
    model.complete(text_request)
    parameters = object_schema(isbn="string")
    tool = {"name": "book", "description": "Looks up an ISBN.", "parameters": parameters}
    tool_request = Request.from_text(
        f"Use the tool to look up ISBN {_PROBE_ISBN}.",
        tools=[{"type": "function", "function": tool}],
        deadline=deadline,
    )
    try:
        reply = model.call_tools(tool_request)
        if not reply.calls:
            raise ModelFailure("It answered without calling the tool that it was given.")
    except (ModelFailure, UsageError) as error:
        if engine == "graph":
            raise
        return f"not for --engine graph: {error}"
    return "it called a tool"
