"""The words of a query that are worth sending to a catalogue."""

import re

from react_agent.books.titles import key
from react_agent.support.text import normalise_width

MAX_WORDS = 20

FIELDS_JA = "著者名?|作者|出版社|出版[年日]|発売日|発行[年日]|価格|値段|書誌|詳細|情報"
# Searchers add what they want to learn. No record holds those words, and NDL ANDs them all.
STOP_WORDS = (
    rf"e?isbn(?:-?1[03])?(?:コード|番号)?|{FIELDS_JA}|本|書籍|小説|タイトル|書名|ページ数"
    r"|books?|novel|authors?|writer|publisher|published|publication|release|date|year|price"
    r"|pages|title|number|details|information|info|who|wrote|written|by|the|of|and"
)
_STOP_WORD = re.compile(STOP_WORDS, re.IGNORECASE)
# For keys, where katakana has become hiragana and words have run together.
ONLY_STOP_WORDS = re.compile(
    rf"(?>{STOP_WORDS}|こーど|たいとる|ぺーじ数|という|って|[のはを著訳作]|s)+"
)
_ATTACHED_STOP_WORD = re.compile(
    rf"(?<=\S)((という|って)(本|書籍|小説)|の({FIELDS_JA})|の?isbn)\S*", re.IGNORECASE
)
PRINTING = re.compile(
    r"の?第?[\d一二三四五六七八九十]{1,3}[巻版]|(巻|その)\d+|[上中下]巻|\([\d上中下]{1,3}\)"
    r"|(?<= )#?[\d上中下]{1,3}$|(?<=[^\x00-\x7f])\d{1,3}$|\bvol(ume)?\.? ?\d+"
    r"|\b(\d+(st|nd|rd|th)|first|second|third) ed(ition)?\b",
    re.IGNORECASE,
)
SEVERAL_VOLUMES = re.compile(
    r"(?i:vol(?:ume)?s?\.? ?\d+ ?[-–] ?\d+)|第?\d+巻? ?[-~〜・] ?第?\d+巻"
    r"|\d+[~〜]\d+|全\d+[巻冊](?:セット)?|上・?中?・?下巻?(?:セット)?"
    r"|\([\d一二三四五六七八九十]{1,3}\) ?[-~〜] ?\([\d一二三四五六七八九十]{1,3}\)"
)
_INITIALS = re.compile(r"\b(?:[A-Z]\. ?)+(?=[A-Z][a-z])")
_WORD = re.compile(r'[^\s"“”「」『』《》、,?:=]+')


def keywords(query: str) -> list[str]:
    """Return a query's words without the stop words, unless it has no others."""
    text = _ATTACHED_STOP_WORD.sub("", normalise_width(query))
    words = [word for word in _WORD.findall(text) if key(word)]
    meaningful = [word for word in words if not _STOP_WORD.fullmatch(word.strip("."))]
    return meaningful or words


def split_at_particles(words: list[str]) -> list[str]:
    """Split words at Japanese particles, as in 町田康の告白, for a second search."""
    parts = []
    for word in words:
        modern_spelling = re.sub("(.)[ゝヽ]", r"\1\1", word)
        parts += re.split("[のをはへ・]", modern_spelling)
    return [part for part in parts if key(part)]


def work_keywords(query: str) -> list[str]:
    """Return the keywords without a volume, an edition or initials, whose spelling varies."""
    all_words = keywords(_INITIALS.sub(" ", query))
    without_printing = PRINTING.sub(" ", " ".join(all_words))
    words = keywords(without_printing) or all_words
    return words[:MAX_WORDS]
