"""Finding the required values of a call that nobody gave.

People reword what they give, so an exact copy cannot be demanded. Each kind of value needs only
the part that nobody could have guessed.
"""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from react_agent.core.calls import coerce
from react_agent.core.schema import fields_of, nested_schemas, types_of
from react_agent.core.tool import ToolCall, call_hook
from react_agent.engines.transcript import Transcript
from react_agent.support.dates import find_dates, month_numbers
from react_agent.support.numbers import quantities
from react_agent.support.proper_nouns import has_proper_noun
from react_agent.support.text import content_words, fold, has_japanese, mentions, narrow

_PLACEHOLDER = re.compile(
    r"(?i)\s*|\.{2,}|…|\?+|<[^<>]*>|[YMDHS]{2,4}(?:[-/: T][YMDHS]{2})+|unknown"
)
# A description's example is what a model takes when it has no value.
_EXAMPLE = re.compile(r"(?i)(?:e\.g\.|\b(?:such as|examples?|for instance|like|as in)\b|例).*")
_CLOCK = re.compile(r"(?<![\d:+-])(\d{1,2}):(\d\d)")
_IDENTIFIER = re.compile(r"(?a)(?=.*[\d@])[!-~]+")
_DAYS_FROM_TODAY = {"yesterday|昨日": -1, "today|tonight|now|今日|本日|今夜": 0, "tomorrow|明日": 1}


def not_given(call: ToolCall, transcript: Transcript) -> list[str]:
    """Return the required arguments whose values have no source."""
    listing = transcript.setup.listing_of(call.tool)
    offered = call_hook(call.tool, "inputs", transcript.evidence) or ()
    sources = _Sources("\n".join([*_texts(transcript), *offered]), listing.description)
    fields = {name: field for name, field, required in fields_of(listing.parameters) if required}
    return [
        name
        for name, value in call.arguments.items()
        if name in fields and not sources.give(name, coerce(value, fields[name]), fields[name])
    ]


def _texts(transcript: Transcript) -> Iterator[str]:
    yield transcript.question
    for turn in transcript.history:
        # Our own question about a value may hold an example, which the user has not agreed to.
        yield from [turn.question] + [turn.answer] * (not any(step.held for step in turn.steps))
    for step in (*transcript.steps, *(step for turn in transcript.history for step in turn.steps)):
        if step.outcome == "ok":  # An error may only echo what the model made up.
            yield (step.observation or "")[: step.cut_at]


class _Sources:
    def __init__(self, said: str, description: str) -> None:
        self._said, self._description = narrow(said), description
        self._numbers = set(quantities(self._said)) | set(map(Decimal, month_numbers(self._said)))
        # One number that was said serves one argument: "2 adults" gives no number of nights.
        self._unused = Counter(quantities(self._said))

    def give(self, name: str, value: Any, schema: Any) -> bool:
        parts = list(nested_schemas(schema))
        if isinstance(value, bool | None) or any(_allows(part, value) for part in parts):
            return True
        if isinstance(value, str) and not types_of(schema) & {"string", "array", "any"}:
            return True  # It is of the wrong type, which the model hears from the schema's check.
        if isinstance(value, list):
            return all(self.give(name, item, schema) for item in value)
        if isinstance(value, dict):
            fields = ((key, field) for key, field, required in fields_of(schema) if required)
            return all(self.give(key, value[key], field) for key, field in fields if key in value)
        if isinstance(value, int | float):
            return self._take_number(name, abs(Decimal(str(value))))
        if _PLACEHOLDER.fullmatch(value):
            return bool(value.strip()) and value in self._said
        descriptions = [self._description, *(str(part.get("description", "")) for part in parts)]
        stated = "\n".join(_EXAMPLE.sub("", text) for text in descriptions)
        is_option = re.search(rf"""["'`]{re.escape(value)}["'`]""", stated)
        return bool(is_option) or self._gives_text(narrow(value).strip())

    def _take_number(self, name: str, number: Decimal) -> bool:
        for spelling in (number, number * 100):  # 5% may be sent as 0.05.
            if self._unused[spelling]:
                self._unused[spelling] -= 1
                return True
        units = "|".join(content_words(name.replace("_", " "))) or "(?!)"
        return number == 1 and bool(re.search(rf"(?i)\b(?:an?|per|single) (?:{units})", self._said))

    def _gives_text(self, value: str) -> bool:
        if value in self._said and not _IDENTIFIER.fullmatch(value):
            return True
        dates = [each.readings[0] for each in find_dates(value) if each.readings[0].day]
        clocks = [(int(hour), int(minute)) for hour, minute in _CLOCK.findall(value)[:1]]
        if dates or clocks:
            clocks = [clock for clock in clocks if not (dates and clock in ((0, 0), (23, 59)))]
            return all(self._gives_day(*day) for day in dates) and all(
                map(self._gives_time, clocks)
            )
        if value.isdecimal():
            return Decimal(value) in self._numbers or mentions(self._said, value)
        if not fold(value) or mentions(self._said, value) or value in self._said.split():
            return True
        if re.fullmatch(r"[-+*/%^().,\d ]+", value):  # A calculation may add figures of its own.
            return bool(self._numbers & set(quantities(value)))
        if _IDENTIFIER.fullmatch(value):
            return False
        if has_japanese(self._said) != has_japanese(value) and has_proper_noun(self._said[:500]):
            return True  # It may be a name in translation, as Tokyo is for 東京.
        return bool(set(content_words(value)) & set(content_words(self._said)))

    def _gives_day(self, year: int, month: int | None, day: int | None) -> bool:
        for words, days in _DAYS_FROM_TODAY.items():
            meant = date.today() + timedelta(days)
            if (
                re.search(f"(?i){words}", self._said)
                and (year, month, day) == meant.timetuple()[:3]
            ):
                return True
        return {month, day} <= self._numbers

    def _gives_time(self, clock: tuple[int, int]) -> bool:
        hour, minute = clock
        if hour % 12 == 0 and re.search("(?i)noon|midnight|正午", self._said):
            return True
        if hour * 100 + minute in self._numbers or (minute == 45 and "quarter to" in self._said):
            return True
        has_minute = minute in (0, *self._numbers) or re.search("(?i)半|half|quarter", self._said)
        return bool(has_minute and {hour, hour % 12 or 12} & self._numbers)


def _allows(schema: Any, value: Any) -> bool:
    """Tell whether the schema has the value, or lists the only ones that it will let through."""
    return "enum" in schema or value in (schema.get("const"), schema.get("default"))
