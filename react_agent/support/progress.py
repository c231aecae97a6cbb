"""Messages and progress on stderr, with no markup or escape taking effect."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import Any

from react_agent.support.text import printable

# Told how much is done, and of how much.
Progress = Callable[[int, int], None]

_SECONDS_A_LINE = 10


class Pace:
    """Estimates the time left. The first item is not counted, as it also waits for the model."""

    def __init__(self) -> None:
        self.done = 0
        self.total = 0
        self._first_done = 0
        self._first_done_at = 0.0

    def update(self, done: int, total: int) -> None:
        if not self._first_done:
            self._first_done = done
            self._first_done_at = monotonic()
        self.done = done
        self.total = total

    @property
    def seconds_left(self) -> float | None:
        if self.done <= self._first_done:
            return None
        seconds_each = (monotonic() - self._first_done_at) / (self.done - self._first_done)
        return seconds_each * (self.total - self.done)


def say(text: str, style: str | None = None, label: str = "") -> None:
    from rich.text import Text

    style = style or ""
    line = Text()
    line.append(label, f"bold {style}")
    text_style = "" if label else style
    line.append(printable(text), text_style)
    _stderr().print(line, soft_wrap=True)


@contextmanager
def status(text: str) -> Iterator[None]:
    say(text, "dim")
    with _stderr().status(""):
        yield


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Show a bar on a terminal, and a line now and then in a log."""
    bar: Any = None
    pace = Pace()
    next_line = monotonic() + 2

    def update(done: int, total: int) -> None:
        nonlocal bar, next_line
        pace.update(done, total)
        if not sys.stderr.isatty():
            if monotonic() >= next_line and done < total:
                left = pace.seconds_left
                remark = "" if left is None else f", about {left / 60:.1f} min left"
                print(f"{label}: {done}/{total}{remark}", file=sys.stderr, flush=True)
                next_line = monotonic() + _SECONDS_A_LINE
        elif bar or done < total:
            bar = bar or stack.enter_context(_bar(label, total))
            bar.update(bar.tasks[0].id, completed=done, total=total)

    with ExitStack() as stack:
        yield update


def _bar(label: str, total: int) -> Any:
    from rich import progress

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    bar = progress.Progress(*columns, console=_stderr(), redirect_stdout=False, transient=True)
    bar.add_task(label, total=total)
    return bar


def _stderr() -> Any:
    from rich.console import Console

    return Console(stderr=True)
