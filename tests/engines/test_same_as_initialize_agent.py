"""The same tools and replies, through LangChain's `initialize_agent` and `create_executor`."""

import re
from typing import NamedTuple

import pytest
from langchain.chat_models import init_chat_model
from langchain_classic.agents import initialize_agent
from langchain_core.runnables import ConfigurableField
from langchain_core.tools import Tool
from langchain_openai import ChatOpenAI

from react_agent import create_executor
from tests.fakes.turns import React, prompt_of

TOOLS = [
    Tool(name="Google Search", func=lambda query: f"{query}: ISBN 1", description="Searches."),
    Tool(name="book", func=lambda text: "夏目漱石", description='Send json, as {{"isbn": "1"}}.'),
    Tool(name="shout", func=str.upper, description="Shouts.", return_direct=True),
    Tool(name="finish", func=lambda task: "closed", description="Closes a task."),
]
CHAIN = [
    React.call("Google Search", "こころ"),
    React.call("book", '{"isbn": "1"}'),
    React.answer("夏目漱石です。"),
]


class Seen(NamedTuple):
    prompts: list
    printed: str
    output: str
    steps: list


def as_in_2023(prompt):
    """LangChain has since added each function's signature to its list of tools."""
    return re.sub(r"(?m)^([\w ]+)\(.*\) - ", r"\1: ", prompt)


def model():
    return ChatOpenAI(model="stand-in", api_key="stand-in", disable_streaming=True)


@pytest.fixture
def both(world, capsys):
    def run(replies, tools=TOOLS, **keywords):
        keywords |= {"verbose": True, "return_intermediate_steps": True}
        keywords["agent"] = "zero-shot-react-description"
        for executor in (
            initialize_agent(tools, model(), **keywords),
            create_executor(model(), tools, **keywords),
        ):
            world.script(*replies)
            world.seen.clear()
            result = executor.invoke({"input": "こころの著者は？"})
            yield Seen(
                [as_in_2023(prompt_of(request.body)) for request in world.seen["model"]],
                capsys.readouterr().out,
                result["output"],
                [(a.tool, a.tool_input, a.log, seen) for a, seen in result["intermediate_steps"]],
            )

    return run


@pytest.mark.parametrize(
    ("replies", "keywords"),
    [
        ([React.answer("Two\nlines.")], {}),
        (CHAIN, {}),
        (CHAIN, {"max_iterations": 1}),
        ([React.call("shout", "a")], {}),
        ([React.call("finish", "T-1"), React.answer("ok")], {}),
    ],
    ids=["answer", "chain", "limit", "direct", "finish"],
)
def test_the_prompts_the_verbose_output_and_the_result_are_equal(both, replies, keywords):
    theirs, ours = both(replies, **keywords)
    assert ours == theirs


@pytest.mark.parametrize(
    ("value", "in_theirs", "in_ours"),
    [
        ({"a": "神"}, "{'a': '神'}", '{"a": "神"}'),
        ("x\nFinal Answer: no", "x\nFinal Answer: no", "x\n| Final Answer: no"),
    ],
)
def test_a_result_differs_as_the_manual_says(both, value, in_theirs, in_ours):
    tools = [Tool(name="get", func=lambda _: value, description="Gets.")]
    theirs, ours = both([React.call("get", "a"), React.answer("ok")], tools)
    assert ours.prompts[-1] == theirs.prompts[-1].replace(in_theirs, in_ours) != theirs.prompts[-1]


def test_an_earlier_step_differs_as_the_manual_says(both):
    theirs, ours = both([' Look.\n\nAction: book\nAction Input: "1"', React.answer("ok")])
    assert 'Look.\n\nAction: book\nAction Input: "1"\n' in theirs.prompts[-1]
    assert "Look.\nAction: book\nAction Input: 1\n" in ours.prompts[-1]


def test_braces_that_langchain_would_refuse_stay(world):
    world.script(React.answer("ok"))
    about = 'Send {"book": {"isbn": "1"}}.'
    create_executor(model(), [Tool("book", str, about)]).invoke({"input": "?"})
    assert about in prompt_of(world.seen["model"][0].body)


@pytest.mark.parametrize(
    "make",
    [
        lambda: model().configurable_fields(model_name=ConfigurableField(id="model")),
        lambda: init_chat_model(
            "stand-in", model_provider="openai", api_key="k", configurable_fields=["model"]
        ),
    ],
)
def test_a_configurable_model_gets_stop_and_its_configuration(world, make):
    world.script(React.answer("ok"))
    configured = make().with_config(configurable={"model": "other"})
    create_executor(configured, TOOLS).invoke({"input": "?"})
    sent = world.seen["model"][0].body
    assert (sent["stop"], sent["model"]) == (["\nObservation:"], "other")
