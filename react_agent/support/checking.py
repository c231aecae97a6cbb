"""Typed values from TOML or JSON. msgspec checks them; this words its complaints plainly."""

import re
from typing import Any, TypeVar

import msgspec

from react_agent.support.errors import UsageError, unknown

T = TypeVar("T")

_IN_WORDS = {
    "str": "text",
    "bool": "true or false",
    "int": "a number",
    "float": "a number",
    "array": "a list",
    "object": "a table",
}


def checked(data: object, kind: type[T], where: str = "") -> T:
    """Convert data to a type, or raise a UsageError that begins with `where` and the key."""
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        complaint, _, path = str(error).removesuffix("`").partition(" - at `$")
        if not path:
            complaint = str(error)
        field, cause = _in_plain_words(complaint, kind)
        key = ".".join(part for part in (path.lstrip("."), field) if part)
        place = f"{where}{key}" if key else where.rstrip(".: ")
        raise UsageError(f"{place}: {cause}") from None


def table(data: object, kinds: dict[str, Any], where: str = "") -> dict[str, Any]:
    """Check a table that may have any of these keys, and no others."""
    given = checked(data, dict[str, Any], where)
    if strange := given.keys() - kinds.keys():
        first = min(strange)
        raise UsageError(f"{where}{first}: {unknown('key', first, kinds)}")
    return {key: checked(value, kinds[key], f"{where}{key}.") for key, value in given.items()}


def _in_plain_words(complaint: str, kind: object) -> tuple[str, str]:
    """Return the field that a complaint names, if it names one, and what is wrong."""
    if missing := re.fullmatch("Object missing required field `(.*)`", complaint):
        return missing[1], "it is missing."
    if expected := re.match(r"Expected `(.+?)`, got", complaint):
        names = [name for name in expected[1].split(" | ") if name != "null"]
        kinds = dict.fromkeys(_IN_WORDS.get(name, name) for name in names)
        return "", f"it must be {' or '.join(kinds)}."
    if re.match(r"Expected `\w+` [<>]", complaint):
        for bounds in getattr(kind, "__metadata__", ()):
            lowest = f"above {bounds.gt} and up" if bounds.ge is None else f"from {bounds.ge}"
            return "", f"it must be {lowest} to {bounds.le:,}."
    return "", f"{complaint}."
