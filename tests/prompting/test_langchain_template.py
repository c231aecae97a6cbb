import pytest
from langchain_classic.agents import ZeroShotAgent
from langchain_core.tools import Tool

from react_agent import create_executor, langchain_tools
from tests.fakes.turns import React, prompt_of


def test_json_in_a_description_is_text_and_no_variable(world):
    world.script(React.answer("ok"))
    (book,) = tools = langchain_tools("book")
    create_executor(None, tools, ZeroShotAgent.create_prompt(tools)).invoke({"input": "?"})
    assert '{"isbn": "<ISBN>"}' in book.description
    assert book.description in prompt_of(world.seen["model"][0].body)


@pytest.mark.parametrize("example", ["{'sku': 1}", '{ "sku": "A", "sizes": [1, 2] }'])
def test_other_spellings_of_an_object_are_text_too(world, example):
    world.script(React.answer("ok"))
    tools = [Tool("stock", lambda text: text, f"Counts stock. Input: {example}")]
    create_executor(None, tools, ZeroShotAgent.create_prompt(tools)).invoke({"input": "?"})
    assert example in prompt_of(world.seen["model"][0].body)
