from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from react_agent.cli.agent_options import Encoding, EnvFile
from react_agent.cli.records import ALL_SOURCES, Column, Offline, Sources, open_library, tally
from react_agent.support.progress import progress_bar, say


def fill(
    file: Annotated[Path, Argument(help="A CSV, TSV or xlsx file. It is never changed.")],
    out: Annotated[Path, Option(metavar="FILE", help="Gets the file, with columns added.")],
    fields: Annotated[
        str | None,
        Option(
            metavar="LIST",
            help="The columns to add. One that a record lacks is asked of the next source.",
        ),
    ] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")] = None,
    column: Column = None,
    sources: Sources = ALL_SOURCES,
    encoding: Encoding = None,
    offline: Offline = False,
    env_file: EnvFile = None,
) -> None:
    """Complete your own sheet, by ISBN or by title and author."""
    from react_agent.books.fill import fill_file

    library = open_library(sources, offline, env_file)
    with progress_bar("Filling") as progress:
        statuses = fill_file(
            library,
            file,
            out,
            fields=fields,
            sheet=sheet,
            column=column,
            encoding=encoding,
            progress=progress,
        )
    is_complete = not statuses.keys() - {"found"}
    say(f"{statuses.total()} rows in {out}: {tally(statuses)}.", None if is_complete else "yellow")
    raise Exit(0 if is_complete else 1)
