"""The embedded model's check that an action was asked for."""

import pytest

from react_agent import Agent, Tool
from react_agent.models.embedded import llama
from react_agent.models.messages import Reply
from react_agent.models.protocol import Model
from tests.fakes.turns import React

RAN = []


@pytest.fixture
def ran():
    RAN.clear()
    return RAN


def cancel(reservation: str):
    """Cancels a reservation, such as R-1000."""
    RAN.append(reservation)
    return "cancelled"


class Embedded(Model):
    """Calls `cancel` whenever its grammar lets it, and says Yes only to "please"."""

    def __init__(self):
        self.grammars = []

    def complete(self, request):
        self.grammars.append(request.grammar)
        calls = request.grammar.tools and not RAN
        return Reply(React.call("cancel", "R-12") if calls else React.answer("Which one?"))

    def chances(self, request, options):
        yes = "please" in request.messages[-1].content
        return [float(yes), float(not yes)], 0


@pytest.fixture
def embedded(monkeypatch):
    model = Embedded()
    monkeypatch.setattr(llama, "load_embedded", lambda *_: model)
    return model


@pytest.mark.parametrize(
    ("reply", "runs"),
    [
        *((yes, True) for yes in ("yes", "はい、お願いします")),
        *((no, False) for no in ("no", "yes, but not yet", "はい？", "ええ！？", "いいです")),
    ],
)
def test_an_action_in_doubt_waits_for_a_yes(embedded, ran, reply, runs):
    agent = Agent("local", tools=[cancel])
    asked = agent.ask("What is the fee for cancelling R-12? Do not cancel it.")
    assert (asked.status, ran) == ("needs_input", [])
    assert "cancel: R-12" in asked.answer
    agent.ask(reply, history=[asked])
    assert ran == ["R-12"] * runs
    assert embedded.grammars[1].may_answer != runs


def test_an_action_that_was_asked_for_runs_and_a_read_is_not_doubted(embedded, ran):
    assert Agent("local", tools=[cancel]).ask("Cancel R-12 please").ok
    ran.clear()
    assert Agent("local", tools=[Tool(cancel, effect="reads")]).ask("R-12?").ok


def test_a_guided_model_can_only_ask_after_a_held_call(embedded, ran):
    run = Agent("local", tools=[cancel]).ask("cancel my reservation please")
    assert (run.status, run.missing, ran) == ("needs_input", ["reservation"], [])
