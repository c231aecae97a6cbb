"""Catalogue spellings made readable. Nothing is added that the source did not say."""

import re

from react_agent.books.book import Price
from react_agent.support.text import normalise_width, one_line

# Full NFKC would also flatten the brackets and wave dashes that belong to Japanese titles.
_ODD_WIDTH = re.compile("[０-９Ａ-Ｚａ-ｚ％｡-ﾟ]+")


def text(value: object) -> str | None:
    """Return a value on one line and in the usual widths, or None if it is empty."""
    written = str(value or "")
    normalised = _ODD_WIDTH.sub(lambda match: normalise_width(match[0]), written)
    return one_line(normalised) or None


def price(amount: str, currency: str, *, tax_included: bool | None) -> Price | None:
    """Read a price such as `1,200円 (税込)`. Return None if it has no amount, or one of zero."""
    without_commas = normalise_width(amount).replace(",", "")
    number = re.search(r"\d+(\.\d+)?", without_commas)
    if not number or float(number[0]) == 0:
        return None
    has_decimals = bool(number[1])
    value = float(number[0]) if has_decimals else int(number[0])
    if "税込" in amount:
        tax_included = True
    return Price(value, currency, tax_included)
