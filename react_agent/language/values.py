"""Reading a text into typed values: numbers with their units, dates, times and identifiers."""

import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from react_agent.language.dates import (
    Date,
    PartialDate,
    find_dates,
    find_vague_dates,
    with_western_numbers,
)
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
# An identifier is a mail address, a version, or has a letter and a digit, as in M-204 or 3adb401.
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
    dates: tuple[PartialDate, ...] = ()
    times: tuple[tuple[int, int], ...] = ()  # Each is an hour and a minute.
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
    rest = with_western_numbers(text)
    values = []
    for read in (_identifiers, _dates, _times, _numbers):
        characters = list(rest)
        for value in read(rest):
            values.append(value)
            characters[value.start : value.end] = _BLANK * len(value.text)
        rest = "".join(characters)
    values.sort(key=lambda value: value.start)
    return tuple(values)


def signed_numbers(text: str) -> Iterator[tuple[Value, bool]]:
    """Yield each number but zero, and whether a minus sign stands before it."""
    plain = with_western_numbers(text)
    for value in read_values(text):
        if value.number and not value.is_spelt_out:
            before = _text_before(plain, value.start, length=12)
            yield value, bool(_MINUS.search(before))


def as_one(first: Value, second: Value) -> Iterator[Value]:
    """Yield the quantity that two neighbours make together, as 2 hours 15 minutes do."""
    if not (first.number and second.number):
        return
    are_measures = is_measure(first.unit) and is_measure(second.unit)
    are_near = second.start - first.end < 15
    if are_measures and are_near and first.unit != second.unit:
        for number in conversions(first.number, first.unit, second.unit):
            yield second._replace(number=number + second.number)


def _identifiers(text: str) -> Iterator[Value]:
    for found in _IDENTIFIER.finditer(text):
        if not re.fullmatch(r"[a-z]+-\d+0s", found[0]):  # The mid-1990s are a date.
            yield Value(found[0], found.start())


def _dates(text: str) -> Iterator[Value]:
    for mention in find_dates(text):
        if re.fullmatch(DIGITS, mention.text):  # A bare year is left to be read as a number too.
            continue
        value = Value(mention.text, mention.position, dates=mention.readings)
        yield value
        blank = _BLANK * len(value.text)
        text = text[: value.start] + blank + text[value.end :]
    for said, readings, start in find_vague_dates(text):
        unit = _unit_at(text, start + len(said))
        if not is_measure(unit):  # "May 3 kg" has no day.
            yield Value(said, start, dates=readings)


def _times(text: str) -> Iterator[Value]:
    for found in _TIME.finditer(text):
        minute = _minute(found)
        times = tuple((hour, minute) for hour in _possible_hours(found))
        yield Value(found[0], found.start(), times=times)


def _minute(time: re.Match[str]) -> int:
    if digits := time["minute"] or time["japanese"]:
        return int(digits)
    return 30 if time["half"] else 0


def _possible_hours(time: re.Match[str]) -> list[int]:
    """Return the hours on a 24-hour clock. 3:00 may be in the afternoon, and 03:00 may not."""
    hour = int(time["hour"])
    if part_of_day := time["part"]:
        if part_of_day.lower() == "p":
            return [hour % 12 + 12]
        return [hour % 12]
    if hour < 12 and not time["hour"].startswith("0"):
        return [hour, hour + 12]
    return [hour]


def _numbers(text: str) -> Iterator[Value]:
    for found in _NUMBER.finditer(text):
        unit = _unit_at(text, found.end())
        number = number_value(found["count"])
        if isinstance(number, str):  # "A week" is a number, and "a room" is none.
            if not is_measure(unit):
                continue
            number = Decimal(1)
        scale = found["scale"] or ""
        power_of_ten = SCALES.get(scale.lower(), 0)
        yield Value(
            text=found[0],
            start=found.start(),
            number=number.scaleb(power_of_ten),
            dates=_readings_as_date(found[0]),
            unit=unit,
            label=_label_before(text, found.start()),
        )


def _readings_as_date(number: str) -> tuple[Date, ...]:
    """Return the dates that the whole of a number can be, as 2023 and 20230207 can."""
    if not re.fullmatch(NUMBER, number):
        return ()
    mentions = find_dates(number)
    if mentions and mentions[0].text == number:
        return mentions[0].readings
    return ()


def _unit_at(text: str, place: int) -> str:
    if unit := UNIT.match(text, place):
        return unit[1].lower()
    return ""


def _label_before(text: str, place: int) -> str:
    before = _text_before(text, place, length=30)
    if label := _LABEL.search(before):
        return label[0].lower()
    return ""


def _text_before(text: str, place: int, *, length: int) -> str:
    start = max(place - length, 0)
    return text[start:place]
