"""Units of measure, so that "two weeks" can give 14 and 21 °C can give 70 °F."""

import re
from collections.abc import Iterator
from decimal import Decimal

# Each table gives the sizes of units that convert into each other.
_SIZES = (
    {"ms": ".001", "s sec second 秒": "1", "min minute 分": "60", "h hr hour 時間": "3600"}
    | {"day night 日 泊": "86400", "week 週": "604800"},
    {"month か月 ヶ月": "1", "year 年": "12"},
    {"mm": ".001", "cm": ".01", "m meter metre メートル": "1", "km kilometer kilometre": "1000"}
    | {"inch inches": ".0254", "ft feet": ".3048", "mi mile mph マイル": "1609.344"},
    {"g gram グラム": "1", "kg kilogram": "1000", "oz ounce": "28.35", "lb pound": "453.592"},
    {"ml": "1", "l liter litre リットル": "1000"},
    {"byte": "1", "kb": "1e3", "mb": "1e6", "gb": "1e9"},
    {"byte": "1", "kb kib": "1024", "mb mib": "1048576", "gb gib": "1073741824"},
    {"cent": "1", "$ dollar € euro £": "100"},
    {"% percent": "1", "fraction": "100"},
)
_TABLES = [
    {
        spelling: Decimal(size)
        for names, size in table.items()
        for name in names.split()
        for spelling in (name, name + "s" * (len(name) > 1))
    }
    for table in _SIZES
]
_JAPANESE = "|".join(name for table in _TABLES for name in table if not name.isascii())
UNIT = re.compile(rf"(?i)[ -]?(?:°|degrees? )?([a-z]+|%|{_JAPANESE}|[^\W\d])")
_FAHRENHEIT, _CELSIUS = ("f", "fahrenheit"), ("c", "celsius")


def is_measure(unit: str) -> bool:
    return any(unit in table for table in _TABLES)


def conversions(number: Decimal, unit: str, wanted: str) -> Iterator[Decimal]:
    """Yield the number in the wanted unit. A unit that is not known may be any that fits."""
    if wanted in _FAHRENHEIT and unit not in _FAHRENHEIT:
        yield number * 9 / 5 + 32
    if wanted in _CELSIUS and unit not in _CELSIUS:
        yield (number - 32) * 5 / 9
    for table in _TABLES:
        old, new = (table.get(name) for name in (unit, wanted))
        if old and new:
            yield number * old / new
        elif old and not is_measure(wanted):
            yield from (number * old / size for size in table.values())
        elif new and not is_measure(unit):
            yield from (number * size / new for size in table.values())
