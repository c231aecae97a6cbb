"""Reading users' files, within limits and with errors that name the cause."""

import json
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from react_agent.support.errors import UsageError, warn
from react_agent.support.text import json_or_text

MAX_BYTES = 100_000_000
MAX_TOML_BYTES = 1_000_000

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
    if encoding:
        _check_unreadable_bytes(text, name, encoding)
    return text.removeprefix("\ufeff")


def _check_unreadable_bytes(text: str, name: str, encoding: str) -> None:
    """Warn of a few stray bytes. Many mean that the encoding is another."""
    marks = text.count("\ufffd")
    if not marks:
        return
    non_ascii = sum(not letter.isascii() for letter in text)
    if marks > _STRAY_BYTES and marks > non_ascii / 4:
        raise UsageError(f"{name} is not {encoding} text. Name another --encoding.")
    warn(f"{name}: \ufffd marks {marks} unreadable bytes.")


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
        return data.decode(guess["encoding"] or "utf-8")
    except UnicodeError:
        return None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_bytes(path, MAX_TOML_BYTES).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UsageError(f"{path}: TOML must be UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: not valid TOML: {error}.") from None
    except RecursionError:
        raise UsageError(f"{path}: values are nested too deeply.") from None


def read_json(path: Path, cure: str) -> dict[str, Any]:
    """Read a JSON object that we wrote. If the file is absent, the object is empty."""
    if not path.exists():
        return {}
    data = json_or_text(read_bytes(path).decode(errors="replace"))
    if not isinstance(data, dict):
        raise UsageError(f"{path} is damaged. {cure}")
    return data


def check_format(found: object, supported: int, name: object) -> None:
    if type(found) is not int or found < 1:
        raise UsageError(f"{name}: format must be a number such as {supported}, not {found!r}.")
    if found > supported:
        raise UsageError(
            f"{name} has format {found!r}, and this release reads format {supported}. "
            "Upgrade react-agent."
        )
