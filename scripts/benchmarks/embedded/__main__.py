"""The embedded model as an agent. Runs are added to OUT as they come, and a rerun resumes.

python -m scripts.benchmarks.embedded SUITE tuning|held-out OUT [--every N] [--skip N]
    [--kinds PATTERN] [--random] [--model NAME --prompt SET]

`2023` reads the original run from the file that the variable ARTICLE_RUN names.
"""

import argparse
import json
import os
import re
from collections import defaultdict
from pathlib import Path
from statistics import median

from react_agent.agent.asking import ask
from react_agent.agent.loaded import LoadedAgent
from react_agent.agent.options import Options
from react_agent.batch.jobs import Job, run_jobs, still_to_run
from react_agent.batch.journal import open_journal
from react_agent.books import isbn as isbns
from react_agent.support.text import digest
from scripts.benchmarks import namesakes
from scripts.benchmarks.embedded.chooser import Chooser
from scripts.benchmarks.embedded.judge import follows_the_chain, is_japanese, is_right
from scripts.benchmarks.harness import stand_ins
from tests.fakes.facts import made_up_book

HERE = Path(__file__).parent
OWN_TOOLS = {"casual": ("cycles.py", "clinic.py"), "hops": ("desk.py", "campus.py")}
TRIES = 5  # The random chooser tries each question this often.


def suite(name, part):
    """Return the suite's rows, and the agent's options."""
    if name == "2023":
        row = {"kind": "2023", "question": article()["question"], "expect": ["済東鉄腸", "左右社"]}
        return [row], {"prompt": "chain@1"}
    tuning, held_out = OWN_TOOLS.get(name, (None, None))
    tools = (
        {"tools": ["search", "book", HERE / (tuning if part == "tuning" else held_out)]}
        if tuning
        else {}
    )
    return namesakes.labelled(f"{name}-{part}"), tools | (
        {"prompt": "chain@1"} if name == "chain" else {}
    )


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


def run_all(agent, rows, out):
    jobs = [Job(digest([agent.fingerprint, row])[:24], row["question"], row) for row in rows]
    with open_journal(out) as journal:
        for run in run_jobs(still_to_run(jobs, journal, agent), journal, agent, 1):
            mark = "right" if is_right(run.meta, run) else "WRONG"
            print(f"{mark} {run.usage.seconds:3.0f} s {run.question} → {run.answer}", flush=True)
        return [(job.meta, journal.read(job.key)) for job in jobs]


def at_random(agent, rows):
    agent.load_model = lambda: Chooser(0)
    for row in rows * TRIES:
        yield row, ask(agent, row["question"])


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
    parser.add_argument("suite", choices=["everyday", "casual", "hops", "chain", "2023"])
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
    options |= {"prompt": given.prompt} if given.prompt else {}
    server = os.environ.get("OPENAI_BASE_URL", "")
    with stand_ins() as world:
        os.environ["OPENAI_BASE_URL"] = server
        namesakes.populate(world, adverts=given.suite != "chain")
        if given.suite == "2023":
            as_in_2023(world, as_one_hit=given.part == "tuning")
        os.environ["REACT_AGENT_CONTACT"] = "benchmark@example.org"
        agent = LoadedAgent(
            Options(given.model, search="searxng", timeout=900, max_steps=6, **options)
        )
        results = at_random(agent, rows) if given.random else run_all(agent, rows, given.out)
        report(results, with_chain=given.suite in ("chain", "2023"))


if __name__ == "__main__":
    main()
