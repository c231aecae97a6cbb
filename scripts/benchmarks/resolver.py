"""`find` on model-labelled queries over the stand-in catalogue, beside a pick at random."""

from statistics import fmean

from react_agent import find
from react_agent.books import query
from react_agent.books.lookup import BookSources
from react_agent.books.sources import ndl, openlibrary
from react_agent.support.env_vars import EnvVars
from scripts.benchmarks import namesakes
from scripts.benchmarks.harness import stand_ins


def chance_of(row, book_sources):
    """That one of the services' own hits, taken at random, is right."""
    words = query.work_keywords(row["query"])
    hits = [book for source in book_sources.searchable.values() for book in source.search(words)]
    return fmean(book.isbn in row["expect"] for book in hits) if hits else 0


if __name__ == "__main__":
    ndl.INTERVAL = openlibrary.INTERVAL = 0.001
    rows, first, misled, certain = namesakes.labelled("queries"), 0, 0, 0
    answerable = [row for row in rows if row["expect"]]
    with stand_ins() as world:
        namesakes.populate(world)
        for row in rows:
            best = next(iter(find(row["query"])), None)
            is_right, is_certain = (
                bool(best and best.book.isbn in row["expect"]),
                bool(best and not best.message),
            )
            first, certain = first + is_right, certain + is_certain
            misled += is_certain and (not is_right or len(row["expect"]) > 1)
            if (row["expect"] and not is_right) or (is_certain and not is_right):
                print("Missed:", row["query"], "→", best and (best.book.full_title, best.message))
        book_sources = BookSources(EnvVars.load())
        chance = fmean(chance_of(row, book_sources) for row in answerable)
    print(f"The right book first: {first} of {len(answerable)}; at random {chance:.0%}")
    print(f"Given as certain: {certain} of {len(rows)}, of which wrongly: {misled}")
