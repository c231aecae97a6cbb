"""Anthropic's own protocol, over HTTP."""

import pytest

from react_agent import Agent
from tests.fakes.facts import NEKO
from tests.fakes.server import Raw
from tests.fakes.turns import ANSWER, QUESTION, Graph, React


def ask(engine):
    return Agent("anthropic:claude-sonnet-5-5", engine=engine.name).ask(QUESTION)


@pytest.fixture
def claude(world, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key-for-claude")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{world.url}/model")

    def message(ending, *content):
        usage = {"input_tokens": 1, "output_tokens": 1}
        return Raw(
            body={
                "id": "m",
                "type": "message",
                "role": "assistant",
                "model": "m",
                "content": content,
                "stop_reason": ending,
                "usage": usage,
            }
        )

    return message


@pytest.mark.parametrize("engine", [React, Graph], ids=lambda engine: engine.name)
@pytest.mark.parametrize("ending", ["max_tokens", "refusal", "model_context_window_exceeded"])
def test_claude_s_endings_and_its_temperature(world, claude, engine, ending):
    texts = ({"type": "text", "text": engine.answer(text)} for text in ("half", "whole"))
    world.script(*map(claude, (ending, "end_turn"), texts))
    assert ask(engine).answer == "whole"
    assert "temperature" not in world.seen["model"][0].body


def test_claude_gets_its_signed_thinking_back(world, claude):
    blocks = [
        {"type": "thinking", "thinking": "hm", "signature": "sig"},
        {"type": "tool_use", "id": "c1", "name": "book", "input": {"isbn": NEKO["isbn"]}},
    ]
    world.script(claude("tool_use", *blocks), claude("end_turn", {"type": "text", "text": ANSWER}))
    assert ask(Graph).grounded
    assert world.seen["model"][1].body["messages"][1]["content"] == blocks
