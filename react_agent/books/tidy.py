"""Catalogue spellings made readable. Nothing is added that the source did not say."""

import re

from react_agent.books.book import Price
from react_agent.support.text import narrow, one_line

# Full NFKC would also flatten the brackets and wave dashes that belong to Japanese titles.
_ODD_WIDTH = re.compile("[０-９Ａ-Ｚａ-ｚ％｡-ﾟ]+")


def text(value: object) -> str | None:
    return one_line(_ODD_WIDTH.sub(lambda match: narrow(match[0]), str(value or ""))) or None


def price(amount: str, currency: str, tax_included: bool | None) -> Price | None:
    number = re.search(r"\d+(\.\d+)?", narrow(amount).replace(",", ""))
    if not number or not float(number[0]):
        return None
    value = float(number[0]) if number[1] else int(number[0])
    return Price(value, currency, True if "税込" in amount else tax_included)
