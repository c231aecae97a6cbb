"""What a run cost, and what went wrong in it."""

import json
import logging
import os
from datetime import UTC, datetime

import pytest

from react_agent import Agent
from tests.fakes.replies import api_error, chunk
from tests.fakes.server import Raw
from tests.fakes.turns import ANSWER, LOOK_UP, QUESTION, React

KEY = "a1b2c3d4e5f6a7b8c9d0"


@pytest.fixture
def log(caplog, monkeypatch):
    logger = logging.getLogger("react_agent")  # A command in this process may have changed it.
    monkeypatch.setattr(logger, "propagate", True)
    monkeypatch.setattr(logger, "handlers", [])
    os.environ["OPENAI_API_KEY"] = KEY
    return caplog


def answer_with(usage):
    message = {"role": "assistant", "content": React.answer("ok")}
    choice = {"index": 0, "finish_reason": "stop", "message": message}
    return Raw(body={"id": "x", "model": "m", "choices": [choice], "usage": usage})


def test_a_run_has_an_id_a_time_and_counts(world, engine):
    world.script(engine.call(*LOOK_UP), engine.answer(ANSWER))
    world.latency["model"] = 0.01
    before = datetime.now(UTC).replace(microsecond=0)
    agent = Agent(engine=engine.name)
    run = agent.ask(QUESTION)
    assert run.id != agent.ask(QUESTION).id
    assert before <= datetime.fromisoformat(run.started_at) <= datetime.now(UTC)
    assert [(step.input_tokens, step.output_tokens) for step in run.steps] == [(100, 10)] * 2
    assert all(step.seconds > 0 for step in run.steps)
    assert (run.usage.total_tokens, run.usage.tool_calls) == (220, 1)


@pytest.mark.parametrize(
    ("completion_tokens", "details"),
    [(50, {"reasoning_tokens": 40}), (10, {"reasoning_tokens": 40}), (10, None)],
    ids=["in the output", "beside the output", "only in the total"],
)
def test_thinking_and_the_cache_are_counted(world, completion_tokens, details):
    stated = {
        "prompt_tokens": 100,
        "completion_tokens": completion_tokens,
        "total_tokens": 150,
        "prompt_tokens_details": {"cached_tokens": 64},
        "completion_tokens_details": details,
    }
    world.script(answer_with(stated))
    usage = Agent().ask("?").usage
    assert (usage.input_tokens, usage.cache_read_tokens) == (100, 64)
    assert (usage.output_tokens, usage.reasoning_tokens, usage.total_tokens) == (50, 40, 150)


def test_running_totals_in_a_stream_are_not_added_up(world):
    def event(text, ending, written):
        usage = {"prompt_tokens": 100, "completion_tokens": written, "total_tokens": 100 + written}
        data = json.loads(chunk(text, ending).removeprefix(b"data: ")) | {"usage": usage}
        return f"data: {json.dumps(data)}\n\n"

    events = event("Final ", None, 1) + event("Answer: ok", "stop", 3) + "data: [DONE]\n\n"
    stream = Raw(body=events, headers={"Content-Type": "text/event-stream"})
    world.script(Raw(400, api_error("No.", "stop")), stream)
    usage = Agent().ask("?").usage
    assert (usage.input_tokens, usage.output_tokens) == (100, 3)


def test_batch_ends_with_its_tokens(world, cli, write):
    world.script(React.answer("ok"))
    command = "batch", write("q.txt", "a\nb\n"), "--out", "runs.jsonl"
    last_line = cli(*command).err.splitlines()[-1]
    assert last_line == "Tokens: 200 in (0 cached), 20 out (0 reasoning), in 2 model calls."
    assert "Tokens" not in cli(*command).err


def test_nothing_is_learnt_from_an_error_that_no_adjustment_mends(world):
    agent = Agent(temperature=0)
    world.script(Raw(400, api_error('The prompt "body temperature" was flagged.')))
    assert agent.ask("?").status == "model_error"
    world.script(React.answer("ok"))
    assert "adjustments" not in agent.ask("?").settings
    assert world.seen["model"][-1].body["temperature"] == 0


def test_an_adjustment_that_works_is_recorded(world):
    world.script(Raw(400, api_error("No.", "temperature")), React.answer("ok"))
    agent = Agent(temperature=0)
    for run in (agent.ask("?"), agent.ask("?")):
        assert run.settings["adjustments"] == ["no temperature"]
        assert "temperature" not in run.settings


def test_a_question_s_own_time_limit_reaches_the_client(world, engine):
    world.script(engine.answer("ok"))
    world.latency["model"] = 0.3
    assert Agent(engine=engine.name, timeout=0.1).ask("?", timeout=60).answer == "ok"
    assert "timeout" not in world.seen["model"][0].body


def ask_with_a_tool_that_raises(world, error):
    def price(title: str):
        """Gives a price."""
        raise error

    world.script(React.call("price", "門"), React.answer("ok"))
    Agent(tools=[price]).ask("?")


def test_a_tool_s_exception_is_logged(world, log):
    ask_with_a_tool_that_raises(world, KeyError("門"))
    (record,) = log.records
    assert (record.name, record.levelname, record.exc_info[0]) == ("react_agent", "ERROR", KeyError)
    assert "in price" in log.text


def test_a_key_in_an_exception_is_not(world, log):
    ask_with_a_tool_that_raises(world, OSError(f"bad key {KEY}"))
    assert "in price" in log.text
    assert KEY not in log.text
    assert log.records[0].exc_info is None


def test_a_model_s_failure_is_logged(world, log):
    world.script(Raw(401, api_error(f"Incorrect key {KEY}, or sk-ab***yz")))
    Agent().ask("?")
    assert "Traceback" in log.text
    assert KEY not in log.text
    assert "sk-ab" not in log.text


@pytest.mark.parametrize("flags", [[], ["--verbose"]])
def test_a_command_shows_the_traceback_when_verbose(world, cli, write, flags):
    write("shop.py", 'def price(title: str):\n    "Gives a price."\n    return {}[title]\n')
    world.script(React.call("price", "門"), React.answer("ok"))
    assert ("Traceback" in cli("ask", "?", "--tools", "shop.py", *flags).err) == bool(flags)
