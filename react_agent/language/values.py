"""Reading a text into typed values: numbers with their units, dates, times and identifiers."""

import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from react_agent.language.dates import Date, find_dates, find_vague_dates, with_western_numbers
from react_agent.language.numbers import (
    ANY_NUMBER,
    DIGITS,
    NUMBER,
    SCALES,
    UNIT,
    conversions,
    is_measure,
    number_value,
)

_BLANK = "\0"
# It has a letter and a digit, as in M-204 or 3adb401, or it is a mail address or a version.
_IDENTIFIER = re.compile(
    r"(?a)(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
    r"|(?<![\d.])\d{1,3}(?:\.\d+){2,3}"
    r"|\b(?!\d{4}-\d\d-\d\dT|\d\dT\d\d:|v\d+\.)"
    r"(?:(?=[\w-]{0,64}\d)[A-Za-z]|\d+[A-Za-z]+\d)\w*(?:-\w+)*"
)
_TIME = re.compile(
    r"(?i)(?<![\d.])(?P<hour>[01]?\d|2[0-4])(?::(?P<minute>[0-5]\d)(?::\d\d(?:\.\d+)?)?(?!\d)"
    r"|時(?!間)(?:(?P<japanese>[0-5]?\d)分|(?P<half>半))?|(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<part>[ap])\.?m\b)?"
)
_NUMBER = re.compile(
    rf"(?i)(?P<count>{ANY_NUMBER}|\b(?:an?|per)(?= ))(?: ?(?P<scale>{'|'.join(SCALES)})(?![a-z]))?"
)
# A hyphen after a letter or a digit joins two things, as in 10-20.
_MINUS = re.compile(
    r"(?i)(?:(?<![a-z\d%)円日月年時分-])[-−][$€£¥]?"
    r"|(?:minus|negative|マイナス|氷点下|[▲△]) ?[$€£¥]?)\Z"
)
_LABEL = re.compile(r"(?:[$€£¥]|[^\W\d_]+)(?=[^\w\n$€£¥]*\Z)")


class Value(NamedTuple):
    """A value in a text, in each way that it can be read. 2023 is a number, and also a year."""

    text: str
    start: int
    number: Decimal | None = None  # Its exponent says how precisely it was written.
    dates: tuple[tuple[int | None, ...], ...] = ()  # Each is a year, a month and a day.
    times: tuple[tuple[int, int], ...] = ()
    unit: str = ""  # The word after a number.
    label: str = ""  # The word or the currency's sign before a number.

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def days(self) -> Iterator[date]:
        """The days of the calendar that it can be."""
        for year, month, day in self.dates:
            if year and month and day and Date(year, month, day).exists:
                yield date(year, month, day)

    @property
    def is_identifier(self) -> bool:
        return self.number is None and not self.dates and not self.times

    @property
    def is_spelt_out(self) -> bool:
        """Whether it is only a word, such as "one" or "March", which may mean something else."""
        return not re.search(r"[\d@]", self.text)


@lru_cache(maxsize=256)
def read_values(text: str) -> tuple[Value, ...]:
    """Return the values in order. Their places are those in `with_western_numbers(text)`."""
    rest, values = with_western_numbers(text), list[Value]()
    for read in (_identifiers, _dates, _times, _numbers):
        characters = list(rest)
        for value in read(rest):
            values.append(value)
            characters[value.start : value.end] = _BLANK * len(value.text)
        rest = "".join(characters)
    return tuple(sorted(values, key=lambda value: value.start))


def signed_numbers(text: str) -> Iterator[tuple[Value, bool]]:
    """Yield each number but zero, and whether a minus sign stands before it."""
    plain = with_western_numbers(text)
    for value in read_values(text):
        if value.number and not value.is_spelt_out:
            before = plain[max(value.start - 12, 0) : value.start]
            yield value, bool(_MINUS.search(before))


def as_one(first: Value, second: Value) -> Iterator[Value]:
    """Yield the quantity that two neighbours make together, as 2 hours 15 minutes do."""
    are_parts = is_measure(first.unit) and is_measure(second.unit) and first.unit != second.unit
    if are_parts and first.number and second.number and second.start - first.end < 15:
        for number in conversions(first.number, first.unit, second.unit):
            yield second._replace(number=number + second.number)


def _identifiers(text: str) -> Iterator[Value]:
    for found in _IDENTIFIER.finditer(text):
        if not re.fullmatch(r"[a-z]+-\d+0s", found[0]):  # The mid-1990s are a date.
            yield Value(found[0], found.start())


def _dates(text: str) -> Iterator[Value]:
    whole = [mention for mention in find_dates(text) if not re.fullmatch(DIGITS, mention.text)]
    for said, readings, start in whole:
        yield Value(said, start, dates=readings)
        text = text[:start] + _BLANK * len(said) + text[start + len(said) :]
    for said, dates, start in find_vague_dates(text):
        if not is_measure(_unit_at(text, start + len(said))):  # "May 3 kg" has no day.
            yield Value(said, start, dates=dates)


def _times(text: str) -> Iterator[Value]:
    for found in _TIME.finditer(text):
        hour = int(found["hour"])
        minute = int(found["minute"] or found["japanese"] or (30 if found["half"] else 0))
        hours = [hour, hour + 12] if hour < 12 and found["hour"][0] != "0" else [hour]
        if found["part"]:
            hours = [hour % 12 + 12 * (found["part"].lower() == "p")]
        yield Value(found[0], found.start(), times=tuple((each, minute) for each in hours))


def _unit_at(text: str, place: int) -> str:
    return word[1].lower() if (word := UNIT.match(text, place)) else ""


def _numbers(text: str) -> Iterator[Value]:
    for found in _NUMBER.finditer(text):
        unit = _unit_at(text, found.end())
        label = _LABEL.search(text[max(found.start() - 30, 0) : found.start()])
        number = number_value(found["count"])
        if isinstance(number, str):  # "A week" is a number, and "a room" is none.
            if not is_measure(unit):
                continue
            number = Decimal(1)
        as_date = find_dates(found[0]) if re.fullmatch(NUMBER, found[0]) else []
        yield Value(
            found[0],
            found.start(),
            number.scaleb(SCALES.get((found["scale"] or "").lower(), 0)),
            as_date[0].readings if as_date and as_date[0].text == found[0] else (),
            unit=unit,
            label=label[0].lower() if label else "",
        )
