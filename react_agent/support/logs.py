"""Logging an exception with its traceback, and with no key in it."""

import logging
import sys
import traceback
from collections.abc import Callable

from react_agent.support.secrets import without_parts_of_keys


def log_exception(message: str, mask: Callable[[str], str]) -> None:
    """Log the exception that is being handled, on the `react_agent` logger."""
    logger = logging.getLogger("react_agent")
    if not logger.isEnabledFor(logging.ERROR):
        return
    whole = traceback.format_exc().rstrip()
    masked = without_parts_of_keys(mask(whole))
    # A handler may format the exception itself, so one that holds a key goes only as masked text.
    exception = sys.exc_info() if masked == whole else None
    file, line, function, _ = logger.findCaller(stacklevel=2)
    record = logger.makeRecord(
        logger.name, logging.ERROR, file, line, mask(message), (), exception, function
    )
    record.exc_text = masked
    logger.handle(record)
