"""Reading users' files, and writing ours so that a kill cannot leave half of one."""

import json
import os
import sqlite3
import threading
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from react_agent.support.errors import UsageError, warn
from react_agent.support.text import to_json

MAX_BYTES = 100_000_000
MAX_TOML_BYTES = 1_000_000
PRIVATE = 0o700
Source = Path | int | None  # What a file is made from, or else the widest mode that it may have.

_STRAY_BYTES = 3
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "cp1252")


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            return read_limited(file, str(path), limit)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def read_limited(file: IO[bytes], name: str, limit: int = MAX_BYTES) -> bytes:
    data = file.read(limit + 1)
    if len(data) > limit:
        raise UsageError(f"{name} is larger than the limit of {limit // 1_000_000} MB.")
    return data


def decode_utf8(data: bytes, name: object) -> str:
    """Read JSON, YAML or a question. A mark may say UTF-16, as PowerShell's `>` leaves it."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError:
        raise UsageError(f"{name} is not UTF-8. Save it as UTF-8.") from None


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """Read a user's sheet as text, or refuse it. In a named encoding, a bad byte becomes a mark."""
    try:
        text = data.decode(encoding, "replace") if encoding else _decode_by_guess(data)
    except LookupError:
        raise UsageError(f"{encoding} is not an encoding. Try utf-8, cp932 or cp1252.") from None
    if text and "\0" in text:
        raise UsageError(
            f"{name} holds NUL bytes. If it is text, name its --encoding, such as utf-16."
        )
    if text is None:
        line = data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise UsageError(
            f"{name} is not UTF-8 at line {line}, and its encoding cannot be told. Save it as "
            "UTF-8, or name it with --encoding, such as utf-8, cp932 or cp1252."
        )
    if marks := text.count("\ufffd") if encoding else 0:
        if marks > _STRAY_BYTES and 4 * marks > sum(not letter.isascii() for letter in text):
            raise UsageError(f"{name} is not {encoding} text. Name another --encoding.")
        warn(f"{name}: \ufffd marks {marks} unreadable bytes.")
    return text.removeprefix("\ufeff")


def _decode_by_guess(data: bytes) -> str | None:
    # Text in no other encoding is valid UTF-8 by chance, but UTF-16 with no mark can be.
    with suppress(UnicodeError):
        if b"\0" not in data:
            return data.decode()
    import chardet

    guess = chardet.detect(
        data, include_encodings=_ENCODINGS, no_match_encoding=None, max_bytes=len(data) + 1
    )
    try:
        text = data.decode(encoding := guess["encoding"] or "utf-8")
    except UnicodeError:
        return None
    if encoding.lower().startswith("utf"):
        return text
    from ftfy.badness import is_bad

    return None if is_bad(text) else text


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_bytes(path, MAX_TOML_BYTES).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UsageError(f"{path}: TOML must be UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: not valid TOML: {error}.") from None
    except RecursionError:
        raise UsageError(f"{path}: values are nested too deeply.") from None


def check_format(found: object, supported: int, name: object) -> None:
    if type(found) is not int or found < 1:
        raise UsageError(f"{name}: format must be a number such as {supported}, not {found!r}.")
    if found > supported:
        raise UsageError(
            f"{name} has format {found!r}, and this release reads format {supported}. "
            "Upgrade react-agent."
        )


def permitted_mode(path: Path, source: Source = None) -> int:
    """Return the widest mode for a file: no more readable than its source, or than its folder."""
    if isinstance(source, int):
        return source
    mode = 0o777
    for other in (source, path.parent):
        if other and other.exists():
            found = other.stat().st_mode
            mode &= 0o700 | (0o070 * bool(found & 0o050)) | (0o007 * bool(found & 0o005))
    return mode


def create(path: Path, source: Source = None) -> None:
    """Make sure that a file exists, with no more than its permitted mode."""
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = permitted_mode(path, source)
    os.close(os.open(path, os.O_CREAT | os.O_RDONLY, 0o666 & mode))
    if (found := path.stat().st_mode & 0o777) & ~mode:
        with suppress(OSError):  # It may be someone else's.
            path.chmod(found & mode)


@contextmanager
def replacing(path: Path, source: Source = None) -> Iterator[IO[bytes]]:
    """Write a new file beside `path`, and put it in place only when it is whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}.tmp")
    try:
        create(draft, source)
        if path.exists():  # A private file stays private.
            draft.chmod(path.stat().st_mode & permitted_mode(path, source) | 0o600)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: object, source: Source = None) -> None:
    """Write a file that is ours alone. One that a user may edit goes through `Output`."""
    with replacing(path, source) as file:
        file.write(to_json(value, indent=2).encode() + b"\n")


class UnusableDatabase(UsageError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"Cannot open {path}: {cause}. Move it aside, or use another folder.")
        self.cause = cause


def open_database(path: Path, *steps: str, is_private: bool = False) -> sqlite3.Connection:
    """Open and migrate a database. Callers must lock the connection across threads.

    The Nth of `steps` is the SQL that makes format N from the one before it.
    """
    try:
        create(path, PRIVATE if is_private else None)
        database = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        upgrade(database, steps, path)
    except (OSError, sqlite3.Error) as error:
        raise UnusableDatabase(path, getattr(error, "strerror", None) or str(error)) from None
    return database


def upgrade(database: sqlite3.Connection, steps: Sequence[str], path: Path) -> None:
    def version() -> int:
        found: int = database.execute("PRAGMA user_version").fetchone()[0]
        check_format(found or 1, len(steps), path)
        return found

    if version() < len(steps):
        with database:
            database.execute("BEGIN IMMEDIATE")  # another process may be upgrading it too
            for statement in ";".join(steps[version() :]).split(";"):
                database.execute(statement)
            database.execute(f"PRAGMA user_version = {len(steps)}")
