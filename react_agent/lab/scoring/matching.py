"""Whether what a model wrote is what was expected, blind to spelling but not to value."""

import re
from decimal import Decimal
from typing import Any

from react_agent.books.isbn import as_bare_digits
from react_agent.language.dates import find_dates, with_western_numbers
from react_agent.language.numbers import DIGITS, ORDINALS
from react_agent.language.proper_nouns import numeral_places
from react_agent.language.values import Value, read_values
from react_agent.support.text import fold, narrow

_NUMBER = r"-?\d+(?:\.\d+)?"
# A hyphen after a digit or a letter is no minus sign.
_WHOLE_NUMBER = re.compile(
    r"(?<![\d.])(?:(?<![\da-z])-)?(?:0|[1-9]\d*)(?:\.\d+)?(?!\.?\d)|(?<=[^\d]\.)[1-9]\d*(?!\.?\d)"
)
_NUMBER_BEGINS = r"(?<!\d)(?<!\d\.)(?<!(?<![\da-z])-)"


def holds(answer: str, expected: str) -> bool:
    """Tell whether the answer holds the text, however it spells a number, a date or an ISBN."""
    answer = _plain(answer)
    expected = _plain(expected)
    in_digits = _with_digits(expected)
    if not re.search(r"\d", in_digits):
        return _holds_as_spelt(answer, expected)
    # A name such as 一休 may be read as a number by itself, and as a name in its sentence.
    is_a_name = not re.search(r"\d", expected) and len(in_digits.strip("0123456789")) > 1
    if is_a_name and _holds_as_spelt(answer, expected):
        return True
    return _holds_as_spelt(_with_digits(answer), in_digits)


def _with_digits(text: str) -> str:
    """Rewrite each number, such as 1万2000, 三百 or twelve, in plain digits."""
    text = with_western_numbers(text)
    for value in reversed(read_values(text)):
        if value.number is not None and _is_respelt(value, text):
            text = f"{text[: value.start]}{value.number:f}{text[value.end :]}"
    return text


def _is_respelt(value: Value, text: str) -> bool:
    if not value.is_spelt_out:
        return not re.fullmatch(DIGITS, value.text)
    if value.text.isascii():  # "No one" and "a second" count nothing.
        return value.number != 1 and value.text not in ORDINALS
    return value.start in numeral_places(text)


def _holds_as_spelt(answer: str, expected: str) -> bool:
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
