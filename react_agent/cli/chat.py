"""The `chat` command."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout, suppress

from typer import Exit

from react_agent.agent.asking import Caller, Interrupted, ask, ready_model
from react_agent.agent.loaded import LoadedAgent
from react_agent.cli import agent_options, trace
from react_agent.cli.agent_options import Given, with_agent_options
from react_agent.cli.flags import Verbose
from react_agent.cli.output import answer_printer, show
from react_agent.core.approval import AskTheUser, Call, Consent, Refusal
from react_agent.core.run import Run
from react_agent.support.errors import UsageError
from react_agent.support.progress import say
from react_agent.support.text import clip, normalise_width, to_json

_LONGEST_REASON = 1000


@with_agent_options(without=["output_schema"])
def chat(given: Given, verbose: Verbose = False) -> None:
    """Hold a conversation. Piped, each line is a turn."""
    is_live = _is_live()
    if is_live and not given.get("allow_writes"):
        given["approve"] = AskTheUser(_ask_for_consent)
    agent = agent_options.load_agent(given)
    agent.check()
    agent_options.announce_model(agent)
    ready_model(agent, agent.setup)
    on_step = trace.show_step if verbose else trace.show_tool_call
    caller = Caller(on_step=on_step, on_answer=answer_printer())
    lines = _typed_lines() if is_live else sys.stdin
    all_ok = _converse(agent, lines, caller)
    raise Exit(0 if is_live or all_ok else 1)


def _converse(agent: LoadedAgent, lines: Iterable[str], caller: Caller) -> bool:
    """Answer each line, and return whether no turn failed and none still waits for input."""
    all_ok = True
    history: list[Run] = []
    for line in lines:
        if not line.strip():
            continue
        try:
            with redirect_stdout(sys.stderr):
                run = ask(agent, line, history, caller)
        except KeyboardInterrupt as interrupt:
            say("\nCancelled.", "yellow")
            if isinstance(interrupt, Interrupted):
                history.append(interrupt.run)
                trace.show_writes(interrupt.run)
            continue
        except UsageError as error:
            say(str(error), "red")
            all_ok = False
            continue
        history.append(run)
        if not run.answer:  # Piped, each turn gets a line.
            show("")
        trace.show_outcome(run)
        if not run.ok and run.status != "needs_input":  # The next line may give the input.
            all_ok = False
    if history and history[-1].status == "needs_input":
        return False
    return all_ok


def _is_live() -> bool:
    return sys.stdin.isatty()


def _ask_for_consent(call: Call) -> Consent:
    say(f"{call.tool} {to_json(call.arguments)}", "yellow", "This call may write: ")
    choices = "y/N" if call.effect else "y/N/always"
    say(f"Allow it? [{choices}]")
    typed = sys.stdin.readline().strip()
    reply = normalise_width(typed).lower()
    if reply in ("a", "always", "常に"):
        return "always"
    if reply in ("y", "yes", "はい"):
        return "yes"
    if reply in ("", "n", "no", "いいえ"):
        return "no"
    reason = clip(typed, _LONGEST_REASON)
    return Refusal(reason)


def _typed_lines() -> Iterator[str]:
    with suppress(ImportError):  # Windows' console edits lines by itself
        import readline  # noqa: F401

    say("Ctrl-C cancels a turn; Ctrl-D leaves.", "dim")
    while True:
        try:
            prompt = "> " if sys.stdout.isatty() else ""
            yield input(prompt)
        except KeyboardInterrupt:
            say("")
        except EOFError:
            say("")
            return
