"""Each command that writes, against a file that is absent, ours, edited or someone else's."""

import csv
import json
import os
import shutil
import stat
from pathlib import Path

import pytest
from openpyxl import load_workbook

from react_agent.support.text import digest
from tests.fakes import chooser
from tests.fakes.facts import DUNE, NEKO, PESTE
from tests.fakes.server import Raw
from tests.fakes.turns import QUESTION, librarian, wait_until

WRITERS = {
    "out.csv": "fill shelf.csv --out out.csv",
    "out.xlsx": "fill shelf.csv --out out.xlsx",
    "refs.bib": "fill shelf.csv --format bibtex --out refs.bib",
    "answers.csv": "batch questions.csv --out answers.csv",
    "answers.xlsx": "batch questions.csv --out answers.xlsx",
    "run.json": "ask 9784003101018 --record run.json",
    "junit.xml": "experiment run spec.toml --out lab --junit junit.xml",
    "lab/report.html": "experiment run spec.toml --out lab",
    "lab/summary.json": "experiment run spec.toml --out lab",
}
every_writer = pytest.mark.parametrize("name", WRITERS)


@pytest.fixture(autouse=True)
def inputs(world, write):
    world.model = librarian
    write("shelf.csv", f"棚,ISBN,memo\n-5,{NEKO['isbn']},\nB,{PESTE['isbn']},\n")
    write("questions.csv", f"question,expect\n{QUESTION},夏目漱石\n")
    write("spec.toml", 'questions = "questions.csv"\n[[variant]]\nname = "a"')


def files():
    found = (path for path in Path().rglob("*") if path.is_file() and path.parts[0] != "home")
    return {path: path.read_bytes() for path in found if path.suffix != ".lock"}


def rows_of(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(name, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, {key: None for row in rows for key in row})
        writer.writeheader()
        writer.writerows(rows)


@every_writer
def test_our_own_file_is_replaced_with_no_copy(cli, write, name):
    assert cli(*WRITERS[name].split()).status == 0
    first = set(files())
    write("shelf.csv", f"棚,ISBN\nC,{DUNE['isbn']}\n")
    assert cli(*WRITERS[name].split()).status == 0
    assert set(files()) == first


@every_writer
def test_someone_else_s_file_is_refused_and_nothing_changes(cli, world, write, name):
    write(name, "rent,900\n")
    before = files()
    refused = cli(*WRITERS[name].split())
    assert (refused.status, files()) == (2, before)
    assert name in refused.err
    assert not world.seen


@every_writer
def test_an_edit_is_never_lost(cli, write, name):
    cli(*WRITERS[name].split())
    if name.endswith(".xlsx"):
        workbook = load_workbook(name)
        workbook.create_sheet("mine")["A1"] = "my edit"
        workbook.save(name)
    else:
        write(name, Path(name).read_bytes() + b"my edit\n")
    edited = Path(name).read_bytes()
    write("shelf.csv", f"棚,ISBN\nC,{DUNE['isbn']}\n")
    for _ in range(2):
        said = cli(*WRITERS[name].split()).err
        (holder,) = (path for path, data in files().items() if data == edited)
        assert holder == Path(name) or str(holder) in said or _


@pytest.mark.parametrize("name", ["out.csv", "answers.csv"])
def test_an_edited_output_is_kept_and_the_message_says_how_to_keep_notes(cli, name):
    cli(*WRITERS[name].split())
    save(name, [row | {"メモ": "確認済み"} for row in rows_of(name)])
    assert f"run on {name} itself" in cli(*WRITERS[name].split()).err
    assert "メモ" not in rows_of(name)[0]
    assert rows_of(name.replace(".", ".kept."))[0]["メモ"] == "確認済み"


@pytest.mark.parametrize(
    ("name", "command"),
    [("noted.csv", "batch questions.csv"), ("noted-shelf.csv", "fill shelf.csv")],
)
def test_a_sheet_into_which_the_last_release_merged_notes_is_kept(
    cli, copy_release, write, name, command
):
    copy_release("3adb401")
    entry = digest(str(Path(name).resolve()))[:32]
    write(f"home/written/{entry}", Path(f"{name}.written.json").read_bytes())
    noted = Path(name).read_bytes()
    assert cli(*command.split(), "--out", name).status == 0
    assert Path(name.replace(".", ".kept.")).read_bytes() == noted
    write(name, noted)
    assert cli(command.split()[0], name, "--out", name).status == 0
    assert rows_of(name)[0]["memo"] == "貸出中"


@every_writer
@pytest.mark.parametrize("cause", ["read-only", "open", "locked late"])
def test_an_output_that_cannot_be_replaced_is_refused_by_its_name(
    cli, write, monkeypatch, name, cause
):
    cli(*WRITERS[name].split())
    before, replace = Path(name).read_bytes(), Path.replace

    def refuse(draft, target):
        if Path(target) == Path(name):
            raise PermissionError(13, "Permission denied", str(draft))
        return replace(draft, target)

    if cause == "read-only":
        Path(name).chmod(0o444)
    elif cause == "open":
        Path(name).with_name(f"~${Path(name).name}").touch()
    else:
        monkeypatch.setattr(Path, "replace", refuse)
    refused = cli(*WRITERS[name].split())
    assert (refused.status, Path(name).read_bytes()) == (2, before)
    assert f"{name} is read-only, or open" in refused.err


def test_a_nightly_job_over_the_last_release_s_files_piles_up_no_copies(cli, root, tmp_path):
    shutil.copytree(root / "tests/stored/9e514f8", tmp_path, dirs_exist_ok=True)
    commands = [
        *(WRITERS[name] for name in ("refs.bib", "answers.csv", "answers.xlsx")),
        "fill shelf.csv --out filled.csv",
        "ask 9784003101018 --record react.json",
    ]
    nights = []
    for _ in range(3):
        assert [cli(*command.split()).status for command in commands] == [0] * 5
        nights.append(set(files()))
    assert nights[0] == nights[2]


def test_a_failed_run_leaves_a_good_recording(cli, world):
    cli(*WRITERS["run.json"].split())
    good = Path("run.json").read_bytes()
    world.always["model"] = Raw(401)
    assert "run.failed.json" in cli(*WRITERS["run.json"].split()).err
    assert Path("run.json").read_bytes() == good


@pytest.mark.parametrize("fields", ["isbn,title,publisher", "title,publisher"])
def test_a_corrected_isbn_never_keeps_the_old_book_as_found(cli, fields):
    cli("fill", "shelf.csv", "--out", "0.csv", "--fields", fields)
    rows = rows_of("0.csv")
    save("0.csv", [rows[0] | {"ISBN": DUNE["isbn"]}, rows[1]])
    for turn in (0, 1):
        cli("fill", f"{turn}.csv", "--out", f"{turn + 1}.csv")
        corrected, other = rows_of(f"{turn + 1}.csv")
        assert (corrected["status"], corrected["title"]) == ("found", "Dune")
        assert other == rows[1]


@pytest.mark.parametrize("status", ["found", "unavailable"])
def test_the_user_s_isbn_serves_when_excel_has_rounded_ours(cli, status):
    cli("fill", "shelf.csv", "--out", "0.csv")
    rows = rows_of("0.csv")
    save("0.csv", [row | {"isbn": "9.784E+12", "status": status} for row in rows])
    cli("fill", "0.csv", "--out", "1.csv")
    assert rows_of("1.csv") == rows


def test_a_question_that_a_comma_splits_is_refused(cli, world, write):
    write("questions.csv", "id,question\n1,Who wrote Emma, and when?\n")
    assert "quotes" in cli(*WRITERS["answers.csv"].split()).err
    assert not world.seen


def test_a_negative_number_stays_a_number(cli, write):
    write("questions.csv", f"stock,question\n-5,{QUESTION}\n-A1,{QUESTION}\n")
    cli(*WRITERS["answers.csv"].split())
    assert [row["stock"] for row in rows_of("answers.csv")] == ["-5", "'-A1"]


def test_a_killed_fill_leaves_nothing(world, spawn):
    before, world.latency["openbd"] = files(), 30
    child = spawn(*WRITERS["out.csv"].split())
    wait_until(lambda: world.seen["openbd"])
    child.kill()
    child.wait()
    assert files() == before


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def is_private(path):
    return not stat.S_IMODE(Path(path).stat().st_mode) & 0o077


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "run.json"])
def test_a_copy_is_no_more_readable_than_its_source(cli, usual_umask, name):
    for source in ("shelf.csv", "questions.csv"):
        Path(source).chmod(0o600)
    before = files()
    cli(*WRITERS[name].split())
    assert [path for path in files().keys() - before if not is_private(path)] == []


