"""Paths as they are stored."""

import os
from pathlib import Path


def relative_path(path: Path | str, start: Path) -> str:
    """Return a path that still holds when both have been moved or cloned together."""
    whole = Path(path).resolve()
    try:
        return Path(os.path.relpath(whole, start.resolve())).as_posix()
    except ValueError:  # It is on another drive.
        return whole.as_posix()
