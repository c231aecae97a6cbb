"""ISBNs as people and models write them. Inside the package an ISBN is 13 bare digits."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stdnum import ean
from stdnum import isbn as standard

from react_agent.support.text import normalise_width

_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—―−⁃﹘﹣ーｰ─━\u00ad", "-"))
_SAME_LENGTH_ASCII = _DASHES | str.maketrans("０１２３４５６７８９－Ｘｘ", "0123456789-Xx")
_LABEL = re.compile(r"e?ISBN(?:[- _]?1[03](?=[\s:=)]|97[89]))?", re.IGNORECASE)
_C_CODE = re.compile(r"C[- ]?\d{4}(?!\d).*", re.IGNORECASE)
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+?\d+", re.IGNORECASE)
# A spreadsheet's number formats that keep every digit.
_FORMATTED = re.compile(r"\d[.,]\d{12}(?=E\+?12$)|\d(?:,\d{3}){3,4}$", re.IGNORECASE)
_NUMBER = re.compile(r"\d(?:[-\s.\u200b-\u200f]{0,3}\d)*(?:[-\s]?X(?![A-Z]))?", re.IGNORECASE)
_IN_TEXT = re.compile(r"(?<!\d)(?:9-?7-?[89](?:[- ]?\d){10}|(?:\d-?){9}[\dXx])(?!\d)")

_CAUSES = {
    "no_digits": "There is no ISBN here.",
    "several": "There is more than one ISBN here; give one at a time.",
    "length": "An ISBN has 10 or 13 digits.",
    "check_digit": "The check digit is wrong, so a digit was mistyped.",
    "rounded": "A spreadsheet rounded this number and its digits are lost. "
    "Format the column as text and enter the ISBN again.",
    "price_code": "This barcode is the price code printed under the ISBN. "
    "Scan the upper one, which begins with 978.",
    "music": "A number that begins with 979-0 is an ISMN, which numbers sheet music.",
    "prefix": "A 13-digit ISBN begins with 978 or 979.",
}


class InvalidIsbn(ValueError):
    """A text holds no valid ISBN. `cause` is a key that says why."""

    def __init__(self, cause: str) -> None:
        super().__init__(_CAUSES[cause])
        self.cause = cause


class Sighting(NamedTuple):
    """A place in a text where something has the shape of an ISBN."""

    isbn: str | None  # None when the check digit is wrong
    start: int
    end: int


def parse(text: str) -> str:
    """Return the one ISBN that a cell or an argument holds, or raise InvalidIsbn."""
    text = _without_labels(text)
    if formatted := _FORMATTED.match(text):
        text = _digits(formatted[0])
    if _ROUNDED.search(text):
        raise InvalidIsbn("rounded")

    without_decimals = re.sub(r"(?<=\d{7})\.0+$", "", text)
    numbers = _NUMBER.findall(without_decimals)
    if not numbers:
        raise InvalidIsbn("no_digits")
    if len(numbers) == 1:
        isbn = _valid(_as_printed(numbers[0]))
        if isbn:
            return isbn

    found = find(text)
    if len(found) > 1:
        raise InvalidIsbn("several")
    if found:
        return found[0]
    longest = max(numbers, key=len)
    raise InvalidIsbn(_why_invalid(_digits(longest)))


def checked(text: str) -> str | InvalidIsbn:
    """Return the ISBN that a text holds, or why it holds none."""
    try:
        return parse(text)
    except InvalidIsbn as error:
        return error


def sightings(text: str) -> Iterator[Sighting]:
    """Yield everything in running text that has the shape of an ISBN."""
    for match in _IN_TEXT.finditer(text.translate(_SAME_LENGTH_ASCII)):
        isbn = _valid(_digits(match[0]))
        yield Sighting(isbn, match.start(), match.end())


def find(text: str) -> list[str]:
    """Return the valid ISBNs in a text, each once and in order."""
    found = [seen.isbn for seen in sightings(text) if seen.isbn]
    return list(dict.fromkeys(found))


def without_isbns(text: str) -> str:
    """Replace everything that has the shape of an ISBN with a space."""
    for seen in reversed(list(sightings(text))):
        text = text[: seen.start] + " " + text[seen.end :]
    return text


def as_bare_digits(text: str) -> str:
    """Rewrite each valid ISBN in a text as its 13 digits."""
    for seen in reversed(list(sightings(text))):
        if seen.isbn:
            text = text[: seen.start] + seen.isbn + text[seen.end :]
    return text


def is_japanese(isbn: str) -> bool:
    return isbn.startswith("9784")


def _without_labels(text: str) -> str:
    """Normalise the start of a text, and remove the word ISBN and a Japanese C-code."""
    text = normalise_width(text[:500]).translate(_DASHES)
    text = _LABEL.sub(" ", text)
    return _C_CODE.sub("", text).strip()


def _why_invalid(digits: str) -> str:
    """Return the key in `_CAUSES` for a number that is no ISBN."""
    if digits.startswith("9790") and len(digits) >= 13:
        return "music"
    if len(digits) == 13 and digits.startswith(("191", "192")):
        return "price_code"
    if len(digits) == 13 and not digits.startswith(("978", "979")):
        return "prefix"
    if len(digits) in (10, 13):
        return "check_digit"
    return "length"


def _digits(number: str) -> str:
    return re.sub(r"[^\dX]", "", number.upper())


def _as_printed(number: str) -> str:
    """Return the digits as the book has them, undoing what a spreadsheet or a scanner did."""
    # Only a bare number can have passed through a spreadsheet, which drops leading zeros.
    if re.fullmatch(r"\d{6,8}[\dXx]", number):
        number = number.zfill(10)
    digits = _digits(number)
    if len(digits) in (15, 18):  # A scanner reads the add-on barcode too.
        return digits[:13]
    return digits


def _valid(digits: str) -> str | None:
    """Return the digits as an ISBN-13, or None if they are no valid ISBN."""
    # Checking 13 digits here is several times faster than the library's general check.
    if re.fullmatch("97(8[0-9]|9[1-9])[0-9]{9}", digits):
        check_digit = ean.calc_check_digit(digits[:12])
        return digits if check_digit == digits[12] else None
    if len(digits) == 10 and digits.isascii() and standard.is_valid(digits):
        return str(standard.to_isbn13(digits))
    return None
