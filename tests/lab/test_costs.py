"""Steps, failed calls and tokens are results, and decide where the score cannot."""

import json
import random
from pathlib import Path

import pytest

from react_agent.lab.scoring.gates import Gate
from react_agent.lab.scoring.summary import summarise
from tests.conftest import ROOT
from tests.fakes.turns import React, prompt_of
from tests.lab import stock
from tests.lab.test_report import open_report
from tests.lab.test_verdict import results_of

ISBN = "9784865283501"
SPEC = f"""
questions = "questions.jsonl"
base.prompt = "legacy@1"
base.tools = ["{(ROOT / "experiments/json-sentence/lookup.py").as_posix()}:TOOLS"]
"""
WITH = """
[[variant]]
name = "with"
descriptions.get_book = "Gives a book. Input should be json."
"""
WITHOUT = """
[[variant]]
name = "without"
descriptions.get_book = "Gives a book."
"""


def reader_of_descriptions(request):
    """Sends JSON when it is told to, by the description or by an error."""
    prompt = prompt_of(request)
    if "済東鉄腸" in prompt:
        return React.answer("済東鉄腸です。")
    is_told = "should be json" in prompt or "Send JSON" in prompt
    return React.call("get_book", json.dumps({"isbn": ISBN}) if is_told else ISBN)


@pytest.fixture
def of_2023(experiment, world, write):
    world.model = reader_of_descriptions
    rows = [{"question": f"{ISBN} の著者は？ {n}", "expect": "済東鉄腸"} for n in range(15)]
    write("spec/questions.jsonl", "\n".join(map(json.dumps, rows)))
    return lambda variants: experiment(spec=SPEC + variants).out


@pytest.mark.parametrize("variants", [WITH + WITHOUT, WITHOUT + WITH], ids=["first", "second"])
def test_a_sentence_that_saves_a_step_is_kept(of_2023, variants):
    out = of_2023(variants)
    assert "with saves 1.0 steps a question (p < 0.0001, adjusted 0.00024)" in out
    assert "Keep the sentence “Input should be json.”" in out
    assert stock.summary()["winner"] == "with"


def test_an_ablation_keeps_the_sentence_that_saves_a_step(of_2023):
    out = of_2023('ablate = "get_book"' + WITH)
    assert "“Input should be json.” saves 1.0 steps a question" in out
    assert "Next: Keep the sentence." in out


def test_the_page_says_that_the_cost_decides_and_shows_the_share_of_json(of_2023, browser):
    of_2023(WITH + WITHOUT)
    open_report(browser)
    assert "so the cost decides" in browser.one("#finding").text
    text = browser.one("#overview").get_attribute("textContent")
    assert "Sent JSON" in text
    assert "Right tool" not in text
    assert [variant["sent_json"] for variant in stock.summary()["variants"]] == [1, 0.5]


def test_a_tool_with_two_arguments_has_no_share_of_json(lab):
    Path("one.jsonl").write_text('{"question": "stock of k1", "expect_tool": "alpha"}')
    out = lab("run", spec=stock.SPEC.replace("t.py", "t.py:alpha").replace("q.jsonl", "one.jsonl"))
    assert out.status == 0
    assert "Sent JSON" not in out.out + Path("out/report.html").read_text("utf-8")


def with_steps(scores, steps):
    results = results_of(["a"] * len(steps["old"]), {"m": scores})
    for (_, wording), rows in results.runs.items():
        for (run,), count in zip(rows.values(), steps[wording], strict=True):
            run.score.measures.update(steps=count, failed_calls=count - 2, tokens=300 * count)
    return summarise(results, Gate()).advice


def test_a_variant_that_saves_by_giving_up_is_not_advised():
    scores = {"old": [1] * 20, "new": [0] * 4 + [1] * 16}
    assert with_steps(scores, {"old": [3] * 20, "new": [2] * 20}).winner is None


def test_the_score_decides_before_the_cost():
    scores = {"old": [0] * 10 + [1] * 10, "new": [1] * 20}
    assert with_steps(scores, {"old": [2] * 20, "new": [4] * 20}).winner == "new"


def advice_by_chance(chance, count):
    """Both variants have the same odds on each question, of being right and of a retry."""
    odds = [(chance.random(), chance.random()) for _ in range(count)]
    scores = {}
    steps = {}
    for name in ("old", "new"):
        scores[name] = [float(chance.random() < right) for right, _ in odds]
        steps[name] = [2 + sum(chance.random() < retry for _ in range(2)) for _, retry in odds]
    return with_steps(scores, steps)


@pytest.mark.slow
@pytest.mark.parametrize("count", [15, 60])
def test_variants_that_differ_by_chance_seldom_get_advice(count):
    chance = random.Random(count)
    trials = 300
    preferred = sum(bool(advice_by_chance(chance, count).winner) for _ in range(trials))
    assert preferred / trials <= 0.05
