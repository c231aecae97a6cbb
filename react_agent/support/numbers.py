"""Numbers in digits, in kanji and in English words."""

import re
from decimal import Decimal

KANJI_NUMBER = "[〇一二三四五六七八九十百千万]{1,12}"
_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_UNITS = {"万": 10_000, "千": 1000, "百": 100, "十": 10}
_CARDINALS = "one two three four five six seven eight nine ten".split()
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
DIGITS = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?"
NUMBER = rf"(?<![\d.])(?:(?:\d{{1,4}}[万千]){{1,2}}\d*|{DIGITS})"
ANY_NUMBER = rf"{NUMBER}|{KANJI_NUMBER}|\b(?:{'|'.join(_CARDINALS + _ORDINALS)})\b"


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
