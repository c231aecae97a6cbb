"""Each way in which a server of OpenAI's protocol is known to differ, over HTTP."""

import json
import socket

import pytest

from react_agent import Agent
from react_agent.models.hosted import providers
from tests.fakes.facts import NEKO
from tests.fakes.replies import api_error, chunk
from tests.fakes.server import Raw
from tests.fakes.turns import ANSWER, LOOK_UP, QUESTION, Graph, React, librarian

ARGUMENTS = {"isbn": NEKO["isbn"]}
CALL = {
    "id": "c1",
    "type": "function",
    "function": {"name": "book", "arguments": json.dumps(ARGUMENTS)},
}
WRITTEN = json.dumps({"name": "book", "arguments": ARGUMENTS})
both_engines = pytest.mark.parametrize("engine", [React, Graph], ids=lambda engine: engine.name)


def reply(ending="stop", **message):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": None} | message,
        "finish_reason": ending,
    }
    return Raw(body={"choices": [choice]})


def ask(engine=Graph, model=None, **options):
    return Agent(model, engine=engine.name, **options).ask(QUESTION)


def test_tools_move_to_the_responses_api(world, cli):
    thinking = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
    call = {
        "type": "function_call",
        "id": "fc_1",
        "call_id": "c1",
        "status": "completed",
        **CALL["function"],
    }
    said = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    said["content"] = [{"type": "output_text", "text": ANSWER, "annotations": []}]

    def openai(request):
        if "messages" in request:
            refusal = api_error(
                "Function tools with reasoning_effort are not supported.", "reasoning_effort"
            )
            return Raw(400, refusal) if "tools" in request else "OK"
        if "temperature" in request:
            return Raw(400, api_error("Unsupported parameter.", "temperature"))
        output = [said] if "夏目漱石" in str(request["input"]) else [thinking, call]
        return Raw(
            body={
                "id": "resp_1",
                "object": "response",
                "created_at": 0,
                "model": "m",
                "status": "completed",
                "output": output,
            }
        )

    world.model = openai
    run = ask()
    assert run.answer == ANSWER
    assert run.grounded
    sent = world.seen["model"][-1].body["input"]
    assert [item["type"] for item in sent[2:]] == [
        "reasoning",
        "function_call",
        "function_call_output",
    ]
    assert sent[2]["encrypted_content"] == "sealed"
    assert Agent(engine="graph").replay(run) == run
    assert (
        "it called a tool; adjustments: no temperature, tools through /v1/responses"
        in cli("doctor").out
    )


@pytest.mark.parametrize(
    "refusals",
    [
        {
            "stop": api_error("No.", "stop"),
            "stream": api_error("Verify first.", "stream", "unsupported_value"),
        },
        {
            "stop": {
                "code": "Client specified an invalid argument",
                "error": "Argument not supported on this model: stop",
            }
        },
        {"stop": {"error": "Model grok does not support parameter stop."}},
        {
            "stop": [{"error": {"code": 400, "message": "stop is unknown"}}],
            "stream_options": "stream_options: no",
        },
        {
            "temperature": {
                "type": "error",
                "error": {"message": "`temperature` is deprecated for this model."},
            }
        },
    ],
)
@pytest.mark.parametrize("parser", ["tolerant", "stock"])
def test_a_refusal_of_any_shape_is_adjusted_to_once(world, refusals, parser):
    def model(request):
        refused = next(
            (
                body
                for name, body in refusals.items()
                if request.get(name) not in (None, False)
                or (name == "temperature" and name in request)
            ),
            None,
        )
        invented = "\nObservation: x\nFinal Answer: 太宰治" * ("stop" not in request)
        return Raw(400, refused) if refused else librarian(request) + invented

    world.model = model
    assert [ask(React, parser=parser).answer for _ in range(2)] == [ANSWER] * 2
    assert len(world.seen["model"]) == len(refusals) + 4


def test_a_stream_asks_for_its_usage_and_must_end_properly(world):
    cut = Raw(body=chunk("Final Answer: 著者は夏"), headers={"Content-Type": "text/event-stream"})
    world.script(Raw(400, api_error("No.", "stop")), cut, React.answer("ok"))
    assert ask(React).answer == "ok"
    assert world.seen["model"][1].body["stream_options"] == {"include_usage": True}


