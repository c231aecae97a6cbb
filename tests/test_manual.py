"""Each page's examples, run in order in one folder.

A block whose first line is `# NAME.EXT` is saved under that name. Other `sh` and `python` blocks
are run, and their output must hold each line of a `text` block that follows directly, apart from
what an ellipsis stands for. `console` blocks install something or need a real model, and are not
run.
"""

import json
import os
import re
import runpy
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import requests
import uvicorn

from tests.fakes.facts import READABLE, SAMPLE_ISBN
from tests.fakes.turns import Graph, React, wait_until

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("[A-Z]*.md"), *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"^```(\w+)\n(?:# ([\w-]+\.\w+)\n)?(.*?)^```(?:\n\n```text\n(.*?)^```)?",
    re.MULTILINE | re.DOTALL,
)
INTERPRETERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def blocks(page):
    found = BLOCK.findall(page.read_text("utf-8"))
    return [block for block in found if block[1] or block[0] in INTERPRETERS]


def pieces(shown):
    return re.split("[\n…]", shown)


def reader_of_the_sample(request):
    engine, said = Graph if "tools" in request else React, str(request["messages"])
    if "fits this schema" in said:
        return '{"author": "済東鉄腸", "publisher": "左右社"}'
    if '"publisher":"左右社"' in said:
        return engine.answer("著者は済東鉄腸、出版社は左右社です。")
    search, book = (
        ("Google Search", "get book information") if "Google" in said else ("search", "book")
    )
    if SAMPLE_ISBN in said:
        return engine.call(book, f'{{"isbn": "{SAMPLE_ISBN}"}}')
    return engine.call(search, "千葉ルー")


@pytest.mark.slow
@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, world, write):
    world.model = reader_of_the_sample
    world.books["openbd"][READABLE["isbn"]] = READABLE
    Path("scripts").symlink_to(ROOT / "scripts")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for kind, name, code, shown in blocks(page):
        if name:
            write(name, code)
            continue
        done = subprocess.run(
            [*INTERPRETERS[kind], code],
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"
        for piece in pieces(shown):
            assert piece in done.stdout, code


def test_the_readme_s_trace_is_that_of_the_shipped_recording(cli):
    (trace,) = re.findall(
        r"```text\n(Thought: .*?)```", (ROOT / "README.md").read_text("utf-8"), re.S
    )
    _, answer, steps = cli("ask", "--replay", ROOT / "scripts/examples/chain.json", "--verbose")
    assert [piece for piece in pieces(trace) if piece not in steps + answer] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists()
        assert not anchor or anchor in anchors_of(linked)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]


def test_the_web_service_streams_and_stops_when_its_client_leaves(world, write):
    (code,) = (
        code for _, name, code, _ in blocks(ROOT / "docs/back-end.md") if name == "stream.py"
    )
    listener = socket.create_server(("127.0.0.1", 0))
    app = runpy.run_path(write("stream.py", code))["app"]
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
    serving = threading.Thread(target=server.run, args=([listener],), daemon=True)
    serving.start()
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/ask?q=千葉ルー"

    world.model = reader_of_the_sample
    *steps, last = map(json.loads, requests.get(url).iter_lines())
    assert [step["tool"] for step in steps] == ["search", "book", None]
    assert last["book"]["isbn"] == SAMPLE_ISBN

    has_left, before = threading.Event(), set(threading.enumerate())
    world.seen.clear()
    world.model = lambda r: (
        (len(world.seen["model"]) < 2 or has_left.wait(50)) and reader_of_the_sample(r)
    )
    with requests.get(url, stream=True) as reply:
        assert b"search" in next(reply.iter_lines(chunk_size=None))
    server.should_exit = True
    serving.join()  # It ends once the request has, which is before the model replies.
    has_left.set()
    wait_until(
        lambda: not any("(run)" in thread.name for thread in set(threading.enumerate()) - before)
    )
    assert len(world.seen["model"]) <= 2


@pytest.mark.parametrize("engine", [React, Graph])
def test_the_desk_assistant(world, write, capsys, engine):
    (code,) = (code for _, name, code, _ in blocks(ROOT / "docs/tools.md") if name == "desk.py")
    world.script(
        engine.call("loans", "M-0042"),
        *(engine.call("renew", f'{{"loan": "L-17", "days": {days}}}') for days in (30, 14)),
        engine.answer("L-17 is now due on January 22."),
    )
    code = code.replace("Agent(", f"Agent(engine={engine.name!r},")
    assert runpy.run_path(write("desk.py", code))["run"].grounded
    assert capsys.readouterr().out.splitlines()[1:] == ["renew {'loan': 'L-17', 'days': 14} ok"]
    assert "Two weeks at most." in str(world.seen["model"][-1].body)
