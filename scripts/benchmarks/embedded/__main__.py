"""The embedded model, as one `batch` through the installed command. The same command resumes.

python -m scripts.benchmarks.embedded OUT [tuning|held-out|all] [--every N] [--random] [OPTION ...]
"""

import argparse
import json
import os
import re
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from react_agent.agent.options import Options
from react_agent.agent.runner import Runner
from react_agent.batch.journal import read_runs
from react_agent.toolsets import check_answer
from scripts.benchmarks import namesakes
from scripts.benchmarks.embedded.chooser import Chooser
from scripts.benchmarks.embedded.judge import is_japanese, is_right
from scripts.benchmarks.harness import COMMAND, stand_ins

TOOLS = f"search,book,math,{Path(__file__).with_name('desk.py')}"
TRIES = 5  # of each question, by the chooser


def run_batch(rows, out, options):
    Path("questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    fixed = f"--model local --search searxng --tools {TOOLS} --timeout 1800 --max-steps 6"
    batch = subprocess.Popen(
        [COMMAND, "batch", "questions.jsonl", "--out", out, *fixed.split(), *options]
    )
    peaks = {}
    while batch.poll() is None:
        for status in Path("/proc").glob("[0-9]*/status"):
            try:
                text = status.read_text()
            except OSError:
                continue
            if re.search(rf"^P?Pid:\s+{batch.pid}$", text, re.MULTILINE) and (
                peak := re.search(r"VmHWM:\s+(\d+)", text)
            ):
                peaks[status] = int(peak[1]) * 1024 / 1e9
        time.sleep(5)
    print(f"Peak memory: {sum(peaks.values()):.2f} GB, in {len(peaks)} processes")


def at_random(rows):
    runner = Runner(Options("local", search="searxng", tools=TOOLS, max_steps=6))
    runner.load_model = lambda: Chooser(0, runner.setup.prompts.guide_words)
    return ((row, runner.ask(row["question"])) for row in rows * TRIES)


def report(results):
    groups = defaultdict(list)
    for row, run in results:
        kinds = ["lookup"] if row["kind"] == "lookup" else ["agent", f"agent, {row['kind']}"]
        for kind in kinds:
            groups[row["part"], kind].append((is_right(row, run.answer), check_answer(run)))
    for (part, kind), scored in sorted(groups.items()):
        right = sum(right for right, _ in scored)
        misleading = sum(run.grounded and not right for right, run in scored)
        in_language = sum(
            is_japanese(run.question) == is_japanese(run.answer or "") for _, run in scored
        )
        print(
            f"{part}, {kind}: {right}/{len(scored)} right, {misleading} wrong yet grounded, "
            f"{in_language} in the question's language, "
            f"median {median(run.usage.seconds for _, run in scored):.0f} s"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("out", type=lambda path: Path(path).resolve())
    parser.add_argument("part", nargs="?", default="all", choices=["tuning", "held-out", "all"])
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--random", action="store_true")
    given, options = parser.parse_known_args()
    parts = ["tuning", "held-out"] if given.part == "all" else [given.part]
    rows = [row | {"part": part} for part in parts for row in namesakes.labelled(part)][
        :: given.every
    ]
    with stand_ins() as world:
        namesakes.populate(world)
        os.environ["REACT_AGENT_CONTACT"] = "benchmark@example.org"
        if given.random:
            report(at_random(rows))
        else:
            run_batch(rows, given.out, options)
            report((run.meta, run) for run in read_runs(given.out))
