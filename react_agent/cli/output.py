"""Results go to stdout and everything else to stderr, with no markup or escape taking effect."""

import logging
import re
import sys
from collections.abc import Mapping, Sequence

from react_agent.support.progress import say
from react_agent.support.text import one_line, printable

_WIDE = re.compile("[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff01-\uff60]")
_LONGEST_WRAPPED_TABLE = 200  # rows; fitting more to the window takes seconds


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


def show_table(rows: Sequence[Mapping[str, str]]) -> None:
    lines = [
        [one_line(printable(text)) for text in line]
        for line in (rows[0], *(row.values() for row in rows))
    ]
    if sys.stdout.isatty() and len(rows) <= _LONGEST_WRAPPED_TABLE:
        return _show_wrapped(lines)
    widths = [list(map(_width, line)) for line in lines]
    widest = [max(column) for column in zip(*widths, strict=True)]
    for line, taken in zip(lines, widths, strict=True):
        cells = zip(line, taken, widest, strict=True)
        print("  ".join(text + " " * (most - width) for text, width, most in cells).rstrip())
    return None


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
