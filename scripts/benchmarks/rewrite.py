"""How much of a spoilt description's loss a rewrite wins back, on the embedded model.

python -m scripts.benchmarks.rewrite SCHEMAS.json QUESTIONS.jsonl OUT TOOL SPOILT_TEXT [BUDGET]
"""

import json
import subprocess
import sys
from pathlib import Path

from scripts.benchmarks.gate import audit
from scripts.benchmarks.harness import COMMAND


def main(schemas, questions, out, name, spoilt_text, budget="150"):
    out, tools = Path(out), json.loads(Path(schemas).read_bytes())

    def described(text):
        return [tool | {"description": text} if tool["name"] == name else tool for tool in tools]

    audit(described(spoilt_text), out / "spoilt", "--questions", questions)
    optimize = ["experiment", "optimize", out / "spoilt/spec.toml", "--out", out / "better"]
    subprocess.run([COMMAND, *optimize, "--budget", budget], check=True)
    tested = json.loads((out / "better/experiment.json").read_bytes())["variants"][1]
    unseen = ("--questions", out / "better/test-questions.jsonl")
    versions = tools, described(spoilt_text), described(tested["descriptions"][name])
    scores = []
    for number, version in enumerate(versions):
        audit(version, folder := out / f"unseen{number}", *unseen)
        figures = json.loads((folder / "summary.json").read_bytes())["tools"]
        scores += [tool["score"] for tool in figures if tool["name"] == name]
    whole, spoilt, rewritten = scores
    print(f"{name}: {whole:.0%} as it was, {spoilt:.0%} spoilt, {rewritten:.0%} rewritten.")
    print(f"It wins back {(rewritten - spoilt) / (whole - spoilt):.0%} of the loss.")


if __name__ == "__main__":
    main(*sys.argv[1:])
