"""The `find` command."""

from typing import Annotated

from typer import Argument, Exit, Option

from react_agent.cli.agent_options import EnvFile
from react_agent.cli.records import (
    ALL_SOURCES,
    Fields,
    Format,
    Offline,
    Sources,
    chosen_fields,
    open_book_sources,
    show_results,
)
from react_agent.support.progress import say


def find(
    words: Annotated[
        list[str] | None, Argument(metavar="WORDS", help="A title, an author or both.")
    ] = None,
    author: Annotated[str | None, Option(metavar="NAME", help="Only books by this person.")] = None,
    limit: Annotated[int, Option(metavar="N", help="The most books to show.")] = 10,
    format: Format = "table",
    fields: Fields = None,
    sources: Sources = ALL_SOURCES,
    offline: Offline = False,
    env_file: EnvFile = None,
) -> None:
    """Find books by title or author, best first."""
    from react_agent.books.finder import find_in

    chosen, book_sources = (
        chosen_fields(fields, format),
        open_book_sources(sources, offline, env_file),
    )
    results = find_in(book_sources, " ".join(words or ()), author, limit, chosen)
    if results[0].message:
        say(results[0].message, "yellow")
    if not results[0].book:
        raise Exit(1)
    show_results(results, format, chosen)
