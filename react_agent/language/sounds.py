"""Telling whether a name in katakana is a transcription of one in Latin letters."""

import re
import unicodedata

from rapidfuzz import fuzz

_SAME_SOUND = str.maketrans("lcqxvfjzgd", "rkkkbhssst")
_LIKE_ENOUGH = 60


def is_transcription(katakana: str, latin: str) -> bool:
    """Compare their consonants, as a whole or with the family name alone."""
    said = _consonants("".join(map(_romanised, katakana)))
    *given, family = latin.split()
    orders = ([*given, family], [family, *given], [family])
    return any(fuzz.ratio(said, _consonants("".join(order))) >= _LIKE_ENOUGH for order in orders)


def _romanised(character: str) -> str:
    name = unicodedata.name(character, "")
    is_letter = name.startswith("KATAKANA LETTER") and "SMALL" not in name
    return name.split()[-1] if is_letter else ""


def _consonants(text: str) -> str:
    letters = text.lower().replace("th", "s").replace("ph", "f").translate(_SAME_SOUND)
    return re.sub(r"(.)\1", r"\1", re.sub("[^a-z]|[aeiouyw]", "", letters))
