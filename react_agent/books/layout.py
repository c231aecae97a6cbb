"""Where things are in a user's table of books: its header, and its columns."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice

from react_agent.books import isbn as isbns
from react_agent.support.errors import UsageError, unknown
from react_agent.support.tables import HEADER_ROWS, Row, cell
from react_agent.support.text import clip, fold

SAMPLE_ROWS = 500
_ISBN = re.compile(r"\D{0,20}isbn(10|13)?\D{0,20}|(jan|ean|ean13|bar)(code|コード)?|バーコード")
# A cell that says a book has none is no heading.
_NO_ISBN = re.compile(
    r"なし|無|ない|不明|未|以前|^no|^pre|none|without|missing|unknown|^na|na$|lack"
)
_TITLE = re.compile(
    "(book)?titles?|book(name)?|(本の)?(タイトル|題名)|(図?書|書籍|作品|本の?|商品|資料)名|書籍|図書|本"
)
_AUTHOR = re.compile("authors?(name)?|writer|creator|(著者|作者|著作者|編著者|作家)名?")


@dataclass(frozen=True)
class Layout:
    header_at: int | None  # counted from 0, with the blank rows
    isbns: tuple[int, ...]  # the most trusted first
    title: int | None = None
    author: int | None = None
    notes: tuple[str, ...] = ()  # for the user

    @property
    def body_at(self) -> int:
        return 0 if self.header_at is None else self.header_at + 1

    def isbn(self, row: Row) -> str:
        """As typed."""
        cells = [cell(row, at) for at in self.isbns]
        if len(cells) == 1:
            return cells[0]
        return next(filter(is_isbn, cells), None) or max(cells, key=len, default="")


# Its export has no header.
_BOOKLOG = Layout(header_at=None, isbns=(2, 1), title=11, author=12)


def find_layout(
    rows: Iterable[Row], name: str, column: str | None, *, needs_isbns: bool = True
) -> Layout:
    sample = list(islice(((at, row) for at, row in enumerate(rows) if any(row)), SAMPLE_ROWS))
    filled = [row for _, row in sample]
    if filled and all(map(_is_booklog, filled)):
        return replace(_BOOKLOG, isbns=(_named_column(column, [], filled),)) if column else _BOOKLOG
    place = _header(filled[:HEADER_ROWS], column)
    header_at, header = (None, []) if place is None else sample[place]
    body = filled[0 if place is None else place + 1 :]
    notes = [
        f"{name}: row {at + 1} is above the header, so it is not looked up: "
        + clip(" ".join(row).strip(), 40)
        for at, row in sample[: place or 0]
    ]
    title, author = _headed(header, _TITLE), _headed(header, _AUTHOR)
    columns = [_named_column(column, header, body)] if column else _isbn_columns(header, body)
    if not columns and (needs_isbns or title is None):
        if max(map(len, body), default=0) > 1:
            wanted = "ISBNs" if needs_isbns else "ISBNs, and none headed title or 書名"
            raise UsageError(f"{name} has no column of {wanted}. Name one with --column.")
        columns = [0]
    if header or len(body) > 1:
        _check_agreement(columns, header, body, name)
    return Layout(header_at, tuple(columns), title, author, tuple(notes))


def lists_books(rows: Iterable[Row], *, by_title: bool) -> bool:
    sample = list(islice(filter(any, rows), SAMPLE_ROWS))
    headings = (fold(text) for row in sample[:HEADER_ROWS] for text in row)
    return any(map(_TITLE.fullmatch, headings)) if by_title else any(map(_has_isbn, sample))


def is_isbn(text: str) -> bool:
    try:
        isbns.parse(text)
    except isbns.InvalidIsbn:
        return False
    return True


def _is_booklog(row: Row) -> bool:
    return len(row) == 17 and row[0].isdecimal() and bool(re.fullmatch(r"(\d{13})?", row[2]))


def _headed(header: Row, kind: re.Pattern[str]) -> int | None:
    return next((at for at, text in enumerate(header) if kind.fullmatch(fold(text))), None)


def _header(rows: list[Row], column: str | None) -> int | None:
    first_data = next((at for at, row in enumerate(rows) if _has_isbn(row)), None)
    above = rows[:first_data]

    def likeness(at: int) -> tuple[object, ...]:
        """A title may say "ISBN" too, but it has fewer headings and fewer cells."""
        texts = [fold(text) for text in above[at]]
        is_named = bool(column and not column.isdecimal() and fold(column) in texts)
        kinds = (_is_isbn_heading, _TITLE.fullmatch, _AUTHOR.fullmatch)
        is_plain = any(re.fullmatch("isbn(1[03])?(コード|番号)?", text) for text in texts)
        return (
            is_named,
            sum(any(map(kind, texts)) for kind in kinds),
            is_plain,
            sum(map(bool, texts)) > 1,
        )

    best = max(range(len(above)), key=likeness, default=None)
    if best is not None and any(likeness(best)[:2]):
        return best
    if first_data and len(rows[first_data]) > 1:
        # Headings that we do not know: the first full row with words above the ISBNs.
        column_at = next(at for at, text in enumerate(rows[first_data]) if is_isbn(text))
        for at, row in enumerate(above):
            heading = cell(row, column_at)
            if (
                len(row) > 1
                and not re.search(r"\d{3}|^\W*$", heading)
                and not _NO_ISBN.search(fold(heading))
            ):
                is_like_data = any(re.fullmatch(r"[\d./: -]+", text) for text in row)
                return None if is_like_data else at
    return None


def _named_column(column: str, header: Row, body: list[Row]) -> int:
    headings = [fold(text) for text in header]
    if fold(column) in headings:
        return headings.index(fold(column))
    width = max(map(len, [header, *body]))
    if column.isdecimal() and 1 <= int(column) <= width:
        return int(column) - 1
    raise unknown("column", column, [text for text in header if text] or [f"1 to {width}"])


def _isbn_columns(header: Row, body: list[Row]) -> list[int]:
    width = max(map(len, body), default=0)
    counts = [sum(is_isbn(cell(row, at)) for row in body) for at in range(width)]
    headed = [at for at, text in enumerate(header) if _is_isbn_heading(fold(text))]
    # One number in eleven passes for an ISBN, so a few hits do not make a column.
    numbers = [
        sum(bool(re.fullmatch(r"\d{7,10}", cell(row, at))) for row in body) for at in range(width)
    ]
    filled = [
        at
        for at, count in enumerate(counts)
        if count and count * 2 >= max(*counts, numbers[at] * (width > 1))
    ]
    columns = [at for at in headed if at < width and counts[at]] or filled or headed
    return sorted(columns, key=lambda at: "13" not in fold(cell(header, at)))


def _check_agreement(columns: list[int], header: Row, body: list[Row], name: str) -> None:
    """ISBN and ISBN13 spell one book, though an export may give two editions of it."""
    if len(columns) < 2 or all(
        re.fullmatch(r"isbn(1[03])?", fold(cell(header, at))) for at in columns
    ):
        return
    if any(len({isbn for at in columns for isbn in isbns.find(cell(row, at))}) > 1 for row in body):
        names = " and ".join(repr(cell(header, at) or at + 1) for at in columns)
        raise UsageError(f"{name} has different ISBNs in columns {names}. Pick one with --column.")


def _is_isbn_heading(folded: str) -> bool:
    return bool(_ISBN.fullmatch(folded)) and not _NO_ISBN.search(folded)


def _has_isbn(row: Row) -> bool:
    return any(map(is_isbn, row))
