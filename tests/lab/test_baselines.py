"""Scorers, baselines that stay put, and experiments on several models."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from react_agent import Run, UsageError, run_experiment
from tests.fakes.chooser import QUESTIONS, TOOLS, schemas
from tests.fakes.turns import Graph, React, prompt_of
from tests.lab.stock import CLEAR, SPEC, TWO_MODELS, only_when_keen, summary


async def later_false(run, row):
    return False


def accuracy_by(scorer):
    summary = run_experiment(questions=[{"question": "?"}], variants={"a": {}}, scorer=scorer)
    return summary["variants"][0]["accuracy"]


@pytest.mark.parametrize(("scorer", "accuracy"), [(lambda run, row: 0.2, 0.2), (later_false, 0)])
def test_a_scorer_gives_a_bool_or_a_share(world, scorer, accuracy):
    world.script(React.answer("?"))
    assert accuracy_by(scorer) == accuracy


@pytest.mark.parametrize("given", [{"pass": False}, (False, "why"), 2])
def test_any_other_score_is_refused(world, given):
    world.script(React.answer("?"))
    with pytest.raises(UsageError, match="True, False or a number"):
        accuracy_by(lambda run, row: given)


def test_both_orders_count_towards_the_limit_on_runs(cli, write, monkeypatch):
    monkeypatch.setattr("react_agent.lab.spec.MAX_RUNS", 1)
    write("q.jsonl", '{"question": "?", "expect": "!"}')
    write("spec.toml", 'questions = "q.jsonl"\nboth_orders = true\n[[variant]]\nname = "a"')
    assert "The limits are" in cli("experiment", "run", "spec.toml", "--out", "out").err


def test_a_new_tool_is_named_and_another_model_is_refused(audit, cli):
    audit(out="saved")
    gated = audit("--baseline", "saved", book_taxi="TODO")
    assert gated.status == 1
    assert "book_taxi is new" in gated.err
    other = cli("audit", "tools.json", "--baseline", "saved", "--out", "hosted")
    assert other.status == 2
    assert "only within one model" in other.err
    assert not Path("hosted").exists()


def test_neither_a_gate_nor_an_audit_of_changed_tools_writes_to_a_baseline(audit):
    audit(out="saved")
    before = {path: path.read_bytes() for path in Path("saved").glob("*.*")}
    assert audit("--baseline", "saved", count_stock="Sings.").status == 1
    assert summary()["finding"].startswith("The gate failed")
    assert summary()["tools"][0]["saved"] > 0.9
    refused = audit(out="saved", count_stock="Sings.")
    assert refused.status == 2
    assert "--fresh" in refused.err
    assert before == {path: path.read_bytes() for path in Path("saved").glob("*.*")}


def test_a_variant_that_the_model_cannot_tell_from_the_baseline_is_refused(lab, world, write):
    write(
        "p.toml",
        'format = 1\nextends = "tools@2"\ntemplate = "{{ tools }}{{ question }}{{ scratchpad }}"',
    )
    spec = (
        SPEC.replace("[[", 'base.engine = "graph"\n[[')
        + '[[variant]]\nname = "b"\nprompt = "p.toml"'
    )
    assert "its prompt is the same" in lab("run", spec=spec).err
    assert not world.seen


def test_each_wording_is_compared_within_each_model(lab, world):
    world.model = only_when_keen
    assert lab("run", spec=TWO_MODELS + CLEAR).status == 0
    found = [
        (v["model"], v["name"], (v["vs_baseline"] or {}).get("verdict"))
        for v in summary()["variants"]
    ]
    assert found[:2] == [("openai:keen", "as-is", None), ("openai:keen", "clear", "better")]
    assert found[3][:2] == ("openai:dull", "clear")
    assert found[3][2] != "better"
    assert summary()["confused"][0]["models"] == ["openai:keen", "openai:dull"]


def big_server(write, count, description):
    tools = [
        {"name": f"job_{n}", "description": f"{description} Handles thing{n}."}
        for n in range(count)
    ]
    rows = [{"question": f"Fetch thing{n}", "expect_tool": f"job_{n}"} for n in range(1, count)]
    rows += [
        {"question": f"Fetch an invoice for {who}", "expect_tool": "job_0"} for who in ("Al", "Bo")
    ]
    write("q.jsonl", "\n".join(map(json.dumps, rows)))
    return "audit", write("big.json", json.dumps(tools)), "--questions", "q.jsonl", "--out", "out"


def test_findable_needs_no_model_and_no_room_in_its_context(cli, write, chooser):
    done = cli(*big_server(write, 40, "It is long. " * 100), "--model", "local")
    assert done.status == 0
    assert not chooser.prompts
    tools = {tool["name"]: tool for tool in summary()["tools"]}
    assert (tools["job_0"]["findable"], tools["job_1"]["findable"]) == (0, 1)
    assert "invoice" in tools["job_0"]["lacks"]


def test_a_folder_stores_its_tool_list_once(cli, write, world):
    world.script(Graph.call("job_1", "{}"))
    command = big_server(write, 12, "A marked sentence. " + "It is long. " * 30)
    assert cli(*command).status == 0
    assert b"A marked sentence" not in Path("out/runs.jsonl").read_bytes()
    world.seen.clear()
    assert cli(*command).status == 0
    assert not world.seen
    with pytest.raises(UsageError, match="shared/"):
        Run.from_dict(json.loads(Path("out/runs.jsonl").read_bytes().splitlines()[0]))
    replayed = cli("ask", "Fetch thing1", "--replay", "out/runs.jsonl", "--json").out
    assert json.loads(replayed)["steps"][0]["prompt"].count("A marked sentence") == 12


def test_an_audit_takes_several_models(cli, write, world):
    world.script(Graph.call("send_mail", "{}"))
    rows = ({"question": QUESTIONS[tool][0], "expect_tool": tool} for tool in TOOLS)
    files = (
        write("t.json", schemas()),
        "--questions",
        write("q.jsonl", "\n".join(map(json.dumps, rows))),
    )
    done = cli("audit", *files, "--model", "openai:a", "--model", "openai:b", "--out", "out")
    assert "Every model takes send_mail for get_forecast." in done.out
    assert [variant["model"] for variant in summary()["variants"]] == ["openai:a", "openai:b"]


def test_an_audit_of_the_last_release_resumes_and_is_a_baseline(cli, chooser, root, tmp_path):
    shutil.copytree(root / "tests/stored/9e514f8", tmp_path, dirs_exist_ok=True)
    assert "holds the scores of local" in cli("audit", "tools.json", "--out", "audit").err
    audit = "audit", "tools.json", "--model", "local", "--out"
    assert cli(*audit, "audit").status == 0
    assert not chooser.prompts
    Path("tools.json").write_text(schemas(send_mail="Hums."))
    assert "send_mail fell from" in cli(*audit, "new", "--baseline", "audit").err


def test_a_folder_that_joined_wording_and_model_opens(cli, world, copy_release):
    copy_release("3adb401")
    before = summary("two-models")
    assert cli("experiment", "report", "two-models").status == 0
    assert "8 reused" in cli("experiment", "run", "two-models.toml", "--out", "two-models").err
    assert not world.seen
    after = summary("two-models")
    assert before.keys() <= after.keys()
    for old, new in zip(before["variants"], after["variants"], strict=True):
        assert old.keys() <= new.keys()
        assert all(old[key] == new[key] for key in ("name", "model", "accuracy", "tools_taken"))


def test_a_folder_remembers_its_gate_even_when_the_baseline_has_gone(audit, cli):
    audit(out="saved")
    assert audit("--baseline", "saved", count_stock="Sings.").status == 1
    page = Path("out/report.html").read_bytes()
    shutil.rmtree("saved")
    assert cli("experiment", "report", "out").status == 1
    assert Path("out/report.html").read_bytes() == page
    assert cli("experiment", "report", "out", "--min-accuracy", 0).status == 0


def test_git_ignores_a_folder_s_lock_and_caches(lab):
    lab("run")
    subprocess.run(["git", "init", "-q", "out"], check=True)
    listed = subprocess.check_output(["git", "-C", "out", "ls-files", "-o", "--exclude-standard"])
    kept = {".gitignore", "experiment.json", "report.html", "runs.jsonl", "summary.json"}
    kept |= {"prompts/as-is.toml", "prompts/clear.toml"}
    assert set(listed.decode().split()) == kept


def test_a_held_first_call_is_said_to_be_held(lab, world):
    world.model = lambda r: (
        React.answer("Which?") if "Z-99999" in prompt_of(r) else React.call("alpha", "Z-99999")
    )
    out = lab("run", spec=SPEC.replace("first_call = true", "") + 'prompt = "tools@2"').out
    assert "In as-is, a check held the call in 24 runs" in out
