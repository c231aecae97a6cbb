"""The options that every command with an agent shares."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from react_agent.cli.output import say
from react_agent.support.errors import UsageError

if TYPE_CHECKING:
    from react_agent.agent.runner import Runner
    from react_agent.run import Run

Given = dict[str, Any]  # only the options that the user gave

EnvFile = Annotated[Path | None, Option(metavar="FILE", help="Settings file. Default: .env")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The file's encoding, if it is misread.")
]
Replay = Annotated[Path | None, Option(metavar="FILE", help="A saved Run to repeat.")]
FromStep = Annotated[
    int | None, Option(metavar="N", help="With --replay: keep the steps before N.")
]


def _text(metavar: str, help: str) -> Any:
    return Annotated[str | None, Option(metavar=metavar, help=help)]


_OPTIONS = {
    "model": _text("NAME", "local, openai:NAME, azure_openai:DEPLOYMENT, completion:NAME, …"),
    "prompt": _text("SET", "NAME@N, NAME or a file. Default: books@1"),
    "engine": _text("react|graph", "The text loop (default), or tool calling."),
    "tools": _text("LIST", "Of search, book, math, dates, FILE.py:NAME. Default: search,book"),
    "search": _text("NAME", "google, tavily, searxng or library."),
    "guide": Annotated[
        bool | None, Option("--guide/--no-guide", help="Guided decoding. Default: on for local.")
    ],
    "parser": _text("tolerant|stock", "stock is LangChain's own, which fails as in 2023."),
    "memory": _text("NAME", "Keep and search long-term notes under this name."),
    "max_steps": Annotated[int | None, Option(metavar="N", help="Default: 8")],
    "timeout": Annotated[
        float | None, Option(metavar="SECONDS", help="For one question. Default: 180")
    ],
    "offline": Annotated[
        bool | None, Option("--offline", help="The tools use the catalogue only.")
    ],
    "env_file": EnvFile,
}


def with_agent_options(command: Callable[..., None]) -> Callable[..., None]:
    """Puts the shared options in place of the command's first parameter, which receives them."""

    @wraps(command)
    def gather(**arguments: Any) -> None:
        shared = {name: arguments.pop(name) for name in _OPTIONS}
        command({name: value for name, value in shared.items() if value is not None}, **arguments)

    _, *own = inspect.signature(command).parameters.values()
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _OPTIONS.items()
    ]
    vars(gather)["__signature__"] = inspect.Signature([*own, *shared])
    gather.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *shared)}
    return gather


def make_runner(given: Given, saved: "Run | None" = None) -> "Runner":
    """What the user leaves out is as in the recording, if there is one."""
    from react_agent import tools
    from react_agent.agent.options import Options
    from react_agent.agent.runner import Runner

    recorded: Given = {}
    if saved:
        kept = ("engine", "parser", "memory", "max_steps", "offline")
        recorded = {name: saved.settings[name] for name in kept if name in saved.settings}
        recorded["prompt"] = saved.prompt_set.ref
        if "tools" in saved.settings:
            recorded["tools"] = tools.from_recording(saved.settings["tools"])
        if not given.keys() & {"prompt", "tools"}:
            recorded["descriptions"] = saved.settings.get("descriptions")
    return Runner(Options(**recorded | given))


def announce_model(runner: "Runner") -> None:
    chosen = runner.options.model or runner.settings.get("REACT_AGENT_MODEL")
    if runner.is_embedded and not chosen:
        runner.check()
        say("No OPENAI_API_KEY or --model: using the embedded model (local).", "dim")


def read_question(
    question: str | None, replay: Path | None, from_step: int | None
) -> "tuple[str, Run | None]":
    """The question, and the recording if one is named."""
    import sys

    from react_agent.agent.options import checked_question
    from react_agent.recording import load_run
    from react_agent.support.files import decode, read_limited

    if question == "-":
        question = decode(read_limited(sys.stdin.buffer, "The question", 1_000_000), "The question")
    if not replay:
        if from_step is not None:
            raise UsageError("--from-step needs a recording. Add --replay FILE.")
        return checked_question(question or ""), None
    saved = load_run(replay, question)
    question = checked_question(question or saved.question)
    if from_step is not None and question != saved.question:
        raise UsageError(f"{replay} is a recording of another question. Leave the question out.")
    return question, saved
