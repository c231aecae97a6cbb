import itertools
import json
import shutil

import pytest

from react_agent.agent.loaded import LoadedAgent
from react_agent.lab.spec import load_spec
from tests.fakes.replies import api_error
from tests.fakes.server import Raw
from tests.fakes.turns import React, prompt_of, wait_until

ONE_VARIANT = 'questions = "questions.jsonl"\n[[variant]]\nname = "a"\n'


@pytest.fixture
def runs(tmp_path):
    path = tmp_path / "out/runs.jsonl"
    return lambda: [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def test_a_description_s_effect_is_measured(experiment, variants):
    status, out, _ = experiment()
    full, bare = variants()
    assert status == 0
    assert "bare is worse than full" in out
    assert full["vs_baseline"] is None
    assert bare["vs_baseline"]["diff"] == -1
    assert bare["vs_baseline"]["p"] == 2 / 2**8


def test_a_variant_that_does_all_right_has_full_marks(experiment, variants):
    experiment()
    full, _ = variants()
    assert full["n"] == 8
    assert full["accuracy"] == 1
    assert full["grounded"] == 1
    assert full["book_tool_used"] == 1
    assert full["first_input_valid"] == 1


def test_a_worse_variant_fails_the_gate(experiment):
    assert experiment("--fail-if-worse").status == 1


def test_only_what_changed_runs_again(experiment, world, runs):
    experiment()
    experiment()
    assert not world.seen
    experiment(after='prompt = "books-ja@3"')
    assert len(world.seen["model"]) == 8
    assert len(runs()) == 16


def test_repeats_do_not_inflate_n(experiment, world, variants, runs):
    experiment()
    once = variants()[1]
    experiment(before="repeats = 2")
    assert len(world.seen["model"]) == sum(run["usage"]["model_calls"] for run in runs()) / 2
    assert len(runs()) == 32
    assert [variants()[1][name] for name in ("n", "vs_baseline")] == [8, once["vs_baseline"]]


def test_a_killed_experiment_resumes(experiment, world, spawn, cli, runs, tmp_path):
    experiment("--dry-run", before="concurrency = 1")
    model = world.model
    world.model = lambda request: (
        Raw(delay=100) if len(world.seen["model"]) == 7 else model(request)
    )
    child = spawn("experiment", "run", "spec/spec.toml", "--out", "out")
    wait_until(lambda: len(world.seen["model"]) == 7)
    child.kill()
    child.wait()
    assert "unfinished" in cli("experiment", "report", "out").err
    world.model = model
    assert "16 runs, 3 reused" in experiment().err
    assert len(runs()) == 16


def test_every_variant_sees_the_same_web(experiment, world, runs):
    counter = itertools.count()
    world.pages = lambda query: [("page", f"version {next(counter)}")]
    world.next["searxng"].append(Raw(403))
    world.model = lambda request: (
        React.answer("ok") if "Input: 猫" in prompt_of(request) else React.call("search", "猫")
    )
    assert experiment(after='[base]\nsearch = "searxng"').status == 0
    assert len({run["steps"][0]["observation"] for run in runs()}) == 1


def test_an_outage_is_not_a_wrong_answer(experiment, world, variants):
    model = world.model
    world.model = lambda request: (
        Raw(400, api_error("No.")) if "？ 3" in prompt_of(request) else model(request)
    )
    assert experiment().status == 1
    assert [variants()[0][name] for name in ("n", "accuracy", "outages")] == [7, 1, 1]
    world.model = model
    assert "14 reused" in experiment().err
    assert variants()[0]["n"] == 8


@pytest.mark.parametrize("tool", ["book", "find"])
def test_offline_a_book_that_the_catalogue_lacks_is_scored(experiment, world, variants, tool):
    def guesser(request):
        has_tried = "9784792111601" in prompt_of(request)
        return React.answer("太宰治") if has_tried else React.call(tool, "9784792111601")

    world.model = guesser
    assert experiment(spec=ONE_VARIANT + f'offline = true\ntools = ["{tool}"]').status == 0
    assert [variants()[0][name] for name in ("n", "accuracy", "outages")] == [8, 0, 0]


def test_a_tool_s_source_is_part_of_the_key(experiment, world, write):
    spec = ONE_VARIANT + 'tools = ["mine.py:f"]'
    for result, calls in (("1", 8), ("1", 0), ("2", 8)):
        write("spec/mine.py", f'def f(text):\n "Mine."\n return {result}')
        experiment(spec=spec)
        assert len(world.seen["model"]) == calls


def test_ablation_finds_the_sentence_that_matters(experiment, variants):
    description = '本を調べます。入力は {"isbn": "<ISBN>"} です。Be kind.'
    spec = f"ablate = 'book'\n{ONE_VARIANT}descriptions.book = '{description}'"
    experiment(spec=spec)
    assert [variant["accuracy"] for variant in variants()] == [1, 1, 0, 1]
    assert variants()[2]["vs_baseline"]["p"] == 2 / 2**8
    assert variants()[2]["vs_baseline"]["verdict"] == "worse"


def test_a_report_rescores_with_no_model(experiment, world, cli, variants, tmp_path):
    experiment()
    world.seen.clear()
    path = tmp_path / "spec/questions.jsonl"
    path.write_text(path.read_text().replace(json.dumps("夏目 漱石"), json.dumps("太宰治")))
    assert "bare is better" in cli("experiment", "report", "out").out
    shutil.rmtree(tmp_path / "spec")
    assert "bare is worse" in cli("experiment", "report", "out").out
    assert not world.seen


def test_a_dry_run_shows_differences_and_calls_nothing(experiment, world, tmp_path):
    out = experiment("--dry-run").out
    assert "+book: Looks up." in out
    assert "16 runs" in out
    assert not world.seen
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        (f"repeat = 2\n{ONE_VARIANT}", "Did you mean 'repeats'"),
        (f"repeats = 0\n{ONE_VARIANT}", "repeats: it must be from 1"),
        (f"{ONE_VARIANT}description = {{}}", "Did you mean 'descriptions'"),
        (f"{ONE_VARIANT}descriptions.bok = ''", "Did you mean 'book'"),
        (f"{ONE_VARIANT}max_steps = '3'", "max_steps: it must be a number"),
        (f"{ONE_VARIANT}[[variant]]\nname = 'a'", "two variants"),
        (f"{ONE_VARIANT}[[variant]]\nname = 'b'\nsearch = 'google'", "GOOGLE_API_KEY"),
        (f"ablate = 'boook'\n{ONE_VARIANT}", "Did you mean 'book'"),
        (ONE_VARIANT.replace("questions.jsonl", "spec.toml"), "is a .toml file"),
    ],
)
def test_a_wrong_spec_fails_before_any_model_call(experiment, world, spec, cause):
    status, _, err = experiment(spec=spec)
    assert status == 2
    assert dict(world.seen) == {}
    assert cause in err


def test_the_shipped_specs_are_valid(root):
    specs = {path.stem: load_spec(path) for path in (root / "experiments").rglob("*.toml")}
    assert len(specs["book-tool"].questions) >= 100
    assert specs["boast"].both_orders


def test_each_variant_is_built_once(experiment, monkeypatch):
    builds, build = [], LoadedAgent.__init__
    monkeypatch.setattr(
        LoadedAgent, "__init__", lambda *given, **more: builds.append(build(*given, **more))
    )
    experiment()
    assert len(builds) == 2


def test_a_module_that_a_tool_imports_is_part_of_the_key(experiment, world, write, runs):
    write("spec/mine.py", "import prices\ndef price(sku):\n 'Prices.'\n return prices.PRICE")
    world.model = lambda request: (
        React.answer("ok") if "Observation: 1" in prompt_of(request) else React.call("price", "a")
    )
    for price in (100, 1200):
        write("spec/prices.py", f"PRICE = {price}")
        variant = '[[variant]]\nname = "a"\nprompt = "tools@1"\ntools = "mine.py"'
        experiment(spec=f'questions = "questions.jsonl"\n{variant}')
        assert runs()[0]["steps"][0]["observation"] == str(price)
