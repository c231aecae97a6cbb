import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_agent import Agent
from react_agent.lab.scoring import holds, score
from react_agent.lab.sentences import split_sentences
from tests.fakes.facts import NEKO
from tests.fakes.turns import ANSWER, React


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
        ("In some place", "Ace", False),
    ],
)
def test_right_is_blind_to_spelling_only(answer, expected, right):
    assert holds(answer, expected) is right


def test_a_run_s_measures(world):
    world.script("?", React.call("book", NEKO["isbn"]), React.answer(ANSWER))
    run = Agent().ask("猫")
    found = score(run, ["夏目漱石"])
    assert (found.right, found.first_input_valid, found.format_errors) == (True, False, 1)
    assert (found.steps, found.tokens) == (3, 330)
    assert score(run, ["夏目漱石", "岩波書店"]).wrong_yet_grounded
    assert not score(run, ["NOT_FOUND"]).right


@pytest.mark.parametrize("answer", ["I couldn't find it.", "その本は見つかりませんでした。"])
def test_not_found_is_a_right_answer(world, answer):
    world.script(React.answer(answer))
    assert score(Agent().ask("猫"), ["NOT_FOUND"]).right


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
