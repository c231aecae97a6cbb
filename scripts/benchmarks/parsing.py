"""The parser on 1 MB of each text that could make it backtrack."""

import time

from react_agent.engines.react.parser import parse

PIECES = (
    *("Action: ", "Action:\n", "Action: book\n", "Action: None\n", "Action Input: {\n"),
    *("Thought:\n", "Final Answer: a\n", "Observation:\n", "**Action** ", "アクション："),
    *("<think>", "</think>\n", "```\n", '{"action":', ". Action:", " ", "\n", "*"),
)

if __name__ == "__main__":
    times = {}
    for piece in PIECES:
        for opening in ("", "Action: book\nAction Input: ", "Final Answer: "):
            text = opening + piece * (1_000_000 // len(piece))
            started = time.perf_counter()
            parse(text, ["search", "book"])
            times[opening, piece] = time.perf_counter() - started
    slowest = max(times, key=times.__getitem__)
    print(f"The slowest of {len(times)} texts, {slowest}: {1000 * times[slowest]:.0f} ms")
