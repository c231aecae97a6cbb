"""A warm lookup on the embedded model, against the runtime's own time for its new tokens."""

from react_agent.agent.asking import ask, ready_model
from react_agent.agent.options import Options
from react_agent.agent.parts import AgentParts
from scripts.benchmarks import namesakes
from scripts.benchmarks.harness import stand_ins

ROWS = [row for row in namesakes.labelled("held-out") if row["kind"] == "lookup"][::5]


def against_the_runtime():
    parts = AgentParts(Options("local", search="searxng"))
    work = ready_model(parts, parts.setup).timings
    work.clear()
    seconds = sum(ask(parts, row["question"]).usage.seconds for row in ROWS)
    reading, writing = work["prompt_ms"] / 1000, work["predicted_ms"] / 1000
    print(
        f"{len(ROWS)} lookups: {seconds:.1f} s, {seconds / (reading + writing):.2f}× the runtime, "
        f"which read {work['prompt_n']} tokens in {reading:.1f} s, "
        f"and wrote {work['predicted_n']} in {writing:.1f} s."
    )


if __name__ == "__main__":
    with stand_ins() as world:
        namesakes.populate(world)
        against_the_runtime()
