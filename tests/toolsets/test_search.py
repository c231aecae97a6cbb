"""The search that gives a small model the records of the books that its query names."""

import pytest

from tests.fakes.calling import load
from tests.fakes.facts import made_up_book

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
    ("question", "query", "titles"),
    [
        ("雪国の著者は？", "雪国", ["雪国"]),
        ("雪国の春の著者は？", "雪国", ["雪国の春"]),
        ("雪国と雪国の春の著者は？", "雪国", ["雪国"]),
        ("『雪国の冬』の著者は？", "雪国", []),
        ("雪国の冬の著者は？", "雪国の冬", []),
        ("白夜行と雪国、先に出たのは？", "白夜行と雪国", ["白夜行", "雪国"]),
        ("点と線っていくらで何ページ？", "点と線っていくら", ["点と線"]),
        ("砂の器の下巻は何ページ？", "砂の器", ["砂の器 下"]),
        ("Who wrote Dune Messiah?", "Dune", ["Dune Messiah"]),
        ("Do Dune and 雪国 share a publisher?", "Dune and 雪国", ["Dune", "雪国"]),
        ("Who wrote Dune Genesis?", "Dune Genesis", []),
        ("白夜行という本の詳細", "白夜行と", ["白夜行"]),
    ],
)
def test_a_query_gives_each_book_that_it_names(world, question, query, titles):
    for number, title in enumerate(TITLES):
        book = made_up_book(number, title=title)
        world.books["ndl"][book["isbn"]] = book
    search = load(["search"], prompt="books-local@3")["search"]
    found = search.run({"query": query, "question": question}).books
    assert [book.title for book in found] == titles


def test_a_nickname_is_found_with_a_particle_after_it():
    search = load(["search"], prompt="books-local@3", offline=True)["search"]
    (book,) = search.run({"query": "千葉ルーと", "question": "千葉ルーという本の詳細"}).books
    assert book.publisher == "左右社"
