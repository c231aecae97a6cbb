"""What differs on Windows, imitated. No Windows has been run."""

import json
import os
import threading
from pathlib import Path

import pytest

from react_agent import Agent
from react_agent.files.documents import Document
from react_agent.support import threads
from react_agent.toolsets.mcp.config import server_entries
from tests.fakes.chooser import schemas
from tests.fakes.turns import React


@pytest.fixture
def ctrl_c_between_waits(monkeypatch, world):
    """Hang the model, and raise Ctrl-C as Windows does: only once a wait has ended by itself."""
    released = threading.Event()
    world.model = lambda request: released.wait(60) and React.answer("Late.")
    wait = threads.wait

    def uninterruptible(futures, timeout, return_when):
        if threading.current_thread() is not threading.main_thread():
            return wait(futures, timeout, return_when)
        assert timeout is not None and timeout < 1
        waited = wait(futures, timeout, return_when)
        if world.seen["model"]:
            raise KeyboardInterrupt
        return waited

    monkeypatch.setattr(threads, "wait", uninterruptible)
    yield
    released.set()


@pytest.mark.parametrize(
    "ask",
    [Agent.ask, lambda agent, text: agent.ask_many([text])],
    ids=["ask", "ask_many"],
)
def test_ctrl_c_does_not_wait_for_the_model(ctrl_c_between_waits, ask):
    with pytest.raises(KeyboardInterrupt):
        ask(Agent(), "猫？")


@pytest.mark.parametrize("key", ["C:/Users/ana/shop", "C:\\Users\\ana\\shop"])
def test_a_project_s_servers_are_found_under_either_slash(monkeypatch, key):
    monkeypatch.setattr(Path, "cwd", lambda: Path("C:/Users/ana/shop"))
    servers = {"stock": {"command": "stock"}}
    document = Document(Path(".claude.json"), {"projects": {key: {"mcpServers": servers}}})
    assert server_entries(document) == servers


def test_questions_may_be_on_another_drive_than_the_folder(cli, world, write, monkeypatch):
    def across_drives(path, start=None):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    world.script("No tool fits.")
    write("tools.json", schemas())
    questions = write("mine.jsonl", '{"question": "Rain?", "expect_tool": "get_forecast"}')
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", across_drives)
        assert cli("audit", "tools.json", "--questions", questions, "--out", "out").status == 0
    manifest = json.loads(Path("out/experiment.json").read_bytes())
    assert manifest["questions"] == questions.resolve().as_posix()
