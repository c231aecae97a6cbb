"""One suite for `create_executor` and for LangChain's own zero-shot executor."""

import asyncio
import threading
from typing import TypedDict

import pytest
from langchain_classic.agents import initialize_agent
from langchain_classic.memory import ConversationBufferMemory
from langchain_core.callbacks import AsyncCallbackHandler, BaseCallbackHandler
from langchain_core.load import dumps, loads
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
from langchain_core.tools import Tool, ToolException
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from react_agent import create_executor
from tests.fakes.turns import React, prompt_of

ASKED = {"input": "Where is Dune?"}


@pytest.fixture(params=["ours", "LangChain's"])
def build(request, world):
    world.model = lambda r: (
        React.answer("ok") if "Input: Dune" in prompt_of(r) else React.call("shelf", "Dune")
    )
    llm = ChatOpenAI(model="stand-in", api_key="stand-in", max_retries=0, disable_streaming=True)

    def executor(function=None, fields=None, **keywords):
        tools = [Tool(name="shelf", func=function, description="Shelves.", **fields or {})]
        keywords["agent"] = "zero-shot-react-description"
        if request.param == "ours":
            return create_executor(llm, tools, **keywords)
        return initialize_agent(tools, llm, **keywords)

    return executor


class Events(BaseCallbackHandler):
    raise_error = True

    def __init__(self):
        self.seen = []

    def on_tool_start(self, serialized, text, tags, **_):
        self.seen.append(("start", text, tags))

    def on_tool_end(self, output, **_):
        self.seen.append(("end", output))

    def on_tool_error(self, error, **_):
        self.seen.append(("error", type(error)))


@pytest.mark.parametrize("value", ["x" * 9000, {"floor": 3}], ids=["long", "dict"])
def test_a_direct_result_is_whole(build, value):
    assert build(lambda _: value, {"return_direct": True}).invoke(ASKED)["output"] == value


@pytest.mark.parametrize("kind", [NotImplementedError, ValueError])
def test_a_tool_that_raises_runs_once_and_is_reported(build, kind):
    calls, events = [], Events()

    def broken(text):
        calls.append(text)
        raise kind

    with pytest.raises(kind):
        build(broken, {"tags": ["mine"]}).invoke(ASKED, {"callbacks": [events]})
    assert calls == ["Dune"]
    assert events.seen == [("start", "Dune", ["mine"]), ("error", kind)]


def test_a_handled_tool_error_is_an_observation(build, world):
    def broken(_):
        raise ToolException("Closed today.")

    assert build(broken, {"handle_tool_error": True}).invoke(ASKED)["output"] == "ok"
    assert "Closed today." in prompt_of(world.seen["model"][-1].body)


def test_an_async_tool_and_handler_use_the_caller_s_loop_and_approval_is_asked_once(build):
    loops, approval = [], Events()

    async def shelf(_):
        loops.append(asyncio.get_running_loop())

    class Handler(AsyncCallbackHandler):
        async def on_llm_end(self, *_, **__):
            loops.append(asyncio.get_running_loop())

    async def main():
        executor = build(None, {"coroutine": shelf, "callbacks": [approval]})
        await executor.ainvoke(ASKED, {"callbacks": [Handler()]})
        assert loops == [asyncio.get_running_loop()] * 3

    asyncio.run(main())
    assert [event[0] for event in approval.seen] == ["start", "end"]


@pytest.mark.parametrize("keywords", [{}, {"max_execution_time": 3}])
def test_cancelling_stops_the_work(build, world, keywords):
    async def main():
        began, cancelled = asyncio.Event(), asyncio.Event()

        async def shelf(_):
            began.set()
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.set()

        running = asyncio.create_task(build(None, {"coroutine": shelf}, **keywords).ainvoke(ASKED))
        await began.wait()
        if not keywords:
            running.cancel()
        await cancelled.wait()

    asyncio.run(main())
    assert len(world.seen["model"]) == 1


def test_forty_calls_wait_at_once(build, world):
    together = threading.Barrier(40, timeout=50)

    def model(_):
        together.wait()
        return React.answer("ok")

    async def main():
        executor = build(lambda text: text)
        return await asyncio.gather(*(executor.ainvoke(ASKED) for _ in range(40)))

    world.model = model
    assert {result["output"] for result in asyncio.run(main())} == {"ok"}


def test_an_interrupt_pauses_the_graph_around_it(build):
    class State(TypedDict):
        output: str

    executor, graph = build(lambda text: interrupt(f"{text}?")), StateGraph(State)
    graph.add_node("agent", lambda _: {"output": executor.invoke(ASKED)["output"]})
    app = graph.add_edge(START, "agent").compile(InMemorySaver())
    config = {"configurable": {"thread_id": "1"}}
    assert app.invoke({"output": ""}, config)["__interrupt__"][0].value == "Dune?"
    assert app.invoke(Command(resume="3F"), config)["output"] == "ok"


def test_a_callback_s_error_is_its_own(build, world):
    class Budget(Events):
        def on_chat_model_start(self, *_, **__):
            raise RuntimeError("Over budget, so stop.")

    executor = build(lambda text: text)
    with pytest.raises(RuntimeError, match="Over budget"):
        executor.invoke(ASKED, {"callbacks": [Budget()]})
    executor.invoke(ASKED)
    assert world.seen["model"][0].body["stop"]


def test_the_steps_can_be_saved_and_loaded(build):
    steps = build(lambda text: text, return_intermediate_steps=True).invoke(ASKED)[
        "intermediate_steps"
    ]
    assert loads(dumps(steps), allowed_objects="core") == [list(step) for step in steps]


def test_a_memory_with_no_place_in_the_prompt_is_used(world):
    world.script(React.answer("Hello, Ann."))
    executor = create_executor(memory=ConversationBufferMemory())
    for text in ("I am Ann.", "Who am I?"):
        executor.invoke({"input": text})
    assert "User: I am Ann.\nYou: Hello, Ann." in prompt_of(world.seen["model"][-1].body)


@pytest.mark.parametrize(
    "last", [("human", "Thought:{agent_scratchpad}"), MessagesPlaceholder("agent_scratchpad")]
)
def test_a_chat_prompt_template_is_sent_as_messages(world, last):
    world.script(React.call("math", "2 * 3"), React.answer("6"))
    parts = [("system", "{tools}"), MessagesPlaceholder("past"), ("human", "{input}"), last]
    executor = create_executor(None, "math", ChatPromptTemplate(parts))
    assert executor.invoke({"input": "2 * 3?", "past": [("ai", "Hi.")]})["output"] == "6"
    messages = world.seen["model"][-1].body["messages"]
    assert [message["role"] for message in messages] == ["system", "assistant", "user", "user"]
    assert "Observation: 6" in messages[-1]["content"]
