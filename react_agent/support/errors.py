"""Expected failures. Each message is one line that names the cause and, if it can, the cure."""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.util import find_spec

_EXTRAS = {
    "local": ("xllamacpp", "gguf", "huggingface_hub"),
    "lab": ("scipy", "starlette", "tomlkit", "uvicorn"),
    "mcp": ("mcp",),
    "memory": ("langmem", "langgraph.store.sqlite"),
}


class UsageError(ValueError):
    """A wrong argument, setting or file. Trying again cannot help."""


class Outage(UsageError):
    """The work could not go on, as when a tool server does not start. Trying again may help."""


class ReplayMismatch(Exception):
    """The agent no longer does what the recording did. The message holds the difference."""


class Unavailable(Exception):
    """An outside service could not answer, which is never the same as "not found"."""


class NotSent(Unavailable):
    """A service never got the request, or turned it away, so it can have had no effect."""


class ModelFailure(Exception):
    """The model gave no completion."""


def warn(message: str) -> None:
    """Log a warning, which the command line prints on stderr."""
    logging.getLogger("react_agent").warning(message)


@contextmanager
def prefixed(where: str) -> Iterator[None]:
    """Put the place of a fault, such as a file's name, before the message of a UsageError."""
    try:
        yield
    except UsageError as error:
        raise type(error)(f"{where}{error}") from None


def unknown(kind: str, name: object, known: Iterable[str]) -> UsageError:
    choices = list(known)
    nearest = get_close_matches(str(name).lower(), choices, n=1, cutoff=0.5)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return UsageError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}.")


def check_known(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    """Raise UsageError for the first of the names that is not known."""
    for name in names:
        if name not in known:
            raise unknown(kind, name, known)


def root_cause(error: BaseException) -> str:
    """Describe the innermost error, since libraries wrap it in layers that each say less."""
    cause = f"{type(error).__name__}: {error}"
    for _ in range(20):
        inner = _inner_error(error)
        if not inner:
            break
        error = inner
        if str(error):
            cause = f"{type(error).__name__}: {error}"
    return cause.rstrip(". :")


def _inner_error(error: BaseException) -> BaseException | None:
    if isinstance(error, BaseExceptionGroup):
        first: BaseException = error.exceptions[0]
        return first
    if error.__cause__ or error.__suppress_context__:
        return error.__cause__
    return error.__context__


def require_extra(extra: str) -> None:
    if not all(find_spec(module) for module in _EXTRAS[extra]):
        raise UsageError(
            f"This needs the '{extra}' extra. In a clone of react-agent, run: "
            f'pip install ".[{extra}]" (or install "react-agent[{extra}] @ git+URL").'
        )
