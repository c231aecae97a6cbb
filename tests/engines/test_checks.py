"""The checks before a call, on both engines."""

import json
from datetime import date, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from react_agent import Agent, Run, Tool, UsageError, create_executor
from react_agent.support import threads
from tests.fakes.turns import ANSWER, LOOK_UP, QUESTION, Graph, React

pytestmark = pytest.mark.usefixtures("ran")
both_engines = pytest.mark.parametrize("engine", [React, Graph])
RAN = []


@pytest.fixture
def ran():
    RAN.clear()
    return RAN


def wake(room: str, time: str):
    """Books a wake-up call, at a time given as HH:MM, e.g. 06:15."""
    RAN.append((room, time))
    return "booked"


def quote(adults: int, nights: int):
    """Gives a price."""
    RAN.append((adults, nights))
    return "9000 yen"


def cancel(reservation: str):
    """Cancels a reservation, such as R-1000."""
    RAN.append(reservation)
    return "cancelled"


def visit(place: str, day: str = ""):
    """Describes a place."""
    return "nice"


def on_day(day: str):
    """Describes a day."""
    return "nice"


def sent(world):
    return json.dumps(world.seen["model"][-1].body["messages"], ensure_ascii=False)


@pytest.mark.parametrize(
    ("question", "tool", "arguments", "missing"),
    [
        ("Wake room 12 tomorrow.", wake, {"room": "12", "time": "HH:MM"}, ["time"]),
        ("Wake room 12 tomorrow.", wake, {"room": "12", "time": "06:15"}, ["time"]),
        ("Wake me at 7.", wake, {"room": "101", "time": "07:00"}, ["room"]),
        ("１２号室、朝7時半に起こして", wake, {"room": "12", "time": "07:30"}, []),
        ("Ring room 4 at 3pm", wake, {"room": "4", "time": "15:00"}, []),
        ("大人2人でいくら？", quote, {"adults": 2, "nights": 2}, ["nights"]),
        ("How much is a room for two?", quote, {"adults": 2, "nights": 1}, ["nights"]),
        ("Two of us for a night", quote, {"adults": 2, "nights": 1}, []),
        ("三人で二週間", quote, {"adults": 3, "nights": 14}, []),
        ("Twenty-one adults, a week", quote, {"adults": 21, "nights": 7}, []),
        ("Cancel my reservation", cancel, {"reservation": "R-1000"}, ["reservation"]),
        ("Cancel my reservation", cancel, {"reservation": "..."}, ["reservation"]),
        ("Cancel R-123", cancel, {"reservation": "R-12"}, ["reservation"]),
        ("cancel ｒ12 please", cancel, {"reservation": "R-12"}, []),
        ("京都ってどんな所？", visit, {"place": "Kyoto", "day": "made up"}, []),
        ("どんな所？", visit, {"place": "Kyoto"}, ["place"]),
        ("What about March 5th?", on_day, {"day": "2031-03-05"}, []),
        ("What about next month?", on_day, {"day": "2031-03-05"}, ["day"]),
        ("明日は？", on_day, {"day": str(date.today() + timedelta(1))}, []),
        (
            "I don't know which day, some afternoon",
            on_day,
            {"day": f"{date.today()}T12:00"},
            ["day"],
        ),
        ("Today at 3pm", on_day, {"day": f"{date.today()}T15:00:00+09:00"}, []),
        ("The day after tomorrow", on_day, {"day": str(date.today() + timedelta(2))}, []),
        ("The day after tomorrow", on_day, {"day": str(date.today() + timedelta(1))}, ["day"]),
        ("一昨日は？", on_day, {"day": str(date.today() - timedelta(2))}, []),
        ("一昨日は？", on_day, {"day": str(date.today() - timedelta(1))}, ["day"]),
        ("Today, some time", on_day, {"day": f"{date.today()}T15:00:00"}, ["day"]),
        ("Statistics for March 2026", quote, {"adults": 3, "nights": 2026}, []),
        ("$4.50 for 2", quote, {"adults": 450, "nights": 2}, []),
        ("Cancel number 4471", cancel, {"reservation": "R-4471"}, []),
    ],
)
@both_engines
def test_a_call_is_held_for_a_value_that_nobody_gave(
    world, engine, question, tool, arguments, missing
):
    world.script(engine.call(tool.__name__, json.dumps(arguments)), engine.answer("?"))
    run = Agent(tools=[tool], prompt="tools@2", engine=engine.name).ask(question)
    assert run.missing == missing
    assert (run.status, run.ok) == (("needs_input", False) if missing else ("answered", True))
    assert (run.steps[0].tool is None) == bool(missing) == bool(run.steps[0].error)


