"""The lab's memory as an experiment grows, and its report in a browser."""

import time
from pathlib import Path

from scripts.benchmarks.harness import measure, stand_ins
from tests.browser import open_browser
from tests.fakes.facts import stock
from tests.fakes.turns import QUESTION, librarian

SPEC = """
questions = "questions.csv"
concurrency = 8
variant = [{ name = "full" }, { name = "bare", descriptions.book = "Looks up an ISBN." }]
"""

if __name__ == "__main__":
    for runs in (1000, 10_000):
        with stand_ins() as world:
            stock(world)
            world.model = librarian
            rows = (f"{QUESTION} {number},夏目漱石" for number in range(runs // 2))
            Path("questions.csv").write_text("\n".join(["question,expect", *rows]), "utf-8")
            Path("spec.toml").write_text(SPEC)
            cost = measure("experiment", "run", "spec.toml", "--out", "out")
            report = Path("out/report.html").resolve()
            with open_browser() as browser:
                started = time.perf_counter()
                browser.get(report.as_uri())
                browser.one("#grid button").click()
                browser.wait_for("#trace summary", "The exact prompt")
                opening = time.perf_counter() - started
            print(
                f"{runs} runs: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB; the report is "
                f"{report.stat().st_size / 1e6:.1f} MB, and shows a trace after {opening:.1f} s"
            )
