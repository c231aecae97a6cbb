import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_agent import Agent
from react_agent.lab.labels import label_of
from react_agent.lab.scoring.matching import holds, is_same
from react_agent.lab.scoring.score import score as score_against
from react_agent.language.sentences import split_sentences
from tests.fakes.facts import NEKO
from tests.fakes.turns import ANSWER, React


def score(run, expected):
    return score_against(run, label_of({"expect": expected}))


@pytest.mark.parametrize(
    ("answer", "expected", "right"),
    [
        ("著者は夏目　漱石です", "夏目漱石", True),
        ("ＫＡＤＯＫＡＷＡから", "Kadokawa", True),
        ("On February 7, 2023.", "2023年2月7日", True),
        ("2023-02-07", "2023年2月", True),
        ("令和5年", "2023", True),
        ("4-86528-350-1", "978-4-86528-350-1", True),
        ("1,980円", "1980", True),
        ("2023-02-17", "2023-02-01", False),
        ("2023-11", "2023-1", False),
        ("2023", "2023-02", False),
        ("It has 3120 pages", "312", False),
        ("It is 3.5", "5", False),
        ("It is -5", "5", False),
        ("It is 5.25", "5", False),
        ("It is 5.0.", "5", True),
        ("From 1-5", "5", True),
        ("It is −5.", "-5", True),
        ("2.5 km", "5 km", False),
        ("In some place", "Ace", False),
        ("1万2000円です", "12000", True),
        ("1万2000円です", "2000", False),
        ("12,000円です", "1万2000円", True),
        ("三百十二ページ", "312", True),
        ("三百十二ページ", "12", False),
    ],
)
def test_right_is_blind_to_spelling_only(answer, expected, right):
    assert holds(answer, expected) is right


@pytest.mark.parametrize(
    ("given", "expected", "same"),
    [
        ("5.0", 5, True),
        (5, "５", True),
        (" New  york", "new York", True),
        ("KM", {"any": ["km", "kilometres"]}, True),
        ([1, "2"], [1.0, 2], True),
        ({"a": 1, "b": 2}, {"a": 1}, True),
        ("true", True, True),
        (1, True, False),
        ("007", "7", False),
        (5.5, 5, False),
        ("New York City", "New York", False),
        ([2, 1], [1, 2], False),
        (None, 0, False),
    ],
)
def test_arguments_are_compared_by_value(given, expected, same):
    assert is_same(given, expected) is same


def test_a_run_s_measures(world):
    world.script("?", React.call("book", NEKO["isbn"]), React.answer(ANSWER))
    run = Agent().ask("猫")
    found = score(run, ["夏目漱石"])
    names = ("first_input_valid", "format_errors", "steps", "tokens")
    assert (found.right, *map(found.measures.get, names)) == (True, False, 1, 3, 440)
    assert score(run, ["夏目漱石", "岩波書店"]).measures["wrong_yet_grounded"]
    assert not score(run, ["NOT_FOUND"]).right


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("I couldn't find it.", True),
        ("その本は見つかりませんでした。", True),
        ("確認できませんでした。", True),
        ("No luck with that one, sorry.", True),
        ("見つかりませんでしたが、おそらく村上春樹です。", False),
        ("I could not find it, but it came out in 1987.", False),
        ("It is not listed. The author is probably Haruki Murakami.", False),
    ],
)
def test_not_found_is_right_if_the_answer_claims_nothing(world, answer, right):
    world.script(React.answer(answer))
    assert score(Agent().ask("猫"), ["NOT_FOUND"]).right is right


@pytest.mark.parametrize(
    "sentences",
    [
        ["Finds books, e.g. novels. ", "Takes v1.2 input! ", "Done"],
        ["本を探します。", "「例。です」と書きます。", "以上！"],
        ['Input: {"a": "One. Two."}. ', "Next."],
        ['Send `{"isbn": "x"}`\n    ', 'Output is `{"title": "y"}`\n    '],
        ['Send this:\n{\n  "a": 1\n}\n', "Then wait."],
    ],
)
def test_sentences(sentences):
    assert split_sentences("".join(sentences)) == sentences


@given(st.text("aB .。{}`「」\n"))
def test_sentences_join_to_the_description(text):
    assert "".join(split_sentences(text)) == text
