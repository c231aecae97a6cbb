import json
import re
import threading

import pytest
from langchain_core.language_models import FakeListChatModel

from react_agent import Agent, Tool, UsageError
from tests.fakes.facts import NEKO
from tests.fakes.replies import api_error
from tests.fakes.server import Raw


def test_calls_run_side_by_side_and_fail_alone(world):
    together = threading.Barrier(2, timeout=60)

    def meet(text):
        """Meets."""
        together.wait()
        return 1 / int(text)

    calls = [("meet", {"input": "0"}), ("meet", {"input": "2"}), ("absent", {}), ("meet", "{oops")]
    world.script(calls, "ok")
    run = Agent(engine="graph", tools=[Tool(meet, effect="reads")]).ask("0 and 2?")
    assert [step.outcome for step in run.steps] == ["failed", "ok", None, None, None]
    _, _, reply, *results = world.seen["model"][1].body["messages"]
    assert [call["id"] for call in reply["tool_calls"]] == [r["tool_call_id"] for r in results]
    assert results[1]["content"] == "0.5"
    assert Agent(engine="graph", tools=[meet]).replay(run) == run


def test_names_are_made_valid_for_the_api(world, write):
    prompt = write("mine.toml", 'extends = "legacy@1"\n[tools.search]\nname = "検索"')
    world.script([("get_book_information", {"isbn": NEKO["isbn"]})], "ok")
    run = Agent(engine="graph", prompt=prompt).ask("?")
    names = [tool["function"]["name"] for tool in world.seen["model"][0].body["tools"]]
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in names)
    assert run.books[0].title == NEKO["title"]


def test_azure(world, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", f"{world.url}/model")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
    monkeypatch.setenv("OPENAI_API_VERSION", "2026-01-01")
    world.script([("book", {"isbn": NEKO["isbn"]})], "夏目漱石")
    assert Agent("azure_openai:mine", engine="graph").ask("?").grounded
    request = world.seen["model"][0]
    assert request.path == "/model/openai/deployments/mine/chat/completions"
    assert request.headers["api-key"] == "azure-key"
    assert request.query == {"api-version": "2026-01-01"}


@pytest.mark.parametrize("model", ["completion:x", FakeListChatModel(responses=["x"])])
def test_a_model_that_cannot_call_tools(model):
    with pytest.raises(UsageError, match="cannot call tools"):
        Agent(model, engine="graph").ask("?")


def test_a_server_that_refuses_tools(world):
    world.script(Raw(400, api_error("gemma does not support tools")))
    assert "--engine react" in Agent(engine="graph").ask("?").error


def test_dumps(cli):
    sent = json.loads(cli("dump-prompt", "猫", "--engine", "graph").out)
    assert [message["role"] for message in sent["messages"]] == ["system", "user"]
    assert "tools --> model" in cli("dump-prompt", "--engine", "graph", "--mermaid").out
