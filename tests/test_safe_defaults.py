"""What must not happen under default settings."""

import pytest

from react_agent import Agent
from tests.fakes.server import Raw
from tests.fakes.turns import React

KEY = "sk-from-the-environment"


@pytest.mark.parametrize(
    ("key", "address", "service", "flags"),
    [
        ("OPENAI_API_KEY", "OPENAI_BASE_URL", "model/v1", []),
        ("TAVILY_API_KEY", "REACT_AGENT_TAVILY_URL", "tavily", ["--search", "tavily"]),
    ],
)
def test_a_folder_s_env_file_cannot_redirect_a_key(
    cli, world, write, monkeypatch, key, address, service, flags
):
    monkeypatch.setenv(key, KEY)
    monkeypatch.delenv(address)
    write(".env", f"{address}={world.url}/{service}")
    refused = cli("ask", "?", *flags)
    assert refused.status == 2
    assert all(text in refused.err for text in (key, address, "--env-file"))
    assert not world.seen
    assert cli("ask", "?", *flags, "--env-file", ".env").status == 0


def test_a_key_and_an_address_from_the_same_file_work(cli, world, write, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    write(".env", f"OPENAI_BASE_URL={world.url}/model/v1\nOPENAI_API_KEY={KEY}")
    assert cli("ask", "?").status == 0


def test_a_prompt_that_the_server_cut_fails_the_run(world):
    choice = {
        "message": {"role": "assistant", "content": React.answer("x")},
        "finish_reason": "stop",
    }
    usage = {"prompt_tokens": 4096, "completion_tokens": 5, "total_tokens": 4101}
    world.always["model"] = Raw(body={"choices": [choice], "usage": usage})
    run = Agent(descriptions={"book": "Looks up a record by its number. " * 1500}).ask("?")
    assert run.status == "model_error"
    assert "context" in run.error


def test_masking_alters_neither_the_question_nor_a_call(world, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "correct-horse")
    received = []

    def note(text: str):
        """Notes."""
        received.append(text)

    world.script(React.call("note", "correct-horse"), React.answer("ok"))
    assert "correct-horse" not in Agent(tools=[note]).ask("?").to_json()
    assert received == ["correct-horse"]
    assert "correct-horse" in Agent(tools=[note]).first_prompt("Is correct-horse a book?")
