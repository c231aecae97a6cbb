"""Catalogue spellings made readable. Nothing is added that the source did not say."""

import re

from react_agent.books.book import Person, Price
from react_agent.support.text import KANA, KANJI, narrow, one_line

# Full NFKC would also flatten the brackets and wave dashes that belong to Japanese titles.
_ODD_WIDTH = re.compile("[０-９Ａ-Ｚａ-ｚ％｡-ﾟ]+")
# What a catalogue adds to tell namesakes apart: life dates, a century or an era.
_QUALIFIER = re.compile(
    r"(?:pub\. |ca\. |[bd]\. |fl\. )?(?:\d{3,4}\??頃?-(?:\d{3,4}\??頃?)?|-\d{3,4}\??|\d{4})"
    r"|\d+(?:世紀.*|th cent.*)|生没年不詳"
    r"|(?:飛鳥|奈良|平安|鎌倉|南北朝|室町|戦国|江戸|明治)(?:時代|[初前中後末]?期)+"
)
_ROLES = {
    "translator": "訳",
    "supervisor": "監修",
    "author": "著|原作|^作|^文|執筆|述",
    "editor": "編",
    "illustrator": "イラスト|絵|画",
}
_JAPANESE = re.compile(f"[{KANA}{KANJI}]")
_KATAKANA_NAME = re.compile("(?:[A-Z][.・])*[ァ-ヺー][ァ-ヺー・=＝ A-Z.]*")


def text(value: object) -> str | None:
    return one_line(_ODD_WIDTH.sub(lambda match: narrow(match[0]), str(value or ""))) or None


def person(heading: str, role: str = "author", reading: str | None = None) -> Person:
    """`夏目, 漱石, 1867-1916` is 夏目漱石, and `Burke, Peter` is Peter Burke."""
    parts = [part.strip() for part in re.split("[,，]", text(heading) or "")]
    parts = [part for part in parts if part and not _QUALIFIER.fullmatch(part)]
    spaced, reading = " ".join(parts), reading and person(reading).name
    if not is_japanese(spaced):
        if len(parts) < 2 or parts[1].rstrip(".") in ("Inc", "Ltd", "Jr"):
            return Person(", ".join(parts), role, reading=reading)
        return Person(" ".join([parts[1], parts[0], *parts[2:]]), role, parts[0], parts[1], reading)
    if is_katakana(spaced):
        return Person(
            spaced, role, reading=reading
        )  # a foreigner or a pen name: the order cannot be told
    family, given = halves if len(halves := spaced.split()) == 2 else (None, None)
    return Person(
        re.sub(r"(?<![A-Za-z.]) | (?![A-Za-z])", "", spaced), role, family, given, reading
    )


def role(label: str) -> str:
    """From a word such as 著 or 監訳. With none, an author."""
    named = (role for role, words in _ROLES.items() if re.search(words, label))
    return next(named, "other") if label else "author"


def is_japanese(name: str) -> bool:
    return bool(_JAPANESE.search(name))


def is_katakana(person: str) -> bool:
    return bool(_KATAKANA_NAME.fullmatch(person))


def price(amount: str, currency: str, tax_included: bool | None) -> Price | None:
    number = re.search(r"\d+(\.\d+)?", narrow(amount).replace(",", ""))
    if not number or not float(number[0]):
        return None
    value = float(number[0]) if number[1] else int(number[0])
    return Price(value, currency, True if "税込" in amount else tax_included)
