"""How many invented values are held, and how many right calls, with a scripted model.

python -m scripts.benchmarks.held_calls FILE

FILE has a call a line, with `question`, `tool`, `arguments` and `given`.
"""

import json
import logging
import sys
from collections import Counter
from pathlib import Path

from langchain_core.runnables import RunnableLambda

from react_agent import Agent
from react_agent.files.documents import Document
from scripts.benchmarks.harness import stand_ins


def is_held(row):
    call = f"Action: {row['tool']['name']}\nAction Input: {json.dumps(row['arguments'])}"
    replies = iter([call, "Final Answer: Which?", "Final Answer: Which?"])
    tools = [Document(Path(), [row["tool"]])]
    agent = Agent(RunnableLambda(lambda _: next(replies)), tools=tools, prompt="tools-local")
    agent._loaded.toolbox.prepare = lambda **_: None  # A bare schema fails when it is run.
    return agent.ask(row["question"]).status == "needs_input"


if __name__ == "__main__":
    # Each call that is let through fails, since its tool is a bare schema.
    logging.getLogger("react_agent").setLevel(logging.CRITICAL)
    lines = Path(sys.argv[1]).read_text("utf-8").splitlines()
    held, total = Counter(), Counter()
    with stand_ins():
        for row in map(json.loads, lines):
            total[row["given"]] += 1
            was_held = is_held(row)
            held[row["given"]] += was_held
            if was_held == row["given"]:
                print(row["given"], row.get("missing"), row["question"], row["arguments"])
    for given, kind in ((False, "Invented values"), (True, "Right calls")):
        print(f"{kind} held: {held[given]} of {total[given]}")
