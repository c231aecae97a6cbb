"""Scoring one run. Nothing here calls a model, so old runs can be scored again."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from react_agent import grounding
from react_agent.books import isbn as isbns
from react_agent.engines.session import REPEATED
from react_agent.run import Run
from react_agent.support.dates import find_dates, spell_out
from react_agent.support.errors import UsageError
from react_agent.support.text import fold, narrow

NOT_FOUND = "NOT_FOUND"

_HEADINGS = ("expect", "expected", "正解")
_SAYS_NOT_FOUND = re.compile(
    r"(?i)(not|n['’]t|never|unable to|no way to) (\w+ ){0,2}(find|found|locate|exist)|not_found"
    r"|\bno (\w+ ){0,2}(book|record|result|match)|見つか(りません|らな|らず)|見つけられ(ません|な)"
    r"|見当たりません|存在しな|存在しません|該当.{0,12}(ありません|なし)"
)


class Score(NamedTuple):
    right: bool
    grounded: bool
    wrong_yet_grounded: bool
    book_tool_used: bool
    first_input_valid: bool | None  # None if the book tool was not used
    format_errors: int
    steps: int
    tokens: int
    seconds: float


def expectation(meta: Mapping[str, Any]) -> list[str]:
    """The texts that a right answer holds, all of them."""
    given = next((value for key, value in meta.items() if fold(key) in _HEADINGS), None)
    if isinstance(given, str) and given.startswith("["):  # a list in a spreadsheet's cell
        with suppress(ValueError, RecursionError):
            given = json.loads(given)
    texts = given if isinstance(given, list) else [given]
    if not texts or not all(
        type(text) in (str, int, float) and str(text).strip() for text in texts
    ):
        raise UsageError(
            'it needs an "expect": a text, or a list of texts, that the answer must hold.'
        )
    return [str(text).strip() for text in texts]


def score(run: Run, expected: list[str]) -> Score:
    verdict = grounding.check(run.answer, run.question, run.books, run.steps)
    answer = run.answer or ""
    if [text.upper() for text in expected] == [NOT_FOUND]:
        right = bool(_SAYS_NOT_FOUND.search(answer)) and not verdict.grounded
    else:
        right = all(holds(answer, text) for text in expected)
    lookups = [step.input or "" for step in run.steps if step.tool_key == "book"]
    return Score(
        right=right,
        grounded=verdict.grounded,
        wrong_yet_grounded=verdict.grounded and not right,
        book_tool_used=bool(lookups),
        first_input_valid=_is_valid_as_sent(lookups[0], run) if lookups else None,
        format_errors=sum(
            not step.tool and step.error not in (None, REPEATED) for step in run.steps
        ),
        steps=len(run.steps),
        tokens=run.usage.input_tokens + run.usage.output_tokens,
        seconds=run.usage.seconds,
    )


def holds(answer: str, expected: str) -> bool:
    """Blind to width, case, spacing, and the spelling of a date or an ISBN."""
    if (found := isbns.find(expected)) and not fold(isbns.without_isbns(expected)):
        return set(found) <= set(isbns.find(answer))
    dates = find_dates(expected)
    if len(dates) == 1 and fold(spell_out(expected)).removesuffix("年") == fold(dates[0].text):
        said = [
            date for mention in find_dates(isbns.without_isbns(answer)) for date in mention.readings
        ]
        if any(wanted.follows_from(date) for wanted in dates[0].readings for date in said):
            return True
    letters = "".join(_plain(expected).split())
    start, end = (
        r"\d" if edge.isdigit() else "[a-z]" if edge.isascii() and edge.isalpha() else "(?!)"
        for edge in (letters[0], letters[-1])
    )
    spaced = r"\s*".join(map(re.escape, letters))
    return bool(re.search(f"(?<!{start}){spaced}(?!{end})", _plain(answer)))


def _plain(text: str) -> str:
    return re.sub(r"(?<=\d),(?=\d{3})", "", narrow(text).casefold().replace("’", "'"))


def _is_valid_as_sent(text: str, run: Run) -> bool:
    """Whether a tool with no tolerance would have taken it: strict JSON, and a true ISBN."""
    try:
        isbn = text if run.settings.get("engine") == "graph" else json.loads(text)["isbn"]
        return bool(re.fullmatch("[0-9X-]+", isbn) and isbns.find(isbn))
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
