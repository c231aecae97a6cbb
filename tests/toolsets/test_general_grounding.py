"""The check of an answer when the agent has no book tools."""

import subprocess
import sys

import pytest

from react_agent import Agent
from scripts.benchmarks import namesakes, own_answers
from tests.fakes.turns import React

SHIPPED = "shipped 2024-01-17, total 2020 yen"


@pytest.mark.parametrize(
    ("question", "sent", "result", "answer", "unsupported"),
    [
        ("天気は？", "Tokyo", "sunny, 21 C", "東京は晴れです", []),
        ("天気は？", "Tokyo", "sunny, 21 C", "東京は25度です", ["25"]),
        (
            "Order 20240115001?",
            "20240115001",
            SHIPPED,
            "It left on January 17, 2024: 2,020 yen.",
            [],
        ),
        ("Order 20240115001?", "20240115001", SHIPPED, "It shipped on 2024-01-18.", ["2024-01-18"]),
        ("What does M-73102 owe?", "M-73102", "owes 300 yen", "300 yen.", []),
        ("What do I owe?", "M-73102", "owes 300 yen", "You owe 300 yen.", ["300"]),
        ("Who has it?", "it", "lent to Okafor", "It is lent to M-88.", ["M-88"]),
        ("Total?", "it", "x" * 3996 + " 128000 yen", "It is 128.", ["128"]),
        ("Total?", "it", "x" * 3996 + " 128000 yen, tax free", "It is 17 or so.", ["17"]),
        ("Loans?", "it", '["Emma 1996", "Dune 1965"]', "There are 2: ① Emma ② Dune.", []),
        ("Balance?", "it", "balance: -250", "It is 250 dollars.", ["250"]),
        ("Balance?", "it", '{"balance": -250}', "It is −$250, or minus 250.", []),
        ("気温は？", "it", "5 C", "-5度です。", ["-5"]),
        ("Hours?", "it", "open 9-17", "It is open from 9 to 17.", []),
        ("何を借りてる？", "it", "1 loan: 雪国", "『雪国』と『舞姫』です。", ["舞姫"]),
        ("家賃は？", "it", "rent 92000", "9万2千円です。", []),
        ("家賃は？", "it", "rent 92000", "9万3千円です。", ["9万3千"]),
        ("Version?", "it", "v2.14.3", "It is 2.14.3, not 2.14.4.", ["2.14.4"]),
        ("When?", "it", "Emma 1996", "Emma is from the mid-1990s.", []),
    ],
)
def test_what_the_answer_says_must_come_from_a_sound_result(
    world, question, sent, result, answer, unsupported
):
    def look(key: str):
        """Looks."""
        return result

    world.script(React.call("look", sent), React.answer(answer))
    run = Agent(tools=[look], prompt="tools@1").ask(question)
    assert run.unsupported == unsupported
    assert run.grounded == (not unsupported)


@pytest.mark.parametrize("case", namesakes.labelled("own-answers")[:43], ids=lambda case: None)
def test_a_right_answer_is_left_alone_and_a_near_miss_is_named(case):
    run = own_answers.run_case(case)
    assert (run.status, run.answer) == ("answered", case["answer"])
    assert run.usage.model_calls == len(case["calls"]) + 1
    assert bool(run.unsupported) != case["right"]


@pytest.mark.parametrize("model", ["local", "openai:stand-in"])
@pytest.mark.parametrize("engine", ["react", "graph"])
def test_the_prompt_says_nothing_of_books(model, engine):
    assert "book" not in Agent(model, tools="math", engine=engine).first_prompt("?").lower()


@pytest.mark.slow
def test_janome_is_not_loaded(world):
    world.script(React.call("math", "1 + 1"), React.answer("東京では2です"))
    code = "import sys, react_agent; react_agent.Agent(tools='math').ask('?')"
    code += "; print('janome' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
