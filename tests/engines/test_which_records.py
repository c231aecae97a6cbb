"""The closing request that decides which book a run is about."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest

from react_agent import Agent, Book, Run, lookup
from tests.fakes.facts import DUNE, NEKO, PESTE, made_up_book, made_up_isbn
from tests.fakes.server import WHICH_RECORDS, Raw
from tests.fakes.turns import ANSWER, LOOK_UP, QUESTION, Graph, React

MESSIAH = made_up_book(1, title="Dune Messiah", authors=["Herbert, Frank"], publisher="Putnam")
SEQUEL = "Who published the sequel to Dune?"
both_engines = pytest.mark.parametrize("engine", [React, Graph], ids=["react", "graph"])


@pytest.fixture
def read(world):
    """Script a model that reads these books, answers, and then gives this closing reply."""
    world.books["openbd"][MESSIAH["isbn"]] = MESSIAH

    def script(*books, reply, answer="Putnam did.", engine=React):
        world.script(*(engine.call("book", book["isbn"]) for book in books), engine.answer(answer))
        world.closing = lambda request: reply

    return script


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@both_engines
def test_the_book_is_the_one_that_is_meant(world, read, engine):
    read(DUNE, MESSIAH, reply=MESSIAH["isbn"], engine=engine)
    run = Agent(engine=engine.name).ask(SEQUEL)
    assert (run.match, run.book.title, run.grounded) == ("found", "Dune Messiah", True)
    assert [book.title for book in run.wrong_hits] == ["Dune"]
    assert (run.usage.model_calls, run.usage.input_tokens) == (4, 400)
    (sent,) = world.seen["closing"]
    assert WHICH_RECORDS in sent.body["messages"][-1]["content"]
    world.seen.clear()
    assert Agent().replay(Run.from_dict(json.loads(run.to_json()))) == run
    assert not world.seen


@pytest.mark.parametrize(
    ("reply", "match"),
    [
        ("ISBN 0-441-17271-7.", "found"),
        (f"Final Answer: **{DUNE['isbn']}**", "found"),
        (f"<think>Not {MESSIAH['isbn']}.</think>\n{DUNE['isbn']}", "found"),
        ("９７８０４４１１７２７１９", "found"),
        (f"{DUNE['isbn']}, {DUNE['isbn']}", "found"),
        (f"{DUNE['isbn']} and {MESSIAH['isbn']}", "several"),
        ("None.", "ambiguous"),
        ("", "ambiguous"),
        (f"Not {DUNE['isbn']}", "ambiguous"),
        (PESTE["isbn"], "ambiguous"),
        (f"{DUNE['isbn']}, {PESTE['isbn']}", "ambiguous"),
    ],
)
def test_only_a_plain_choice_among_the_records_that_were_read_counts(read, reply, match):
    read(DUNE, MESSIAH, reply=reply)
    run = Agent().ask(SEQUEL)
    assert run.match == match
    assert (run.book and run.book.title) == ("Dune" if match == "found" else None)


@pytest.mark.parametrize("failure", [Raw(400), Raw(delay=100)], ids=["refused", "hangs"])
def test_the_answer_stands_if_the_request_fails(cli, read, failure):
    read(MESSIAH, reply=failure)
    status, out, err = cli("ask", SEQUEL, "--timeout", 4)
    assert (status, out) == (0, "Putnam did.\n")
    assert "could not say which book" in err


@pytest.mark.parametrize("command", [["ask", SEQUEL], ["chat"]])
def test_the_answer_is_shown_before_the_request_ends(spawn, read, command):
    read(MESSIAH, reply=Raw(delay=100))
    child = spawn(*command)
    print(SEQUEL, file=child.stdin, flush=True)
    assert child.stdout.readline() == "Putnam did.\n"
    assert child.poll() is None


def test_it_is_not_sent_with_nothing_to_decide(world):
    world.script(React.call(*LOOK_UP), React.answer(ANSWER))
    assert Agent().ask(QUESTION).match == "found"
    assert Agent().ask("こんにちは").match == "not_found"
    assert not world.seen["closing"]


def test_a_record_of_an_earlier_turn_can_be_chosen(world, read):
    history = []
    for book in (NEKO, DUNE):
        read(book, reply=book["isbn"])
        history.append(Agent().ask(f"Who wrote {book['title']}?", history=history))
    read(reply=NEKO["isbn"], answer="夏目漱石です。")
    run = Agent().ask("最初の本の著者は？", history=history)
    assert (run.book.title, run.grounded) == (NEKO["title"], True)
    assert f"{NEKO['title']}; ISBN {NEKO['isbn']}" in run.closing[0].prompt


def test_it_can_be_dumped(cli, read):
    read(DUNE, MESSIAH, reply=MESSIAH["isbn"])
    run = json.loads(cli("ask", SEQUEL, "--json", "--record", "run.json").out)
    assert (
        cli("dump-prompt", "--replay", "run.json", "--closing").out == run["closing"][0]["prompt"]
    )
    assert cli("dump-prompt", SEQUEL, "--closing").status == 2


@pytest.mark.parametrize(("scorer", "sent"), [("", 0), ('scorer = "s.py:score"', 1)])
def test_an_experiment_sends_it_only_for_a_scorer(cli, world, read, write, scorer, sent):
    read(MESSIAH, reply=MESSIAH["isbn"])
    write("s.py", "def score(run, row):\n    return bool(run.book)")
    write("q.jsonl", json.dumps({"question": SEQUEL, "expect": "Putnam"}))
    write("spec.toml", f'questions = "q.jsonl"\n{scorer}\n[[variant]]\nname = "a"')
    assert "100%" in cli("experiment", "run", "spec.toml", "--out", "out").out
    assert len(world.seen["closing"]) == sent


OWN = """
from react_agent import Book

