"""The workbench as a process, in a real browser, on a scripted model."""

import json
import re
import sys
import threading
from pathlib import Path

import pytest
import requests
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from tests.fakes import raw_mcp
from tests.fakes.chooser import QUESTIONS, TOOLS, schemas
from tests.fakes.server import Raw
from tests.fakes.turns import ANSWER, QUESTION, Graph, React, librarian, prompt_of, wait_until

MARKUP = "<img src=x onerror=alert(1)>"


def by_shared_words(request):
    asked = set(re.findall(r"\w{4,}", prompt_of(request)))
    functions = (tool["function"] for tool in request["tools"])
    fitting = [f["name"] for f in functions if asked & set(re.findall(r"\w+", f["description"]))]
    return Graph.call(fitting[0], "{}") if fitting else "No tool fits."


@pytest.fixture
def audited(cli, world, write):
    world.model = by_shared_words
    rows = ({"question": text, "expect_tool": tool} for tool in TOOLS for text in QUESTIONS[tool])
    questions = write("mine.jsonl", "\n".join(map(json.dumps, rows)))
    cli(
        "audit",
        write("tools.json", schemas(count_stock="Sings.")),
        "--questions",
        questions,
        "--out",
        "out",
    )
    world.seen.clear()
    return "out"


@pytest.fixture
def start(spawn):
    def run(*arguments):
        child = spawn("workbench", *arguments, "--no-browser")
        address = child.stdout.readline().strip()
        assert address, child.stderr.read()
        return child, address

    return run


def retype(field, text):
    field.send_keys(Keys.CONTROL, "a")
    field.send_keys(text)


def test_only_its_owner_gets_in(start):
    _, address = start()
    root, owner = address.partition("/?")[0], requests.Session()
    assert "frame-ancestors 'none'" in owner.get(address).headers["Content-Security-Policy"]
    for path in ("/", "/api/status", "/static/page.css", "/?token=wrong", "/?token=猫"):
        assert requests.get(root + path).status_code == 401
    assert requests.get(address, headers={"Host": "evil.test"}).status_code == 403
    for origin in (None, "null", "http://127.0.0.1:1"):
        assert (
            owner.post(f"{root}/api/stop", json={}, headers={"Origin": origin}).status_code == 403
        )
    assert owner.post(f"{root}/api/stop", json={}, headers={"Origin": root}).status_code == 200
    naming_a_model = {"question": "?", "descriptions": {}, "model": "openai:other"}
    assert (
        owner.post(f"{root}/api/ask", json=naming_a_model, headers={"Origin": root}).status_code
        == 400
    )
    assert start()[1].partition("token=")[2] not in address


def test_an_edit_is_scored_own_questions_first_and_saved_as_a_variant(
    audited, start, browser, world, cli
):
    child, address = start(audited)
    browser.get(address)
    browser.wait_for("#finding", "count_stock is the weakest")
    retype(browser.one("#edit-text"), f"Counts boxes for a colleague. {MARKUP} 在庫")
    browser.one("#edit-text").send_keys(Keys.CONTROL, Keys.ENTER)
    browser.wait_for("#moves tr", "Of those, send_mail−50")
    browser.wait_for("#status", "Ready")
    browser.wait_for("#moves tr", "This tool's questions (2 scored)+100")
    browser.wait_for(".caveat", "questions that you were looking at")
    assert all("boxes" in prompt_of(seen.body) for seen in world.seen["model"][:4])
    assert not browser.texts("img")

    browser.one("#edit-weigh").click()
    browser.wait_for("#worth tr", "Counts boxes for a colleague.+100")
    browser.wait_for("#status", "Ready")
    assert browser.get_log("browser") == []
    browser.set_width(360)
    assert browser.page_width <= 360
    changes = requests.get(
        browser.one("#download").get_attribute("href") + "&" + address.partition("?")[2]
    )
    assert list(changes.json()) == ["count_stock"]
    child.kill()
    world.seen.clear()
    assert "edit 1" in cli("experiment", "run", "out/spec.toml", "--out", "out").out
    assert not world.seen


