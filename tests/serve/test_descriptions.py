"""The Descriptions tab, in a real browser, on a scripted model."""

import json
from pathlib import Path

import pytest
from selenium.webdriver.common.keys import Keys

from tests.fakes.chooser import QUESTIONS, TOOLS, schemas
from tests.fakes.turns import prompt_of, wait_until
from tests.serve.editing import AUDIT, changes, correct, has_finished, save, settle

MARKUP = "<img src=x onerror=alert(1)>"
TWO_MODELS = "--model", "openai:a", "--model", "openai:b"


def test_an_edit_is_scored_own_questions_first_and_its_sentences_are_weighed(page, world, cli):
    page.wait_for("#finding", "count_stock is the weakest")
    save(page, "count_stock", f"Counts boxes for a colleague. {MARKUP} 在庫", "edit 1")
    page.wait_for("#moves tr", "Of those, send_mail−50")
    page.wait_for("#moves tr", "This tool's questions (2 scored)+100")
    page.wait_for("#tools tr:has([data-tool=count_stock]) .share", "100%")
    page.wait_for(".caveat", "questions that you were looking at")
    assert all("boxes" in prompt_of(seen.body) for seen in world.seen["model"][:4])
    assert not page.texts("img")

    page.click("#edit-weigh")
    page.wait_for("#worth", "matters most is “Counts boxes for a colleague.”")
    assert page.texts("#grid thead th") == ["Question", "as-is", "edit 1"]
    assert "without" not in page.one("#finding").text
    settle(page)
    assert page.get_log("browser") == []
    page.set_width(360)
    assert page.page_width <= 360
    world.seen.clear()
    assert "edit 1" in cli("experiment", "run", "out/spec.toml", "--out", "out").out
    assert not world.seen


def test_a_second_edit_that_undoes_a_gain_is_a_loss_and_can_be_deleted(page):
    save(page, "count_stock", "Counts boxes.", "edit 1")
    save(page, "count_stock", "Says what is left.", "edit 2")
    page.wait_for("#moves tr", "This tool's questions (2 scored)−50+50")
    assert page.texts("#moves tr")[0] == "Points againstedit 1as-is"
    save(page, "count_stock", "Counts boxes.", "edit 1")
    assert page.one("#edit-variant").get_attribute("textContent") == "as-isedit 1edit 2"
    page.click("#edit-delete")
    page.agree()
    wait_until(
        lambda: page.texts("#variants tbody button[data-show=failed]") == ["as-is", "edit 2"]
    )


def test_a_whole_sitting(page, slow, cli, write):
    save(page, "count_stock", "Counts boxes.", "edit 1")
    page.wait_for("#moves tr", "This tool's questions (2 scored)+100")
    page.click("#stop")
    page.wait_for("#score-rest", "Score the rest")
    slow.set()
    assert not has_finished()
    gate = "audit", "tools.json", "--baseline", "out", "--out", "gate"
    assert cli(*gate).status == 0

    page.choose("#edit-key", "send_mail")
    page.retype("#edit-text", "Mails a colleague. 下書き")
    save(page, "get_forecast", "Forecasts rain.", "edit 2")
    wait_until(lambda: page.execute_script("return !drafts.unsent.size"))
    page.restart()
    assert (page.value("#edit-variant"), page.value("#edit-key")) == ("edit 2", "get_forecast")
    marks = "get_forecast (edited)", "count_stock (edited)", "send_mail (unsaved)"
    assert page.one("#edit-key").get_attribute("textContent") == "".join(marks)
    page.choose("#edit-key", "send_mail")
    page.wait_for("#edit-tokens", "Not saved yet")
    page.click("#edit-save")
    wait_until(lambda: page.value("#edit-variant") == "edit 3")

    edits = changes(page)
    assert edits.keys() == TOOLS.keys()
    write("tools.json", schemas(**edits))
    page.wait_for("#notice", "The tools' file has changed")
    assert cli(*gate).status == 0


