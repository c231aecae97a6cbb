"""The audit, scoring by probability, and the gates."""

import json
from pathlib import Path

import pytest

from react_agent import UsageError, run_experiment
from react_agent.models.messages import Reply
from tests.fakes.chooser import QUESTIONS, TOOLS, schemas
from tests.fakes.turns import Graph


def rows(path):
    return list(map(json.loads, Path(path).read_text("utf-8").splitlines()))


def summary(folder="out"):
    return json.loads(Path(folder, "summary.json").read_bytes())


def test_one_command_writes_the_questions(audit, chooser):
    done = audit(count_stock="Tells whether it will rain on boxes.")
    assert done.status == 0
    written = rows("out/questions.jsonl")
    expected = [QUESTIONS["book_taxi"][0], *(text for tool in TOOLS for text in QUESTIONS[tool])]
    assert [row["question"] for row in written] == expected
    assert all("model-labelled" in row["origin"] for row in written)
    assert "--questions out/questions.jsonl --model PROVIDER:NAME" in done.out


def test_each_question_is_scored_in_both_orders(audit, chooser):
    audit()
    runs = rows("out/runs.jsonl")
    assert len(runs) == 2 * len(rows("out/questions.jsonl"))
    assert list(runs[0]["chances"]) == [*TOOLS, "none"]
    assert list(runs[-1]["chances"]) == [*reversed(TOOLS), "none"]


def test_the_weakest_tool_comes_first_with_the_tool_that_takes_its_calls(audit, chooser):
    audit(count_stock="Tells whether it will rain on boxes.")
    worst = summary()["tools"][0]
    assert worst["name"] == "get_forecast"
    assert worst["questions"] == 2
    assert worst["score"] == pytest.approx(0.49, abs=0.01)
    assert summary()["confused"][0]["taken"] == "count_stock"


def test_a_question_is_written_with_its_twin_in_view_and_set_aside_if_it_fits_both(audit, chooser):
    done = audit(
        count_stock="Tells whether old depot boxes will rain.",
        get_forecast="Tells whether old depot boxes fall.",
    )
    prompt = next(text for text in chooser.prompts if "Function: get_forecast" in text)
    assert "- Tells whether old depot boxes will rain." in prompt
    assert TOOLS["send_mail"] not in prompt
    doubtful = [row for row in rows("out/questions.jsonl") if row.get("doubtful")]
    assert [row["question"] for row in doubtful] == QUESTIONS["get_forecast"]
    assert summary()["questions"] == 5
    assert "The scopes of count_stock and get_forecast overlap" in done.out

    text = Path("out/questions.jsonl").read_text("utf-8")
    Path("out/questions.jsonl").write_text(text.replace('"doubtful": true, ', ""), "utf-8")
    audit(
        count_stock="Tells whether old depot boxes will rain.",
        get_forecast="Tells whether old depot boxes fall.",
    )
    assert summary()["questions"] == 7


def test_a_tool_whose_name_only_gets_echoed_is_written_from_its_description(audit, chooser):
    write = chooser.complete

    def echo_the_name(request):
        if "Function: send_mail" in request.prompt:
            return Reply("1. Run send_mail for Ana.")
        if f"It does this: {TOOLS['send_mail']}" in request.prompt:
            return Reply("\n".join(QUESTIONS["send_mail"]))
        return write(request)

    chooser.complete = echo_the_name
    audit()
    own = [row for row in rows("out/questions.jsonl") if row["expect_tool"] == "send_mail"]
    assert [row["question"] for row in own] == QUESTIONS["send_mail"]
    assert {row["made_from"] for row in own} == {"its description"}


def test_a_name_with_no_letters_does_not_cost_the_near_misses(audit, chooser):
    write = chooser.complete
    chooser.complete = lambda request: (
        Reply("1. Sing us a song.") if "Function: 42" in request.prompt else write(request)
    )
    audit(**{"42": "Hums."})
    assert rows("out/questions.jsonl")[0]["expect_tool"] == "none"


def test_dump_prompt_shows_what_is_scored(audit, cli, chooser):
    audit()
    options = "--tools", "tools.json", "--model", "local", "--measure", "probability"
    assert cli("dump-prompt", "Get me a cab.", *options).out in chooser.prompts


def test_the_file_is_the_user_s_and_a_rerun_only_fills_gaps(audit, chooser, write):
    audit()
    mine = '{"question": "雨？", "expect_tool": {"any": ["get_forecast", "count_stock"]}}'
    write("out/questions.jsonl", mine)
    audit()
    assert Path("out/questions.jsonl").read_text("utf-8").startswith(mine + "\n")
    assert [row["expect_tool"] for row in rows("out/questions.jsonl")[1:]] == ["send_mail"] * 2
    chooser.prompts.clear()
    audit()
    assert not chooser.prompts


