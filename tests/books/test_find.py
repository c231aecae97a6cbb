import json

import pytest

from react_agent import Book, find
from react_agent.books.resolver import is_title_of
from scripts.benchmarks import namesakes
from tests.fakes.facts import DUNE
from tests.fakes.server import Raw


@pytest.fixture(autouse=True)
def shelves(world):
    namesakes.populate(world)


@pytest.mark.parametrize(
    ("words", "title", "author", "certain"),
    [
        ("鬼滅の刃 5", "鬼滅の刃 5", "吾峠呼世晴", True),
        ("鬼滅の刃（１５）", "鬼滅の刃 15", "吾峠呼世晴", True),
        ("きめつのやいば 第五巻", "鬼滅の刃 5", "吾峠呼世晴", True),
        ("鬼滅の刃", "鬼滅の刃 1", "吾峠呼世晴", False),
        ("鬼滅の刃 7", "鬼滅の刃 1", "吾峠呼世晴", False),
        ("海辺のカフカ 下", "海辺のカフカ 下", "村上春樹", True),
        ("Saga Vol. 3", "Saga, Vol. 3", "Brian K. Vaughan", True),
        ("広辞苑 第六版", "広辞苑 第6版", "新村出", True),
        ("広辞苑", "広辞苑 第7版", "新村出", False),
        ("町田康の告白", "告白", "町田康", True),
        ("こころ", "こころ", "夏目漱石", True),
        ("Pride and Prejudice", "Pride and Prejudice", "Jane Austen", False),
        ("Attack on Titan 12", "進撃の巨人 = Attack on titan 12", "諫山創", True),
    ],
)
def test_the_right_book_comes_first(words, title, author, certain):
    first = find(words)[0]
    assert first.book.full_title == title
    assert first.book.authors[0] == author
    assert (not first.message) == certain


def test_an_author_narrows_a_title_to_one_book(cli):
    status, out, err = cli("find", "告白", "--author", "湊 かなえ", "--format", "jsonl")
    (line,) = map(json.loads, out.splitlines())
    assert status == 0
    assert err == ""
    assert list(line) == ["input", "status", "book", "message"]
    assert line["book"]["publisher"] == "双葉社"


def test_the_command_says_how_many_books_fit(cli):
    status, out, err = cli("find", "告白", "--limit", 2)
    assert status == 0
    assert out.count("告白") == 2
    assert "2 books fit" in err


def test_an_author_alone_gives_each_of_their_books(cli):
    assert cli("find", "--author", "Madeline Miller", "--format", "ris").out.count("TY  -") == 2


def test_no_book_is_status_1_and_no_query_is_status_2(cli):
    assert cli("find", "どこにもない本")[:2] == (1, "")
    assert cli("find").status == 2


def test_an_outage_is_not_none(world):
    assert find("どこにもない") == []
    world.always["ndl"] = Raw(503)
    assert [result.status for result in find("どこにもない")] == ["unavailable"]


def test_the_edition_that_matched_beats_the_work_s_first_isbn(world):
    world.books["openlibrary"] = {DUNE["isbn"]: DUNE | {"other_isbns": ["9781644730058"]}}
    assert find("Dune")[0].book.isbn == DUNE["isbn"]


@pytest.mark.parametrize(
    ("written", "recorded", "same"),
    [
        ("火花 (文春文庫)", "火花", True),
        ("Dune (Dune, #1)", "Dune", True),
        ("Sapiens: A Brief History", "Sapiens", True),
        ("hobbit", "The Hobbit : or There and Back Again", True),
        ("鬼滅の刃 第5巻", "鬼滅の刃 5", True),
        ("鬼滅の刃", "鬼滅の刃 5", True),
        ("Fahrenheit 451", "Fahrenheit 451 : a novel", True),
        ("Neuromancr", "Neuromancer", True),
        ("鬼滅の刃 15", "鬼滅の刃 5", False),
        ("Dune Messiah", "Dune", False),
        ("Dune", "Dune Messiah", False),
        ("雪国", "雪国の春", False),
        ("Effective C", "Effective Java", False),
    ],
)
def test_whether_a_row_s_title_is_the_book_s(written, recorded, same):
    assert is_title_of(written, Book(isbn="", title=recorded, authors=("A",), source="ndl")) is same
