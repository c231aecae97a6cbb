"""An agent's options, and their limits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from react_agent import tools as toolbox
from react_agent.prompting import loading
from react_agent.support.errors import UsageError, unknown

if TYPE_CHECKING:
    from react_agent.models import LangChainModel
    from react_agent.tools.own import OwnTool
    from react_agent.tools.tool import ReadyTool

MAX_QUESTION = 4000
MAX_STEPS = 200
MAX_TIMEOUT = 86_400
MAX_CONCURRENCY = 256
ENGINES = ("react", "graph")
PARSERS = ("tolerant", "stock")


@dataclass(frozen=True)
class Options:
    model: "str | LangChainModel | None" = None
    prompt: str | Path = loading.DEFAULT
    engine: str = "react"
    tools: "str | Iterable[str | OwnTool | ReadyTool]" = toolbox.DEFAULT
    descriptions: Mapping[str, str] | None = None
    search: str | None = None
    guide: bool | None = None
    parser: str = "tolerant"
    memory: str | None = None
    max_steps: int = 8
    timeout: float = 180
    offline: bool = False
    env_file: str | Path | None = None

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise unknown("engine", self.engine, ENGINES)
        if self.parser not in PARSERS:
            raise unknown("parser", self.parser, PARSERS)
        if not 1 <= self.max_steps <= MAX_STEPS:
            raise UsageError(f"max_steps (--max-steps) must be from 1 to {MAX_STEPS}.")
        if not 0 < self.timeout <= MAX_TIMEOUT:
            raise UsageError(f"timeout must be above 0 and at most {MAX_TIMEOUT} seconds.")


def checked_question(question: str) -> str:
    if not isinstance(question, str) or not question.strip():
        raise UsageError("The question is empty. Give one, such as: Who wrote ISBN 9784865283501?")
    if len(question) > MAX_QUESTION:
        raise UsageError(
            f"The question is too long: {len(question)} characters. Shorten it to {MAX_QUESTION}."
        )
    return question.strip()
