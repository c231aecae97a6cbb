"""Comparing and showing text, Japanese included."""

import difflib
import hashlib
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import Any

KANA = "ぁ-ゖァ-ヺー"
KANJI = "々〆㐀-鿿\uf900-\ufaff"

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?', re.DOTALL)
_NOT_A_LETTER = re.compile(r"[\W_]+")
_FUNCTION_WORDS = frozenset(
    "the and for that this with from are was you can what which how all its has have not".split()
)
QUOTED = re.compile(r'『([^』\n]{1,300})』|「([^」\n]{1,300})」|["“]([^"“”\n]{1,300})["”]')


def normalise_width(text: str) -> str:
    """Apply Unicode's NFKC, so that ＡＢ１ is AB1 and ｶﾅ is カナ."""
    return unicodedata.normalize("NFKC", text)


def fold(text: str) -> str:
    """Keep only the letters and digits, in one width and case."""
    return _NOT_A_LETTER.sub("", normalise_width(text).casefold())


def mentions(text: str, phrase: str) -> bool:
    """Tell whether the text holds the phrase, folded. "Ace" is not in "place"."""
    letters = fold(phrase)
    if not letters or letters not in fold(text):
        return False
    pattern = r"[\W_]*".join(map(re.escape, letters))
    before = _same_word_as(letters[0])
    after = _same_word_as(letters[-1])
    return bool(re.search(f"(?<!{before}){pattern}(?!{after})", normalise_width(text).casefold()))


def _same_word_as(letter: str) -> str:
    """Return the pattern of what would go on with this letter's word. Japanese shows no breaks."""
    if letter.isdigit():
        return "[0-9]"
    return "[a-z]" if letter.isascii() else "(?!)"


def has_japanese(text: str) -> bool:
    return bool(re.search(f"[{KANA}{KANJI}]", text))


def quotations(text: str) -> list[str]:
    return ["".join(groups) for groups in QUOTED.findall(text)]


def content_words(text: str) -> list[str]:
    """Return the stems of the words that carry meaning. Of Japanese, return pairs of characters."""
    text = normalise_width(text).lower()
    words = (word for word in re.findall("[a-z]{3,}", text) if word not in _FUNCTION_WORDS)
    pairs = re.findall(f"(?=([ァ-ヺー{KANJI}]{{2}}))", text)
    stems = [re.sub("(?<=...)(?:ing|ed|es|s|e)$", "", word) for word in words]
    return stems + pairs


def name_words(name: str) -> list[str]:
    """Split a name such as `git_diff` or `getWeather` into its words."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\x00-\x7f]+", name)
    return [word.lower() for word in words]


def one_line(text: str) -> str:
    return " ".join(text.split())


def counted(number: int, noun: str) -> str:
    plural = "" if number == 1 else "s"
    return f"{number:,} {noun}{plural}"


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def printable(text: str) -> str:
    """Remove what could move the cursor, retitle the window or reorder a line."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def storable(text: str) -> str:
    """Replace the characters that XML cannot hold."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))


def encodable(text: str) -> str:
    """Replace the lone surrogates that JSON escapes and command lines can bring."""
    return text.encode(errors="replace").decode()


def to_json(value: object, *, indent: int | None = None, compact: bool = False) -> str:
    """Return JSON with readable Japanese that is safe in a terminal and as one line."""
    separators = (",", ":") if compact else None
    text = json.dumps(value, ensure_ascii=False, indent=indent, separators=separators)
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else to_json(value)


def json_lines(rows: Iterable[object]) -> str:
    return "".join(to_json(row) + "\n" for row in rows)


def json_or_text(text: str | bytes) -> Any:
    """Return the data that a text holds as JSON, or else the text itself."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def without_escapes(text: str) -> str:
    """Spell out each \\uXXXX of JSON or JSON Lines, and leave all else as it is."""
    if "\\u" not in text:
        return text
    is_json = json_or_text(text) is not text
    if is_json:
        return _JSON_STRING.sub(lambda string: to_json(json.loads(string[0])), text)
    if "\n" in text:
        return "\n".join(map(without_escapes, text.split("\n")))
    return text


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Copy JSON data, with `change` applied to each string in it."""
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def leaves(value: object, key: str = "") -> Iterator[tuple[str, object]]:
    """Yield each plain value in JSON data, with the nearest key above it."""
    if isinstance(value, dict):
        for name, item in value.items():
            if item:
                yield from leaves(item, name)
            else:
                yield name, item
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, key)
    else:
        yield key, value


def nesting(text: str) -> int:
    """Return how deep the brackets of a JSON text go, without parsing it."""
    brackets = re.findall(r"[][{}]", _JSON_STRING.sub("", text))
    changes = (1 if bracket in "[{" else -1 for bracket in brackets)
    return max(accumulate(changes), default=0)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def difference(old: str, new: str, old_name: str, new_name: str) -> str:
    lines = difflib.unified_diff(old.split("\n"), new.split("\n"), old_name, new_name, lineterm="")
    return "\n".join(lines)
