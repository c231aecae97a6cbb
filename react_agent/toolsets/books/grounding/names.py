"""The names that are left in an answer once the records' own values are taken out."""

import re
from collections.abc import Iterator, Sequence

from react_agent.books.book import Book
from react_agent.books.resolver import is_title_of
from react_agent.language.proper_nouns import has_proper_noun
from react_agent.support.text import KANJI, QUOTED, fold
from react_agent.toolsets.books.grounding import cues
from react_agent.toolsets.books.grounding.claims import TAKEN, AnswerText, Claim, Holders, people

_CAPITALISED = r"(?:[A-Z]\.|[A-ZÀ-ÖØ-Þ][A-Za-zÀ-ÖØ-öø-ž'’&-]*)"
_LATIN = re.compile(
    rf"(?<![A-Za-z]){_CAPITALISED}(?: ?(?:(?:&|de|van|von) )?(?<![a-z]){_CAPITALISED})*"
)
_JAPANESE = re.compile(rf"[{KANJI}ァ-ヺ][{KANJI}ァ-ヺー・]*")
# Words that have a capital in a heading, or by the rules of English, and name nobody.
_EVERYDAY = frozenset(
    """a an the i it its this that these those there they he she we you yes no not none null true
    and or but if in on at by for from of to with as so both each is was are has isbn ndc json
    id title titles subtitle author authors writer publisher publishers published publication
    date year price pages page count number length series volume vol edition subject subjects
    genre format translator translators translated written editor illustrator supervisor book
    books name source details information info record note answer summary description field
    value item original full release released language category classification unknown
    unavailable available total tax english japanese french german chinese korean spanish
    russian romanian american british japan jpy usd yen mr mrs ms dr sorry unfortunately however
    according based here n ok media press publishing inc sf""".split()
)
_LABELS = re.compile(
    "(?:著者?|作者|筆者|訳者?|翻訳者?|監修者?|編者?|出版[社元年日]?|版元|発行[元所者年日]?|発売[元日]?|刊行?|価格|定価"
    "|値段|書名|題名|タイトル|ページ数?|書誌|情報|詳細|書籍|本|不明|不詳|未詳|記載|記録|確認|以下|次|同|[年月日名氏書出]|先生"
    "|株式会社|日本|税[込別抜]|共著|本書|共同|全|約|二人|両方|複数|別)+"
)
_INSTITUTION = re.compile(
    ".(?<!受)賞|(?<![出会])(?:社|書店|書房|書院|文庫|新書|出版|シリーズ|叢書|選書)$"
)
_HONORIFIC = re.compile(r"(?:氏|先生|著|訳|刊|作|['’]s|\.)$")
_GLOSS = re.compile(rf"{TAKEN}[』」\"”]? ?\([^()\d{TAKEN}]{{0,80}}$")
_GLOSSED = re.compile(rf"[』」\"”]? ?\([『「]?{TAKEN}+[』」]?\)")


def is_everyday(word: str) -> bool:
    return re.sub("['’].*", "", word.lower()) in _EVERYDAY or bool(_LABELS.fullmatch(word))


def quoted(text: AnswerText, books: Sequence[Book]) -> Iterator[Claim]:
    """Yield the quotations that are no known value: a title cut short, or another title."""
    for match in QUOTED.finditer(text.rest):
        start, end = match.span(match.lastindex or 0)
        said, is_key = text.plain[start:end], text.rest[match.end() :].lstrip(" ").startswith(":")
        left = text.rest[start:end].replace(TAKEN, "")
        is_figure = not re.search(r"[^\d\W年月日円]", left) and TAKEN not in match[0]
        is_no_title = not fold(left) or is_figure or (is_key and said.isascii())
        if is_no_title or is_everyday(said) or _is_gloss(text, *match.span()):
            continue
        holders = tuple((book, "title") for book in books if _is_short_title(said, book))
        resembles = (fold(said) in fold(b.title) or fold(b.main_title) in fold(said) for b in books)
        kind = "title" if holders else "lookalike" if any(resembles) else None
        yield text.take(start, end, kind, holders)


