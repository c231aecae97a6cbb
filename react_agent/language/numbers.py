"""Numbers in digits, in kanji and in words, and the units in which they measure."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain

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

_KANJI_TO_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_KANJI_MULTIPLIERS = {"万": 10_000, "千": 1000, "百": 100, "十": 10}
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

# Each table gives the sizes of units that convert into each other.
_SIZES = (
    {
        "ms": ".001",
        "s sec second 秒": "1",
        "min minute 分": "60",
        "h hr hour 時間": "3600",
        "day night 日 泊": "86400",
        "week 週": "604800",
    },
    {"month か月 ヶ月": "1", "year 年": "12"},
    {
        "mm": ".001",
        "cm": ".01",
        "m meter metre メートル": "1",
        "km kilometer kilometre": "1000",
        "inch inches": ".0254",
        "ft feet": ".3048",
        "mi mile mph マイル": "1609.344",
    },
    {"g gram グラム": "1", "kg kilogram": "1000", "oz ounce": "28.35", "lb pound": "453.592"},
    {"ml": "1", "l liter litre リットル": "1000"},
    {"byte": "1", "kb": "1e3", "mb": "1e6", "gb": "1e9"},
    {"byte": "1", "kb kib": "1024", "mb mib": "1048576", "gb gib": "1073741824"},
    {"cent": "1", "$ dollar € euro £": "100"},
    {"% percent": "1", "fraction": "100"},
)


def _size_by_spelling(table: dict[str, str]) -> dict[str, Decimal]:
    """Give each name of a unit, and its plural, an entry of its own."""
    sizes = {}
    for names, size in table.items():
        for name in names.split():
            sizes[name] = Decimal(size)
            if len(name) > 1:  # "ms" is no plural of "m".
                sizes[name + "s"] = Decimal(size)
    return sizes


_TABLES = [_size_by_spelling(table) for table in _SIZES]
_UNIT_NAMES = list(chain.from_iterable(_TABLES))
_JAPANESE = "|".join(name for name in _UNIT_NAMES if not name.isascii())
UNIT = re.compile(rf"(?i)[ -]?(?:°|degrees? )?([a-z]+|%|{_JAPANESE}|[^\W\d])")
_FAHRENHEIT = ("f", "fahrenheit")
_CELSIUS = ("c", "celsius")


def number_value(text: str) -> Decimal | str:
    """Read a number in digits, kanji or words. Any other text comes back as it is."""
    if re.fullmatch(_IN_WORDS, text.lower()):
        words = re.split("[- ]", text.lower())
        return Decimal(sum(_WORDS[word] for word in words))
    if re.fullmatch(DIGITS, text):
        return Decimal(text.replace(",", ""))
    if re.fullmatch(rf"(?:\d|{KANJI_NUMBER}){{1,30}}+", text):
        return Decimal(kanji_value(text))
    return text


def kanji_value(text: str) -> int:
    """Read a number such as 二〇二三, 九千八百 or 1万2000."""
    for kanji, multiplier in _KANJI_MULTIPLIERS.items():
        before, found, after = text.partition(kanji)
        if found:
            count = kanji_value(before) if before else 1
            return count * multiplier + kanji_value(after)
    digits = re.sub(r"\D", "", text.translate(_KANJI_TO_DIGITS))
    return int(digits or 0)


def is_measure(unit: str) -> bool:
    """Tell whether a word is a unit whose size we know."""
    return any(unit in table for table in _TABLES)


def conversions(number: Decimal, unit: str, wanted: str) -> Iterator[Decimal]:
    """Yield the number in the wanted unit. A unit that is not known may be any that fits."""
    if wanted in _FAHRENHEIT and unit not in _FAHRENHEIT:
        yield number * 9 / 5 + 32
    if wanted in _CELSIUS and unit not in _CELSIUS:
        yield (number - 32) * 5 / 9
    for table in _TABLES:
        old_size = table.get(unit)
        new_size = table.get(wanted)
        if old_size and new_size:
            yield number * old_size / new_size
        elif old_size and not is_measure(wanted):
            for size in table.values():
                yield number * old_size / size
        elif new_size and not is_measure(unit):
            for size in table.values():
                yield number * size / new_size
