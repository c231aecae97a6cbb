import subprocess
import sys

import pytest

from react_agent import Agent, UsageError
from react_agent.models.loading import model_name
from react_agent.support.env_vars import EnvVars
from tests.fakes.replies import api_error
from tests.fakes.server import Raw
from tests.fakes.turns import ANSWER, LOOK_UP, QUESTION, React, librarian

AT_ONCE = {"Retry-After-Ms": "1"}


def refusing(errors, model=librarian):
    def reply(request):
        refused = next((name for name in errors if request.get(name) is not None), None)
        return Raw(400, errors[refused]) if refused else model(request)

    return reply


def test_refused_parameters_are_dropped_and_remembered(world):
    world.model = refusing({name: api_error("No.", name) for name in ("stop", "temperature")})
    agent = Agent()
    assert [agent.ask(QUESTION).answer for _ in range(2)] == [ANSWER] * 2
    assert len(world.seen["model"]) == 2 + 4


@pytest.mark.parametrize("name", ["stop", "temperature_param", "temperature_value"])
def test_real_refusals(world, shared, name):
    body = (shared / f"recordings/openai/error_400_{name}.json").read_bytes()
    world.model = refusing({name.partition("_")[0]: body})
    assert Agent().ask(QUESTION).answer == ANSWER


def test_without_stop_it_hangs_up_at_the_observation(world):
    endless = React.call(*LOOK_UP) + "\nObservation: " + "invented " * 20_000
    world.model = refusing({"stop": api_error("No.", "stop")}, lambda request: endless)
    run = Agent(max_steps=1).ask(QUESTION)
    assert world.stream_ended.wait(120)
    assert world.chunks_sent < 5000
    assert run.books
    assert run.usage.output_tokens


def test_passing_faults_are_retried_after_the_pause_asked_for(world):
    world.next["model"] += [
        Raw(429, headers={"Retry-After": "1"}),
        Raw(503, headers=AT_ONCE),
        Raw(0),
    ]
    world.script(React.answer("ok"))
    assert Agent().ask("?").answer == "ok"
    assert world.seen["model"][1].at - world.seen["model"][0].at >= 1


def test_retries_are_bounded(world):
    world.script(Raw(429, api_error("Slow down."), AT_ONCE))
    run = Agent().ask("?")
    assert run.status == "model_error"
    assert len(world.seen["model"]) == 4
    assert "429" in run.error


@pytest.mark.parametrize(
    ("reply", "cure"),
    [
        (Raw(401, api_error("Incorrect API key provided: sk-ab***yz")), "OPENAI_API_KEY"),
        (Raw(404, api_error("No such model.", code="model_not_found")), "--model"),
    ],
)
def test_a_wrong_setting_is_not_retried(world, reply, cure):
    world.script(reply)
    run = Agent().ask("?")
    assert run.status == "model_error"
    assert len(world.seen["model"]) == 1
    assert cure in run.error
    assert "sk-ab" not in run.error


@pytest.mark.parametrize("body", ["<html>", {}, {"choices": []}, {"choices": None}])
def test_a_reply_that_is_not_the_api_s(world, body):
    world.script(Raw(body=body))
    assert Agent().ask("?").status == "model_error"


def test_a_completion_server_gets_the_bare_prompt(world):
    world.script(React.answer("ok"))
    run = Agent("completion:base").ask("?")
    request = world.seen["model"][0]
    assert request.path == "/model/v1/completions"
    assert request.body["prompt"] == run.steps[0].prompt


def test_the_default_depends_on_a_key():
    assert model_name(None, EnvVars({})) == "local"
    assert model_name(None, EnvVars({"OPENAI_API_KEY": "k"})) == "openai:gpt-6-luna"


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("openai:x", "OPENAI_API_KEY"),
        ("azure_openai:x", "AZURE_OPENAI_ENDPOINT"),
        ("nonsense:x", "nonsense"),
        ("groq:x", "langchain-groq"),
    ],
)
def test_what_is_missing_is_named(monkeypatch, model, cause):
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(UsageError, match=cause):
        Agent(model).ask("?")


def test_worked_examples_go_as_turns_and_bound_the_reply(world):
    Agent().ask("Who?")
    Agent(prompt="books-local").ask("Who?")
    plain, with_examples = (seen.body for seen in world.seen["model"])
    assert (len(plain["messages"]), plain.get("max_tokens")) == (1, None)
    assert [turn["role"] for turn in with_examples["messages"][:3]] == ["user", "assistant", "user"]
    assert with_examples["messages"][-1]["content"].endswith("Question: Who?")
    assert with_examples["max_tokens"] == 300


@pytest.mark.parametrize(
    "thinking", [{"content": "<think>Well"}, {"content": "", "reasoning": "Well"}]
)
def test_the_bound_is_lifted_for_a_model_that_reasons(world, thinking):
    choice = {"message": {"role": "assistant", **thinking}, "finish_reason": "length"}
    world.next["model"].append(Raw(body={"choices": [choice]}))
    assert len(Agent(prompt="books-local").ask("Who?").steps) == 1
    assert [seen.body.get("max_tokens") for seen in world.seen["model"]] == [300, None]


def test_the_bound_is_raised_for_a_server_that_counts_thinking_which_it_hides(world):
    choice = {"message": {"role": "assistant", "content": " One"}, "finish_reason": "length"}
    world.next["model"].append(Raw(body={"choices": [choice]}))
    assert Agent(prompt="books-local").ask("Who?").status == "answered"
    assert [seen.body.get("max_tokens") for seen in world.seen["model"]] == [300, 4096]


_WHILE_HTTPX_IS_IMPORTED = """
import sys, threading, time
from importlib.machinery import SourceFileLoader
from react_agent import Agent

begun, run_module = threading.Event(), SourceFileLoader.exec_module

def stalled(loader, module):
    if module.__name__ == "httpx":
        begun.set()
        time.sleep(5)
    run_module(loader, module)

import langchain_openai
SourceFileLoader.exec_module = stalled
threading.Thread(target=__import__, args=["httpx"]).start()
assert "httpx" in sys.modules or begun.wait(30)
print(Agent().ask(sys.argv[1]).status)
"""


@pytest.mark.slow
def test_a_model_loads_while_another_thread_is_importing(world):
    command = [sys.executable, "-c", _WHILE_HTTPX_IS_IMPORTED, QUESTION]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stdout == "answered\n", done.stderr
