"""Gates that must fail, and labels that must be understood."""

import json
from pathlib import Path

import pytest

from react_agent import UsageError, run_experiment
from tests.fakes.server import Raw
from tests.fakes.turns import React, librarian, prompt_of
from tests.lab.conftest import SPEC

ONE_VARIANT = 'questions = "questions.jsonl"\n[[variant]]\nname = "full"'


@pytest.mark.parametrize("gate", [["--fail-if-worse"], ["--max-drop", 0.5]])
def test_one_variant_and_no_baseline_compares_nothing(experiment, gate):
    assert experiment(*gate, spec=ONE_VARIANT).status == 1


def test_a_new_variant_or_reworded_questions_compare_nothing(experiment, write):
    experiment(spec=ONE_VARIANT)
    Path("out").rename("saved")
    gate = "--baseline", "saved", "--fail-if-worse"
    assert experiment(*gate, spec=ONE_VARIANT).status == 0
    assert "bare shares no scored question" in experiment(*gate).err
    write("spec/questions.jsonl", '{"question": "Reworded?", "expect": "夏目"}')
    assert experiment(*gate, spec=ONE_VARIANT).status == 1


@pytest.mark.parametrize("damage", ["garbage", ""])
def test_no_gate_passes_on_lost_runs_and_a_rerun_mends_them(experiment, cli, damage):
    experiment()
    lines = Path("out/runs.jsonl").read_text("utf-8").splitlines()
    Path("out/runs.jsonl").write_text("\n".join([*lines[:8], *[damage] * 8]) + "\n", "utf-8")
    refused = cli("experiment", "report", "out", "--min-accuracy", 0)
    assert refused.status != 0
    assert "8 of 16" in refused.err
    assert "8 reused" in experiment().err


def test_the_best_is_compared_with_the_runner_up(experiment, tmp_path):
    out = experiment(after='[[variant]]\nname = "same"\nmax_steps = 7').out
    assert "full shares the top score, but 8 questions cannot tell it from same" in out


def test_a_variant_with_outages_is_not_ranked_and_the_cause_is_shown(experiment, world, variants):
    def partly_down(request):
        is_down = "Looks up." in prompt_of(request) and "？ 1" in prompt_of(request)
        return Raw(401, {"error": {"message": "Bad key."}}) if is_down else librarian(request)

    world.model = partly_down
    assert "Bad key." in experiment().out
    assert [variant["ranked"] for variant in variants()] == [True, False]


def convert(amount: float, unit: str = "km"):
    """Converts."""


def first_call(world, reply, *rows):
    world.script(reply)
    summary = run_experiment(
        questions=rows, variants={"a": {"tools": [convert, "math"]}}, first_call=True
    )
    return summary["variants"][0]


@pytest.mark.parametrize(
    ("label", "accuracy"),
    [
        ({"expect_tool": "convert", "expect_args": {"unit": "km"}}, 1),
        ({"expect_tool": "convert", "expect_args": {"unit": "mi"}}, 0),
        ({"expect_tool": {"any": ["math", "convert"]}}, 1),
        ({"expect_tool": json.dumps({"any": ["math", "none"]})}, 0),
    ],
)
def test_defaults_and_alternatives_count(world, label, accuracy):
    row = {"question": "?"} | label
    assert first_call(world, React.call("convert", '{"amount": 3}'), row)["accuracy"] == accuracy


def test_a_tool_that_does_not_exist_is_named(world):
    found = first_call(world, React.call("teleport", "x"), {"question": "?", "expect_tool": "math"})
    assert found["tools_taken"] == {"math": {"teleport": 1}}


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"question": "?", "expect_tool": "convert"}, "another label"),
        ({"question": "!", "expect_tool": "math", "forbid_tool": "convert"}, "forbid_tool"),
    ],
)
def test_a_label_that_would_be_lost_is_refused(world, other, cause):
    with pytest.raises(UsageError, match=cause):
        first_call(world, "", {"question": "?", "expect_tool": "math"}, other)


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        (["--max-drop", 0.49], 1),
        (["--max-drop", 0.5], 0),
        (["--min-accuracy", 0.51], 1),
        (["--min-accuracy", 0.5], 0),
    ],
)
def test_a_gate_fails_only_past_its_limit(experiment, world, write, gate, status):
    def half_lost(request):
        is_lost = "Looks up." in prompt_of(request) and "First?" in prompt_of(request)
        return React.call("book" if is_lost else "search", "猫")

    world.model = half_lost
    write("spec/questions.csv", "question,expect_tool\nFirst?,search\nSecond?,search")
    spec = SPEC.replace("jsonl", "csv")
    assert experiment(*gate, spec=spec, before="first_call = true").status == status


def test_a_tool_whose_questions_are_gone_fails_the_gate(experiment, world, write):
    world.script(React.call("search", "猫"))
    spec = "first_call = true\n" + ONE_VARIANT.replace("jsonl", "csv")
    write("spec/questions.csv", "question,expect_tool\nFirst?,search\nSecond?,book")
    experiment(spec=spec)
    Path("out").rename("saved")
    write("spec/questions.csv", "question,expect_tool\nFirst?,search")
    gated = experiment("--baseline", "saved", "--max-drop", 1, spec=spec)
    assert gated.status == 1
    assert "no question is left to compare for book" in gated.err


def test_a_gate_does_not_pass_during_an_outage(experiment, world):
    model = world.model
    world.model = lambda r: Raw(401, {"error": {}}) if "？ 1" in prompt_of(r) else model(r)
    status, out, _ = experiment("--min-accuracy", 0)
    assert status == 1
    assert "passed" not in out
    assert "Next: Run it again" in out
