"""The numbers and dates in an answer, each with the field that its unit or its label names.

That field becomes the claim's `kind`: "pages" for "256 pages", and None for a bare "256".
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from react_agent.books.book import Book
from react_agent.books.resolver import edition_of, stated_volume
from react_agent.engines.grounding.answer import totals_of
from react_agent.engines.grounding.given import StatedValues
from react_agent.language.numbers import number_value
from react_agent.language.values import Value, read_values
from react_agent.toolsets.books.grounding.claims import AnswerText, Claim, Holders

_IS = r"(?:[^\W\d]{0,3}\"?[:|はが]? ?| (?:is|was|of) )[^\w\n.]{0,3}"
# Each field has the units that follow its figure, and the labels that come before it.
# (?!) matches nothing.
_FIELDS = {
    "price": (
        "円|ドル|yen|JPY|USD|dollars?|euros?",
        rf"(?:[¥$€£]|JPY|USD) ?|(?:price|costs?|価格|定価|値段){_IS}",
    ),
    "pages": (r"ページ|頁|pages?|pp\b", f"(?:pages|page count|ページ数){_IS}"),
    "ndc": ("(?!)", f"(?:NDC|分類){_IS}"),
    "volume": (r"巻|volume\b", rf"vol(?:ume|\.)?{_IS}"),
    "edition": ("版|(?:st|nd|rd|th)? ?edition", "(?!)"),
    "people": ("[人名](?![ァ-ヺ一-鿿])|(?:co-?)?(?:authors?|translators?|people)", "(?!)"),
    "books": ("[冊件つ]|books?|records?|results?|titles", "(?!)"),
}
_PRINTING = re.compile(
    "(?P<volume>[上中下])巻|(?P<edition>(?:新装|愛蔵|完全|改訂|増補|決定|特装)+版)"
)
# In this pattern, # marks the figure, as in the `context` of `_prices`.
_WITH_TAX = r"(?i)税込\D{0,5}#|#\W*(?:税込|(?:with|incl\w*\.?) tax|tax incl)(?![^\d.。]{0,4}\d)"
_CURRENCIES = {"JPY": "円|yen|jpy|¥", "USD": r"\$|ドル|usd|dollar", "EUR": "€|euro", "GBP": "£"}


def find(text: AnswerText, books: Sequence[Book]) -> Iterator[Claim]:
    """Take the volumes, editions, numbers and dates out of the text."""
    for match in _PRINTING.finditer(text.rest):
        kind = str(match.lastgroup)
        holders = _holders(books, kind, figure=match[kind])
        value = Value(match[0], match.start())
        yield text.take(match.start(), match.end(), kind, holders, value)
    for value in read_values(text.rest):
        if claim := _take_value(text, value, books):
            yield claim


def _take_value(text: AnswerText, value: Value, books: Sequence[Book]) -> Claim | None:
    """Take a value and its unit as a claim, unless it is a number word that counts nothing."""
    window_start = max(value.start - 30, 0)
    before = text.rest[window_start : value.start]
    after = text.rest[value.end :]
    kind = None
    unit = ""
    if value.number is not None:
        kind, unit = _field_of(before, after)
    counts_parts_or_copies = after.startswith("部")  # 三部作 is a trilogy.
    if value.is_spelt_out and not kind and not counts_parts_or_copies:
        return None

    just_before = before[-9:]
    just_after = after.removeprefix(unit)[:20]
    context = f"{just_before}#{unit}#{just_after}"  # See `_prices`.
    holders = _holders(books, kind, value.number, context)
    if value.dates and not kind:
        dated = _date_holders(books, value)
        is_a_year = after.startswith("年") or re.search(r"\b(in|since) $", before)
        if dated or is_a_year or value.number is None:
            kind = "date"
            holders = dated
    if kind == "books":  # A count of books is no field of a record, and may come from any source.
        kind = None
    return text.take(value.start, value.end + len(unit), kind, holders, value)


def _holders(
    books: Sequence[Book], stated_field: str | None, figure: object, context: str = ""
) -> Holders:
    """Return the books and fields that have this figure. With no stated field, any may have it."""
    holders = []
    for book in books:
        by_field = _figures(book, book_count=len(books), context=context)
        for field, figures in by_field.items():
            if figure in figures and stated_field in (None, field):
                holders.append((book, field))
    return tuple(holders)


def _date_holders(books: Sequence[Book], value: Value) -> Holders:
    """Return the books that were published on this date."""
    date = value._replace(number=None)
    holders = []
    for book in books:
        published = StatedValues(book.published or "")
        if published.has(date):
            holders.append((book, "date"))
    return tuple(holders)


def is_worked_out(claim: Claim, books: Sequence[Book]) -> bool:
    """Tell whether a number is a total or a difference of one field of the books."""
    field = claim.kind or "year"  # A figure with no known unit may be "12 years apart".
    if field not in ("price", "pages", "year") or not claim.value:
        return False
    numbers = []
    for book in books:
        by_field = _figures(book, book_count=0, context="")
        by_field["year"] = {book.year}
        numbers += [Decimal(str(figure)) for figure in by_field[field] if figure]
    return any(claim.value.number == total for total in totals_of(numbers))


def _field_of(before: str, after: str) -> tuple[str | None, str]:
    """Return the field that a figure's unit or label names, and the unit as it is written."""
    for field, (units, _) in _FIELDS.items():
        if unit := re.match(f"(?i)[ -]?(?:{units})", after):
            return field, unit[0]
    for field, (_, labels) in _FIELDS.items():
        if re.search(f"(?i)(?:{labels})$", before):
            return field, ""
    return None, ""


def _figures(book: Book, book_count: int, context: str) -> dict[str, set[object]]:
    """Return the figures that may be stated of each field. "" stands in for a missing one.

    An answer may count up to `book_count` books. Only the price depends on `context`.
    """
    return {
        "price": _prices(book, context),
        "pages": {book.pages or ""},
        "ndc": {number_value(book.ndc or "")},
        "volume": {number_value(stated_volume(book) or "")},
        "edition": {number_value(edition_of(book) or "")},
        "people": {len(book.authors), len(book.translators) or ""},
        "books": set(range(1, book_count + 1)),
    }


def _prices(book: Book, context: str) -> set[object]:
    """Return the price, with tax if the text says so. In another currency there is none.

    `context` is the text around the figure, with one # in its place and another after its unit:
    "is 1980 yen with tax" gives "is # yen# with tax".
    """
    price = book.price
    if not price:
        return set()
    for code, sign in _CURRENCIES.items():
        is_named = re.search(f"(?i)(?:{sign}) ?#|# ?(?:{sign})", context)
        if is_named and code != price.currency:
            return set()
    amount = price.amount
    if re.search(_WITH_TAX, context) and price.with_tax:
        amount = price.with_tax
    return {Decimal(str(amount))}
