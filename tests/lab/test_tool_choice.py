"""Scoring calls, gates, experiments from Python, and the optimiser."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from react_agent import run_experiment
from react_agent.prompting.loading import load
from tests.fakes.server import Raw
from tests.fakes.turns import Graph, React, prompt_of, wait_until

TOOLS = '''
def alpha(sku: str, unit: str = "box"):
    """A tool.

    Args:
        sku: The article. Never empty.
    """
    raise SystemExit("it ran")

def beta(city: str):
    """Tells the weather."""
'''
SPEC = """questions = "q.jsonl"
first_call = true
base.tools = ["t.py"]
[[variant]]
name = "as-is"
"""
CLEAR = '[[variant]]\nname = "clear"\ndescriptions.alpha = "Counts stock."\n'


def steered(request):
    """Takes alpha for a question of stock only when its description says so. Also the rewriter."""
    prompt = prompt_of(request)
    if "Improve the description of `alpha`" in prompt:
        return "Here it is:\n```text\nCounts stock.\n```"
    if "Improve the description" in prompt:
        return "Tells the weather."
    question = re.findall("Question: (.*)", prompt)[-1]
    if "stock" in question and "alpha: Counts stock" in prompt:
        return React.call("alpha", json.dumps({"sku": question.split()[-1].upper()}))
    return React.call("beta", "Kyoto")


@pytest.fixture
def lab(cli, world, write):
    world.model = steered
    write("t.py", TOOLS)
    rows = [
        {"question": f"stock of k{n}", "expect_tool": "alpha", "expect_args": {"sku": f"k{n}"}}
        for n in range(10, 31)
    ]
    rows += [
        {"question": f"rain on day {n}", "expect_tool": "beta", "expect_args": {"city": "Nara"}}
        for n in range(10, 13)
    ]
    write("q.jsonl", "\n".join(map(json.dumps, rows)))
    return lambda command, *options, spec=SPEC + CLEAR, out="out": cli(
        "experiment", command, write("spec.toml", spec), "--out", out, *options
    )


def summary(folder="out"):
    return json.loads(Path(folder, "summary.json").read_bytes())


def test_the_first_call_is_scored_and_nothing_runs(lab, world):
    assert "clear is better than as-is" in lab("run").out
    vague, clear = summary()["variants"]
    assert len(world.seen["model"]) == 48
    assert vague["accuracy"] == 0
    assert clear["accuracy"] == 21 / 24
    assert clear["right_tool"] == 1
    assert vague["tools_taken"] == {"alpha": {"beta": 21}, "beta": {"beta": 3}}
    assert clear["wrong_arguments"] == {"beta": {"city": 3}}
    assert [summary()[key] for key in ("model", "prompt_set", "questions")] == [
        "openai:stand-in",
        "tools@1",
        24,
    ]
    assert "it ran" not in Path("out/runs.jsonl").read_text("utf-8")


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


def test_gates_and_junit(lab):
    good = SPEC + 'descriptions.alpha = "Counts stock."'
    assert lab("run", "--min-accuracy", 0.875, spec=good, out="saved").status == 0
    assert lab("run", "--min-accuracy", 0.9, spec=good, out="saved").status == 1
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


def rewrites(world):
    return [
        prompt for seen in world.seen["model"] if "Improve the" in (prompt := prompt_of(seen.body))
    ]


def test_the_optimiser_s_gain_is_tested_on_questions_that_it_never_saw(lab, world):
    status, out, _ = lab("optimize", "--budget", 80, spec=SPEC)
    assert status == 0
    assert "-A tool.\n+Counts stock." in out
    assert "best is better than start" in out
    assert load("out/best.toml").content["tools"]["alpha"]["description"] == "Counts stock."
    tested = [
        json.loads(line)["question"]
        for line in Path("out/test-questions.jsonl").read_text().splitlines()
    ]
    searched = "".join([*rewrites(world), Path("out/search/runs.jsonl").read_text("utf-8")])
    assert len(tested) == 8
    assert rewrites(world)
    assert not any(question in searched for question in tested)
    assert len(world.seen["model"]) <= 80


def test_the_rewriter_is_told_what_a_tool_is_for_and_not_what_it_was_taken_for(lab, world):
    lab("optimize", "--budget", 80, spec=SPEC)
    prompt = next(text for text in rewrites(world) if "description of `beta`, which" in text)
    failures, uses = prompt.split("`beta` is meant for these questions:")
    assert "Wrong: beta\nExpected: alpha" in failures
    assert "rain" not in failures
    assert re.search(r'- rain on day \d+ {"city": "Nara"}', uses)
    assert "stock" not in uses


@pytest.mark.parametrize(
    "reply", ["Counts stock.", "Alpha: Counts stock.", "`alpha`: Counts stock."]
)
def test_a_rewrite_loses_the_name_in_front_of_it(lab, world, reply):
    world.model = lambda r: reply if "of `alpha`, which" in prompt_of(r) else steered(r)
    assert "-A tool.\n+Counts stock." in lab("optimize", "--budget", 80, spec=SPEC).out


def test_when_nothing_is_better_it_says_so(lab, world):
    world.model = lambda r: (
        f"Worse {len(world.seen['model'])}." if "Improve the" in prompt_of(r) else steered(r)
    )
    assert "Nothing better" in lab("optimize", "--budget", 50, spec=SPEC).out
    assert "alpha" not in load("out/best.toml").content["tools"]
    assert 40 < len(world.seen["model"]) <= 50


def test_only_what_changed_is_written_and_an_edit_survives(lab):
    lab("optimize", "--budget", 80, spec=SPEC)
    changes = json.loads(Path("out/changes.json").read_bytes())
    assert changes["alpha"] == "Counts stock."
    assert not {"beta", "alpha/sku"} & changes.keys()
    assert "Never empty" not in Path("out/best.toml").read_text()
    assert "unseen questions" in summary()["finding"]
    Path("out/best.toml").write_text("# mine")
    assert "was edited" in lab("optimize", "--budget", 80, spec=SPEC).err
    assert Path("out/best.toml").read_text() == "# mine"


def test_a_tool_that_no_question_expects_is_left_alone(lab, world, write):
    rows = [{"question": f"stock of k{n}", "expect_tool": "alpha"} for n in range(21)]
    write("q.jsonl", "\n".join(map(json.dumps, rows)))
    assert "no question expects them: beta" in lab("optimize", "--budget", 80, spec=SPEC).out
    assert not any("description of `beta`" in prompt for prompt in rewrites(world))


def test_the_start_is_kept_when_the_rewrite_tests_worse(lab, world):
    def fails_the_test(request):
        if not Path("out/test-questions.jsonl").exists():
            return steered(request)
        is_rewritten = "Counts stock" in prompt_of(request)
        sku = re.findall("Question: (.*)", prompt_of(request))[-1].split()[-1]
        return React.answer("no") if is_rewritten else React.call("alpha", sku)

    world.model = fails_the_test
    assert "the start is kept" in lab("optimize", "--budget", 80, spec=SPEC).out
    assert json.loads(Path("out/changes.json").read_bytes()) == {}
    assert "alpha" not in load("out/best.toml").content["tools"]


def test_a_fault_in_the_search_is_not_passed_off_as_nothing_better(lab, world, write):
    write("p.toml", 'format = 1\nextends = "books@2"\nmessages.rewrite = "{{ uses[0].answer }}"')
    status, out, err = lab("optimize", "--budget", 80, spec=f'{SPEC}prompt = "p.toml"')
    assert status == 2
    assert out == ""
    assert "messages.rewrite" in err

    world.model = lambda r: Raw(status=400) if "Improve the" in prompt_of(r) else steered(r)
    status, out, err = lab("optimize", "--budget", 80, spec=SPEC)
    assert status == 1
    assert out == ""
    assert "The rewriter failed" in err


def test_a_killed_optimisation_pays_for_nothing_twice(lab, world, spawn):
    spec = f"concurrency = 1\n{SPEC}"
    lab("optimize", "--budget", 60, spec=spec, out="whole")
    whole = len(world.seen["model"])
    world.seen.clear()
    world.next["model"] += [None] * 20 + [Raw(delay=100)]
    child = spawn("experiment", "optimize", "spec.toml", "--out", "out", "--budget", 60)
    wait_until(lambda: len(world.seen["model"]) == 21)
    child.kill()
    child.wait()
    assert lab("optimize", "--budget", 60, spec=spec).status == 0
    assert len(world.seen["model"]) == whole + 1
    assert Path("out/best.toml").read_bytes() == Path("whole/best.toml").read_bytes()


def test_too_few_questions_or_calls_are_refused_with_the_number_needed(lab, world, write):
    assert "at least 41" in lab("optimize", "--budget", 10).err
    write("q.jsonl", '{"question": "a", "expect_tool": "alpha"}')
    assert "at least 18" in lab("optimize", "--budget", 100).err
    assert not world.seen
