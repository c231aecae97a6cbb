"""Comparing and showing text, Japanese included."""

import difflib
import hashlib
import json
import re
import unicodedata
from itertools import accumulate

KANA = "ぁ-ゖァ-ヺー"
KANJI = "々〆㐀-鿿\uf900-\ufaff"

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?', re.DOTALL)
_NOT_A_LETTER = re.compile(r"[\W_]+")
QUOTED = re.compile(r'『([^』\n]{1,300})』|「([^」\n]{1,300})」|["“]([^"“”\n]{1,300})["”]')


def narrow(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def fold(text: str) -> str:
    """Only the letters and digits, blind to width and case."""
    return _NOT_A_LETTER.sub("", narrow(text).casefold())


def mentions(text: str, phrase: str) -> bool:
    """Like a folded `in`, but "Ace" is not in "place", nor 312 in 3120."""
    letters = fold(phrase)
    if not letters or letters not in fold(text):
        return False
    pattern = r"[\W_]*".join(map(re.escape, letters))
    start, end = (
        "[0-9]" if edge.isdigit() else "[a-z]" if edge.isascii() else "(?!)"
        for edge in (letters[0], letters[-1])
    )
    return bool(re.search(f"(?<!{start}){pattern}(?!{end})", narrow(text).casefold()))


def one_line(text: str) -> str:
    return " ".join(text.split())


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def printable(text: str) -> str:
    """Text that cannot move the cursor, retitle the window or reorder a line."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def storable(text: str) -> str:
    """Without the characters that XML cannot hold."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))


def encodable(text: str) -> str:
    """Without the lone surrogates that JSON escapes and command lines can bring."""
    return text.encode(errors="replace").decode()


def to_json(value: object, *, indent: int | None = None, compact: bool = False) -> str:
    """JSON with readable Japanese that is safe in a terminal and as one line of a file."""
    separators = (",", ":") if compact else None
    text = json.dumps(value, ensure_ascii=False, indent=indent, separators=separators)
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def nesting(text: str) -> int:
    """How deep the brackets of a JSON text go, found without parsing it."""
    brackets = re.findall(r"[][{}]", _JSON_STRING.sub("", text))
    return max(accumulate(1 if bracket in "[{" else -1 for bracket in brackets), default=0)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def difference(old: str, new: str, old_name: str, new_name: str) -> str:
    lines = difflib.unified_diff(old.split("\n"), new.split("\n"), old_name, new_name, lineterm="")
    return "\n".join(lines)
