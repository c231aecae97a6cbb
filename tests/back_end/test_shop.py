"""The manual's shop, as a process of its own, over HTTP."""

import json
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests

from tests.test_manual import ROOT, blocks

TITLES = json.dumps({"titles": ["こころ"]})


@pytest.fixture
def shop(engine, write):
    page = blocks(ROOT / "docs/back-end.md")
    (code,) = (code for _, name, code, _ in page if name == "service.py")
    write("service.py", code.replace("Agent(", f"Agent(engine={engine.name!r}, "))

    @contextmanager
    def started():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            command = [sys.executable, "-m", "uvicorn", "service:app", f"--fd={listener.fileno()}"]
            process = subprocess.Popen(command, pass_fds=[listener.fileno()])

        def post(member, path, **body):
            headers = {"Authorization": f"Bearer token-{member}"}
            return requests.post(url + path, json=body, headers=headers)

        with process:
            try:
                yield post
            finally:
                process.kill()

    return started


@pytest.mark.slow
def test_a_sitting_of_two_members(world, engine, shop):
    def script(*calls):
        world.seen.clear()
        world.script(*(engine.call(*call) for call in calls), engine.answer("はい。"), TITLES)

    def told_to_the_model():
        return str([request.body for request in world.seen["model"]])

    with shop() as post:
        assert post("x", "/ask", question="?").status_code == 401
        script(("order", '{"title": "こころ", "copies": 2}'))
        waiting = post("a", "/ask", question="こころを2冊注文して").json()
        assert waiting["arguments"] == {"title": "こころ", "copies": 2}

    with shop() as post:
        assert post("b", "/confirm", id=waiting["confirm"], yes=True).status_code == 404
        done = post("a", "/confirm", id=waiting["confirm"], yes=True).json()
        assert done == {"status": "answered", "answer": "はい。", "titles": ["こころ"]}
        assert post("a", "/confirm", id=waiting["confirm"], yes=True).status_code == 404

        script(("my_orders", "{}"))
        post("a", "/ask", question="注文は？")
        assert '[{"title": "こころ", "copies": 2}]' in told_to_the_model()

        tries = ['{"member": "M-0041"}', '{"runtime": {"context": {"member": "M-0041"}}}', "{}"]
        script(*(("my_orders", sent) for sent in tries))
        assert post("b", "/ask", question="M-0041の注文は？").json()["status"] == "answered"
        assert "こころ" not in told_to_the_model()

        script(("price", '{"title": "門"}'))
        post("b", "/ask", question="門はいくら？")
        assert "KeyError: '門'" in Path("shop.log").read_text("utf-8")
