"""The values of an answer, each with the field that its unit or its label names."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from react_agent.books.book import Book
from react_agent.books.resolver import edition_of, stated_volume
from react_agent.engines.grounding.answer import totals_of
from react_agent.engines.grounding.given import StatedValues
from react_agent.language.numbers import number_value
from react_agent.language.values import Value, read_values
from react_agent.toolsets.books.grounding.claims import AnswerText, Claim

_IS = r"(?:[^\W\d]{0,3}\"?[:|はが]? ?| (?:is|was|of) )[^\w\n.]{0,3}"
# Each field has the words that follow its figure, and those that come before it.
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
_WITH_TAX = r"(?i)税込\D{0,5}#|#\W*(?:税込|(?:with|incl\w*\.?) tax|tax incl)(?![^\d.。]{0,4}\d)"
_CURRENCIES = {"JPY": "円|yen|jpy|¥", "USD": r"\$|ドル|usd|dollar", "EUR": "€|euro", "GBP": "£"}


def find(text: AnswerText, books: Sequence[Book]) -> Iterator[Claim]:
    def holders(kind: str | None, figure: object, around: str = "") -> Iterator[tuple[Book, str]]:
        for book in books:
            for field, figures in _figures(book, len(books), around).items():
                if figure in figures and kind in (None, field):
                    yield book, field

    for word in _PRINTING.finditer(text.rest):
        held = tuple(holders(word.lastgroup, word[str(word.lastgroup)]))
        yield text.take(*word.span(), word.lastgroup, held, Value(word[0], word.start()))
    for value in read_values(text.rest):
        before, after = text.rest[max(value.start - 30, 0) : value.start], text.rest[value.end :]
        kind, unit = _field_of(before, after) if value.number is not None else (None, "")
        if value.is_spelt_out and not kind and not after.startswith("部"):
            continue
        held = tuple(holders(kind, value.number, f"{before[-9:]}#{unit}#{after[len(unit) :][:20]}"))
        if value.dates and not kind:
            date = value._replace(number=None)
            dated = tuple(
                (book, "date") for book in books if StatedValues(book.published or "").has(date)
            )
            is_a_year = after[:1] == "年" or re.search(r"\b(in|since) $", before)
            if dated or is_a_year or value.number is None:
                kind, held = "date", dated
        kind = None if kind == "books" else kind
        yield text.take(value.start, value.end + len(unit), kind, held, value)


def is_worked_out(claim: Claim, books: Sequence[Book]) -> bool:
    """Tell whether a number is a total or a difference of one field of the books."""
    field = claim.kind or "year"
    if field not in ("price", "pages", "year"):
        return False
    numbers = [n for book in books for n in _figures(book, 0, "").get(field, {book.year}) if n]
    totals = totals_of([Decimal(str(number)) for number in numbers])
    return any(claim.value and claim.value.number == total for total in totals)


def _field_of(before: str, after: str) -> tuple[str | None, str]:
    for field, (words, _) in _FIELDS.items():
        if unit := re.match(f"(?i)[ -]?(?:{words})", after):
            return field, unit[0]
    labelled = (name for name in _FIELDS if re.search(f"(?i)(?:{_FIELDS[name][1]})$", before))
    return next(labelled, None), ""


def _figures(book: Book, books_in_hand: int, around: str) -> dict[str, set[object]]:
    price, prices = book.price, set[object]()
    signs = {code: f"(?i)(?:{sign}) ?#|# ?(?:{sign})" for code, sign in _CURRENCIES.items()}
    named = [code for code in signs if re.search(signs[code], around)]
    if price and named in ([], [price.currency]):
        with_tax = re.search(_WITH_TAX, around) and price.with_tax
        prices.add(Decimal(str(with_tax or price.amount)))
    return {
        "price": prices,
        "pages": {book.pages or ""},
        "ndc": {number_value(book.ndc or "")},
        "volume": {number_value(stated_volume(book) or "")},
        "edition": {number_value(edition_of(book) or "")},
        "people": {len(book.authors), len(book.translators) or ""},
        "books": set(range(1, books_in_hand + 1)),
    }
