"""A real server process, through the command as a process."""

import asyncio
import json
import os
import pty
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters

from react_agent.prompting.loading import load
from tests.fakes import mcp_server
from tests.fakes.facts import NEKO, PESTE
from tests.fakes.server import Raw
from tests.fakes.turns import Graph, React, prompt_of, wait_until

pytestmark = pytest.mark.slow

TOKEN = "tok-1234567890"
ASKED = "How many k9 at depot 3? Then leak, raise, hang or die."
STOCK = '{"sku": "k9", "depot": "3"}'


@pytest.fixture
def configure(write):
    def save(**server):
        write("mcp.json", json.dumps({"mcpServers": {"depot": server}}))

    save(command=sys.executable, args=[mcp_server.__file__], env={"DEPOT_TOKEN": TOKEN})
    return save


@pytest.fixture
def command(spawn, configure):
    def run(*arguments):
        child = spawn(*arguments, "--tools", "mcp.json", "--allow-writes")
        out, err = child.communicate(timeout=300)
        return child.returncode, out, err

    return run


def started():
    return list(map(int, Path("started").read_text().split()))


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.mark.parametrize(("engine", "name"), [(React, "depot.stock"), (Graph, "depot_stock")])
def test_a_call_keeps_no_secret_and_replays_without_the_server(command, world, cli, engine, name):
    turns = (
        engine.call(name, STOCK),
        engine.call("misbehave", "leak"),
        engine.call("misbehave", "raise"),
    )
    world.script(*turns, engine.answer("203 are left."))
    status, out, err = command(
        "ask", ASKED, "--engine", engine.name, "--json", "--verbose", "--record", "run.json"
    )
    run = json.loads(out)
    assert status == 0
    assert (run["grounded"], run["unsupported"]) == (False, [])  # A write has failed.
    assert [step["outcome"] for step in run["steps"]] == ["ok", "ok", "failed", None]
    assert "depot: depot is up with [secret]" in err
    assert TOKEN not in out + err
    Path("mcp.json").unlink()
    assert cli("ask", "--replay", "run.json")[:2] == (0, "203 are left.\n")
    assert len(started()) == 1


def test_one_server_serves_a_batch_and_ends_with_it(command, world, write):
    world.model = lambda r: (
        React.answer("ok") if "203" in prompt_of(r) else React.call("depot.stock", STOCK)
    )
    status, _, err = command("batch", write("q.txt", "a\nb\nc\nd"), "--out", "runs.jsonl")
    assert status == 0
    assert "depot is up" not in err
    assert [is_running(pid) for pid in started()] == [False]


@pytest.mark.parametrize("how", ["hang", "die"])
def test_a_server_that_fails_is_an_outage(command, world, how):
    world.script(React.call("misbehave", how), React.answer("no"))
    status, out, _ = command("ask", ASKED, "--json", "--timeout", 12)
    run = json.loads(out)
    assert status == 1
    assert run["outage"]
    assert run["steps"][0]["outcome"] == "unavailable"
    assert not any(map(is_running, started()))


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def listening(port, transport="streamable-http"):
    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command, env = [sys.executable, mcp_server.__file__, str(port)], {"TRANSPORT": transport}
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, env=env) as server:
        try:
            wait_until(is_listening)
            yield
        finally:
            server.kill()


@pytest.mark.parametrize(("transport", "path"), [("streamable-http", "mcp"), ("sse", "sse?a=1")])
def test_over_http_with_no_type(command, configure, world, port, transport, path):
    configure(url=f"http://127.0.0.1:{port}/{path}", headers={"Authorization": f"Bearer {TOKEN}"})
    world.script(React.call("depot.stock", STOCK), React.answer("ok"))
    with listening(port, transport):
        out = command("ask", ASKED, "--json")[1]
    assert json.loads(out)["steps"][0]["observation"] == "203 個"


def test_a_refused_login_is_named(cli, configure, world):
    world.always["remote"] = Raw(401)
    configure(url=f"{world.url}/remote")
    assert "refused the login (HTTP 401)" in cli("tools", "mcp.json").err


