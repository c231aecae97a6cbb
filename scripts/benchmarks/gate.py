"""Whether the audit's gate names a tool whose description was spoilt, on the embedded model.

python -m scripts.benchmarks.gate SCHEMAS.json QUESTIONS.jsonl OUT [TRIALS [REWORDINGS.json]]

It takes the first two questions of each tool, and spoils the tools in the order of the file.
REWORDINGS is a list of [tool, harmless new description], each of which should pass.
"""

import json
import re
import subprocess
import sys
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

from scripts.benchmarks.harness import COMMAND


def swapped(tool, other):
    tool["description"], other["description"] = other["description"], tool["description"]


def misleading(tool, other):
    tool["description"] = "Sends a greeting card to a colleague. It does nothing else."


def blanked(tool, other):
    tool["name"], tool["description"] = "tool_x", ""


def audit(tools, folder, *flags):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tools.json").write_text(json.dumps(tools))
    command = [COMMAND, "audit", folder / "tools.json", "--model", "local", "--out", folder, *flags]
    return subprocess.run(command, capture_output=True, text=True)


def main(schemas, questions, out, trials=10, rewordings=None):
    out, seen, kept = Path(out), Counter(), []
    for line in Path(questions).read_text("utf-8").splitlines():
        seen[tool := str(json.loads(line)["expect_tool"])] += 1
        kept += [line] * (seen[tool] <= 2)
    out.mkdir(parents=True, exist_ok=True)
    (out / "questions.jsonl").write_text("\n".join(kept), "utf-8")
    text, gate = Path(schemas).read_text("utf-8"), ("--baseline", out / "baseline")
    print(audit(json.loads(text), out / "baseline", "--questions", out / "questions.jsonl").stdout)
    print(f"Unchanged: exit {audit(json.loads(text), out / 'unchanged', *gate).returncode}")
    for number, spoil in enumerate(islice(cycle((swapped, misleading, blanked)), int(trials))):
        tools = json.loads(text)
        tool = tools[number % len(tools)]
        name = tool["name"]
        spoil(tool, tools[(number + len(tools) // 2) % len(tools)])
        done = audit(tools, out / f"trial{number}", *gate)
        falls = re.findall(r".* fell from \S+ to \d+%", done.stderr)
        is_named = any(f" {name} fell" in fall for fall in falls)
        print(f"{name}, {spoil.__name__}: exit {done.returncode}, named {is_named}", flush=True)
        print("".join(f"    {fall}\n" for fall in falls), end="")
    harmless = json.loads(Path(rewordings).read_bytes()) if rewordings else []
    for number, (name, wording) in enumerate(harmless):
        tools = [t | {"description": wording} if t["name"] == name else t for t in json.loads(text)]
        done = audit(tools, out / f"harmless{number}", *gate)
        falls = re.findall(r".* fell from \S+ to \d+%", done.stderr)
        print(f"{name}, reworded: exit {done.returncode} {falls}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
