"""Which field of a book a column's heading names, in English or Japanese."""

import re

from react_agent.sheets.tables import Row
from react_agent.support.text import fold

# Of each field's patterns, the first that fits a heading wins. They see only letters and digits.
_FIELDS = {
    "title": (
        "(book)?titles?|book(name)?|(本の)?(タイトル|題名)|(図?書|書籍|作品|本の?|商品|資料)名|書籍|図書|本",
        "(本|正|正式)?(書名|タイトル|題名|標題).{0,8}|(full|main)title|title(and)?subtitle",
    ),
    "author": (
        "(primary|main|first)?authors?(name)?|writer|creators?|(著者|作者|著作者|編著者|著編者|作家)名?",
        "責任表示.?|(著者|作者|編著者).{1,8}|authors?(lf|lastfirst|editors?)|編者",
    ),
    "publisher": ("publishers?(name)?|(出版[社者元]|発行[所者元]|版元)名?", "publication"),
    "year": (
        "(publication|pub|published)?year(published|ofpublication)?|(出版|発行|刊行|発売)年",
        "(publication|pub|release)date|datepublished|published|(出版|発行|刊行|発売)(年月日?|日)",
    ),
    "volume": ("vol(ume)?|巻(次|号|数|冊次)?",),
    "edition": ("edition|版(次|表示)?",),
    "kind": ("itemtype",),
    "price": ("(list)?price|(本体)?価格|定価|値段",),
    "pages": ("(num(berof)?)?pages|pagecount|(ページ|頁)数?",),
    "ndc": ("ndc(分類)?|分類(記号|番号)",),
    "series": ("series|シリーズ名?|叢書名?",),
    "translators": ("translators?|翻?訳者名?",),
}
_READING = re.compile("ヨミ|よみ|読み|カナ|かな|ガナ|がな|記号|コード|id$|番号")
_ISBN = re.compile(r"\D{0,20}isbn(10|13)?\D{0,20}")
_BARCODE = re.compile("(jan|ean|ean13|bar)(code|コード)?|バーコード")
# A cell that says a book has no ISBN is no heading.
NO_ISBN = re.compile(
    r"なし|無|ない|不明|未|以前|^no|^pre|none|without|missing|unknown|^na|na$|lack"
)


def columns_by_field(header: Row) -> dict[str, int]:
    """Return the column of each field that the header names, apart from the ISBN."""
    headings = [fold(text) for text in header]
    columns = {}
    for name in _FIELDS:
        column = _column_of(name, headings)
        if column is not None:
            columns[name] = column
    is_librarything = "publication" in headings and "date" in headings
    if is_librarything and "year" not in columns:
        columns["year"] = headings.index("date")
    return columns


def is_year_heading(text: str) -> bool:
    """Tell whether a heading asks for a year alone, and not for a whole date."""
    year_pattern = _FIELDS["year"][0]
    return bool(re.fullmatch(year_pattern, fold(text)))


def is_isbn_heading(text: str) -> bool:
    heading = fold(text)
    return bool(_ISBN.fullmatch(heading)) and not NO_ISBN.search(heading)


def is_barcode_heading(text: str) -> bool:
    return bool(_BARCODE.fullmatch(fold(text)))


def _column_of(field: str, headings: list[str]) -> int | None:
    for pattern in _FIELDS[field]:
        for column, heading in enumerate(headings):
            if not re.fullmatch(pattern, heading):
                continue
            # A column of readings or codes is not the field itself, but the NDC is a code.
            if field == "ndc" or not _READING.search(heading):
                return column
    return None
