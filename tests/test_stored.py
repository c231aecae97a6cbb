"""What a release stored must open in every later one. The files in stored/ are never edited."""

import json
import shutil

import pytest

from react_agent import lookup
from tests.fakes.facts import NEKO
from tests.fakes.turns import ANSWER


@pytest.fixture(autouse=True, params=["9ca0ad2", "08b223e"])
def stored(request, root, tmp_path):
    shutil.copytree(root / "tests/stored" / request.param, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("recording", ["react.json", "graph.json", "batch.jsonl"])
def test_recordings_replay(cli, world, recording):
    assert cli("ask", "--replay", recording)[:2] == (0, f"{ANSWER}\n")
    assert not world.seen


def test_a_batch_resumes(cli, world):
    assert "1 reused" in cli("batch", "questions.csv", "--out", "batch.jsonl").err
    assert not world.seen


def test_an_experiment_is_reused_and_scored(cli, world, tmp_path):
    assert cli("experiment", "report", "experiment").status == 0
    assert cli("experiment", "run", "spec.toml", "--out", "experiment").status == 0
    summary = json.loads((tmp_path / "experiment/summary.json").read_bytes())
    assert [variant["accuracy"] for variant in summary["variants"]] == [1, 1]
    assert not world.seen


def test_the_catalogue_opens():
    assert lookup(NEKO["isbn"], offline=True)[0].book.authors == ("夏目漱石",)


def test_memories_open(cli):
    notes = json.loads(cli("memory", "search", "me", "好きな作家", "--json").out)
    assert [note["content"] for note in notes] == ["好きな作家は宮沢賢治"]
