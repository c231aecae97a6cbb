"""One tool's result as another's input, under the embedded model's sets and in `chain@1`."""

import json

import pytest

from react_agent import Agent, UsageError
from react_agent.prompting.loading import load
from tests.fakes.facts import NEKO
from tests.fakes.turns import Graph, React

both_engines = pytest.mark.parametrize("engine", [React, Graph])


def find_member(surname: str):
    """Gives the member number of the person with this surname."""
    return "M-204"


def fines(member_number: str):
    """Tells how much a member owes."""
    return "360 yen"


def shelf(isbn: str):
    """Tells on which shelf a book stands."""
    return "Shelf 12"


def hours():
    """Lists when a member may visit."""
    return "9 to 5"


def ask(world, engine, question, tools, *calls, answer):
    world.script(*(engine.call(t, json.dumps(sent)) for t, sent in calls), engine.answer(answer))
    return Agent(tools=tools, prompt="tools-local@3", engine=engine.name).ask(question)


@both_engines
@pytest.mark.parametrize("guess", ["Abe", "M-001"])
def test_a_held_call_names_the_tool_that_gives_its_value(world, engine, guess):
    calls = [("fines", {"member_number": guess}), ("find_member", {"surname": "Abe"})]
    calls.append(("fines", {"member_number": "M-204"}))
    tools = [fines, shelf, find_member]
    run = ask(world, engine, "What does Ms Abe owe?", tools, *calls, answer="360 yen.")
    assert run.steps[0].observation.endswith("Get it from find_member.")
    assert [step.tool for step in run.steps] == [None, "find_member", "fines", None]
    assert (run.status, run.grounded) == ("answered", True)


@both_engines
def test_the_search_gives_an_isbn(world, engine):
    world.books["ndl"][NEKO["isbn"]] = NEKO
    calls = [("shelf", {"isbn": "9780000000002"}), ("search", {"query": NEKO["title"]})]
    calls.append(("shelf", {"isbn": NEKO["isbn"]}))
    question, tools = f"Where is {NEKO['title']}?", ["search", "book", shelf]
    run = ask(world, engine, question, tools, *calls, answer="On shelf 12.")
    assert run.steps[0].observation.endswith("Get it from search.")
    assert run.status == "answered"


@both_engines
def test_the_user_is_asked_when_no_tool_can_help(world, engine):
    call = ("fines", {"member_number": "M-001"})
    run = ask(world, engine, "What do I owe?", [fines, shelf, hours], call, answer="Your number?")
    assert "Ask for it" in run.steps[0].observation
    assert (run.status, run.missing) == ("needs_input", ["member_number"])


def test_an_argument_that_is_given_twice_is_not_halved(world):
    world.script(React.call("shelf", '{"isbn": "1", "isbn": "2"}'), React.answer("Sorry."))
    (step, _) = Agent(tools=[shelf]).ask("Where are 1 and 2?").steps
    assert step.outcome == "invalid"
    assert "isbn is given twice" in step.observation


def test_chain_differs_from_legacy_in_its_two_descriptions_alone():
    ours = load("chain@1").content["tools"]
    descriptions = {key: ours[key]["description"] for key in ("search", "book")}
    legacy = Agent(prompt="legacy@1", descriptions=descriptions)
    assert Agent(prompt="chain@1").first_prompt("?") == legacy.first_prompt("?")
    assert Agent(prompt="legacy@1").first_prompt("?") != legacy.first_prompt("?")


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        ('[tools."get book information"]\ndescription = "x"', r"\[tools.book\]"),
        ('[tools.boook]\ndescription = "x"', "book"),
        ('[tools.book]\narguments.isnb = "x"', "isbn"),
    ],
)
def test_a_description_that_no_model_would_see_is_refused(write, table, advice):
    path = write("mine.toml", f'format = 1\nextends = "chain@1"\n{table}')
    with pytest.raises(UsageError, match=advice):
        Agent(prompt=path).first_prompt("?")
