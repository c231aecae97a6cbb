"""Every test has its own folders and settings, and can reach nothing but the stand-ins."""

import io
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from react_agent.agent import loaded
from react_agent.books.sources import ndl, openlibrary
from react_agent.cli.main import run
from react_agent.models.hosted import model as hosted
from react_agent.support import http
from react_agent.support.text import map_strings
from tests.fakes import facts
from tests.fakes.server import World

ROOT = Path(__file__).parents[1]
STORED_URL = "http://127.0.0.1:34301"  # The stand-ins were here when stored/3adb401 was written.
OUR_SETTINGS = (
    "REACT_AGENT_",
    "OPENAI_",
    "AZURE_",
    "TAVILY_",
    "GOOGLE_",
    "SERPER_",
    "LANGSMITH_",
    "LANGCHAIN_",
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A background job ignores Ctrl-C, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--real-model", action="store_true", help="download and run SmolLM2-135M")


@pytest.hookimpl(tryfirst=True)  # The marks must be there before `-m` selects by them.
def pytest_collection_modifyitems(items):
    for item in items:
        if {"browser", "spawn"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


def pytest_runtest_setup(item):
    if item.get_closest_marker("real_model") and not item.config.getoption("--real-model"):
        pytest.skip("needs --real-model")


@pytest.fixture(autouse=True)
def world(monkeypatch, tmp_path, request):
    """The services and a hosted model, on loopback. The search is `library` unless a test says."""
    world = World()
    facts.stock(world)
    kept = {name: value for name, value in os.environ.items() if not name.startswith(OUR_SETTINGS)}
    ours = {
        "REACT_AGENT_HOME": str(tmp_path / "home"),
        "REACT_AGENT_MODELS": str(tmp_path / "models"),
        "REACT_AGENT_MODEL": "openai:stand-in",
        "REACT_AGENT_SEARCH": "library",
    }
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(kept | world.environment | ours)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(hosted, "known_adjustments", {})
    monkeypatch.setattr(http, "RETRY_PAUSE", 0)
    monkeypatch.setattr(ndl, "INTERVAL", 0.001)
    monkeypatch.setattr(openlibrary, "INTERVAL", 0.001)
    refused = []
    if not request.node.get_closest_marker("real_model"):
        monkeypatch.setattr(socket, "getaddrinfo", _loopback_only(socket.getaddrinfo, refused))
    yield world
    world.close()
    os.environ.clear()
    os.environ.update(before)
    assert not refused, f"The test tried to reach {refused}."


def _loopback_only(resolve, refused):
    """A tool's error handling could swallow the error, so the host is also noted for the end."""

    def checked(host, *arguments, **options):
        if host not in ("127.0.0.1", "localhost"):
            refused.append(host)
            raise OSError(f"a test tried to reach {host}")
        return resolve(host, *arguments, **options)

    return checked


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """The command, in this process."""

    def call(*arguments, stdin=""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"))
        status = run([str(argument) for argument in arguments])
        return Finished(status, *capsys.readouterr())

    return call


@pytest.fixture
def spawn():
    """The command, as a process that a test can signal."""
    children = []

    def start(*arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-m", "react_agent", *map(str, arguments)]
        children.append(subprocess.Popen(command, encoding="utf-8", **pipes | options))
        return children[-1]

    yield start
    for child in children:
        with child:
            child.kill()


@pytest.fixture
def write(tmp_path):
    def create(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return create


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def copy_release(world, monkeypatch, tmp_path):
    """Copy in the files that a release wrote. Today's stand-in model passes for that release's."""
    address = loaded.model_address

    def as_it_was(*arguments):
        return map_strings(address(*arguments), lambda url: url.replace(world.url, STORED_URL))

    def copy(commit):
        monkeypatch.setattr(loaded, "model_address", as_it_was)
        shutil.copytree(ROOT / "tests/stored" / commit, tmp_path, dirs_exist_ok=True)

    return copy


@pytest.fixture
def shared():
    """Real replies and the 2023 run. Their terms keep them out of the repository."""
    if not (folder := ROOT.parent / "shared").is_dir():
        pytest.skip("needs the recordings in ../shared")
    return folder


@pytest.fixture
def browser():
    from tests.browser import BINARY, DRIVER, open_browser

    if not (BINARY and DRIVER):
        pytest.skip("needs chromium and chromedriver")
    with open_browser() as chrome:
        yield chrome


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    from tests.fakes.tiny_model import make_tiny_model

    return make_tiny_model(tmp_path_factory.mktemp("tiny"))
