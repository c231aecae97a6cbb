"""Telling Japanese words apart: the name 山田 from 評論家, and the number 三 from 三島."""

from functools import cache, lru_cache
from typing import Any

# Janome's tags for parts of speech.
_PROPER_NOUN = "固有名詞"
_COUNTRY = "国"
_NUMERAL = "数"


@lru_cache(maxsize=4096)
def has_proper_noun(text: str) -> bool:
    """Tell whether the text names a person, a place or an organisation. A country is none."""
    for token in _tokenizer().tokenize(text):
        tags = token.part_of_speech.split(",")
        if tags[1] == _PROPER_NOUN and tags[3] != _COUNTRY:
            return True
    return False


@lru_cache(maxsize=256)
def numeral_places(text: str) -> frozenset[int]:
    """Return the places of the characters that are numbers, and no part of another word."""
    places: set[int] = set()
    end = 0
    for token in _tokenizer().tokenize(text):
        start = text.index(token.surface, end)
        end = start + len(token.surface)
        tags = token.part_of_speech.split(",")
        if tags[1] == _NUMERAL:
            places.update(range(start, end))
    return frozenset(places)


@cache
def _tokenizer() -> Any:
    from janome.tokenizer import Tokenizer

    return Tokenizer()
