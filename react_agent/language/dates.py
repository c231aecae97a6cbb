"""Dates as people and catalogues spell them, at the precision they give."""

import re
from calendar import monthrange
from collections.abc import Iterator
from typing import NamedTuple

from react_agent.language.numbers import KANJI_NUMBER, kanji_value
from react_agent.support.text import narrow

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_BEFORE_ERA = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018}
_ERA = re.compile(rf"({'|'.join(_YEAR_BEFORE_ERA)}) ?(元|\d{{1,2}})(?!\d) ?年?")
_KANJI_NUMBER = re.compile(f"{KANJI_NUMBER}(?=[年月日])")

_Y = r"(?P<year>1\d{3}|2[01]\d\d)"
_D = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_NAME = (
    r"(?<![a-z])(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?"
    r"|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
# Most precise first: each spelling takes its text away from those after it.
_SPELLINGS = [
    re.compile(rf"(?<!\d){spelling}(?!\d)", re.IGNORECASE)
    for spelling in (
        rf"{_Y} ?年の? ?(?P<month>\d{{1,2}}) ?月(?:の? ?{_D} ?日)?",
        rf"{_Y}[-/.](?P<month>\d{{1,2}})[-/.]{_D}",
        rf"(?P<first>\d{{1,2}})[-/.](?P<second>\d{{1,2}})[-/.]{_Y}",
        rf"{_NAME} {_D},? {_Y}",
        rf"{_D}[ -](?:of )?{_NAME},?[ -]{_Y}",
        rf"{_NAME},? (?:of )?{_Y}",
        rf"{_Y}[-/.](?P<month>0?[1-9]|1[0-2])",
        rf"{_Y}(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)?",
        rf"(?<!\d\.){_Y}",
    )
]
_WITHOUT_YEAR = [
    re.compile(rf"(?<![\d.]){spelling}", re.IGNORECASE)
    for spelling in (
        rf"(?P<month>1[0-2]|0?[1-9])月(?:の? ?{_D} ?日)?",
        rf"{_NAME} {_D}(?![\w:]|\.\d)",
        rf"{_D} (?:of )?{_NAME}(?![a-z])",
        rf"{_NAME}(?![a-z])",
    )
]
_DECADE = re.compile(r"(?<!\d)(1\d|20)?(\d0)(?:'?s\b|年代)")


class Date(NamedTuple):
    year: int
    month: int | None = None
    day: int | None = None

    def __str__(self) -> str:
        return "-".join(f"{part:02}" for part in self if part)

    @property
    def exists(self) -> bool:
        if self.month is None:
            return True
        return 1 <= self.month <= 12 and (
            self.day is None or 1 <= self.day <= monthrange(self.year, self.month)[1]
        )

    def follows_from(self, other: "Date") -> bool:
        """Tell whether the other date implies this one, as 2023-02-07 implies 2023-02."""
        return all(mine in (None, theirs) for mine, theirs in zip(self, other, strict=True))


class Mention(NamedTuple):
    text: str
    readings: tuple[Date, ...]  # two for 03/04/2020
    position: int


def with_western_numbers(text: str) -> str:
    """Rewrite Japanese eras and numerals as Western years and digits."""
    return _ERA.sub(_western_year, _KANJI_NUMBER.sub(_arabic, narrow(text)))


def find_dates(text: str) -> list[Mention]:
    rest = with_western_numbers(text)
    found = []
    for spelling in _SPELLINGS:
        for match in spelling.finditer(rest):
            found.append(Mention(match[0], tuple(dict.fromkeys(_readings(match))), match.start()))
        rest = spelling.sub(lambda match: "\0" * len(match[0]), rest)
    return sorted(found, key=lambda mention: mention.position)


def find_vague_dates(text: str) -> Iterator[tuple[str, tuple[tuple[int | None, ...], ...], int]]:
    """Yield each decade, and each month or day that has no year, with its readings and place."""
    for match in _DECADE.finditer(text):
        starts = [int(f"{century}{match[2]}") for century in ([match[1]] if match[1] else (19, 20))]
        years = (start + year for start in starts for year in range(10))
        yield match[0], tuple((year, None, None) for year in years), match.start()
    for spelling in _WITHOUT_YEAR:
        for match in spelling.finditer(text):
            yield match[0], ((None, *_month_and_day(match)),), match.start()
        text = spelling.sub(lambda match: "\0" * len(match[0]), text)


def iso_date(text: str) -> str | None:
    """Return the first date in a catalogue's text, with only the parts that are certain."""
    for mention in find_dates(text):
        date, *others = mention.readings
        return str(date) if date.exists and not others else str(date.year)
    return None


def _readings(match: re.Match[str]) -> Iterator[Date]:
    parts = match.groupdict()
    year = int(parts["year"])
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        either = [Date(year, first, second), Date(year, second, first)]
        yield from [date for date in either if date.exists] or either[:1]
    else:
        yield Date(year, *_month_and_day(match)) if "month" in parts else Date(year)


def _month_and_day(match: re.Match[str]) -> tuple[int, int | None]:
    month, day = match["month"], match.groupdict().get("day")
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3].casefold()) + 1
    return number, int(day) if day else None


def _western_year(match: re.Match[str]) -> str:
    return f"{_YEAR_BEFORE_ERA[match[1]] + (1 if match[2] == '元' else int(match[2]))}年"


def _arabic(match: re.Match[str]) -> str:
    return str(kanji_value(match[0]))
