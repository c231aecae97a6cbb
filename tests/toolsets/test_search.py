"""The search that gives a small model the records of the books that its query names."""

import pytest

from tests.fakes.calling import load
from tests.fakes.facts import NEKO, SAMPLE_ISBN, made_up_book
from tests.fakes.server import Raw

TITLES = [
    "雪国",
    "雪国の春",
    "点と線",
    "白夜行",
    "砂の器 上",
    "砂の器 下",
    "Dune Messiah",
]  # Dune is in stock.


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        ("雪国", ["雪国"]),
        ("雪国の春", ["雪国の春"]),
        ("雪国の著者", ["雪国"]),
        ("雪国の冬", []),
        ("点と線", ["点と線"]),
        ("砂の器 下巻", ["砂の器 下"]),
        ("Dune Messiah", ["Dune Messiah"]),
        ("Dune Genesis", []),
    ],
)
def test_a_query_gives_the_books_that_fit_it(world, query, titles):
    for number, title in enumerate(TITLES):
        book = made_up_book(number, title=title)
        world.books["ndl"][book["isbn"]] = book
    search = load(["search"], prompt="books-adapter")["search"]
    assert [book.title for book in search.run({"query": query}).books] == titles


@pytest.fixture
def keyless(monkeypatch):
    monkeypatch.delenv("REACT_AGENT_SEARCH")
    monkeypatch.delenv("REACT_AGENT_SEARXNG_URL")
    return lambda prompt, query: load(["search"], prompt=prompt)["search"].run({"query": query})


def test_the_web_is_asked_too_if_a_nickname_only_stands_in_another_title(world, keyless):
    other = made_up_book(1, title="わがねこ手帖の作り方")
    world.books["ndl"][other["isbn"]] = other
    world.pages = lambda query: [(NEKO["title"], f"通称わがねこ。ISBN {NEKO['isbn']}")]
    assert NEKO["isbn"] in keyless("books", "わがねこ").text
    books = keyless("books-adapter", "わがねこ").books
    assert [book.isbn for book in books] == [NEKO["isbn"], other["isbn"]]


@pytest.mark.parametrize("query", ["ペスト", "Frank Herbert"])
def test_a_sure_match_in_the_libraries_spares_the_web(world, keyless, query):
    assert keyless("books", query).outcome == "ok"
    assert not world.seen["tavily"]


def test_an_unsure_match_stands_if_the_web_is_down(world, keyless):
    other = made_up_book(1, title="わがねこ手帖の作り方")
    world.books["ndl"][other["isbn"]] = other
    world.always["tavily"] = Raw(503)
    assert other["isbn"] in keyless("books", "わがねこ").text


def test_a_sure_match_in_the_sample_waits_for_nobody_and_is_no_record(world, keyless):
    text = keyless("chain@1", "千葉ルー").text
    assert text.endswith(f"(千葉ルー) :: ISBN {SAMPLE_ISBN} [the built-in sample]")
    assert not world.seen
