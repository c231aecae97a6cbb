"""The general check of an answer: each figure, date, identifier and title must have a source.

It does not judge names or conclusions.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from itertools import chain, combinations, islice, pairwise, product
from operator import mul

from react_agent.core.run import Grounding, Run, Step
from react_agent.engines.grounding.given import (
    StatedValues,
    TrustedTexts,
    gives,
    is_roughly,
    result_text,
    unit_of,
)
from react_agent.language.numbers import conversions, is_measure
from react_agent.language.values import Value, as_one, read_values, signed_numbers
from react_agent.support.text import content_words, fold, json_or_text, mentions

MAX_ANSWER = 10_000
_MAX_DOUBTS = 20
_MAX_PAIRED = 12  # Among more figures, the sum of some two would fit almost any number.
_TITLE = re.compile("『([^』\n]{1,300})』")
_NO_CLAIM = re.compile(r"^\W*\d{1,2}(?:[.)] (?=\S)| ?\|)|https?://\S+|[①-⑳]", re.MULTILINE)


def check_values(run: Run, sources: TrustedTexts) -> Grounding:
    answer = _NO_CLAIM.sub(" ", run.answer or "")
    claims = [value for value in read_values(answer) if not value.is_spelt_out]
    support = DerivableValues(sources)
    joined = (pair for pair in pairwise(claims) if any(map(support.has, as_one(*pair))))
    in_pairs = {claim for pair in joined for claim in pair}
    doubts: Iterator[str] = (
        claim.text for claim in claims if claim not in in_pairs and not support.has(claim)
    )
    doubts = chain(doubts, _with_the_wrong_sign(answer, sources), _unknown_titles(answer, sources))
    unsupported = list(islice(doubts, _MAX_DOUBTS))
    has_result = any(step in sources.steps for step in run.steps)
    has_result = has_result or repeats_a_result(answer, sources)
    return Grounding(has_result and not unsupported, list(dict.fromkeys(unsupported)))


def _unknown_titles(answer: str, sources: TrustedTexts) -> Iterator[str]:
    """Yield what stands in 『』, which Japanese keeps for titles, and is in no source."""
    given = "\n".join([*sources.said, *map(result_text, sources.steps)])
    for title in _TITLE.findall(answer):
        if not all(mentions(given, piece) for piece in re.split(r"…|\.{3}", title) if fold(piece)):
            yield title


def _with_the_wrong_sign(answer: str, sources: TrustedTexts) -> Iterator[str]:
    """Yield each figure that the results give only with the other sign."""
    given = {
        (value.number, is_negative)
        for text in (*sources.said, *map(result_text, sources.steps))
        for value, is_negative in signed_numbers(text)
    }
    for value, is_negative in signed_numbers(answer):
        if (value.number, not is_negative) in given and (value.number, is_negative) not in given:
            yield f"-{value.text}" if is_negative else value.text


def repeats_a_result(answer: str, sources: TrustedTexts) -> bool:
    """Tell whether the answer has a word or a value from a result, and not from the question."""
    results, question = (
        StatedValues(*map(result_text, sources.steps)),
        StatedValues(sources.said[-1]),
    )
    words = set(content_words(answer)) - set(content_words(question.text))
    values = (value for value in read_values(answer) if not question.has(value))
    return bool(words & set(content_words(results.text))) or any(map(results.has, values))


class DerivableValues:
    """What an answer may state: the given values, and what simple arithmetic makes of them."""

    def __init__(self, sources: TrustedTexts) -> None:
        results = list(map(result_text, sources.steps))
        self._given = StatedValues(
            *sources.said, *results, *(step.input or "" for step in sources.steps)
        )
        self._longest_list = max([1, len(results), *map(_length_of, sources.steps)])
        self._derived = [*_totals(StatedValues(*results).by_text), *_spans(self._given.values)]
        self._shown = list(read_values(sources.said[-1]))  # The answer's own figures join these.

    def has(self, claim: Value) -> bool:
        """Tell whether a claim is supported. One that is may go into working out a later one."""
        unit = unit_of(claim)
        worked_out = (Value("", 0, number, unit=unit) for number in self._worked_out(unit))
        figures = chain(self._given.values, self._derived, worked_out)
        fits = (gives(figure, claim) or is_roughly(figure.number, claim) for figure in figures)
        if not (self._given.has(claim) or any(fits)):
            return False
        self._shown.append(claim)
        return True

    def _worked_out(self, unit: str) -> Iterator[Decimal]:
        """Yield the counts, and the results of one operation on a figure that has been shown."""
        is_given_unit = unit and any(unit == unit_of(value) for value in self._given.values)
        yield from map(Decimal, range(2 if is_given_unit else self._longest_list + 1))
        shown = _figures(self._shown)[-_MAX_PAIRED:]
        yield from totals_of([number for number, its_unit in shown if its_unit == unit])
        others = [*shown, *_figures(self._given.values)[-2 * _MAX_PAIRED :]]
        for (one, its_unit), (other, other_unit) in product(shown, others):
            a, b = sorted((one, other))
            if a != b and unit in ("%", "percent"):
                yield from (100 * a / b, 100 * (b - a) / a, 100 * (b - a) / b)
            elif a != b:
                yield from (a * b, b / a) if b > 100 else (a * b,)
                yield from (a + b, b - a) if other_unit in ("", its_unit) else ()
                yield from (b + a * b, b - a * b) if a < 1 else ()  # A tax or a discount.


def _figures(values: Sequence[Value]) -> list[tuple[Decimal, str]]:
    return [(value.number, unit_of(value)) for value in values if value.number]


def totals_of(numbers: Collection[Decimal]) -> Iterator[Decimal]:
    """Yield the sum and the mean of figures of one kind, and the sum and difference of any two."""
    if len(numbers) > 1:
        yield from (total := sum(numbers, Decimal()), total / len(numbers))
    for a, b in combinations(numbers if len(numbers) <= _MAX_PAIRED else (), 2):
        yield from (a + b, abs(a - b))


def _totals(results: Sequence[Sequence[Value]]) -> Iterator[Value]:
    """Yield the totals of figures that share a label or a unit, in one result or in all."""
    groups = defaultdict(list)
    for place, values in enumerate(results):
        for value in (value for value in values if not value.is_spelt_out):
            kinds = [("unit", unit_of(value)), *[("label", value.label)] * bool(value.label)]
            for kind, within in product(kinds if value.number is not None else (), (place, None)):
                groups[kind, within].append(value)
    columns = [(values[0], [v.number or Decimal() for v in values]) for values in groups.values()]
    for first, numbers in columns:
        yield from (first._replace(number=total, dates=()) for total in totals_of(numbers))
    for (_, counts), (_, prices) in combinations(columns[: 2 * _MAX_PAIRED], 2):
        if len(counts) == len(prices) > 1:
            yield Value("", 0, sum(map(mul, counts, prices), Decimal()))


def _spans(values: Sequence[Value]) -> Iterator[Value]:
    """Yield the time between two dates or times, and a date that is moved by given days."""
    days = list(dict.fromkeys(day for value in values for day in value.days))[:_MAX_PAIRED]
    for first, second in combinations(days, 2):
        yield Value("", 0, Decimal(abs(first - second).days), unit="day")
    for start, end in pairwise(60 * hour + minute for v in values for hour, minute in v.times[:1]):
        yield Value("", 0, Decimal(abs(end - start)), unit="minute")
    measures = [value for value in values if value.number and is_measure(value.unit)]
    for day, value in product(days, measures):
        for length in conversions(value.number or Decimal(), value.unit, "day"):
            with suppress(OverflowError):
                yield Value("", 0, dates=((day + timedelta(int(length))).timetuple()[:3],))


def _length_of(step: Step) -> int:
    """Return how many things a result lists at most, since an answer may count them."""
    text = "" if step.cut_at else step.observation or ""
    if (data := json_or_text(text)) is not text:
        parts = [data, *data.values()] if isinstance(data, dict) else [data]
        return max(len(part) if isinstance(part, list | dict) else 1 for part in parts)
    return max(len(text.split(separator)) for separator in ("\n", "; ", ", ", "、", " and "))
