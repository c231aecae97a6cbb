"""The record is the result: `run.book`, `--fields` and the find tool."""

import csv
import io
import json
from pathlib import Path

import pytest

from react_agent import Agent, Book, Run
from react_agent.books.book import Price
from react_agent.books.sources.ndl import _people
from tests.fakes.facts import DUNE, NEKO, PESTE, SAMPLE_ISBN
from tests.fakes.turns import ANSWER, LOOK_UP, QUESTION, React, librarian, prompt_of

FIELDS = "isbn,publisher,year,price_with_tax"
CELLS = [NEKO["isbn"], "岩波書店", "1990", "770"]


def cells_in(text):
    rows = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    return [[row[name] for name in FIELDS.split(",")] for row in rows]


def test_lookup_takes_the_fields(cli):
    done = cli("lookup", NEKO["isbn"], "--fields", FIELDS, "--format", "csv")
    assert cells_in(done.out) == [CELLS]


def test_find_takes_the_same_fields(cli):
    cli("lookup", NEKO["isbn"])  # No stand-in searches by title, so it must be in the catalogue.
    done = cli("find", NEKO["title"], "--fields", FIELDS, "--format", "csv")
    assert cells_in(done.out) == [CELLS]


def test_a_record_as_text_shows_the_fields(cli):
    assert "770" in cli("lookup", NEKO["isbn"], "--fields", FIELDS).out


def test_fill_takes_the_same_fields(cli, write):
    write("shelf.csv", f"ISBN\n{NEKO['isbn']}")
    cli("fill", "shelf.csv", "--out", "filled.csv", "--fields", FIELDS)
    assert cells_in(Path("filled.csv").read_text("utf-8")) == [CELLS]


def test_batch_adds_the_same_fields_to_the_runs_that_it_has(cli, world, write):
    world.model = lambda r: (
        librarian(r) if QUESTION in prompt_of(r) else React.answer("It is of 1905.")
    )
    write("q.txt", f"{QUESTION}\nWho wrote it?")
    cli("batch", "q.txt", "--out", "a.csv")
    said = cli("batch", "q.txt", "--out", "a.csv", "--fields", FIELDS).err
    assert cells_in(Path("a.csv").read_text("utf-8")) == [CELLS, [""] * 4]
    assert "2 reused" in said
    assert "1 of the answers are not grounded" in said


@pytest.mark.parametrize(
    ("price", "with_tax"),
    [
        (Price(419, "JPY", False), 461),
        (Price(1980, "JPY", True), 1980),
        (Price(1200, "JPY", None), None),
        (Price(20, "USD", False), None),
    ],
)
def test_the_price_with_tax_is_never_a_guess(price, with_tax):
    assert price.with_tax == with_tax


@pytest.mark.parametrize(
    ("published", "with_tax"), [("1990-04", None), ("2019", None), (None, None), ("2019-10", 410)]
)
def test_a_price_with_the_tax_of_another_day_gives_none(published, with_tax):
    book = Book(isbn="", title="", source="", published=published, price=Price(410, "JPY", True))
    assert book.price_with_tax == with_tax


def test_batch_completes_a_record_from_the_other_sources(cli, world, write):
    world.books["openbd"][SAMPLE_ISBN] = NEKO | {"isbn": SAMPLE_ISBN, "price": 1800}
    world.script(React.call("search", "千葉ルー"), React.answer("左右社です。"))
    batch = (
        "batch",
        write("q.txt", "千葉ルーってどこから出てる？"),
        "--out",
        "a.csv",
        "--prompt",
        "books-local",
    )
    assert "Books: 1 found." in cli(*batch, "--fields", "price_with_tax").err
    assert "1980,openbd,found" in Path("a.csv").read_text("utf-8")


def test_a_wrong_hit_is_no_book_and_still_replays(world, cli):
    world.script(React.call("book", DUNE["isbn"]), React.answer("I could not find it."))
    world.closing = lambda request: "none"
    run = Agent().ask('Who wrote "Hyperion"?')
    assert (run.book, run.match, run.steps[0].isbns) == (None, "ambiguous", [DUNE["isbn"]])
    assert Agent().replay(run) == run
    assert "No tool was run" in cli("ask", "Who?").err


def test_a_follow_up_rests_on_the_earlier_record(world):
    world.script(React.call(*LOOK_UP), React.answer(ANSWER), React.answer("700円です。"))
    first = Agent().ask(QUESTION)
    second = Agent().ask("値段は？", history=[first])
    assert first.book == second.book == Run.from_dict(json.loads(second.to_json())).book
    assert first.book.isbn == NEKO["isbn"]
    assert repr(first) == f"<Run answered, grounded, 2 steps: {ANSWER!r}>"


@pytest.mark.parametrize("prompt", ["books", "legacy@1"])
def test_the_find_tool_lists_an_author_s_books(world, prompt):
    world.script(React.call("find", '{"author": "Camus"}'), React.answer("He wrote ペスト."))
    run = Agent(tools="find", prompt=prompt).ask("What did Camus write?")
    assert "find: Lists books" in run.steps[0].prompt
    assert "NDL Search" in run.steps[0].observation
    assert (run.match, run.books[0].isbn, run.grounded) == ("found", PESTE["isbn"], True)


@pytest.mark.parametrize("separator", [",", " ; "])
def test_roles_in_kana(separator):
    stated = separator.join(["もりかわあかり さく", "ジョン・スミス え", "山田一郎 やく"])
    people = _people(f"<li>責任表示：{stated}</li>", [])
    assert [who.role for who in people] == ["author", "illustrator", "translator"]
