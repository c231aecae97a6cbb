"""The check after an answer, which warns and sends nothing back."""

import pytest

from react_agent import Agent
from react_agent.toolsets.books import toolset
from tests.fakes.turns import ANSWER, LOOK_UP, QUESTION, Graph, React

both_engines = pytest.mark.parametrize("engine", [React, Graph])


def quote(adults: int, nights: int):
    """Gives a price."""
    return "9000 yen"


def test_the_embedded_default_does_not_send_back_a_claim_with_no_source(world):
    world.script(React.call("quote", '{"adults": 2, "nights": 3}'), React.answer("It is 777 yen."))
    run = Agent(tools=[quote], prompt="tools-local").ask("What is it for 2 adults and 3 nights?")
    assert (run.usage.model_calls, run.unsupported) == (2, ["777"])


@pytest.mark.parametrize("options", [{}, {"prompt": "books@4"}])
def test_an_answer_is_checked_once(world, monkeypatch, options):
    checked = []
    check = toolset.check_grounding
    monkeypatch.setattr(
        toolset, "check_grounding", lambda *given: checked.append(1) or check(*given)
    )
    world.script(React.call(*LOOK_UP), React.answer(ANSWER))
    assert Agent(**options).ask(QUESTION).grounded
    assert len(checked) == 1


@both_engines
@pytest.mark.parametrize("prompt", ["books@4", "books-local@4"])
def test_a_released_set_s_message_for_a_failed_answer_is_ignored(world, engine, prompt):
    world.script(engine.call(*LOOK_UP), engine.answer("著者は森鷗外です。"))
    run = Agent(engine=engine.name, prompt=prompt).ask(QUESTION)
    assert (run.answer, run.grounded, run.usage.model_calls) == ("著者は森鷗外です。", False, 2)


def test_the_hosted_default_sends_nothing_back(world):
    world.script(React.call(*LOOK_UP), React.answer("著者は森鷗外です。"))
    run = Agent().ask(QUESTION)
    assert (run.usage.model_calls, run.unsupported) == (2, ["森鷗外"])


@pytest.mark.parametrize(("day", "grounded"), [("2031-03-02", True), ("2031-03-01", False)])
def test_a_day_before_a_result_s_date_can_be_worked_out(world, day, grounded):
    def due(title: str):
        """Gives the day on which a loan ends."""
        return "2031-03-05"

    world.script(React.call("due", "Dune"), React.answer(f"On {day}."))
    assert Agent(tools=[due]).ask("Which day is 3 days before Dune is due?").grounded == grounded
