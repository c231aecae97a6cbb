"""Whether what a model wrote is what was expected, blind to spelling but not to value."""

import re
from decimal import Decimal
from typing import Any

from react_agent.books.isbn import as_bare_digits
from react_agent.language.dates import find_dates, with_western_numbers
from react_agent.language.numbers import DIGITS, ORDINALS
from react_agent.language.proper_nouns import numeral_places
from react_agent.language.values import Value, read_values
from react_agent.support.text import fold, normalise_width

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
    besides_digits = in_digits.strip("0123456789")
    is_a_name = not re.search(r"\d", expected) and len(besides_digits) > 1
    if is_a_name and _holds_as_spelt(answer, expected):
        return True
    return _holds_as_spelt(_with_digits(answer), in_digits)


def _with_digits(text: str) -> str:
    """Rewrite each number, such as 1万2000, 三百 or twelve, in plain digits."""
    text = with_western_numbers(text)
    for value in reversed(read_values(text)):
        if value.number is not None and _is_respelt(value, text):
            before = text[: value.start]
            after = text[value.end :]
            text = f"{before}{value.number:f}{after}"
    return text


def _is_respelt(value: Value, text: str) -> bool:
    """Tell whether this number should be rewritten in plain digits."""
    if not value.is_spelt_out:
        return not re.fullmatch(DIGITS, value.text)
    if value.text.isascii():  # "No one" and "a second" count nothing.
        return value.number != 1 and value.text not in ORDINALS
    return value.start in numeral_places(text)


def _holds_as_spelt(answer: str, expected: str) -> bool:
    """Look for the text as a date, as a number, or else as whole words with any spacing."""
    if _holds_date(answer, expected):
        return True
    if _WHOLE_NUMBER.fullmatch(expected):
        numbers = _WHOLE_NUMBER.findall(answer)
        return Decimal(expected) in map(Decimal, numbers)
    letters = "".join(expected.split())
    start = _boundary_before(letters[0])
    end = _boundary_after(letters[-1])
    with_any_spacing = r"\s*".join(map(re.escape, letters))
    return bool(re.search(start + with_any_spacing + end, answer))


def _boundary_before(letter: str) -> str:
    """Return the pattern that stops a match from beginning inside a number or a word."""
    if letter.isdigit():
        return _NUMBER_BEGINS
    return "(?<![a-z])" if _is_latin(letter) else ""


def _boundary_after(letter: str) -> str:
    """Return the pattern that stops a match from ending inside a number or a word."""
    if letter.isdigit():
        return r"(?!\.?\d)"
    return "(?![a-z])" if _is_latin(letter) else ""


def _holds_date(answer: str, expected: str) -> bool:
    """Tell whether the expected text is just one date, which follows from a date in the answer."""
    dates = find_dates(expected)
    as_date = fold(with_western_numbers(expected)).removesuffix("年")
    if len(dates) != 1 or as_date != fold(dates[0].text):
        return False
    # A bare number may be a year, but then a year alone in the answer is judged as a number.
    is_a_date = not expected.isdecimal() or f"{expected}年" in with_western_numbers(answer)
    without_long_decimals = re.sub(r"-?\d+\.\d{3,}(?![.\d])", " ", answer)
    said = []
    for mention in find_dates(without_long_decimals):
        said += [date for date in mention.readings if date.month or is_a_date]
    for wanted in dates[0].readings:
        if any(wanted.follows_from(date) for date in said):
            return True
    return False


def is_same(given: Any, expected: Any) -> bool:
    """Compare by value. `{"any": […]}` accepts each value, and extra keys are ignored."""
    match given, expected:
        case _, {"any": list(choices), **rest} if not rest:
            return any(is_same(given, choice) for choice in choices)
        case dict(fields), dict(wanted):
            return all(is_same(fields.get(key), wanted[key]) for key in wanted)
        case list(items), list(others):
            return len(items) == len(others) and all(map(is_same, items, others))
    if isinstance(given, dict | list) or isinstance(expected, dict | list):
        return False
    return _comparable(given) == _comparable(expected)


def _comparable(value: object) -> object:
    """Return a number as a Decimal, and anything else as plain text with no spaces."""
    text = "" if value is None else str(value)
    text = "".join(_plain(text).split())
    if re.fullmatch(rf"(?!0\d){_NUMBER}(e[-+]?\d{{1,3}})?", text):
        return Decimal(text)
    return text


def _plain(text: str) -> str:
    """Remove differences of width, case and punctuation that leave the value as it is."""
    text = normalise_width(as_bare_digits(text)).casefold()
    text = text.translate(str.maketrans("’−", "'-"))
    return re.sub(r"(?<=\d),(?=\d{3})", "", text)


def _is_latin(letter: str) -> bool:
    return letter.isascii() and letter.isalpha()
