"""Finding the arguments of a call whose values nobody gave."""

import re
from datetime import date, timedelta
from typing import Any

from react_agent.core.tool import ToolCall, call_hook
from react_agent.engines.grounding.given import StatedValues, gives
from react_agent.engines.transcript import Transcript
from react_agent.language.proper_nouns import has_proper_noun
from react_agent.language.values import Value, read_values
from react_agent.schemas.validation import coerce
from react_agent.schemas.walking import fields_of, nested_schemas, types_of
from react_agent.support.text import (
    content_words,
    fold,
    has_japanese,
    leaves,
    mentions,
    normalise_width,
)

_PLACEHOLDER = re.compile(
    r"(?i)\s*|\.{2,}|…|\?+|<[^<>]*>|[YMDHS]{2,4}(?:[-/: T][YMDHS]{2})+|unknown"
)
# A description's example is what a model takes when it has no value.
_EXAMPLE = re.compile(r"(?i)(?:e\.g\.|\b(?:such as|examples?|for instance|like|as in)\b|例).*")
# A phrase comes before any shorter one that it holds, as 一昨日 holds 昨日.
_DAYS_FROM_TODAY = {
    "day before yesterday|一昨日": -2,
    "day after tomorrow|明後日": 2,
    "yesterday|昨日": -1,
    "tomorrow|明日": 1,
    "today|tonight|now|今日|本日|今夜": 0,
}
_CALCULATION = re.compile(r"(?=.*(?:[+*]| [-/] ))[-+*/%().,\d ]+")
_COUNT_OR_RATE = re.compile(r"\d\d?|10+|365|\d\.\d+")
_ID_NAME = re.compile(r"(?i)(?:^|_)(?:id|no|number|code)$|(?-i:[a-z]I[dD])$")
_ID_SHAPE = re.compile(r"(?a)#?[\w-]*[A-Za-z]-?\d{3}[\w-]*|\d{5,}(?<!000)")
_START_AND_END_OF_DAY = ((0, 0), (23, 59))


def not_given(call: ToolCall, transcript: Transcript) -> list[str]:
    """Return the names of the required arguments whose values have no source.

    A source is what the user said, an earlier result, or the tool's own schema or description.
    """
    listing = transcript.setup.listing_of(call.tool)
    check = _ArgumentCheck(call, transcript)
    required = dict(_required_fields(listing.parameters))
    missing = []
    for name, value in call.arguments.items():
        if name not in required:
            continue
        schema = required[name]
        if not check.is_given(coerce(value, schema), schema):
            missing.append(name)
    return missing


def rests_on_a_guess(call: ToolCall, transcript: Transcript) -> bool:
    """Tell whether a call looks up an id, or calculates with a figure, that nobody gave.

    A lookup of an invented id can still succeed, so its result is no evidence. Only required
    arguments with ids or calculations are checked, since other values may be inferred.
    """
    to_check = {}
    for name, argument in call.arguments.items():
        if any(_is_id_or_calculation(key, value) for key, value in leaves(argument, name)):
            to_check[name] = argument
    if not to_check:
        return False
    missing = not_given(call._replace(arguments=to_check), transcript)
    return bool(missing)


def _is_id_or_calculation(name: str, value: object) -> bool:
    """Tell whether a value looks like an id (`order_id=7`, "M-204") or arithmetic ("3 * 40")."""
    if _ID_NAME.search(name) and re.fullmatch(r"\S*\d\S*", str(value)):
        return True
    if not isinstance(value, str):
        return False
    return bool(_ID_SHAPE.fullmatch(value) or _CALCULATION.fullmatch(value))


def _required_fields(schema: Any) -> list[tuple[str, Any]]:
    """Return the name and the schema of each field that is required."""
    return [(name, field) for name, field, required in fields_of(schema) if required]