def test_the_data_folder_is_private_even_if_it_was_not(cli, usual_umask):
    Path("home").mkdir(0o755)
    cli("memory", "list", "me")
    assert is_private("home")
    assert is_private("home/memory.sqlite3")


def test_an_audit_keeps_what_was_typed_into_its_spec_and_drops_a_dropped_flag(cli, write):
    write("tools.json", chooser.schemas())
    write("q.jsonl", json.dumps({"question": "Rain?", "expect_tool": "get_forecast"}))
    audit = ("audit", "tools.json", "--out", "saved", "--questions", "q.jsonl")
    cli(*audit, "--skip", "send_mail")
    spec = Path("saved/spec.toml")
    spec.write_text(
        "# Written by react-agent.\nrepeats = 2\n"
        + spec.read_text().partition("\n")[2].replace("[base]", "[base]\ntemperature = 0.5")
    )
    assert cli(*audit).status == 0
    assert [text in spec.read_text() for text in ("repeats = 2", "0.5", "skip")] == [1, 1, 0]

    write("other.json", json.dumps([{"name": "other", "description": "Other."}]))
    before = files()
    assert cli("audit", "other.json", "--out", "saved").status == 2
    assert files() == before


def test_an_env_file_sets_the_data_folder_of_every_writer(cli, world, write, monkeypatch, tmp_path):
    monkeypatch.delenv("REACT_AGENT_HOME")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "usual"))
    flag = "--env-file", write("my.env", f"REACT_AGENT_HOME={tmp_path / 'named'}")
    write("q.csv", "question,isbn,expect\nWho?,9784865283501,x")
    write("s.toml", 'questions = "q.csv"\nbase.env_file = "my.env"\n[[variant]]\nname = "a"')
    cli("ask", "Who?", "--record", "run.json", *flag)
    cli("batch", "q.csv", "--out", "answers.csv", *flag)
    cli("fill", "q.csv", "--out", "filled.csv", *flag)
    cli("experiment", "run", "s.toml", "--out", "out")
    assert len(list(Path("named/written").iterdir())) == 6
    assert not Path("usual").exists()
