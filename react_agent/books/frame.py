"""The words around a title in a question: where the title ends, and whose book it is.

The text on each side of a title is written as a letter for each word, which short rules then read:

    N  a name that the record has        W  a word of the question itself, such as "price"
    T  another title that was found      X  any other word, which may be more of a title
    V  a volume or an edition            O  of, の     B  by, (     E  edition, 版     &  and, と
    p  a particle     h  other hiragana     :  a colon     .  other punctuation

So "who wrote dune messiah" is WW before Dune and X after it, and Dune is not the whole title.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from react_agent.books.book import Book
from react_agent.books.query import FIELDS_JA, SEVERAL_VOLUMES, STOP_WORDS
from react_agent.language.detection import ENGLISH_WORDS
from react_agent.support.text import KANJI

OTHER_TITLE = "\ue000"

_NUMBER = r"[\d一二三四五六七八九十]{1,3}"
_PRINTING = (
    rf"{SEVERAL_VOLUMES.pattern}|第?{_NUMBER}[巻版]|[上中下]巻|(?:新装|愛蔵|完全|改訂|増補|決定|特装)+版"
    r"|(?i:(?:vol(?:ume)?\.?|book|part) ?\d+|(?:\d+[a-z]{2}|first|second|third) (?:edition|volume))"
    # A bare number is one only where it follows the title, and counts nothing.
    rf"|(?:^|(?<=^\W)|(?<=^\W\W))\(?(?:\d{{1,3}}|[上中下])\)?(?![\d,{KANJI}]| (?:copies|times))"
)
_QUESTION_WORDS = (
    rf"(?:{ENGLISH_WORDS}|{STOP_WORDS}|an?|in|on|at|to|than|with|between|same|else|other|much|many"
    r"|long|count|costs?|come|came|out|writes?|publish|translat\w+|list|called|titled|find|up|get"
    r"|got|compare|show|look|check|again|pls|volumes?|series)(?:'s)?(?![a-z])"
)
_JAPANESE_WORDS = (
    rf"(?:{FIELDS_JA}|(?:翻訳|訳|筆)者?|版元|[発刊][行売]|出版)[年月日名元]*|時期"
    r"|定価|金額|合計|税込み?|本体|ページ数?|頁数?|[書題]名|タイトル"
    rf"|文庫版?|小説|漫画|書籍|作品|著[書作]|代表作|一覧|内容|[本方他人](?![{KANJI}])|全?何[{KANJI}]?|誰|書[いか]|教え|知り"
    r"|あらすじ|ほ[うか]|こと|ど(?:ち|っ|こ|んな)|いくら|いつ|だれ|[こそあど]の"
)
_KINDS = {
    "T": OTHER_TITLE,
    "V": _PRINTING,
    "": r"(?i:the)\b|[\s『』「」“”\"]|'(?!s\b)|(?<=.)(?:さん|先生)",
    "O": rf"of\b|'s\b|の|が(?:書い|出し)た|から出(?:た|ている)|[著訳](?![{KANJI}])",
    "B": r"(?:by|from)\b|\(",
    "E": r"edition\b|版(?!元)|(?<=[^\Wぁ-ゖ])(?:文庫|新書)版?",
    "&": r"(?:and|or|vs)\b|[&+]|と(?!いう|は|同)|や",
    "W": rf"{_JAPANESE_WORDS}|(?:^|(?<=[.?!] ))(?i:{_QUESTION_WORDS})|{_QUESTION_WORDS}|I\b|ISBN",
    "X": rf"[A-Za-z\d]+|(?:(?!版|文庫)[{KANJI}ァ-ヺー])+"
    "|(?<= )(?!って|という|について|を)[ぁ-ゖ]{3,}",
    "p": "[はがをもでにかだな]|って|という|とは|と(?=同)|より|みたい",
    "h": "[ぁ-ゖ]",
    ":": ":",
    ".": r"(?s:.)",
}
_WORD = re.compile("|".join(f"({pattern})" for pattern in _KINDS.values()))

_BEGINS_HERE = re.compile(r"(?:^|[.:&WphTB]|[NVWE]O?)$")
_RUNS_IN = re.compile(r"XXW(?:N+O)?$")  # As in "A Study Guide to".
_ENDS_HERE = re.compile(r"(?:O?V)*+(?!O?WX)(?:$|[.pWNBET&]|O[WN]|O[p.]?$|:N)")
_IS_ANOTHER_S = re.compile(r"X[OE]+V?O?W?@|@[OV.]*BX|XE")
_HAS_UNREAD_FELLOW = re.compile(r"[Xh]&@|@V*&[Xh]")


class Frame(NamedTuple):
    """The kinds of the words before and after a title, as one record reads them."""

    before: str
    after: str
    printings: list[str]  # These are the volumes and editions that stand beside the title.

    @classmethod
    def around(cls, before: str, title: str, after: str, book: Book) -> "Frame":
        # Where a title has its capitals, no word in lower case is a part of it.
        is_cased = not title.islower()
        left, right = (read_words(side, [book], is_cased=is_cased) for side in (before, after))
        kinds = ["".join(kind for kind, _ in side) for side in (left, right)]
        near = right[: kinds[1].index("T") if "T" in kinds[1] else None]
        near = near if "T" in kinds[0] else left + near
        return cls(kinds[0], kinds[1], [word for kind, word in near if kind == "V"])

    @property
    def is_whole_title(self) -> bool:
        begins_here = _BEGINS_HERE.search(self.before) and not _RUNS_IN.search(self.before)
        return self.ends_here and bool(begins_here)

    @property
    def ends_here(self) -> bool:
        return bool(_ENDS_HERE.match(self.after))

    @property
    def names_another(self) -> bool:
        """Whether it gives an author or a publisher that is not the record's."""
        return bool(_IS_ANOTHER_S.search(f"{self.before}@{self.after}"))

    @property
    def has_unread_fellow(self) -> bool:
        """Whether the title is listed with another, of which no record was read."""
        return bool(_HAS_UNREAD_FELLOW.search(f"{self.before}@{self.after}"))

    @property
    def names_matched(self) -> int:
        return (self.before + self.after).count("N")