class _ArgumentCheck:
    """Tells whether the conversation or the schema gives each of a call's values."""

    def __init__(self, call: ToolCall, transcript: Transcript) -> None:
        sources = transcript.sources
        setup = transcript.setup
        allowed_inputs = call_hook(call.tool, "inputs", transcript.evidence) or ()
        conversation = "\n".join(sources.said[1:])  # The first text is the instructions.
        days = _days_meant(conversation, setup.instructions)
        self._given = StatedValues(*sources.said, *sources.results, *allowed_inputs, *days)
        self._description = setup.listing_of(call.tool).description
        self._unused = list(self._given.values)  # Those that no numeric argument has taken yet.

    def is_given(self, value: Any, schema: Any) -> bool:
        """Tell whether a value has a source. Of a list or an object, each part needs one."""
        if isinstance(value, bool | None):  # Nobody spells these out, so none is looked for.
            return True
        if any(_schema_gives(part, value) for part in nested_schemas(schema)):
            return True
        if isinstance(value, list):
            return all(self.is_given(item, schema) for item in value)
        if isinstance(value, dict):
            return self._is_object_given(value, schema)
        if isinstance(value, int | float):
            numbers = read_values(str(value))
            return all(self._use_up_source(number) for number in numbers)
        return self._is_string_given(value, schema)

    def _is_object_given(self, value: dict[str, Any], schema: Any) -> bool:
        for name, field in _required_fields(schema):
            if name in value and not self.is_given(value[name], field):
                return False
        return True

    def _use_up_source(self, number: Value) -> bool:
        """Find a source for a number and use it up, since "2 adults" gives no number of nights."""
        for source in self._unused:
            if gives(source, number):
                if source.number is not None:  # A date may give its month and then its day.
                    self._unused.remove(source)
                return True
        return False

    def _is_string_given(self, value: Any, schema: Any) -> bool:
        takes_text = types_of(schema) & {"string", "array", "any"}
        if isinstance(value, str) and not takes_text:
            return True  # It is of the wrong type, which the model hears from the schema's check.
        # A placeholder, such as "<name>" or "unknown", passes only if a source has it verbatim.
        if _PLACEHOLDER.fullmatch(value):
            return bool(value.strip()) and value in self._given.text
        if self._is_described_option(value, schema):
            return True
        return self._is_text_given(normalise_width(value).strip())

    def _is_described_option(self, value: str, schema: Any) -> bool:
        """Tell whether a description quotes the value, other than as an example."""
        descriptions = [self._description]
        for part in nested_schemas(schema):
            descriptions.append(str(part.get("description", "")))
        without_examples = "\n".join(_EXAMPLE.sub("", text) for text in descriptions)
        quoted = rf"""["'`]{re.escape(value)}["'`]"""
        return bool(re.search(quoted, without_examples))

    def _is_text_given(self, text: str) -> bool:
        """Judge a text by its typed values if it is made of them, and otherwise by its words."""
        said = self._given.text
        if not fold(text) or mentions(said, text):
            return True

        values = [value for value in read_values(text) if not value.is_spelt_out]
        if _CALCULATION.fullmatch(text):
            # Everyday constants, such as 12, 100, 365 and 1.08, need no source.
            figures = [value for value in values if not _COUNT_OR_RATE.fullmatch(value.text)]
            return self._are_all_given(figures)
        if values and _is_only_a_date(values[0]):
            # In "2024-03-05 14:30", the value after the date is its time.
            times = [value for value in values[1:2] if _is_a_chosen_time(value)]
            return self._are_all_given([values[0], *times])
        is_one_token = " " not in text and text.isascii()
        if values and is_one_token:
            return self._are_all_given(values)

        is_other_script = has_japanese(said) != has_japanese(text)
        if is_other_script and has_proper_noun(said[-500:]):
            return True  # It may be a name in translation, as Tokyo is for 東京.
        shared_words = set(content_words(text)) & set(content_words(said))
        if shared_words:
            return True
        return any(self._given.has(value) for value in values)

    def _are_all_given(self, values: list[Value]) -> bool:
        return all(self._given.has(value) for value in values)


def _is_only_a_date(value: Value) -> bool:
    """Tell whether a value is a date, and cannot be read as a number, as 2023 can."""
    return bool(value.dates) and value.number is None


def _is_a_chosen_time(value: Value) -> bool:
    """Tell whether a value is a time that needs a source. 00:00 and 23:59 only bound a day."""
    return bool(value.times) and value.times[0] not in _START_AND_END_OF_DAY


def _days_meant(said: str, instructions: str) -> list[str]:
    """Return the days that words such as "tomorrow" mean, by the clock or by the instructions."""
    stated_days: list[date] = []
    for value in read_values(instructions):
        stated_days += value.days
    meant = []
    for words, offset in _DAYS_FROM_TODAY.items():
        said, times_said = re.subn(f"(?i)(?<![a-z])(?:{words})(?![a-z])", " ", said)
        if not times_said:
            continue
        for today in stated_days or [date.today()]:
            meant.append(str(today + timedelta(days=offset)))
    return meant


def _schema_gives(schema: Any, value: Any) -> bool:
    """Tell whether the value is the schema's constant or default, or the schema has an enum.

    Any value passes an enum here, because validation rejects one that is not listed.
    """
    return "enum" in schema or value in (schema.get("const"), schema.get("default"))
