import json
import re
import signal
import threading
from pathlib import Path

import pytest
from openpyxl import load_workbook

from react_agent import Agent
from tests.fakes.replies import api_error
from tests.fakes.server import Raw
from tests.fakes.turns import React, prompt_of, wait_until


def echo(request):
    return React.answer(re.findall("Question: (.*)", prompt_of(request))[-1])


@pytest.fixture
def batch(cli, world, write):
    world.model = echo

    def run(text, *options, name="questions.txt"):
        world.seen.clear()
        return cli("batch", write(name, text), "--out", "runs.jsonl", *options)

    return run


@pytest.fixture
def saved(tmp_path):
    def column(name):
        lines = (tmp_path / "runs.jsonl").read_text("utf-8").splitlines()
        return [json.loads(line)[name] for line in lines]

    return column


def test_questions_run_together_and_end_in_order(batch, world, saved):
    together = threading.Barrier(3, timeout=60)
    world.model = lambda request: (together.wait(), echo(request))[1]
    status, out, err = batch("注文,question\n7,猫\n8,b\n9,猫\n", "--concurrency", 3, name="q.csv")
    assert status == 0
    assert out == ""
    assert "3 answered; 0 reused" in err
    assert saved("answer") == ["猫", "b", "猫"]
    assert saved("meta") == [{"注文": "7"}, {"注文": "8"}, {"注文": "9"}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("question", ["猫", "ﾀｲﾄﾙは?", "髙橋①の著者は？"])
def test_the_shortest_japanese_file_is_read_right(batch, saved, question, encoding):
    batch(question.encode(encoding))
    assert saved("question") == [question]


def test_a_short_file_from_japanese_windows_is_read_right(batch, saved):
    batch("髙橋①の著者は？".encode("cp932"))
    assert saved("question") == ["髙橋①の著者は？"]


@pytest.mark.parametrize("question", ["猫", "ﾀｲﾄﾙは?"])
def test_a_file_too_short_to_show_its_encoding_is_read_once_that_is_named(batch, saved, question):
    assert "--encoding" in batch(question.encode("cp932")).err
    batch(question.encode("cp932"), "--encoding", "cp932")
    assert saved("question") == [question]


@pytest.mark.parametrize(
    ("encoding", "cause"), [("utf-8", "is not utf-8 text"), ("nonsense", "not an encoding")]
)
def test_a_wrong_encoding_is_named(batch, encoding, cause):
    status, _, err = batch("吾輩は猫である".encode("cp932"), "--encoding", encoding)
    assert status == 2
    assert cause in err


def test_rows_are_matched_by_content(batch, world, saved, tmp_path):
    batch("a\nb\nc")
    assert "2 reused" in batch("new\nc\na").err
    assert saved("answer") == ["new", "c", "a"]
    assert len(world.seen["model"]) == 1
    assert json.loads((tmp_path / "runs.removed.jsonl").read_bytes())["answer"] == "b"
    assert "0 reused" in batch("new\nc\na", "--fresh").err


def test_one_failure_stops_nothing_and_is_tried_again(batch, world, saved):
    text = f"a\nb\n{'x' * 5000}"
    world.next["model"].append(Raw(400, api_error("No.")))
    status, _, err = batch(text, "--concurrency", 1)
    assert status == 1
    assert saved("status") == ["model_error", "answered", "format_error"]
    assert "1 had an outage" in err
    batch(text)
    assert saved("answer") == ["a", "b", None]
    assert len(world.seen["model"]) == 1


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_batch_resumes(batch, world, write, spawn, saved, tmp_path, stop):
    world.model = lambda request: (
        Raw(delay=100) if "Question: c" in prompt_of(request) else echo(request)
    )
    child = spawn(
        "batch", write("questions.txt", "a\nb\nc"), "--out", "runs.jsonl", "--concurrency", 1
    )
    wait_until(lambda: len(world.seen["model"]) == 3)
    assert "Another process" in batch("a\nb\nc").err
    child.send_signal(stop)
    assert "Traceback" not in child.communicate(timeout=120)[1]
    with (tmp_path / "runs.jsonl").open("ab") as file:
        file.write('{"format": 1, "question": "猫'.encode()[:-1])
    world.model = echo
    assert "2 reused" in batch("a\nb\nc").err
    assert saved("answer") == ["a", "b", "c"]
    assert len(world.seen["model"]) == 1


@pytest.mark.parametrize("options", [(), ("--fresh",)])
@pytest.mark.parametrize("content", ["my notes", '{"question": "a"}\n'])
def test_another_s_file_is_left_alone(batch, write, content, options):
    path = write("runs.jsonl", content)
    assert batch("a", *options).status == 2
    assert path.read_text() == content


def test_settings_are_not_mixed(batch, saved):
    batch("a")
    assert "other settings" in batch("a\nb", "--prompt", "legacy").err
    assert batch("a\nb", "--search", "google", "--fresh").status == 2
    assert saved("answer") == ["a"]


@pytest.fixture
def orders(world, write):
    world.model = echo
    return write("q.csv", "注文,question\n007,=1+1\n8,猫\n")


def test_a_formula_stays_text_in_a_csv_of_answers(cli, orders):
    assert cli("batch", orders, "--out", "a.csv").status == 0
    first_row = Path("a.csv").read_text("utf-8-sig").splitlines()[1]
    assert first_row.startswith("007,'=1+1,'=1+1,answered")


def test_a_formula_stays_text_in_a_workbook_of_answers(cli, orders):
    assert cli("batch", orders, "--out", "a.xlsx").status == 0
    header, first, second = load_workbook("a.xlsx").active.rows
    assert [cell.value for cell in header[:3]] == ["注文", "question", "answer"]
    assert [cell.value for cell in second[:3]] == ["8", "猫", "猫"]
    assert first[2].value == "=1+1"
    assert first[2].data_type == "s"


def test_a_table_of_answers_resumes_too(cli, orders):
    cli("batch", orders, "--out", "a.xlsx")
    assert "2 reused" in cli("batch", orders, "--out", "a.xlsx").err


def test_the_answers_do_not_replace_the_questions(cli, orders):
    assert cli("batch", orders, "--out", orders).status == 2


def test_ask_many(world):
    world.model = echo
    runs = Agent().ask_many(["a", "", *map(str, range(20))], concurrency=8)
    assert [run.answer for run in runs] == ["a", None, *map(str, range(20))]
