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
    """Tell whether a word is a common one or a label, and so names nobody."""
    stem = re.sub("['’].*", "", word.lower())
    return stem in _EVERYDAY or bool(_LABELS.fullmatch(word))


def quoted(text: AnswerText, books: Sequence[Book]) -> Iterator[Claim]:
    """Take the remaining quotations out of the text: each a title cut short, or another title."""
    for match in QUOTED.finditer(text.rest):
        start, end = match.span(match.lastindex or 0)
        said = text.plain[start:end]
        if not _may_be_a_title(text, match, start, end):
            continue
        if is_everyday(said) or _is_gloss(text, match.start(), match.end()):
            continue
        holders = tuple((book, "title") for book in books if _is_short_title(said, book))
        if holders:
            kind = "title"
        elif any(_resembles_title(said, book) for book in books):
            kind = "lookalike"
        else:
            kind = None
        yield text.take(start, end, kind, holders)


def _may_be_a_title(text: AnswerText, quotation: re.Match[str], start: int, end: int) -> bool:
    """Tell whether a quotation is more than a record's value, a figure or a JSON key."""
    unread = text.rest[start:end].replace(TAKEN, "")
    if not fold(unread):
        return False
    has_words = re.search(r"[^\d\W年月日円]", unread)
    is_figure = not has_words and TAKEN not in quotation[0]
    after = text.rest[quotation.end() :].lstrip(" ")
    is_key = after.startswith(":") and text.plain[start:end].isascii()
    return not (is_figure or is_key)


def _is_short_title(said: str, book: Book) -> bool:
    """Tell whether a quotation is the book's title, be it shortened or cut with dots."""
    pieces = [fold(piece) for piece in said.split("...")]
    if len(pieces) > 1:
        title = fold(book.title)
        if all(piece in title for piece in pieces):
            return True
    return is_title_of(said, book)


def _resembles_title(said: str, book: Book) -> bool:
    letters = fold(said)
    return letters in fold(book.title) or fold(book.main_title) in letters


def find(text: AnswerText, books: Sequence[Book], known_names: Sequence[Claim]) -> list[Claim]:
    """Take the remaining names, in Latin letters or in Japanese, out of the text."""
    claims = []
    spans = [*_latin_names(text), *_japanese_names(text, books)]
    for start, end in spans:
        if _is_gloss(text, start, end):
            continue
        name = _HONORIFIC.sub("", text.plain[start:end])
        holders = _short_for(name, books)
        # A name that runs on from a known one is another name, as Dune Messiah is not Dune.
        previous = _name_just_before(text, start, known_names)
        if previous and not holders and name.isascii() == previous.text.isascii():
            claims.append(text.take(previous.start, end, kind="lookalike"))
        else:
            claims.append(text.take(start, start + len(name), kind=None, holders=holders))
    return claims


def _name_just_before(text: AnswerText, start: int, known_names: Sequence[Claim]) -> Claim | None:
    """Return the known name that ends where this one starts, or one space before."""
    for known in known_names:
        if known.kind == "isbn" or known.end > start:
            continue
        if text.plain[known.end : start] in ("", " "):
            return known
    return None


def _latin_names(text: AnswerText) -> Iterator[tuple[int, int]]:
    """Yield the place of each run of capitalised words that is a name."""
    for match in _LATIN.finditer(text.rest):
        words = re.finditer(r"\S+", match[0])
        named = [word for word in words if not is_everyday(word[0].rstrip("."))]
        if not named:
            continue
        start = match.start() + named[0].start()
        end = match.start() + named[-1].end()
        if not _opens_sentence(text, start):
            yield start, end
            continue
        # Any word has a capital there, so it is a name only where the sentence treats it as one.
        # It stands alone unless prose goes on from it, as in "Sadly, it…" or "Sure! It…".
        is_alone = not re.match(r",? [a-z]|[:,!]| [-—–]|[.] +\S", text.rest[end:])
        is_label = text.rest.startswith(":", match.end())
        is_full_name = len(named) > 1 and not is_label
        if is_full_name or is_alone or cues.role(text.rest, start, end):
            yield start, end


