"""Finding where things are in a user's table of books: its header, and its columns."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice, product

from react_agent.books import isbn as isbns
from react_agent.sheets.sheet import column_named
from react_agent.sheets.tables import HEADER_ROWS, Row, cell
from react_agent.support.errors import UsageError
from react_agent.support.text import clip, fold

SAMPLE_ROWS = 500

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


@dataclass(frozen=True)
class Layout:
    header_index: int | None  # This counts from 0, with the blank rows.
    isbn_columns: tuple[int, ...]  # The most trusted comes first.
    columns: Mapping[str, int] = field(default_factory=dict)  # The others, by their field.
    header: Row = field(default_factory=list)
    notes: tuple[str, ...] = ()  # These are for the user.

    @property
    def first_row(self) -> int:
        return 0 if self.header_index is None else self.header_index + 1

    def isbn(self, row: Row) -> str:
        """Return the row's ISBN as it was typed."""
        cells = [cell(row, column) for column in self.isbn_columns]
        if len(cells) == 1:
            return cells[0]
        return next(filter(is_isbn, cells), None) or max(cells, key=len, default="")


# Booklog's export has no header.
_BOOKLOG = Layout(None, (2, 1), {"title": 11, "author": 12, "publisher": 13, "year": 14})


def find_layout(
    rows: Iterable[Row], name: str, named: Mapping[str, str], *, needs_isbns: bool = True
) -> Layout:
    """Find the layout. `named` holds the headings or numbers that the user gave, by field."""
    sample = list(islice(((index, row) for index, row in enumerate(rows) if any(row)), SAMPLE_ROWS))
    filled = [row for _, row in sample]
    is_booklog = bool(filled) and all(map(_is_booklog, filled))
    place = None if is_booklog else _header_place(filled[:HEADER_ROWS], named)
    header_index, header = (None, []) if place is None else sample[place]
    body = filled[0 if place is None else place + 1 :]
    columns = dict(_BOOKLOG.columns if is_booklog else columns_by_field(header))
    columns |= {key: column_named(text, header, body) for key, text in named.items()}
    isbn_columns = [columns.pop("isbn")] if "isbn" in columns else []
    if is_booklog:
        return replace(_BOOKLOG, isbn_columns=tuple(isbn_columns or (2, 1)), columns=columns)
    isbn_columns = isbn_columns or _isbn_columns(header, body)
    is_one_column = all(not any(row[1:]) for row in body)
    if not isbn_columns and (needs_isbns or "title" not in columns):
        if not is_one_column and needs_isbns:
            raise UsageError(f"{name} has no column of ISBNs. Name one with --column.")
        if not is_one_column:
            raise UsageError(
                f"{name} has no column of ISBNs or titles that is known by its heading. Name the "
                "titles' with --title-column, or the ISBNs' with --column."
            )
        isbn_columns = [0]
    if is_one_column and not header and not needs_isbns:  # A row of a plain list may be either.
        columns.setdefault("title", 0)
    if header or len(body) > 1:
        _check_agreement(isbn_columns, header, body, name)
    notes = (
        f"{name}: row {index + 1} is above the header, so it is not looked up: "
        + clip(" ".join(row).strip(), 40)
        for index, row in sample[: place or 0]
    )
    return Layout(header_index, tuple(isbn_columns), columns, header, tuple(notes))


def lists_books(rows: Iterable[Row], *, by_title: bool) -> bool:
    sample = list(islice(filter(any, rows), SAMPLE_ROWS))
    if by_title:
        return any("title" in columns_by_field(row) for row in sample[:HEADER_ROWS])
    return any(is_isbn(text) for row in sample for text in row)


def is_isbn(text: str) -> bool:
    found = isbns.checked(text)
    return isinstance(found, str) or found.cause == "several"


def _is_booklog(row: Row) -> bool:
    return len(row) == 17 and row[0].isdecimal() and bool(re.fullmatch(r"(\d{13})?", row[2]))