def test_questions_are_corrected_added_and_deleted_inside_the_folder(audited, start, browser):
    before = Path("mine.jsonl").read_bytes()
    browser.get(start(audited)[1])
    browser.one("#new-text").send_keys("明日は rain？")
    browser.one("#new-expected").send_keys("get_forecast", Keys.ENTER)
    browser.wait_for("#grid tr", "明日は rain？Expects get_forecast Correct✓✓")
    browser.wait_for("#status", "Ready")
    browser.one("#correct-2").click()
    retype(browser.one("#question-expected"), "nothing" + Keys.ENTER)
    browser.wait_for("#question-problem", "Unknown tool")
    retype(browser.one("#question-expected"), "none" + Keys.ENTER)
    browser.wait_for("#grid tr", "tea left?Expects none Correct✓✓")
    browser.wait_for("#status", "Ready")
    browser.one("#correct-3").click()
    browser.one("#question-delete").click()
    browser.wait_for("#count", "6 of 6")
    assert Path("mine.jsonl").read_bytes() == before


def test_typed_text_outlives_a_reload_and_a_restart(audited, start, browser):
    child, address = start(audited)
    browser.get(address)
    browser.wait_for("#finding", "weakest")
    browser.one("#edit-text").send_keys("下書き")
    notebook = Path("out/workbench.json")
    wait_until(lambda: notebook.exists() and "下書き" in notebook.read_text("utf-8"))
    browser.refresh()
    wait_until(lambda: "下書き" in browser.one("#edit-text").get_attribute("value"))
    child.kill()
    browser.wait_for("#problem", "Start it again")
    browser.get(start(audited)[1])
    wait_until(lambda: "下書き" in browser.one("#edit-text").get_attribute("value"))


def test_a_run_is_watched_and_continued_with_another_description(start, browser, world):
    world.model = lambda r: (
        React.answer("夏目漱石です。") if "Changed." in prompt_of(r) else librarian(r)
    )
    browser.get(start()[1])
    browser.one("#ask-text").send_keys(QUESTION, Keys.CONTROL, Keys.ENTER)
    browser.wait_for("#runs button", "Go on from here")
    assert browser.one("#prompt-0-1 pre").get_attribute("textContent") == prompt_of(
        world.seen["model"][1].body
    )
    Select(browser.one("#ask-key")).select_by_value("book")
    retype(browser.one("#ask-description"), "Changed.")
    browser.one("#prompt-0-1 ~ button").click()
    browser.wait_for("#runs section:nth-child(2)", "Answer夏目漱石です。")
    assert ANSWER in browser.texts("#runs section")[0]
    assert len(world.seen["model"]) == 3


def test_a_run_can_be_stopped_and_a_bad_key_is_explained(start, browser, world, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-never-in-the-page")
    released = threading.Event()
    world.model = lambda request: (
        released.wait(60) and Raw(401, {"error": {"message": "Bad sk-never-in-the-page"}})
    )
    browser.get(start()[1])
    browser.one("#ask-text").send_keys("?", Keys.CONTROL, Keys.ENTER)
    wait_until(lambda: world.seen["model"] and browser.texts("#stop"))
    browser.one("#stop").click()
    browser.wait_for("#runs", "Stopped.")
    released.set()
    browser.one("#ask-send").click()
    browser.wait_for("#runs .caveat", "react-agent doctor")
    assert "never-in-the-page" not in browser.page_source


@pytest.mark.parametrize(("button", "shown"), [("yes", "Done."), ("no", "did not allow")])
def test_a_call_that_may_write_is_confirmed_in_the_page(
    start, browser, world, write, button, shown
):
    server = {"command": sys.executable, "args": [raw_mcp.__file__]}
    world.script(React.call("write_file", "{}"), React.answer("ok"))
    browser.get(start("--tools", write("mcp.json", json.dumps({"mcpServers": {"raw": server}})))[1])
    browser.one("#ask-text").send_keys("?", Keys.CONTROL, Keys.ENTER)
    browser.wait_for("#confirm-call", "write_file")
    browser.one(f"#confirm-{button}").click()
    browser.wait_for("#runs pre", shown)
