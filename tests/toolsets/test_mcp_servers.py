"""MCP servers and their configs as people have them."""

import json
import sys
from pathlib import Path

import pytest

from react_agent import Agent, UsageError, run_experiment
from tests.fakes import raw_mcp
from tests.fakes.calling import load
from tests.fakes.server import Raw
from tests.fakes.turns import Graph, React

SERVER = {"command": sys.executable, "args": [raw_mcp.__file__]}


@pytest.fixture
def config(write):
    def save(name="mcp.json", **servers):
        return write(name, json.dumps({"mcpServers": servers or {"raw": SERVER}}))

    return save


def run_calls(world, path, *calls, question="?"):
    world.script(*(React.call(*call) for call in calls), React.answer("ok"))
    return Agent(tools=[path], read_only=True).ask(question)


def data_of(step):
    return json.loads(step.observation.removeprefix("Done.\n"))


@pytest.mark.parametrize("engine", ["react", "graph"])
def test_every_description_reaches_the_model_and_can_be_varied_alone(config, engine):
    prompt = Agent(tools=[config()], engine=engine).first_prompt("?")
    for text in ("Does search.", "The region to look in.", "In cm.", "Search first."):
        assert text in prompt
    varied = Agent(tools=[config()], engine=engine, descriptions={"echo/filter/size": "In mm."})
    assert varied.first_prompt("?") == prompt.replace("In cm.", "In mm.")


def test_a_released_set_refuses_a_description_that_it_would_not_show(config):
    with pytest.raises(UsageError, match="nested field"):
        Agent(tools=[config()], prompt="books@2", descriptions={"echo/filter/size": "In mm."})


def test_bare_schemas_are_listed_as_the_live_tools_are(config, cli, write):
    write("bare.json", cli("tools", config(), "--json").out)
    live = cli("dump-prompt", "?", "--tools", config()).out
    without_instructions = live.replace("\n\nAbout the tools of raw: Search first.", "")
    assert cli("dump-prompt", "?", "--tools", "bare.json").out == without_instructions


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ([], "search echo status crash write_file"),
        (["--read-only"], "search echo status crash"),
        (["--only", "s*,echo", "--skip", "status"], "search echo"),
    ],
)
def test_tools_are_listed_across_an_empty_page_and_narrowed(config, cli, flags, names):
    listed = cli("tools", config(), "--json", *flags)
    assert [tool["name"] for tool in json.loads(listed.out)] == names.split()
    assert "The tool broken of the MCP server raw" in listed.err


def test_a_pattern_that_fits_nothing_is_refused_with_the_choices(config, cli):
    refused = cli("tools", config(), "--only", "serch")
    assert refused.status == 2
    assert "Choose from: search, echo" in refused.err


def test_a_script_must_say_whether_tools_may_write(config, cli, world):
    refused = cli("ask", "?", "--tools", config())
    assert refused.status == 2
    assert all(text in refused.err for text in ("write_file", "--read-only", "--allow-writes"))
    assert not world.seen


def test_clashing_names_get_a_prefix_and_a_dead_server_takes_no_other(config, cli):
    path = config(a=SERVER, b=SERVER, dead={"command": "no-such-program"})
    listed = cli("tools", path, "search", "--json", "--only", "*search")
    assert [tool["name"] for tool in json.loads(listed.out)] == ["a_search", "b_search", "search"]
    assert "dead cannot start" in listed.err


@pytest.mark.parametrize(
    ("tool", "text", "given"),
    [
        ("search", "{}", {}),
        ("search", '{"region": null}', {}),
        ("search", "us-east-1", {"region": "us-east-1"}),
        ("echo", '{"note": null, "region": null}', {"note": None}),
    ],
)
def test_a_call_arrives_as_the_model_made_it(config, world, tool, text, given):
    path = config(raw=SERVER | {"env": {"REGION": "us-east-1"}})
    (step, _) = run_calls(world, path, (tool, text)).steps
    assert data_of(step)["given"] == given
    assert data_of(step)["REGION"] == "us-east-1"


