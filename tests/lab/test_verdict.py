"""One verdict, a baseline that stays put, and findings that can be trusted."""

import json
import random
import shutil
from pathlib import Path

import pytest

from react_agent import UsageError, run_experiment
from react_agent.lab.scoring.across_models import full_summary
from react_agent.lab.scoring.gates import Gates
from react_agent.lab.scoring.labels import Label
from react_agent.lab.scoring.results import Results, ScoredRun
from react_agent.lab.scoring.score import Score
from tests.fakes.chooser import QUESTIONS, TOOLS, schemas
from tests.fakes.turns import Graph, React
from tests.lab.stock import SPEC, summary


def verdict(tools, scores, gates=None, **manifest):
    """Decide, given each question's tool and each variant's list of scores."""
    about = {"options": {"model": "m", "prompt": "p"}, "descriptions": dict.fromkeys(tools, "")}
    about["tokens"] = {tool: 1 for tool in tools if tool != "none"}
    variants = [{"name": name, **about} for name in scores]
    results = Results({"variants": variants, "repeats": 1, "date": "", **manifest}, None)
    results.rows = {str(n): (str(n), Label([], (tool,), {})) for n, tool in enumerate(tools)}
    for name, values in scores.items():
        for row, value in zip(results.rows, values, strict=False):
            score = Score(value=value, faults=[], measures={"seconds": 1}, choice=None)
            results.by_variant[name][row].append(ScoredRun(row, 1, score, None))
    return full_summary(results, gates=gates or Gates())


@pytest.mark.parametrize("seed", range(60))
def test_no_advice_contradicts_a_figure(seed):
    chance = random.Random(seed)
    tools = chance.choices(["a", "b", "none"], [10, 10, 2], k=chance.choice([6, 36, 120]))
    levels = [0, 0.3, 0.9, 1]
    scores = {}
    for name in ["old", "new", "third"][: chance.randint(1, 3)]:
        skill = {tool: chance.choice(levels) for tool in sorted(set(tools))}
        scores[name] = [float(chance.random() < skill[tool]) for tool in tools]
    gates = Gates(min_accuracy=chance.choice([None, None, 0.5]))
    found = verdict(tools, scores, gates, audit=len(scores) == 1)
    by_name = {variant["name"]: variant for variant in found["variants"]}

    assert bool(found["failures"]) == found["finding"].startswith("The gate failed")
    if winner := by_name.get(found["winner"]):
        assert not found["failures"]
        assert not winner["fell"]
        assert winner["accuracy"] == max(variant["accuracy"] for variant in by_name.values())
        shown = winner["vs_baseline"] or found["best"]["vs_runner_up"]
        assert shown["verdict"] == "better"
    assert found["next"].startswith(tuple(f"Use {name}" for name in scores)) == bool(winner)
    if "No tool scores below" in found["finding"]:
        every = [*found["tools"], found["no_tool"]]
        assert all(tool["score"] >= 0.85 for tool in every if tool["questions"])


def test_six_mended_of_36_among_three_variants_get_one_verdict():
    old = [0] * 6 + [1] * 30
    found = verdict(["a"] * 36, {"old": old, "better": [1] * 36, "same": old})
    assert "cannot tell" in found["finding"]
    assert found["winner"] is None


def test_a_tool_that_falls_is_not_hidden_by_the_mean():
    found = verdict(["a"] * 4 + ["b"] * 220, {"old": [1] * 224, "short": [0] * 4 + [1] * 220})
    assert "in short, a falls from 100% to 0%" in found["finding"]
    assert "Use" not in found["next"]


def test_a_rewrite_that_ties_is_not_recommended():
    optimizer = {"changed": ["a"], "tokens_added": 3}
    found = verdict(["a"] * 20, {"start": [0, 1] * 10, "best": [1, 0] * 10}, optimizer=optimizer)
    assert found["next"].startswith("Keep your descriptions")


@pytest.mark.parametrize(
    ("scores", "finding"),
    [([1, 1, 0], "100% draw a call"), ([1], "No question was scored for b")],
)
def test_calls_for_none_and_a_tool_with_no_score_are_findings(scores, finding):
    assert finding in verdict(["a", "b", "none"], {"as-is": scores}, audit=True)["finding"]


async def later_false(run, row):
    return False


@pytest.mark.parametrize(
    ("given", "accuracy"),
    [({"pass": False}, None), ((False, "why"), None), (2, None), (0.2, 0.2), (later_false, 0)],
)
def test_a_scorer_gives_a_bool_or_a_share(world, given, accuracy):
    world.script(React.answer("?"))

    def run():
        scorer = given if callable(given) else lambda run, row: given
        return run_experiment(questions=[{"question": "?"}], variants={"a": {}}, scorer=scorer)

    if accuracy is None:
        with pytest.raises(UsageError, match="True, False or a number"):
            run()
    else:
        assert run()["variants"][0]["accuracy"] == accuracy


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
    steered = world.model
    world.model = lambda r: steered(r) if r["model"] == "keen" else React.call("beta", "Kyoto")
    models = 'base.model = ["openai:keen", "openai:dull"]\n[['
    clear = '[[variant]]\nname = "clear"\ndescriptions.alpha = "Counts stock."'
    assert lab("run", spec=SPEC.replace("[[", models) + clear).status == 0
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
