"""Steps on the Descriptions tab, and a model that goes by shared words."""

import json
import re
from pathlib import Path

import requests
from selenium.webdriver.common.keys import Keys

from tests.fakes.turns import Graph, prompt_of, wait_until

AUDIT = "audit", "tools.json", "--questions", "mine.jsonl", "--out", "out"


def by_shared_words(request):
    asked = set(re.findall(r"\w{4,}", prompt_of(request)))
    functions = (tool["function"] for tool in request["tools"])
    fitting = [f["name"] for f in functions if asked & set(re.findall(r"\w+", f["description"]))]
    return Graph.call(fitting[0], "{}") if fitting else "No tool fits."


def save(page, key, text, name):
    page.choose("#edit-key", key)
    page.retype("#edit-text", text)
    page.one("#edit-text").send_keys(Keys.CONTROL, Keys.ENTER)
    wait_until(lambda: page.value("#edit-variant") == name)


def changes(page):
    link = page.one("#download").get_attribute("href")
    return requests.get(f"{link}&{page.address.partition('?')[2]}").json()


def correct(page, question):
    page.retype("#filter-text", question)
    page.wait_for("#count", "1 of")
    page.click("#grid .correct")
    wait_until(lambda: question in page.value("#question-text"))


def has_finished(folder="out"):
    return json.loads(Path(folder, "experiment.json").read_bytes())["finished"]


def settle(page, folder="out"):
    """Wait until what was saved has been scored. The page's own status may lag behind."""
    wait_until(lambda: not page.texts("dialog"))
    wait_until(lambda: not page.execute_script("return api('status')")["task"])
    assert has_finished(folder)
    page.wait_for("#status", "Ready")
