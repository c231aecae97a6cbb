"""How soon the workbench's page is usable, and how soon a saved edit has its first score."""

import json
import subprocess
import sys
import time
from pathlib import Path

from react_agent import Agent
from scripts.benchmarks.harness import COMMAND, measure, stand_ins
from tests.browser import open_browser
from tests.fakes.facts import stock
from tests.fakes.turns import QUESTION, Graph, librarian

TOOLS = [{"name": f"tool_{n}", "description": f"Does job {n}. " * 5} for n in range(50)]
LATENCY = 5  # This is about what the embedded model takes for one question in both orders.
TYPING = 5  # The seconds between opening the page and Save. An argument sets another number.


def report(what, started):
    print(f"{what}: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    with stand_ins() as world, open_browser() as browser:
        stock(world)
        world.model = librarian
        recording = Agent().ask(QUESTION).to_json()
        world.script(Graph.call("tool_1", "{}"))
        Path("tools.json").write_text(json.dumps(TOOLS))
        rows = ({"question": f"Job {n}?", "expect_tool": f"tool_{n % 50}"} for n in range(200))
        Path("questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
        measure("audit", "tools.json", "--questions", "questions.jsonl", "--out", "out")
        Path("out/workbench-runs").mkdir()
        for number in range(200):
            Path(f"out/workbench-runs/{number}.json").write_text(recording, "utf-8")
        command = [COMMAND, "workbench", "out", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            address, started = server.stdout.readline(), time.perf_counter()
            browser.get(address.strip() + "#ask")
            browser.wait_for(".answer", "")
            report("Usable, with 50 tools, 200 questions and 200 runs", started)
            browser.click("nav a")
            browser.retype("#edit-text", "Edited.")
            time.sleep(float(sys.argv[1]) if sys.argv[1:] else TYPING)
            world.model = lambda request: time.sleep(LATENCY) or Graph.call("tool_1", "{}")
            started = time.perf_counter()
            browser.click("#edit-save")
            browser.wait_for("#moves tr:nth-child(2) td", "+")
            report(f"From Save to the first score, of which the model takes {LATENCY} s", started)
            server.kill()
