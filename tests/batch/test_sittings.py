"""A sheet that goes through what people do to it, in any order, with runs in between."""

import random
import re
import shutil
import subprocess
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from react_agent.batch.journal import Journal
from react_agent.books.catalogue import Catalogue
from tests.batch.test_nights import read, save
from tests.fakes.facts import made_up_book
from tests.fakes.turns import React, prompt_of

pytestmark = pytest.mark.slow

BOOKS = [
    made_up_book(n, title=f"物語{chr(0x4E00 + 7 * n)}の巻", publisher=f"社{n}") for n in range(40)
]
SHOP = """
def order(item: str):
    "Orders."
    with open("orders", "a", encoding="utf-8") as file:
        print(item, file=file)
    return "ordered"
"""
SOFFICE = shutil.which("soffice")


class Killed(BaseException):
    """Nothing catches this, so the run does no more than one that is killed."""


@pytest.fixture(autouse=True)
def shop(world, write):
    """The model orders the book that a question names, and reads its record."""

    def reply(request):
        question, _, steps = prompt_of(request).rpartition("Question: ")[2].partition("\n")
        book = next(book for book in BOOKS if book["title"] in question)
        if "ordered" not in steps:
            return React.call("order", book["title"])
        return (
            React.answer("注文しました。")
            if book["isbn"] in steps
            else React.call("book", book["isbn"])
        )

    world.model = reply
    for source in ("openbd", "ndl"):
        world.books[source] |= {book["isbn"]: book for book in BOOKS}
    write("shop.py", SHOP)
    write("orders", "")


class Sitting:
    """A person with a sheet. Each row has an `id`, by which the test knows what it must hold."""

    def __init__(self, cli, monkeypatch, command, kind, seed):
        self.cli = cli
        self.monkeypatch = monkeypatch
        self.command = command
        self.random = random.Random(f"{command} {kind} {seed}")
        self.unused = list(BOOKS)
        self.books = {}
        self.notes = {}
        self.corrections = {}
        self.orders = Counter()
        self.unordered = set()
        self.deleted = []
        self.options = []
        self.path = f"sheet.{kind}"
        self.kind = kind
        save(f"new.{kind}", [self.new_row() for _ in range(3)])
        self.run(source=f"new.{kind}")

    def new_row(self, book=None):
        row = {"id": str(len(self.books) + 1)}
        return row | self.input_for(row, book)

    def input_for(self, row, book=None):
        book = self.books[row["id"]] = book or self.unused.pop()
        self.corrections.pop(row["id"], None)
        self.unordered.add(row["id"])
        if self.command == "batch":
            return {"質問": f"{book['title']}を注文して"}
        by_title = int(row["id"]) % 2
        return {"書名": book["title"] if by_title else "", "ISBN": "" if by_title else book["isbn"]}

    def finished_row(self, rows):
        return self.random.choice(
            [row for row in rows if row["id"] not in self.unordered] or [None]
        )

    def sort(self, rows):
        self.random.shuffle(rows)

    def add(self, rows):
        rows.insert(self.random.randint(0, len(rows)), self.new_row())

    def add_the_same_again(self, rows):
        if row := self.finished_row(rows):
            rows.append(self.new_row(self.books[row["id"]]))

    def edit_an_input(self, rows):
        if row := self.finished_row(rows):
            row |= self.input_for(row)

    def correct_a_cell(self, rows):
        if row := self.finished_row(rows):
            row["publisher"] = self.corrections[row["id"]] = "直した社"

    def take_a_note(self, rows):
        row = self.random.choice(rows)
        row["pages"] = self.notes[row["id"]] = f"付箋 {len(self.notes)}"

    def delete(self, rows):
        if (row := self.finished_row(rows)) and len(set(self.books) - self.unordered) > len(
            self.deleted
        ) + 1:
            rows.remove(row)
            self.deleted.append(row)

    def restore(self, rows):
        if self.deleted:
            rows.append(self.deleted.pop())

    def copy(self, rows):
        self.path = f"copy{self.random.randrange(10**6)}.{self.kind}"

    def rename(self, rows):
        Path(self.path).unlink()
        self.copy(rows)

    def change_an_option(self, rows):
        if self.command == "batch":
            self.options = ["--instructions", f"Today is day {self.random.randrange(99)}."]
        else:
            self.options = ["--sources", self.random.choice(["ndl", "ndl,openbd"])]

    def act(self):
        rows = read(self.path)
        action = self.random.choice(
            [
                *(self.sort, self.add, self.add_the_same_again, self.edit_an_input),
                *(self.correct_a_cell, self.take_a_note, self.delete, self.restore),
                *(self.copy, self.rename, self.change_an_option),
            ]
        )
        action(rows)
        save(self.path, rows)

    def command_line(self, source):
        own = ["--tools", "book,shop.py", "--concurrency", 1] if self.command == "batch" else []
        fields = ["--fields", "isbn,publisher"]
        return self.command, source or self.path, "--out", self.path, *fields, *own, *self.options

    def run(self, source=None):
        done = self.cli(*self.command_line(source))
        assert done.status == 0, done.err
        self.orders.update(self.books[row]["title"] for row in self.unordered)
        self.unordered.clear()
        for row in read(self.path):
            book = self.books[row["id"]]
            assert row["match" if self.command == "batch" else "status"] == "found"
            assert row["isbn"] == book["isbn"]
            assert row["publisher"] == self.corrections.get(row["id"], book["publisher"])
            assert row.get("pages", "") == self.notes.get(row["id"], "")
        if self.command == "batch":
            assert Counter(Path("orders").read_text("utf-8").split()) == self.orders

    def kill(self):
        """Stop a run just after it has stored a result. Inside a write, nobody can know."""
        owner, name = (Journal, "add") if self.command == "batch" else (Catalogue, "update")
        store = getattr(owner, name)
        left = self.random.randint(0, 2)

        def store_and_die(this, first, *others, **keywords):
            nonlocal left
            store(this, first, *others, **keywords)
            is_inside_a_write = owner is Journal and first.steps[-1].write_result == "unknown"
            if not is_inside_a_write and (left := left - 1) < 0:
                raise Killed

        with self.monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(owner, name, store_and_die)
            self.cli(*self.command_line(None))


