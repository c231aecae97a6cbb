import json
import threading

import pytest

from tests.fakes.chooser import QUESTIONS, TOOLS, schemas
from tests.fakes.turns import prompt_of
from tests.serve.editing import AUDIT, by_shared_words


@pytest.fixture
def start(spawn):
    """Start the workbench as a process, and return it with its address."""

    def run(*arguments):
        child = spawn("workbench", *arguments, "--no-browser")
        address = child.stdout.readline().strip()
        assert address, child.stderr.read()
        return child, address

    return run


@pytest.fixture
def page(request, cli, world, write, start, browser):
    """Audit a server with one spoilt tool, and open the folder. `page.restart()` opens it again."""
    world.model = by_shared_words
    rows = ({"question": text, "expect_tool": tool} for tool in TOOLS for text in QUESTIONS[tool])
    write("mine.jsonl", "\n".join(map(json.dumps, rows)))
    write("tools.json", schemas(count_stock="Sings."))
    cli(*AUDIT, *getattr(request, "param", ()))
    world.seen.clear()
    children = []

    def stop():
        for child in children:
            child.kill()
            child.wait()

    def restart(folder="out"):
        stop()
        child, browser.address = start(folder)
        children.append(child)
        browser.get(browser.address)
        browser.wait_for("#count", "questions")

    browser.stop = stop
    browser.restart = restart
    restart()
    return browser


@pytest.fixture
def slow(world):
    """Make the model wait on the questions about a colleague, until the event is set."""
    released = threading.Event()
    world.model = lambda r: (
        ("colleague" not in prompt_of(r) or released.wait(60)) and by_shared_words(r)
    )
    yield released
    released.set()
