"""How much of a spoilt description's loss a rewrite wins back, on the embedded model.

python -m scripts.benchmarks.rewrite SCHEMAS.json QUESTIONS.jsonl OUT TOOL SPOILT_TEXT [BUDGET]

The tool is renamed, since a telling name would keep its score up under any description.
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import fmean

from react_agent.lab.scoring.results import score_folder
from scripts.benchmarks.gate import audit
from scripts.benchmarks.harness import COMMAND

NAME = "helper"


def score(folder, variant):
    results = score_folder(folder)
    scores = results.scores(next(v for v in results.manifest.variants if v.wording == variant))
    return fmean(scores[row] for row in results.rows_by_tool()[NAME])


def main(schemas, questions, out, name, spoilt_text, budget="120"):
    def renamed(path):
        return Path(path).read_text("utf-8").replace(f'"{name}"', f'"{NAME}"')

    (out := Path(out)).mkdir(exist_ok=True)
    (out / "questions.jsonl").write_text(renamed(questions), "utf-8")
    tools = json.loads(renamed(schemas))
    spoilt = [t | {"description": spoilt_text} if t["name"] == NAME else t for t in tools]
    audit(spoilt, out / "spoilt", "--questions", out / "questions.jsonl")
    optimize = ["experiment", "optimize", out / "spoilt/spec.toml", "--out", out / "better"]
    subprocess.run([COMMAND, *optimize, "--budget", budget], check=True)
    unseen = (out / "better/test-questions.jsonl").read_text("utf-8").splitlines()
    (out / "own.jsonl").write_text("\n".join(row for row in unseen if NAME in row), "utf-8")
    audit(tools, out / "whole", "--questions", out / "own.jsonl")
    whole = score(out / "whole", "as-is")
    start, best = (score(out / "better", variant) for variant in ("start", "best"))
    print(f"{name}: {whole:.0%} as it was, {start:.0%} spoilt, {best:.0%} rewritten.")
    print(f"It wins back {(best - start) / (whole - start):.0%} of the loss.")


if __name__ == "__main__":
    main(*sys.argv[1:])