@both_engines
def test_a_value_that_is_sent_again_is_believed_but_another_guess_is_not(world, engine, ran):
    guesses = [engine.call("cancel", value) for value in ("R-1", "R-2", "R-2")]
    world.script(*guesses, engine.answer("ok"))
    assert (
        Agent(tools=[cancel], prompt="tools@2", engine=engine.name).ask("Cancel it").status
        == "answered"
    )
    assert ran == ["R-2"]


def test_twice_in_one_reply_is_not_again(world, ran):
    world.script(Graph.call("cancel", "R-1") * 2, "Which?")
    assert (
        Agent(tools=[cancel], prompt="tools@2", engine="graph").ask("Cancel it").status
        == "needs_input"
    )
    assert not ran


@pytest.mark.parametrize("options", [{}, {"prompt": "tools@2", "first_call": True}])
def test_the_hosted_default_and_first_call_hold_nothing(world, options):
    world.script(React.call("cancel", "R-1"), React.answer("ok"))
    assert Agent(tools=[cancel], **options).ask("Cancel it").steps[0].tool == "cancel"


@pytest.mark.parametrize("keywords", [{}, {"handle_parsing_errors": False}])
def test_the_executor_holds_a_call_too(world, ran, keywords):
    guesses = [React.call("cancel", value) for value in ("R-1", "R-2", "R-2")]
    world.script(*guesses, React.answer("ok"))
    create_executor(None, [cancel], "tools@2", **keywords).invoke({"input": "Cancel it"})
    assert ran == ["R-2"]


@both_engines
def test_the_next_turn_completes_a_held_call_and_both_replay(world, engine, ran, cli, write):
    call = engine.call("cancel", "R-12")
    world.script(call, engine.answer("Which one?"), call, engine.answer("Done."))
    agent = Agent(tools=[cancel], prompt="tools@2", engine=engine.name)
    first = agent.ask("Cancel my reservation")
    second = agent.ask("R-12", history=[first])
    assert (first.answer, second.status, ran) == ("Which one?", "answered", ["R-12"])
    for run in (first, second):
        assert Agent().replay(Run.from_dict(json.loads(run.to_json()))) == run
    assert cli("ask", "--replay", write("first.json", first.to_json())).status == 1
    dumped = cli("dump-prompt", "--replay", write("second.json", second.to_json())).out
    assert dumped == second.steps[0].prompt


@both_engines
def test_a_follow_up_sees_the_record(world, engine):
    world.script(
        engine.call(*LOOK_UP), *map(engine.answer, (ANSWER, "岩波書店です。", "700円です。"))
    )
    agent, history = Agent(engine=engine.name), []
    for question in (QUESTION, "出版社は？", "値段は？"):
        history.append(agent.ask(question, history=history))
    assert "1990-04-16" in sent(world)
    assert [run.grounded for run in history] == [True] * 3


@both_engines
def test_a_held_call_uses_up_no_step(world, engine, ran):
    twice = [engine.call("cancel", f"R-{number}") for number in (1, 1, 2, 2, 3, 3)]
    world.script(*twice, engine.answer("Done."))
    run = Agent(tools=[cancel], prompt="tools@2", engine=engine.name, max_steps=4).ask("Cancel all")
    assert (run.status, ran) == ("answered", ["R-1", "R-2", "R-3"])


