"""report.html in a real browser."""

import json

import pytest
from selenium.webdriver.common.by import By

from tests.browser import BINARY, DRIVER, open_browser
from tests.fakes.turns import React, prompt_of

MARKUP = "</script><img src=x onerror=\"document.title='owned'\"><!-- $x$ 猫"


@pytest.fixture
def browser():
    if not (BINARY and DRIVER):
        pytest.skip("needs chromium and chromedriver")
    with open_browser() as chrome:
        yield chrome


def test_text_stays_text_and_a_click_shows_the_trace(experiment, world, write, browser, tmp_path):
    rows = [{"question": "agreed", "expect": "猫"}, {"question": MARKUP, "expect": MARKUP}]
    write("spec/questions.jsonl", "\n".join(map(json.dumps, rows)))
    world.model = lambda request: React.answer(
        MARKUP if "Looks up." in prompt_of(request) else "猫"
    )
    experiment(after=f"[[variant]]\nname = {json.dumps(MARKUP)}\ndescriptions.book = '<b>'")

    browser.get((tmp_path / "out/report.html").as_uri())
    assert "cannot tell with this many questions" in browser.find_element(By.ID, "verdicts").text
    assert "+book: <b>" in browser.find_element(By.TAG_NAME, "body").text
    assert "bare" in browser.find_element(By.TAG_NAME, "svg").text
    first = browser.find_element(By.CSS_SELECTOR, "#grid tbody tr")
    assert first.find_element(By.TAG_NAME, "td").text == MARKUP
    first.find_element(By.CSS_SELECTOR, "button.right").click()
    assert f"Answer\n{MARKUP}" in browser.find_element(By.TAG_NAME, "dialog").text
    assert not browser.find_elements(By.CSS_SELECTOR, "img, b")
    assert (browser.title, browser.get_log("browser")) == ("Experiment report", [])


def test_choices_and_changed_questions_on_a_phone(experiment, world, write, browser, tmp_path):
    rows = [
        {"question": "stays", "expect_tool": "search"},
        {"question": "moves", "expect_tool": "search"},
        {"question": "misspelt" * 30, "expect_tool": "search", "expect_args": {"query": "犬"}},
    ]
    write("spec/questions.jsonl", "\n".join(map(json.dumps, rows)))
    world.model = lambda request: React.call(
        "book" if {"Looks", "moves"} <= set(prompt_of(request).split()) else "search", "猫"
    )
    experiment(before="first_call = true")

    browser.execute_cdp_cmd(
        "Emulation.setDeviceMetricsOverride",
        {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False},
    )
    browser.get((tmp_path / "out/report.html").as_uri())

    def shown(selector):
        found = browser.find_elements(By.CSS_SELECTOR, selector)
        return [element.get_attribute("textContent") for element in found if element.is_displayed()]

    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
    assert shown("#about")[0].endswith("prompt set books@2 · 3 questions")
    assert shown("#choices tr:last-child td") == ["bare", "search", "3", "2", "book ×1", "query ×1"]
    assert len(shown("#grid tbody tr")) == 3
    browser.find_element(By.ID, "changed").click()
    assert shown("#grid tbody td:first-child") == ["moves"]
