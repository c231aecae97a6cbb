import json

import pytest
from langchain_core.tools import tool

from react_agent import Agent
from tests.fakes.turns import React


def shout(text):
    """Shouts {text}."""
    return text.upper()


async def later(text):
    """Answers later."""
    return {"本": text}


@tool
def add(left: int, right: int) -> int:
    """Adds."""
    return left + right


@tool
def count(word: str) -> int:
    """Counts."""
    return len(word)


@pytest.mark.parametrize(
    ("own", "name", "text", "observation"),
    [
        (shout, "shout", "hey", "HEY"),
        (later, "later", "猫", '{"本": "猫"}'),
        (add, "add", '{"left": 2, "right": 3}', "5"),
        (count, "count", "four", "4"),
        (count, "count", '{"word": "four"}', "4"),
    ],
)
def test_functions_and_langchain_tools(world, own, name, text, observation):
    world.script(React.call(name, text), React.answer("ok"))
    assert Agent(tools=["book", own]).ask("?").steps[0].observation == observation


def test_a_docstring_is_the_description_until_a_prompt_set_has_one(write):
    assert "shout: Shouts {text}.\n" in Agent(tools=[shout]).first_prompt("?")
    prompt = write("mine.toml", 'extends = "books@1"\n[tools.shout]\ndescription = "Loud."')
    assert "shout: Loud.\n" in Agent(tools=[shout], prompt=prompt).first_prompt("?")


def test_a_tool_from_a_file_cannot_spoil_stdout(cli, world, write):
    write("mine.py", 'print("hi")\ndef echo(text):\n "Echoes."\n print("hi")\n return text\n')
    world.script(React.call("echo", "Shelf 14"), React.answer("On Shelf 14."))
    run = json.loads(cli("ask", "Where?", "--tools", "book,mine.py:echo", "--json").out)
    assert run["steps"][0]["observation"] == "Shelf 14"
    assert run["grounded"]


@pytest.mark.parametrize(
    ("source", "reference", "cause"),
    [
        ("", "other.py:f", "Cannot read other.py"),
        ("", "mine.py", "mine.py:NAME"),
        ("def shelf(x): ...", "mine.py:shelv", "Did you mean 'shelf'"),
        ("def f(x): ...", "mine.py:f", "docstring"),
        ("f = 3", "mine.py:f", "must be a function"),
        ("import absent", "mine.py:f", "ModuleNotFoundError"),
    ],
)
def test_a_wrong_tool_says_why(cli, write, source, reference, cause):
    write("mine.py", source)
    status, _, err = cli("ask", "?", "--tools", reference)
    assert status == 2
    assert cause in err
