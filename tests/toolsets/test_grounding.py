from collections import namedtuple
from dataclasses import replace

import pytest

from react_agent import Agent, Book, Step
from react_agent.books.book import Price
from scripts.benchmarks.grounding import judged
from tests.fakes.facts import NEKO
from tests.fakes.turns import LOOK_UP, React

BOOKS = [
    Book(
        isbn="9784865283501",
        title="千葉からほとんど出ない引きこもりの俺が : ルーマニア語の小説家になった話",
        authors=("済東鉄腸",),
        publisher="左右社",
        published="2023-02-07",
        price=Price(1980, "JPY", tax_included=True),
        source="openbd",
    ),
    Book(
        isbn="9780441172719",
        title="Dune",
        authors=("Frank Herbert",),
        publisher="Ace Books",
        published="1990",
        pages=535,
        source="openlibrary",
    ),
]
Verdict = namedtuple("Verdict", "grounded unsupported")
SNIPPET = Step("", "", observation="岩崎書店 2008/3/1", tool_key="search", outcome="ok")


def verdict(answer, question="「千葉ルー」と Dune について", steps=(SNIPPET,)):
    run = judged(question, answer, BOOKS, steps)
    return Verdict(run.grounded, run.unsupported)


@pytest.mark.parametrize(
    "answer",
    [
        "2023年2月7日です。",
        "It came out on February 7, 2023.",
        "20230207",
        "令和5年2月に出ました。",
        "2023年",
        "ISBNは４－８６５２８－３５０－１です。",
        "「千葉ルー」の著者は済東 鉄腸さんで、左右社から出版されました。",
        "**著者**: 済東鉄腸\n**出版社**: 株式会社左右社\n価格は1,980円です。",
        "The author is Herbert, Frank.",
        '"Dune" was written by Frank Herbert and published by Ace Books in 1990.',
        "It has 535 pages.",
        "Publisher: Ace. Author: Frank Herbert.",
        '{"title": "Dune", "author": "Frank Herbert"}',
    ],
)
def test_grounded_across_spellings(answer):
    assert verdict(answer) == (True, [])


@pytest.mark.parametrize(
    ("answer", "claim"),
    [
        ("左右社から2021年に出ました。", "2021"),
        ("左右社から2023年2月8日に出ました。", "2023年2月8日"),
        ("左右社、ISBN 9784003101018。", "9784003101018"),
        ("左右社、ISBN 9784865283502。", "9784865283502"),
        ("左右社の本で、2,200円です。", "2,200円"),
        ("左右社の『ルーマニア日記』です。", "ルーマニア日記"),
        ("著者は村上春樹、出版社は左右社です。", "村上春樹"),
        ("済東鉄腸が書き、岩崎書店から出ています。", "岩崎書店"),
        ("Dune is by Brian Herbert.", "Brian Herbert"),
        ("Frank Herbert; published by Penguin.", "Penguin"),
        ("Ace Books issued it on May 3, 1990.", "May 3, 1990"),
    ],
)
def test_one_made_up_claim_spoils_an_answer(answer, claim):
    assert verdict(answer) == (False, [claim])


BARE = [replace(BOOKS[0], price=None), BOOKS[1]]


@pytest.mark.parametrize(
    "answer",
    [
        "著者は左右社です。",
        "千葉ルー was published by Ace Books.",
        "千葉ルー was published by 左右社 in 1990.",
        "左右社刊、全384ページ",
        "左右社刊、NDC 913.6",
        "左右社刊、第3巻",
        "左右社刊で九千八百円",
        "左右社刊で2023円",
        "著者は済東鉄腸、山田太郎です。",
        "済東鉄",
        "済東鉄腸、山田太郎",
        "| 著者 | 出版社 |\n|---|---|\n| 済東鉄腸、山田太郎 | 左右社 |",
        "| 著者 | 出版社 |\n|---|---|\n| 左右社 | 済東鉄腸 |",
        "済東鉄腸 won the Booker Prize for it.",
        "済東鉄腸はこの本で本屋大賞を受賞しました。",
        "It was not published by 左右社.",
        "出版社は左右社ではありません。",
        "Yes, 左右社 published it in 1850.",
        "Frank Herbert",
        "千葉ルー and Dune are by Frank Herbert and 済東鉄腸 respectively.",
        "左右社からは出版されていません。済東鉄腸の本です。",
        "済東鉄腸のヒューゴー賞受賞作です。",
    ],
)
def test_a_value_must_be_of_the_right_field_of_the_right_book(answer):
    assert not judged("Was 千葉ルー published in 1850?", answer, BARE).grounded


@pytest.mark.parametrize(
    "answer",
    [
        "作者は評論家の済東鉄腸です。",
        "著者は一人で、済東鉄腸です。",
        "The publisher is Sayusha (左右社).",
        "No, it was published in 2023, not in 1850.",
        "いいえ、1850年ではなく2023年に左右社から出版されました。",
        "千葉ルーの著者は済東鉄腸です。",
        "Frank Herbert wrote Dune, and 済東鉄腸 wrote 千葉ルー.",
        "千葉ルー (2023) came 33 years after Dune.",
        "千葉ルー (2023) is newer than Dune (1990).",
    ],
)
def test_right_answers_in_freer_words(answer):
    run = judged("Was 千葉ルー published in 1850?", answer, BARE)
    assert run.grounded
    assert run.unsupported == []


def test_a_volume_picks_among_printings_and_both_means_both():
    volumes = [
        replace(BOOKS[1], isbn=f"{n}", title=f"Saga, Vol. {n}", published=f"201{n}") for n in (1, 2)
    ]
    answers = ["In 2012.", "In 2011.", "In 2012. Saga, Vol. 1 is from 2011."]
    assert [judged("Saga volume 2?", text, volumes, about="2").grounded for text in answers] == [
        True,
        False,
        True,
    ]
    assert not judged("千葉ルー and Dune?", "Both are from 左右社.", BOOKS).grounded


