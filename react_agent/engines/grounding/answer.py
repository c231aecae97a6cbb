"""The general check of an answer: each figure, date, identifier and title must have a source.

It does not judge names or conclusions.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from itertools import chain, combinations, islice, pairwise, product

from react_agent.core.run import Grounding, Run, Step
from react_agent.engines.grounding.given import (
    StatedValues,
    TrustedTexts,
    gives,
    is_roughly,
    unit_of,
)
from react_agent.language.numbers import conversions, is_measure
from react_agent.language.values import Value, as_one, read_values, signed_numbers
from react_agent.support.text import content_words, fold, json_or_text, mentions

MAX_ANSWER = 10_000
_MAX_DOUBTS = 20
_MAX_PAIRED = 12  # Among more figures, the sum of some two would fit almost any number.
_MAX_FROM_SOURCES = 24  # For the same reason, only the latest of them go into an operation.
_TITLE = re.compile("『([^』\n]{1,300})』")
# List numbers, a table's row numbers and URLs have digits that state nothing.
_NO_CLAIM = re.compile(r"^\W*\d{1,2}(?:[.)] (?=\S)| ?\|)|https?://\S+|[①-⑳]", re.MULTILINE)
_LIST_SEPARATORS = ("\n", "; ", ", ", "、", " and ")
_ALL_RESULTS = -1  # In place of one result's index.

_Figure = tuple[Decimal, str]  # A number and its unit.


def check_values(run: Run, sources: TrustedTexts) -> Grounding:
    """Check that the answer rests on a result, and list what it states with no source."""
    answer = _NO_CLAIM.sub(" ", run.answer or "")
    all_doubts = chain(
        _unsupported_values(answer, sources),
        _with_the_wrong_sign(answer, sources),
        _unknown_titles(answer, sources),
    )
    doubts = list(islice(all_doubts, _MAX_DOUBTS))
    has_own_result = any(step in sources.steps for step in run.steps)
    # A follow-up question may be answered from an earlier turn's result, with no new call.
    has_result = has_own_result or repeats_a_result(answer, sources)
    return Grounding(
        grounded=has_result and not doubts,
        unsupported=list(dict.fromkeys(doubts)),
    )


def _unsupported_values(answer: str, sources: TrustedTexts) -> Iterator[str]:
    """Yield each value in the answer that is neither given nor derivable."""
    claims = [value for value in read_values(answer) if not value.is_spelt_out]
    support = DerivableValues(sources)
    # Two neighbours may be one quantity, as 2 hours 15 minutes are.
    supported_together: set[Value] = set()
    for first, second in pairwise(claims):
        if any(support.has(joined) for joined in as_one(first, second)):
            supported_together.update((first, second))
    for claim in claims:
        if claim not in supported_together and not support.has(claim):
            yield claim.text


def _unknown_titles(answer: str, sources: TrustedTexts) -> Iterator[str]:
    """Yield what stands in 『』, which Japanese keeps for titles, and is in no source."""
    given = "\n".join([*sources.said, *sources.results])
    for title in _TITLE.findall(answer):
        pieces = [piece for piece in re.split(r"…|\.{3}", title) if fold(piece)]
        if not all(mentions(given, piece) for piece in pieces):
            yield title


def _with_the_wrong_sign(answer: str, sources: TrustedTexts) -> Iterator[str]:
    """Yield each figure that the results give only with the other sign."""
    given = set()
    for text in (*sources.said, *sources.results):
        for value, is_negative in signed_numbers(text):
            given.add((value.number, is_negative))
    for value, is_negative in signed_numbers(answer):
        has_same_sign = (value.number, is_negative) in given
        has_other_sign = (value.number, not is_negative) in given
        if has_other_sign and not has_same_sign:
            yield f"-{value.text}" if is_negative else value.text


def repeats_a_result(answer: str, sources: TrustedTexts) -> bool:
    """Tell whether the answer has a word or a value from a result, and not from the question."""
    results = StatedValues(*sources.results)
    question = StatedValues(sources.said[-1])
    new_words = set(content_words(answer)) - set(content_words(question.text))
    if new_words & set(content_words(results.text)):
        return True
    new_values = (value for value in read_values(answer) if not question.has(value))
    return any(results.has(value) for value in new_values)


class DerivableValues:
    """What an answer may state: the given values, and what simple arithmetic makes of them."""

    def __init__(self, sources: TrustedTexts) -> None:
        results = sources.results
        inputs = [step.input or "" for step in sources.steps]
        self._given = StatedValues(*sources.said, *results, *inputs)
        lengths = [_most_items_in(step) for step in sources.steps]
        self._longest_list = max([1, len(results), *lengths])
        values_by_result = StatedValues(*results).by_text
        self._derived = [*_totals(values_by_result), *_date_arithmetic(self._given.values)]
        # Arithmetic starts from the question's figures, and the answer's supported ones so far.
        self._shown_to_the_reader = list(read_values(sources.said[-1]))

    def has(self, claim: Value) -> bool:
        """Tell whether a claim is supported. One that is may go into working out a later one."""
        is_supported = self._given.has(claim) or self._is_derivable(claim)
        if is_supported:
            self._shown_to_the_reader.append(claim)
        return is_supported

    def _is_derivable(self, claim: Value) -> bool:
        """Tell whether a claim is, at least roughly, a value that is given or can be worked out."""
        unit = unit_of(claim)
        worked_out = (_computed(number, unit) for number in self._worked_out(unit))
        for figure in chain(self._given.values, self._derived, worked_out):
            if gives(figure, claim) or is_roughly(figure.number, claim):
                return True
        return False

    def _worked_out(self, unit: str) -> Iterator[Decimal]:
        """Yield the numbers in this unit that one step of counting or arithmetic can give.

        A step must use a figure that the reader has seen, and may use one from a source.
        """
        yield from self._possible_counts(unit)

        shown = _figures(self._shown_to_the_reader)[-_MAX_PAIRED:]
        in_this_unit = [number for number, its_unit in shown if its_unit == unit]
        yield from totals_of(in_this_unit)

        from_sources = _figures(self._given.values)[-_MAX_FROM_SOURCES:]
        for figure, other in product(shown, shown + from_sources):
            yield from _one_operation(figure, other, unit)

    def _possible_counts(self, unit: str) -> list[Decimal]:
        """Return what counting a result's items may give. "None" and "one" need no list."""
        # If a source has figures in this unit, "3 days" must come from them, and is not a count.
        is_given_unit = unit and any(unit == unit_of(value) for value in self._given.values)
        highest_count = 1 if is_given_unit else self._longest_list
        return [Decimal(count) for count in range(highest_count + 1)]


