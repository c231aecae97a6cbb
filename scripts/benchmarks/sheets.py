"""`fill` of a long sheet beside `lookup` of the same, and `lookup`'s table beside its JSON."""

from pathlib import Path

from openpyxl import Workbook

from scripts.benchmarks.harness import measure, stand_ins
from tests.fakes.facts import made_up_book

ROWS = 10_000


def save_shelf(books):
    rows = [("棚", "書名", "ISBN"), *(("A", book["title"], book["isbn"]) for book in books)]
    Path("shelf.csv").write_text("\n".join(map(",".join, rows)), "utf-8")
    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save("shelf.xlsx")


def from_an_empty_catalogue(*commands):
    with stand_ins() as world:
        world.latency["openbd"] = 0.02
        world.books["openbd"] = {book["isbn"]: book for book in map(made_up_book, range(ROWS))}
        save_shelf(world.books["openbd"].values())
        return [measure(*command.split()) for command in commands]


def compare(name, cost, base):
    ratio = cost.seconds / base.seconds
    print(
        f"{name}: {cost.seconds:.1f} s, {ratio:.2f}× {base.seconds:.1f} s; {cost.megabytes:.0f} MB"
    )


if __name__ == "__main__":
    for kind in ("csv", "xlsx"):
        [lookup] = from_an_empty_catalogue(f"lookup --file shelf.{kind} --format csv")
        [fill] = from_an_empty_catalogue(f"fill shelf.{kind} --out filled.{kind}")
        compare(f"fill beside lookup, {kind}", fill, lookup)
    formats = ("jsonl", "jsonl", "table")
    _, lines, table = from_an_empty_catalogue(
        *(f"lookup --file shelf.csv --format {name}" for name in formats)
    )
    compare("cached, table beside jsonl", table, lines)