@both_engines
@pytest.mark.parametrize(
    "ending", ["length", "content_filter", "error", "model_length", "something_new", None]
)
def test_only_a_reply_known_to_be_whole_is_an_answer(world, engine, ending):
    world.script(reply(ending, content=engine.answer("著者は夏")))
    run = ask(engine)
    assert run.status == "format_error"
    assert run.answer is None
    assert (ending or "no ending") in run.error


def test_what_came_with_a_call_goes_back_to_its_sender_alone(world):
    signed = CALL | {"extra_content": {"google": {"thought_signature": "sig"}}}
    world.script(reply("tool_calls", tool_calls=[signed], reasoning_content="hm"), ANSWER)
    run = ask()
    assert world.seen["model"][1].body["messages"][2] == {
        "role": "assistant",
        "content": None,
        "tool_calls": [signed],
        "reasoning_content": "hm",
    }
    assert Agent(engine="graph").replay(run) == run
    Agent("openai:other", engine="graph").replay(run, from_step=2)
    assert world.seen["model"][2].body["messages"][2] == {
        "role": "assistant",
        "content": None,
        "tool_calls": [CALL],
    }


def test_a_service_that_refuses_its_own_field(world):
    world.script(
        reply("tool_calls", tool_calls=[CALL], reasoning="hm"),
        Raw(400, api_error("property 'reasoning' is unsupported")),
        ANSWER,
    )
    assert ask().answer == ANSWER
    assert "reasoning" not in world.seen["model"][2].body["messages"][2]


@pytest.mark.parametrize(
    "message", [{}, {"content": "", "reasoning": "I expect an"}, {"content": "<think>I expect an"}]
)
def test_a_stop_inside_the_thinking_is_dropped(world, message):
    thinking = "<think>I expect an\nObservation: here.</think>\n"
    world.model = lambda request: (
        reply(**message) if request.get("stop") else thinking + librarian(request)
    )
    run = ask(React)
    assert run.answer == ANSWER
    assert [step.error for step in run.steps] == [None, None]


def test_no_user_may_follow_a_tool(world):
    def mistral(request):
        roles = [message["role"] for message in request["messages"]]
        if roles[-2:] == ["tool", "user"]:
            return Raw(
                400,
                {
                    "type": "invalid_request_message_order",
                    "message": "Unexpected role 'user' after role 'tool'",
                },
            )
        return (
            ANSWER
            if "No steps are left" in request["messages"][-1]["content"]
            else Graph.call(*LOOK_UP)
        )

    world.model = mistral
    assert ask(max_steps=1).answer == ANSWER


@both_engines
def test_an_error_that_comes_with_200(world, engine):
    busy = Raw(body={"error": {"code": 429, "message": "Upstream is busy"}})
    world.script(busy, busy, engine.answer("ok"))
    assert ask(engine).answer == "ok"
    world.script(busy)
    assert "HTTP 429: Upstream is busy" in ask(engine).error


def test_a_malformed_call_that_is_refused_is_a_format_fault(world):
    error = {
        "code": "tool_use_failed",
        "message": "Failed to call.",
        "failed_generation": "<function=book{isbn",
    }
    world.script(Raw(400, {"error": error}), Graph.call(*LOOK_UP), ANSWER)
    run = ask()
    assert run.answer == ANSWER
    assert run.steps[0].error == "bad_arguments"


@pytest.mark.parametrize(
    "message",
    [
        {"tool_calls": [CALL | {"function": {"name": "book", "arguments": ARGUMENTS}}]},
        {"content": WRITTEN},
        {
            "content": f"<think>hm</think>\n```json\n{WRITTEN}\n```".replace(
                "arguments", "parameters"
            )
        },
        {"content": f"Let me see.<tool_call>{WRITTEN}</tool_call>"},
    ],
)
def test_a_call_in_another_form_runs_and_thinking_is_no_answer(world, message):
    world.script(reply(**message), f"<think>太宰治?</think>\n{ANSWER}")
    run = ask()
    assert run.answer == ANSWER
    assert run.steps[0].arguments == ARGUMENTS
    assert run.grounded


@both_engines
def test_a_failed_connection_names_its_cause(engine, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        port = closed.getsockname()[1]
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://ann:hunter2@127.0.0.1:{port}/v1")
    monkeypatch.setattr(providers, "RETRIES", 0)
    error = ask(engine).error
    assert "refused" in error
    assert "hunter2" not in error
