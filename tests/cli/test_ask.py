import json
import subprocess
import sys
from importlib.metadata import version

import pytest

from react_agent.support import errors
from tests.fakes.facts import NEKO
from tests.fakes.server import Raw
from tests.fakes.turns import ANSWER, LOOK_UP, QUESTION, React, librarian


@pytest.fixture(autouse=True)
def model(world):
    world.model = librarian


def test_stdout_holds_only_the_answer(cli):
    status, out, err = cli("ask", "-", "--verbose", stdin=f"{QUESTION}\n")
    assert status == 0
    assert out == f"{ANSWER}\n"
    assert "Action: book\n" in err
    assert "Observation: {" in err


def test_a_process_is_quiet_and_speaks_utf_8_in_any_locale(spawn, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    for name in ("GOOGLE_API_KEY", "GOOGLE_CSE_ID"):
        monkeypatch.setenv(name, "x")
    assert spawn("ask", QUESTION, "--search", "google").communicate() == (f"{ANSWER}\n", "")


def test_an_unsupported_claim_is_pointed_out(cli, world):
    world.script(React.call(*LOOK_UP), React.answer("夏目漱石、1905年。\x1b]0;x\a"))
    status, out, err = cli("ask", QUESTION)
    assert status == 0
    assert err == "Warning, not found in any record: 1905\n"
    assert "\x1b" not in out


def test_a_run_that_is_not_answered_exits_1(cli):
    status, out, err = cli("ask", QUESTION, "--max-steps", 1)
    assert status == 1
    assert out == f"{ANSWER}\n"
    assert "step_limit" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((" ",), "empty"),
        (("あ" * 4001,), "too long"),
        (("?", "--model", "gpt"), "Unknown model"),
        (("?", "--tools", "bok"), "Did you mean 'book'"),
        (("?", "--prompt", "books@9"), "Unknown prompt set"),
        (("?", "--engine", "grph"), "Did you mean 'graph'"),
        (("?", "--search", "google"), "GOOGLE_API_KEY"),
        (("?", "--guide"), "takes a grammar"),
        (("?", "--timeout", "0"), "timeout"),
        (("?", "--env-file", "absent"), "no settings file"),
        (("?", "--from-step", "2"), "--replay"),
        (("--replay", "notes.txt"), "is not a recording"),
        (("?", "--record", "notes.txt"), "was not written by this command"),
    ],
)
def test_wrong_usage_gets_one_line(cli, world, write, arguments, cause):
    write("notes.txt", "mine")
    status, out, err = cli("ask", *arguments)
    assert status == 2
    assert out == ""
    assert err.count("\n") == 1
    assert dict(world.seen) == {}
    assert cause in err


def test_a_missing_extra_gives_the_line_that_installs_it(cli, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    status, _, err = cli("ask", "?", "--model", "local")
    assert status == 2
    assert 'pip install ".[local]"' in err


@pytest.mark.parametrize("key", ["sk-abcdefgh”", "sk-abcd\nefgh", "“sk-abcdefgh"])
def test_a_key_with_a_stray_character_is_named(cli, world, monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    status, _, err = cli("ask", "?")
    assert status == 2
    assert dict(world.seen) == {}
    assert "OPENAI_API_KEY" in err
    assert "abcd" not in err


def test_the_version(cli):
    assert cli("--version")[:2] == (0, f"react-agent {version('react-agent')}\n")


def test_a_flag_beats_the_environment_which_beats_the_file(cli, write, monkeypatch):
    def model(*options):
        return json.loads(cli("ask", QUESTION, "--json", *options).out)["model"]

    write(".env", "REACT_AGENT_MODEL=openai:file\r\n", "utf-8-sig")
    assert model("--model", "openai:flag") == "openai:flag"
    assert model() == "openai:stand-in"
    monkeypatch.delenv("REACT_AGENT_MODEL")
    assert model() == "openai:file"


def test_record_replay_and_go_on(cli, world, write, monkeypatch):
    recorded = cli("ask", QUESTION, "--json", "--record", "run.json", "--tools", "book,math").out
    write("mine.toml", 'extends = "books"\ntools.book.description = "Changed."')
    changed = ("--replay", "run.json", "--prompt", "mine.toml")

    status, _, err = cli("ask", *changed)
    assert status == 1
    assert "+book: Changed." in err
    dumped = cli("dump-prompt", *changed, "--from-step", 2).out
    retried = json.loads(cli("ask", *changed, "--from-step", 2, "--json").out)
    assert retried["steps"][1]["prompt"] == dumped

    world.seen.clear()
    monkeypatch.delenv("REACT_AGENT_MODEL")
    assert cli("ask", "--replay", "run.json", "--json") == (0, recorded, "")
    assert not world.seen


def test_a_line_of_a_batch_is_a_recording(cli, write):
    cli("batch", write("q.txt", f"first\n{QUESTION}"), "--out", "runs.jsonl")
    assert cli("ask", QUESTION, "--replay", "runs.jsonl").out == f"{ANSWER}\n"


def test_doctor_fails_a_search_that_finds_nothing(cli):
    status, out, _ = cli("doctor", "--search", "searxng")
    assert status == 1
    assert "FAIL  Search: searxng: It found nothing" in out


def test_doctor_tries_each_service(cli, world):
    world.books["ndl"][NEKO["isbn"]] = NEKO
    status, out, _ = cli("doctor")
    assert status == 0
    assert out.count("ok  ") == 5
    world.always["openbd"] = Raw(503)
    status, out, _ = cli("doctor")
    assert status == 1
    assert "FAIL  Records: openBD" in out


@pytest.mark.parametrize(
    "arguments",
    [["--help"], ["dump-prompt", "?", "--prompt", "legacy"], ["lookup", "9784003101018"]],
)
def test_quick_commands_load_nothing_heavy(arguments):
    code = f"""
import sys, react_agent.cli.main
assert react_agent.cli.main.run({arguments}) == 0
heavy = ("langchain", "langgraph", "openpyxl", "pydantic", "scipy", "janome", "mcp")
sys.exit(" ".join(name for name in sys.modules if name.startswith(heavy)) or 0)"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr == b""
