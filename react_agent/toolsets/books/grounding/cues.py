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
_DOES = rf"(?:が|によって|により|から|より|[ /(])?(?:{TAKEN}|[年にを『』「」])*+"

_Cues = list[tuple[str, re.Pattern[str]]]  # Each is a role and a regex. The first match wins.


def _cues_before() -> _Cues:
    """Build the regexes for words that come before a name, as "published by" does."""
    cues = []
    for role, (english, _) in _VERBS.items():
        cues.append((role, rf"(?i:\b(?:{english})\b(?: [io]n [^ ]+)? by)"))
    for role, (_, japanese) in _VERBS.items():
        cues.append((role, rf"(?:{japanese})\w{{0,3}}のは、?"))
    for role, noun in _NOUNS.items():
        cues.append((role, f"(?i:{noun}){_IS}"))
    cues.append(("author", rf'(?:{TAKEN}["”』]?,?|\b(?:is|was|not|novel|book|work)) by'))
    compiled = []
    for role, cue in cues:
        compiled.append((role, re.compile(f"(?:{cue}){_LEAD_IN}")))
    return compiled


def _cues_after() -> _Cues:
    """Build the regexes for words that follow a name, as "wrote" does."""
    cues = []
    for role, (english, _) in _VERBS.items():
        cues.append((role, rf" (?:did not |didn't |also )?(?:{english})\b(?! by)"))
    for role, (_, japanese) in _VERBS.items():
        cues.append((role, rf"{_DOES}(?:{japanese})(?![者社元年日:]|\w{{0,3}}のは)"))
    for role in _VERBS:
        noun = _NOUNS[role]
        cues.append((role, rf" (?:is|was|are) (?:not )?(?:the|its|an?) (?:{noun})\b"))
    for role in _VERBS:
        noun = _NOUNS[role]
        cues.append((role, rf"が(?:{noun})で| ?\((?i:{noun})\)"))
    cues.append(("author", "の(?:著書|著作|作品|小説)"))
    compiled = []
    for role, cue in cues:
        compiled.append((role, re.compile(f"(?:さん|氏)?(?:{cue})")))
    return compiled


_BEFORE = _cues_before()
_AFTER = _cues_after()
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
    """Return the role that a table's heading, or the words after or before it, give a value.

    A role is a record's field: "published by X" gives X the role "publisher".
    """
    if heading := column(text, start):
        return heading
    for cued_role, cue in _AFTER:
        if cue.match(text, end):
            return cued_role
    before = text[max(start - window, 0) : start]
    for cued_role, cue in _BEFORE:
        if cue.search(before):
            return cued_role
    return None


def column(text: str, index: int) -> str | None:
    """Return the role that heads this cell, if the place is in a Markdown table."""
    *above, line = text[:index].split("\n")
    if "|" not in line:
        return None
    rows_upwards = list(takewhile(lambda row: "|" in row, reversed(above)))
    if not rows_upwards:
        return None
    headings = rows_upwards[-1].split("|")
    position = line.count("|")
    if position >= len(headings):
        return None
    return _role_named(headings[position])


def with_a_row_for_each_book(answer: str) -> str:
    """Transpose each Markdown table that has its roles down the side."""
    return re.sub(r"(?m)(?:^ *\|.*\n?)+", _transposed, answer)


def _transposed(match: re.Match[str]) -> str:
    table = match[0]
    lines = re.findall(r".*\w.*", table)
    rows = [line.strip().strip("|").split("|") for line in lines]
    if len(rows) < 2 or len(rows[0]) < 3:
        return table
    has_roles_down_the_side = any(_role_named(row[0]) for row in rows[1:])
    if not has_roles_down_the_side:
        return table
    columns = ["|".join(cells) for cells in zip(*rows, strict=False)]
    return "".join(f"|{cells}|\n" for cells in columns)


def _role_named(heading: str) -> str | None:
    heading = heading.strip(" *").lower()
    for named_role, noun in _NOUNS.items():
        if re.fullmatch(rf"(?:{noun})(?:\(s\)|名)?", heading):
            return named_role
    return None


def is_denied(before: str, after: str) -> bool:
    """Tell whether the text before and after a value denies it, as "is not by X" does."""
    nearby = before[-_WINDOW:]
    return bool(_DENIED_BEFORE.search(nearby) or _DENIED_AFTER.match(after))


def is_compared(before: str, after: str) -> bool:
    """Tell whether the text makes a value a mere bound, as "more than 300 pages" does."""
    nearby = before[-_WINDOW:]
    return bool(_COMPARED_BEFORE.search(nearby) or _COMPARED_AFTER.match(after))
