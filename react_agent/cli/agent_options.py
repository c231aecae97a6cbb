"""The options that every command with an agent shares, made from their one declaration."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

from typer import Option

from react_agent.agent.options import DECLARED, Declared, Options, as_list, checked_question
from react_agent.support.errors import UsageError
from react_agent.support.progress import say

if TYPE_CHECKING:
    from react_agent.agent.parts import AgentParts
    from react_agent.core.run import Run

Given = dict[str, Any]  # only the options that the user gave

EnvFile = Annotated[Path | None, Option(metavar="FILE", help=DECLARED["env_file"].help)]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The file's encoding, if it is misread.")
]
Replay = Annotated[Path | None, Option(metavar="FILE", help="A saved Run to repeat.")]
FromStep = Annotated[
    int | None, Option(metavar="N", help="With --replay: keep the steps before N.")
]


def _flag(name: str, declared: Declared) -> inspect.Parameter:
    flag = name.replace("_", "-")
    kind: Any = next(
        (k for k in (bool, int, float) if k in (declared.kind, *get_args(declared.kind))), str
    )
    spelling = f"--{flag}/--no-{flag}" if declared.can_be_off else f"--{flag}"
    option = Option(
        spelling, metavar=declared.metavar or "|".join(declared.choices) or None, help=declared.help
    )
    annotation: Any = Annotated[kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


_FLAGS = [_flag(name, declared) for name, declared in DECLARED.items() if declared.help]


def with_agent_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the agent's options as flags. Its first parameter receives them."""
    _, *own = inspect.signature(command).parameters.values()
    flags = [flag for flag in _FLAGS if flag.name not in {parameter.name for parameter in own}]

    @wraps(command)
    def gather(**arguments: Any) -> None:
        shared = {flag.name: arguments.pop(flag.name) for flag in flags}
        command({name: value for name, value in shared.items() if value is not None}, **arguments)

    vars(gather)["__signature__"] = inspect.Signature([*own, *flags])
    gather.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *flags)}
    return gather


def build_parts(given: Given, saved: "Run | None" = None) -> "AgentParts":
    """Build the agent. What the user leaves out is as in the recording, if there is one."""
    from react_agent.agent.parts import AgentParts
    from react_agent.agent.restoring import recorded_options

    options = recorded_options(given, saved) if saved else Options(**given)
    return AgentParts(options)


def as_tools(arguments: list[str] | None) -> Given:
    """Read positional arguments as the value of --tools."""
    items = [[text] if Path(text).is_file() else as_list(text) for text in arguments or ()]
    return {"tools": [item for group in items for item in group]} if items else {}


def announce_model(parts: "AgentParts") -> None:
    was_chosen = parts.options.model or parts.settings.get("REACT_AGENT_MODEL")
    if parts.model_name == "local" and not was_chosen:
        say("No OPENAI_API_KEY or --model: using the embedded model (local).", "dim")


def read_question(
    question: str | None, replay: Path | None, from_step: int | None
) -> "tuple[str, Run | None]":
    """Return the question, and the recording if one is named."""
    import sys

    from react_agent.core.recording import load_run
    from react_agent.support.files import decode_utf8, read_limited

    if question == "-":
        question = decode_utf8(
            read_limited(sys.stdin.buffer, "The question", 1_000_000), "The question"
        )
    if not replay:
        if from_step is not None:
            raise UsageError("--from-step needs a recording. Add --replay FILE.")
        return checked_question(question or ""), None
    saved = load_run(replay, question)
    question = checked_question(question or saved.question)
    if from_step is not None and question != saved.question:
        raise UsageError(f"{replay} is a recording of another question. Leave the question out.")
    return question, saved
