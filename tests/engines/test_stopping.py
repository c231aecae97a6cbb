"""Stopping a run from outside, on either engine: Ctrl-C, and a tool that hangs."""

import json
import signal

import pytest

from tests.fakes.server import Raw
from tests.fakes.turns import LOOK_UP, Graph, React, wait_until

HANGING_TOOL = """
import pathlib, time
def hang(text):
    "Hangs."
    pathlib.Path("began").touch()
    time.sleep(1000)
"""


@pytest.fixture(params=[React, Graph], ids=lambda engine: engine.name)
def engine(request):
    return request.param


def test_ctrl_c_in_the_first_call_still_gives_a_run(engine, world, spawn):
    world.script(Raw(delay=100))
    child = spawn("ask", "?", "--engine", engine.name, "--json")
    wait_until(lambda: world.seen["model"])
    child.send_signal(signal.SIGINT)
    out, _ = child.communicate(timeout=120)
    assert child.returncode == 130
    assert json.loads(out)["status"] == "interrupted"


def test_a_hung_tool_does_not_keep_the_process(engine, world, write, spawn):
    write("mine.py", HANGING_TOOL)
    world.script(engine.call("hang", "x"))
    options = ("--engine", engine.name, "--tools", "mine.py:hang", "--json", "--timeout", "2")
    child = spawn("ask", "?", *options)
    out, _ = child.communicate(timeout=120)
    assert child.returncode == 1
    assert json.loads(out)["status"] == "timeout"


def test_ctrl_c_exits_and_keeps_the_finished_steps(engine, world, write, spawn, tmp_path):
    write("mine.py", HANGING_TOOL)
    world.script(engine.call(*LOOK_UP), engine.call("hang", "x"))
    options = ("--engine", engine.name, "--tools", "book,mine.py:hang", "--record", "run.json")
    child = spawn("ask", "?", *options)
    wait_until((tmp_path / "began").exists)
    child.send_signal(signal.SIGINT)
    _, err = child.communicate(timeout=120)
    assert child.returncode == 130
    assert "Traceback" not in err
    assert "夏目漱石" in json.loads((tmp_path / "run.json").read_bytes())["steps"][0]["observation"]
