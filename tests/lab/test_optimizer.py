"""Rewriting weak descriptions, and testing the rewrites."""

import json
import re
from pathlib import Path

import pytest

from react_agent.prompting.loading import load
from tests.fakes.server import Raw
from tests.fakes.turns import React, prompt_of, wait_until
from tests.lab.stock import SPEC, TWO_MODELS, only_when_keen, steered, summary


def rewrites(world):
    return [
        prompt for seen in world.seen["model"] if "Improve the" in (prompt := prompt_of(seen.body))
    ]


def test_the_optimiser_finds_a_better_description_within_its_budget(lab, world):
    status, out, _ = lab("optimize", "--budget", 80, spec=SPEC)
    assert status == 0
    assert "-A tool.\n+Counts stock." in out
    assert "best is better than start" in out
    assert load("out/best.toml").content["tools"]["alpha"]["description"] == "Counts stock."
    assert len(world.seen["model"]) <= 80


def test_the_optimiser_s_gain_is_tested_on_questions_that_it_never_saw(lab, world):
    lab("optimize", "--budget", 80, spec=SPEC)
    tested = [
        json.loads(line)["question"]
        for line in Path("out/test-questions.jsonl").read_text().splitlines()
    ]
    searched = "".join([*rewrites(world), Path("out/search/runs.jsonl").read_text("utf-8")])
    assert len(tested) == 12
    assert rewrites(world)
    assert not any(question in searched for question in tested)


def test_only_a_weak_tool_is_rewritten_from_its_misses_and_its_rival(lab, world):
    lab("optimize", "--budget", 80, spec=SPEC)
    assert not any("description of `beta`, which" in text for text in rewrites(world))
    prompt = next(text for text in rewrites(world) if "description of `alpha`, which" in text)
    failures, uses = prompt.split("`alpha` is meant for these questions:")
    assert "Wrong: beta\nExpected: alpha" in failures
    assert "Tells the weather." in failures
    assert re.search(r'- stock of k\d+ {"sku": "k', uses)
    assert "rain" not in uses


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
    assert "Keep your descriptions" in lab("optimize", "--budget", 50, spec=SPEC).out
    assert "alpha" not in load("out/best.toml").content["tools"]
    assert len(world.seen["model"]) <= 50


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


def test_a_change_to_an_openapi_file_is_written_as_an_overlay(lab, write):
    def operation(name, description, argument):
        parameter = {"name": argument, "in": "query", "required": True, "schema": {}}
        return {"get": {"operationId": name, "description": description, "parameters": [parameter]}}

    paths = {
        "/stock": operation("alpha", "A tool.", "sku"),
        "/weather": operation("beta", "Tells the weather.", "city"),
    }
    write("shop.json", json.dumps({"openapi": "3.0.3", "paths": paths}))
    assert lab("optimize", "--budget", 80, spec=SPEC.replace("t.py", "shop.json")).status == 0
    assert json.loads(Path("out/shop.overlay.json").read_bytes())["actions"] == [
        {"target": "$['paths']['/stock']['get']", "update": {"description": "Counts stock."}}
    ]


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
    assert "Keep your descriptions" in lab("optimize", "--budget", 80, spec=SPEC).out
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


def test_a_rewrite_that_gains_nothing_is_left_out_beside_one_that_does(lab, world):
    card = "Sends a greeting card."
    world.model = lambda r: card if "of `beta/city`, which" in prompt_of(r) else steered(r)
    out = lab("optimize", "--budget", 80, spec=SPEC).out
    assert card in Path("out/experiment.json").read_text()
    assert json.loads(Path("out/changes.json").read_bytes()) == {"alpha": "Counts stock."}
    assert "The rewrite of beta/city is not recommended" in out


def test_two_rewrites_that_gain_are_also_tested_together(lab, world, write):
    def needs_both(request):
        prompt = prompt_of(request)
        if rewritten := re.search(r"description of `(\w+)`, which", prompt):
            return f"Really {rewritten[1]}."
        tool = re.findall(r"Question: (\w+)", prompt)[-1]
        return React.call(tool, "x") if f"Really {tool}" in prompt else React.answer("No.")

    world.model = needs_both
    rows = (
        {"question": f"{t} {n}", "expect_tool": t} for t in ("alpha", "beta") for n in range(16)
    )
    write("q.jsonl", "\n".join(map(json.dumps, rows)))
    lab("optimize", "--budget", 100, spec=SPEC)
    assert json.loads(Path("out/changes.json").read_bytes()).keys() == {"alpha", "beta"}
    assert [variant["accuracy"] for variant in summary()["variants"]] == [0, 1, 0.5, 0.5]
    world.seen.clear()
    lab("optimize", "--budget", 100, spec=SPEC)
    assert not world.seen


@pytest.mark.parametrize("is_harmed", [False, True])
def test_a_rewrite_is_judged_on_every_model(lab, world, is_harmed):
    def model(request):
        prompt = prompt_of(request)
        if is_harmed and request["model"] == "dull" and "Counts stock" not in prompt:
            return steered({**request, "messages": [{"content": "alpha: Counts stock\n" + prompt}]})
        return only_when_keen(request)

    world.model = model
    lab("optimize", "--budget", 200, spec=TWO_MODELS)
    assert {variant["model"] for variant in summary()["variants"]} == {"openai:keen", "openai:dull"}
    assert ("alpha" in json.loads(Path("out/changes.json").read_bytes())) != is_harmed


def test_each_model_gets_its_own_verdict(lab, world):
    world.model = only_when_keen
    lab("optimize", "--budget", 200, spec=TWO_MODELS)
    finding = summary()["finding"]
    assert "beats the start on openai:keen" in finding
    assert "cannot be told from the start on openai:dull" in finding