def test_an_answer_must_quote_more_than_the_question():
    assert not verdict("Dune is a fine book.", "Is Dune good?").grounded
    assert not verdict("見つかりませんでした。").grounded


@pytest.mark.parametrize(
    ("calculation", "grounded"),
    [("700 * 3", True), ("1050 * 2", False), ("26.25 * 80", False)],
)
def test_a_calculation_with_a_made_up_figure_grounds_nothing(world, calculation, grounded):
    calls = React.call(*LOOK_UP), React.call("math", calculation)
    world.script(*calls, React.answer("2,100円です。"))
    assert Agent(tools="book,math").ask(f"ISBN {NEKO['isbn']} を3冊だと？").grounded == grounded


def test_another_tool_s_result_grounds_an_answer():
    result = Step("", "", observation="2178", tool_key="math", outcome="ok")
    assert verdict("税込で2,178円です。", steps=[result]).grounded
    assert not verdict("税込で2,178円です。").grounded


@pytest.mark.parametrize("answer", ["It is by Frank Herbert.", "The sequel to Dune is from Ace."])
def test_the_record_must_be_of_the_book_that_was_asked_about(answer):
    question = "Tell me about the sequel to Dune."
    assert not judged(question, answer, BOOKS[1:], about="none").grounded
    assert judged(question, answer, BOOKS[1:], about=BOOKS[1].isbn).grounded


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Who wrote Dune and Emma?", "Both were written by Frank Herbert."),
        ("Who wrote Dune and Emma?", "Both were written by Frank Herbert and published by Ace."),
        ("Do Dune and Emma share an author?", "Yes. Both books are by Frank Herbert, from 1990."),
        ("DuneとEmmaの著者は？", "両方ともFrank Herbertが書きました。"),
        ("DuneとEmmaの著者は？", "2冊ともFrank Herbertです。"),
    ],
)
def test_one_record_says_nothing_of_two_books(question, answer):
    assert not judged(question, answer, BOOKS[1:]).grounded


@pytest.mark.parametrize(("cells", "grounded"), [("左右社 | Ace", True), ("Ace | 左右社", False)])
def test_a_table_with_a_column_for_each_book(cells, grounded):
    table = f"| | 千葉ルー | Dune |\n|---|---|---|\n| Publisher | {cells} |"
    assert verdict(table).grounded == grounded


def test_a_date_in_spoken_japanese():
    assert verdict("2023年の2月ですね").grounded


KOKORO = Book(
    isbn="9784101010137",
    title="こころ",
    authors=("夏目漱石",),
    publisher="新潮社",
    published="1968-04",
    price=Price(2400, "JPY", tax_included=False),
    source="openbd",
)


@pytest.mark.parametrize(
    ("question", "answer", "grounded"),
    [
        ("こころの著者は？", "夏目漱石です", True),
        ("こころの著者と出版社は？", "①夏目漱石 ②新潮社", True),
        ("こころの著者とページ数は？", "著者は夏目漱石です。ページ数は不明です。", True),
        ("When was こころ published?", "In 1968.", True),
        ("こころはいつ頃の本？", "1960年代後半です", True),
        ("こころはいつ頃の本？", "1970年代です", False),
        ("ISBN 9784101010137 の出版社は？", "新潮社です", True),
        ("こころの値段は？", "税込2,400円です", False),
        ("こころの値段は？", "税込2,640円です", True),
        ("こころの値段は？", "本体2,400円（税込2,640円）です", True),
        ("こころの値段は？", "2,400円です", True),
        (
            "Who wrote こころ and Botchan?",
            "Both こころ and Botchan were written by 夏目漱石.",
            False,
        ),
        ("こころと坊っちゃんの著者は？", "どちらも夏目漱石です。", False),
    ],
)
def test_short_answers(question, answer, grounded):
    assert judged(question, answer, [KOKORO, BOOKS[1]]).grounded == grounded


@pytest.mark.parametrize(
    ("answer", "grounded"),
    [
        ("Dune is longer, at 535 pages against 320 for こころ.", True),
        ("Dune has more: 535 pages against 320.", True),
        ("Dune has more: 535 pages against 330.", False),
        ("Dune has 320 pages and こころ has 535 pages.", False),
    ],
)
def test_figures_of_two_books_may_stand_side_by_side(answer, grounded):
    books = [replace(KOKORO, pages=320), BOOKS[1]]
    assert judged("Which is longer, Dune or こころ?", answer, books).grounded == grounded


def test_an_answer_that_finds_no_sequel_gets_no_warning():
    miss = Step(
        "", "", tool="search", observation="No results.", tool_key="search", outcome="empty"
    )
    run = judged("Pages of Dune's sequel?", "I found no sequel.", BOOKS[1:], [miss], about="none")
    assert (run.unsupported, run.omitted) == ([], [])


def test_an_answer_that_gives_up_on_a_book_that_was_found_gets_a_warning():
    miss = Step(
        "", "", tool="search", observation="No results.", tool_key="search", outcome="empty"
    )
    assert judged("Who wrote Dune?", "I found nothing.", BOOKS[1:], [miss]).omitted == ["Dune"]


def test_the_chosen_records_may_be_counted():
    both = ", ".join(book.isbn for book in BOOKS)
    assert judged("How many books did you find?", "There are 2.", BOOKS, about=both).grounded


def test_initials_are_no_match_for_an_author_with_no_letters():
    book = replace(BOOKS[1], authors=("-",))
    assert not judged("Who wrote Dune?", "Dune is by J. K.", [book], ()).grounded