def test_the_wrong_name_for_a_lone_argument_is_pointed_out(config, world):
    assert run_calls(world, config(), ("search", '{"place": "x"}')).steps[0].outcome == "invalid"


def test_an_error_is_a_failed_call_and_the_server_keeps_its_state(config, world):
    run = run_calls(world, config(), ("crash", "{}"), ("status", "{}"))
    assert run.steps[0].outcome == "failed"
    assert data_of(run.steps[1])["calls"] == 2
    assert not run.outage


def test_a_read_only_tool_may_be_polled_until_it_repeats_itself(config, world):
    run = run_calls(world, config(), *[("status", "{}")] * 4)
    assert [step.error for step in run.steps[:4]] == [None, None, None, "repeated_action"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["--header", "Authorization: Bearer hunter2hunter2"],
        ["--header", "X-Api-Key: hunter2hunter2"],
        ["--token=hunter2hunter2"],
        ["--password", "hunter2hunter2"],
        ["postgres://me:hunter2hunter2@db/shop"],
        ["${GITHUB_PAT}"],
    ],
)
def test_a_secret_in_the_arguments_is_masked(config, world, monkeypatch, arguments):
    if "${GITHUB_PAT}" in arguments:
        monkeypatch.setenv("GITHUB_PAT", "hunter2hunter2")
    path = config(raw=SERVER | {"args": [*SERVER["args"], *arguments]})
    run = run_calls(world, path, ("crash", "{}"))
    assert "[secret]" in run.steps[0].observation
    assert "hunter2" not in run.to_json()


def test_a_server_gets_the_proxy_and_no_key(config, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:9")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    text = load([config()])["status"].run({}).text
    assert '"HTTPS_PROXY": "http://127.0.0.1:9", "OPENAI_API_KEY": null' in text


def test_vs_code_s_config_with_comments_and_variables(write, tmp_path):
    server = json.dumps(SERVER | {"env": {"REGION": "${workspaceFolder}/${ABSENT:-eu}"}})
    path = write(".vscode/mcp.json", f'{{\n// Ours.\n"servers": {{"raw": {server},}},\n}}')
    assert f'"REGION": "{tmp_path}/eu"' in load([path])["status"].run({}).text


def test_a_saved_reply_to_tools_list_loads(write):
    reply = raw_mcp.reply_to({"id": 1, "method": "tools/list"})
    assert list(load([write("list.json", json.dumps(reply))])) == ["search"]


def test_a_session_that_the_server_forgot_is_begun_again(config, world):
    sessions = ["first"]

    def serve(seen):
        if seen.headers.get("Mcp-Session-Id", sessions[-1]) != sessions[-1]:
            return Raw(404)
        if "id" not in seen.body:
            return Raw(202 if seen.method == "POST" else 405)
        return Raw(body=raw_mcp.reply_to(seen.body), headers={"Mcp-Session-Id": sessions[-1]})

    world.always["remote"] = serve
    status = load([config(raw={"url": f"{world.url}/remote"})])["status"]
    sessions.append("second")
    assert status.run({}).outcome == "ok"


def test_servers_that_differ_only_in_env_share_no_results(config, world):
    world.model = lambda request: (
        Graph.answer(request["messages"][-1]["content"])
        if request["messages"][-1]["role"] == "tool"
        else Graph.call("status", "{}")
    )
    variants = {
        region: {"tools": [config(f"{region}.json", raw=SERVER | {"env": {"REGION": region}})]}
        for region in ("north", "south")
    }
    summary = run_experiment(
        out=Path("out"),
        questions=[{"question": "?", "expect": "south"}],
        variants=variants,
        base={"read_only": True, "engine": "graph"},
    )
    assert [variant["accuracy"] for variant in summary["variants"]] == [0, 1]
