"""Results go to stdout and everything else to stderr, with no markup or escape taking effect."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from react_agent.support.text import printable


def say(text: str, style: str | None = None, label: str = "") -> None:
    from rich.console import Console
    from rich.text import Text

    line = Text.assemble(
        (label, f"bold {style or ''}"), (printable(text), "" if label else style or "")
    )
    Console(stderr=True).print(line, soft_wrap=True)


def show(text: str) -> None:
    print(printable(text), flush=True)


def show_table(rows: Sequence[Mapping[str, str]]) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    # An ISBN or a figure is useless once broken; only prose may wrap.
    columns = [
        Column(title, overflow="fold", min_width=min(13, max(len(row[title]) for row in rows)))
        for title in rows[0]
    ]
    table = Table(*columns, box=SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*(Text(printable(value)) for value in row.values()))
    Console(width=None if sys.stdout.isatty() else 1000).print(table, crop=False)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=Console(stderr=True), redirect_stdout=False)

    def update(done: int, total: int) -> None:
        if not bar.tasks:  # not before now: loading a model has a display of its own
            bar.add_task(label)
            bar.start()
        bar.update(bar.tasks[0].id, completed=done, total=total)

    try:
        yield update
    finally:
        if bar.tasks:
            bar.stop()
