"""Whether what a model wrote is what was expected, blind to spelling but not to value."""

import re
from decimal import Decimal

from react_agent.language.dates import find_dates, with_western_numbers
from react_agent.support.text import fold, narrow
from react_agent.toolsets.registry import canonical

_NUMBER = r"-?\d+(?:\.\d+)?"
# A hyphen after a digit or a letter is no minus sign.
_WHOLE_NUMBER = re.compile(
    r"(?<![\d.])(?:(?<![\da-z])-)?(?:0|[1-9]\d*)(?:\.\d+)?(?!\.?\d)|(?<=[^\d]\.)[1-9]\d*(?!\.?\d)"
)


def holds(answer: str, expected: str) -> bool:
    """Tell whether the answer holds the text, however it spells a number, a date or an ISBN."""
    answer, expected = _plain(answer), _plain(expected)
    dates = find_dates(expected)
    as_date = fold(with_western_numbers(expected)).removesuffix("年")
    if len(dates) == 1 and as_date == fold(dates[0].text):
        said = [
            date
            for mention in find_dates(re.sub(r"-?\d+\.\d{3,}(?![.\d])", " ", answer))
            for date in mention.readings
        ]
        # A bare number may be a year, but then a year alone in the answer is judged as a number.
        said = [
            date
            for date in said
            if date.month
            or not expected.isdecimal()
            or f"{expected}年" in with_western_numbers(answer)
        ]
        if any(wanted.follows_from(date) for wanted in dates[0].readings for date in said):
            return True
    if _WHOLE_NUMBER.fullmatch(expected):
        return Decimal(expected) in map(Decimal, _WHOLE_NUMBER.findall(answer))
    letters = "".join(expected.split())
    start = (
        r"(?<!\d)(?<!\d\.)(?<!(?<![\da-z])-)"
        if letters[0].isdigit()
        else "(?<![a-z])" * _is_latin(letters[0])
    )
    end = r"(?!\.?\d)" if letters[-1].isdigit() else "(?![a-z])" * _is_latin(letters[-1])
    return bool(re.search(start + r"\s*".join(map(re.escape, letters)) + end, answer))


def is_same(given: object, expected: object) -> bool:
    """Compare by value. `{"any": […]}` accepts each value, and extra keys are ignored."""
    match expected:
        case {"any": list(choices)} if len(expected) == 1:  # type: ignore[arg-type]
            return any(is_same(given, choice) for choice in choices)
        case dict():
            return isinstance(given, dict) and all(
                is_same(given.get(k), v) for k, v in expected.items()
            )
        case list():
            return (
                isinstance(given, list)
                and len(given) == len(expected)
                and all(map(is_same, given, expected))
            )
    return not isinstance(given, dict | list) and _value(given) == _value(expected)


def _value(value: object) -> object:
    text = "".join(_plain("" if value is None else str(value)).split())
    return Decimal(text) if re.fullmatch(rf"(?!0\d){_NUMBER}(e[-+]?\d{{1,3}})?", text) else text


def _plain(text: str) -> str:
    text = narrow(canonical(text)).casefold().translate(str.maketrans("’−", "'-"))
    return re.sub(r"(?<=\d),(?=\d{3})", "", text)


def _is_latin(letter: str) -> bool:
    return letter.isascii() and letter.isalpha()
