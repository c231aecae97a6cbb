"""What the engines know of a tool."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from react_agent.books.book import Book
from react_agent.prompting.prompt_set import PromptSet
from react_agent.run import Outcome, Step
from react_agent.support.text import to_json

MAX_INPUT = 10_000
MAX_NESTING = 50


@dataclass(frozen=True)
class Result:
    """Data only. The prompt set words any failure, so one result can serve every variant."""

    text: str = ""
    outcome: Outcome = "ok"
    message: str | None = None  # a key of the prompt set's messages; `text` is its detail
    code: str | None = None  # makes the observation {"error": code, "hint": message}
    books: tuple[Book, ...] = ()

    def observation(self, prompts: PromptSet) -> str:
        if not self.message:
            return self.text
        words = prompts.message(self.message, detail=self.text)
        return to_json({"error": self.code, "hint": words}) if self.code else words


@dataclass(frozen=True)
class Evidence:
    """What a run has seen so far."""

    question: str
    steps: Sequence[Step]
    books: Sequence[Book] = ()
    earlier_books: Sequence[Book] = ()  # from the conversation's last answer


Inputs = Callable[[Evidence], Sequence[str] | None]
Values = Callable[[Evidence], Mapping[str, str | None]]


@dataclass(frozen=True)
class ReadyTool:
    key: str
    run: Callable[[str], Result]
    description: str = ""  # used when the prompt set has none
    parameters: Mapping[str, Any] = field(default_factory=lambda: schema(input="string"))
    identity: str = ""  # whatever else decides its results, such as a back end or source code
    prepare: Callable[[], object] = lambda: None  # raises UsageError if it cannot work
    own: bool = False
    stateful: bool = False  # the same input may give another result
    inputs: Inputs | None = None
    values: Values | None = None
    fields: Inputs | None = None  # the names of its values, known before it has run
    shorten: Callable[[str, str], str] | None = None  # (input, observation), for a small model

    def recorded(self) -> dict[str, Any]:
        """For a user's own tool, enough to replay a run without loading its code."""
        own = {"description": self.description, "parameters": self.parameters} if self.own else {}
        return {"key": self.key, "identity": self.identity} | own


def schema(**properties: str) -> dict[str, Any]:
    """A JSON schema. A lone parameter is required; of several, any may be left out."""
    return {
        "type": "object",
        "properties": {name: {"type": kind} for name, kind in properties.items()},
        "required": list(properties) if len(properties) == 1 else [],
    }


def loose_object(text: str) -> dict[str, Any] | None:
    """The JSON object that a model meant to write, with its keys in lower case."""
    start = text.find("{")
    if start < 0 or len(text) > MAX_INPUT or text.count("{") + text.count("[") > MAX_NESTING:
        return None
    try:
        value, _ = json.JSONDecoder().raw_decode(text, start)
    except ValueError:
        import json_repair

        value = json_repair.loads(text[start:])
    return (
        {str(key).lower(): item for key, item in value.items()} if isinstance(value, dict) else None
    )
