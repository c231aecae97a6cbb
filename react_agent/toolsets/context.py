"""What a toolset is given: the item that a user named, and the agent's surroundings."""

import json
import re
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from react_agent import search
from react_agent.support.errors import UsageError
from react_agent.support.files import decode, read_bytes
from react_agent.support.settings import Settings
from react_agent.support.text import one_line

if TYPE_CHECKING:
    from react_agent.books.library import Library

MAX_DOCUMENT_BYTES = 20_000_000
_LONGEST_CALL = 60


class Document(NamedTuple):
    path: Path
    content: Any


@dataclass
class Context:
    settings: Settings
    _: KW_ONLY
    search_option: str | None = None
    offline: bool = False
    timeout: float = 2 * _LONGEST_CALL  # of a whole question
    allow_writes: bool = False
    brief: bool = False  # for a model that reads slowly
    name_lone_argument: bool = True  # or else call it `input`, as the first prompt sets do

    def __post_init__(self) -> None:
        self.search_name = search.choose(self.search_option, self.settings, offline=self.offline)

    @property
    def call_timeout(self) -> float:
        """Short enough that a hung server is an outage, before the question's own time is up."""
        return min(_LONGEST_CALL, self.timeout / 2)

    @cached_property
    def library(self) -> "Library":
        from react_agent.books.library import Library

        return Library(self.settings, offline=self.offline)

    @cached_property
    def backend(self) -> search.Backend:
        named = bool(self.search_option or self.settings.get("REACT_AGENT_SEARCH"))
        return search.build(self.search_name, self.settings, self.library, was_asked_for=named)


def is_file(item: str) -> bool:
    return bool(re.search(r"(?i)\.(py(:[^:/\\]*)?|json|ya?ml)$", item))


def read_document(item: str) -> Document | None:
    path = Path(item).expanduser()
    if (suffix := path.suffix.lower()) not in (".json", ".yaml", ".yml"):
        return None
    import yaml

    text = decode(read_bytes(path, MAX_DOCUMENT_BYTES), item)
    try:
        return Document(path, json.loads(text) if suffix == ".json" else yaml.safe_load(text))
    except yaml.MarkedYAMLError as error:  # its own text quotes the line, which may hold a secret
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"{path}, line {line}: not valid YAML: {error.problem}.") from None
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise UsageError(
            f"{path} is not valid {suffix[1:].upper()}: {one_line(str(error))}."
        ) from None
