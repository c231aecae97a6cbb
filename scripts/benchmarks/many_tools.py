"""The time that `findable` takes for 500 tools, and the size of an audit's folder for 120."""

import json
import random
from pathlib import Path

from scripts.benchmarks.harness import measure, stand_ins
from tests.fakes.turns import Graph

WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in ("ale", "ino", "uru") for c in "bdkmnprt"]


def audit(count, *flags):
    chance = random.Random(0)
    arguments = {"type": "object", "properties": {w: {"type": "string"} for w in WORDS[:5]}}
    texts = [chance.sample(WORDS, 30) for _ in range(count)]
    tools = [
        {"name": f"tool_{n}", "description": " ".join(words), "parameters": arguments}
        for n, words in enumerate(texts)
    ]
    rows = (
        {"question": " ".join(chance.sample(words + WORDS[:30], 8)), "expect_tool": f"tool_{n}"}
        for n, words in enumerate(texts)
        for _ in range(4)
    )
    Path("tools.json").write_text(json.dumps(tools))
    Path("questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return measure("audit", "tools.json", "--questions", "questions.jsonl", "--out", count, *flags)


if __name__ == "__main__":
    with stand_ins() as world:
        print(f"500 tools and 2,000 questions: {audit(500, '--model', 'local').seconds:.1f} s")
        world.script(Graph.call("tool_1", "{}"))
        audit(120)
        size = sum(file.stat().st_size for file in Path("120").rglob("*") if file.is_file())
        print(f"The folder of 120 tools and 480 questions: {size / 1e6:.1f} MB")
