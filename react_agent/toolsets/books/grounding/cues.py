"""The words beside a value that give it a role, deny it or compare it, in English and Japanese."""

import re
from itertools import takewhile

from react_agent.toolsets.books.grounding.claims import TAKEN

_WINDOW = 120  # characters before a value
_NOUNS = {
    "translator": "translators?|翻訳者?|訳者|訳",
    "illustrator": "illustrators?|イラスト",
    "supervisor": "監修者?",
    "author": "authors?|writers?|著者|作者|筆者",
    "publisher": "publishers?|出版社|出版元|版元|発行[元所]",
    "series": "series|シリーズ",
    "title": "title|書名|題名|タイトル",
    "date": "year|date|出版[年日]|[発刊][行売][年日]",
    "price": "price|価格|定価|値段",
    "pages": "pages|page count|ページ数",
    "isbn": "isbn",
}
# What each role does, in English and in Japanese.
_VERBS = {
    "translator": ("translated|translate|translation", "翻訳|訳"),
    "illustrator": ("illustrated", "イラスト|描"),
    "publisher": ("published|publish|released|issued", "出版|刊行|発行|発売|出[しさてたま]|刊"),
    "author": ("wrote|write|written|authored", "書[いかき]|執筆|著(?![者作書名])"),
}
FIGURE_ROLES = ("date", "price", "pages")

_NAME = rf"(?>{TAKEN}+|[A-Z][\w.'-]*(?: [A-Z][\w.'-]*)*|[^\W\d_ぁ-ゖa-z]+)(?:さん|氏)?"
# Between a cue and its value: quotes, "the critic" or 評論家の, and the list's earlier names.
_LEAD_IN = (
    r'[ "「『\[]*(?:株式会社)?(?:[^\Wぁ-ゖ]{1,8}の|the (?:[a-z]+ ){1,2})?'
    rf"(?:{_NAME}(?:,? and |, | & |[、と・]|および))*\Z"
)
_IS = r'(?:\(s\))?名?(?:(?: of [^.\n,]{1,80}?)? (?:is|are|was|were)(?: not)?|"? ?[:|]|は、?|が)'
_BEFORE = [
    (role, re.compile(f"(?:{cue}){_LEAD_IN}"))
    for role, cue in (
        *((r, rf"(?i:\b(?:{en})\b(?: [io]n [^ ]+)? by)") for r, (en, _) in _VERBS.items()),
        *((r, rf"(?:{ja})\w{{0,3}}のは、?") for r, (_, ja) in _VERBS.items()),
        *((r, f"(?i:{noun}){_IS}") for r, noun in _NOUNS.items()),
        ("author", rf'(?:{TAKEN}["”』]?,?|\b(?:is|was|not|novel|book|work)) by'),
    )
]
_DOES = rf"(?:が|によって|により|から|より|[ /(])?(?:{TAKEN}|[年にを『』「」])*+"
_AFTER = [
    (role, re.compile(f"(?:さん|氏)?(?:{cue})"))
    for role, cue in (
        *((r, rf" (?:did not |didn't |also )?(?:{en})\b(?! by)") for r, (en, _) in _VERBS.items()),
        *((r, rf"{_DOES}(?:{ja})(?![者社元年日:]|\w{{0,3}}のは)") for r, (_, ja) in _VERBS.items()),
        *((r, rf" (?:is|was|are) (?:not )?(?:the|its|an?) (?:{_NOUNS[r]})\b") for r in _VERBS),
        *((r, rf"が(?:{_NOUNS[r]})で| ?\((?i:{_NOUNS[r]})\)") for r in _VERBS),
        ("author", "の(?:著書|著作|作品|小説)"),
    )
]
# "Could not find" and "does not list" deny nothing about the book.
_NOT_KNOWING = "only|find|list|give|record|includ|specif|availab|know|sure|confirm|say|show|state"
_DENIED_BEFORE = re.compile(
    rf"(?i)(?:\bnot|n't|\bnever)\b(?! (?:{_NOT_KNOWING}|provid|in the|have (?:a|the|any) ))"
    r"[^,.;:()]{0,40}\Z"
)
_DENIED_AFTER = re.compile(
    r"(?:さん|氏|年)?(?:作品|著書|もの|から|出版|刊行|発行|書[いか]|され|[本にがはのしたれ出])*"
    r"(?:では|じゃ|ては?い|て)(?:ありません|ません|な[いく])"
    r"| (?:did not|didn't|never) (?:write|wrote|publish|translate)"
    r"| (?:is|was)(?: not|n't) (?:the|its)"
)
_COMPARED_BEFORE = re.compile(
    r"(?i)\b(?:before|after|than|over|under|since|within)\b[^,.;]{0,12}\Z"
)
_COMPARED_AFTER = re.compile("年?(?:より|以[前後降上下内]|未満|を超)")


def role(text: str, start: int, end: int, window: int = _WINDOW) -> str | None:
    before = text[max(start - window, 0) : start]
    return (
        column(text, start)
        or next((role for role, cue in _AFTER if cue.match(text, end)), None)
        or next((role for role, cue in _BEFORE if cue.search(before)), None)
    )


def column(text: str, index: int) -> str | None:
    """Return the role that heads this cell, if the place is in a Markdown table."""
    *above, line = text[:index].split("\n")
    if "|" not in line or not (rows := list(takewhile(lambda row: "|" in row, reversed(above)))):
        return None
    return _role_named("".join(rows[-1].split("|")[line.count("|") :][:1]))


def with_a_row_for_each_book(answer: str) -> str:
    """Transpose each Markdown table that has its roles down the side."""

    def transposed(table: re.Match[str]) -> str:
        rows = [line.strip().strip("|").split("|") for line in re.findall(r".*\w.*", table[0])]
        if len(rows) < 2 or len(rows[0]) < 3 or not any(_role_named(row[0]) for row in rows[1:]):
            return table[0]
        return "".join(f"|{'|'.join(cells)}|\n" for cells in zip(*rows, strict=False))

    return re.sub(r"(?m)(?:^ *\|.*\n?)+", transposed, answer)


def _role_named(heading: str) -> str | None:
    heading = heading.strip(" *").lower()
    named = (r for r, noun in _NOUNS.items() if re.fullmatch(rf"(?:{noun})(?:\(s\)|名)?", heading))
    return next(named, None)


def is_denied(before: str, after: str) -> bool:
    return bool(_DENIED_BEFORE.search(before[-_WINDOW:]) or _DENIED_AFTER.match(after))


def is_compared(before: str, after: str) -> bool:
    return bool(_COMPARED_BEFORE.search(before[-_WINDOW:]) or _COMPARED_AFTER.match(after))
