"""`fill` of a long sheet, and of its result in place, with one row changed and no catalogue.

python -m scripts.benchmarks.sheets [CHECKOUT]

With another release's checkout, that fills the same sheet too, turn and turn about.
"""

import csv
import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from openpyxl import Workbook, load_workbook

from scripts.benchmarks.harness import measure, stand_ins
from tests.fakes.facts import made_up_book

ROWS = 10_000
REPEATS = 3
BOOKS = [made_up_book(number) for number in range(ROWS + 1)]


def save(path, rows):
    if path.endswith(".csv"):
        with Path(path).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
        return
    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(path)


def change_a_row(path):
    if path.endswith(".csv"):
        rows = list(csv.reader(Path(path).read_text("utf-8-sig").splitlines()))
    else:
        rows = list(map(list, load_workbook(path, read_only=True).active.values))
    rows[1][1:3] = BOOKS[-1]["title"], BOOKS[-1]["isbn"]
    save(path, rows)


def fill(world, source, out, checkout=""):
    """Return the cost and the number of requests, from an empty data folder."""
    world.seen.clear()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(REACT_AGENT_HOME=home, PYTHONPATH=checkout)
        cost = measure("fill", source, "--out", out)
    return cost, sum(map(len, world.seen.values()))


def report(name, results):
    seconds = median(cost.seconds for cost, _ in results)
    cost, requests = results[-1]
    print(f"{name}: {seconds:.2f} s, {cost.megabytes:.0f} MB, {requests} requests", flush=True)


if __name__ == "__main__":
    own = os.environ.get("PYTHONPATH", "")
    other = str(Path(sys.argv[1]).resolve()) if sys.argv[1:] else None
    with stand_ins() as world:
        world.latency["openbd"] = 0.02
        world.books["openbd"] = {book["isbn"]: book for book in BOOKS}
        shelf = [("棚", "書名", "ISBN"), *(("A", b["title"], b["isbn"]) for b in BOOKS[:ROWS])]
        for kind in ("csv", "xlsx"):
            save(source := f"shelf.{kind}", shelf)
            results = {"new": [], "in place": []} | ({"the other release": []} if other else {})
            for number in range(REPEATS):
                if other:
                    theirs = fill(world, source, f"other{number}.{kind}", other)
                    results["the other release"].append(theirs)
                results["new"].append(fill(world, source, out := f"own{number}.{kind}", own))
                change_a_row(out)
                results["in place"].append(fill(world, out, out, own))
            for name, each in results.items():
                report(f"{kind}, {name}", each)
