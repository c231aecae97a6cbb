"""One sheet, kept night after night as its user would keep it."""

import csv
import re
from pathlib import Path

import pytest
from openpyxl import Workbook, load_workbook

from tests.fakes.facts import DUNE, NEKO, PESTE, made_up_book
from tests.fakes.server import every_record
from tests.fakes.turns import React, prompt_of

LATE = made_up_book(1, title="海鳴り戦記", publisher="灯台社")
both_kinds = pytest.mark.parametrize("kind", ["csv", "xlsx"])


def read(path):
    if path.endswith(".csv"):
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
    else:
        header, *rows = load_workbook(path)["本"].values
    return [
        {name: "" if v is None else str(v) for name, v in zip(header, row, strict=False)}
        for row in rows
    ]


def save(path, rows):
    header = list(dict.fromkeys(name for row in rows for name in row))
    table = [header, *([row.get(name) or None for name in header] for row in rows)]
    if path.endswith(".csv"):
        with Path(path).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(table)
        return
    workbook = Workbook()
    workbook.active["A1"] = "Another sheet"
    sheet = workbook.create_sheet("本")
    for row in table:
        sheet.append(row)
    workbook.save(path)


def cells(path, *names):
    return [tuple(row.get(name, "") for name in names) for row in read(path)]


@pytest.fixture(autouse=True)
def reader(world):
    """The model looks up each book that the question's words bring to mind, rightly or not."""

    def reply(request):
        question, _, steps = prompt_of(request).rpartition("Question: ")[2].partition("\n")
        for book in (NEKO, PESTE, DUNE, LATE):
            if book["title"] in question and book["isbn"] not in steps:
                return React.call("book", book["isbn"])
        return React.answer("調べました。")

    def closing(request):
        return "none" if "Messiah" in request["messages"][0]["content"] else every_record(request)

    world.model = reply
    world.closing = closing


@both_kinds
def test_five_nights_of_batch(cli, world, kind):
    sheet = f"books.{kind}"

    def night(*options, source=sheet):
        world.seen.clear()
        done = cli("batch", source, "--out", sheet, *options)
        assert done.status == 0, done.err
        assert not list(Path().glob("*.kept*"))
        prompts = (prompt_of(seen.body) for seen in world.seen["model"])
        return done.err, {re.findall("Question: (.*)", prompt)[-1] for prompt in prompts}

    cat, late, sequel = (
        "吾輩は猫であるの出版社は？",
        "海鳴り戦記の出版社は？",
        "Who wrote Dune Messiah?",
    )
    save(
        f"new.{kind}",
        [
            {"番号": str(n), "質問": q, "借り手": who}
            for n, q, who in [(1, cat, "森"), (2, late, "佐藤"), (3, sequel, "")]
        ],
    )
    said, _ = night("--fields", "publisher", source=f"new.{kind}")
    assert "1 found, 1 not_found, 1 ambiguous" in said
    assert list(read(sheet)[0])[:4] == ["番号", "質問", "借り手", "answer"]
    assert cells(sheet, "match", "publisher") == [
        ("found", "岩波書店"),
        ("not_found", ""),
        ("ambiguous", ""),
    ]
    assert "Dune" in read(sheet)[2]["message"]

    # A note is typed in a new column, and a question is added.
    rows, both = read(sheet), "ペストとDuneの出版社は？"
    save(sheet, [rows[0] | {"メモ": "確認済み"}, *rows[1:], {"番号": "4", "質問": both}])
    assert night()[1] == {both}
    assert cells(sheet, "メモ", "match", "publisher")[::3] == [
        ("確認済み", "found", "岩波書店"),
        ("", "several", "新潮社\nAce"),
    ]

    # The rows are sorted, one is deleted, and a cell is cleared.
    rows = read(sheet)
    save(sheet, [rows[3], rows[1], rows[0] | {"借り手": ""}])
    assert night()[1] == set()
    assert cells(sheet, "番号", "借り手", "メモ") == [
        ("4", "", ""),
        ("2", "佐藤", ""),
        ("1", "", "確認済み"),
    ]

    # The missing book has got its record, and one more field is wanted.
    world.books["openbd"][LATE["isbn"]] = LATE
    Path("home/catalogue.sqlite3").unlink()  # A day has passed, so the miss is forgotten.
    assert night("--retry", "--fields", "year")[1] == {late}
    assert cells(sheet, "match", "publisher", "year")[1:] == [
        ("found", "灯台社", "1990"),
        ("found", "岩波書店", "1990"),
    ]

    # A question is reworded, and keeps its note.
    rows, header = read(sheet), list(read(sheet)[0])
    save(sheet, [*rows[:2], rows[2] | {"質問": "ペストの出版社は？"}])
    assert night()[1] == {"ペストの出版社は？"}
    assert read(sheet)[:2] == rows[:2]
    assert cells(sheet, "メモ", "publisher", "year")[2] == ("確認済み", "新潮社", "2004")
    assert list(read(sheet)[0]) == header
    assert kind == "csv" or load_workbook(sheet).active["A1"].value == "Another sheet"

    # The first night's command must not wipe out the notes.
    assert "kept" in cli("batch", f"new.{kind}", "--out", sheet).err


