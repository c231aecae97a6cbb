"""Telling the language in which a question wants its answer."""

import pytest

from react_agent.language.detection import language_requested_or_used


@pytest.mark.parametrize(
    ("question", "language"),
    [
        ("Who wrote 吾輩は猫である?", "English"),
        ("author of はらぺこあおむし", "English"),
        ("雪国 publisher?", "English"),
        ("The Remains of the Day って誰が書いたの", "Japanese"),
        ("Who Moved My Cheese? の著者は？", "Japanese"),
        ("ISBN 9784003101018 の出版社", "Japanese"),
        ("こころの著者を英語で教えて", "English"),
        ("Is Dune available in Japanese?", "English"),
        ("is dune available in japanese", "English"),
        ("Who wrote Dune? Answer in Japanese.", "Japanese"),
        ("Can you tell me in Japanese who wrote Dune?", "Japanese"),
        ("こころは英語で読めますか", "Japanese"),
        ("こころの著者を英語で教えてもらえますか？", "English"),
        ("88214", None),
    ],
)
def test_the_language_of_a_question(question, language):
    assert language_requested_or_used(question) == language
