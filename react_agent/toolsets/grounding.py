"""The general check of an answer: its numbers, dates, identifiers and names must come from a tool.

It does not judge conclusions.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from react_agent.core.run import Run, Step, Turn
from react_agent.support.dates import decade_of, find_dates, with_western_numbers
from react_agent.support.numbers import NUMBER, has_number, numbers_in
from react_agent.support.text import KANJI, QUOTED, fold, has_japanese, mentions

MAX_ANSWER = 10_000
WORD = re.compile(rf"[A-Za-z][\w-]{{2,}}|[{KANJI}]{{2,}}|[ァ-ヺー]{{3,}}")

_IDENTIFIER = re.compile(r"(?a)\b(?=[\w-]*\d)[A-Za-z][\w]*(?:-\w+)*\b|\b\d+-[A-Za-z][\w-]*")
_NAME_IN_SENTENCE = re.compile(r"(?<=[a-z,:] )(?!I\b)[A-Z][a-z]+(?: [A-Z][a-z]+)*")
_LIST_NUMBER = re.compile(r"^\W*\d{1,2}[.)] (?=\S)|https?://\S+", re.MULTILINE)
_CALCULATION = re.compile(r"(?=.*(?:[+*]| [-/] ))[-+*/%().,\d ]+")
_COUNT_OR_RATE = re.compile(r"\d\d?|10+|365|\d\.\d+")
_NAMES_AN_IDENTIFIER = re.compile(r"(?i)(?:^|_)(?:id|no|number|code)$|(?-i:[a-z]I[dD])$")


def check(run: Run) -> Run:
    turns: list[Run | Turn] = [*run.history, run]
    questions = "\n".join(turn.question for turn in turns)
    steps = list(trusted_steps((step for turn in turns for step in turn.steps), questions))
    results = with_western_numbers(results_text(steps))
    answer = with_western_numbers(re.sub("[①-⑳]", " ", run.answer or ""))
    known = f"{with_western_numbers(questions)}\n{results}"
    unsupported = list(dict.fromkeys(_unsupported_claims(answer, known, set(_counts(steps)))))
    uses_results = (
        has_japanese(answer) != has_japanese(results)  # A translation shares no words.
        or bool(numbers_in(answer) & numbers_in(results))
        or any(mentions(answer, word) for word in (*WORD.findall(results), *results.splitlines()))
    )
    grounded = bool(steps) and uses_results and not unsupported
    return replace(run, grounded=grounded, unsupported=unsupported)


def objections(run: Run) -> dict[str, list[str]]:
    """Return what the check found in an answer, under each reason that a reader is given."""
    results = "\n".join(step.observation or "" for step in run.steps if step.outcome == "ok")
    misplaced = [
        claim
        for claim in run.unsupported
        if mentions(results, claim) or set() < numbers_in(claim) <= numbers_in(results)
    ]
    found = {
        "not found in any record": [claim for claim in run.unsupported if claim not in misplaced],
        "from the record of another book, or another field": misplaced if run.books else [],
        "in a result, but not verified": [] if run.books else misplaced,
        "left out of the answer": run.omitted,
    }
    return {reason: claims for reason, claims in found.items() if claims}


def trusted_steps(steps: Iterable[Step], known: str) -> Iterator[Step]:
    """Yield the steps that worked, except those whose input the model made up.

    A tool gives a result for an invented member or figure too, and that result supports nothing.
    """
    for step in steps:
        if step.outcome == "ok" and not _has_invented_input(step, with_western_numbers(known)):
            known += f"\n{step.observation}"
            yield step


def results_text(steps: Iterable[Step]) -> str:
    """Join the steps' results. Of JSON, only the values count."""
    parts = []
    for step in steps:
        text = step.observation or ""
        if step.cut_at:  # The last word may be only the start of one, and the mark is ours.
            text = re.sub(r"[A-Za-z\d.,-]{1,100}\Z", "", text[: step.cut_at])
        with suppress(ValueError, RecursionError):
            # A long id's digits would support any small number.
            leaves = _leaves(json.loads(text))
            text = "\n".join(value for key, value in leaves if key != "id" or len(value) < 30)
        parts += [text, *step.facts]
    return "\n".join(parts)


def _counts(steps: Sequence[Step]) -> Iterator[str]:
    """Yield how many things the results list, since an answer may count them."""
    yield str(len(steps))
    for text in (step.observation or "" for step in steps if not step.cut_at):
        yield from (str(len(text.split(separator))) for separator in ("\n", ", ", "、"))
        with suppress(ValueError, RecursionError):
            data = json.loads(text)
            parts = [data, *data.values()] if isinstance(data, dict) else [data]
            yield from (str(len(part)) for part in parts if isinstance(part, list))


def _unsupported_claims(answer: str, known: str, counts: set[str]) -> Iterator[str]:
    rest = _LIST_NUMBER.sub(" ", answer)
    known_dates = [date for mention in find_dates(known) for date in mention.readings]
    for year in {date.year for date in known_dates}:
        rest = re.sub(decade_of(year), " ", rest)
    for text, readings, _ in find_dates(rest):
        if not text.isdecimal():
            rest = rest.replace(text, " ", 1)
            if not any(date.follows_from(other) for date in readings for other in known_dates):
                yield text
    words = _IDENTIFIER.findall(rest)
    if not has_japanese(known):  # A name in the answer may be a translation of a Japanese one.
        words += [name for name in _NAME_IN_SENTENCE.findall(rest) if not _is_calendar_word(name)]
    if has_japanese(known) == has_japanese(answer):
        words += ["".join(groups) for groups in QUOTED.findall(rest)]
    yield from (word for word in words if fold(word) and fold(word) not in fold(known))
    for number in re.findall(NUMBER, _IDENTIFIER.sub(" ", rest)):
        is_a_count = number in counts or (re.fullmatch(r"\d", number) and not numbers_in(known))
        if not has_number(known, number) and not is_a_count:
            yield number


def _has_invented_input(step: Step, known: str) -> bool:
    given = numbers_in(known)
    if _CALCULATION.fullmatch(step.input or ""):
        figures = re.findall(NUMBER, step.input or "")
        return any(not _COUNT_OR_RATE.fullmatch(f) and not numbers_in(f) <= given for f in figures)
    return any(
        not mentions(known, value) and not numbers_in(value) <= given
        for name, value in _leaves(step.arguments or {"input": step.input})
        if _is_identifier(name, value)
    )


def _is_identifier(name: str, value: str) -> bool:
    if not re.fullmatch(r"(?a)#?[\w-]*\d[\w-]*", value) or re.match(r"\d{4}-\d\d(-|$)", value):
        return False
    has_shape = re.search(r"[A-Za-z]-?\d{3}|^\d{5,}$", value) and not value.endswith("000")
    return bool(has_shape or _NAMES_AN_IDENTIFIER.search(name))


def _leaves(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, key)
    elif value is not None:
        yield key, str(value)


def _is_calendar_word(name: str) -> bool:
    return (
        name.endswith("day")
        or name in ("Celsius", "Fahrenheit")
        or bool(find_dates(f"{name} 2000")[0].readings[0].month)
    )
