"""The `chat` command."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from react_agent.cli import agent_options, trace
from react_agent.cli.agent_options import Given, with_agent_options
from react_agent.cli.output import show, show_notices
from react_agent.support.errors import UsageError
from react_agent.support.progress import say
from react_agent.support.text import narrow

if TYPE_CHECKING:
    from react_agent.engines.setup import ConsentRequest


@with_agent_options
def chat(
    given: Given,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Show the whole loop.")] = False,
) -> None:
    """Hold a conversation. Piped, each line is a turn."""
    from react_agent.agent.asking import ask, ready_model
    from react_agent.core.run import Run

    show_notices(verbose=verbose)
    all_ok, is_live = True, sys.stdin.isatty()
    parts = agent_options.build_parts(given, confirm=_Consent() if is_live else None)
    parts.check()
    agent_options.announce_model(parts)
    ready_model(parts, parts.setup)
    history: list[Run] = []
    on_step = trace.show_step if verbose else trace.show_tool_call
    for line in _typed_lines() if is_live else sys.stdin:
        if not line.strip():
            continue
        try:
            with redirect_stdout(sys.stderr):
                run = ask(parts, line, history=history, on_step=on_step)
        except KeyboardInterrupt:
            say("\nCancelled.", "yellow")
            continue
        except UsageError as error:
            say(str(error), "red")
            all_ok = False
            continue
        history.append(run)
        show(run.answer or "")
        trace.show_outcome(run)
        all_ok &= run.ok or run.status == "needs_input"  # The next line may answer it.
    is_waiting = history and history[-1].status == "needs_input"
    raise Exit(0 if is_live or (all_ok and not is_waiting) else 1)


class _Consent:
    """Asks before a call that may write. For a tool of unknown effect, "always" is an answer."""

    def __init__(self) -> None:
        self._always: set[str] = set()

    def __call__(self, request: "ConsentRequest") -> bool:
        name, call = request.name, request.call
        if name in self._always:
            return True
        say(f"{name} {call.input}", "yellow", "This call may write: ")
        say("Allow it? [y/N]" if call.tool.effect else "Allow it? [y/N/always]")
        reply = narrow(sys.stdin.readline()).strip().lower()
        is_always = reply in ("a", "always", "常に")
        if is_always and not call.tool.effect:
            self._always.add(name)
        return is_always or reply in ("y", "yes", "はい")


def _typed_lines() -> Iterator[str]:
    with suppress(ImportError):  # Windows' console edits lines by itself
        import readline  # noqa: F401

    say("Ctrl-C cancels a turn; Ctrl-D leaves.", "dim")
    while True:
        try:
            yield input("> " if sys.stdout.isatty() else "")
        except KeyboardInterrupt:
            say("")
        except EOFError:
            say("")
            return