@both_kinds
def test_five_nights_of_fill(cli, world, kind):
    sheet = f"books.{kind}"

    def night(*options):
        cli("fill", sheet, "--out", sheet, *options)
        assert not list(Path().glob("*.kept*"))

    save(
        f"new.{kind}",
        [{"書名": "ペスト", "借り手": "森"}, {"書名": "海鳴り戦記", "借り手": "佐藤"}],
    )
    cli("fill", f"new.{kind}", "--out", sheet, "--fields", "isbn,publisher")
    rows = read(sheet)
    save(sheet, [rows[0] | {"メモ": "確認済み"}, rows[1], {"書名": "Dune"}])
    night()
    assert cells(sheet, "status", "publisher") == [
        ("found", "新潮社"),
        ("not_found", ""),
        ("found", "Ace"),
    ]
    rows = read(sheet)
    save(sheet, [rows[1], rows[0] | {"借り手": ""}])
    night()
    assert cells(sheet, "借り手", "メモ") == [("佐藤", ""), ("", "確認済み")]
    world.books["ndl"][LATE["isbn"]] = LATE
    Path("home/catalogue.sqlite3").unlink()
    night("--fields", "year", "--retry")
    assert cells(sheet, "status", "year", "message") == [
        ("found", "1990", ""),
        ("found", "2004", ""),
    ]
    rows = read(sheet)
    save(sheet, [rows[0], rows[1] | {"書名": "Dune"}])
    night()
    assert cells(sheet, "publisher", "isbn", "メモ")[1] == ("Ace", DUNE["isbn"], "確認済み")


@both_kinds
@pytest.mark.parametrize(
    ("command", "row"), [("batch", {"質問": "何？"}), ("fill", {"書名": "何"})]
)
def test_a_note_in_one_of_our_columns_is_kept(cli, kind, command, row):
    save(f"new.{kind}", [row])
    cli(command, f"new.{kind}", "--out", sheet := f"books.{kind}")
    save(sheet, [read(sheet)[0] | {"message": "司書に確認"}])
    cli(command, sheet, "--out", sheet)
    assert read(sheet)[0]["message"] == "司書に確認"
    save(sheet, [read(sheet)[0] | dict.fromkeys(row, "誰")])
    assert f"books.kept.{kind}" in cli(command, sheet, "--out", sheet).err
    assert read(f"books.kept.{kind}")[0]["message"] == "司書に確認"


def test_a_sheet_that_is_saved_during_the_run_is_kept(cli, world):
    save("new.csv", [{"質問": "何？"}])
    cli("batch", "new.csv", "--out", "books.csv")
    save("books.csv", [*read("books.csv"), {"質問": "誰？"}])
    world.model = lambda _: save("books.csv", [{"質問": "typed meanwhile"}]) or React.answer("?")
    cli("batch", "books.csv", "--out", "books.csv")
    assert read("books.kept.csv") == [{"質問": "typed meanwhile"}]


def test_a_result_sheet_brings_its_runs_and_a_retry_leaves_a_write_alone(cli, world, write):
    write("shop.py", 'def order(item: str):\n    "Orders."')
    world.script(React.call("order", "pen"), React.answer("Done."))
    save("new.csv", [{"id": "1", "依頼": "Order a pen"}])
    options = "--tools", "book,shop.py", "--column", "依頼", "--retry"
    cli("batch", "new.csv", "--out", "1.csv", *options)
    assert "1 reused" in cli("batch", "1.csv", "--out", "2.csv", *options).err
    assert read("2.csv") == read("1.csv")
