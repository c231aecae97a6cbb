"""The embedded model as an agent. Runs are added to OUT as they come, and a rerun resumes.

python -m scripts.benchmarks.embedded SUITE tuning|held-out|blind OUT [--every N] [--skip N]
    [--kinds PATTERN] [--model NAME --prompt SET]

It uses only the public API, so a copy of scripts/ and tests/ can measure another release.
`2023` reads the original run from the file that the variable ARTICLE_RUN names.
"""

import argparse
import json
import os
import re
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from statistics import median

from react_agent import Agent, Run
from react_agent.books import isbn as isbns
from scripts.benchmarks import namesakes
from scripts.benchmarks.embedded.suites import SUITES
from scripts.benchmarks.harness import stand_ins
from tests.fakes.facts import made_up_book


def article():
    return json.loads(Path(os.environ["ARTICLE_RUN"]).read_bytes())


def as_in_2023(world, *, as_one_hit):
    """Serve the original search results. Their other ISBNs are other books, as on openBD."""
    text = article()["search_observation"]
    starts = "千葉の|ルーマニア映|着色|八方|Jan|シルバー|ISBN,|発送|ウォーター"
    hits = [text] if as_one_hit else re.split(rf"(?<=[.！5]) (?={starts}|出版社 :)", text)
    world.pages = lambda query: [("", hit) for hit in hits]
    others = (made_up_book(1, isbn=isbn) for isbn in isbns.find(text))
    world.books["openbd"] = {book["isbn"]: book for book in others}
    summary = article()["openbd_summary"]
    facts = {"authors": ["済東鉄腸"], "published": "2023-02-07"}
    world.books["openbd"][summary["isbn"]] = summary | facts


def rows_of(given):
    if given.suite == "2023":
        question = article()["question"]
        return [{"kind": "2023", "question": question, "expect": ["済東鉄腸", "左右社"]}]
    rows = namesakes.labelled(f"{given.suite}-{given.part}")
    return [row for row in rows if re.search(given.kinds, row["kind"])][given.skip :: given.every]


def run_all(rows, given):
    """Yield each row with its runs. Those that OUT already has are not run again."""
    suite = SUITES[given.suite]
    options = {"search": "searxng", "timeout": 900, "max_steps": 6} | suite.options
    if given.prompt:
        options["prompt"] = given.prompt

    @cache
    def agent_with(**more):
        return Agent(given.model, **options, **more)

    lines = given.out.read_bytes().splitlines() if given.out.exists() else []
    saved = [json.loads(line) for line in lines]
    for row in rows:
        stored = next((each["runs"] for each in saved if each["row"] == row), None)
        if stored is None:
            stored = [run.to_dict() for run in suite.ask(row, agent_with, given.part)]
            with given.out.open("a", encoding="utf-8") as file:
                print(json.dumps({"row": row, "runs": stored}, ensure_ascii=False), file=file)
        runs = [Run.from_dict(run) for run in stored]
        mark = "right" if suite.judge(row, runs)["right"] else "WRONG"
        print(f"{mark} {row['question']} → {runs[-1].answer}", flush=True)
        yield row, runs


def report(results, judge):
    marks = defaultdict(Counter)
    last_runs = defaultdict(list)
    for row, runs in results:
        for kind in ("all", row["kind"]):
            marks[kind].update({name: int(mark) for name, mark in judge(row, runs).items()})
            last_runs[kind].append(runs[-1])
    for kind, runs in last_runs.items():
        counts = ", ".join(f"{count} {name}" for name, count in marks[kind].items())
        seconds = median(run.usage.seconds for run in runs)
        print(f"{kind}, of {len(runs)}: {counts}; median {seconds:.1f} s")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("part", choices=["tuning", "held-out", "blind"])
    parser.add_argument("out", type=lambda path: Path(path).resolve())
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--kinds", default="", help="a pattern for the kinds of question to ask")
    parser.add_argument("--model", default="local", help="the same model on a server, say")
    parser.add_argument("--prompt")
    given = parser.parse_args()
    rows = rows_of(given)
    server = os.environ.get("OPENAI_BASE_URL", "")
    with stand_ins() as world:
        os.environ["OPENAI_BASE_URL"] = server
        os.environ["REACT_AGENT_CONTACT"] = "benchmark@example.org"
        suite = SUITES[given.suite]
        namesakes.populate(world, adverts=suite.adverts, wrong_facts=given.suite == "web")
        if given.suite == "2023":
            as_in_2023(world, as_one_hit=given.part == "tuning")
        report(list(run_all(rows, given)), suite.judge)


if __name__ == "__main__":
    main()
