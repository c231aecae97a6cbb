"""The book of a question goes by the question's words, whatever was read first or answered."""

import pytest

from react_agent import Agent, Book
from react_agent.books.question import Search, subject_of
from scripts.benchmarks import namesakes, subjects
from tests.fakes.facts import DUNE, NEKO
from tests.fakes.turns import React

BOOKS = {
    key: Book(isbn=key, title=title, authors=(author,), publisher=publisher, source="")
    for key, title, author, publisher in [
        ("kafka", "海辺のカフカ", "村上春樹", "新潮社"),
        ("sheep", "羊をめぐる冒険", "村上春樹", "講談社"),
        ("shincho", "こころ", "夏目漱石", "新潮社"),
        ("iwanami", "こころ", "夏目漱石", "岩波書店"),
        ("snow", "雪国", "川端康成", "新潮社"),
        ("v1", "海鳴り戦記 1", "森川灯", "集英社"),
        ("v15", "海鳴り戦記 15", "森川灯", "集英社"),
        ("hp", "ハリー・ポッターと賢者の石", "J.K.ローリング", "静山社"),
        ("dune", "Dune", "Frank Herbert", "Ace"),
        ("emma", "Emma", "Jane Austen", "Penguin"),
        ("451", "Fahrenheit 451", "Ray Bradbury", "Del Rey"),
    ]
}


@pytest.mark.parametrize(
    ("question", "read", "match", "named"),
    [
        ("雪国先生の版元は？", "snow", "ambiguous", "snow"),
        ("雪国の発行年月は", "snow", "found", "snow"),
        ("川端康成先生の雪国の作者名", "snow", "found", "snow"),
        ("Look up A Study Guide to Jane Austen's Emma", "emma", "ambiguous", "emma"),
        ("村上春樹のノルウェイの森の出版社は？", "kafka", "ambiguous", "kafka"),
        ("『ノルウェイの森』の出版社は？", "kafka", "not_found", ""),
        ("村上春樹のねじまき鳥の値段", "kafka", "ambiguous", "kafka"),
        ("who wrote dune messiah", "dune", "ambiguous", "dune"),
        ("who wrote children of dune", "dune", "ambiguous", "dune"),
        ("who wrote dune", "emma dune", "found", "dune"),
        ("Who published Emma by Alexander McCall Smith?", "emma", "ambiguous", "emma"),
        ("Who published Jane Austen's Emma?", "emma", "found", "emma"),
        ("What does the Vintage edition of Emma cost?", "emma", "ambiguous", "emma"),
        ("How long is Fahrenheit 451?", "451", "found", "451"),
        ("海鳴り戦記の1巻はいくら？", "v15", "ambiguous", "v15"),
        ("海鳴り戦記の1巻はいくら？", "v15 v1", "found", "v1"),
        ("海鳴り戦記 15 の値段", "v1", "ambiguous", "v1"),
        ("海鳴り戦記の1巻と15巻の値段", "v15 v1", "several", "v1 v15"),
        ("海鳴り戦記 1〜15巻の値段", "v15", "ambiguous", "v15"),
        ("海鳴り戦記の作者は？", "v15", "ambiguous", "v15"),
        ("岩波書店の「こころ」の値段は？", "shincho iwanami", "found", "iwanami"),
        ("岩波書店の「こころ」の値段は？", "shincho", "ambiguous", "shincho"),
        ("こころの岩波文庫版はいくら", "shincho iwanami", "found", "iwanami"),
        ("こころの岩波文庫版はいくら", "shincho", "ambiguous", "shincho"),
        ("姜尚中の「こころ」の出版社は？", "shincho", "ambiguous", "shincho"),
        ("姜尚中が書いたこころの出版社は？", "shincho", "ambiguous", "shincho"),
        ("漱石のこころの出版社は？", "shincho", "found", "shincho"),
        ("こころの出版社は？", "shincho iwanami", "ambiguous", "shincho iwanami"),
        ("雪国の春の著者は？", "snow", "ambiguous", "snow"),
        ("雪国を3冊買うといくら？", "snow", "found", "snow"),
        ("雪国と海辺のカフカ、どっちが安い？", "kafka snow", "several", "snow kafka"),
        ("雪国と白夜行、どっちが安い？", "snow", "ambiguous", "snow"),
        ("Did the same person write Dune and Emma?", "dune emma", "several", "dune emma"),
        ("村上春樹の本を教えて", "kafka snow sheep", "several", "kafka sheep"),
        ("What has Jane Austen written?", "emma", "several", "emma"),
        ("ハリポタの出版社は？", "hp", "found", "hp"),
        ("トンネルを抜けるところから始まる小説の著者は？", "snow", "ambiguous", "snow"),
    ],
)
def test_the_book_of_a_question(question, read, match, named):
    subject = subject_of(question, [BOOKS[key] for key in read.split()])
    assert (subject.match, " ".join(book.isbn for book in subject.books)) == (match, named)


@pytest.mark.parametrize(
    ("snippet", "match"), [("通称「賢石」。", "found"), ("一緒に購入: 賢石", "not_found")]
)
def test_a_page_may_give_a_nickname_and_an_advert_gives_none(snippet, match):
    search = Search("賢石", [f"{BOOKS['hp'].title} :: {snippet}"])
    assert subject_of("賢石の出版社は？", [BOOKS["hp"]], [search]).match == match


@pytest.mark.parametrize("answer", ["It is by 夏目漱石.", "I could not find it."])
def test_the_answer_has_no_say_and_a_follow_up_keeps_the_book(world, answer):
    world.script(*(React.call("book", book["isbn"]) for book in (NEKO, DUNE)), React.answer(answer))
    run = Agent().ask("Who wrote Dune?")
    assert (run.match, run.book.title) == ("found", "Dune")
    assert Agent().ask("And the price?", history=[run]).book == run.book
    assert Agent().ask("Who wrote Emma?", history=[run]).book is None
    assert Agent().replay(run) == run


def test_a_sequel_is_ambiguous_in_a_replay_too(world):
    namesakes.populate(world)
    (dune,) = (book for book in subjects.BOOKS if book["title"] == "Dune")
    run = subjects.run_on("who wrote dune messiah", [dune])
    assert (run.match, run.book, run.books, run.grounded) == ("ambiguous", None, [], False)
    assert Agent().replay(run) == run