def find(text: AnswerText, books: Sequence[Book], values: Sequence[Claim]) -> list[Claim]:
    claims = []
    for start, end in [*_latin(text), *_japanese(text, books)]:
        if _is_gloss(text, start, end):
            continue
        # A name that runs on from a known one is another name, as Dune Messiah is not Dune.
        before = (c for c in values if c.kind != "isbn" and c.end <= start)
        touching = next((c for c in before if text.plain[c.end : start] in ("", " ")), None)
        name = _HONORIFIC.sub("", text.plain[start:end])
        holders = _short_for(name, books)
        if touching and not holders and name.isascii() == touching.text.isascii():
            claims.append(text.take(touching.start, end, "lookalike"))
        else:
            claims.append(text.take(start, start + len(name), None, holders))
    return claims


def _is_short_title(said: str, book: Book) -> bool:
    pieces = [fold(piece) for piece in said.split("...")]
    is_elided = len(pieces) > 1 and all(piece in fold(book.title) for piece in pieces)
    return is_elided or is_title_of(said, book)


def _latin(text: AnswerText) -> Iterator[tuple[int, int]]:
    for match in _LATIN.finditer(text.rest):
        words = list(re.finditer(r"\S+", match[0]))
        named = [word for word in words if not is_everyday(word[0].rstrip("."))]
        if not named:
            continue
        start, end = match.start() + named[0].start(), match.start() + named[-1].end()
        before = text.rest[max(start - 10, 0) : start].replace(TAKEN, "x")
        opens_sentence = re.search(r"(?:^|[.!?\n] *|^\W+|\n\W+)\Z", before)
        # Any word has a capital there, so it is a name only where the sentence treats it as one.
        is_alone = not re.match(r",? [a-z]|[:,!]| [-—–]|[.] +\S", text.rest[end:])
        is_label = opens_sentence and text.rest[match.end() :].startswith(":")
        is_full_name = len(named) > 1 and not is_label
        if is_full_name or is_alone or not opens_sentence or cues.role(text.rest, start, end):
            yield start, end


def _japanese(text: AnswerText, books: Sequence[Book]) -> Iterator[tuple[int, int]]:
    known = [fold(name) for book in books for name in (*book.names, book.publisher or "")]
    for match in _JAPANESE.finditer(text.rest):
        run, (start, end) = match[0].strip("・"), match.span()
        if not run or is_everyday(run):
            continue
        stem = _HONORIFIC.sub("", run)
        longer = (name for name in known if name.startswith(stem) and len(stem) > 1)
        is_cut_short = any(not name.endswith(("社", "出版")) for name in longer)
        ends_there = re.match(rf"です|さん|[。\n|)]|$|[、と]{TAKEN}", text.rest[end:])
        fills_a_role = ends_there and cues.role(text.rest, start, end)
        is_institution = len(run) > 2 and _INSTITUTION.search(run)
        if is_cut_short or fills_a_role or is_institution or (run[1:] and has_proper_noun(run)):
            yield start, end


def _short_for(name: str, books: Sequence[Book]) -> Holders:
    """Return the people for whom this is short, as a family name alone would be."""
    words = [fold(word) for word in re.split(r"[ .・]+", name) if fold(word)]

    def fits(full: str, book: Book) -> bool:
        parts = [fold(part) for part in re.split(r"[ .・]+", full) if fold(part)]
        families = [person.family for person in book.people if person.name == full]
        if not full.isascii() and len(parts) == 1:
            return name in families
        spelt = all(
            any(p == word or (1 in (len(word), len(p)) and p[0] == word[0]) for p in parts)
            or len(word) == 1
            for word in words
        )
        return spelt and parts[-1] in words

    credits = ((book, role, full) for book in books for role, full in people(book))
    return tuple((book, role) for book, role, full in credits if words and fits(full, book))


def _is_gloss(text: AnswerText, start: int, end: int) -> bool:
    """Tell whether a name only gives a known value in another script: Sayusha (左右社)."""
    opened = _GLOSS.search(text.rest, max(start - 90, 0), start)
    neighbour = text.plain[opened.start()] if opened else ""
    if glossed := _GLOSSED.match(text.rest, end):
        neighbour = text.plain[glossed.start() + glossed[0].index(TAKEN)]
    has_role = opened and cues.role(text.rest, start, end, window=start - opened.start())
    is_reading = opened and re.fullmatch("[ァ-ヺー・ ]+", text.plain[start:end])
    is_other_script = neighbour.isascii() != text.plain[start:end].strip('"').isascii()
    return bool(neighbour and not has_role and (is_reading or is_other_script))
