"""Later rounds: labels are corrected, questions go, edits are applied, and folders move."""

import json
import shutil
from pathlib import Path

import pytest

from tests.fakes.turns import React, prompt_of
from tests.lab import stock
from tests.lab.conftest import SPEC
from tests.lab.test_gates import ONE_VARIANT

GATE = "--baseline", "saved", "--fail-if-worse"


def relabel(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(json.dumps(old), json.dumps(new)))


@pytest.fixture
def gated(experiment):
    experiment(spec=ONE_VARIANT)
    Path("out").rename("saved")
    assert experiment(*GATE, spec=ONE_VARIANT).status == 0


@pytest.mark.parametrize("flags", [(), GATE], ids=["remembered", "given"])
def test_a_corrected_label_counts_on_both_sides_of_a_gate(gated, cli, variants, flags):
    relabel("spec/questions.jsonl", "夏目 漱石", "森鴎外")
    assert cli("experiment", "report", "out", *flags).status == 0
    assert variants()[0]["accuracy"] == 0
    assert variants()[0]["vs_saved"]["diff"] == 0


def test_a_remembered_gate_needs_no_baseline_folder(gated, cli, variants):
    shutil.rmtree("saved")
    relabel("spec/questions.jsonl", "夏目 漱石", "森鴎外")
    assert cli("experiment", "report", "out").status == 0
    assert variants()[0]["vs_saved"]["before"] == 0


def test_a_gate_never_writes_to_its_baseline(gated, experiment):
    def contents():
        return {path: path.read_bytes() for path in Path("saved").rglob("*") if path.is_file()}

    before = contents()
    relabel("spec/questions.jsonl", "夏目 漱石", "森鴎外")
    experiment(*GATE, spec=ONE_VARIANT)
    assert contents() == before


def test_a_label_that_is_corrected_in_a_clone_counts(experiment, cli, tmp_path):
    experiment()
    for name in ("spec", "out"):
        shutil.copytree(name, Path("clone", name))
    relabel("clone/spec/questions.jsonl", "夏目 漱石", "太宰治")
    cli("experiment", "report", "clone/out")
    assert [each["accuracy"] for each in stock.summary("clone/out")["variants"]] == [0, 1]
    assert str(tmp_path) not in Path("out/experiment.json").read_text("utf-8")


def test_a_deleted_question_leaves_the_report(experiment, cli, variants):
    experiment(spec=SPEC)
    path = Path("spec/questions.jsonl")
    path.write_text("\n".join(path.read_text().splitlines()[2:]))
    cli("experiment", "report", "out")
    assert [variant["n"] for variant in variants()] == [6, 6]


def test_a_variant_that_has_been_applied_to_the_tools_is_said_to_be(audit):
    audit(count_stock="Sings.")
    with Path("out/spec.toml").open("a") as spec:
        spec.write('\n[[variant]]\nname = "mine"\ndescriptions.count_stock = "Counts boxes."\n')
    done = audit("--fresh", count_stock="Counts boxes.")
    assert done.status == 0
    assert "The edit mine is applied" in done.err


def test_the_tool_that_fell_most_is_named_first_and_the_other_too(experiment, world, write):
    def model(request):
        question = prompt_of(request).rpartition("Question: ")[2].split()[0]
        is_lost = "Looks up." in prompt_of(request) and question != "book-1"
        return React.answer("No.") if is_lost else React.call(question.split("-")[0], "猫")

    world.model = model
    rows = [f"{tool}-{n},{tool}" for tool in ("book", "search") for n in (1, 2)]
    write("spec/questions.csv", "\n".join(["question,expect_tool", *rows]))
    experiment("--max-drop", 0.1, spec=SPEC.replace("jsonl", "csv"), before="first_call = true")
    finding = stock.summary()["finding"]
    assert finding.index("search fell from 100% to 0%") < finding.index("book fell")
