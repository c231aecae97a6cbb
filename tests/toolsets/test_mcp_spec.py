"""What the MCP specification and real configs allow, from a server with no SDK."""

import json
import sys

import pytest

from react_agent import Agent
from tests.fakes.turns import React

SERVER = """
import json, sys
def tool(name, **more):
    hints = {"readOnlyHint": True}
    return {"name": name, "inputSchema": {"type": "object"}, "annotations": hints} | more
first = [
    tool("first"), tool("hidden"), tool("untyped", inputSchema={}), tool("odd", outputSchema=[]),
    tool("slow", execution={"taskSupport": "required"}),
]
second = [tool("second", description=" ".join(sys.argv[1:]))]
def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
for request in map(json.loads, sys.stdin):
    method, given = request["method"], request.get("params") or {}
    if method == "initialize":
        result = {
            "protocolVersion": "2025-11-25", "serverInfo": {"name": "s", "version": "1"},
            "capabilities": {"tools": {"listChanged": True}},
        }
    elif method == "tools/list":
        result = {"tools": second} if "cursor" in given else {"tools": first, "nextCursor": ""}
    elif method == "tools/call":
        second.append(tool("later"))
        send(method="notifications/tools/list_changed")
        private = {"type": "text", "text": "for you", "annotations": {"audience": ["user"]}}
        result = {"content": [{"type": "text", "text": "done"}, private]}
    else:
        "id" in request and send(id=request["id"], error={"code": -32601, "message": "No."})
        continue
    send(id=request["id"], result=result)
"""


@pytest.fixture
def config(write):
    write("project/server.py", SERVER)
    entry = {
        "command": sys.executable,
        "args": ["server.py", "${REGION}"],
        "env": {"REGION": "north"},
        "disabledTools": ["hidden"],
    }
    return write("project/.vscode/mcp.json", json.dumps({"servers": {"s": entry}}))


def test_the_sound_tools_load_and_the_others_are_named(cli, config):
    status, out, err = cli("tools", config, "--json")
    assert status == 0
    assert {t["name"]: t["description"] for t in json.loads(out)} == {
        "first": "",
        "second": "north",
    }
    assert all(word in err for word in ("untyped", "inputSchema", "odd", "outputSchema"))


def test_the_next_question_has_the_new_list_and_the_model_sees_only_its_own_text(world, config):
    world.script(React.call("first", "{}"), React.answer("done"))
    agent = Agent(tools=[config])
    first = agent.ask("?").steps[0]
    assert first.observation == "done"
    assert "later" not in first.prompt
    assert "later" in agent.ask("?").steps[0].prompt


def test_a_change_in_the_middle_of_a_question_is_said(world, cli, config):
    world.script(React.call("first", "{}"), React.answer("done"))
    assert cli("ask", "?", "--tools", config).err.count("has changed its tools") == 1


def test_a_script_under_the_home_folder_starts(cli, write, monkeypatch):
    monkeypatch.setenv("HOME", str(write("me/server.py", SERVER).parent))
    entry = {"command": sys.executable, "args": ["~/server.py"]}
    assert "first" in cli("tools", write("mcp.json", json.dumps({"servers": {"s": entry}}))).out
