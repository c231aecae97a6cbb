"""Consent and writes on the Ask tab, in a real browser, on a scripted model."""

import json
import re
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

from tests.fakes.server import Raw
from tests.fakes.turns import React, prompt_of, wait_until
from tests.serve.test_ask import ask

NOTES = """
import time
from pathlib import Path

def save_note(text: str):
    "Saves a note."
    with open("notes.txt", "a") as file:
        file.write(text)
    while Path("busy").exists():
        time.sleep(0.05)
    return "Saved."
"""


@pytest.fixture
def notes(start, browser, write):
    return lambda *flags: browser.get(start("--tools", write("notes.py", NOTES), *flags)[1])


def test_a_double_click_allows_only_the_call_that_was_read(notes, browser, world):
    world.script([("save_note", {"text": text}) for text in ("milk", "eggs")], "Done.")
    notes("--engine", "graph")
    ask(browser, "Note milk and eggs")
    browser.wait_for("#confirm", "Allow save_note? (1 of 2)")
    assert browser.texts("#confirm-call *") == ["text", "milk"]
    wait_until(browser.one("#confirm-yes").is_enabled)
    ActionChains(browser).double_click(browser.find_element("id", "confirm-yes")).perform()
    browser.wait_for("#confirm", "(2 of 2)")
    browser.click("#confirm-no")
    browser.wait_for(".step h4", "You refused")
    browser.wait_for(".answer", "Done.")
    assert Path("notes.txt").read_text() == "milk"


def test_stop_works_in_the_dialog_and_during_an_allowed_write(notes, browser, world, write):
    world.script(React.call("save_note", "milk"))
    notes()
    ask(browser, "Note milk")
    browser.wait_for("#confirm", "Allow save_note?")
    browser.click("#confirm-stop")
    browser.wait_for("#history li", "Stopped")
    assert not Path("notes.txt").exists()
    write("busy", "")
    ask(browser, "Note milk")
    browser.wait_for("#confirm", "Allow save_note?")
    browser.click("#confirm-always")
    wait_until(Path("notes.txt").exists)
    browser.click("#stop")
    browser.wait_for(".note", "may have worked")


def test_the_page_s_lines_about_writes_agree_with_the_tool_s_log(notes, browser, world, write):
    def wait_for_writes(*endings):
        def shown():
            lines = browser.texts(".run:last-child .note")
            return tuple(re.findall(r"Write: save_note \S+ → (\w+)", "\n".join(lines)))

        wait_until(lambda: shown() == endings)

    world.model = lambda r: (
        React.answer("Done.") if "Saved." in prompt_of(r) else React.call("save_note", "milk")
    )
    world.next["model"] += [None, Raw(401)]
    notes("--allow-writes")
    ask(browser, "Note milk")
    wait_for_writes("done")
    browser.click(".run:last-child .step:last-child .go-on")  # This is the retry.
    browser.wait_for(".answer", "Done.")
    wait_for_writes("done")
    browser.click(".run:last-child .step .go-on")
    wait_for_writes("reused")
    assert Path("notes.txt").read_text() == "milk"

    write("busy", "")
    ask(browser, "Note milk again")
    wait_until(lambda: Path("notes.txt").read_text() == "milkmilk")
    browser.click("#stop")
    wait_for_writes("unknown")
    Path("busy").unlink()
    browser.click(".run:last-child .step .go-on")
    wait_until(lambda: len(browser.texts(".run")) == 2 and not browser.texts("#stop:enabled"))
    wait_for_writes("unknown")
    assert Path("notes.txt").read_text() == "milkmilk"


def test_a_write_is_in_the_history_after_a_kill(start, browser, world, write):
    world.script(React.call("save_note", "milk"))
    options = "--tools", write("notes.py", NOTES), "--allow-writes"
    write("busy", "")
    child, address = start(*options)
    browser.get(address)
    ask(browser, "Note milk")
    wait_until(Path("notes.txt").exists)
    child.kill()
    child.wait()
    browser.get(start(*options)[1])
    browser.wait_for("#history li", "Note milk")
    browser.click("#history .link")
    browser.wait_for(".note", "may have worked")


def test_refusing_every_call_is_not_called_an_error(notes, browser, world):
    world.script(React.call("save_note", "milk"))
    notes("--max-steps", "3")
    ask(browser, "Note milk")
    browser.wait_for("#confirm", "Allow save_note?")
    browser.click("#confirm-no")
    browser.wait_for("#history li", "You refused")


