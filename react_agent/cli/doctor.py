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

_PROBE_ISBN = "9784865283501"
_PROBE_SECONDS = 60


@with_agent_options
def doctor(given: Given) -> None:
    """Say which model and search are in use, and try each service."""
    from react_agent.books.book import CREDITS
    from react_agent.support.threads import start

    runner = agent_options.make_runner(given)
    library = runner.services.library
    show(f"Prompt set: {runner.setup.prompts.ref}\nData folder: {runner.settings.home}")
    probes: dict[str, Callable[[], object]] = {
        f"Model: {runner.model_name}": partial(_try_model, runner),
        f"Search: {runner.services.search_name}": partial(_try_search, runner),
    }
    if not library.offline:
        for name, source in library.sources.items():
            probes[f"Records: {CREDITS[name]}"] = partial(source.fetch, [_PROBE_ISBN])
    failed = False
    for name, outcome in {name: start(probe) for name, probe in probes.items()}.items():
        try:
            note = outcome.result()
            show(f"ok    {name}" + (f" ({note})" if isinstance(note, str) else ""))
        except (Unavailable, ModelFailure, UsageError) as error:
            failed = True
            show(f"FAIL  {name}: {clip(one_line(runner.settings.redact(str(error))), 400)}")
    raise Exit(1 if failed else 0)


def _try_search(runner: "Runner") -> None:
    # A title outside the sample, so that the catalogue cannot answer for the services.
    runner.services.search("吾輩は猫である")


def _try_model(runner: "Runner") -> str | None:
    from react_agent.models.model import Request
    from react_agent.support.threads import Deadline, OutOfTime

    if runner.is_embedded:
        require_extra("local")
        from react_agent.models.weights import folder_for

        folder = folder_for(runner.model_name.partition(":")[2], runner.settings.models)
        return (
            f"cached in {folder}"
            if folder.exists()
            else "will be fetched and quantised at first use"
        )
    deadline = Deadline(min(_PROBE_SECONDS, runner.options.timeout))
    model = runner.load_model()
    try:
        deadline.do(lambda: model.complete(Request("Reply with OK.", deadline, ["\nObservation:"])))
    except OutOfTime:
        raise ModelFailure("It did not answer in time.") from None
    return None