@both_engines
def test_a_call_stays_held_while_the_model_reads_something(world, engine):
    world.script(
        engine.call("cancel", "R-1"), engine.call("visit", "Nara"), engine.answer("Which?")
    )
    agent = Agent(tools=[cancel, visit], prompt="tools@2", engine=engine.name)
    assert agent.ask("Cancel my trip to Nara").missing == ["reservation"]


@pytest.mark.parametrize(
    ("key", "text", "engine"),
    [
        (
            "template",
            "The reservation is R-4200. {{ tools }} {{ question }}{{ scratchpad }}",
            React,
        ),
        ("messages.system", "The reservation is R-4200.", Graph),
    ],
)
def test_what_a_user_s_own_set_states_counts_as_given(world, write, key, text, engine):
    world.script(engine.call("cancel", "R-4200"), engine.answer("R-4200 is cancelled."))
    prompt = write("mine.toml", f'extends = "tools@2"\n{key} = "{text}"')
    assert Agent(tools=[cancel], prompt=prompt, engine=engine.name).ask("Cancel it").grounded


def test_the_text_null_is_none_where_none_is_allowed(world):
    def search(words: str, shelf: str | None):
        """Searches."""
        return repr([words, shelf])

    world.script(React.call("search", '{"words": "null", "shelf": "null"}'), React.answer("ok"))
    assert Agent(tools=[search]).ask("?").steps[0].observation == "['null', None]"


def test_a_stream_s_slow_reader_does_not_use_up_the_time(world, monkeypatch):
    clock = [0]
    monkeypatch.setattr(threads, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    world.script(React.call(*LOOK_UP), React.answer(ANSWER))
    items = []
    for item in Agent().stream(QUESTION, timeout=60):
        items.append(item)
        clock[0] += 100
    assert items[-1].ok


def test_a_worked_example_gives_no_value(world, cli):
    cli("prompts", "new", "mine", "--from", "tools-local")
    world.script(React.call("cancel", "T-907"), React.answer("Which?"))
    assert Agent(tools=[cancel], prompt="mine.toml").ask("Cancel it").missing == ["reservation"]


@both_engines
def test_a_call_with_its_keys_swapped_is_a_repeat(world, engine, ran):
    texts = '{"adults": 2, "nights": 3}', '{"nights": "3", "adults": 2}'
    world.script(*(engine.call("quote", text) for text in texts), engine.answer("ok"))
    Agent(tools=[quote], engine=engine.name).ask("2 adults, 3 nights")
    assert ran == [(2, 3)]


def test_two_calls_that_rewrite_a_file_both_land(world):
    def append(word: str):
        """Appends."""
        before = Path("f").read_text()
        Agent().first_prompt("?")  # Meanwhile, another thread would read the old text.
        Path("f").write_text(before + word)

    Path("f").touch()
    world.script(Graph.call("append", "cat") + Graph.call("append", "dog"), "ok")
    Agent(tools=[append], engine="graph").ask("Add cat and dog")
    assert Path("f").read_text() == "catdog"


def test_effects_decide_what_is_offered_and_what_needs_a_flag():
    tools = [Tool(quote, effect="reads"), visit, Tool(cancel, effect="writes")]
    prompt = Agent(tools=tools, read_only=True).first_prompt("?")
    assert [name in prompt for name in ("quote", "visit", "cancel")] == [True, False, False]
    with pytest.raises(UsageError, match="may write: cancel"):
        Agent(tools=tools).ask("?")
    assert Agent(tools=tools, allow_writes=True).ask("?").answer
    with pytest.raises(UsageError, match="reads"):
        Tool(quote, effect="read")


def test_a_tool_with_no_usable_name_gets_a_number_that_is_free():
    def tool_2(place: str):
        """Describes a place."""

    def 天気(place: str):
        """Gives the weather."""

    sent = json.loads(Agent(tools=[tool_2, 天気], engine="graph").first_prompt("?"))
    assert [tool["function"]["name"] for tool in sent["tools"]] == ["tool_2", "tool_3"]
