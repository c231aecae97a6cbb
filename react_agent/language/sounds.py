"""Telling whether a name in katakana is a transcription of one in Latin letters."""

import re
import unicodedata

from rapidfuzz import fuzz

_SAME_SOUND = str.maketrans("lcqxvfjzgd", "rkkkbhssst")
_LIKE_ENOUGH = 60


def is_transcription(katakana: str, latin: str) -> bool:
    """Compare their consonants, as a whole or with the family name alone."""
    romanised = "".join(_romanised(character) for character in katakana)
    heard = _consonants(romanised)
    *given, family = latin.split()
    for names in ([*given, family], [family, *given], [family]):
        written = _consonants("".join(names))
        if fuzz.ratio(heard, written) >= _LIKE_ENOUGH:
            return True
    return False


def _romanised(character: str) -> str:
    """Read a syllable from its name in Unicode, such as KATAKANA LETTER KA."""
    name = unicodedata.name(character, "")
    if name.startswith("KATAKANA LETTER") and "SMALL" not in name:
        return name.split()[-1]
    return ""


def _consonants(text: str) -> str:
    """Return the consonants, with one letter for those that sound alike or are doubled."""
    letters = text.lower().replace("th", "s").replace("ph", "f")
    letters = letters.translate(_SAME_SOUND)
    consonants = re.sub("[^a-z]|[aeiouyw]", "", letters)
    return re.sub(r"(.)\1", r"\1", consonants)
