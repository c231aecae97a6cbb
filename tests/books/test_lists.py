"""Reading lists in Markdown and in plain text."""

import csv
import zipfile
from pathlib import Path

import pytest
from openpyxl import Workbook

from react_agent.batch.questions import read_questions
from tests.fakes.facts import DUNE, NEKO, made_up_book


@pytest.fixture
def fill(cli, world, write):
    for number in (1, 2, 3):
        book = made_up_book(number, title="海鳴り戦記", volume=str(number))
        world.books["ndl"][book["isbn"]] = book

    def run(name, text):
        cli("fill", write(name, text), "--out", "out.csv", "--fields", "publisher")
        with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
            return [row["publisher"] or row["status"] for row in csv.DictReader(file)]

    return run


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "# 2027\n\nMy list.\n\n## 歴史\n- [x] ペスト\n- [ ] [Dune](notes.md)\n"),
        ("a.txt", "## 歴史\n* **ペスト**\n\n## SF\n1. _Dune_ by Frank Herbert\n"),
        ("a.md", "---\ntitle: Reading\n---\nペスト\n\nDune\n"),
        (
            "a.md",
            "- ペスト\n- [Dune](https://example.org) - The best book on ecology that I know.\n",
        ),
        (
            "a.md",
            "| 書名 | 評価 |\n|:--|--:|\n| ペスト | 5 |\n\n"
            "| Title | Author |\n|---|---|\n| [Dune](a) | Herbert |",
        ),
        ("a.txt", "1. ペスト\n2) Dune"),
        ("a.txt", "・ペスト\n\n- [x] Dune"),
        ("a.txt", "①ペスト\n１２．Dune"),
    ],
)
def test_a_list_gives_its_books_and_nothing_else(fill, name, text):
    assert fill(name, text) == ["新潮社", "Ace"]


def test_a_list_s_number_is_no_volume_and_a_range_is_no_book(fill):
    text = "1. ペスト\n2. 海鳴り戦記\n3. 海鳴り戦記 2\n4. 海鳴り戦記 1〜3巻\n5. 海鳴り戦記 全3巻"
    assert fill("a.txt", text) == ["新潮社", "ambiguous", "岩波書店", "ambiguous", "ambiguous"]


@pytest.mark.parametrize(
    "title", ["1984", "2.43 清陰高校男子バレー部", "3月のライオン", "-1の虚像"]
)
def test_a_title_may_begin_with_a_number(fill, title):
    fill("a.txt", f"ペスト\n{title}")
    assert title in Path("out.csv").read_text("utf-8")


def test_lookup_and_batch_read_markdown_too(cli, write):
    listed = write("a.md", f"# Mine\n\n- {NEKO['isbn']}\n")
    assert cli("lookup", "--file", listed).status == 0
    assert "1 runs" in cli("batch", listed, "--out", "runs.jsonl").err


@pytest.mark.parametrize(
    ("typed", "asked"),
    [
        ("**Dune** - who wrote it? I have been told that it is a very long book.", None),
        ("What is 2*3*4?", None),
        ("What does List<String> mean?", None),
        ("[ ] Who wrote\n  Dune?", "Who wrote Dune?"),
        ("こころの\n  著者は？", "こころの著者は？"),
    ],
)
def test_a_question_in_markdown_is_asked_as_it_was_typed(write, typed, asked):
    (question,) = read_questions(write("q.md", f"# Mine\n\n- {typed}\n"))
    assert question.text == (asked or typed)


@pytest.mark.parametrize(
    ("item", "publisher"),
    [
        ("[吾輩は猫である](https://shop.example/dp/4003101014?tag=1)", "岩波書店"),
        (f"https://shop.example/{DUNE['isbn']}", "Ace"),
        (f"<https://shop.example/{DUNE['isbn']}>", "Ace"),
        ("[Dune](n.md) _stopped halfway_", "Ace"),
        ("海鳴り戦記　二", "岩波書店"),
        ("海鳴り戦記 全3巻セット", "ambiguous"),
        ("海鳴り戦記（一）〜（三）", "ambiguous"),
    ],
)
def test_an_item_gives_its_book(fill, item, publisher):
    assert fill("a.md", f"1. ペスト\n2. {item}\n") == ["新潮社", publisher]


def test_a_number_in_a_series_is_no_part_of_the_title(fill):
    assert fill("a.csv", f"書名,ISBN\n吾輩は猫である 1204 (銀河新書),{NEKO['isbn']}") == [
        "岩波書店"
    ]


@pytest.mark.parametrize("command", ["fill", "batch"])
@pytest.mark.parametrize("name", ["refs.bib", "LIST.RIS", "page.html"])
def test_a_format_that_is_not_read_is_refused_by_name(cli, world, write, command, name):
    status, _, err = cli(command, write(name, "@book{a,\ntitle = {Dune}}"), "--out", "out.csv")
    assert status == 2
    assert f"{Path(name).suffix.lower()} file" in err
    assert not world.seen


def test_a_workbook_s_escaped_line_break_is_one_and_a_strict_one_is_named(cli):
    workbook = Workbook()
    workbook.active.append(["question"])
    workbook.active.append(["Who?_x000D_\nAnd when?"])
    workbook.save("q.xlsx")
    assert read_questions(Path("q.xlsx"))[0].text == "Who?\nAnd when?"
    with zipfile.ZipFile("q.xlsx") as usual, zipfile.ZipFile("strict.xlsx", "w") as strict:
        for name in usual.namelist():
            strict.writestr(name, usual.read(name).replace(b"schemas.openxmlformats", b"purl.oclc"))
    assert "Strict Open XML" in cli("batch", "strict.xlsx", "--out", "out.csv").err