@pytest.mark.parametrize("command", ["batch", "fill"])
@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize("seed", range(4))
def test_each_row_has_its_own_book_and_writes_once(cli, monkeypatch, command, kind, seed):
    sitting = Sitting(cli, monkeypatch, command, kind, seed)
    for _ in range(6):
        for _ in range(4):
            sitting.act()
            if sitting.random.random() < 0.25:
                sitting.kill()
        sitting.run()


@pytest.mark.skipif(not SOFFICE, reason="needs LibreOffice")
@pytest.mark.parametrize("command", ["batch", "fill"])
@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_save_by_libreoffice_reopens_no_row(cli, world, monkeypatch, tmp_path, command, kind):
    sitting = Sitting(cli, monkeypatch, command, kind, seed=0)
    rows = read(sitting.path)
    sitting.correct_a_cell(rows)
    save(sitting.path, rows)
    form = "csv:Text - txt - csv (StarCalc):44,34,76" if kind == "csv" else "xlsx"
    reading = ["--infilter=CSV:44,34,76"] if kind == "csv" else []
    profile = f"-env:UserInstallation={(tmp_path / 'office').as_uri()}"
    convert = [SOFFICE, profile, "--headless", *reading, "--convert-to", form, "--outdir", "saved"]
    subprocess.run([*convert, sitting.path], check=True, capture_output=True)
    sitting.path = f"saved/{sitting.path}"
    shutil.rmtree("home")
    world.seen.clear()
    sitting.run()
    assert not world.seen
    assert all(re.fullmatch(r"[bf]1\.\S{30,70}", row["ref"]) for row in read(sitting.path))
