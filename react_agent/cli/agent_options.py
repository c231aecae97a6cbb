"""The options that every command with an agent shares, made from their one declaration."""

import inspect
import sys
from collections.abc import Callable, Collection
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

from typer import Option

from react_agent.agent.options import (
    DECLARED,
    Options,
    Trait,
    as_list,
    checked_question,
    options_that,
)
from react_agent.support.errors import UsageError
from react_agent.support.progress import say

if TYPE_CHECKING:
    from react_agent.agent.loaded import LoadedAgent
    from react_agent.core.run import Run

Given = dict[str, Any]  # only the options that the user gave
Command = Callable[..., None]


def _use_env_file(path: str | Path | None) -> str | Path | None:
    """Tell the writers of files, since they keep their hashes in the data folder."""
    from react_agent.files.output import env_file

    env_file.set(path)
    return path


def _flag(name: str, hidden: bool = False) -> Any:
    declared, flag = DECLARED[name], name.replace("_", "-")
    return Option(
        f"--{flag}/--no-{flag}" if name == "guide" else f"--{flag}",
        metavar=declared.metavar or "|".join(declared.choices) or None,
        help=declared.help,
        rich_help_panel=declared.group,
        hidden=hidden,
        callback=_use_env_file if name == "env_file" else None,
        is_eager=name == "env_file",
    )


EnvFile = Annotated[Path | None, _flag("env_file")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The file's encoding, if it is misread.")
]
Replay = Annotated[Path | None, Option(metavar="FILE", help="A saved Run to repeat.")]
FromStep = Annotated[
    int | None, Option(metavar="N", help="With --replay: keep the steps before N.")
]


def with_agent_options(
    traits: Trait | None = None, without: Collection[str] = (), *, like_ask: bool = False
) -> Callable[[Command], Command]:
    """Give a command the options with these traits as flags. Its first parameter receives them.

    With `like_ask`, it accepts the others unlisted, so that it can explain any `ask` command line.
    """

    def decorate(command: Command) -> Command:
        _, *own = inspect.signature(command).parameters.values()
        used = set(options_that(traits) if traits else DECLARED) - set(without)
        names = (name for name in DECLARED if DECLARED[name].help and (like_ask or name in used))
        taken = {parameter.name for parameter in own}
        flags = [_parameter(name, hidden=name not in used) for name in names if name not in taken]

        @wraps(command)
        def gather(**arguments: Any) -> None:
            given = {flag.name: arguments.pop(flag.name) for flag in flags}
            command(
                {name: value for name, value in given.items() if value is not None}, **arguments
            )

        vars(gather)["__signature__"] = inspect.Signature([*own, *flags])
        gather.__annotations__ = {each.name: each.annotation for each in (*own, *flags)}
        return gather

    return decorate


def _parameter(name: str, hidden: bool) -> inspect.Parameter:
    kinds = DECLARED[name].kind, *get_args(DECLARED[name].kind)
    kind: Any = next((kind for kind in (bool, int, float) if kind in kinds), str)
    annotation: Any = Annotated[kind | None, _flag(name, hidden)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def load_agent(given: Given, saved: "Run | None" = None) -> "LoadedAgent":
    """Build the agent. What the user leaves out is as in the recording, if there is one."""
    from react_agent.agent.loaded import LoadedAgent
    from react_agent.agent.replaying import recorded_options

    options = recorded_options(given, saved) if saved else Options(**given)
    return LoadedAgent(options)


def as_tools(arguments: list[str] | None) -> Given:
    """Read positional arguments as the value of --tools."""
    items = [[text] if Path(text).is_file() else as_list(text) for text in arguments or ()]
    return {"tools": [item for group in items for item in group]} if items else {}


def announce_model(agent: "LoadedAgent") -> None:
    was_chosen = agent.options.model or agent.env_vars.get("REACT_AGENT_MODEL")
    if agent.model_name == "local" and not was_chosen:
        say("No OPENAI_API_KEY or --model: using the embedded model (local).", "dim")


def read_question(
    question: str | None, replay: Path | None, from_step: int | None
) -> "tuple[str, Run | None]":
    """Return the question, and the recording if one is named."""
    from react_agent.core.recording import load_run
    from react_agent.files.reading import decode_utf8, read_limited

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
