import json

import pytest

from react_agent.models.embedded import llama
from tests.fakes.chooser import Chooser, schemas
from tests.fakes.turns import React, librarian, prompt_of
from tests.lab import stock

SPEC = """
questions = "questions.jsonl"
[[variant]]
name = "full"
[[variant]]
name = "bare"
descriptions = { book = "Looks up." }
"""


def steered(request):
    """Uses the book tool only when its description shows the input."""
    is_told = '{"isbn": "<ISBN>"}' in prompt_of(request)
    return librarian(request) if is_told else React.answer("太宰治")


@pytest.fixture
def experiment(cli, world, write):
    world.model = steered
    rows = [
        {"question": f"吾輩は猫であるの著者は？ {number}", "expect": "夏目 漱石"}
        for number in range(8)
    ]
    write("spec/questions.jsonl", "\n".join(map(json.dumps, rows)))

    def run(*options, spec=SPEC, before="", after=""):
        world.seen.clear()
        path = write("spec/spec.toml", f"{before}\n{spec}\n{after}")
        return cli("experiment", "run", path, "--out", "out", *options)

    return run


@pytest.fixture
def variants(tmp_path):
    return lambda: json.loads((tmp_path / "out/summary.json").read_bytes())["variants"]


@pytest.fixture
def chooser(monkeypatch):
    model = Chooser()
    monkeypatch.setattr(llama, "load_embedded", lambda *_: model)
    return model


@pytest.fixture
def audit(cli, write, chooser):
    def run(*flags, out="out", **descriptions):
        tools = write("tools.json", schemas(**descriptions))
        return cli("audit", tools.name, "--model", "local", "--each", 2, "--out", out, *flags)

    return run


@pytest.fixture
def lab(cli, world, write):
    world.model = stock.steered
    write("t.py", stock.TOOLS)
    rows = [
        {"question": f"stock of k{n}", "expect_tool": "alpha", "expect_args": {"sku": f"k{n}"}}
        for n in range(10, 31)
    ]
    rows += [
        {"question": f"rain on day {n}", "expect_tool": "beta", "expect_args": {"city": "Nara"}}
        for n in range(10, 13)
    ]
    write("q.jsonl", "\n".join(map(json.dumps, rows)))
    return lambda command, *options, spec=stock.SPEC + stock.CLEAR, out="out": cli(
        "experiment", command, write("spec.toml", spec), "--out", out, *options
    )
