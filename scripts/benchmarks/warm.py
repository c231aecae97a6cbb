"""A warm lookup on the embedded model, against the runtime's own time for its new tokens.

python -m scripts.benchmarks.warm [OTHER_COMMAND]

With another release's `react-agent`, the same questions go through both commands too.
"""

import json
import sys
from pathlib import Path
from statistics import median

from react_agent.agent.options import Options
from react_agent.agent.runner import Runner
from scripts.benchmarks import namesakes
from scripts.benchmarks.embedded.judge import is_right
from scripts.benchmarks.harness import COMMAND, measure, stand_ins

ROWS = [row for row in namesakes.labelled("held-out") if row["kind"] == "lookup"][::5]


def against_the_runtime():
    runner = Runner(Options("local", search="searxng"))
    work = runner.prepare().work
    seconds = sum(runner.ask(row["question"]).usage.seconds for row in ROWS)
    reading, writing = work["prompt_ms"] / 1000, work["predicted_ms"] / 1000
    print(
        f"{len(ROWS)} lookups: {seconds:.1f} s, {seconds / (reading + writing):.2f}× the runtime, "
        f"which read {work['prompt_n']} tokens in {reading:.1f} s, "
        f"and wrote {work['predicted_n']} in {writing:.1f} s."
    )


def as_a_batch(command):
    Path("questions.txt").write_text("\n".join(row["question"] for row in ROWS), "utf-8")
    options = "--out runs.jsonl --model local --search searxng --timeout 900".split()
    measure("batch", "questions.txt", *options, program=command)
    runs = list(map(json.loads, Path("runs.jsonl").read_text("utf-8").splitlines()))
    right = sum(is_right(row, run["answer"]) for row, run in zip(ROWS, runs, strict=True))
    seconds = median(run["usage"]["seconds"] for run in runs)
    print(f"{command}: median {seconds:.1f} s, {right} of {len(ROWS)} right")


if __name__ == "__main__":
    for command in [COMMAND, *sys.argv[1:]] if sys.argv[1:] else []:
        with stand_ins() as world:
            namesakes.populate(world)
            as_a_batch(command)
    with stand_ins() as world:
        namesakes.populate(world)
        against_the_runtime()
