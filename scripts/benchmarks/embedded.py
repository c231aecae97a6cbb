"""The embedded model against a noisy stand-in web: stock, unguided and guided.

python -m scripts.benchmarks.embedded OUT [SPEC]
"""

import os
import sys
import tempfile

from react_agent.cli import run
from scripts.benchmarks.noisy_web import BOOKS, populate
from tests.fakes.server import World

if __name__ == "__main__":
    out, spec, *_ = [*sys.argv[1:], str(BOOKS.with_name("side-by-side.toml"))]
    world = World()
    populate(world)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(world.environment, REACT_AGENT_HOME=home)
        sys.exit(run(["experiment", "run", spec, "--out", out]))
