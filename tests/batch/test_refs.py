"""What reopens a row of a result sheet, and what does not."""

import os
import shutil
from pathlib import Path

import pytest
from openpyxl import load_workbook

from tests.batch.test_nights import both_kinds, cells, read, reader, save  # noqa: F401
from tests.fakes.facts import DUNE, NEKO, PESTE, SAMPLE_ISBN
from tests.fakes.server import Raw
from tests.fakes.turns import React

both_commands = pytest.mark.parametrize("command", ["batch", "fill"])
FIELDS = "--fields", "isbn,publisher"


@pytest.fixture
def begin(cli, world):
    """Make a result sheet of these titles, and return a function that runs it in place."""

    world.books["ndl"][NEKO["isbn"]] = NEKO | {"ndc": "913.6"}

    def make(command, *titles, name="s.csv", options=FIELDS):
        save("new.csv", [{"質問" if command == "batch" else "書名": title} for title in titles])
        cli(command, "new.csv", "--out", name, *options)

        def again(*more):
            world.seen.clear()
            return cli(command, name, "--out", name, *more)

        return again

    return make


def change(index, path="s.csv", **new):
    rows = read(path)
    rows[index] |= new
    save(path, rows)


@both_commands
def test_a_typed_isbn_settles_a_row_for_good(begin, world, command):
    again = begin(command, "ない本", "Dune")
    change(0, isbn="4-10-211403-3")
    change(1, isbn=NEKO["isbn"])
    for _ in range(2):
        assert again("--retry").status == 0
        assert cells("s.csv", "match" if command == "batch" else "status", "isbn", "publisher") == [
            ("found", PESTE["isbn"], "新潮社"),
            ("found", NEKO["isbn"], "岩波書店"),
        ]
        assert not world.seen["model"]
    again("--fields", "year")
    assert cells("s.csv", "year") == [("2004",), ("1990",)]


@both_commands
def test_a_rounded_isbn_is_written_again_with_no_request(begin, world, command):
    again = begin(command, "ペスト")
    before = read("s.csv")
    change(0, isbn="9.784E+12")
    again()
    assert read("s.csv") == before
    assert not world.seen


@both_commands
def test_a_column_of_the_user_s_own_is_kept_whatever_its_name(begin, command):
    again = begin(command, "ペスト")
    change(0, price="500", **{"質問" if command == "batch" else "書名": "吾輩は猫である"})
    again()
    again("--fields", "price")
    again("--fresh")
    assert cells("s.csv", "publisher", "price", "price (2)") == [("岩波書店", "500", "700")]


@both_commands
def test_a_status_in_capitals_is_the_same_status(begin, world, command):
    again = begin(command, "ペスト")
    change(0, status=read("s.csv")[0]["status"].upper())
    assert again("--retry").status == 0
    assert not world.seen


@both_commands
def test_columns_may_be_moved(begin, world, command):
    again = begin(command, "ペスト", "Dune")
    rows = [dict(reversed(row.items())) for row in read("s.csv")]
    rows[1]["質問" if command == "batch" else "書名"] = "吾輩は猫である"
    save("s.csv", rows)
    again()
    assert cells("s.csv", "publisher") == [("新潮社",), ("岩波書店",)]
    assert list(read("s.csv")[0]) == list(rows[0])


@both_commands
def test_a_new_field_waits_out_an_outage_and_spoils_no_correction(begin, world, command):
    again = begin(command, "吾輩は猫である")
    change(0, publisher="直した社")
    Path("home/catalogue.sqlite3").unlink()
    world.always["ndl"] = Raw(503)
    again("--fields", "ndc")
    assert cells("s.csv", "ndc") == [("",)]
    del world.always["ndl"]
    again()
    assert cells("s.csv", "publisher", "ndc") == [("直した社", "913.6")]
    assert not world.seen["model"]


@both_commands
def test_a_retry_that_fails_keeps_the_old_cells(begin, world, command):
    again = begin(command, "ない本")
    before = read("s.csv")
    Path("home/catalogue.sqlite3").unlink()
    world.always |= {"model": Raw(401), "ndl": Raw(503)}
    assert again("--retry").status == 1
    assert world.seen
    assert read("s.csv") == before


def test_a_retry_from_the_questions_keeps_the_old_answer_too(begin, cli, world):
    begin("batch", "ない本")
    before = read("s.csv")
    world.always["model"] = Raw(401)
    assert cli("batch", "new.csv", "--out", "s.csv", *FIELDS, "--retry").status == 1
    assert read("s.csv") == before


@both_commands
def test_an_outage_reopens_a_row(begin, world, command):
    world.always |= {"model": Raw(401), "ndl": Raw(503)}
    again = begin(command, "ペスト")
    world.always.clear()
    assert again().status == 0
    assert cells("s.csv", "publisher") == [("新潮社",)]


def test_a_date_that_excel_has_reworded_reopens_no_row(cli, world):
    save("new.csv", [{"書名": "ペスト", "発行年月": "2004-01", "ISBN": "4102114033"}])
    cli("fill", "new.csv", "--out", "s.csv", "--fields", "published,publisher")
    change(0, 発行年月="Jan-04", published="Jan-04", ISBN="9.7841E+12", publisher="直した社")
    shutil.rmtree("home")
    world.seen.clear()
    assert cli("fill", "s.csv", "--out", "s.csv").status == 0
    assert cells("s.csv", "status", "publisher") == [("found", "直した社")]
    assert not world.seen


