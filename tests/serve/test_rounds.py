"""The workbench over several rounds, in a real browser, on a scripted model."""

import json
import shutil
from pathlib import Path

from selenium.webdriver.common.keys import Keys

from tests.fakes.chooser import schemas
from tests.fakes.server import Raw
from tests.fakes.turns import wait_until
from tests.serve.editing import (
    AUDIT,
    by_shared_words,
    changes,
    correct,
    has_finished,
    save,
    settle,
)


def labels():
    rows = map(json.loads, Path("mine.jsonl").read_text().splitlines())
    return {row["question"]: row["expect_tool"] for row in rows}


def move_project(name, monkeypatch):
    """Move the project's files to a new folder, and work from there."""
    target = Path(name).resolve()
    target.mkdir()
    for pattern in ("mine.jsonl", "tools.json", "out*"):
        for path in Path().glob(pattern):
            shutil.move(path, target)
    monkeypatch.chdir(target)


def test_three_rounds_in_a_project_that_is_moved(page, cli, write, monkeypatch):
    page.stop()
    with Path("mine.jsonl").open("a") as file:
        for number in (1, 2, 3):
            file.write(f'\n{{"question": "Mislabelled rain {number}", "expect_tool": "none"}}')
            file.write(f'\n{{"question": "Needless rain {number}", "expect_tool": "none"}}')
    cli(*AUDIT)
    folder = "out"
    applied = {"count_stock": "Sings."}
    texts = ["Counts boxes.", "Counts all boxes.", "Counts the boxes in stock."]
    for number, text in enumerate(texts, 1):
        move_project(f"place-{number}", monkeypatch)
        page.restart(folder)
        save(page, "count_stock", text, "edit 1")
        correct(page, f"Mislabelled rain {number}")
        page.retype("#question-expected", "get_forecast", Keys.ENTER)
        page.wait_for("#grid tr", "Expects get_forecast")
        correct(page, f"Needless rain {number}")
        page.click("#question-delete")
        page.wait_for("#deleted li", f"Needless rain {number}")
        settle(page, folder)
        applied |= changes(page)
        page.stop()

        write("tools.json", schemas(**applied))
        gated = cli("audit", "tools.json", "--baseline", folder, "--out", f"out-{number}")
        assert gated.status == 0, gated.err
        folder = f"out-{number}"
        assert json.loads(Path(folder, "summary.json").read_bytes())["questions"] == 12 - number
    assert [tool for text, tool in labels().items() if "rain " in text][-3:] == ["get_forecast"] * 3
    assert not any("Needless" in text for text in labels())


def test_a_question_reworded_in_an_editor_counts_after_a_correction_in_the_page(page, cli):
    correct(page, "tea left")
    page.retype("#question-expected", "none", Keys.ENTER)
    page.wait_for("#grid tr", "Expects none")
    settle(page)
    path = Path("mine.jsonl")
    path.write_text(path.read_text().replace("Oslo", "Bergen"))
    cli(*AUDIT)
    page.restart()
    page.wait_for("#grid tr", "Bergen")
    assert "Oslo" not in "".join(page.texts("#grid tr"))


def test_a_workbench_left_open_does_not_overwrite_newer_scores(page, cli, write):
    write("tools.json", schemas())
    cli(*AUDIT, "--fresh")
    runs = Path("out/runs.jsonl").read_bytes()
    page.retype("#edit-text", "Hums.", Keys.CONTROL, Keys.ENTER)
    page.wait_for("#problem", "run again since the workbench opened it")
    assert Path("out/runs.jsonl").read_bytes() == runs


def test_a_spec_with_no_last_newline_is_kept_whole(page, cli):
    spec = Path("out/spec.toml")
    text = spec.read_text().rstrip()
    spec.write_text(text)
    save(page, "count_stock", "Counts boxes.", "edit 1")
    settle(page)
    assert spec.read_text().startswith(f"{text}\n")
    assert "edit 1" in cli("experiment", "run", spec, "--out", "out").out


def test_a_deleted_edit_s_text_leaves_the_edits_that_build_on_it(page):
    save(page, "send_mail", "Hums.", "edit 1")
    save(page, "count_stock", "Counts boxes.", "edit 2")
    page.choose("#edit-variant", "edit 1")
    page.click("#edit-delete")
    page.agree()
    wait_until(lambda: page.value("#edit-variant") == "as-is")
    page.choose("#edit-variant", "edit 2")
    assert changes(page) == {"count_stock": "Counts boxes."}


def test_a_folder_with_an_unscored_question_is_a_baseline_for_the_others(page, slow, cli, write):
    page.retype("#new-text", "Tell my colleague.")
    page.retype("#new-expected", "send_mail", Keys.ENTER)
    page.click("#stop:not([hidden])")
    page.wait_for("#score-rest", "Score the rest")
    slow.set()
    assert not has_finished()
    write("tools.json", schemas())
    gated = cli("audit", "tools.json", "--baseline", "out", "--out", "gate")
    assert gated.status == 0, gated.err
    assert json.loads(Path("gate/summary.json").read_bytes())["variants"][0]["vs_saved"]["n"] == 6


def test_an_edit_that_a_provider_refused_is_replaced_by_its_mend(page, world):
    def model(request):
        is_refused = "Forbidden" in json.dumps(request["tools"])
        return Raw(400, {"error": {"message": "No."}}) if is_refused else by_shared_words(request)

    world.model = model
    save(page, "count_stock", "Forbidden boxes.", "edit 1")
    page.wait_for("#problem, .caveat", "No.")
    page.wait_for("#status", "Ready")
    save(page, "count_stock", "Counts boxes.", "edit 2")
    page.wait_for("#moves tr", "This tool's questions (2 scored)+100")
    settle(page)
    assert "outage" not in page.one("#finding").text


def test_weights_are_marked_incomplete_after_a_new_question(page):
    save(page, "count_stock", "Counts boxes. Sings too.", "edit 1")
    page.click("#edit-weigh")
    page.wait_for("#worth", "matters most")
    settle(page)
    page.retype("#new-text", "More boxes?")
    page.retype("#new-expected", "count_stock", Keys.ENTER)
    page.wait_for("#worth", "These weights are incomplete")
