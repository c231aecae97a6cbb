"""The one test of whether a value was given. The checks of calls and of answers both use it."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import chain
from typing import NamedTuple

from react_agent.core.run import Step, Turn
from react_agent.language.numbers import conversions, is_measure
from react_agent.language.values import Value, read_values
from react_agent.support.text import json_or_text, leaves, mentions

_ROUGHLY = Decimal("0.02")


class StatedValues:
    """Texts that can be the source of a value: what the user said, and what tools returned."""

    def __init__(self, *texts: str) -> None:
        self.text = "\n".join(texts)
        self.by_text = [read_values(text) for text in texts]
        self.values = [value for values in self.by_text for value in values]
        self._numbers = {value.number for value in self.values} - {None}

    def has(self, wanted: Value) -> bool:
        if wanted.number in self._numbers:
            return True
        is_mentioned = wanted.is_identifier and mentions(self.text, wanted.text)
        return is_mentioned or any(gives(value, wanted) for value in self.values)


class TrustedTexts(NamedTuple):
    """What a conversation has established so far."""

    said: list[str]  # These are the instructions and the turns, with the question last.
    steps: list[Step]  # These worked, on inputs that nobody made up.

    @classmethod
    def of(
        cls, question: str, history: Sequence[Turn], steps: Sequence[Step], instructions: str = ""
    ) -> "TrustedTexts":
        said = [instructions]
        for turn in history:
            # An answer is no better than its results, and our own question may hold an example.
            has_calls = any(step.tool or step.held for step in turn.steps)
            said += [turn.question] if has_calls else [turn.question, turn.answer]
        every = [*(step for turn in history for step in turn.steps), *steps]
        # An error may only echo what the model made up.
        return cls([*said, question], [s for s in every if s.outcome == "ok" and not s.made_up])


def gives(source: Value, wanted: Value) -> bool:
    """Tell whether a value is the source, or a part, a rounding or a conversion of it."""
    if wanted.is_identifier:  # People leave out the letters of M-204.
        is_long = source.number is not None and source.number >= 100
        return source.text == wanted.text or (is_long and _parts(wanted) == {source.number})
    if any(_is_date_of(known, date) for known in source.dates for date in wanted.dates):
        return True
    if wanted.times:  # "At 7" is a time too.
        hours = [(source.number, 0), (source.number + 12, 0)] if source.number else []
        return any(time in (*source.times, *hours) for time in wanted.times)
    if wanted.number is None or source.number is None:
        return wanted.number in _parts(source)
    if abs(source.number - wanted.number) <= _half_of_last_place(wanted.number):
        return True
    converted = conversions(source.number, unit_of(source), unit_of(wanted))
    return any(is_roughly(number, wanted) for number in converted)


def is_roughly(number: Decimal | None, value: Value) -> bool:
    """Tell whether a value is this number, rounded a little. Five days are no week."""
    if number is None or value.number is None:
        return False
    is_round = value.text.endswith("0") and "." not in value.text and not value.dates
    written = value.number.normalize() if is_round else value.number
    return abs(number - written) <= min(number * _ROUGHLY, _half_of_last_place(written))


def unit_of(value: Value) -> str:
    """Return a number's unit, which may stand before it, as in $5 or `"minutes": 5`."""
    is_before = value.label in ("$", "€", "£", "¥") or (is_measure(value.label) and not value.unit)
    return value.label if is_before else value.unit


def result_text(step: Step) -> str:
    """Return a step's result, with JSON as a line for each value, and its tool's own facts."""
    text = step.observation or ""
    if step.cut_at:  # The last word may be only the start of one, and the mark is ours.
        text = re.sub(r"[A-Za-z\d.,-]{1,100}\Z", "", text[: step.cut_at])
    if (data := json_or_text(text)) is not text:
        text = "\n".join(f"{key}: {value}" for key, value in leaves(data))
    return "\n".join([text, *step.facts])


def _half_of_last_place(number: Decimal) -> Decimal:
    return Decimal("0.5").scaleb(int(number.as_tuple().exponent))


def _is_date_of(known: tuple[int | None, ...], date: tuple[int | None, ...]) -> bool:
    year = known[0] or (date[0] if date[1] else None)  # "March 5th" may be of any year.
    return all(part in (None, own) for part, own in zip(date, (year, *known[1:]), strict=True))


def _parts(value: Value) -> set[Decimal | int]:
    """Return the numbers inside a value, such as the month of a date."""
    if value.is_identifier:
        digits = re.findall(r"\d+", value.text)
        return {Decimal(digits[0])} if len(digits) == 1 else set()
    is_decade = len(value.dates) > 2
    return set() if is_decade else set(filter(None, chain(*value.dates, *value.times)))
