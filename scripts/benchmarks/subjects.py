"""Whether a run's book is the one that its question names, whatever was read and answered.

python -m scripts.benchmarks.subjects tuning|held-out

Each question about the catalogue of near-namesakes is asked of a scripted model, which reads the
book's nearest neighbours: alone, before the right record, or after it.
"""

import json
import random
import sys
from collections import Counter

from langchain_core.runnables import RunnableLambda
from rapidfuzz import fuzz

from react_agent import Agent
from react_agent.books.sources import ndl, openlibrary
from scripts.benchmarks import namesakes
from scripts.benchmarks.harness import stand_ins

BOOKS = list(namesakes.catalogue())
FORMS = json.loads((namesakes.DATA / "question-forms.json").read_bytes())


def main_title(book):
    return book["title"].split(" : ")[0].split(" = ")[0]


def question_about(book, forms, chance):
    """Name the book as exactly as it takes to tell it from the others of its title."""
    is_japanese, title = book["isbn"].startswith("9784"), main_title(book)
    twins = [other for other in BOOKS if other is not book and main_title(other) == title]
    if volume := book.get("volume"):
        marks = ["の{}巻", " {}巻", " {}"] if is_japanese else [" volume {}", ", Vol. {}", " {}"]
        title += chance.choice(marks).format(volume)
    elif "edition" in book:
        title += f" {book['edition']}"
    elif twins and " : " in book["title"]:
        title = book["title"].replace(" : ", ": ")
    elif any(other["authors"] != book["authors"] for other in twins) or chance.random() < 0.15:
        author = book["authors"][0]
        title = f"{author}の{title}" if is_japanese else f"{title} by {author}"
    form = chance.choice(forms["ja" if is_japanese else "en"])
    return form.format(title.lower() if form.islower() and not is_japanese else title)


def neighbours(book):
    """Return the two likest books. A question with no edition may mean any, so none is wrong."""
    others = (
        o
        for o in BOOKS
        if o is not book
        and ("edition" in book or "edition" not in o or o["title"] != book["title"])
    )
    return sorted(others, key=lambda o: -fuzz.WRatio(main_title(o), main_title(book)))[:2]


def run_on(question, books):
    replies = iter(f"Action: book\nAction Input: {book['isbn']}" for book in books)
    answer = f"Final Answer: {books[0]['title']}, {books[0]['publisher']}"
    return Agent(RunnableLambda(lambda _: next(replies, answer))).ask(question)


def measure(part):
    """Return the runs that are found with a wrong book, and those that miss the right one."""
    chance, counts, wrong, missed = random.Random(part), Counter(), [], []
    for book in BOOKS:
        near, other = neighbours(book)
        for read in ([near], [other, near], [near, book], [book, other]):
            run = run_on(question_about(book, FORMS[part], chance), read)
            counts["runs"] += 1
            counts["with the right record"] += book in read
            if run.book and run.book.isbn != book["isbn"]:
                wrong.append((run.question, run.book.full_title))
            elif book in read and not run.book:
                missed.append((run.question, [each["title"] for each in read]))
    return counts, wrong, missed


if __name__ == "__main__":
    with stand_ins() as world:
        ndl.INTERVAL = openlibrary.INTERVAL = 0.001
        namesakes.populate(world)
        counts, wrong, missed = measure(sys.argv[1])
    print(*(f"Wrong: {case}" for case in wrong), *(f"Missed: {case}" for case in missed), sep="\n")
    print(f"Found with a wrong book: {len(wrong)} of {counts['runs']}")
    total = counts["with the right record"]
    print(f"Found, where the right record was read: {total - len(missed)} of {total}")
