"""What the host program gives to the tool call in progress. The model sees none of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple


class Host(NamedTuple):
    """The `context` and the time limit of a question, and the id of one of its calls."""

    context: Any = None
    timeout: float | None = None
    call_id: str | None = None


_NO_HOST = Host()
current_host: ContextVar[Host] = ContextVar("host", default=_NO_HOST)


@contextmanager
def hosted_by(host: Host) -> Iterator[None]:
    token = current_host.set(host)
    try:
        yield
    finally:
        current_host.reset(token)
