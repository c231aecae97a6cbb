"""report.html in a real browser."""

import json
from pathlib import Path

from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from react_agent.batch.journal import read_runs
from tests.fakes.chooser import schemas
from tests.fakes.turns import React, librarian, prompt_of
from tests.lab import stock

MARKUP = "</script><img src=x onerror=\"document.title='owned'\"><!-- $x$ 猫𠮷"


def open_report(browser, folder="out"):
    browser.get(Path(folder, "report.html").resolve().as_uri())


def test_text_stays_text_and_a_failed_run_shows_its_prompt_and_fault(
    experiment, world, write, browser
):
    rows = [{"question": "agreed", "expect": "猫"}, {"question": MARKUP, "expect": "犬"}]
    write("spec/questions.jsonl", "\n".join(map(json.dumps, rows)))
    world.model = lambda request: React.answer(MARKUP + "。" * 2000)
    name = json.dumps(MARKUP, ensure_ascii=False)
    experiment(after=f"[[variant]]\nname = {name}\ndescriptions.book = '<b>'")

    open_report(browser)
    assert browser.texts("#grid .question")[0] == MARKUP
    browser.one("#grid td:last-child button.wrong").send_keys(Keys.ENTER)
    browser.wait_for("#trace pre", 'The answer does not hold "犬".')
    (*_, last) = read_runs(Path("out/runs.jsonl"))
    assert browser.one("#trace .prompt").get_attribute("textContent") == last.steps[0].prompt
    assert last.answer in browser.texts("#trace .answer")
    assert not browser.texts("img, b")
    assert browser.title == "Experiment report"
    assert browser.get_log("browser") == []


def test_differences_are_by_word_between_any_two_variants(experiment, browser):
    variants = {
        "a": "Finds one old book. 本の書誌を返します。",
        "b": "Finds one new book. 本の価格を返します。",
    }
    experiment(
        after="".join(
            f'[[variant]]\nname = "{n}"\ndescriptions.search = "{t}"\n' for n, t in variants.items()
        )
    )
    open_report(browser)
    Select(browser.one("#diff-from")).select_by_visible_text("a")
    Select(browser.one("#diff-to")).select_by_visible_text("b")
    assert browser.texts("#diff h3") == ["search Copy the new text"]
    assert browser.texts("#diff del") == ["old", "書誌"]
    assert browser.texts("#diff ins") == ["new", "価格"]


def test_an_audit_leads_from_its_worst_tool_to_the_chances_on_a_phone(audit, browser):
    audit(out="saved")
    audit("--baseline", "saved", count_stock="Sings " + "la" * 100)
    browser.set_width(360)
    open_report(browser)
    assert browser.page_width <= 360
    assert "count_stock fell from 9" in browser.one("#finding").text
    assert browser.texts("#tools tbody td")[0].startswith("9")
    assert browser.texts("#tools tbody th")[0] == "count_stock"
    Select(browser.one("#filter-show")).select_by_visible_text("Broke")
    assert browser.texts("#grid .question") == ["Are boxes of tea left?", "Do we have 40 boxes?"]
    browser.one("#grid button").send_keys(Keys.ENTER)
    browser.wait_for(".rivals", "Expected: count_stockSings la")
    browser.wait_for(".rivals", "Chosen: noneNo tool.")
    browser.one("#trace form button").click()
    browser.one("#tools [data-tool=send_mail]").click()
    assert len(browser.texts("#grid .question")) == 2
    browser.one("#grid button").send_keys(Keys.ENTER)
    browser.wait_for("#trace tr", "send_mail 95.8%")


def test_a_change_to_a_tool_that_the_first_row_lacks_is_shown(experiment, world, write, browser):
    rows = [
        {"question": name, "expect_tool": name, "tools": [{"name": name, "description": "Old."}]}
        for name in ("first", "second")
    ]
    write("spec/questions.jsonl", "\n".join(map(json.dumps, rows)))
    world.model = lambda request: React.call(prompt_of(request).split()[-2], "{}")
    spec = 'questions = "questions.jsonl"\nfirst_call = true\n[[variant]]\nname = "a"\n'
    experiment(spec=spec + '[[variant]]\nname = "b"\ndescriptions.second = "New."')
    open_report(browser)
    assert browser.texts("#diff ins") == ["New"]


def test_the_report_opens_on_the_winner_s_text_and_fits_a_phone(lab, browser):
    lab(
        "run",
        spec=stock.SPEC + '[[variant]]\nname = "vague"\ndescriptions.alpha = "Hm."\n' + stock.CLEAR,
    )
    browser.set_width(390)
    open_report(browser)
    assert browser.texts(".finding + #differences ins") == ["Counts stock"]
    marks = browser.find_elements("css selector", "#grid tbody tr:first-child td")
    assert [cell.get_attribute("title") for cell in marks] == ["as-is", "vague", "clear"]
    assert all(cell.rect["x"] + cell.rect["width"] <= 390 for cell in marks)


def test_a_filter_lists_the_questions_on_which_the_best_two_disagree(lab, world, browser):
    steered = world.model
    world.model = lambda r: steered(r) if "k10" in prompt_of(r) else React.call("beta", "Nara")
    lab("run")
    open_report(browser)
    browser.one("#next button").click()
    assert browser.texts("#grid .question") == ["stock of k10"]