def mine(isbn: str) -> {annotation}:
    '''Looks a book up.'''
    book = Book(isbn="978-4-00-310101-8", title="猫", authors=["山田花子"], publisher="わが社")
    return {value} if isbn != "0" else None
"""


@pytest.mark.parametrize(
    ("annotation", "value"), [("Book", "book"), ("'Book | None'", "book"), ("list[Book]", "[book]")]
)
def test_a_user_s_lookup_that_returns_a_book_fills_a_sheet(cli, world, write, annotation, value):
    write("mine.py", OWN.format(annotation=annotation, value=value))
    write("q.txt", "猫の著者は？")
    world.script(React.call("mine", "1"), React.answer("山田花子です。"))
    options = "--tools", "search,mine.py", "--fields", "isbn,publisher,price"
    assert cli("batch", "q.txt", "--out", "out.csv", *options).status == 0
    (row,) = rows_of("out.csv")
    assert (row["match"], row["isbn"], row["publisher"]) == ("found", NEKO["isbn"], "わが社")
    assert (row["price"], row["grounded"].lower()) == ("", "true")
    assert not world.seen["openbd"]


def test_an_answer_is_checked_against_a_user_s_record_also_in_a_replay(world, write):
    write("mine.py", OWN.format(annotation="Book", value="book"))
    world.script(React.call("mine", "0"), React.call("mine", "1"), React.answer("太宰治です。"))
    run = Agent(tools="mine.py").ask("猫の著者は？")
    assert [step.outcome for step in run.steps[:2]] == ["empty", "ok"]
    assert (run.grounded, run.unsupported) == (False, ["太宰治"])
    assert Agent().replay(run) == run


def test_a_user_s_record_with_a_field_of_the_wrong_type_fails_by_name(world):
    def mine(isbn: str) -> Book:
        """Looks a book up."""
        return replace(Book(isbn=isbn, title="猫"), pages="many")

    world.script(React.call("mine", made_up_isbn(2)), React.answer("x"))
    step = Agent(tools=[mine]).ask("猫？").steps[0]
    assert step.outcome == "failed"
    assert "pages" in step.observation


def test_a_run_with_no_book_tool_claims_nothing_about_books(cli, world, write):
    write("mine.py", OWN.format(annotation="dict", value="{'title': '猫'}"))
    write("q.txt", "猫の著者は？")
    world.script(React.call("mine", "1"), React.answer("猫です。"))
    assert Agent(tools="search,mine.py").ask("猫の著者は？").match is None
    batch = "batch", "q.txt", "--out", "out.csv", "--tools", "search,mine.py"
    refused = cli(*batch, "--fields", "isbn")
    assert refused.status == 2
    assert "returning a Book" in refused.err
    assert cli(*batch).status == 0
    assert "match" not in rows_of("out.csv")[0]


def test_the_model_is_shown_a_field_that_only_the_next_source_has(cli, world, write):
    book = made_up_book(3, price=552)
    world.books["ndl"][book["isbn"]] = book
    world.books["openbd"][book["isbn"]] = {k: v for k, v in book.items() if k != "price"}
    world.script(React.call("book", book["isbn"]), React.answer("552円です。"))
    write("q.txt", "試験の本の値段は？")
    assert cli("batch", "q.txt", "--out", "out.csv", "--fields", "price").status == 0
    assert '"amount":552' in world.seen["model"][-1].body["messages"][-1]["content"]
    (row,) = rows_of("out.csv")
    assert (row["price"], row["source"], row["grounded"].lower()) == ("552", "openbd; ndl", "true")
    assert "openBD and NDL Search" in cli("lookup", book["isbn"], "--fields", "price").out
    assert lookup(book["isbn"], fields=["price"])[0].book.price.amount == 552
