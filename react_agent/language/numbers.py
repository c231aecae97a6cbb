"""Numbers in digits, in kanji and in words."""

import re
from decimal import Decimal

KANJI_NUMBER = "[〇一二三四五六七八九十百千万]{1,12}"
DIGITS = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?"
NUMBER = rf"(?<!\d)(?<!\d\.)(?:(?:\d{{1,4}}[万千]){{1,2}}\d+[千百]?|{DIGITS})"
# The power of ten that each word stands for after a number.
SCALES = {
    "hundred": 2,
    "thousand": 3,
    "k": 3,
    "千": 3,
    "万": 4,
    "million": 6,
    "億": 8,
    "billion": 9,
}

_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_UNITS = {"万": 10_000, "千": 1000, "百": 100, "十": 10}
_CARDINALS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen""".split()
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_WORDS = {
    **{word: number for number, word in enumerate(_CARDINALS)},
    **{word: number for number, word in enumerate(ORDINALS, 1)},
    **{word: number * 10 for number, word in enumerate(_TENS, 2)},
    **{"once": 1, "twice": 2, "couple": 2, "pair": 2, "dozen": 12, "fortnight": 14},
    **{"ひとり": 1, "ふたり": 2, "ひとつ": 1, "ふたつ": 2, "みっつ": 3},
}
_IN_WORDS = rf"(?<![a-z])(?:(?:{'|'.join(_TENS)})[- ])?(?:{'|'.join(_WORDS)})(?![a-z])"
ANY_NUMBER = rf"{NUMBER}|{KANJI_NUMBER}|{_IN_WORDS}"


def number_value(text: str) -> Decimal | str:
    """Read a number in digits, kanji or words. Any other text comes back as it is."""
    if re.fullmatch(_IN_WORDS, text.lower()):
        return Decimal(sum(_WORDS[word] for word in re.split("[- ]", text.lower())))
    if re.fullmatch(DIGITS, text):
        return Decimal(text.replace(",", ""))
    is_kanji = re.fullmatch(rf"(?:\d|{KANJI_NUMBER}){{1,30}}+", text)
    return Decimal(kanji_value(text)) if is_kanji else text


def kanji_value(text: str) -> int:
    """Read a number such as 二〇二三, 九千八百 or 1万2000."""
    for unit, size in _UNITS.items():
        many, found, rest = text.partition(unit)
        if found:
            return (kanji_value(many) if many else 1) * size + kanji_value(rest)
    return int(re.sub(r"\D", "", text.translate(_DIGITS)) or 0)
