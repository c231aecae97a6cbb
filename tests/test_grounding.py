import pytest

from react_agent import Book, Step
from react_agent.books.book import Price
from react_agent.grounding import check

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
SNIPPET = Step("", "", observation="岩崎書店 2008/3/1", tool_key="search", outcome="ok")


def verdict(answer, question="「千葉ルー」について", steps=(SNIPPET,)):
    return check(answer, question, BOOKS, steps)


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


def test_an_answer_must_quote_more_than_the_question():
    assert not verdict("Dune is a fine book.", "Is Dune good?").grounded
    assert not verdict("見つかりませんでした。").grounded


def test_another_tool_s_result_grounds_an_answer():
    result = Step("", "", observation="2178", tool_key="math", outcome="ok")
    assert verdict("税込で2,178円です。", steps=[result]).grounded
    assert not verdict("税込で2,178円です。").grounded
