"""`fill` on sheets as people keep them."""

import csv
import json
import shutil
import stat
import subprocess
from datetime import datetime
from pathlib import Path

import pytest
from openpyxl import Workbook, load_workbook
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

from react_agent import lookup
from react_agent.books.sources import ndl
from tests.fakes.facts import DUNE, NEKO, PESTE, made_up_book, made_up_isbn
from tests.fakes.server import Raw

BOOKS = {
    "ndl": [
        ("こころ", "夏目, 漱石", "岩波書店", "1989"),
        ("こころ", "夏目, 漱石", "新潮社", "2004"),
        ("物理学 I", "森川, 灯", "星見書房", "2010"),
        ("物理学 II", "森川, 灯", "星見書房", "2011"),
        ("夜の庭 : 学習まんが", "森川, 灯", "星見書房", "2015"),
    ],
    "openlibrary": [
        ("Selected Poems", "Emily Dickinson", "Dover", "1990"),
        ("Selected Poems", "Langston Hughes", "Vintage", "1990"),
        ("Sapiens", "Yuval Noah Harari", "Harper", "2015"),
        ("Microeconomics", "Ann Lee", "Worth", "2019"),
    ],
}
ISBNS = [made_up_isbn(number) for number in range(9)]


@pytest.fixture(autouse=True)
def shelves(world):
    listed = [(source, book) for source, books in BOOKS.items() for book in books]
    for number, (source, (title, author, publisher, year)) in enumerate(listed):
        facts = {"title": title, "authors": [author], "publisher": publisher, "published": year}
        world.books[source][ISBNS[number]] = made_up_book(number, **facts)
    world.books["ndl"][""] = NEKO | {"isbn": "", "title": "古い庭", "published": "1950"}


@pytest.fixture
def fill(cli, write):
    def run(text, *options, name="in.csv", encoding="utf-8"):
        run.outcome = cli("fill", write(name, text, encoding), "--out", "out.csv", *options)
        return read("out.csv") if run.outcome.status < 2 else None

    return run


def read(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("sheet", "isbn"),
    [
        ('Title,Primary Author\nSelected Poems,"Hughes, Langston"', ISBNS[6]),
        ('Title,Author\n"Dune (Dune, #1)",Herbert et al.', DUNE["isbn"]),
        ("Title,Author\nSapiens: A Brief History of Humankind,Yuval Noah Harari", ISBNS[7]),
        ("書名・副書名,責任表示,出版者\nこゝろ,夏目漱石 著,新潮文庫", ISBNS[1]),
        ("書名,出版年\nこころ,1989.5", ISBNS[0]),
        ("書名,巻次\n物理学,2", ISBNS[3]),
        ("書名,著者\n夜の庭,森川灯 編著", ISBNS[4]),
        (f'Title,ISBN\nDune,"{made_up_isbn(99)}, {DUNE["isbn"]}"', DUNE["isbn"]),
        (f"バーコード,書名,ISBN\n1000012,【中古】夜の庭,{ISBNS[4]}", ISBNS[4]),
    ],
)
def test_a_row_is_found(fill, sheet, isbn):
    (row,) = fill(sheet)
    assert row["status"] == "found", row["message"]
    assert row["isbn"] == isbn


@pytest.mark.parametrize(
    ("sheet", "status", "cause"),
    [
        ("Title,Author\nSelected Poems,Robert Frost", "not_found", "the author does not fit"),
        ("書名,著者\n古い庭,夏目漱石", "not_found", "has no ISBN"),
        ("書名,著者\nこころ,夏目漱石", "ambiguous", "新潮社"),
        ("書名,出版社\nこころ,角川書店", "mismatch", "publisher or year"),
        (f"Title,ISBN\nMacroeconomics,{ISBNS[8]}", "mismatch", "Microeconomics"),
        (f"書名,ISBN\n物理学 I,{ISBNS[3]}", "mismatch", "物理学 II"),
        (f"書名,出版社,ISBN\nこころ,新潮社,{ISBNS[0]}", "mismatch", "岩波書店"),
    ],
)
def test_a_row_that_is_not_found_names_the_cause(fill, sheet, status, cause):
    (row,) = fill(sheet)
    assert row["status"] == status
    assert cause in row["message"]


def test_totals_and_articles_are_passed_over(fill):
    rows = fill("Item Type,Title\nbook,Dune\njournalArticle,On Dunes\n,Total")
    assert [row["status"] for row in rows] == ["found", None, None]
    assert fill.outcome.status == 0


def test_unknown_headings_can_be_named(fill):
    sheet = "Work,Who\nSelected Poems,Dickinson"
    assert fill(sheet) is None
    assert "--title-column" in fill.outcome.err
    assert fill(sheet, "--title-column", "work", "--author-column", 2)[0]["isbn"] == ISBNS[5]
    assert "title: Work, author: Who" in fill.outcome.err


def test_a_plain_list_becomes_a_sheet_or_a_bibliography(fill, cli):
    rows = fill(f"Dune\nGuns, Germs, and Steel\n\n{NEKO['isbn']}\n", name="list.txt")
    assert [row["status"] for row in rows] == ["found", "not_found", "found"]
    cited = cli("fill", "list.txt", "--format", "csl")
    assert [entry["title"] for entry in json.loads(cited.out)] == ["Dune", NEKO["title"]]
    assert "Guns, Germs, and Steel: not_found" in cited.err


