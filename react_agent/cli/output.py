"""Results go to stdout and everything else to stderr, with no markup or escape taking effect."""

import logging
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout
from itertools import islice

from react_agent.support.progress import say
from react_agent.support.text import one_line, printable

_MEASURED_ROWS = 500  # fitting more than these to the window would take seconds
_ISBN_LENGTH = 13


class _Notices(logging.Handler):
    def __init__(self, *, shows_tracebacks: bool) -> None:
        super().__init__()
        self._shows_tracebacks = shows_tracebacks

    def emit(self, record: logging.LogRecord) -> None:
        if not record.exc_text:
            style = "yellow" if record.levelno >= logging.WARNING else "dim"
            say(record.getMessage(), style)
        elif self._shows_tracebacks:  # The command reports the failure itself, in one line.
            say(self.format(record), "dim")


def show_notices(*, verbose: bool = False) -> None:
    """Send the package's warnings to stderr and, with `verbose`, tracebacks and servers' logs."""
    log = logging.getLogger("react_agent")
    log.handlers = [_Notices(shows_tracebacks=verbose)]
    log.propagate = False
    level = logging.INFO if verbose else logging.WARNING
    log.setLevel(level)


def show(text: str) -> None:
    print(printable(text), flush=True)


def show_table(rows: Iterable[Mapping[str, str]]) -> None:
    """Print a table. Its first rows set the widths, so a long one is never held in memory."""
    rest = iter(rows)
    measured = list(islice(rest, _MEASURED_ROWS))
    lines = [_cells(measured[0].keys())]
    for row in measured:
        lines.append(_cells(row.values()))
    if sys.stdout.isatty() and len(measured) < _MEASURED_ROWS:
        _show_wrapped(lines)
    else:
        _show_padded(lines, rest)


def _cells(texts: Iterable[str]) -> list[str]:
    return [one_line(printable(text)) for text in texts]


def _show_padded(lines: list[list[str]], rest: Iterable[Mapping[str, str]]) -> None:
    """Print the lines and then the rest, in columns that are as wide as the lines need."""
    from rich.cells import cell_len

    columns = zip(*lines, strict=True)
    widths = [max(map(cell_len, column)) for column in columns]

    def print_line(line: list[str]) -> None:
        padded = []
        for text, width in zip(line, widths, strict=True):
            gap = width - cell_len(text)
            padded.append(text + " " * gap)
        print("  ".join(padded).rstrip())

    for line in lines:
        print_line(line)
    for row in rest:
        print_line(_cells(row.values()))


def _show_wrapped(lines: list[list[str]]) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for title, *texts in zip(*lines, strict=True):
        longest = max(len(text) for text in texts)
        # An ISBN or a figure is useless once broken, so only prose may wrap.
        min_width = min(_ISBN_LENGTH, longest)
        table.add_column(Text(title), overflow="fold", min_width=min_width)
    for line in lines[1:]:
        cells = [Text(text) for text in line]
        table.add_row(*cells)
    Console().print(table, crop=False)


def tally(statuses: Counter[str]) -> str:
    """List the counts, largest first, as in "3 found, 1 invalid"."""
    parts = [f"{count} {status}" for status, count in statuses.most_common()]
    return ", ".join(parts)


def answer_printer() -> Callable[[str], None]:
    """Return a function that shows text on the current stdout, even once that is redirected."""
    stdout = sys.stdout

    def show_answer(answer: str) -> None:
        with redirect_stdout(stdout):
            show(answer)

    return show_answer