def _header_place(rows: list[Row], named: Mapping[str, str]) -> int | None:
    first_data = next((index for index, row in enumerate(rows) if any(map(is_isbn, row))), None)
    above = rows[:first_data]
    wanted = {fold(text) for text in named.values() if not text.isdecimal()}

    def header_score(index: int) -> tuple[int, ...]:
        """Score a row. A title above the header may say "ISBN" too, but it has fewer cells."""
        row = above[index]
        texts = [fold(text) for text in row]
        has_isbns = any(is_isbn_heading(text) or is_barcode_heading(text) for text in row)
        is_plain = any(re.fullmatch("isbn(1[03])?(コード|番号)?", text) for text in texts)
        known = has_isbns + len(columns_by_field(row).keys() & {"title", "author"})
        return len(wanted.intersection(texts)), known, is_plain, sum(map(bool, texts)) > 1

    best = max(range(len(above)), key=header_score, default=None)
    if best is not None and any(header_score(best)[:2]):
        return best
    if first_data and len(rows[first_data]) > 1:
        # The headings are unknown, so take the first full row that has words above the ISBNs.
        column = next(column for column, text in enumerate(rows[first_data]) if is_isbn(text))
        for index, row in enumerate(above):
            heading = cell(row, column)
            has_words = not re.search(r"\d{3}|^\W*$", heading) and not NO_ISBN.search(fold(heading))
            if len(row) > 1 and has_words:
                is_like_data = any(re.fullmatch(r"[\d./: -]+", text) for text in row)
                return None if is_like_data else index
    return None


def _isbn_columns(header: Row, body: list[Row]) -> list[int]:
    width = max(map(len, body), default=0)
    cells = [[cell(row, column) for row in body] for column in range(width)]
    counts = [sum(map(is_isbn, texts)) for texts in cells]
    headed = [column for column, text in enumerate(header) if is_isbn_heading(text)]

    def holds_isbns(column: int) -> bool:
        """One short number in eleven passes for an ISBN, so a few hits do not make a column."""
        short = sum(bool(re.fullmatch(r"\d{7,10}", text)) for text in cells[column])
        is_barcode = is_barcode_heading(cell(header, column)) or bool(headed and short)
        if is_barcode:
            return any(is_isbn(text) and len(text) > 10 for text in cells[column])
        return counts[column] > 0 and counts[column] * 2 >= max(*counts, short * (width > 1))

    filled = list(filter(holds_isbns, range(width)))
    named = [column for column in headed if column < width and counts[column]]
    named += [column for column in filled if is_barcode_heading(cell(header, column))]
    columns = named or filled or headed
    return sorted(columns, key=lambda column: "13" not in fold(cell(header, column)))


def _check_agreement(columns: list[int], header: Row, body: list[Row], name: str) -> None:
    """Refuse columns with different ISBNs, unless they are an export's ISBN and ISBN13."""
    headings = (fold(cell(header, column)) for column in columns)
    if len(columns) < 2 or all(re.fullmatch(r"isbn(1[03]|s)?", heading) for heading in headings):
        return
    if any(len({isbn for c in columns for isbn in isbns.find(cell(row, c))}) > 1 for row in body):
        names = " and ".join(repr(cell(header, column) or column + 1) for column in columns)
        raise UsageError(f"{name} has different ISBNs in columns {names}. Pick one with --column.")


def columns_by_field(header: Row) -> dict[str, int]:
    headings = [fold(text) for text in header]
    columns: dict[str, int] = {}
    for name, patterns in _FIELDS.items():
        for pattern, (column, heading) in product(patterns, enumerate(headings)):
            if re.fullmatch(pattern, heading) and (name == "ndc" or not _READING.search(heading)):
                columns.setdefault(name, column)
    if "year" not in columns and {"publication", "date"} <= set(headings):  # As in LibraryThing.
        columns["year"] = headings.index("date")
    return columns


def is_year_heading(text: str) -> bool:
    return bool(re.fullmatch(_FIELDS["year"][0], fold(text)))


def is_isbn_heading(text: str) -> bool:
    return bool(_ISBN.fullmatch(fold(text))) and not NO_ISBN.search(fold(text))


def is_barcode_heading(text: str) -> bool:
    return bool(_BARCODE.fullmatch(fold(text)))
