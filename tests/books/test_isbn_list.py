import io

import pytest
from openpyxl import Workbook

from react_agent import UsageError
from react_agent.books import isbn
from react_agent.books.sheets.book_list import IsbnList, read_books

A, B = "9784003101018", "9780441172719"
TABLE = f"書名,ＩＳＢＮコード\n吾輩は猫である,{A}\n砂の惑星,{B}\n"


def read_isbns(data, name, **options):
    sheet = read_books(data, name, options.get("sheet"), options.get("encoding"))
    listed = IsbnList(sheet, name, options.get("column"))
    return [cell for cell in listed.cells() if cell is not None]


def read(data, **options):
    cells = read_isbns(data if isinstance(data, bytes) else data.encode(), "books", **options)
    return [isbn.parse(cell) for cell in cells]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp932", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_separators(encoding, separator, newline):
    assert read(TABLE.replace(",", separator).replace("\n", newline).encode(encoding)) == [A, B]


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"{A}, {B}",
        f"\n\nisbn\n\n{A}\n  \n{B}\n\n",
        f"蔵書のISBN一覧 2026年\n\n{TABLE}",
        f"sep=;\ntitle;ISBN\na;{A}\nb;{B}",
        f"吾輩は猫である,{A},700\n砂の惑星,{B},900",
        f"書名,コード\n猫,{A}\n砂,{B}",
        f'ISBN,title\n{A},"猫,\nである"\n,\n441172717,Dune',
        f'Title,ISBN,ISBN13\nNeko,"=""""","=""{A}"""\nDune,"=""0441172717""","=""{B}"""',
        f"ISBN-13: {A} C0193\nISBN-10: 0-441-17271-7",
    ],
)
def test_lists_as_people_save_them(text):
    assert read(text) == [A, B]


def test_a_bad_row_keeps_its_place():
    text = f"ISBN,title\n9.78487E+12,a\n,b\n{A},c\n{A},d"
    assert read_isbns(text.encode(), "books") == ["9.78487E+12", "", A, A]


@pytest.mark.parametrize("none", ["ISBNなし", "no ISBN", "なし", ""])
def test_rows_with_no_isbn_at_the_top_stay(none):
    text = f"書名,ISBN\n町の記録,{none}\n学級文集,{none}\n猫,{A}\n砂,{B}"
    assert read_isbns(text.encode(), "books") == [none, none, A, B]


def test_a_booklog_export_may_begin_with_kindle_books():
    def row(item, number, title):
        return ",".join(
            f'"{text}"'
            for text in [
                "1",
                item,
                number,
                "-",
                "",
                "読み終わった",
                "",
                "",
                "",
                "2024-01-02",
                "",
                title,
                "著者",
                "版元",
                "2020",
                "本",
                "100",
            ]
        )

    rows = [
        row("B00ABCDEFG", "", "電子一"),
        row("B00ABCDEFH", "", "電子二"),
        row("4003101014", A, "猫"),
    ]
    assert read_isbns("\r\n".join(rows).encode("cp932"), "books") == ["B00ABCDEFG", "B00ABCDEFH", A]


def test_goodreads_may_give_two_editions_in_a_row():
    assert read(
        f'Title,ISBN,ISBN13\nNeko,"=""0441172717""","=""{A}"""\nDune,"=""0441172717""",'
    ) == [A, B]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("720230X", "9780007202300"),
        ("978187367100954499", "9781873671009"),
        ("978187367100901", "9781873671009"),
    ],
)
def test_lost_zeros_and_barcode_add_ons(text, number):
    assert read(f"ISBN\n{text}") == [number]


def test_a_row_above_the_header_is_named():
    (note,) = IsbnList(
        read_books(f"蔵書一覧\n{TABLE}".encode(), "books", None, None), "books"
    ).notes
    assert "row 1" in note
    assert "蔵書一覧" in note


def test_two_columns_of_different_books_need_a_choice():
    text = f"ISBN,原書ISBN\n{A},{B}\n"
    with pytest.raises(UsageError, match="--column"):
        read(text)
    assert read(text, column="原書isbn") == read(text, column="2") == [B]
    with pytest.raises(UsageError, match="Unknown column"):
        read(text, column="code")


def test_a_workbook_with_numbers_for_cells():
    workbook, file = Workbook(), io.BytesIO()
    workbook.active.append(["メモ"])
    sheet = workbook.create_sheet()
    for row in (["蔵書"], [], ["書名", "ISBN"], ["猫", int(A)], ["砂", 441172717.0]):
        sheet.append(row)
    workbook.save(file)
    assert read(file.getvalue()) == [A, B]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (f'isbn,title\n{A},"open\n{B},b\n'.encode(), "never closed"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "old or encrypted"),
        (b"PK\x03\x04broken", "not a readable .xlsx"),
        (b"name,age\nann,3\n", "no column of ISBNs"),
    ],
)
def test_an_unusable_file_says_why(data, cause):
    with pytest.raises(UsageError, match=cause):
        read(data)
