"""Catalogue spellings made readable. Nothing is added that the source did not say."""

import re

from react_agent.books.book import Price
from react_agent.support.text import KANA, KANJI, narrow, one_line

# Full NFKC would also flatten the brackets and wave dashes that belong to Japanese titles.
_ODD_WIDTH = re.compile("[０-９Ａ-Ｚａ-ｚ％｡-ﾟ]+")
_LIFE_DATES = re.compile(r"(?:pub\. |ca\. )?(?:\d{3,4}\??-(?:\d{3,4}\??)?|-\d{3,4}\??|\d{4})")
_JAPANESE = re.compile(f"[{KANA}{KANJI}]")
_KATAKANA_NAME = re.compile("[ァ-ヺー・ ]+")


def text(value: object) -> str | None:
    return one_line(_ODD_WIDTH.sub(lambda match: narrow(match[0]), str(value or ""))) or None


def name(heading: str) -> str:
    """`夏目, 漱石, 1867-1916` is 夏目漱石, and `Burke, Peter` is Peter Burke."""
    parts = [part.strip() for part in re.split("[,，]", text(heading) or "")]
    parts = [part for part in parts if part and not _LIFE_DATES.fullmatch(part)]
    spaced = " ".join(parts)
    if not _JAPANESE.search(spaced):
        inverted = len(parts) > 1 and parts[1].rstrip(".") not in ("Inc", "Ltd", "Jr")
        return " ".join([parts[1], parts[0], *parts[2:]]) if inverted else ", ".join(parts)
    if is_katakana(spaced):
        return spaced  # a foreigner or a pen name: the order cannot be told
    return re.sub(r"(?<![A-Za-z.]) | (?![A-Za-z])", "", spaced)


def is_katakana(person: str) -> bool:
    return bool(_KATAKANA_NAME.fullmatch(person))


def price(amount: str, currency: str, tax_included: bool | None) -> Price | None:
    number = re.search(r"\d+(\.\d+)?", narrow(amount).replace(",", ""))
    if not number or not float(number[0]):
        return None
    value = float(number[0]) if number[1] else int(number[0])
    return Price(value, currency, True if "税込" in amount else tax_included)
