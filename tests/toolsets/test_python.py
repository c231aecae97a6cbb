import enum
import json
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

import pytest
from langchain_core.tools import tool

from react_agent import Agent
from tests.fakes.turns import Graph, React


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


@tool
async def total(numbers: list[int], start: int = 10) -> int:
    """Sums."""
    return sum(numbers, start)


@tool
def greet(name: str = "world", times: int = 1) -> str:
    """Greets."""
    return name * times


def convert(
    amount: float, unit: Literal["km", "mi"], places: Annotated[int | None, "Decimals."] = None
):
    """Converts a distance.

    Args:
        amount: How far.
        unit: What to convert to.
    """
    return f"{amount!r} {unit} {places}"


def now():
    """Tells the time."""
    return "noon"


def double(n: int):
    """Doubles."""
    return n * 2


def find(text, limit=2):
    """Finds."""
    return text * limit


class Size(enum.Enum):
    SMALL = "s"


@dataclass
class Item:
    size: Size
    due: date


def order(items: list[Item], /, *, json: bool = False):
    """Orders."""
    return {"count": len(items), "size": items[0].size.name, "due": items[0].due, "json": json}


@pytest.mark.parametrize("engine", [React, Graph])
@pytest.mark.parametrize(
    ("own", "arguments", "observation"),
    [
        (convert, {"amount": "3", "Unit": "km"}, "3.0 km None"),
        (now, {}, "noon"),
        (double, {"n": "21"}, "42"),
        (total, {"numbers": [1, "2"]}, "13"),
        (greet, {}, "world"),
        (
            order,
            {"items": [{"size": "s", "due": "2026-01-02"}] * 60, "json": "true"},
            '{"count": 60, "size": "SMALL", "due": "2026-01-02", "json": true}',
        ),
    ],
)
def test_arguments_are_converted(world, engine, own, arguments, observation):
    name = getattr(own, "name", None) or own.__name__
    world.script(engine.call(name, json.dumps(arguments)), engine.answer("ok"))
    run = Agent(tools=[own], engine=engine.name).ask(json.dumps(arguments))
    assert run.steps[0].observation == observation
    assert len(run.steps[0].arguments) == len(arguments)
    assert Agent(engine=engine.name).replay(run) == run


@pytest.mark.parametrize(
    ("own", "text", "named"),
    [
        (convert, '{"amount": "far", "unit": "km"}', "amount"),
        (convert, '{"amount": 1, "unit": "m"}', "unit: 'm' is not one of ['km', 'mi']"),
        (convert, '{"amount": 1}', "unit"),
        (convert, '{"amount": 1, "unit": "km", "speed": 2}', "speed"),
        (convert, "3 km", "amount, unit, places"),
        (convert, '{"amount": ' + "[" * 60 + "]" * 60 + "}", "50 levels"),
        (total, '{"numbers": ["x"]}', "numbers.0"),
    ],
)
def test_a_wrong_argument_is_named(world, own, text, named):
    world.script(React.call(getattr(own, "name", "convert"), text), React.answer("ok"))
    step = Agent(tools=[own]).ask(text).steps[0]
    assert step.outcome == "invalid"
    assert named in step.observation


def test_the_prompt_lists_the_arguments():
    assert (
        "convert: Converts a distance.\nInput: a JSON object with these arguments:\n"
        "  - amount (number): Changed.\n"
        '  - unit (string, one of "km", "mi"): What to convert to.\n'
        "  - places (integer or null, optional): Decimals.\n"
        "add: Adds.\nInput: a JSON object with these arguments:\n  - left (integer)\n"
    ) in Agent(tools=[convert, add], descriptions={"convert/amount": "Changed."}).first_prompt("?")


@pytest.mark.parametrize(("prompt", "name"), [("books@1", "input"), ("books@2", "text")])
def test_the_first_sets_call_a_lone_argument_input(prompt, name):
    sent = json.loads(Agent(tools=[shout], prompt=prompt, engine="graph").first_prompt("?"))
    assert sent["tools"][0]["function"]["parameters"]["properties"] == {name: {"type": "string"}}


def test_a_tool_may_have_the_name_of_one_of_ours():
    def search(q):
        """Searches our wiki."""

    assert "\nsearch: Searches our wiki.\n" in Agent(tools=[search], prompt="legacy").first_prompt(
        "?"
    )


def test_a_whole_file_and_a_list(write):
    source = """
from os.path import join
from langchain_core.tools import tool
def plain(x):
    "Plain."
def _hidden(x):
    "Hidden."
@tool("get_forecast")
def forecast(city: str):
    "Forecasts."
BOTH = [plain, forecast]
"""
    path = write("t.py", source)
    for tools in (f"{path}", f"{path}:BOTH", f"{path}:plain,{path}:forecast"):
        assert "one of [plain, get_forecast]" in Agent(tools=tools).first_prompt("?")
    assert "get_forecast: New." in Agent(
        tools=f"{path}:forecast", descriptions={"forecast": "New."}
    ).first_prompt("?")


@pytest.mark.parametrize(
    ("own", "name", "text", "observation"),
    [
        (shout, "shout", "hey", "HEY"),
        (double, "double", "21", "42"),
        (now, "now", "", "noon"),
        (now, "now", "None", "noon"),
        (find, "find", "猫", "猫猫"),
        (shout, "shout", '{"a": 1}', '{"A": 1}'),
        (later, "later", "猫", '{"本": "猫"}'),
        (add, "add", '{"left": 2, "right": 3}', "5"),
        (count, "count", "four", "4"),
        (count, "count", '{"word": "four"}', "4"),
    ],
)
def test_functions_and_langchain_tools(world, own, name, text, observation):
    world.script(React.call(name, text), React.answer("ok"))
    assert Agent(tools=["book", own]).ask(text or "?").steps[0].observation == observation


def test_a_docstring_is_the_description_until_a_prompt_set_has_one(write):
    assert "shout: Shouts {text}.\n" in Agent(tools=[shout]).first_prompt("?")
    prompt = write("mine.toml", 'extends = "books@1"\n[tools.shout]\ndescription = "Loud."')
    assert "shout: Loud.\n" in Agent(tools=[shout], prompt=prompt).first_prompt("?")


def test_a_tool_from_a_file_cannot_spoil_stdout(cli, world, write):
    write("mine.py", 'print("hi")\ndef echo(text):\n "Echoes."\n print("hi")\n return text\n')
    world.script(React.call("echo", "Shelf 14"), React.answer("On Shelf 14."))
    run = json.loads(
        cli("ask", "Where?", "--tools", "book,mine.py:echo", "--prompt", "books@3", "--json").out
    )
    assert run["steps"][0]["observation"] == "Shelf 14"
    assert run["grounded"]


@pytest.mark.parametrize(
    ("source", "reference", "cause"),
    [
        ("", "other.py:f", "Cannot read other.py"),
        ("", "mine.py", "mine.py:NAME"),
        ("import io\ndef f(x: io.StringIO):\n 'F.'", "mine.py", "JSON cannot give"),
        ("def book(x):\n 'F.'", "book,mine.py", "'book' is given twice"),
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


def test_two_files_with_a_module_of_one_name_are_refused(cli, write):
    for folder in ("north", "south"):
        write(f"{folder}/branch_data.py", f"NAME = {folder!r}\n")
        code = (
            f'import branch_data\ndef {folder}():\n    "Names it."\n    return branch_data.NAME\n'
        )
        write(f"{folder}/tools.py", code)
    status, _, err = cli("tools", "north/tools.py", "south/tools.py")
    assert status == 2
    assert "branch_data.py clashes with" in err