def test_a_question_back_is_answered_as_a_follow_up(notes, browser, world):
    world.script(React.call("save_note", "N-1000"), React.answer("Which?"))
    notes("--allow-writes", "--prompt", "tools@2")
    ask(browser, "Save my note")
    browser.wait_for("#history li", "Waiting for your reply")
    world.seen.clear()
    world.script(React.call("save_note", "N-42"), React.answer("Saved N-42."))
    browser.one(".reply input").send_keys("N-42", Keys.ENTER)
    browser.wait_for(".answer", "Saved N-42.")
    assert "Save my note" in prompt_of(world.seen["model"][0].body)
    assert Path("notes.txt").read_text() == "N-42"
    browser.click("#history li:last-child .link")
    browser.wait_for(".head .note", "Replied")
    assert not browser.texts(".reply")
    browser.click(".see-reply")
    browser.wait_for(".answer", "Saved N-42.")


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def test_no_stray_key_answers_the_dialog_or_asks_again(notes, browser, world):
    text = "\n".join(["line"] * 60)
    world.model = lambda r: (
        React.answer("Done.")
        if "Saved." in prompt_of(r)
        else React.call("save_note", json.dumps({"text": text}))
    )
    notes()
    browser.set_width(360, 640)
    browser.retype("#ask-text", "Note it")
    browser.one("#ask-send").click()
    browser.wait_for("#confirm", "Allow save_note?")
    press(browser, " ", Keys.ENTER)
    wait_until(browser.one("#confirm-yes").is_enabled)
    press(browser, " ", Keys.ENTER)
    assert browser.is_in_view("#confirm-title")
    browser.one("#confirm-yes").send_keys(Keys.ENTER)
    browser.wait_for(".answer", "Done.")
    press(browser, Keys.ENTER)
    assert len(browser.execute_script("return api('runs')")["runs"]) == 1
    assert Path("notes.txt").read_text() == text


def test_only_a_write_that_began_may_have_worked(notes, browser, world, write):
    world.script([("save_note", {"text": text}) for text in ("milk", "eggs")], "Done.")
    write("busy", "")
    notes("--engine", "graph", "--allow-writes")
    ask(browser, "Note milk and eggs")
    wait_until(Path("notes.txt").exists)
    browser.click("#stop")
    browser.wait_for(".note", "may have worked")
    began, waited = (text for text in browser.texts(".note") if text.startswith("Write:"))
    assert re.search("milk.*unknown", began)
    assert re.search("eggs.*not started", waited)


def test_a_model_that_fails_after_a_refusal_is_said_to_have_failed(notes, browser, world):
    world.script(*(React.call("save_note", text) for text in ("milk", "eggs")), Raw(401, {}))
    notes()
    ask(browser, "Note milk or eggs")
    for text, button in (("milk", "#confirm-no"), ("eggs", "#confirm-yes")):
        browser.wait_for("#confirm-call", text)
        browser.click(button)
    browser.wait_for("#history li", "The model failed")


def hold_escape(browser, *, is_repeat):
    key = {"key": "Escape", "code": "Escape", "windowsVirtualKeyCode": 27}
    event = {"type": "rawKeyDown", "autoRepeat": is_repeat, **key}
    browser.execute_cdp_cmd("Input.dispatchKeyEvent", event)


def test_escape_held_down_as_the_dialog_opens_is_no_answer(notes, browser, world):
    world.script(React.call("save_note", "milk"), React.answer("Done."))
    notes()
    ask(browser, "Note milk")
    hold_escape(browser, is_repeat=False)
    browser.wait_for("#confirm", "Allow save_note?")
    wait_until(browser.one("#confirm-yes").is_enabled)
    hold_escape(browser, is_repeat=True)
    browser.wait_for("#confirm", "Allow save_note?")
    browser.one("#confirm-yes").click()
    browser.wait_for(".answer", "Done.")
    assert Path("notes.txt").read_text() == "milk"


def test_the_mouse_held_down_as_the_dialog_opens_is_no_answer(notes, browser, world):
    world.script(React.call("save_note", "milk"), React.answer("Done."))
    notes()
    ask(browser, "Note milk")
    browser.wait_for("#confirm", "Allow save_note?")
    # The dialog opens anew, so that the press comes in its first moments on any machine.
    browser.execute_script("requestOnShow = null; showConsent(currentTask.confirm)")
    allow = browser.find_element("id", "confirm-yes")
    ActionChains(browser, duration=0).click_and_hold(allow).perform()
    wait_until(allow.is_enabled)
    ActionChains(browser).release().perform()
    browser.one("#confirm-no").click()
    browser.wait_for(".step h4", "You refused")
    assert not Path("notes.txt").exists()
