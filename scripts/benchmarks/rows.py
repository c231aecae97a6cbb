"""`fill` on the stand-in catalogue, with its books written as five kinds of export write them."""

import csv
import random
from collections import Counter
from pathlib import Path

from rapidfuzz import fuzz

from react_agent.books.sources import ndl, openlibrary
from react_agent.cli.main import run
from scripts.benchmarks import namesakes
from scripts.benchmarks.harness import stand_ins

BOOKS = list(namesakes.catalogue())


def inverted(name):
    given, _, family = name.rpartition(" ")
    return f"{family}, {given}" if given else name


def whole_title(book):
    parts = book["title"].replace(" : ", ": "), book.get("volume"), book.get("edition")
    return " ".join(filter(None, parts))


def zotero(book):
    return {
        "Item Type": "book",
        "Publication Year": book["published"][:4],
        "Author": "; ".join(map(inverted, book["authors"])),
        "Title": book["title"].replace(" : ", ": "),
        "Publication Title": "",
        "Volume": book.get("volume", ""),
        "Publisher": book["publisher"],
        "Edition": book.get("edition", ""),
    }


def goodreads(book):
    return {
        "Book Id": "1",
        "Title": f"{whole_title(book)} ({book['title'].split()[0]} Cycle, #1)",
        "Author": book["authors"][0],
        "Author l-f": inverted(book["authors"][0]),
        "Publisher": f"{book['publisher']} Books" if book["publisher"].isascii() else "",
        "Year Published": book["published"][:4],
    }


def library_thing(book):
    year = book["published"][:4]
    return {
        "Title": whole_title(book),
        "Primary Author": inverted(book["authors"][0]),
        "Primary Author Role": "Author",
        "Publication": f"{book['publisher']} ({year}), Paperback, {book['pages']} pages",
        "Date": year,
    }


def booklog(book):
    volume = f" ({book['volume']})" if "volume" in book else ""
    title = f"{book['title']}{volume} {book.get('edition', '')} ({book['publisher']}文庫)"
    author = book["authors"][0]
    spaced = f"{author[:2]} {author[2:]}" if not author.isascii() and len(author) == 4 else author
    cells = [title, spaced, book["publisher"], book["published"][:4], "本", book["pages"]]
    return dict(enumerate(["1", "", "", *[""] * 8, *cells]))


def school(book):
    return {
        "登録番号": "1000012",
        "書名・副書名": " ".join(
            filter(None, (book["title"].replace(" : ", " "), book.get("edition")))
        ),
        "巻次": book.get("volume", ""),
        "責任表示": book["authors"][0] + ("∥ほか著" if book["authors"][1:] else "∥著"),
        "出版者": book["publisher"],
    }


def sister(book):
    """Return the other book whose title is most like this one's, if any is much like it."""
    others = [other for other in BOOKS if whole_title(other) != whole_title(book)]
    best = max(others, key=lambda other: fuzz.WRatio(whole_title(book), whole_title(other)))
    return best if fuzz.WRatio(whole_title(book), whole_title(best)) >= 60 else None


def fill(shape, pairs):
    """Fill a sheet of (book, ISBN) pairs, and return each row's status and ISBN."""
    rows = [shape(book) | {2 if shape is booklog else "ISBN": isbn} for book, isbn in pairs]
    header = [] if shape is booklog else [rows[0]]
    with Path("in.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([*header, *(row.values() for row in rows)])
    run(["fill", "in.csv", "--out", "out.csv", "--fields", "isbn"])
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        return [row[-4:-2] for row in csv.reader(file)][len(header) :]


def main():
    ndl.INTERVAL = openlibrary.INTERVAL = 0.001
    counts, sisters = (
        Counter(),
        [(book, other["isbn"]) for book in BOOKS if (other := sister(book))],
    )
    shapes, chance = (zotero, goodreads, library_thing, booklog, school), random.Random(0)
    with stand_ins() as world:
        namesakes.populate(world)
        for shape in shapes:
            for book, (status, isbn) in zip(
                BOOKS, fill(shape, [(b, "") for b in BOOKS]), strict=True
            ):
                counts[
                    "right" if isbn == book["isbn"] else "wrong" if status == "found" else "open"
                ] += 1
                counts["at random"] += chance.choice([book, sister(book) or book]) is book
                if isbn != book["isbn"]:
                    print(shape.__name__, status, whole_title(book))
            counts["sister"] += sum(status == "mismatch" for status, _ in fill(shape, sisters))
            true_rows = fill(shape, [(book, book["isbn"]) for book in BOOKS])
            counts["true"] += sum(status == "mismatch" for status, _ in true_rows)
    total = len(shapes) * len(BOOKS)
    print(f"No ISBN: {counts['right']} of {total} found, {counts['wrong']} as the wrong book.")
    print(f"A pick at random between a book and its sister finds {counts['at random']}.")
    print(f"A sister's ISBN: {counts['sister']} of {len(shapes) * len(sisters)} mismatch.")
    print(f"The true ISBN: {counts['true']} of {total} mismatch.")


if __name__ == "__main__":
    main()