def _one_operation(figure: _Figure, other: _Figure, wanted_unit: str) -> Iterator[Decimal]:
    """Yield what one operation on two different figures can give.

    The operations are limited, since each further result could match a wrong figure by chance.
    """
    number, unit = figure
    other_number, other_unit = other
    small, large = sorted((number, other_number))
    if small == large:
        return
    if wanted_unit in ("%", "percent"):
        yield 100 * small / large
        yield 100 * (large - small) / small
        yield 100 * (large - small) / large
        return
    yield small * large
    if large > 100:
        yield large / small
    if other_unit in ("", unit):
        yield small + large
        yield large - small
    if small < 1:  # A tax or a discount.
        yield large + small * large
        yield large - small * large


def _figures(values: Sequence[Value]) -> list[_Figure]:
    """Return the number and the unit of each value. Zero is left out, since it cannot divide."""
    return [(value.number, unit_of(value)) for value in values if value.number]


def _computed(number: Decimal, unit: str = "") -> Value:
    """Make a Value of a number that stands in no text."""
    return Value(text="", start=0, number=number, unit=unit)


def totals_of(numbers: Collection[Decimal]) -> Iterator[Decimal]:
    """Yield the sum and the mean of figures of one kind, and the sum and difference of any two."""
    if len(numbers) > 1:
        total = sum(numbers, Decimal())
        yield total
        yield total / len(numbers)
    if len(numbers) <= _MAX_PAIRED:
        for first, second in combinations(numbers, 2):
            yield first + second
            yield abs(first - second)


def _totals(results: Sequence[Sequence[Value]]) -> Iterator[Value]:
    """Yield the totals of figures that share a label or a unit, in one result or in all."""
    columns = []
    for group in _groups_of(results):
        numbers = [value.number or Decimal() for value in group]
        columns.append(numbers)
        for total in totals_of(numbers):
            yield group[0]._replace(number=total, dates=())
    # Two groups of equal length may be quantities and unit prices, which make a total cost.
    for counts, prices in combinations(columns[: 2 * _MAX_PAIRED], 2):
        if len(counts) > 1 and len(counts) == len(prices):
            costs = [count * price for count, price in zip(counts, prices, strict=True)]
            yield _computed(sum(costs, Decimal()))


def _groups_of(results: Sequence[Sequence[Value]]) -> list[list[Value]]:
    """Group the figures by unit and by label, both within each result and across all of them."""
    groups = defaultdict(list)
    for place, values in enumerate(results):
        for value in values:
            if value.is_spelt_out or value.number is None:
                continue
            kinds = [("unit", unit_of(value))]
            if value.label:
                kinds.append(("label", value.label))
            for kind in kinds:
                groups[kind, place].append(value)
                groups[kind, _ALL_RESULTS].append(value)
    return list(groups.values())


def _date_arithmetic(values: Sequence[Value]) -> Iterator[Value]:
    """Yield the time between two dates or times, and a date that is moved by given days."""
    all_days = chain.from_iterable(value.days for value in values)
    days = list(dict.fromkeys(all_days))[:_MAX_PAIRED]
    for first, second in combinations(days, 2):
        days_between = abs(first - second).days
        yield _computed(Decimal(days_between), "day")

    times = [value.times[0] for value in values if value.times]
    minutes = [60 * hour + minute for hour, minute in times]
    for start, end in pairwise(minutes):
        yield _computed(Decimal(abs(end - start)), "minute")

    measures = [value for value in values if value.number and is_measure(value.unit)]
    for day, measure in product(days, measures):
        for length in conversions(measure.number or Decimal(), measure.unit, "day"):
            yield from _days_around(day, int(length))


def _days_around(day: date, distance: int) -> Iterator[Value]:
    """Yield the dates that are this many days after a day, and before it."""
    for offset in (distance, -distance):
        with suppress(OverflowError):
            moved = day + timedelta(days=offset)
            moved_date = (moved.year, moved.month, moved.day)
            yield Value(text="", start=0, dates=(moved_date,))


def _most_items_in(step: Step) -> int:
    """Return how many things a result lists at most, since an answer may count them."""
    if step.cut_at or not step.observation:  # A list that was cut has no known length.
        return 1
    text = step.observation
    data = json_or_text(text)
    is_plain_text = data is text
    if is_plain_text:
        return max(len(text.split(separator)) for separator in _LIST_SEPARATORS)
    parts = [data]
    if isinstance(data, dict):
        parts += data.values()
    return max(_count_of(part) for part in parts)


def _count_of(data: object) -> int:
    return len(data) if isinstance(data, list | dict) else 1
