import json

import pytest

from tests.fakes.turns import React, librarian, prompt_of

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
    rows = [{"question": f"猫の著者は？ {number}", "expect": "夏目 漱石"} for number in range(8)]
    write("spec/questions.jsonl", "\n".join(map(json.dumps, rows)))

    def run(*options, spec=SPEC, before="", after=""):
        world.seen.clear()
        path = write("spec/spec.toml", f"{before}\n{spec}\n{after}")
        return cli("experiment", "run", path, "--out", "out", *options)

    return run


@pytest.fixture
def variants(tmp_path):
    return lambda: json.loads((tmp_path / "out/summary.json").read_bytes())["variants"]
