"""Numbers in digits, in kanji and in English words."""

import re
from collections.abc import Iterator
from decimal import Decimal

KANJI_NUMBER = "[〇一二三四五六七八九十百千万]{1,12}"
_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_UNITS = {"万": 10_000, "千": 1000, "百": 100, "十": 10}
_CARDINALS = "one two three four five six seven eight nine ten".split()
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
DIGITS = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?"
NUMBER = rf"(?<![\d.])(?:(?:\d{{1,4}}[万千]){{1,2}}\d*|{DIGITS})"
ANY_NUMBER = rf"{NUMBER}|{KANJI_NUMBER}|\b(?:{'|'.join(_CARDINALS + _ORDINALS)})\b"

_SPOKEN = {
    **dict(zip(_CARDINALS, range(1, 11), strict=True)),
    **dict(zip(_ORDINALS, range(1, 11), strict=True)),
    **dict(zip("eleven twelve thirteen fourteen fifteen".split(), range(11, 16), strict=True)),
    **dict(zip("sixteen seventeen eighteen nineteen".split(), range(16, 20), strict=True)),
    **dict(zip("twenty thirty forty fifty sixty".split(), range(20, 70, 10), strict=True)),
    **{"seventy": 70, "eighty": 80, "ninety": 90, "zero": 0, "once": 1, "twice": 2},
    **{"couple": 2, "pair": 2, "dozen": 12, "fortnight": 14, "ひとり": 1, "ふたり": 2},
    **{"ひとつ": 1, "ふたつ": 2, "みっつ": 3},
}
_SCALES = {"hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6, "billion": 10**9}
_SCALES |= {"week": 7, "weeks": 7, "週間": 7, "hour": 60, "hours": 60, "時間": 60, "万": 10_000}
_QUANTITY = re.compile(
    rf"(?i)(?:(?P<tens>(?<![a-z])[a-z]+ty)[- ])?"
    rf"(?P<count>{NUMBER}|{KANJI_NUMBER}|(?<![a-z])(?:{'|'.join(_SPOKEN)}|an?)(?![a-z]))"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})(?![a-z]))?"
)


def quantities(text: str) -> Iterator[Decimal]:
    """Yield each value that people may mean by a number. "Two weeks" gives 2, and also 14."""
    for found in _QUANTITY.finditer(text):
        word, scale = found["count"].lower(), _SCALES.get((found["scale"] or "").lower())
        count = Decimal(1 if word in ("a", "an") else _SPOKEN.get(word, number_value(word)))
        count += _SPOKEN.get((found["tens"] or "").lower(), 0)
        if scale:
            yield count * scale
        if scale or word not in ("a", "an"):
            yield count


def number_value(text: str) -> Decimal | str:
    """Read a number in digits, kanji or English. Any other text comes back as it is."""
    for words in (_CARDINALS, _ORDINALS):
        if text.lower() in words:
            return Decimal(words.index(text.lower()) + 1)
    if re.fullmatch(DIGITS, text):
        return Decimal(text.replace(",", ""))
    return Decimal(kanji_value(text)) if re.fullmatch(rf"(?:\d|{KANJI_NUMBER})++", text) else text


def numbers_in(text: str) -> set[Decimal | str]:
    return set(map(number_value, re.findall(ANY_NUMBER, text, re.IGNORECASE)))


def has_number(text: str, number: str) -> bool:
    """Tell whether the text holds this number, or one that rounds to it."""
    if not isinstance(value := number_value(number), Decimal):
        return False
    last_place = Decimal(1).scaleb(int(value.as_tuple().exponent))
    others = (other for other in numbers_in(text) if isinstance(other, Decimal))
    return any(abs(other - value) * 2 <= last_place for other in others)


def kanji_value(text: str) -> int:
    """Read a number such as 二〇二三, 九千八百 or 1万2000."""
    for unit, size in _UNITS.items():
        many, found, rest = text.partition(unit)
        if found:
            return (kanji_value(many) if many else 1) * size + kanji_value(rest)
    return int(re.sub(r"\D", "", text.translate(_DIGITS)) or 0)
