"""Opening an SQLite database, and migrating it to the current format."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from react_agent.files.reading import check_format
from react_agent.files.writing import PRIVATE, create
from react_agent.support.errors import UsageError


class UnusableDatabase(UsageError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"Cannot open {path}: {cause}. Move it aside, or use another folder.")
        self.cause = cause


def open_database(path: Path, *steps: str, is_private: bool = False) -> sqlite3.Connection:
    """Open and migrate a database. Callers must lock the connection across threads.

    The Nth of `steps` is the SQL that makes format N from the one before it.
    """
    try:
        widest_mode = PRIVATE if is_private else None
        create(path, widest_mode)
        database = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        upgrade(database, steps, path)
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise UnusableDatabase(path, cause) from None
    return database


def upgrade(database: sqlite3.Connection, steps: Sequence[str], path: Path) -> None:
    def version() -> int:
        found: int = database.execute("PRAGMA user_version").fetchone()[0]
        check_format(found or 1, len(steps), path)
        return found

    if version() < len(steps):
        with database:
            database.execute("BEGIN IMMEDIATE")  # Another process may be upgrading it too.
            for step in steps[version() :]:
                for statement in step.split(";"):
                    database.execute(statement)
            database.execute(f"PRAGMA user_version = {len(steps)}")