def test_a_renamed_tool_shows_its_change_of_wording(audit, cli, write, browser):
    audit(out="saved")
    write("tools.json", schemas().replace("send_mail", "postLetter_now").replace("Writes", "Posts"))
    cli("audit", "tools.json", "--model", "local", "--out", "out", "--baseline", "saved")
    open_report(browser)
    assert browser.texts("#diff h3") == ["send_mail → postLetter_now Copy the new text"]
    assert browser.texts("#diff pre ins") == ["Posts"]
    assert "post<wbr>Letter_<wbr>now" in browser.page_source


def test_a_name_in_the_wrong_place_is_not_said_to_be_in_no_record(experiment, world, browser):
    def mistaken(request):
        reply = librarian(request)
        return React.answer("著者は岩波書店です。") if "Final Answer" in reply else reply

    world.model = mistaken
    experiment()
    open_report(browser)
    browser.one("#grid button").send_keys(Keys.ENTER)
    browser.wait_for(
        "#trace .caveat", "From the record of another book, or another field: 岩波書店"
    )


def copied(browser):
    browser.execute_script("navigator.clipboard.writeText = async (text) => (window.copied = text)")
    browser.one("#diff button").click()
    return browser.execute_script("return window.copied")


def test_each_of_two_models_has_its_own_tables_and_is_compared_with_itself(lab, world, browser):
    world.model = stock.only_when_keen
    lab("run", spec=stock.TWO_MODELS + stock.CLEAR)
    open_report(browser)
    assert {"Variants on openai:keen", "Variants on openai:dull"} <= set(browser.texts("h2"))
    assert browser.texts("#shared li") == ["In as-is, every model takes beta for alpha."]
    browser.one("#variants-2 [data-show=changed]").click()
    assert browser.texts("#grid thead th")[1:] == ["as-is on openai:dull", "clear on openai:dull"]
    assert browser.one("#count").text == "0 of 24 questions."
    assert "keen" not in browser.one("#diff-from").text
    assert browser.get_log("browser") == []


def test_copy_gives_the_winner_s_text_on_two_models(lab, browser):
    vague = '[[variant]]\nname = "vague"\ndescriptions.alpha = "Hm."\n'
    lab("run", spec=stock.TWO_MODELS + vague + stock.CLEAR)
    open_report(browser)
    assert browser.one("#next").text == "Next: Use clear."
    assert copied(browser) == "Counts stock."


WORSE = '[[variant]]\nname = "worse"\ndescriptions.alpha = "Hm."\n'
GOOD_BASELINE = stock.SPEC + 'descriptions.alpha = "Counts stock."\n'


def test_copy_gives_the_baseline_s_text_when_it_wins(lab, browser):
    lab("run", spec=GOOD_BASELINE + WORSE)
    open_report(browser)
    assert browser.one("#next").text == "Next: Use as-is."
    assert copied(browser) == "Counts stock."


def test_a_failed_gate_opens_on_the_wording_that_failed(lab, browser):
    fine = '[[variant]]\nname = "fine"\ndescriptions.alpha = "Counts stock. Quickly."\n'
    lab("run", "--fail-if-worse", spec=GOOD_BASELINE + fine + WORSE)
    open_report(browser)
    assert browser.texts(".finding + #differences ins") == ["Hm"]
    assert browser.texts("#grid thead th") == ["Question", "as-is", "worse"]


def test_a_long_tool_name_stays_whole_and_the_grid_scrolls(experiment, world, write, browser):
    name = "x" * 60
    tools = [{"name": each, "description": "Does."} for each in (name, "other")]
    write(
        "spec/questions.jsonl",
        json.dumps({"question": "?", "expect_tool": "other", "tools": tools}),
    )
    world.script(React.call(name, "{}"))
    experiment(
        spec='questions = "questions.jsonl"\nfirst_call = true\n'
        + "".join(f'[[variant]]\nname = "{n}"\n' for n in "abcdef")
    )
    browser.set_width(1280)
    open_report(browser)
    assert browser.page_width <= 1280 < browser.one("#grid").rect["width"]
    assert browser.one("#grid td button").rect["height"] < 35
    assert browser.one("#count").text == "1 of 1 question."


def test_after_back_the_text_follows_the_control(experiment, browser):
    experiment(after='[[variant]]\nname = "third"\ndescriptions.book = "Third wording."')
    open_report(browser)
    browser.choose("#diff-to", 2)
    browser.get("data:text/html,Elsewhere")
    browser.back()
    chosen = Select(browser.find_element("id", "diff-to")).first_selected_option.text
    assert ("Third wording." in "".join(browser.texts("#diff ins"))) == (chosen == "third")


def test_show_more_puts_the_focus_on_the_first_new_question(experiment, world, write, browser):
    world.script(React.answer("猫"))
    write("spec/many.csv", "\n".join(["question,expect", *(f"Q{n},猫" for n in range(201))]))
    experiment(spec='questions = "many.csv"\n[[variant]]\nname = "only"')
    open_report(browser)
    browser.one("#more").send_keys(Keys.ENTER)
    assert browser.focused_id == browser.one("#grid tbody tr:last-child button").get_attribute("id")
