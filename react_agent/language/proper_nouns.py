"""Telling Japanese words apart: the name 山田 from 評論家, and the number 三 from 三島."""

from functools import cache, lru_cache
from typing import Any


@lru_cache(maxsize=4096)
def has_proper_noun(text: str) -> bool:
    """Tell whether the text names a person, a place or an organisation. A country is none."""
    kinds = (token.part_of_speech.split(",") for token in _tokenizer().tokenize(text))
    return any(kind[1] == "固有名詞" and kind[3] != "国" for kind in kinds)


@lru_cache(maxsize=256)
def numeral_places(text: str) -> frozenset[int]:
    """Return the places of the characters that are numbers, and no part of another word."""
    places: set[int] = set()
    end = 0
    for token in _tokenizer().tokenize(text):
        start = text.index(token.surface, end)
        end = start + len(token.surface)
        if token.part_of_speech.split(",")[1] == "数":
            places.update(range(start, end))
    return frozenset(places)


@cache
def _tokenizer() -> Any:
    from janome.tokenizer import Tokenizer

    return Tokenizer()
