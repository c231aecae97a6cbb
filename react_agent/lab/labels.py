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
    "expect": "expect",
    "expected": "expect",
    "正解": "expect",
    "expecttool": "expect_tool",
    "expectedtool": "expect_tool",
    "expectargs": "expect_args",
    "expectedargs": "expect_args",
    "expectisbn": "expect_isbn",
    "expectedisbn": "expect_isbn",
    "reject": "reject",
    "history": "history",
    "tools": "tools",
    "doubtful": "doubtful",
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
        tools = " or ".join(self.tools)
        arguments = to_json(self.arguments) if self.arguments else ""
        call = f"{tools} {arguments}".strip()
        books = [f"ISBN {isbn}" for isbn in self.isbns]
        rejected = [f"not {text}" for text in self.rejected]
        parts = [call, *self.texts, *books, *rejected]
        return ", ".join(part for part in parts if part)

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
    """Return a row in the form that the pages show."""
    label = label_of(meta)
    fits = meta.get("also_fits")
    if fits:
        fits = str(fits)
    return ListedQuestion(
        id=row_id(question, meta),
        question=question,
        texts=label.texts,
        tools=label.tools,
        arguments=label.arguments,
        expected=str(label),
        fits=fits,
    )


def label_of(meta: Mapping[str, Any]) -> Label:
    """Read what a row expects from its columns, and refuse a value of the wrong kind."""
    tools = _expected_tools(meta)
    arguments = _value(meta, "expect_args")
    if not isinstance(arguments, dict | None):
        raise UsageError('its "expect_args" must be a JSON object.')
    return Label(
        texts=_texts(meta, "expect"),
        tools=tools,
        arguments=arguments or {},
        rejected=_texts(meta, "reject"),
        isbns=[_isbn(text) for text in _texts(meta, "expect_isbn")],
    )


def _expected_tools(meta: Mapping[str, Any]) -> tuple[str, ...]:
    match _value(meta, "expect_tool"):
        case None | "":
            return ()
        case str() as name:
            return (_tool_name(name),)
        case {"any": [_, *_] as names} if all(isinstance(name, str) for name in names):
            distinct = dict.fromkeys(_tool_name(name) for name in names)
            return tuple(distinct)
        case _:
            raise UsageError(
                f'its "expect_tool" must be a name, "{NO_TOOL}" or {{"any": [names]}}.'
            )


def _tool_name(written: str) -> str:
    name = written.strip()
    return NO_TOOL if name.lower() == NO_TOOL else name


def _texts(meta: Mapping[str, Any], column: str) -> list[str]:
    """Read a column that holds one text or a list of them. A number counts as a text."""
    given = _value(meta, column)
    if given is None:
        return []
    items = given if isinstance(given, list) else [given]
    texts = []
    for item in items:
        is_text_or_number = type(item) in (str, int, float)
        if not is_text_or_number or not str(item).strip():
            raise UsageError(f'its "{column}" must be a text, or a list of texts.')
        texts.append(str(item).strip())
    return texts


def _isbn(text: str) -> str:
    isbn = isbns.checked(text)
    if not isinstance(isbn, str):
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
    heading = _heading_of(meta, name) or name
    changed = {**meta, heading: value}
    if value is None:
        del changed[heading]
    return changed


def tools_of(meta: Mapping[str, Any]) -> list[Any] | None:
    """Return the row's own tools. A column of that name with no schemas in it is the user's own."""
    tools = _value(meta, "tools")
    if not isinstance(tools, list):
        return None
    has_schemas = any(isinstance(tool, dict) for tool in tools)
    return tools if has_schemas else None


def row_id(question: str, meta: Mapping[str, Any]) -> str:
    """Identify what statistics count as one question. Other tools or turns make another one."""
    parts = [question]
    for context in (tools_of(meta), history_of(meta)):
        if context:
            parts.append(digest(context)[:16])
    return "\0".join(parts)


def check_rows(rows: list[Question], source: object, *, has_scorer: bool, needs_tool: bool) -> None:
    """Refuse rows that cannot be scored, and a question that has two different labels."""
    first_seen: dict[str, tuple[int, Label]] = {}
    for number, row in enumerate(rows, 1):
        with prefixed(f"{source}, question {number}: "):
            label = _checked_label(row, has_scorer=has_scorer, needs_tool=needs_tool)
            text, meta = row
            if is_doubtful(meta):
                continue
            first_number, first_label = first_seen.setdefault(row_id(text, meta), (number, label))
            if first_label != label:
                raise UsageError(
                    f"{text!r} is question {first_number} too, with another label. Keep one. "
                    'For two right tools, write "expect_tool": {"any": [names]}.'
                )
    if not has_scorer:
        _check_unscored_columns(rows, source)


def _checked_label(row: Question, *, has_scorer: bool, needs_tool: bool) -> Label:
    """Check one row, and return its label."""
    text, meta = row
    checked_question(text)
    label = label_of(meta)
    history = history_of(meta)
    read_history(history, str)
    only_expects_a_tool = label.tools and not label.is_about_the_answer and not history
    if needs_tool and not only_expects_a_tool:
        raise UsageError('by probability, it needs an "expect_tool" and no "expect" or "history".')
    expects_something = any(label)
    if not expects_something and not has_scorer:
        raise UsageError('it needs an "expect", an "expect_tool" or "expect_args", or a scorer.')
    return label


def _check_unscored_columns(rows: list[Question], source: object) -> None:
    """Refuse, or warn of, a column that looks like a label and that nothing is scored by."""
    headings: dict[str, None] = {}
    for _, meta in rows:
        headings |= dict.fromkeys(meta)
    for heading in headings:
        folded = fold(heading)
        if folded in _COLUMNS or not _LOOKS_LIKE_A_LABEL.fullmatch(folded):
            continue
        message = f"{source}: nothing is scored by the column {heading}."
        if _IS_ABOUT_CALLS.search(folded):
            raise UsageError(f"{message} Use expect_tool or expect_args, or add a scorer.")
        if not folded.startswith("not"):
            warn(message)


@lru_cache(maxsize=1024)
def _column_named(heading: str) -> str | None:
    return _COLUMNS.get(fold(heading))


def _heading_of(meta: Mapping[str, Any], name: str) -> str | None:
    """Return the row's first heading that is a spelling of this column's name."""
    for heading in meta:
        if _column_named(heading) == name:
            return heading
    return None


def _value(meta: Mapping[str, Any], name: str) -> Any:
    """Return the row's value in a column, or None if it is missing or empty."""
    heading = _heading_of(meta, name)
    if heading is None:
        return None
    given = meta[heading]
    json_start = "[" if name in _LISTS else "{"
    if isinstance(given, str) and given.startswith(json_start):
        return json_or_text(given)  # It may be JSON in a spreadsheet's cell.
    return None if given == "" else given
