"""A user's list or spreadsheet, as the ISBN of each row."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from react_agent.books.sheets.layout import find_layout, lists_books
from react_agent.support.errors import UsageError, unknown
from react_agent.support.files import decode
from react_agent.support.tables import Row, TextTable, cell, is_workbook, workbook_sheets
from react_agent.support.text import fold


class IsbnList:
    def __init__(
        self, data: bytes, name: str, *, column: str | None = None, encoding: str | None = None
    ) -> None:
        self._rows: Iterable[Row]
        if is_workbook(data, name):
            sheets = workbook_sheets(data, name)
            self._rows = sheets[choose_sheet(sheets, name, None, cure="Keep one.")]
        else:
            self._rows = TextTable(decode(data, name, encoding), name)
        self._layout = find_layout(self._rows, name, {"isbn": column} if column else {})
        self.notes = self._layout.notes
        # Reading it through also finds a broken row, before any output.
        self.count = sum(map(any, self._body()))
        self._is_one_line = self.count == 1 and self._layout.header_index is None and not column
        if self._is_one_line:
            self.count = len(list(filter(None, self.cells())))

    def cells(self) -> Iterator[str | None]:
        """Yield each ISBN as typed, and None for a blank row that has others after it."""
        blanks = 0
        for row in self._body():
            if not any(row):
                blanks += 1
            elif self._is_one_line and "title" not in self._layout.columns:  # a list, not a table
                yield from (cell(row, index) for index in self._layout.isbn_columns)
            else:
                yield from [None] * blanks + [self._layout.isbn(row)]
                blanks = 0

    def _body(self) -> Iterator[Row]:
        return islice(self._rows, self._layout.first_row, None)


def choose_sheet(sheets: Mapping[str, list[Row]], name: str, wanted: str | None, cure: str) -> str:
    if wanted:
        named = (title for same in (str, fold) for title in sheets if same(title) == same(wanted))
        if title := next(named, None):
            return title
        raise unknown("sheet", wanted, sheets)
    for by_title in (False, True):
        listing = [title for title, rows in sheets.items() if lists_books(rows, by_title=by_title)]
        if len(listing) > 1:
            raise UsageError(f"{name} has books on several sheets ({', '.join(listing)}). {cure}")
        if listing:
            return listing[0]
    if not sheets:
        raise UsageError(f"{name} has no sheet.")
    return next(iter(sheets))
