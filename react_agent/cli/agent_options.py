"""The options that every command with an agent shares, made from their one declaration."""

import sys
from collections.abc import Callable, Collection
from contextlib import redirect_stdout
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option

from react_agent.agent.loaded import LoadedAgent
from react_agent.agent.options import (
    DECLARED,
    Options,
    Trait,
    as_list,
    checked_question,
    options_that,
)
from react_agent.agent.replaying import recorded_options
from react_agent.cli.flags import use_env_file
from react_agent.core.recording import load_run
from react_agent.core.run import Run
from react_agent.files.reading import decode_utf8, read_limited
from react_agent.support.errors import UsageError
from react_agent.support.progress import say

Given = dict[str, Any]  # only the options that the user gave
Command = Callable[..., None]


Question = Annotated[str | None, Argument(help="The question; - reads it from stdin.")]
Tools = Annotated[list[str] | None, Argument(metavar="TOOLS…", help="Anything that --tools takes.")]
Replay = Annotated[Path | None, Option(metavar="FILE", help="A saved Run to repeat.")]
FromStep = Annotated[int | None, Option(metavar="N", help="With --replay: go on live from step N.")]


def with_agent_options(
    traits: Trait | None = None, without: Collection[str] = (), *, like_ask: bool = False
) -> Callable[[Command], Command]:
    """Give a command the options with these traits as flags. Its first parameter receives them.

    With `like_ask`, it accepts the others unlisted, so that it can explain any `ask` command line.
    """

    def decorate(command: Command) -> Command:
        _, *own = signature(command).parameters.values()
        used = set(options_that(traits) if traits else DECLARED) - set(without)
        names = (name for name in DECLARED if DECLARED[name].help and (like_ask or name in used))
        taken = {parameter.name for parameter in own}
        flags = [_parameter(name, hidden=name not in used) for name in names if name not in taken]

        @wraps(command)
        def gather(**arguments: Any) -> None:
            values = {flag.name: arguments.pop(flag.name) for flag in flags}
            given = {name: value for name, value in values.items() if value is not None}
            command(given, **arguments)

        vars(gather)["__signature__"] = Signature([*own, *flags])
        gather.__annotations__ = {each.name: each.annotation for each in (*own, *flags)}
        return gather

    return decorate


def _parameter(name: str, hidden: bool) -> Parameter:
    declared, flag = DECLARED[name], name.replace("_", "-")
    option = Option(
        f"--{flag}/--no-{flag}" if name == "guide" else f"--{flag}",
        metavar=declared.metavar or "|".join(declared.choices) or None,
        help=declared.help,
        rich_help_panel=declared.group,
        hidden=hidden,
        callback=use_env_file if name == "env_file" else None,
        is_eager=name == "env_file",
    )
    kinds = declared.kind, *get_args(declared.kind)
    kind: Any = next((kind for kind in (bool, int, float) if kind in kinds), str)
    annotation: Any = Annotated[kind | None, option]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def load_agent(given: Given, saved: Run | None = None) -> LoadedAgent:
    """Build the agent. What the user leaves out is as in the recording, if there is one."""
    with redirect_stdout(sys.stderr):  # A user's file may print as it loads.
        return LoadedAgent(recorded_options(given, saved) if saved else Options(**given))


def as_tools(arguments: list[str] | None) -> Given:
    """Read positional arguments as the value of --tools."""
    items = [[text] if Path(text).is_file() else as_list(text) for text in arguments or ()]
    return {"tools": [item for group in items for item in group]} if items else {}


def announce_model(agent: LoadedAgent) -> None:
    was_chosen = agent.options.model or agent.env_vars.get("REACT_AGENT_MODEL")
    if agent.model_name == "local" and not was_chosen:
        say("No OPENAI_API_KEY or --model: using the embedded model (local).", "dim")


def read_question(
    question: str | None, replay: Path | None, from_step: int | None
) -> tuple[str, Run | None]:
    """Return the question, and the recording if one is named."""
    if question == "-":
        data = read_limited(sys.stdin.buffer, "The question", 1_000_000)
        question = decode_utf8(data, "The question")
    if not replay:
        if from_step is not None:
            raise UsageError("--from-step needs a recording. Add --replay FILE.")
        return checked_question(question or ""), None
    saved = load_run(replay, question)
    question = checked_question(question or saved.question)
    if from_step is not None and question != saved.question:
        raise UsageError(f"{replay} is a recording of another question. Leave the question out.")
    return question, saved
