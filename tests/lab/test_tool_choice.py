"""Scoring calls, gates, and experiments from Python."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from react_agent import run_experiment
from tests.fakes.turns import Graph, React, prompt_of
from tests.lab.stock import CLEAR, SPEC, summary


def test_the_first_call_is_scored_and_nothing_runs(lab, world):
    assert "clear is better than as-is" in lab("run").out
    vague, clear = summary()["variants"]
    assert len(world.seen["model"]) == 48
    assert vague["accuracy"] == 0
    assert clear["accuracy"] == 21 / 24
    assert clear["right_tool"] == 1
    assert "it ran" not in Path("out/runs.jsonl").read_text("utf-8")


def test_the_summary_has_the_tools_taken_and_what_was_run(lab):
    lab("run")
    vague, clear = summary()["variants"]
    assert vague["tools_taken"] == {"alpha": {"beta": 21}, "beta": {"beta": 3}}
    assert clear["wrong_arguments"] == {"beta": {"city": 3}}
    assert [summary()[key] for key in ("model", "prompt_set", "questions")] == [
        "openai:stand-in",
        "tools@4",
        24,
    ]


def test_what_needs_a_whole_run_is_not_reported_of_a_first_call(lab):
    out = lab("run").out
    assert "Right tool" in out
    assert not re.search("(?i)grounded|book tool|steps", out)
    assert summary()["variants"][0]["grounded"] is None


def test_order_and_an_argument_s_sentences_are_variants(lab):
    out = lab(
        "run",
        "--dry-run",
        spec=f'ablate = "alpha/sku"\n{SPEC}[[variant]]\nname = "b"\ntool_order = "reversed"',
    ).out
    assert "+Action: one of [beta, alpha]" in out
    assert "+  - sku (string): Never empty." in out
    assert re.search(r"About [\d,]+ tokens", out)
    assert "24 questions can show is 29 points" in out


def test_a_score_below_the_least_fails_the_gate(lab):
    good = SPEC + 'descriptions.alpha = "Counts stock."'
    assert lab("run", "--min-accuracy", 0.875, spec=good, out="saved").status == 0
    assert lab("run", "--min-accuracy", 0.9, spec=good, out="saved").status == 1


def test_a_fall_from_the_saved_runs_fails_the_gate_and_is_in_the_junit_file(lab):
    good = SPEC + 'descriptions.alpha = "Counts stock."'
    lab("run", spec=good, out="saved")
    gated = "--baseline", "saved", "--fail-if-worse", "--junit", "junit.xml"
    assert lab("run", *gated, spec=good).status == 0
    status, _, err = lab("run", *gated, spec=SPEC)
    assert status == 1
    assert "worse than its saved runs" in err
    suites = ElementTree.parse("junit.xml").getroot()
    assert [(s.get("name"), s.get("tests"), s.get("failures")) for s in suites] == [
        ("as-is", "24", "24"),
        ("gates", "1", "1"),
    ]
    assert lab("run", "--baseline", "saved", spec=SPEC.replace("as-is", "other")).status == 2


def test_runs_are_reused_until_fresh_is_given(lab, world):
    lab("run", spec=SPEC)
    assert "24 reused" in lab("run", spec=SPEC).err
    assert "0 reused" in lab("run", "--fresh", spec=SPEC).err
    assert len(world.seen["model"]) == 48


def test_a_scorer_s_verdicts_outlive_its_file(lab, write, cli):
    scorer = write(
        "s.py", "def short(run, row):\n return row['question'].endswith('0') and bool(run.steps)"
    )
    lab("run", spec=f'scorer = "s.py:short"\n{SPEC}{CLEAR}')
    scorer.unlink()
    cli("experiment", "report", "out")
    assert summary()["variants"][1]["accuracy"] == 3 / 24


def test_from_python_with_a_tool_that_has_state(world):
    items, seen = [], []

    def add(item: str):
        """Adds."""
        items.append(item)
        return "added"

    def count():
        """Counts."""
        return f"{len(items)} items"

    def model(request):
        last = prompt_of(request).rpartition("Question:")[2]
        if counted := re.search(r"\d items", last):
            return React.answer(counted[0])
        return React.call("count", "{}") if "added" in last else React.call("add", "x")

    world.model = model
    rows = [
        {"question": "one", "expect": "1 items"},
        {"question": "two", "expect": "2 items"},
        {"question": "three", "expect": "3 items", "expect_tool": "none"},
    ]
    found = run_experiment(
        questions=rows,
        variants={"a": {"tools": [add, count]}},
        scorer=lambda run, row: not seen.append(run.answer),
        concurrency=1,
    )
    assert seen == ["1 items", "2 items", "3 items"]
    assert found["variants"][0]["accuracy"] == 2 / 3


@pytest.mark.parametrize("engine", [React, Graph])
def test_bfcl_runs_as_it_is(world, shared, engine):
    path = shared / "bfcl/questions.jsonl"
    rows = {
        row["question"].strip(): row
        for row in map(json.loads, path.read_text("utf-8").splitlines())
    }

    def oracle(request):
        row = next(row for question, row in rows.items() if question in prompt_of(request))
        if row["expect_tool"] == "none":
            return engine.answer("No tool fits.")
        arguments = {
            k: v["any"][0] if isinstance(v, dict) and "any" in v else v
            for k, v in row.get("expect_args", {}).items()
        }
        name = row["expect_tool"].replace(".", "_") if engine is Graph else row["expect_tool"]
        return engine.call(name, json.dumps(arguments))

    world.model = oracle
    (found,) = run_experiment(
        questions=path, variants={"a": {"engine": engine.name}}, first_call=True
    )["variants"]
    assert found["runs"] == 119
    assert found["accuracy"] == 1
