"""How often a real model's right answers get a warning, and its wrong values get none.

python -m scripts.benchmarks.doubts FILE...

Each FILE is an OUT of `embedded`, and is named after its suite. Every answer is checked afresh.
Then one value in each right answer is spoilt, and that answer is checked too.
"""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path

from react_agent import Run
from react_agent.engines.grounding.given import TrustedTexts
from react_agent.toolsets.books.toolset import check_grounding
from scripts.benchmarks.embedded.suites import SUITES


def answers(files):
    """Yield each row with its last run, and whether that is right."""
    for file in map(Path, files):
        suite = next(SUITES[name] for name in SUITES if file.name.startswith(name))
        for each in map(json.loads, file.read_bytes().splitlines()):
            runs = [Run.from_dict(run) for run in each["runs"]]
            if runs[-1].status == "answered":
                yield each["row"], runs[-1], suite.judge(each["row"], runs)["right"]


def doubts(run):
    found = check_grounding(run, TrustedTexts.of(run.question, run.history, run.steps))
    return [*found.unsupported, *found.omitted]


def spoilt(row, run):
    """Put a near miss for the first expected value: another figure, or another record's name."""
    value = next((text for text in row.get("expect", ()) if text in run.answer), None)
    if value is None or value in run.question:
        return None
    if re.search(r"\d", value):
        wrong = re.sub(r"\d(?=\D*$)", lambda digit: str((int(digit[0]) + 3) % 10), value)
    else:
        names = (name for book in run.wrong_hits for name in (*book.authors, book.publisher))
        own = json.dumps([book.to_dict() for book in run.books], ensure_ascii=False)
        invented = "Marlowe Hest" if value.isascii() else "柏木信吾"
        wrong = next((name for name in names if name and name not in own), invented)
    return replace(run, answer=run.answer.replace(value, wrong))


if __name__ == "__main__":
    right = [(row, run) for row, run, is_right in answers(sys.argv[1:]) if is_right]
    doubted = [run for _, run in right if doubts(run)]
    wrong = [run for run in (spoilt(row, run) for row, run in right) if run]
    passed = [run for run in wrong if not doubts(run)]
    for run in doubted:
        print("Doubted:", run.question, "→", run.answer, doubts(run))
    for run in passed:
        print("Passed:", run.question, "→", run.answer)
    print(f"{len(doubted)} of {len(right)} right answers get a warning")
    print(f"{len(passed)} of {len(wrong)} wrong values get none")
