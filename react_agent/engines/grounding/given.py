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

_ROUGHLY = Decimal("0.02")  # Rounding may change a number by this fraction at most.


class StatedValues:
    """Texts that can be the source of a value: what the user said, and what tools returned."""

    def __init__(self, *texts: str) -> None:
        self.text = "\n".join(texts)
        self.by_text = [read_values(text) for text in texts]
        self.values = list(chain.from_iterable(self.by_text))
        self._numbers = {value.number for value in self.values} - {None}

    def has(self, wanted: Value) -> bool:
        """Tell whether one of the texts gives the value."""
        if wanted.number in self._numbers:
            return True
        if wanted.is_identifier and mentions(self.text, wanted.text):
            return True
        return any(gives(value, wanted) for value in self.values)


class TrustedTexts(NamedTuple):
    """What a conversation has established so far."""

    said: list[str]  # The instructions, then the turns, and the question last.
    steps: list[Step]  # The steps that worked, on inputs that nobody made up.

    @classmethod
    def of(
        cls, question: str, history: Sequence[Turn], steps: Sequence[Step], instructions: str = ""
    ) -> "TrustedTexts":
        """Collect what can be trusted from the earlier turns and from this one."""
        said = [instructions]
        all_steps: list[Step] = []
        for turn in history:
            said.append(turn.question)
            # After a call, the results are the source, and not the answer made from them. After a
            # held call, the answer is a question to the user, which may hold a made-up example.
            has_calls = any(step.tool or step.held for step in turn.steps)
            if not has_calls:
                said.append(turn.answer)
            all_steps += turn.steps
        said.append(question)
        all_steps += steps
        # An error may only echo what the model made up.
        trusted = [step for step in all_steps if step.outcome == "ok" and not step.made_up]
        return cls(said, trusted)

    @property
    def results(self) -> list[str]:
        """The text of each step's result."""
        return [result_text(step) for step in self.steps]


def gives(source: Value, wanted: Value) -> bool:
    """Tell whether a value is the source, or a part, a rounding or a conversion of it."""
    if wanted.is_identifier:
        return _gives_identifier(source, wanted)
    if _gives_date(source, wanted):
        return True
    if wanted.times:
        return _gives_time(source, wanted)
    if wanted.number is None or source.number is None:
        return wanted.number in _parts(source)  # The date 2024-03-05 gives the number 5.
    if abs(source.number - wanted.number) <= _half_of_last_place(wanted.number):
        return True
    converted = conversions(source.number, unit_of(source), unit_of(wanted))
    return any(is_roughly(number, wanted) for number in converted)


def _gives_identifier(source: Value, wanted: Value) -> bool:
    if source.text == wanted.text:
        return True
    # People say 204 for M-204. A number below 100 would match too often by chance.
    is_long = source.number is not None and source.number >= 100
    return is_long and _parts(wanted) == {source.number}


def _gives_date(source: Value, wanted: Value) -> bool:
    for known in source.dates:
        if any(_is_date_of(known, date) for date in wanted.dates):
            return True
    return False


def _gives_time(source: Value, wanted: Value) -> bool:
    times: list[tuple[Decimal | int, int]] = list(source.times)
    if source.number:  # "At 7" is a time too.
        times.append((source.number, 0))
        times.append((source.number + 12, 0))
    return any(time in times for time in wanted.times)


def is_roughly(number: Decimal | None, value: Value) -> bool:
    """Tell whether a value is this number, rounded by at most 2%.

    "1200" passes for 1190. "1 week" does not for 5 days, though 0.71 rounds to 1.
    """
    if number is None or value.number is None:
        return False
    ends_in_zero = value.text.endswith("0") and "." not in value.text
    written = value.number
    if ends_in_zero and not value.dates:
        written = written.normalize()  # The zeros of 1200 are not significant digits.
    tolerance = min(number * _ROUGHLY, _half_of_last_place(written))
    return abs(number - written) <= tolerance


def unit_of(value: Value) -> str:
    """Return a number's unit, which may stand before it, as in $5 or `"minutes": 5`."""
    if value.label in ("$", "€", "£", "¥"):
        return value.label
    if is_measure(value.label) and not value.unit:
        return value.label
    return value.unit


def result_text(step: Step) -> str:
    """Return a step's result, with JSON as a line for each value, and its tool's own facts."""
    text = step.observation or ""
    if step.cut_at:  # The last word may be only the start of one, and the mark is ours.
        text = re.sub(r"[A-Za-z\d.,-]{1,100}\Z", "", text[: step.cut_at])
    data = json_or_text(text)
    is_json = data is not text
    if is_json:
        text = "\n".join(f"{key}: {value}" for key, value in leaves(data))
    return "\n".join([text, *step.facts])


def _half_of_last_place(number: Decimal) -> Decimal:
    """Return the most that rounding to this number can have changed: 0.05 for 3.1."""
    exponent = int(number.as_tuple().exponent)
    return Decimal("0.5").scaleb(exponent)


def _is_date_of(known: tuple[int | None, ...], date: tuple[int | None, ...]) -> bool:
    """Tell whether each part that the date states agrees with the known date."""
    known_year, known_month, known_day = known
    year, month, day = date
    if not known_year:
        known_year = year if month else None  # "March 5th" may be of any year.
    year_fits = year in (None, known_year)
    month_fits = month in (None, known_month)
    day_fits = day in (None, known_day)
    return year_fits and month_fits and day_fits


def _parts(value: Value) -> set[Decimal | int]:
    """Return the numbers inside a value, such as the month of a date."""
    if value.is_identifier:
        digits = re.findall(r"\d+", value.text)
        if len(digits) != 1:
            return set()
        return {Decimal(digits[0])}
    is_decade = len(value.dates) > 2  # 3/5 has two readings, and the 1990s one for each year.
    if is_decade:
        return set()
    parts = chain(*value.dates, *value.times)
    return {part for part in parts if part}
