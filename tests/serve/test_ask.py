"""The Ask tab, in a real browser, on a scripted model."""

import re
import signal
import threading
from pathlib import Path

import pytest
import requests
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

from tests.fakes.server import Raw
from tests.fakes.turns import ANSWER, QUESTION, React, librarian, prompt_of, wait_until


def ask(browser, question):
    browser.retype("#ask-text", question)
    browser.one("#ask-text").send_keys(Keys.CONTROL, Keys.ENTER)


@pytest.fixture
def released():
    yield (event := threading.Event())
    event.set()


def test_a_run_is_in_view_with_its_book_and_goes_on_beside_itself(start, browser, world):
    world.model = lambda r: (
        React.answer("夏目漱石です。") if "Changed." in prompt_of(r) else librarian(r)
    )
    browser.set_width(1280, 800)
    browser.get(start()[1])
    ask(browser, QUESTION)
    browser.wait_for(".book", "吾輩は猫である")
    assert (box := browser.one(".book").rect)["y"] + box["height"] < 800
    second = ".run .step:nth-of-type(2)"
    sent = prompt_of(world.seen["model"][1].body)
    assert browser.one(f"{second} .prompt").get_attribute("textContent") == sent
    browser.choose("#ask-key", "book")
    browser.retype("#ask-description", "Changed.")
    browser.click(f"{second} .go-on")
    wait_until(lambda: browser.texts(".answer") == [ANSWER, "夏目漱石です。"])
    assert len({step.rect["y"] for step in browser.find_elements("css selector", second)}) == 1
    assert len(world.seen["model"]) == 3
    assert browser.get_log("browser") == []


def test_every_run_stays_until_it_is_deleted(start, browser, world, cli, released):
    world.model = librarian
    child, address = start()
    browser.get(address)
    browser.choose("#ask-key", "book")
    browser.retype("#ask-description", "Changed.")
    ask(browser, QUESTION)
    browser.wait_for(".answer", ANSWER)
    link = browser.one(".head a").get_attribute("href")
    Path("run.json").write_bytes(requests.get(f"{link}&{address.partition('?')[2]}").content)
    assert ANSWER in cli("ask", "--replay", "run.json").out
    world.seen.clear()
    world.model = lambda request: released.wait(60) and ""
    ask(browser, "Second?")
    wait_until(lambda: world.seen["model"])
    child.send_signal(signal.SIGINT)
    child.wait()

    browser.get(start("--prompt", "legacy@1")[1])
    browser.wait_for("#history li", "Second?Stopped")
    browser.wait_for("#history li", "books@6 · edited: book")
    browser.wait_for("#ask-edited", "in force: book")
    browser.click("#history .link")
    browser.wait_for("#history li:first-child[aria-current=true]", "Second?")
    browser.click("#history .small")
    wait_until(lambda: browser.texts(".run h2") == ["Second?", QUESTION])
    assert "Changed" in browser.texts(".run ins")[0]
    browser.click(".run .delete")
    browser.agree()
    wait_until(lambda: browser.texts("#history .link") == [QUESTION])


def test_the_clicked_run_goes_on_while_another_is_under_way(start, browser, world, released):
    world.script(React.answer("ok"))
    browser.get(start()[1])
    for question in ("First?", "Second?"):
        ask(browser, question)
        browser.wait_for("#history li", f"{question}Answered")
    world.model = lambda r: (
        ("First?" in prompt_of(r) or released.wait(60)) and React.answer("again")
    )
    browser.click(".go-on")
    browser.wait_for("#history li", "Second?Running")
    browser.click("#history li:last-child .link")
    wait_until(lambda: browser.texts(".run h2") == ["First?"])
    browser.click(".go-on")
    wait_until(lambda: browser.texts(".answer") == ["ok", "again"])
    assert browser.texts("#history .link") == ["First?", "Second?", "Second?", "First?"]


def test_a_failed_step_shows_its_prompt_and_is_tried_again(start, browser, world, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-never-in-the-page")
    world.model = librarian
    world.next["model"] += [None, Raw(401, {"error": {"message": "Bad sk-never-in-the-page"}})]
    browser.get(start()[1])
    ask(browser, QUESTION)
    browser.wait_for("#runs .caveat", "react-agent doctor")
    assert "never-in-the-page" not in browser.page_source
    assert "model_error" not in browser.page_source
    last = ".step:last-child"
    sent = prompt_of(world.seen["model"][1].body)
    assert browser.one(f"{last} .prompt").get_attribute("textContent") == sent
    browser.click(f"{last} .go-on")
    browser.wait_for(".answer", ANSWER)
    assert len(world.seen["model"]) == 3


def test_an_outage_is_named_beside_the_answer(start, browser, world):
    world.script(React.call("search", "猫"), React.answer("分かりません。"))
    world.next["searxng"].append(Raw(403))
    browser.get(start("--search", "searxng")[1])
    ask(browser, QUESTION)
    browser.wait_for(".head .caveat", "SearXNG")
    browser.wait_for("#history li", "Answered during an outage")


def test_history_gives_times_and_answers_and_a_phone_shows_the_new_run(start, browser, world):
    browser.get(start()[1])
    browser.set_width(360, 640)
    for answer in ("First.", "Second."):
        world.model = lambda request, answer=answer: React.answer(answer + " Long." * 200)
        ask(browser, "Same?")
        browser.wait_for("#history li:first-child", answer)
    assert all(re.search(r"\d:\d\d:\d\d", line) for line in browser.texts("#history li"))
    browser.click(".go-on")
    wait_until(lambda: len(browser.texts(".answer")) == 2)
    # A refresh can draw the answer a moment before the page scrolls to it.
    wait_until(lambda: browser.is_in_view(".run:last-child h2"))


def test_a_double_click_on_go_on_starts_one_run(start, browser, world):
    world.script(React.answer("ok"))
    browser.get(start()[1])
    ask(browser, "First?")
    browser.one(".go-on")
    ActionChains(browser).double_click(browser.find_element("css selector", ".go-on")).perform()
    wait_until(lambda: browser.texts(".answer") == ["ok", "ok"])
    assert len(browser.execute_script("return api('runs')")["runs"]) == 2


def test_a_prompt_is_shown_exactly_though_its_json_looks_like_a_login(start, browser, world):
    question = "See http://host:8080\nana@example.com"
    world.script(React.answer("ok"))
    browser.get(start()[1])
    ask(browser, question)
    browser.wait_for(".answer", "ok")
    sent = prompt_of(world.seen["model"][0].body)
    assert question in sent
    assert browser.one(".step .prompt").get_attribute("textContent") == sent


def test_the_focus_stays_by_the_runs_after_send(start, browser, world):
    world.script(React.answer("ok"))
    browser.get(start()[1])
    ask(browser, "First?")
    browser.one(".reply input").send_keys("And then?", Keys.TAB, Keys.ENTER)
    browser.wait_for(".run h2", "And then?")
    assert browser.focused_id == "runs"
