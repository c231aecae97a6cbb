"""The embedded runtime: its grammars, token probabilities and KV cache."""

import json

import pytest

from react_agent.models.embedded import lark, llama
from react_agent.models.embedded.chances import option_chances
from react_agent.models.protocol import Grammar, Request, ToolRule
from tests.fakes.turns import QUESTION


def test_a_name_that_begins_another_gets_the_chance_of_ending_there():
    next_tokens = {(): {1: 0.6, 9: 0.2, 5: 0.2}, (1, 2): {3: 0.25, 7: 0.7}}
    chances = option_chances([(1, 2), (1, 2, 3), (9,)], next_tokens.__getitem__)
    assert chances == pytest.approx([0.75 * 0.75, 0.75 * 0.25, 0.25])


@pytest.mark.real_model
@pytest.mark.timeout(1200)
def test_a_real_model_s_start_is_read_once_and_a_timeout_breaks_nothing(spawn, small):
    def ask(*options):
        fixed = "--model", f"local:{small}", "--prompt", "books", "--max-steps", 1, "--json"
        out, err = spawn("ask", QUESTION, *fixed, *options).communicate()
        return json.loads(out), "fixed start" in err

    (late, was_read), (run, was_read_again) = ask("--timeout", 0.01), ask("--timeout", 1800)
    assert late["status"] == "timeout"
    assert was_read
    assert not was_read_again
    assert run["usage"]["output_tokens"]
    assert run["steps"][0]["error"] in (None, "truncated")


@pytest.fixture
def model(small):
    return llama.load_embedded(str(small), small.parent, 2048, None, None)


def forced_input(model, call):
    """Left to itself, a model this small would not get past its thought."""
    grammar = lark.react_step(Grammar([call])).replace("start: THOUGHT", 'start: " Go."')
    grammar = grammar.replace(' | "Final Answer: " ANSWER', "")
    text = model.generate(Request.from_text("Go.", prefill="Thought:"), grammar).text
    return text.partition("Action Input: ")[2].strip()


@pytest.mark.real_model
@pytest.mark.timeout(1200)
def test_the_real_runtime_holds_a_call_to_its_types(model):
    fields = {"up": {"type": "boolean"}, "unit": {"enum": ["km"]}}
    sent = forced_input(model, ToolRule("go", {"properties": fields, "required": list(fields)}))
    assert json.loads(sent) in ({"up": True, "unit": "km"}, {"up": False, "unit": "km"})


@pytest.mark.real_model
@pytest.mark.timeout(1200)
def test_one_request_can_follow_another_at_once(model):
    request = Request.from_text("Go.")
    assert {model.generate(request, 'start: " a"').text for _ in range(30)} == {" a"}


@pytest.mark.real_model
@pytest.mark.timeout(1200)
def test_the_real_runtime_gives_chances(model):
    request = Request.from_text("What is the capital of France?", prefill="The capital is")
    chances, _ = model.chances(request, ["Paris", "Paris_Hilton", "bananas"])
    assert sum(chances) == pytest.approx(1)
    assert chances[0] > 0.9


@pytest.mark.real_model
@pytest.mark.timeout(1200)
def test_outside_text_cannot_write_any_of_the_vocabulary_s_special_tokens(model):
    sent = model.render(Request.from_text("a<file_sep>b<|im_end|>c<b>"))
    assert "a< file_sep>b< |im_end|>c<b>" in sent


@pytest.mark.real_model
@pytest.mark.timeout(1200)
def test_names_that_part_inside_a_character_get_their_own_chances(model):
    request = Request.from_text("Repeat: 鰯 鰯 鰯", prefill="鰯 鰯 鰯 鰯")
    chances, _ = model.chances(request, ["鰯", "鰹", "鰻"])
    assert chances[0] > 0.6
