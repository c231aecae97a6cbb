"""When the adapter is used, and how a run and an experiment record it."""

import json
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pytest

from react_agent import Agent
from react_agent.agent import loaded
from react_agent.models.embedded import llama
from react_agent.models.embedded.adapter import ADAPTER
from react_agent.models.embedded.llama import LlamaModel
from react_agent.models.messages import Reply, in_turns
from react_agent.models.protocol import Model, Request
from tests.fakes.facts import NEKO
from tests.fakes.tiny_model import write_random_adapter
from tests.fakes.turns import React

STOCK = "local:HuggingFaceTB/SmolLM3-3B"
FIXED_START = "The tools are these, and they are many. " * 3


@pytest.fixture
def start(tiny, tmp_path):
    """Start llama.cpp on the tiny model, with a random adapter if a seed is given."""
    models = []

    def load(seed=None, weights=tiny, **options):
        adapter = seed and write_random_adapter(tmp_path / f"{seed}.gguf", seed)
        models.append(LlamaModel(weights, tmp_path, 1024, adapter=adapter, threads=1, **options))
        return models[-1]

    yield load
    for model in models:
        model.server.stop()


def chances(model, *, wants_adapter, cached=True):
    asked, other = (
        Request.from_text(FIXED_START + end, wants_adapter=wants_adapter) for end in "ab"
    )
    if cached:
        model.load_prefix_cache([asked, other])
    asked = replace(asked, prefill="x")
    prompt = model.tokenize(model.render(asked))
    events = model._stream(
        asked, prompt=list(prompt), n_predict=1, n_probs=500, logit_bias=[[1, 99]]
    )
    (step,) = next(filter(None, (event.get("completion_probabilities") for event in events)))
    return {token["id"]: token["logprob"] for token in step["top_logprobs"]}


def are_alike(one, other):
    """Compare the likeliest tokens. Reading in other batches changes the figures a little."""
    return all(abs(one[token] - other.get(token, -99)) < 0.15 for token in list(one)[:10])


def test_a_prefix_is_never_restored_under_another_adapter(start):
    first = start(seed=1)
    adapted = chances(first, wants_adapter=True)
    stock = chances(first, wants_adapter=False)
    assert are_alike(stock, chances(start(), wants_adapter=False, cached=False))
    assert not are_alike(adapted, stock)
    assert are_alike(chances(first, wants_adapter=True), adapted)
    second = chances(start(seed=2), wants_adapter=True, cached=False)
    assert are_alike(chances(start(seed=2), wants_adapter=True), second)


def test_a_side_question_is_asked_once_and_the_conversation_is_not_read_again(start):
    model = start(seed=1)
    before = chances(model, wants_adapter=True)
    side = Request("side", in_turns(["Is it?", "Yes", "And this?"]))
    answer = model.chances_aside(side, ["Yes", "No"])
    read = model.timings["prompt_n"]
    assert model.chances_aside(side, ["Yes", "No"]) == answer
    assert are_alike(chances(model, wants_adapter=True), before)
    assert model.timings["prompt_n"] - read <= 1


def test_a_template_that_thinks_is_told_not_to(start, monkeypatch):
    template = (
        "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
        "{% if add_generation_prompt %}<|im_start|>assistant\n<think>\n"
        "{% if enable_thinking is defined and not enable_thinking %}\n</think>\n{% endif %}"
        "{% endif %}"
    )
    monkeypatch.setattr(llama.weights, "chat_template_for", lambda path: template)
    assert start().render(Request.from_text("?", prefill="Thought:")).endswith("</think>\nThought:")


class Scripted(Model):
    def __init__(self):
        self.requests = []

    def complete(self, request):
        self.requests.append(request)
        if request.choices:
            return Reply(request.choices[0])
        has_read = "夏目漱石" in request.prompt
        return Reply(
            React.answer("夏目漱石です。") if has_read else React.call("book", NEKO["isbn"])
        )

    def call_tools(self, request):
        self.requests.append(request)
        return Reply("こんにちは")


@pytest.fixture
def scripted(monkeypatch):
    model = Scripted()
    model.loaded_with = []
    monkeypatch.setattr(
        llama, "load_embedded", lambda *given: model.loaded_with.append(given) or model
    )
    return model


def test_the_loop_and_the_closing_request_have_it_and_the_run_says_so(scripted):
    run = Agent("local").ask("猫の著者は？")
    assert [request.wants_adapter for request in scripted.requests] == [True] * 3
    assert run.settings["adapter"] == sha256(ADAPTER.read_bytes()).hexdigest()
    assert (run.prompt_set.ref, run.match) == ("books-adapter@1", "found")
    assert run.steps[0].prompt.count("Question:") == 1


def test_the_graph_engine_goes_without_it(scripted):
    assert "adapter" not in Agent("local", engine="graph").ask("こんにちは").settings
    assert not scripted.requests[0].wants_adapter


def test_the_stock_weights_keep_the_worked_examples(scripted):
    run = Agent(STOCK).ask("猫の著者は？")
    assert "adapter" not in run.settings
    assert run.prompt_set.ref == "books-local@4"


def test_the_number_of_threads_can_be_set(scripted, cli, monkeypatch):
    monkeypatch.setenv("REACT_AGENT_THREADS", "3")
    Agent("local").load()
    assert scripted.loaded_with[0][3] == 3
    monkeypatch.setenv("REACT_AGENT_THREADS", "many")
    assert "REACT_AGENT_THREADS" in cli("ask", "?", "--model", "local").err


def test_an_experiment_never_mixes_two_adapters(scripted, cli, write, monkeypatch):
    row = json.dumps({"question": "猫の著者は？", "expect": "夏目漱石"})
    write("q.jsonl", row)
    write("spec.toml", 'questions = "q.jsonl"\n[base]\nmodel = "local"\n[[variant]]\nname = "a"')

    def run(*options, out="out"):
        return cli("experiment", "run", "spec.toml", "--out", out, *options)

    def recorded():
        return json.loads(Path("out/experiment.json").read_bytes())["variants"][0]["adapter"]

    run()
    first = recorded()
    monkeypatch.setattr(loaded, "adapter_hash", lambda: "the next release's")
    assert (run().status, recorded()) == (0, first)
    assert "another adapter" in run("--baseline", "out", out="gate").err
    write("q.jsonl", f"{row}\n{row.replace('猫', '犬')}")
    assert "another adapter" in run().err
    assert (run("--fresh").status, recorded()) == (0, "the next release's")
