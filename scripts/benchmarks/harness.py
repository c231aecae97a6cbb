"""The installed command against stand-in services, timed as a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.fakes.server import World

COMMAND = str(Path(sys.executable).with_name("react-agent"))


class Cost(NamedTuple):
    seconds: float
    megabytes: float


@contextmanager
def stand_ins() -> Iterator[World]:
    """In an empty working folder, with an empty catalogue."""
    world = World()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ.update(
            world.environment,
            REACT_AGENT_HOME=folder,
            REACT_AGENT_MODEL="openai:stand-in",
            REACT_AGENT_SEARCH="library",
            OPENAI_API_KEY="stand-in",
        )
        yield world
    world.close()


def measure(*arguments: object, program: str = COMMAND) -> Cost:
    """Needs GNU time: a child of this process would count this process's memory as its own."""
    with tempfile.NamedTemporaryFile("r") as peak:
        started = time.perf_counter()
        command = ["time", "-f", "%M", "-o", peak.name, program, *map(str, arguments)]
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - started
        if done.returncode:
            sys.exit(done.stderr)
        return Cost(seconds, int(peak.read()) * 1024 / 1e6)