def test_into_empty_changes_no_cell_that_has_a_value(fill):
    (row,) = fill("書名,著者,Publisher,出版年,ISBN\nペスト,,新潮文庫,,", "--into-empty")
    assert list(row.values())[:6] == [
        "ペスト",
        "Albert Camus",
        "新潮文庫",
        "2004",
        PESTE["isbn"],
        "found",
    ]


def test_its_own_output_is_corrected_and_filled_again(fill, world):
    rows = fill(
        f"書名,ISBN\nDune,\nこころ,\nペスト,{NEKO['isbn']}\nない本,",
        "--fields",
        "isbn,publisher,pages",
    )
    rows[0]["publisher"] = "kept in a found row"
    rows[1]["isbn"] = ISBNS[1]
    rows[2] |= {"ISBN": PESTE["isbn"], "pages": "999"}
    rows[3]["publisher"] = "私家版"
    with Path("edited.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    again = fill(Path("edited.csv").read_bytes())
    assert list(again[0]) == list(rows[0])
    assert [row["status"] for row in again] == ["found", "found", "found", "not_found"]
    assert [row["publisher"] for row in again] == [
        "kept in a found row",
        "新潮社",
        "新潮社",
        "私家版",
    ]
    assert again[2]["pages"] == "218"  # It is another book now.
    assert again[2]["isbn"] == PESTE["isbn"]


def test_added_columns_are_visible_and_inside_the_table(cli):
    workbook = Workbook()
    sheet = workbook.active
    for row in (["ISBN", "著者", "Pages"], [NEKO["isbn"], None, "=1+1"]):
        sheet.append(row)
    sheet["Z2"].font = Font(bold=True)
    sheet.column_dimensions.group("D", "XFD", hidden=True)
    sheet.add_table(Table(displayName="Books", ref="A1:C2"))
    workbook.save("in.xlsx")
    cli("fill", "in.xlsx", "--out", "out.xlsx", "--fields", "isbn", "--into-empty")
    filled = load_workbook("out.xlsx").active
    assert [cell.value for cell in filled[2]][1:4] == ["夏目漱石", "=1+1", "found"]
    assert filled.tables["Books"].ref == filled.tables["Books"].autoFilter.ref == "A1:H2"
    assert filled.tables["Books"].column_names == [cell.value for cell in filled[1]][:8]
    assert filled["E1"].value == "isbn (2)"
    assert not filled.column_dimensions["D"].hidden


def test_western_text_is_read_and_a_stray_byte_is_refused(fill):
    assert fill("Title,Note\nEnder’s Game,café", encoding="cp1252")[0]["Title"] == "Ender’s Game"
    stray = "書名,メモ\nこころ,名作です\n".encode() + b"Dune,\xff\n"
    assert fill(stray) is None
    assert "line 3" in fill.outcome.err
    assert fill(stray, "--encoding", "utf-8")[1]["メモ"] == "\ufffd"


def test_a_private_file_stays_private(fill, write):
    write("out.csv", "").chmod(0o600)
    fill("Title\nDune")
    assert stat.S_IMODE(Path("out.csv").stat().st_mode) == 0o600


def test_a_batch_s_workbook_keeps_numbers_and_dates(cli):
    workbook, row = Workbook(), ["?", 12, datetime(2026, 1, 2)]
    for cells in (["question", "n", "due"], row):
        workbook.active.append(cells)
    workbook.save("in.xlsx")
    cli("batch", "in.xlsx", "--out", "out.xlsx")
    assert [cell.value for cell in load_workbook("out.xlsx").active[2]][:3] == row


def test_ndl_s_pace_holds_across_processes(spawn, world):
    for child in [spawn("lookup", isbn, "--sources", "ndl") for isbn in ISBNS[:3]]:
        child.wait()
    first, second, third = (seen.at for seen in world.seen["ndl"])
    assert min(second - first, third - second) > 0.9


@pytest.mark.parametrize(
    "role", ["まんが", "シナリオ", "[作詞・作曲]", "構成・文", "キャラクター原案"]
)
def test_a_role_is_no_part_of_a_name(role):
    assert [person.name for person in ndl._people(f"<li>責任表示：森川灯 {role}</li>", [])] == [
        "森川灯"
    ]


def test_openbd_s_subtitle_is_in_the_title(world):
    element = {"TitleElement": {"Subtitle": {"content": "副題"}}}
    record = {"summary": {"title": "本"}, "onix": {"DescriptiveDetail": {"TitleDetail": element}}}
    world.always["openbd"] = Raw(body=[record])
    assert lookup(NEKO["isbn"])[0].book.title == "本 : 副題"


@pytest.mark.skipif(not shutil.which("pandoc"), reason="needs pandoc")
def test_pandoc_keeps_every_author(cli, world):
    world.books["openbd"][NEKO["isbn"]] = NEKO | {
        "authors": ["King, Martin Luther, Jr.", "サン=ロラン 太"]
    }
    bibtex = cli("lookup", NEKO["isbn"], "--format", "bibtex").out
    read_back = subprocess.check_output(
        ["pandoc", "-f", "biblatex", "-t", "csljson"], input=bibtex.encode()
    )
    king, other = json.loads(read_back)[0]["author"]
    assert king == {"family": "King", "given": "Martin Luther", "suffix": "Jr."}
    assert "サン=ロラン" in other["literal"]
