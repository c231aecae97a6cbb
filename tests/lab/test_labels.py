"""What a row can expect, and what each variant leaves in the folder."""

import json
from pathlib import Path

import pytest

from tests.fakes.facts import NEKO
from tests.fakes.turns import QUESTION, librarian, prompt_of
from tests.lab.test_gates import ONE_VARIANT


@pytest.fixture
def ask(experiment, world, write):
    def run(**row):
        world.model = librarian
        write("spec/questions.jsonl", json.dumps({"question": QUESTION, **row}))
        return experiment(spec=ONE_VARIANT)

    return run


@pytest.mark.parametrize(
    ("row", "accuracy"),
    [
        ({"expect": ["夏目", "漱石"]}, 1),
        ({"expect": ["夏目", "岩波"]}, 0),
        ({"reject": "太宰治"}, 1),
        ({"expect": "著者", "reject": ["太宰治", "夏目 漱石"]}, 0),
        ({"expect_isbn": NEKO["isbn"]}, 1),
        ({"Expected ISBN": "978-4-86528-350-1"}, 0),
        ({"expect": "NOT_FOUND"}, 0),
    ],
)
def test_a_label_decides_the_score(ask, variants, row, accuracy):
    ask(**row)
    assert variants()[0]["accuracy"] == accuracy


def test_an_isbn_with_a_wrong_digit_is_refused(ask):
    assert '"expect_isbn" is no valid ISBN' in ask(expect_isbn="9784865283502").err


def test_a_row_s_history_reaches_the_model(ask, world):
    ask(expect="夏目", history=[["何か読みたい", "猫の本はいかが？"]])
    assert "猫の本はいかが？" in prompt_of(world.seen["model"][0].body)


def test_a_variant_s_prompt_file_gives_the_prompt_that_it_was_run_with(experiment, world, cli):
    done = experiment()
    assert "--prompt out/prompts/full.toml" in done.err
    question = "吾輩は猫であるの著者は？ 0"
    sent = {prompt_of(seen.body).strip() for seen in world.seen["model"]}
    dumped = {
        cli("dump-prompt", question, "--prompt", f"out/prompts/{name}.toml").out.strip()
        for name in ("full", "bare")
    }
    assert len(dumped) == 2
    assert dumped <= sent


def test_a_dropped_variant_s_prompt_file_goes_with_it(experiment):
    experiment()
    experiment(spec=ONE_VARIANT)
    assert [path.name for path in Path("out/prompts").iterdir()] == ["full.toml"]
