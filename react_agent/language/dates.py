"""Dates as people and catalogues spell them, at the precision they give."""

import re
from calendar import monthrange
from collections.abc import Iterator
from typing import NamedTuple

from react_agent.language.numbers import KANJI_NUMBER, kanji_value
from react_agent.support.text import normalise_width

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_BEFORE_ERA = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018}
_ERA = re.compile(rf"({'|'.join(_YEAR_BEFORE_ERA)}) ?(元|\d{{1,2}})(?!\d) ?年?")
_KANJI_NUMBER = re.compile(f"{KANJI_NUMBER}(?=[年月日])")

_YEAR = r"(?P<year>1\d{3}|2[01]\d\d)"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_MONTH_NAME = (
    r"(?<![a-z])(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?"
    r"|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
# Most precise first: each spelling takes its text away from those after it.
_SPELLINGS = [
    re.compile(rf"(?<!\d){spelling}(?!\d)", re.IGNORECASE)
    for spelling in (
        rf"{_YEAR} ?年の? ?(?P<month>\d{{1,2}}) ?月(?:の? ?{_DAY} ?日)?",
        rf"{_YEAR}[-/.](?P<month>\d{{1,2}})[-/.]{_DAY}",
        rf"(?P<first>\d{{1,2}})[-/.](?P<second>\d{{1,2}})[-/.]{_YEAR}",
        rf"{_MONTH_NAME} {_DAY},? {_YEAR}",
        rf"{_DAY}[ -](?:of )?{_MONTH_NAME},?[ -]{_YEAR}",
        rf"{_MONTH_NAME},? (?:of )?{_YEAR}",
        rf"{_YEAR}[-/.](?P<month>0?[1-9]|1[0-2])",
        rf"{_YEAR}(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)?",
        rf"(?<!\d\.){_YEAR}",
    )
]
_WITHOUT_YEAR = [
    re.compile(rf"(?<![\d.]){spelling}", re.IGNORECASE)
    for spelling in (
        rf"(?P<month>1[0-2]|0?[1-9])月(?:の? ?{_DAY} ?日)?",
        rf"{_MONTH_NAME} {_DAY}(?![\w:]|\.\d)",
        rf"{_DAY} (?:of )?{_MONTH_NAME}(?![a-z])",
        rf"{_MONTH_NAME}(?![a-z])",
    )
]
_DECADE = re.compile(r"(?<!\d)(1\d|20)?(\d0)(?:'?s\b|年代)")

# A year, a month and a day, of which any may be unknown.
PartialDate = tuple[int | None, ...]


class Date(NamedTuple):
    """A year, a month of a year, or a day."""

    year: int
    month: int | None = None
    day: int | None = None

    def __str__(self) -> str:
        return "-".join(f"{part:02}" for part in self if part)

    @property
    def exists(self) -> bool:
        if self.month is None:
            return True
        if not 1 <= self.month <= 12:
            return False
        if self.day is None:
            return True
        _, days_in_month = monthrange(self.year, self.month)
        return 1 <= self.day <= days_in_month

    def follows_from(self, other: "Date") -> bool:
        """Tell whether the other date implies this one, as 2023-02-07 implies 2023-02."""
        parts = zip(self, other, strict=True)
        return all(mine in (None, theirs) for mine, theirs in parts)


class Mention(NamedTuple):
    """A date as it stands in a text."""

    text: str
    readings: tuple[Date, ...]  # two for 03/04/2020
    position: int


def with_western_numbers(text: str) -> str:
    """Rewrite Japanese eras and numerals as Western years and digits."""
    with_digits = _KANJI_NUMBER.sub(_in_digits, normalise_width(text))
    return _ERA.sub(_western_year, with_digits)


def find_dates(text: str) -> list[Mention]:
    """Return the dates that have a year, in the order of the text."""
    rest = with_western_numbers(text)
    found = []
    for spelling in _SPELLINGS:
        for match in spelling.finditer(rest):
            readings = tuple(dict.fromkeys(_readings(match)))
            found.append(Mention(match[0], readings, match.start()))
        rest = spelling.sub(_blanked, rest)
    return sorted(found, key=lambda mention: mention.position)


def find_vague_dates(text: str) -> Iterator[tuple[str, tuple[PartialDate, ...], int]]:
    """Yield each decade, and each month or day that has no year, with its readings and place."""
    for match in _DECADE.finditer(text):
        yield match[0], _years_of_decade(match), match.start()
    for spelling in _WITHOUT_YEAR:
        for match in spelling.finditer(text):
            month, day = _month_and_day(match)
            reading = (None, month, day)
            yield match[0], (reading,), match.start()
        text = spelling.sub(_blanked, text)


def iso_date(text: str) -> str | None:
    """Return the first date in a catalogue's text, with only the parts that are certain."""
    mentions = find_dates(text)
    if not mentions:
        return None
    date, *other_readings = mentions[0].readings
    if date.exists and not other_readings:
        return str(date)
    return str(date.year)


def _readings(match: re.Match[str]) -> list[Date]:
    """Return the dates that a spelling can mean. In 03/04/2020, either number may be the month."""
    parts = match.groupdict()
    year = int(parts["year"])
    if "first" in parts:
        first = int(parts["first"])
        second = int(parts["second"])
        month_first = Date(year, month=first, day=second)
        day_first = Date(year, month=second, day=first)
        existing = [date for date in (month_first, day_first) if date.exists]
        return existing or [month_first]
    if "month" in parts:
        month, day = _month_and_day(match)
        return [Date(year, month, day)]
    return [Date(year)]


def _years_of_decade(match: re.Match[str]) -> tuple[PartialDate, ...]:
    """Return each year of a decade. The 20s may be the 1920s or the 2020s."""
    stated_century, decade = match.groups()
    centuries = [stated_century] if stated_century else ["19", "20"]
    years = []
    for century in centuries:
        start = int(century + decade)
        for year in range(start, start + 10):
            years.append((year, None, None))
    return tuple(years)


def _month_and_day(match: re.Match[str]) -> tuple[int, int | None]:
    month = _month_number(match["month"])
    if day := match.groupdict().get("day"):
        return month, int(day)
    return month, None


def _month_number(month: str) -> int:
    if month.isdigit():
        return int(month)
    abbreviation = month[:3].casefold()
    return _MONTHS.index(abbreviation) + 1


def _western_year(match: re.Match[str]) -> str:
    era, number = match.groups()
    year_of_era = 1 if number == "元" else int(number)
    return f"{_YEAR_BEFORE_ERA[era] + year_of_era}年"


def _in_digits(match: re.Match[str]) -> str:
    return str(kanji_value(match[0]))


def _blanked(match: re.Match[str]) -> str:
    """Hide a match from later patterns, and keep the positions of the text around it."""
    return "\0" * len(match[0])
