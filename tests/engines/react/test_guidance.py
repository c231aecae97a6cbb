"""What the grammar allows, shown by a model that takes whichever option a test prefers."""

import json
import random
from contextlib import suppress

import pytest

from react_agent import Agent, UsageError, models
from react_agent.models.model import Choice, Completion
from tests.fakes.facts import DUNE, NEKO, PESTE
from tests.fakes.server import Raw


class Chooser:
    context = None

    def __init__(self, pick):
        self.pick, self.offered = pick, []

    def complete(self, request):
        text, written = "", None
        with suppress(StopIteration):
            while True:
                expected = request.grammar.send(written)
                if isinstance(expected, Choice):
                    self.offered += expected.options
                    written = self.pick(expected.options)
                else:
                    written = " free text"
                text += written
        return Completion(text)


def preferring(*parts):
    def pick(options):
        return next((option for part in parts for option in options if part in option), options[0])

    return Chooser(pick)


@pytest.fixture
def ask(monkeypatch):
    def call(question, model, history=(), **options):
        monkeypatch.setattr(models, "load", lambda *_: model)
        return Agent("local", **{"search": "searxng"} | options).ask(question, history=history)

    return call


def page(book, title=None):
    return title or book["title"], f"送料無料。ISBN {book['isbn']}"


def looked_up(run):
    return [json.loads(step.input)["isbn"] for step in run.steps if step.tool_key == "book"]


@pytest.mark.parametrize(
    ("question", "field", "answer"),
    [
        (f"ISBN {NEKO['isbn']} の著者は？", " author.", "著者は 夏目漱石 です。"),
        (f"ISBN {NEKO['isbn']} の著者は？", " publisher.", "出版社は 岩波書店 です。"),
        (f"How long is {DUNE['isbn']}?", " number of pages.", "Pages: not in the record."),
    ],
)
def test_the_model_chooses_the_field_and_its_value_is_copied_whole(ask, question, field, answer):
    model = preferring(field)
    assert ask(question, model).answer == answer
    assert not any("Action: search" in option for option in model.offered)


def test_the_hit_that_names_the_book_is_tried_first(ask, world):
    world.pages = lambda query: [page(PESTE), page(DUNE), page(NEKO)]
    run = ask("『吾輩は猫である』の著者は？", preferring())
    assert (looked_up(run), run.grounded) == ([NEKO["isbn"]], True)


def test_a_record_of_another_book_leads_to_the_next_candidate(ask, world):
    world.pages = lambda query: [page(PESTE, NEKO["title"]), page(NEKO)]
    run = ask("『吾輩は猫である』の著者は？", preferring(PESTE["isbn"]))
    assert (looked_up(run), run.answer) == ([PESTE["isbn"], NEKO["isbn"]], "著者は 夏目漱石 です。")


@pytest.mark.parametrize("seed", range(8))
def test_no_choice_gives_another_books_facts(ask, world, seed):
    world.pages = lambda query: [page(NEKO, f"「{query}」の検索結果"), page(DUNE)]
    run = ask("『月面の豆腐屋』の著者は？", Chooser(random.Random(seed).choice))
    assert (run.status, run.grounded) == ("answered", False)
    assert run.answer == "その本は見つかりませんでした。"


def test_an_outage_is_not_called_not_found(ask, world):
    world.always["searxng"] = Raw(503)
    run = ask('Who wrote "Dune"?', preferring())
    assert run.outage and run.answer == "I could not check, because a service is unavailable."


@pytest.mark.parametrize(
    ("question", "allowed", "barred"),
    [
        ("千葉ルーという本の著者は？", "千葉ルー", "千葉ル"),
        ("舟を編むは何年に出た本？", "舟を編む", "舟を"),
        ("Who wrote The Salt Orchard of Gatsby?", "The Salt Orchard of Gatsby", "Gatsby"),
    ],
)
def test_search_takes_a_span_of_the_question(ask, question, allowed, barred):
    model = preferring()
    ask(question, model)
    inputs = {option.rpartition("Action Input: ")[2].strip() for option in model.offered}
    assert allowed in inputs and barred not in inputs


def test_a_follow_up_can_take_the_book_of_the_last_answer(ask):
    first = ask(f"Who wrote {DUNE['isbn']}?", preferring())
    model = preferring(" publisher.", "Action: book")
    assert ask("and who published it?", model, [first]).answer == "Publisher: Ace."


def test_an_own_tool_offers_inputs_and_values(ask, root):
    tools = f"{root}/scripts/examples/shelf.py:guided_shelf"
    run = ask("Where is 978-4-86528-350-1?", preferring(), tools=tools)
    assert (run.steps[0].input, run.answer) == ("9784865283501", "shelf: Floor 2, shelf 14.")


def test_a_tool_that_offers_nothing_takes_free_text(ask):
    def shout(text):
        """Shouts."""
        return text.upper()

    run = ask("Shout.", preferring("I know"), tools=[shout])
    assert (run.steps[0].observation, run.answer) == ("FREE TEXT", "free text")


def test_a_hosted_model_cannot_be_guided():
    with pytest.raises(UsageError, match="takes a grammar"):
        Agent(guide=True)
