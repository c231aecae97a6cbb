"""Telling a Japanese proper noun from a common one, as 山田 from 評論家."""

from functools import cache, lru_cache
from typing import Any


@lru_cache(maxsize=4096)
def has_proper_noun(text: str) -> bool:
    """Tell whether the text names a person, a place or an organisation. A country is none."""
    kinds = (token.part_of_speech.split(",") for token in _tokenizer().tokenize(text))
    return any(kind[1] == "固有名詞" and kind[3] != "国" for kind in kinds)


@cache
def _tokenizer() -> Any:
    from janome.tokenizer import Tokenizer

    return Tokenizer()
