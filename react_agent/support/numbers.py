"""Numbers in kanji."""

import re

KANJI_NUMBER = "[〇一二三四五六七八九十百千万]{1,12}"
_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_UNITS = {"万": 10_000, "千": 1000, "百": 100, "十": 10}


def kanji_value(text: str) -> int:
    """二〇二三, 九千八百 and 1万2000 alike."""
    for unit, size in _UNITS.items():
        many, found, rest = text.partition(unit)
        if found:
            return (kanji_value(many) if many else 1) * size + kanji_value(rest)
    return int(re.sub(r"\D", "", text.translate(_DIGITS)) or 0)
