import json
import shutil
import socket
import subprocess
from contextlib import suppress

import pytest
import requests

from react_agent import Agent, Tool, UsageError
from react_agent.core.model import Completion, Grammar, Move, Request
from react_agent.models import embedded
from react_agent.models.embedded import convert, hub, lark, weights
from react_agent.support.threads import Deadline
from tests.fakes.facts import NEKO
from tests.fakes.turns import ANSWER, QUESTION, React, wait_until

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def asked(monkeypatch):
    """The requests that a scripted model gets in the embedded one's place."""

    def run(*turns, history=(), question=QUESTION, **options):
        requests, replies = [], iter(turns)

        class Scripted:
            context = None

            def complete(self, request):
                requests.append(request)
                return Completion(next(replies))

        monkeypatch.setattr(embedded, "load_embedded", lambda *_: Scripted())
        return Agent("local", **options).ask(question, history=history), requests

    return run


def test_the_grammar_offers_what_has_been_seen_and_no_repeat(asked):
    turns = React.call("search", "猫"), React.call("book", NEKO["isbn"]), React.answer(ANSWER)
    run, (first, second, third) = asked(*turns)
    assert [(move.name, move.inputs) for move in first.grammar.moves] == [
        ("search", None),
        ("book", [NEKO["isbn"]]),
    ]
    assert second.grammar.moves[0].done == ["猫"]
    assert [move.name for move in third.grammar.moves] == ["search"]
    assert "夏目漱石" in third.grammar.whole and "夏目漱石" not in second.grammar.whole
    _, (follow_up,) = asked(React.answer("x"), history=[run], question="出版社は？")
    assert (follow_up.grammar.moves[1].inputs, "岩波書店" in follow_up.grammar.whole) == (
        [NEKO["isbn"]],
        True,
    )
    assert asked(React.answer("x"), guide=False)[1][0].grammar is None


def test_a_user_s_inputs_and_values_take_part(asked):
    def shelf(isbn):
        """Shelves."""
        return "二階の奥"

    guided = Tool(
        shelf, lambda seen: ["a", "b"], lambda seen: {"shelf": "二階"} if seen.steps else {}
    )
    _, (_, second) = asked(React.call("shelf", "a"), React.answer("二階"), tools=[guided])
    assert (second.grammar.moves[0].inputs, "二階" in second.grammar.whole) == (["b"], True)
    assert "二階の奥" not in second.grammar.quotable
    assert (
        "二階の奥"
        in asked(React.call("shelf", "a"), React.answer("x"), tools=[shelf])[1][1].grammar.quotable
    )


@pytest.mark.parametrize(("prompt", "count"), [("books-local", 4 + 2 * 26), ("books", 4)])
def test_the_turns_are_the_prompt_cut_at_the_loop_s_lines(asked, prompt, count):
    _, (_, second) = asked(
        React.call("search", "猫"), React.answer("x"), prompt=prompt, question="a\nThought: b"
    )
    assert "".join("".join(second.turns).split()) == "".join(second.prompt.split())
    assert (len(second.turns), second.turns[-1]) == (count, "Thought:")


@pytest.mark.parametrize(
    ("wanted", "files"),
    [
        ("", ["m-Q4_K_M.gguf"]),
        ("q8_0", ["m-Q8_0.gguf"]),
        ("m-Q8_0.gguf", ["m-Q8_0.gguf"]),
        ("F16", ["big/m-F16-00001-of-00002.gguf", "big/m-F16-00002-of-00002.gguf"]),
    ],
)
def test_one_gguf_file_of_a_repository(wanted, files):
    names = [
        "m-Q8_0.gguf",
        "m-Q4_K_M.gguf",
        "mmproj-F16.gguf",
        "big/m-F16-00002-of-00002.gguf",
        "big/m-F16-00001-of-00002.gguf",
    ]
    assert hub.one_gguf(names, wanted, "x") == files
    with pytest.raises(UsageError, match=r"m-Q8_0\.gguf"):
        hub.one_gguf(names, "Q2", "x")