def test_changed_tools_leave_the_baseline_alone_and_mark_stale_edits(page, cli, write):
    save(page, "count_stock", "Counts boxes.", "edit 1")
    page.wait_for("#moves tr", "(4 scored)")
    settle(page)
    runs = Path("out/runs.jsonl").read_bytes()
    write("tools.json", schemas(send_mail="Hums.").replace("count_stock", "tally"))
    page.restart()
    page.wait_for("#notice", "count_stock, send_mail, tally")
    assert "count_stock (edit of a tool that has changed)" in page.one("#edit-key").text
    assert changes(page) == {"count_stock": "Counts boxes."}
    assert "changed" in page.execute_script("return api('score', {}).catch((e) => e.message)")
    assert Path("out/runs.jsonl").read_bytes() == runs
    assert "send_mail fell" in cli("audit", "tools.json", "--baseline", "out", "--out", "gate").err


def test_a_question_is_added_once_while_scoring_goes_on(page, slow):
    save(page, "count_stock", "Counts boxes.", "edit 1")
    page.wait_for("#moves tr", "(2 scored)+100")
    for text in ("明日は rain？", "明日は Rain?"):
        page.retype("#new-text", text)
        page.retype("#new-expected", "get_forecast", Keys.ENTER)
        page.wait_for("#count", "7 of 7")
        slow.set()
    page.wait_for("#problem", "in the list already")
    page.wait_for("#moves tr", "The other questions (5 scored)")
    page.wait_for("#grid tr", "明日は rain？Expects get_forecast Correct✓✓✓✓")


def test_corrections_outlive_another_audit_and_a_deleted_question_comes_back(page, cli):
    correct(page, "tea left")
    page.retype("#question-expected", "nothing", Keys.ENTER)
    page.wait_for("#question-problem", "Unknown tool")
    page.retype("#question-expected", "count_stock")
    page.retype("#question-arguments", '{"item": "tea"}', Keys.ENTER)
    page.wait_for("#grid tr", 'Expects count_stock {"item": "tea"}')
    correct(page, "tea left")
    page.retype("#question-arguments", Keys.DELETE)
    page.retype("#question-expected", "none", Keys.ENTER)
    page.wait_for("#grid tr", "tea left?Expects none Correct✓✓")
    correct(page, "Oslo")
    page.click("#question-delete")
    page.wait_for("#deleted li", "Oslo")
    settle(page)

    cli(*AUDIT)
    page.restart()
    page.wait_for("#count", "5 of 5")
    page.wait_for("#grid tr", "tea left?Expects none")
    page.click("#deleted button")
    page.wait_for("#grid tr", "Oslo?Expects get_forecast Correct✓✓")
    assert not page.texts("#deleted li")
    rows = map(json.loads, Path("mine.jsonl").read_text().splitlines())
    assert {"question": "Are boxes of tea left?", "expect_tool": "none"} in rows


def test_what_is_typed_into_the_spec_while_it_is_open_stays(page):
    save(page, "count_stock", "Counts boxes.", "edit 1")
    mine = '# Mine.\n[[variant]]\nname = "mine"  # Why not.\ndescriptions.send_mail = "Typed."\n'
    with Path("out/spec.toml").open("a") as spec:
        spec.write(f"\n{mine}")
    save(page, "get_forecast", "Forecasts rain.", "edit 2")
    page.choose("#edit-variant", "edit 1")
    page.click("#edit-delete")
    page.agree()
    wait_until(lambda: "edit 1" not in Path("out/spec.toml").read_text())
    assert mine in Path("out/spec.toml").read_text()
    assert not list(Path("out").glob("*.kept*"))


@pytest.mark.parametrize("page", [TWO_MODELS], indirect=True)
@pytest.mark.parametrize("again", [("--baseline", "out", "--out", "now"), (*AUDIT[2:], "--fresh")])
def test_three_rounds_of_edit_apply_and_gate_on_two_models(page, cli, write, again):
    applied, folder = {"count_stock": "Sings."}, "out"
    for key, text in [
        ("count_stock", "Counts boxes."),
        ("get_forecast", "Forecasts rain."),
        ("count_stock", "Counts the boxes in stock."),
    ]:
        save(page, key, text, "edit 1")
        wait_until(lambda: sum("(4 scored)" in row for row in page.texts("#moves tr")) == 2)
        assert page.texts("#moves h3") == ["On openai:a", "On openai:b"]
        page.wait_for("#status", "Ready")
        write("tools.json", schemas(**(applied := applied | changes(page))))
        done = cli("audit", "tools.json", *TWO_MODELS, *again)
        assert done.status == 0, done.err
        page.restart(folder := again[again.index("--out") + 1])
        assert page.one("#edit-variant").text.split() == ["as-is"]
    assert has_finished(folder)
    assert applied["count_stock"] == "Counts the boxes in stock."


