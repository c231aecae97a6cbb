import csv
import io
import zipfile

import pytest
from openpyxl import Workbook, load_workbook
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font

from scripts.benchmarks import namesakes
from tests.fakes.facts import DUNE, NEKO, made_up_book, made_up_isbn
from tests.fakes.server import Raw
from tests.fakes.turns import wait_until

SHELF = f"""蔵書一覧
棚;書名;著者;ISBN
007;吾輩は猫である;;{NEKO["isbn"]}

 A ;"坊っちゃん
上";;{NEKO["isbn"]}
=1+1;告白;町田康;ISBNなし
B;告白
C;学級文集;;
D;猫;;9784003101019
E;;;{made_up_isbn(1)};メモ
"""


@pytest.fixture
def fill(cli, write, tmp_path):
    def run(text, *options, delimiter=",", encoding="utf-8"):
        outcome = cli("fill", write("in.csv", text, encoding), "--out", "out.csv", *options)
        written = (tmp_path / "out.csv").read_bytes().decode("utf-8-sig")
        return outcome, list(csv.reader(io.StringIO(written, newline=""), delimiter=delimiter))

    return run


@pytest.fixture
def filled_shelf(fill, world):
    namesakes.populate(world)
    return fill(SHELF, "--fields", "isbn,publisher", delimiter=";", encoding="cp932")


def test_every_row_and_cell_stays(filled_shelf, tmp_path):
    _, rows = filled_shelf
    before = list(csv.reader(io.StringIO(SHELF), delimiter=";"))
    assert [row[: len(old)] for row, old in zip(rows, before, strict=True)] == before
    assert rows[1][5:] == ["status", "isbn", "publisher", "source", "message", "ref"]
    assert (tmp_path / "in.csv").read_bytes() == SHELF.encode("cp932")


def test_every_row_gets_a_status(filled_shelf):
    _, rows = filled_shelf
    statuses = ["found", "mismatch", "found", "ambiguous", "not_found", "invalid", "not_found"]
    assert [row[5] for row in rows[2:] if row] == statuses
    assert rows[2][7] == "岩波書店"
    assert rows[5][7] == "中央公論新社"


def test_an_ambiguous_row_gets_its_candidates_and_no_fields(filled_shelf):
    _, rows = filled_shelf
    assert rows[6][7] == ""
    assert "湊かなえ" in rows[6][9]
    assert "町田康" in rows[6][9]


def test_the_summary_counts_the_rows_and_names_the_title_above_them(filled_shelf):
    (status, _, err), _ = filled_shelf
    assert status == 1
    assert "7 rows" in err
    assert "蔵書一覧" in err


def test_a_field_that_is_asked_for_comes_from_the_next_source(fill, world):
    world.books["ndl"][NEKO["isbn"]] = NEKO | {"ndc": "007.63", "publisher": "別"}
    _, (header, row) = fill(f"isbn\n{NEKO['isbn']}")
    assert header[:3] == ["isbn", "status", "isbn (2)"]
    assert row[header.index("ndc")] == ""
    assert world.seen["ndl"] == []
    _, (_, row) = fill(f"isbn\n{NEKO['isbn']}", "--fields", "publisher,ndc")
    assert row[1:5] == ["found", "岩波書店", "007.63", "openbd; ndl"]
    assert "NDL Search" in row[5]


@pytest.fixture
def two_sheets(world):
    hostile = made_up_book(1, title="=1+1 <&>")
    world.books["openbd"][hostile["isbn"]] = hostile
    workbook = Workbook()
    sheet, other = workbook.active, workbook.create_sheet("洋書")
    for row in (["ISBN", "冊数"], [int(NEKO["isbn"]), "=1+2"], [], [hostile["isbn"], 4]):
        sheet.append(row)
    other.append([DUNE["isbn"]])
    sheet["A1"].font = Font(bold=True)
    chart = BarChart()
    chart.add_data(Reference(sheet, min_col=2, min_row=2, max_row=4))
    sheet.add_chart(chart, "H9")
    workbook.save("in.xlsx")


def test_one_of_several_sheets_must_be_named(cli, two_sheets):
    assert "--sheet" in cli("fill", "in.xlsx", "--out", "out.xlsx").err


def test_a_workbook_keeps_all_that_it_had(cli, two_sheets):
    options = "--sheet", "sheet", "--fields", "title,price"
    assert cli("fill", "in.xlsx", "--out", "out.xlsx", *options).status == 0
    filled = load_workbook("out.xlsx").active
    assert [cell.value for cell in filled[2]][:5] == [
        int(NEKO["isbn"]),
        "=1+2",
        "found",
        NEKO["title"],
        700,
    ]
    assert filled["A1"].font.bold
    assert filled["D4"].value == "=1+1 <&>"
    assert filled["D4"].data_type == "s"
    with zipfile.ZipFile("in.xlsx") as old, zipfile.ZipFile("out.xlsx") as new:
        assert [name for name in old.namelist() if old.read(name) != new.read(name)] == [
            "xl/worksheets/sheet1.xml"
        ]


def test_a_rerun_after_a_kill_asks_again_for_nothing(fill, world, spawn, write, tmp_path):
    namesakes.populate(world)
    text = f"title,ISBN\n雪国,\n学級文集,\n,{NEKO['isbn']}\n,{made_up_isbn(1)}\n,{made_up_isbn(2)}"
    world.next["ndl"] += [None, None, None, Raw(delay=100)]
    child = spawn("fill", write("in.csv", text), "--out", "out.csv")
    wait_until(lambda: len(world.seen["ndl"]) == 4)
    child.kill()
    child.wait()
    assert not (tmp_path / "out.csv").exists()
    world.seen.clear()
    _, rows = fill(text)
    assert [row[2] for row in rows[1:]] == ["found", "not_found", "found", "not_found", "not_found"]
    assert world.seen["openbd"] == []
    assert [seen.query["isbn"] for seen in world.seen["ndl"]] == [made_up_isbn(2)]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("ISBN\n1", ["--out", "in.csv"], "is the input"),
        ("ISBN\n1", ["--out", "o.csv", "--fields", "pubisher"], "Did you mean 'publisher'"),
        ("ISBN\n1", ["--out", "o.csv", "--sheet", "a"], "not a workbook"),
        ("name,age\nann,3", ["--out", "o.csv"], "--column"),
        ("ISBN\n", ["--out", "o.csv"], "no books"),
    ],
)
def test_wrong_usage_writes_nothing(cli, write, tmp_path, text, options, cause):
    status, _, err = cli("fill", write("in.csv", text), *options)
    assert status == 2
    assert not ((tmp_path / "o.csv").exists())
    assert (tmp_path / "in.csv").read_text() == text
    assert cause in err