def read_words(
    text: str, books: Sequence[Book], *, is_cased: bool = False
) -> list[tuple[str, str]]:
    """Return the kind and the text of each word."""
    names, words, place = _names_of(books), list[tuple[str, str]](), 0
    while found := names.match(text, place) or _WORD.match(text, place):
        kind = "N" if found.re is names else list(_KINDS)[int(found.lastindex or 0) - 1]
        follows_by = words and words[-1][1] == "by"
        if kind == "X" and is_cased and re.fullmatch("[a-z]+", found[0]) and not follows_by:
            kind = "W"
        words += [(kind, found[0])] * bool(kind)
        place = found.end()
    return words


def _names_of(books: Sequence[Book]) -> re.Pattern[str]:
    """Return a pattern for the books' people and publishers, whole or as people shorten them."""
    names = {name for book in books for name in (*book.names, book.publisher, book.series) if name}
    parts = {" ".join(book.title.partition(":")[2].split()[:3]) for book in books}  # A subtitle.
    parts |= {part for name in names for part in re.split(r"[ ・=.]+", name)}
    parts |= {part for name in names if not name.isascii() for part in (name[:2], name[-2:])}
    no_name = re.compile(f"(?is).?|{_QUESTION_WORDS}|書[店房]|出版")
    parts = {part for part in parts if not no_name.fullmatch(part)}
    spellings = sorted({name.replace(" ", "") for name in names} | parts, key=len, reverse=True)
    any_name = "|".join(" ?".join(map(re.escape, name)) for name in spellings) or "(?!)"
    ends = rf"(?![a-z])(?:(?=版|文庫|新書|[著訳]|先生)|(?![{KANJI}ァ-ヺ]))"
    return re.compile(rf"(?i)(?:[a-z]\. ?)*(?:{any_name})(?:・?(?:{any_name}))?{ends}")
