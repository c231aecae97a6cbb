"""The embedded model's first wait, for reading the prompt, and its time for a warm lookup."""

import os
import time
from pathlib import Path
from statistics import mean

from react_agent import Agent
from react_agent.support.env_vars import EnvVars
from scripts.benchmarks import namesakes
from scripts.benchmarks.harness import stand_ins

ROWS = [row for row in namesakes.labelled("everyday-held-out") if row["kind"] == "lookup"][::3]

if __name__ == "__main__":
    weights = list(EnvVars.load().models.glob("*.gguf"))
    with stand_ins() as world:
        namesakes.populate(world)
        os.environ["REACT_AGENT_MODELS"] = str(Path.cwd())  # It has no saved prompt.
        for file in weights:
            Path(file.name).symlink_to(file)
        started = time.perf_counter()
        agent = Agent("local", search="searxng").load()
        print(f"Loading the model and reading the prompt: {time.perf_counter() - started:.0f} s")
        seconds = [agent.ask(row["question"]).usage.seconds for row in ROWS]
        print(f"A warm lookup, as the mean of {len(ROWS)}: {mean(seconds):.1f} s")