def _opens_sentence(text: AnswerText, start: int) -> bool:
    window_start = max(start - 10, 0)
    before = text.rest[window_start:start].replace(TAKEN, "x")
    return bool(re.search(r"(?:^|[.!?\n] *|^\W+|\n\W+)\Z", before))


def _japanese_names(text: AnswerText, books: Sequence[Book]) -> Iterator[tuple[int, int]]:
    """Yield the place of each run of kanji and katakana that is a name."""
    known = []
    for book in books:
        known += [fold(name) for name in book.names]
        known.append(fold(book.publisher or ""))
    for match in _JAPANESE.finditer(text.rest):
        word = match[0].strip("・")
        start, end = match.span()
        if not word or is_everyday(word):
            continue
        ends_there = re.match(rf"です|さん|[。\n|)]|$|[、と]{TAKEN}", text.rest[end:])
        fills_a_role = ends_there and cues.role(text.rest, start, end)
        is_institution = len(word) > 2 and _INSTITUTION.search(word)
        is_evident = fills_a_role or is_institution or _is_cut_short(word, known)
        # The dictionary of proper nouns is slow to load, so it is asked last.
        if is_evident or (len(word) > 1 and has_proper_noun(word)):
            yield start, end


def _is_cut_short(word: str, known: Sequence[str]) -> bool:
    """Tell whether a word is the beginning of a known name, other than a company's."""
    stem = _HONORIFIC.sub("", word)
    if len(stem) <= 1:
        return False
    longer = [name for name in known if name.startswith(stem)]
    return any(not name.endswith(("社", "出版")) for name in longer)


def _short_for(name: str, books: Sequence[Book]) -> Holders:
    """Return the people for whom this is short, as a family name alone would be."""
    if not _name_parts(name):
        return ()
    holders = []
    for book in books:
        for role, full_name in people(book):
            if _is_short_for(name, full_name, book):
                holders.append((book, role))
    return tuple(holders)


def _is_short_for(name: str, full_name: str, book: Book) -> bool:
    """Tell whether a name is short for a person's, as J. Tolkien is, or 夏目 for 夏目漱石."""
    full_parts = _name_parts(full_name)
    if not full_parts:  # A record may have a dash for its author.
        return False
    is_unspaced_japanese = len(full_parts) == 1 and not full_name.isascii()
    if is_unspaced_japanese:  # Only the record knows where its family name ends.
        family_names = [person.family for person in book.people if person.name == full_name]
        return name in family_names
    short_parts = _name_parts(name)
    surname = full_parts[-1]
    return surname in short_parts and all(_fits_a_part(part, full_parts) for part in short_parts)


def _name_parts(name: str) -> list[str]:
    parts = [fold(part) for part in re.split(r"[ .・]+", name)]
    return [part for part in parts if part]


def _fits_a_part(word: str, parts: Sequence[str]) -> bool:
    """Tell whether a word is an initial, a part of the name, or spells out one of its initials."""
    initial = word[0]
    return word == initial or word in parts or initial in parts


def _is_gloss(text: AnswerText, start: int, end: int) -> bool:
    """Tell whether a name only gives a known value in another script: Sayusha (左右社)."""
    # Either the name is in brackets after the value, or the value is in brackets after the name.
    value_before = _GLOSS.search(text.rest, max(start - 90, 0), start)
    value_after = _GLOSSED.match(text.rest, end)
    if value_after:
        value_index = value_after.start() + value_after[0].index(TAKEN)
    elif value_before:
        value_index = value_before.start()
    else:
        return False

    name = text.plain[start:end]
    if value_before:
        window = start - value_before.start()
        if cues.role(text.rest, start, end, window=window):
            return False
        is_reading = re.fullmatch("[ァ-ヺー・ ]+", name)
        if is_reading:
            return True
    return text.plain[value_index].isascii() != name.strip('"').isascii()