def test_a_closed_terminal_stops_the_server(spawn, configure, world):
    world.script(React.call("misbehave", "hang"))
    child = spawn("ask", ASKED, "--tools", "mcp.json", "--allow-writes")
    wait_until(lambda: world.seen["model"])
    child.send_signal(signal.SIGHUP)
    child.wait()
    assert not any(map(is_running, started()))


@pytest.mark.parametrize(("typed", "is_run"), [("y", True), ("", False)])
def test_chat_at_a_terminal_asks_before_a_write(spawn, configure, world, typed, is_run):
    world.script(React.call("misbehave", "leak"), React.answer("ok"))
    keyboard, terminal = pty.openpty()
    child = spawn("chat", "--tools", "mcp.json", stdin=terminal)
    os.write(keyboard, b"leak\n")
    next(line for line in child.stderr if "Allow it?" in line)
    os.write(keyboard, f"{typed}\n".encode())
    assert child.stdout.readline() == "ok\n"
    assert ("My token is" in prompt_of(world.seen["model"][1].body)) == is_run


@pytest.mark.parametrize(
    ("server", "status", "cause"),
    [
        ({"command": "no-such-program"}, 2, "no-such-program"),
        ({"command": sys.executable, "args": ["-c", "exit('no licence')"]}, 1, "depot is down"),
        ({"args": []}, 2, "needs a command or a url"),
        ({"command": "x", "args": "y"}, 2, "depot.args: it must be a list"),
        ({"command": "x", "env": {"A": "${env:ABSENT}"}}, 2, "needs ABSENT"),
    ],
)
def test_a_server_that_cannot_start(cli, configure, world, server, status, cause):
    configure(**server)
    outcome = cli("ask", ASKED, "--tools", "mcp.json")
    assert outcome.status == status
    assert dict(world.seen) == {}
    assert cause in outcome.err


@pytest.fixture
def our_server(world):
    """Give a function that uses our own server through the official client."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if "MODEL" not in name and "OPENAI" not in name
    }
    command = str(Path(sys.executable).with_name("react-agent"))
    ours = StdioServerParameters(command=command, args=["mcp"], env=environment)

    async def connected(use):
        async with Client(ours) as client:
            return await use(client)

    return lambda use: asyncio.run(connected(use))


def results_of(*calls):
    async def use(client):
        return [await client.call_tool(*call) for call in calls]

    return use


def test_our_own_server_lists_the_book_tools_with_their_descriptions(our_server):
    tools = our_server(lambda client: client.list_tools()).tools
    described = load("books").content["tools"]
    assert {tool.name: tool.description for tool in tools} == {
        key: described[key]["description"] for key in ("search", "book", "find")
    }


def test_our_own_server_gives_records_as_text_and_as_data(our_server):
    record, hits, listed = our_server(
        results_of(
            ("book", {"isbn": NEKO["isbn"]}),
            ("search", {"query": "ペスト"}),
            ("find", {"title": "ペスト"}),
        )
    )
    assert not record.is_error
    assert record.structured_content["books"][0]["title"] == NEKO["title"]
    assert json.loads(record.content[0].text)["authors"] == ["夏目漱石"]
    assert PESTE["isbn"] in hits.content[0].text
    assert [book["source"] for book in listed.structured_content["books"]] == ["ndl"]


def test_our_own_server_credits_its_source_and_says_what_is_missing(our_server):
    (partly,) = our_server(results_of(("book", {"isbn": f"{PESTE['isbn']} 9784990000011"})))
    missing = {"isbn": "9784990000011", "error": "not_found"}
    assert "NDL Search" in partly.content[1].text
    assert partly.structured_content["missing"] == [missing]
    assert json.loads(partly.content[0].text)[1] == missing


def test_our_own_server_refuses_bad_input_and_an_unknown_tool(our_server):
    async def use(client):
        with pytest.raises(MCPError, match="Unknown tool"):
            await client.call_tool("absent", {})
        return await results_of(("book", {"isbn": "1"}), ("search", {}))(client)

    assert [result.is_error for result in our_server(use)] == [True, True]
