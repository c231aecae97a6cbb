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
        own = list(signature(command).parameters.values())[1:]
        own_names = {parameter.name for parameter in own}
        used = set(options_that(traits) if traits else DECLARED)
        used -= set(without)
        flags = []
        for name, declared in DECLARED.items():
            is_accepted = like_ask or name in used
            if declared.help and is_accepted and name not in own_names:
                flags.append(_parameter(name, hidden=name not in used))

        @wraps(command)
        def gather(**arguments: Any) -> None:
            values = {flag.name: arguments.pop(flag.name) for flag in flags}
            given = {name: value for name, value in values.items() if value is not None}
            command(given, **arguments)

        parameters = [*own, *flags]
        vars(gather)["__signature__"] = Signature(parameters)
        gather.__annotations__ = {each.name: each.annotation for each in parameters}
        return gather

    return decorate


def _parameter(name: str, *, hidden: bool) -> Parameter:
    """Build the parameter from which Typer makes an option's flag."""
    declared = DECLARED[name]
    dashed = name.replace("_", "-")
    flag = f"--{dashed}"
    if name == "guide":
        flag += f"/--no-{dashed}"
    is_env_file = name == "env_file"
    callback = use_env_file if is_env_file else None
    choices = "|".join(declared.choices)
    option = Option(
        flag,
        metavar=declared.metavar or choices or None,
        help=declared.help,
        rich_help_panel=declared.group,
        hidden=hidden,
        callback=callback,
        is_eager=is_env_file,
    )
    flag_type = _flag_type(declared.kind)
    annotation: Any = Annotated[flag_type | None, option]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _flag_type(kind: Any) -> Any:
    """Return the one type as which to parse a flag, since its option may take several."""
    accepted = (kind, *get_args(kind))
    for candidate in (bool, int, float):
        if candidate in accepted:
            return candidate
    return str


def load_agent(given: Given, saved: Run | None = None) -> LoadedAgent:
    """Build the agent. What the user leaves out is as in the recording, if there is one."""
    with redirect_stdout(sys.stderr):  # A user's file may print as it loads.
        if saved:
            options = recorded_options(given, saved)
        else:
            options = Options(**given)
        return LoadedAgent(options)


def as_tools(arguments: list[str] | None) -> Given:
    """Read positional arguments as the value of --tools."""
    if not arguments:
        return {}
    tools = []
    for argument in arguments:
        if Path(argument).is_file():
            tools.append(argument)
        else:
            tools.extend(as_list(argument))
    return {"tools": tools}


def announce_model(agent: LoadedAgent) -> None:
    """Say that the embedded model is used, unless the user chose it."""
    was_chosen = agent.options.model or agent.env_vars.get("REACT_AGENT_MODEL")
    if agent.model_name == "local" and not was_chosen:
        say("No OPENAI_API_KEY or --model: using the embedded model (local).", "dim")


def read_question(
    question: str | None, replay: Path | None, from_step: int | None
) -> tuple[str, Run | None]:
    """Return the question, and the recording if one is named."""
    if question == "-":
        data = read_limited(sys.stdin.buffer, "The question", limit=1_000_000)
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
