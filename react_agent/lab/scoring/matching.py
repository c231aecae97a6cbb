"""Whether what a model wrote is what was expected, blind to spelling but not to value."""

import re
from decimal import Decimal
from typing import Any

from react_agent.books.isbn import as_bare_digits
from react_agent.language.dates import find_dates, with_western_numbers
from react_agent.support.text import fold, narrow

_NUMBER = r"-?\d+(?:\.\d+)?"
# A hyphen after a digit or a letter is no minus sign.
_WHOLE_NUMBER = re.compile(
    r"(?<![\d.])(?:(?<![\da-z])-)?(?:0|[1-9]\d*)(?:\.\d+)?(?!\.?\d)|(?<=[^\d]\.)[1-9]\d*(?!\.?\d)"
)
_NUMBER_BEGINS = r"(?<!\d)(?<!\d\.)(?<!(?<![\da-z])-)"


def holds(answer: str, expected: str) -> bool:
    """Tell whether the answer holds the text, however it spells a number, a date or an ISBN."""
    answer, expected = _plain(answer), _plain(expected)
    if _holds_date(answer, expected):
        return True
    if _WHOLE_NUMBER.fullmatch(expected):
        return Decimal(expected) in map(Decimal, _WHOLE_NUMBER.findall(answer))
    letters = "".join(expected.split())
    start = _NUMBER_BEGINS if letters[0].isdigit() else "(?<![a-z])" * _is_latin(letters[0])
    end = r"(?!\.?\d)" if letters[-1].isdigit() else "(?![a-z])" * _is_latin(letters[-1])
    return bool(re.search(start + r"\s*".join(map(re.escape, letters)) + end, answer))


def _holds_date(answer: str, expected: str) -> bool:
    dates, as_date = find_dates(expected), fold(with_western_numbers(expected)).removesuffix("年")
    if len(dates) != 1 or as_date != fold(dates[0].text):
        return False
    # A bare number may be a year, but then a year alone in the answer is judged as a number.
    is_a_date = not expected.isdecimal() or f"{expected}年" in with_western_numbers(answer)
    mentions = find_dates(re.sub(r"-?\d+\.\d{3,}(?![.\d])", " ", answer))
    said = [date for each in mentions for date in each.readings if date.month or is_a_date]
    return any(wanted.follows_from(date) for wanted in dates[0].readings for date in said)


def is_same(given: Any, expected: Any) -> bool:
    """Compare by value. `{"any": […]}` accepts each value, and extra keys are ignored."""
    match given, expected:
        case _, {"any": list(choices), **rest} if not rest:
            return any(is_same(given, choice) for choice in choices)
        case dict(fields), dict(wanted):
            return all(is_same(fields.get(key), wanted[key]) for key in wanted)
        case list(items), list(others):
            return len(items) == len(others) and all(map(is_same, items, others))
    is_plain = not any(isinstance(value, dict | list) for value in (given, expected))
    return is_plain and _value(given) == _value(expected)


def _value(value: object) -> object:
    text = "".join(_plain("" if value is None else str(value)).split())
    return Decimal(text) if re.fullmatch(rf"(?!0\d){_NUMBER}(e[-+]?\d{{1,3}})?", text) else text


def _plain(text: str) -> str:
    text = narrow(as_bare_digits(text)).casefold().translate(str.maketrans("’−", "'-"))
    return re.sub(r"(?<=\d),(?=\d{3})", "", text)


def _is_latin(letter: str) -> bool:
    return letter.isascii() and letter.isalpha()
