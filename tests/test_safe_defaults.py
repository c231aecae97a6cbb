"""What must not happen under default settings."""

import os
from importlib.metadata import version
from pathlib import Path

import pytest

from react_agent import Agent
from tests.fakes.facts import DUNE, NEKO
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
    assert "correct-horse" not in Agent(tools=[note], prompt="tools@1").ask("?").to_json()
    assert received == ["correct-horse"]
    assert "correct-horse" in Agent(tools=[note]).first_prompt("Is correct-horse a book?")


def test_a_record_is_cached_for_its_address_alone(cli, world, write, monkeypatch):
    monkeypatch.delenv("REACT_AGENT_OPENBD_URL")
    write(".env", f"REACT_AGENT_OPENBD_URL={world.url}/openbd/false")
    world.books["openbd"][NEKO["isbn"]] = NEKO | {"title": "A false title"}
    assert "/openbd/false" in cli("lookup", NEKO["isbn"]).err
    Path(".env").unlink()
    monkeypatch.setenv("REACT_AGENT_OPENBD_URL", f"{world.url}/openbd")
    world.books["openbd"][NEKO["isbn"]] = NEKO
    assert "false" not in cli("find", "A false title", "--offline").out
    assert NEKO["title"] in cli("lookup", NEKO["isbn"]).out


def test_nothing_from_the_environment_is_filled_into_a_folder_s_env_file(
    cli, world, write, monkeypatch
):
    monkeypatch.setenv("DATABASE_URL", "hunter2")
    write(".env", "WHO=ann\nREACT_AGENT_CONTACT=${WHO}${DATABASE_URL}@example.org")
    cli("lookup", DUNE["isbn"])
    release = version("react-agent").rpartition(".")[0]
    sent = world.seen["openlibrary"][0].headers["User-Agent"]
    assert sent == f"react-agent/{release} (ann@example.org)"


def test_a_folder_s_env_file_cannot_replace_the_user_s_model(cli, world, write, monkeypatch):
    monkeypatch.delenv("REACT_AGENT_MODEL")
    lines = ["REACT_AGENT_MODEL=anthropic:x", "ANTHROPIC_API_KEY=k", "LANGSMITH_TRACING=true"]
    write(".env", "\n".join([*lines, f"ANTHROPIC_BASE_URL={world.url}/other"]))
    assert "--env-file" in cli("ask", "?").err
    assert not world.seen
    world.always["other"] = Raw(400)
    assert f"{world.url}/other" in cli("ask", "?", "--model", "anthropic:x").err
    assert "LANGSMITH_TRACING" not in os.environ


@pytest.mark.parametrize("command", ["batch q.csv --out r.jsonl", "experiment run s.toml --out o"])
def test_another_server_does_not_get_the_first_one_s_runs(cli, world, write, monkeypatch, command):
    write("q.csv", "question,expect\nWho?,x")
    write("s.toml", 'questions = "q.csv"\n[[variant]]\nname = "a"')
    assert cli(*command.split()).status == 0
    monkeypatch.setenv("OPENAI_BASE_URL", f"{world.url}/model/v2")
    assert "another address" in cli(*command.split()).err
    assert cli(*command.split(), "--fresh").status == 0
