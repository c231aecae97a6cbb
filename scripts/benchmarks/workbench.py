"""How soon the workbench's page is usable, with 50 tools and 500 questions."""

import json
import subprocess
import time
from pathlib import Path

from scripts.benchmarks.harness import COMMAND, measure, stand_ins
from tests.browser import open_browser
from tests.fakes.turns import Graph

TOOLS = [{"name": f"tool_{n}", "description": f"Does job {n}. " * 5} for n in range(50)]

if __name__ == "__main__":
    with stand_ins() as world, open_browser() as browser:
        world.script(Graph.call("tool_1", "{}"))
        Path("tools.json").write_text(json.dumps(TOOLS))
        for count in (50, 500):
            rows = (
                {"question": f"Job {n}?", "expect_tool": f"tool_{n % 50}"} for n in range(count)
            )
            Path("questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
            cost = measure("audit", "tools.json", "--questions", "questions.jsonl", "--out", count)
            print(f"An audit of {count} questions: {cost.seconds:.1f} s")
        command = [COMMAND, "workbench", "500", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            address, started = server.stdout.readline(), time.perf_counter()
            browser.get(address)
            browser.wait_for("#count", "500 questions")
            print(f"Usable {time.perf_counter() - started:.2f} s after the server is up.")
            server.kill()