def test_a_sheet_with_no_header_carries_on(cli, write):
    write("new.csv", f"A,{NEKO['isbn']}\nB,{PESTE['isbn']}\n")
    cli("fill", "new.csv", "--out", "s.csv", "--fields", "publisher")
    write(
        "s.csv", Path("s.csv").read_text("utf-8").replace(f"A,{NEKO['isbn']}", f"A,{DUNE['isbn']}")
    )
    assert cli("fill", "s.csv", "--out", "s.csv").status == 0
    lines = Path("s.csv").read_text("utf-8").splitlines()
    assert [line.split(",")[3] for line in lines] == ["Ace", "新潮社"]


def test_both_commands_can_share_a_sheet(cli):
    save("new.csv", [{"質問": "ペストの版元は？", "ISBN": NEKO["isbn"]}])
    cli("batch", "new.csv", "--out", "a.csv", "--fields", "price")
    cli("fill", "a.csv", "--out", "s.csv", "--fields", "price")
    change(0, 質問="Duneは？", ISBN=PESTE["isbn"])
    for command in ("batch", "fill"):
        assert cli(command, "s.csv", "--out", "s.csv").status == 0
    assert cells("s.csv", "status", "price", "status (2)", "price (2)") == [
        ("answered", "", "found", "1200")
    ]


def test_a_ref_of_a_later_release_is_refused(begin):
    again = begin("fill", "ペスト")
    change(0, ref=read("s.csv")[0]["ref"].replace("f1.", "f2."))
    assert "Upgrade react-agent" in again().err


def test_a_book_of_the_sample_is_found_offline(cli, write):
    write("new.csv", f"ISBN\n{SAMPLE_ISBN}")
    assert cli("fill", "new.csv", "--out", "s.csv", "--offline", "--fields", "isbn").status == 0


def test_text_like_a_formula_reaches_a_workbook_as_it_was_typed(cli):
    save("new.csv", [{"質問": "何？", "tel": "+81 90 1234", "who": "@mori"}])
    cli("batch", "new.csv", "--out", "s.csv")
    cli("batch", "s.csv", "--out", "s.xlsx")
    _, tel, who, *_ = load_workbook("s.xlsx").active[2]
    assert (tel.value, who.value, tel.data_type) == ("+81 90 1234", "@mori", "s")


@pytest.fixture
def shop(world, write):
    write("shop.py", 'def order(item: str):\n    "Orders."\n    print(item, file=open("log", "a"))')
    world.model = lambda request: (
        React.answer("Done.")
        if "\nObservation: None" in str(request).replace("\\n", "\n")
        else React.call("order", "pen")
    )
    return "--tools", "shop.py", "--concurrency", 1


def test_an_outage_after_a_write_goes_on_only_with_its_run(begin, cli, world, shop):
    world.next["model"] += [None, Raw(401)]
    again = begin("batch", "Order a pen", options=shop)
    shutil.copy("s.csv", "alone.csv")
    assert "cannot go on" in cli("batch", "alone.csv", "--out", "alone.csv", *shop).err
    assert again(*shop).status == 0
    assert Path("log").read_text() == "pen\n"


def test_on_a_full_disk_no_write_begins_and_the_rows_can_run_later(cli, write, monkeypatch, shop):
    def full(*_):
        raise OSError(28, os.strerror(28))

    command = "batch", write("q.txt", "Order a pen\nOrder a pen"), "--out", "s.csv", *shop
    with monkeypatch.context() as patch:
        patch.setattr("react_agent.batch.journal.Journal._write_whole", full)
        assert "s.csv.jsonl cannot be written: No space" in cli(*command).err
    assert not Path("log").exists()
    assert cli(*command).status == 0
    assert Path("log").read_text() == "pen\npen\n"


def rows_in(path):
    if path.endswith(".csv"):
        return read(path)
    header, *rows = load_workbook(path).active.values
    return [dict(zip(header, row, strict=False)) for row in rows]


@both_kinds
@pytest.mark.parametrize("is_alone", [False, True], ids=["with its runs", "alone"])
@pytest.mark.parametrize(
    "command", ["batch orders.{} --tools book,shop.py", "fill filled.{}"], ids=["batch", "fill"]
)
def test_a_sheet_of_the_last_release_carries_on(cli, world, copy_release, kind, is_alone, command):
    copy_release("9a8d6e7")
    name, sheet, *options = command.format(kind).split()
    if is_alone:
        shutil.rmtree("home")
        Path(f"{sheet}.jsonl").unlink(missing_ok=True)
    before = rows_in(sheet)
    for _ in range(2):
        cli(name, sheet, "--out", sheet, *options)
        after = rows_in(sheet)
        assert all(row.pop("ref") for row in after)
        assert after == before
    # Such a sheet cannot tell whether a row that was not found has since been corrected.
    assert all("ない本" in str(seen.query) for each in world.seen.values() for seen in each)
    assert not list(Path().glob("*.kept*"))


def test_a_row_that_was_edited_before_the_upgrade_is_not_taken_as_done(cli, copy_release, write):
    write("filled.csv", "")
    cli("fill", write("x.csv", "ISBN\n1"), "--out", "filled.csv")  # This machine wrote that name.
    copy_release("9a8d6e7")
    change(0, "filled.csv", 書名="", ISBN=DUNE["isbn"])
    change(2, "orders.csv", question="ペストの著者は？")
    cli("fill", "filled.csv", "--out", "filled.csv")
    cli("batch", "orders.csv", "--out", "orders.csv", "--tools", "book,shop.py")
    assert read("filled.csv")[0]["publisher"] == "Ace"
    assert read("orders.csv")[2]["publisher"] == "新潮社"