def test_a_spoilt_or_missing_tool_fails_the_gate_by_name(audit, cli, write):
    audit(out="saved")
    assert audit("--baseline", "saved").status == 0
    spoilt = audit("--baseline", "saved", "--junit", "junit.xml", count_stock="Sings.")
    assert spoilt.status == 1
    assert "count_stock fell from" in spoilt.err
    assert "Are boxes of tea left?" in spoilt.err
    assert "send_mail fell" not in spoilt.err
    write("tools.json", json.dumps(json.loads(schemas())[:2]))
    gone = cli("audit", "tools.json", "--model", "local", "--out", "out", "--baseline", "saved")
    assert "send_mail fell from" in gone.err


@pytest.fixture
def by_name(audit, write):
    """Save an audit whose one question can be answered from the tool's name."""
    question = {"question": "Count the stock of boxes.", "expect_tool": "count_stock"}
    audit("--questions", write("q.jsonl", json.dumps(question)), out="saved")


def test_a_wrong_description_under_a_telling_name_fails_the_gate(audit, by_name):
    spoilt = audit("--baseline", "saved", "--junit", "junit.xml", count_stock="Sings.")
    assert spoilt.status == 1
    assert "as-is: count_stock fell" not in spoilt.err
    assert "names hidden: count_stock fell from" in spoilt.err
    assert "names hidden: count_stock fell from" in Path("junit.xml").read_text("utf-8")


def test_a_fall_with_the_names_hidden_may_be_twice_the_limit(audit, by_name):
    flags = "--baseline", "saved", "--max-drop"
    assert audit(*flags, 0.4, count_stock="Sings.").status == 1
    assert audit(*flags, 0.49, count_stock="Sings.").status == 0


def test_a_harmless_rewording_passes_the_gate(audit, by_name):
    assert audit("--baseline", "saved", count_stock="Says what boxes we hold.").status == 0
    assert summary("out/names-hidden")["questions"] == 1


def test_unchanged_descriptions_are_not_scored_again_with_names_hidden(audit, by_name):
    assert audit("--baseline", "saved").status == 0
    assert not Path("out/names-hidden").exists()


def test_a_hosted_model_is_audited_by_its_first_tool_call(audit, cli, world):
    audit()
    world.script(Graph.call("send_mail", "{}"))
    cli("audit", "tools.json", "--questions", "out/questions.jsonl", "--out", "hosted")
    assert all("tools" in seen.body for seen in world.seen["model"])
    assert {tool["name"]: tool["score"] for tool in summary("hosted")["tools"]} == {
        "get_forecast": 0,
        "count_stock": 0,
        "send_mail": 1,
    }


def test_tools_that_do_not_fit_are_refused_before_the_model_is_used(audit, chooser):
    refused = audit(send_mail="Writes. " * 5000)
    assert refused.status == 2
    assert "--only" in refused.err
    assert not chooser.prompts


def test_a_narrowed_audit_passes_over_the_other_tools_questions(audit):
    audit()
    assert audit("--skip", "send_mail").status == 0
    assert summary()["questions"] == 5


def test_the_spec_serves_ablation(audit, cli, write):
    audit(send_mail="It is quick. Writes to a colleague.")
    write("out/ablate.toml", 'ablate = "send_mail"\n' + Path("out/spec.toml").read_text())
    cli("experiment", "run", "out/ablate.toml", "--out", "sentences")
    idle, needed = summary("sentences")["sentences"]
    assert idle["own"] == pytest.approx(0)
    assert needed["own"] > 0.8


def test_the_optimiser_runs_on_an_audit_s_spec(audit, cli, write):
    many = (
        {"question": f"{QUESTIONS[tool][0]} ({n})", "expect_tool": tool}
        for tool in TOOLS
        for n in range(6)
    )
    audit("--questions", write("q.jsonl", "\n".join(map(json.dumps, many))), count_stock="Sings.")
    assert (
        cli("experiment", "optimize", "out/spec.toml", "--out", "better", "--budget", 200).status
        == 0
    )
    assert json.loads(Path("better/changes.json").read_bytes()) == {
        "count_stock": TOOLS["count_stock"]
    }


def test_a_model_with_no_probabilities_is_refused():
    with pytest.raises(UsageError, match="token probabilities"):
        run_experiment(
            questions=[{"question": "?", "expect_tool": "book"}],
            variants={"a": {}},
            measure="probability",
        )
