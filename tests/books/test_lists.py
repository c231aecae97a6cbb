"""Reading lists in Markdown and in plain text."""

import csv
from pathlib import Path

import pytest

from tests.fakes.facts import NEKO, made_up_book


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
