"""What the words around a claim say of it: which book, which role, and whether it is denied."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from react_agent.books.book import Book
from react_agent.toolsets.books.grounding.claims import IDENTIFYING, TAKEN, Claim, Text

_NOUNS = {
    "translator": "translators?|翻訳者?|訳者|訳",
    "illustrator": "illustrators?|イラスト",
    "supervisor": "監修者?",
    "author": "authors?|writers?|著者|作者|筆者",
    "publisher": "publishers?|出版社|出版元|版元|発行[元所]",
    "series": "series|シリーズ",
    "title": "title|書名|題名|タイトル",
    "date": "year|date|published|出版[年日]|発[行売][年日]",
    "price": "price|価格|定価",
    "pages": "pages|ページ数",
}
_DEEDS = {  # what a person or a company does, as "wrote X", "written by" and in Japanese
    "translator": ("translated", "translated|translation", "翻訳|訳"),
    "illustrator": ("illustrated", "illustrated", "イラスト|描"),
    "publisher": (
        "published|released|issued",
        "published|released|issued|put out",
        "出版|刊行|発行|発売|出[しさてたま]|刊",
    ),
    "author": ("wrote|authored|write", "written|authored", "書[いかき]|執筆|著(?![者作書名])"),
}
_ITEM = rf"(?:{TAKEN}+|[A-Z][\w.'-]*(?: [A-Z][\w.'-]*)*|[^\W\d_ぁ-ゖa-z]+)(?:さん|氏)?"
_EARLIER_IN_LIST = rf"(?:{_ITEM}(?:,? and |, | & |[、と・]|および))*"
_OF_TITLE = r"(?: of [^.\n,]{1,80}?)?"
_GAP = r"[ \"「『\[]*(?:株式会社)?"
_AS = r"(?:[^\Wぁ-ゖ]{1,8}の|the (?:[a-z]+ ){1,2})?"


def _before(cue: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{cue}){_GAP}{_AS}{_EARLIER_IN_LIST}\Z")


_BEFORE = [
    *(
        (
            role,
            _before(rf"(?i:\b(?:{done})\b(?: in [^ ]+| on [^ ]+)? by)|(?:{ja})[^\W]{{0,3}}のは、?"),
        )
        for role, (_, done, ja) in _DEEDS.items()
    ),
    *(
        (
            role,
            _before(
                rf"(?i:{noun})(?:\(s\))?名?(?:{_OF_TITLE} (?:is|are|was|were)(?: not)?|\"? ?[:|]|は、?|が)"
            ),
        )
        for role, noun in _NOUNS.items()
    ),
    ("author", _before(rf"(?:{TAKEN}[\"”』]?,?|\b(?:is|was|not|novel|book|work)) by")),
]
_AFTER = [
    *(
        (
            role,
            re.compile(
                rf"(?:さん|氏)?(?: (?:did not |didn't |also )?(?:{did})\b|(?:が|によって|により|から|より|[ /(])?(?:{TAKEN}+(?:年|に|を|[『』「」])*)*(?:{ja})(?![者社元年日:]|[^\W]{{0,3}}のは))"
            ),
        )
        for role, (did, _, ja) in _DEEDS.items()
    ),
    *(
        (
            role,
            re.compile(
                rf" (?:is|was|are) (?:not )?(?:the|its|an?) (?:{_NOUNS[role]})\b|が(?:{_NOUNS[role]})で| ?\((?i:{_NOUNS[role]})\)"
            ),
        )
        for role in _DEEDS
    ),
    ("author", re.compile("(?:さん|氏)?の(?:著書|著作|作品|小説)")),
]
_SENTENCE_END = re.compile(r"[。!?\n]|\.(?= |$)|\}")
_CLAUSE_END = re.compile(r"[、;]|,(?= )| (?:and|while|whereas|but) ")
_DENIED_BEFORE = re.compile(
    r"(?i)(?:\bnot|n't|\bnever)\b(?! (?:only|find|list|give|record|includ|specif|availab|in the|know|sure|confirm|say|show|state|provid|have (?:a|the|any) ))"
    r"[^,.;:()]{0,40}\Z"
)
_DENIED_AFTER = re.compile(
    r"(?:さん|氏|年)?(?:の(?:本|作品|著書)|が書いた(?:本|もの)|から|に|が|出版|刊行|発行|書い|出|され|し|た|もの|本|の)*(?:では|じゃ|ては?い)(?:ありません|ません|な[いく])"
    r"| (?:did not|didn't|never) (?:write|wrote|publish|translate)| (?:is|was)(?: not|n't) (?:the|its)"
)
_COMPARED = re.compile(r"(?i)\b(?:before|after|than|over|under|since|within)\b[^,.;]{0,12}\Z")
_COMPARED_AFTER = re.compile("年?(?:より|以[前後降上下内]|未満|を超)")
_EACH = re.compile("respectively|それぞれ")


class Reading(NamedTuple):
    books: list[Book]  # that it may be said of; empty for any
    role: str | None
    denied: bool
    compared: bool


def read(text: Text, claims: Sequence[Claim], asked: list[Book]) -> dict[Claim, Reading]:
    readings, subject = {}, asked
    for start, end in _spans(_SENTENCE_END, text.rest, 0, len(text.rest)):
        inside = [claim for claim in claims if start <= claim.start < end]
        is_pooled = _EACH.search(text.rest, start, end) or text.rest[start:end].lstrip().startswith(
            "|"
        )
        named, has_own = books_named(inside), False
        for left, right in (
            [(start, end)] if is_pooled else _spans(_CLAUSE_END, text.rest, start, end)
        ):
            clause = [claim for claim in inside if left <= claim.start < right]
            here = books_named(clause)
            if here:
                subject, has_own = here, True
            elif named and not has_own:
                subject = named
            for claim in clause:
                is_name_of_book = claim.kind in IDENTIFYING
                denied = not is_name_of_book and bool(
                    _DENIED_BEFORE.search(text.rest, left, claim.start)
                    or _DENIED_AFTER.match(text.rest, claim.end)
                )
                compared = bool(
                    _COMPARED.search(text.rest, left, claim.start)
                    or _COMPARED_AFTER.match(text.rest, claim.end)
                )
                role = _role(text, claim)
                books = [] if claim.kind == "title" else subject
                if claim.kind == "isbn":
                    books = books_named([c for c in inside if c.kind == "title"]) or asked
                if not books and not is_name_of_book:  # facts given together must be of one book
                    books = _common_books(c for c in inside if c.start <= claim.start)
                readings[claim] = Reading(books, role, denied and not compared, compared)
    return readings


def books_named(claims: Iterable[Claim]) -> list[Book]:
    """The books that these claims name by title or ISBN. A volume or an edition narrows a title."""
    claims = list(claims)
    named = [book for claim in claims if claim.kind in IDENTIFYING for book, _ in claim.holders]
    printings = [
        book
        for claim in claims
        if claim.kind in ("volume", "edition", "isbn")
        for book, _ in claim.holders
    ]
    narrowed = {book.main_title for book in printings if book in named}
    return [
        book
        for book in dict.fromkeys(named)
        if book in printings or book.main_title not in narrowed
    ]


def role_at(text: Text, start: int, end: int, within: int = 120) -> str | None:
    """The role that the words beside a name give it."""
    before = text.rest[max(start - within, 0) : start]
    after = (role for role, cue in _AFTER if cue.match(text.rest, end))
    return (
        _column(text, start)
        or next(after, None)
        or next((role for role, cue in _BEFORE if cue.search(before)), None)
    )


def _role(text: Text, claim: Claim) -> str | None:
    if claim.is_number or claim.kind == "isbn":
        column = _column(text, claim.start)
        return column if not claim.kind and column in ("date", "price", "pages") else None
    role = role_at(text, claim.start, claim.end)
    if (
        claim.kind == "title"
    ):  # "X was published", "Xが出版された" and "著者は『X』の…" name no role
        return None
    return role if role in (*_DEEDS, "supervisor", "series", "title") else None


def _column(text: Text, at: int) -> str | None:
    """In a Markdown table, the role that heads this cell."""
    *above, line = text.rest[:at].split("\n")
    rows = list(takewhile(lambda row: "|" in row, reversed(above)))
    if "|" not in line or not rows:
        return None
    heading = "".join(rows[-1].split("|")[line.count("|") :][:1]).strip()
    return next(
        (
            role
            for role, noun in _NOUNS.items()
            if re.fullmatch(rf"(?i)(?:{noun})(?:\(s\)|名)?", heading)
        ),
        None,
    )


def _common_books(claims: Iterable[Claim]) -> list[Book]:
    common: list[Book] = []
    for claim in claims:
        holders = [book for book, _ in claim.holders]
        common = [book for book in common if book in holders] or common or holders
    return common


def _spans(boundary: re.Pattern[str], text: str, start: int, end: int) -> list[tuple[int, int]]:
    cuts = [match.end() for match in boundary.finditer(text, start, end)]
    return list(pairwise([start, *cuts, end]))
