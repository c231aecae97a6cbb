"""Results go to stdout and everything else to stderr, with no markup or escape taking effect."""

import logging
import re
import sys
from collections.abc import Iterable, Mapping
from itertools import chain, islice

from react_agent.support.progress import say
from react_agent.support.text import one_line, printable

_WIDE = re.compile("[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff01-\uff60]")
_MEASURED_ROWS = 500  # fitting more than these to the window would take seconds


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), "yellow" if record.levelno >= logging.WARNING else "dim")


def show_notices(*, verbose: bool = False) -> None:
    """The package's warnings and, with `verbose`, what tool servers say."""
    log = logging.getLogger("react_agent")
    log.handlers, log.propagate = [_Notices()], False
    log.setLevel(logging.INFO if verbose else logging.WARNING)


def show(text: str) -> None:
    print(printable(text), flush=True)


def show_table(rows: Iterable[Mapping[str, str]]) -> None:
    """The first rows set the widths, so that a long table need not be held in memory."""

    def cells(texts: Iterable[str]) -> list[str]:
        return [one_line(printable(text)) for text in texts]

    rest = iter(rows)
    first = list(islice(rest, _MEASURED_ROWS))
    lines = [cells(first[0]), *(cells(row.values()) for row in first)]
    if sys.stdout.isatty() and len(first) < _MEASURED_ROWS:
        _show_wrapped(lines)
        return
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in chain(lines, (cells(row.values()) for row in rest)):
        padded = (
            text + " " * (most - _width(text)) for text, most in zip(line, widths, strict=True)
        )
        print("  ".join(padded).rstrip())


def _width(text: str) -> int:
    return len(text) + len(_WIDE.findall(text))


def _show_wrapped(lines: list[list[str]]) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    titles, *rows = lines
    # An ISBN or a figure is useless once broken; only prose may wrap.
    columns = [
        Column(Text(title), overflow="fold", min_width=min(13, max(len(row[at]) for row in rows)))
        for at, title in enumerate(titles)
    ]
    table = Table(*columns, box=SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*map(Text, row))
    Console().print(table, crop=False)
