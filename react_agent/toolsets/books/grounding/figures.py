"""The dates and numbers of an answer, each with the field that its unit names."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import combinations

from react_agent.books import isbn as isbns
from react_agent.books import titles
from react_agent.books.book import Book, Price
from react_agent.support.dates import Date, decade_of, find_dates
from react_agent.support.numbers import ANY_NUMBER, DIGITS, has_number, number_value
from react_agent.toolsets.books.grounding.claims import AnswerText, Claim

_N = rf"(?<![\d.,])(?P<n>{ANY_NUMBER})"
_IS = r"(?:[^\W\d]{0,3}\"?[:|はが]? ?| (?:is|was|of) )[^\w\n.]{0,3}"
_UNITS = {
    "price": (
        rf"(?:[¥$€£]|\b(?:JPY|USD)) ?{_N}",
        rf"{_N} ?(?:円|ドル|yen|JPY|USD|dollars?|euros?)",
        rf"(?:price|costs?|価格|定価|値段){_IS}{_N}",
    ),
    "pages": (rf"{_N}[ -]?(?:ページ|頁|pages?|pp\b)", rf"(?:pages|page count|ページ数){_IS}{_N}"),
    "ndc": (rf"(?:NDC(?:10|9|8)?(?= |:|は)|NDC|分類){_IS}{_N}",),
    "volume": (
        rf"第?{_N} ?巻",
        rf"vol(?:ume|\.)?{_IS}{_N}",
        rf"{_N} volume\b",
        r"(?P<n>[上中下])巻",
    ),
    "edition": (
        rf"第 ?{_N} ?版",
        rf"{_N}(?:st|nd|rd|th)? edition",
        r"(?P<n>(?:新装|愛蔵|完全|改訂|増補|決定|特装)+版)",
    ),
    "people": (rf"{_N} ?(?:[人名](?![ァ-ヺ一-鿿])|(?:co-?)?(?:authors?|translators?|people))",),
    "books": (rf"{_N} ?(?:[冊件つ]|books?|records?|results?|titles)",),
}
_PATTERNS = [
    (kind, re.compile(p, re.IGNORECASE)) for kind, spellings in _UNITS.items() for p in spellings
]
_ANY = re.compile(
    rf"(?<![\d.,])(?P<n>(?:\d{{1,4}}[万千]){{1,2}}\d*|{DIGITS}|[一二三四五六七八九十百千]*[百千万][一二三四五六七八九十百千]*(?=部))"
)
_WITH_TAX = r"(?i)税込\D{0,5}#|#\W*(?:税込|(?:with|incl\w*\.?) tax|tax incl)(?![^\d.。]{0,4}\d)"
_CURRENCIES = {"JPY": "円|yen|jpy|¥", "USD": r"\$|ドル|usd|dollar", "EUR": "€|euro", "GBP": "£"}


def find(text: AnswerText, books: Sequence[Book]) -> list[Claim]:
    def take(match: re.Match[str], kind: str | None) -> Claim:
        value = number_value(match["n"])
        around = f"{text.plain[: match.start('n')][-9:]}#{text.plain[match.end() :][:20]}"
        holders = tuple(
            (book, field)
            for book in books
            for field, values in _figures(book, len(books), match[0], around).items()
            if value in values and kind in (None, field)
        )
        # A label before the number stays in the text, where it may be the cue of a table's cell.
        start = match.start("n") if match.start("n") - match.start() > 4 else match.start()
        return text.take(start, match.end(), None if kind == "books" else kind, holders, True)

    claims = [take(found, kind) for kind, unit in _PATTERNS for found in unit.finditer(text.rest)]
    dated = [(book, _date(book.published)) for book in books if book.published]
    for book, date in dated:
        for decade in re.finditer(decade_of(date.year), text.rest):
            claims.append(text.take(*decade.span(), "date", ((book, "date"),), True))
    for said, readings, start in find_dates(text.rest):
        holders = tuple((b, "date") for b, on in dated if any(d.follows_from(on) for d in readings))
        before, after = text.rest[:start], text.rest[start + len(said) :]
        is_year = after.startswith("年") or re.search(r"\b(in|since) $", before)
        if holders or is_year or not said.isdecimal():
            claims.append(text.take(start, start + len(said), "date", holders, is_number=True))
    return claims + [take(match, None) for match in _ANY.finditer(text.rest)]


def is_worked_out(claim: Claim, books: Sequence[Book]) -> bool:
    """Tell whether a number is the sum or the difference of one field of two books."""
    number = re.search(_N, claim.text, re.IGNORECASE)
    fields: dict[str, list[float]] = {
        "price": [book.price.amount for book in books if book.price],
        "pages": [book.pages for book in books if book.pages],
        "years": [_date(book.published).year for book in books if book.published],
    }
    pairs = combinations(fields.get(claim.kind or "years", ()), 2)
    return bool(number and any(number_value(number["n"]) in (a + b, abs(a - b)) for a, b in pairs))


def is_in(text: str, claim: Claim) -> bool:
    text = isbns.without_isbns(text)
    if claim.kind == "date" and not claim.text.isdecimal():
        known = [date for mention in find_dates(text) for date in mention.readings]
        said = find_dates(claim.text)[0].readings
        return any(date.follows_from(other) for date in said for other in known)
    if not (number := re.search(_N, claim.text, re.IGNORECASE)):
        return claim.text in text
    return has_number(text, number["n"])


def _figures(book: Book, books_in_hand: int, said: str, around: str) -> dict[str, set[object]]:
    parts, price = titles.split(book.title), book.price
    named = [code for code, signs in _CURRENCIES.items() if re.search(signs, said, re.IGNORECASE)]
    volume = titles.value(titles.VOLUME, book.volume or parts.volume)
    edition = titles.value(titles.EDITION, book.edition or parts.edition)
    is_priced = price and named in ([], [price.currency])
    return {
        "price": _prices(price, around) if price and is_priced else set(),
        "pages": {book.pages},
        "ndc": {number_value(book.ndc or "")},
        "volume": {number_value(volume or "")},
        "edition": {number_value(edition or "")},
        "people": {len(book.authors), len(book.translators) or None},
        "books": set(range(1, books_in_hand + 1)),
    }


def _prices(price: Price, around: str) -> set[object]:
    if price.with_tax and re.search(_WITH_TAX, around):
        return {price.with_tax}
    return {Decimal(str(price.amount))}


def _date(published: str) -> Date:
    return Date(*map(int, published.split("-")))
