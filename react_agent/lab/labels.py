"""What a row of an experiment's questions expects."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import Struct

from react_agent.agent.options import checked_question
from react_agent.batch.questions import Question
from react_agent.books import isbn as isbns
from react_agent.core.history import read_history
from react_agent.core.run import NO_TOOL
from react_agent.support.errors import UsageError, prefixed, warn
from react_agent.support.text import digest, fold, json_or_text, to_json

NOT_FOUND = "NOT_FOUND"

_LISTS = ("expect", "reject", "expect_isbn", "history", "tools")
_COLUMNS = {
    **dict.fromkeys(("expect", "expected", "正解"), "expect"),
    **dict.fromkeys(("expecttool", "expectedtool"), "expect_tool"),
    **dict.fromkeys(("expectargs", "expectedargs"), "expect_args"),
    **dict.fromkeys(("expectisbn", "expectedisbn"), "expect_isbn"),
    **{name: name for name in ("reject", "history", "tools", "doubtful")},
}
_LOOKS_LIKE_A_LABEL = re.compile(r"(?:expect|forbid|reject|avoid|must|should|not|never)\w*")
_IS_ABOUT_CALLS = re.compile(r"tool|arg|call|function")


class Label(NamedTuple):
    texts: list[str]  # A right answer holds all of these.
    tools: tuple[str, ...]  # A call to any one of these is right.
    arguments: dict[str, Any]
    rejected: list[str]  # A right answer holds none of these.
    isbns: list[str]  # The run must choose just these books.

    def __str__(self) -> str:
        call = f"{' or '.join(self.tools)} {to_json(self.arguments) if self.arguments else ''}"
        books = [f"ISBN {isbn}" for isbn in self.isbns]
        rejected = [f"not {text}" for text in self.rejected]
        return ", ".join(filter(None, (call.strip(), *self.texts, *books, *rejected)))

    @property
    def expects_not_found(self) -> bool:
        return [text.upper() for text in self.texts] == [NOT_FOUND]

    @property
    def is_about_the_answer(self) -> bool:
        return bool(self.texts or self.rejected or self.isbns)


class ListedQuestion(Struct):
    """A question with its label, as the pages and summary.json show it."""

    id: str
    question: str
    texts: list[str]
    tools: tuple[str, ...]
    arguments: dict[str, Any]
    expected: str
    fits: str | None = None  # Another tool that a doubtful question may fit.


def listed(question: str, meta: Mapping[str, Any]) -> ListedQuestion:
    label, fits = label_of(meta), meta.get("also_fits")
    return ListedQuestion(
        row_id(question, meta),
        question,
        label.texts,
        label.tools,
        label.arguments,
        expected=str(label),
        fits=fits and str(fits),
    )


def label_of(meta: Mapping[str, Any]) -> Label:
    tools = _value(meta, "expect_tool")
    arguments = _value(meta, "expect_args")
    match tools:
        case None | str():
            tools = [tools] if tools else []
        case {"any": [_, *_] as names} if all(isinstance(name, str) for name in names):
            tools = names
        case _:
            raise UsageError(
                f'its "expect_tool" must be a name, "{NO_TOOL}" or {{"any": [names]}}.'
            )
    if not isinstance(arguments, dict | None):
        raise UsageError('its "expect_args" must be a JSON object.')
    names = (NO_TOOL if name.strip().lower() == NO_TOOL else name.strip() for name in tools)
    return Label(
        texts=_texts(meta, "expect"),
        tools=tuple(dict.fromkeys(names)),
        arguments=arguments or {},
        rejected=_texts(meta, "reject"),
        isbns=list(map(_isbn, _texts(meta, "expect_isbn"))),
    )


def _texts(meta: Mapping[str, Any], column: str) -> list[str]:
    given = _value(meta, column)
    if given is None:
        return []
    texts = given if isinstance(given, list) else [given]
    if not all(type(text) in (str, int, float) and str(text).strip() for text in texts):
        raise UsageError(f'its "{column}" must be a text, or a list of texts.')
    return [str(text).strip() for text in texts]


def _isbn(text: str) -> str:
    if not isinstance(isbn := isbns.checked(text), str):
        raise UsageError(f'its "expect_isbn" is no valid ISBN: {text}')
    return isbn


def history_of(meta: Mapping[str, Any]) -> Any:
    """Return the turns that come before the row's question, in any form that `ask` takes."""
    return _value(meta, "history") or []


def is_doubtful(meta: Mapping[str, Any]) -> bool:
    return str(_value(meta, "doubtful")).lower() in ("true", "1", "yes")


def set_aside(questions: Sequence[Question]) -> list[ListedQuestion]:
    """Return the rows that are marked as doubtful, which are shown and not scored."""
    return [listed(text, meta) for text, meta in questions if is_doubtful(meta)]


def with_column(meta: Mapping[str, Any], name: str, value: Any) -> dict[str, Any]:
    """Set a column, under the heading that the row has for it. None removes a value."""
    heading = next((key for key in meta if _column_named(key) == name), name)
    changed = {**meta, heading: value}
    return {key: item for key, item in changed.items() if key != heading or value is not None}


def tools_of(meta: Mapping[str, Any]) -> list[Any] | None:
    """Return the row's own tools. A column of that name with no schemas in it is the user's own."""
    tools = _value(meta, "tools")
    return tools if isinstance(tools, list) and any(isinstance(t, dict) for t in tools) else None


def row_id(question: str, meta: Mapping[str, Any]) -> str:
    """Identify what statistics count as one question. Other tools or turns make another one."""
    own = [part for part in (tools_of(meta), history_of(meta)) if part]
    return "\0".join([question, *(digest(part)[:16] for part in own)])


def check_rows(rows: list[Question], source: object, has_scorer: bool, needs_tool: bool) -> None:
    first_seen: dict[str, tuple[int, Label]] = {}
    for number, (text, meta) in enumerate(rows, 1):
        with prefixed(f"{source}, question {number}: "):
            checked_question(text)
            label = label_of(meta)
            read_history(history_of(meta), str)
            if needs_tool and (not label.tools or label.is_about_the_answer or history_of(meta)):
                raise UsageError(
                    'by probability, it needs an "expect_tool" and no "expect" or "history".'
                )
            if not any(label) and not has_scorer:
                raise UsageError(
                    'it needs an "expect", an "expect_tool" or "expect_args", or a scorer.'
                )
            if is_doubtful(meta):
                continue
            earlier, other = first_seen.setdefault(row_id(text, meta), (number, label))
            if other != label:
                raise UsageError(
                    f"{text!r} is question {earlier} too, with another label. Keep one. "
                    'For two right tools, write "expect_tool": {"any": [names]}.'
                )
    columns = dict.fromkeys(name for _, meta in rows for name in meta if not has_scorer)
    for name in columns:
        if fold(name) not in _COLUMNS and _LOOKS_LIKE_A_LABEL.fullmatch(fold(name)):
            message = f"{source}: nothing is scored by the column {name}."
            if _IS_ABOUT_CALLS.search(fold(name)):
                raise UsageError(f"{message} Use expect_tool or expect_args, or add a scorer.")
            if not fold(name).startswith("not"):
                warn(message)


@lru_cache(maxsize=1024)
def _column_named(heading: str) -> str | None:
    return _COLUMNS.get(fold(heading))


def _value(meta: Mapping[str, Any], name: str) -> Any:
    given = next((value for key, value in meta.items() if _column_named(key) == name), None)
    if isinstance(given, str) and given.startswith("[" if name in _LISTS else "{"):
        return json_or_text(given)  # It may be JSON in a spreadsheet's cell.
    return None if given == "" else given
