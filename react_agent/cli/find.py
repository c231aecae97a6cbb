"""The `find` command."""

from typing import Annotated

from typer import Argument, Exit, Option

from react_agent.books.finder import DEFAULT_LIMIT, find_in
from react_agent.books.lookup import BookSources
from react_agent.cli import flags, records
from react_agent.support.env_vars import EnvVars
from react_agent.support.progress import say


def find(
    words: Annotated[
        list[str] | None, Argument(metavar="WORDS", help="A title, an author or both.")
    ] = None,
    author: Annotated[str | None, Option(metavar="NAME", help="Only books by this person.")] = None,
    limit: Annotated[int, Option(metavar="N", help="The most books to show.")] = DEFAULT_LIMIT,
    format: records.Format = "table",
    fields: flags.Fields = None,
    sources: flags.Sources = None,
    offline: flags.Offline = False,
    env_file: flags.EnvFile = None,
) -> None:
    """Find books by title or author, best first."""
    chosen = records.chosen_fields(fields, format)
    env_vars = EnvVars.load(env_file)
    book_sources = BookSources(env_vars, sources=sources, offline=offline)
    query = " ".join(words or ())
    results = find_in(book_sources, query, author, limit, chosen)
    best = results[0]
    if best.message:
        say(best.message, "yellow")
    if not best.book:
        raise Exit(1)
    records.show_results(results, format, chosen)
