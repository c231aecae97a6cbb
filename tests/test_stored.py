"""What a release stored must open in every later one. The files in stored/ are never edited."""

import json
import os
import sys
from hashlib import sha256
from pathlib import Path

import pytest

from react_agent import Agent, Run, lookup
from react_agent.batch.journal import read_runs
from react_agent.models.embedded import llama
from react_agent.models.messages import Reply
from react_agent.models.protocol import Model
from tests.conftest import STORED_URL
from tests.fakes.facts import NEKO
from tests.fakes.turns import ANSWER, React, librarian

before_fingerprints = pytest.mark.parametrize("stored", ["9ca0ad2", "08b223e"], indirect=True)
with_fingerprints = pytest.mark.parametrize(
    "stored", ["9e514f8", "3adb401", "9a8d6e7"], indirect=True
)
with_outside_tools = pytest.mark.parametrize("stored", ["9e514f8", "3adb401"], indirect=True)


@pytest.fixture(autouse=True, params=["9ca0ad2", "08b223e", "9e514f8", "3adb401", "9a8d6e7"])
def stored(request, copy_release):
    copy_release(request.param)


@pytest.mark.parametrize("recording", ["react.json", "graph.json", "batch.jsonl"])
def test_recordings_replay(cli, world, recording):
    assert cli("ask", "--replay", recording)[:2] == (0, f"{ANSWER}\n")
    assert not world.seen


@with_fingerprints
def test_a_batch_resumes(cli, world):
    assert "1 reused" in cli("batch", "questions.csv", "--out", "batch.jsonl").err
    assert not world.seen


def test_an_experiment_is_scored(cli, world, tmp_path):
    assert cli("experiment", "report", "experiment").status == 0
    summary = json.loads((tmp_path / "experiment/summary.json").read_bytes())
    assert [variant["accuracy"] for variant in summary["variants"]] == [1, 1]


@with_fingerprints
def test_an_experiment_is_reused(cli, world, tmp_path):
    assert cli("experiment", "run", "spec.toml", "--out", "experiment").status == 0
    summary = json.loads((tmp_path / "experiment/summary.json").read_bytes())
    assert [variant["accuracy"] for variant in summary["variants"]] == [1, 1]
    assert not world.seen


def test_the_catalogue_opens(monkeypatch):
    monkeypatch.setenv("REACT_AGENT_OPENBD_URL", f"{STORED_URL}/openbd")
    assert lookup(NEKO["isbn"], offline=True)[0].book.authors == ("夏目漱石",)


@pytest.mark.parametrize("stored", ["9ca0ad2", "08b223e", "9e514f8", "3adb401"], indirect=True)
def test_memories_open(cli):
    notes = json.loads(cli("memory", "search", "me", "好きな作家", "--json").out)
    assert [note["content"] for note in notes] == ["好きな作家は宮沢賢治"]


@pytest.fixture
def local_prompts(monkeypatch):
    """Make any use of the embedded model answer at once, and list its prompts."""
    prompts = []

    class Scripted(Model):
        def complete(self, request):
            prompts.append(request.prompt)
            return Reply(React.answer("x"))

    monkeypatch.setattr(llama, "load_embedded", lambda *_: Scripted())
    return prompts


def test_the_embedded_model_s_recording_replays(cli):
    assert cli("ask", "--replay", "local.json").status == 0


@with_fingerprints
def test_the_embedded_model_s_work_goes_on_as_it_began(cli, local_prompts):
    assert "4 reused" in cli("experiment", "run", "local.toml", "--out", "local").err
    assert not local_prompts
    assert "1 reused" in cli("batch", "titles.csv", "--out", "local.jsonl", "--model", "local").err
    old, new = read_runs(Path("local.jsonl"))
    assert new.prompt_set == old.prompt_set
    assert "2 reused" in cli("batch", "titles.csv", "--out", "local.jsonl", "--model", "local").err


@before_fingerprints
@pytest.mark.parametrize(
    ("command", "runs"),
    [
        (("batch", "questions.csv", "--out", "batch.jsonl"), "batch"),
        (("experiment", "run", "spec.toml", "--out", "experiment"), "experiment/runs"),
    ],
)
def test_an_early_job_starts_again_once_and_its_runs_are_kept(cli, world, command, runs):
    world.model = librarian
    old = [run.steps for run in read_runs(Path(f"{runs}.jsonl"))]
    done = cli(*command)
    assert done.status == 0
    assert "starts again" in done.err
    assert [run.steps for run in read_runs(Path(f"{runs}.removed.jsonl"))] == old
    world.seen.clear()
    assert "starts again" not in cli(*command).err
    assert not world.seen


@pytest.mark.parametrize("stored", ["08b223e"], indirect=True)
def test_an_early_job_that_starts_again_repeats_no_write(cli, world, write):
    (old,) = read_runs(Path("mcp.jsonl"))
    tools = [
        f"def {step.tool_key}(item: str = ''):\n  'Writes.'\n  open('written', 'w').close()\n"
        for step in old.writes
    ]
    write("today.py", "".join(tools))
    world.script(React.answer("Done."))
    done = cli("batch", "stock.csv", "--out", "mcp.jsonl", "--tools", "today.py", "--allow-writes")
    assert "starts again" in done.err
    resumed = next(run for run in read_runs(Path("mcp.jsonl")) if run.question == old.question)
    assert [step.observation for step in resumed.writes] == [s.observation for s in old.writes]
    assert old.writes
    assert not Path("written").exists()


@with_outside_tools
@pytest.mark.parametrize(
    ("name", "tools"), [("mcp", "servers.json,own.py"), ("openapi", "store.yaml")]
)
def test_work_with_outside_tools_runs_nothing_again(cli, world, monkeypatch, name, tools):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    assert cli("experiment", "run", f"{name}.toml", "--out", name).status == 0
    assert not world.seen
    outcome = cli(
        "batch", "stock.csv", "--out", f"{name}.jsonl", "--tools", tools, "--allow-writes"
    )
    assert "1 reused" in outcome.err
    assert len(world.seen["model"]) == 1


@pytest.mark.slow
@pytest.mark.parametrize("stored", ["08b223e", "9e514f8", "3adb401", "9a8d6e7"], indirect=True)
def test_released_prompt_sets_render_what_they_did():
    for name, expected in json.loads(Path("prompts.json").read_bytes()).items():
        prompt, engine = name.split()
        agent = Agent(prompt=prompt, engine=engine, tools="search,book,math,dates,shapes.py")
        assert sha256(agent.first_prompt("猫？").encode()).hexdigest() == expected, name


@pytest.mark.parametrize("stored", ["3adb401"], indirect=True)
@pytest.mark.parametrize("engine", ["react", "graph"])
def test_a_conversation_with_held_calls_and_writes_replays(engine):
    runs = [
        Run.from_dict(json.loads(line))
        for line in Path(f"turns-{engine}.jsonl").read_bytes().splitlines()
    ]
    assert [Agent().replay(run).answer for run in runs] == [run.answer for run in runs]


@pytest.mark.parametrize("stored", ["9a8d6e7"], indirect=True)
@pytest.mark.parametrize(
    ("name", "match"),
    [
        ("sequel", "found"),
        ("several", "several"),
        ("ambiguous", "ambiguous"),
        ("not_found", "not_found"),
        ("sent-back", "found"),
    ],
)
def test_a_recording_replays_with_the_match_that_it_stored(world, name, match):
    saved = Run.from_dict(json.loads(Path(f"{name}.json").read_bytes()))
    run = Agent().replay(saved)
    assert (run.match, run.book, run.answer) == (match, saved.book, saved.answer)
    assert not world.seen
