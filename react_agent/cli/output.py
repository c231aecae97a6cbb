"""Results go to stdout and everything else to stderr, with no markup or escape taking effect."""

import logging
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout
from itertools import chain, islice
from operator import add

from react_agent.support.progress import say
from react_agent.support.text import one_line, printable

_MEASURED_ROWS = 500  # fitting more than these to the window would take seconds


class _Notices(logging.Handler):
    def __init__(self, *, shows_tracebacks: bool) -> None:
        super().__init__()
        self._shows_tracebacks = shows_tracebacks

    def emit(self, record: logging.LogRecord) -> None:
        if not record.exc_text:
            say(record.getMessage(), "yellow" if record.levelno >= logging.WARNING else "dim")
        elif self._shows_tracebacks:  # The command reports the failure itself, in one line.
            say(self.format(record), "dim")


def show_notices(*, verbose: bool = False) -> None:
    """Send the package's warnings to stderr and, with `verbose`, tracebacks and servers' logs."""
    log = logging.getLogger("react_agent")
    log.handlers = [_Notices(shows_tracebacks=verbose)]
    log.propagate = False
    log.setLevel(logging.INFO if verbose else logging.WARNING)


def show(text: str) -> None:
    print(printable(text), flush=True)


def show_table(rows: Iterable[Mapping[str, str]]) -> None:
    """Print a table. Its first rows set the widths, so a long one is never held in memory."""
    from rich.cells import cell_len

    def cells(texts: Iterable[str]) -> list[str]:
        return [one_line(printable(text)) for text in texts]

    rest = iter(rows)
    first = list(islice(rest, _MEASURED_ROWS))
    lines = [cells(first[0]), *(cells(row.values()) for row in first)]
    if sys.stdout.isatty() and len(first) < _MEASURED_ROWS:
        _show_wrapped(lines)
        return
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in chain(lines, (cells(row.values()) for row in rest)):
        gaps = (" " * (most - cell_len(text)) for text, most in zip(line, widths, strict=True))
        print("  ".join(map(add, line, gaps)).rstrip())


def _show_wrapped(lines: list[list[str]]) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for title, *texts in zip(*lines, strict=True):
        # An ISBN or a figure is useless once broken, so only prose may wrap.
        table.add_column(Text(title), overflow="fold", min_width=min(13, max(map(len, texts))))
    for row in lines[1:]:
        table.add_row(*map(Text, row))
    Console().print(table, crop=False)


def tally(statuses: Counter[str]) -> str:
    return ", ".join(f"{count} {status}" for status, count in statuses.most_common())


def answer_printer() -> Callable[[str], None]:
    """Return a function that shows text on today's stdout, even while that is redirected."""
    stdout = sys.stdout

    def show_answer(answer: str) -> None:
        with redirect_stdout(stdout):
            show(answer)

    return show_answer