def test_a_failed_conversion_leaves_nothing_behind(tmp_path):
    source, models = tmp_path / "empty", tmp_path / "models"
    source.mkdir()
    with pytest.raises(UsageError, match="Cannot quantise"):
        weights.prepared(str(source), models)
    assert {path.suffix for path in models.iterdir()} <= {".lock"}


@pytest.mark.parametrize(("name", "cause"), [("bad.gguf", "Check "), ("absent.gguf", "no file")])
def test_a_damaged_or_missing_file_is_named(cli, write, name, cause):
    write("bad.gguf", "GGUF")
    status, _, err = cli("ask", "Who?", "--model", f"local:{name}")
    assert status == 2 and cause in err and name in err


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return weights.prepared(SMALL, tmp_path_factory.getbasetemp() / "models")


@pytest.mark.real_model
def test_a_real_model_s_start_is_read_once_and_a_timeout_breaks_nothing(spawn, small):
    def ask(*options):
        fixed = "--model", f"local:{small}", "--prompt", "books", "--max-steps", 1, "--json"
        out, err = spawn("ask", QUESTION, *fixed, *options).communicate()
        return json.loads(out), "fixed start" in err

    (late, was_read), (run, was_read_again) = ask("--timeout", 0.01), ask("--timeout", 1800)
    assert (late["status"], was_read, was_read_again) == ("timeout", True, False)
    assert run["usage"]["output_tokens"] and run["steps"][0]["error"] in (None, "truncated")


@pytest.mark.real_model
def test_the_real_runtime_holds_a_call_to_its_arguments_and_to_no_repeat(small):
    model = embedded.load_embedded(str(small), small.parent, None)
    shape = {
        "properties": {"up": {"type": "boolean"}, "unit": {"enum": ["km"]}},
        "required": ["up", "unit"],
    }
    done = []
    for _ in range(2):
        grammar = lark.react_step(Grammar([Move("go", shape, None, None, done)], [], []))
        # Left to itself, a model this small would not get past its thought.
        forced = grammar.replace('" " PROSE "\\n"', '" Go.\\n"').replace(
            ' | "Final Answer: " PROSE', ""
        )
        text = model._generate(Request("", Deadline(600), turns=["Go.", "Thought:"]), forced).text
        done.append(text.partition("Action Input: ")[2].strip())
    assert sorted(done) == ['{"up": false, "unit": "km"}', '{"up": true, "unit": "km"}']


@pytest.mark.real_model
def test_one_request_can_follow_another_at_once(small):
    model = embedded.load_embedded(str(small), small.parent, None)
    request = Request("", Deadline(600), turns=["Go.", "Thought:"])
    assert {model._generate(request, 'start: " a"').text for _ in range(30)} == {" a"}


@pytest.mark.real_model
def test_a_checkpoint_that_we_cannot_convert_runs_on_mistral_rs(monkeypatch):
    monkeypatch.setattr(convert, "can_convert", lambda folder: False)
    run = Agent(f"local:{SMALL}", prompt="books@1", first_call=True, timeout=1800).ask(QUESTION)
    assert run.usage.output_tokens and run.steps[0].error in (None, "truncated")


@pytest.fixture(scope="module")
def server(small):
    """llama.cpp's own server, as a user would start it."""
    if not (program := shutil.which("llama-server")):
        pytest.skip("needs llama-server")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def is_ready():
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/health").ok

    command = [
        program,
        "-m",
        small,
        "--port",
        str(port),
        "--jinja",
        "-n",
        "40",
        "-c",
        "2048",
        "-t",
        "1",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            wait_until(is_ready)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            child.kill()


@pytest.mark.real_model
@pytest.mark.parametrize(
    ("model", "engine"), [("openai", "react"), ("openai", "graph"), ("completion", "react")]
)
def test_a_real_server(server, monkeypatch, model, engine):
    monkeypatch.setenv("OPENAI_BASE_URL", server)
    agent = Agent(f"{model}:small", engine=engine, first_call=True, timeout=1800)
    run = agent.ask("Who wrote Dune?")
    assert not run.outage, run.error
    assert run.usage.input_tokens > 100 and run.usage.output_tokens
    assert agent.replay(run).steps == run.steps
