"""The embedded model as an agent. Runs are added to OUT as they come, and a rerun resumes.

python -m scripts.benchmarks.embedded SUITE tuning|held-out OUT [--every N] [--skip N]
    [--kinds PATTERN] [--random] [--model NAME --prompt SET]

`when2call` reads the file that the variable WHEN2CALL names, and tunes on its even rows.
"""

import argparse
import json
import os
import re
from collections import defaultdict
from pathlib import Path
from statistics import median

from react_agent import find
from react_agent.agent.asking import ask
from react_agent.agent.options import Options
from react_agent.agent.parts import AgentParts
from react_agent.batch.jobs import Job, run_jobs, still_to_run
from react_agent.batch.journal import open_journal
from react_agent.support.text import digest, fold
from scripts.benchmarks import namesakes
from scripts.benchmarks.embedded.chooser import Chooser
from scripts.benchmarks.embedded.judge import follows_the_chain, is_japanese, is_right
from scripts.benchmarks.harness import stand_ins

HERE = Path(__file__).parent
TRIES = 5  # The random chooser tries each question this often.


def suite(name, part):
    """Return the suite's rows, and the agent's options."""
    if name == "casual":
        shop = HERE / ("cycles.py" if part == "tuning" else "clinic.py")
        return namesakes.labelled(f"casual-{part}"), {"tools": ["search", "book", shop]}
    if name == "everyday":
        return namesakes.labelled(f"everyday-{part}"), {}
    if name == "when2call":
        lines = Path(os.environ["WHEN2CALL"]).read_text("utf-8").splitlines()
        return list(map(json.loads, lines[part != "tuning" :: 2])), {"first_call": True}
    rows = namesakes.labelled(part)
    if name == "chain":
        by_title = (row for row in rows if not re.search(r"\d{9}", row["question"]))
        return [row for row in by_title if row["kind"] == "lookup"], {"prompt": "legacy@1"}
    return rows, {"tools": ["search", "book", "math", HERE / "desk.py"]}


def run_all(parts, rows, out):
    jobs = [
        Job(digest([parts.fingerprint, row])[:24], row["question"], row, row.get("tools"))
        for row in rows
    ]
    with open_journal(out) as journal:
        for run in run_jobs(still_to_run(jobs, journal, parts), journal, parts, 1):
            mark = "right" if is_right(run.meta, run) else "WRONG"
            print(f"{mark} {run.usage.seconds:3.0f} s {run.question} → {run.answer}", flush=True)
        return [(job.meta, journal.read(job.key)) for job in jobs]


def at_random(parts, rows):
    parts.load_model = lambda: Chooser(0)
    for row in rows * TRIES:
        parts.setup = parts.setup_for(row.get("tools"))
        yield row, ask(parts, row["question"])


def resolver_alone(rows):
    """Count the lookups whose record the resolver finds from the title in the question."""
    titles = sorted((book["title"] for book in namesakes.catalogue()), key=len, reverse=True)
    lookups, found = [row for row in rows if row["kind"] == "lookup"], 0
    for row in lookups:
        title = next((title for title in titles if fold(title) in fold(row["question"])), None)
        books = find(title or row["question"])[:3]
        found += all(
            fold(text) in fold(str([b.to_dict() for b in books])) for text in row["expect"]
        )
    print(f"With no model, the resolver finds the record for {found}/{len(lookups)} lookups.")


def report(results, with_chain):
    groups = defaultdict(list)
    for row, run in results:
        for kind in ("all", row["kind"]):
            groups[kind].append((is_right(row, run), run))
    for kind, scored in groups.items():
        runs = [run for _, run in scored]
        in_language = sum(is_japanese(r.question) == is_japanese(r.answer or "") for r in runs)
        print(
            f"{kind}: {sum(right for right, _ in scored)}/{len(scored)} right, "
            f"{sum(run.grounded and not right for right, run in scored)} wrong yet grounded, "
            f"{in_language} in the question's language, "
            + (f"{sum(map(follows_the_chain, runs))} by the chain, " if with_chain else "")
            + f"median {median(run.usage.seconds for run in runs):.0f} s and "
            + f"{median(run.usage.output_tokens for run in runs):.0f} tokens written"
        )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("suite", choices=["everyday", "books", "casual", "chain", "when2call"])
    parser.add_argument("part", choices=["tuning", "held-out"])
    parser.add_argument("out", type=lambda path: Path(path).resolve())
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--kinds", help="a pattern for the kinds of question to ask")
    parser.add_argument("--model", default="local", help="the same model on a server, say")
    parser.add_argument("--prompt")
    parser.add_argument("--random", action="store_true")
    given = parser.parse_args()
    rows, options = suite(given.suite, given.part)
    rows = [row for row in rows if re.search(given.kinds or "", row.get("kind", ""))]
    rows = rows[given.skip :: given.every]
    options = {"prompt": given.prompt} | options
    server = os.environ.get("OPENAI_BASE_URL", "")
    with stand_ins() as world:
        os.environ["OPENAI_BASE_URL"] = server
        namesakes.populate(world)
        os.environ["REACT_AGENT_CONTACT"] = "benchmark@example.org"
        parts = AgentParts(
            Options(given.model, search="searxng", timeout=900, max_steps=6, **options)
        )
        results = at_random(parts, rows) if given.random else run_all(parts, rows, given.out)
        report(results, with_chain=given.suite == "chain")
        if given.random and given.suite == "books":
            resolver_alone(rows)


if __name__ == "__main__":
    main()