def test_a_question_that_broke_is_not_hidden_by_one_that_healed(page):
    save(page, "count_stock", "Says what is left.", "edit 1")
    save(page, "count_stock", "Says what we have.", "edit 2")
    page.wait_for("#moves tr", "This tool's questions (2 scored)+0 1 broke+50")


def test_deleting_an_edit_keeps_unsaved_text_and_its_name_is_not_used_again(page):
    save(page, "count_stock", "Counts boxes.", "edit 1")
    save(page, "get_forecast", "Forecasts rain.", "edit 2")
    page.choose("#edit-variant", "edit 1")
    page.choose("#edit-key", "send_mail")
    page.retype("#edit-text", "下書き")
    page.click("#edit-delete")
    page.agree()
    wait_until(lambda: page.value("#edit-variant") == "as-is")
    wait_until(lambda: page.value("#edit-text") == "下書き")
    page.choose("#edit-variant", "edit 2")
    save(page, "count_stock", "Counts all boxes.", "edit 3")
    page.wait_for("#moves tr", "Points againstedit 2as-is")


def test_a_second_workbench_waits_its_turn_and_both_edits_stay(page, slow, start):
    _, other = start("out")
    save(page, "count_stock", "Counts boxes.", "edit 1")
    page.wait_for("#moves tr", "(2 scored)+100")
    page.get(other)
    page.choose("#edit-key", "get_forecast")
    page.retype("#edit-text", "Forecasts rain.", Keys.CONTROL, Keys.ENTER)
    page.wait_for("#problem", "Another process is writing")
    assert "Forecasts rain." not in Path("out/spec.toml").read_text()
    slow.set()
    wait_until(has_finished)
    save(page, "get_forecast", "Forecasts rain.", "edit 2")
    assert "Counts boxes." in Path("out/spec.toml").read_text()


def test_the_scores_belong_to_the_variant_on_show(page):
    page.retype("#edit-text", "Counts boxes.", Keys.CONTROL, Keys.ENTER, Keys.NULL, " More" * 20)
    page.wait_for("#moves tr", "(2 scored)+100")
    assert page.value("#edit-variant") == "edit 1"
    assert page.value("#edit-text") == "Counts boxes." + " More" * 20
    first = page.current_window_handle
    page.switch_to.new_window("tab")
    page.get(page.address)
    page.choose("#edit-variant", "as-is")
    wait_until(lambda: not page.texts("#moves tr"))
    page.close()
    page.switch_to.window(first)
    page.wait_for("#moves tr", "(2 scored)+100")
    assert page.value("#edit-variant") == "edit 1"


def test_the_focus_stays_while_scores_arrive(page, slow):
    save(page, "count_stock", "Counts boxes.", "edit 1")
    page.wait_for("#moves tr", "(2 scored)+100")
    page.execute_script("document.querySelector('#tools [data-tool=send_mail]').focus()")
    slow.set()
    page.wait_for("#moves tr", "(4 scored)")
    assert page.execute_script("return document.activeElement.dataset.tool") == "send_mail"


def test_a_refusal_and_stop_are_in_view_on_a_phone(page, slow):
    page.set_width(360, 640)
    save(page, "count_stock", "Counts boxes.", "edit 1")
    page.retype("#new-text", QUESTIONS["send_mail"][0])
    page.retype("#new-expected", "send_mail", Keys.ENTER)
    page.wait_for("#problem", "in the list already")
    assert page.execute_script("return scrollY") > 640
    assert all(map(page.is_in_view, ("#problem", "#stop", "#status")))


def test_escape_leads_from_a_question_back_to_the_editor(page):
    page.one("#grid tr:last-child .correct").send_keys(Keys.ESCAPE)
    assert page.focused_id == "edit-text"


def test_the_focus_stays_in_the_header_after_stop(page, slow):
    save(page, "count_stock", "Counts boxes.", "edit 1")
    page.wait_for("#moves tr", "(2 scored)+100")
    page.one("#stop").send_keys(Keys.ENTER)
    page.wait_for("#score-rest", "Score the rest")
    assert page.execute_script("return Boolean(document.activeElement.closest('header'))")
