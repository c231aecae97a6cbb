"""Finding the arguments of a call whose values nobody gave, and the tools that may give them."""

import re
from datetime import date, timedelta
from typing import Any

from react_agent.core.tool import ToolCall, call_hook
from react_agent.engines.grounding.given import StatedValues, gives, result_text
from react_agent.engines.transcript import Transcript
from react_agent.language.proper_nouns import has_proper_noun
from react_agent.language.values import Value, read_values
from react_agent.prompting.listing import Listing
from react_agent.schemas.validation import coerce
from react_agent.schemas.walking import fields_of, nested_schemas, types_of
from react_agent.support.text import (
    content_words,
    fold,
    has_japanese,
    leaves,
    mentions,
    name_words,
    narrow,
)

_PLACEHOLDER = re.compile(
    r"(?i)\s*|\.{2,}|…|\?+|<[^<>]*>|[YMDHS]{2,4}(?:[-/: T][YMDHS]{2})+|unknown"
)
# A description's example is what a model takes when it has no value.
_EXAMPLE = re.compile(r"(?i)(?:e\.g\.|\b(?:such as|examples?|for instance|like|as in)\b|例).*")
_DAYS_FROM_TODAY = {"yesterday|昨日": -1, "today|tonight|now|今日|本日|今夜": 0, "tomorrow|明日": 1}
_CALCULATION = re.compile(r"(?=.*(?:[+*]| [-/] ))[-+*/%().,\d ]+")
_COUNT_OR_RATE = re.compile(r"\d\d?|10+|365|\d\.\d+")
_KEY_NAME = re.compile(r"(?i)(?:^|_)(?:id|no|number|code)$|(?-i:[a-z]I[dD])$")
_KEY_SHAPE = re.compile(r"(?a)#?[\w-]*[A-Za-z]-?\d{3}[\w-]*|\d{5,}(?<!000)")

_KEY_WORDS = re.compile(r"(?i)(?<![a-z])(?:id|no|number|code|isbn|sku)s?(?![a-z])|番号|コード")


def not_given(call: ToolCall, transcript: Transcript) -> list[str]:
    """Return the required arguments whose values have no source."""
    listing = transcript.setup.listing_of(call.tool)
    check = _ArgumentCheck(call, transcript)
    fields = {name: field for name, field, required in fields_of(listing.parameters) if required}
    return [
        name
        for name, value in call.arguments.items()
        if name in fields and not check.has(coerce(value, fields[name]), fields[name])
    ]


def rests_on_a_guess(call: ToolCall, transcript: Transcript) -> bool:
    """Tell whether a call looks up a key, or calculates with a figure, that nobody gave.

    A tool gives a result for an invented member too. Other values may be worked out rightly.
    """
    keys = {
        name: argument
        for name, argument in call.arguments.items()
        if any(_is_key_or_sum(*leaf) for leaf in leaves(argument, name))
    }
    return bool(keys and not_given(call._replace(arguments=keys), transcript))


def _is_key_or_sum(name: str, value: object) -> bool:
    if _KEY_NAME.search(name) and re.fullmatch(r"\S*\d\S*", str(value)):
        return True
    return isinstance(value, str) and any(p.fullmatch(value) for p in (_KEY_SHAPE, _CALCULATION))


class _ArgumentCheck:
    """Tells whether the conversation or the schema gives each of a call's values."""

    def __init__(self, call: ToolCall, transcript: Transcript) -> None:
        sources, setup = transcript.sources, transcript.setup
        offered = call_hook(call.tool, "inputs", transcript.evidence) or ()
        days = _days_meant("\n".join(sources.said[1:]), setup.instructions)
        self._given = StatedValues(*sources.said, *map(result_text, sources.steps), *offered, *days)
        self._description = setup.listing_of(call.tool).description
        self._unused = list(self._given.values)

    def has(self, value: Any, schema: Any) -> bool:
        parts = list(nested_schemas(schema))
        if isinstance(value, bool | None) or any(_allows(part, value) for part in parts):
            return True
        if isinstance(value, str) and not types_of(schema) & {"string", "array", "any"}:
            return True  # It is of the wrong type, which the model hears from the schema's check.
        if isinstance(value, list):
            return all(self.has(item, schema) for item in value)
        if isinstance(value, dict):
            fields = ((key, field) for key, field, required in fields_of(schema) if required)
            return all(self.has(value[key], field) for key, field in fields if key in value)
        if isinstance(value, int | float):
            return all(map(self._take, read_values(str(value))))
        if _PLACEHOLDER.fullmatch(value):
            return bool(value.strip()) and value in self._given.text
        descriptions = [self._description, *(str(part.get("description", "")) for part in parts)]
        stated = "\n".join(_EXAMPLE.sub("", text) for text in descriptions)
        is_option = re.search(rf"""["'`]{re.escape(value)}["'`]""", stated)
        return bool(is_option) or self._has_text(narrow(value).strip())

    def _take(self, number: Value) -> bool:
        """Use up a source, since "2 adults" gives no number of nights."""
        source = next((value for value in self._unused if gives(value, number)), None)
        if source and source.number is not None:
            self._unused.remove(source)
        return bool(source)

    def _has_text(self, text: str) -> bool:
        """Judge a text by its typed values if it is made of them, and otherwise by its words."""
        said = self._given.text
        if not fold(text) or mentions(said, text):
            return True
        values = [value for value in read_values(text) if not value.is_spelt_out]
        if _CALCULATION.fullmatch(text):
            return all(_COUNT_OR_RATE.fullmatch(v.text) or self._given.has(v) for v in values)
        if values and values[0].dates and values[0].number is None:  # A day has no time of its own.
            times = [v for v in values[1:2] if v.times and v.times[0] not in ((0, 0), (23, 59))]
            return all(map(self._given.has, [values[0], *times]))
        if values and " " not in text and text.isascii():
            return all(map(self._given.has, values))
        if has_japanese(said) != has_japanese(text) and has_proper_noun(said[-500:]):
            return True  # It may be a name in translation, as Tokyo is for 東京.
        is_reworded = set(content_words(text)) & set(content_words(said))
        return bool(is_reworded) or any(map(self._given.has, values))


def _days_meant(said: str, instructions: str) -> list[str]:
    """Return the days that words such as "tomorrow" mean, by the clock or by the instructions."""
    stated = [day for value in read_values(instructions) for day in value.days]
    return [
        str(today + timedelta(days))
        for words, days in _DAYS_FROM_TODAY.items()
        if re.search(f"(?i)(?<![a-z])(?:{words})(?![a-z])", said)
        for today in stated or [date.today()]
    ]


def _allows(schema: Any, value: Any) -> bool:
    """Tell whether the schema has the value, or lists the only ones that it will let through."""
    return "enum" in schema or value in (schema.get("const"), schema.get("default"))


def suppliers_of(call: ToolCall, argument: str, transcript: Transcript) -> list[Listing]:
    """Return the tools that speak of the argument, and do not need it themselves.

    A tool that speaks of appointments, but of no number or code, gives no `appointment_number`.
    """
    listings = [listing for listing in transcript.setup.listings if listing.tool.effect != "writes"]
    own = transcript.setup.listing_of(call.tool)
    words, explained = _words_of(argument), set(content_words(_description(own, argument)))
    is_key, scores = _is_key(own, argument), {}
    if transcript.held_calls and not is_key:  # What a supplier needs, such as a name, the user has.
        return []
    for listing in (each for each in listings if not is_key or _KEY_WORDS.search(each.description)):
        said = set(content_words(listing.description))
        needs = (_words_of(name) for name, _, required in fields_of(listing.parameters) if required)
        if listing is not own and not (words and words in needs):
            scores[listing.name] = max(_share(words, said), _share(explained, said))
    best = max([*scores.values(), 0.5])
    return [listing for listing in listings if scores.get(listing.name) == best]


def names_sent_as_keys(call: ToolCall, transcript: Transcript) -> list[str]:
    """Return the arguments that take a key which another tool gives, and were sent mere words."""
    own = transcript.setup.listing_of(call.tool)
    results = "\n".join(map(result_text, transcript.sources.steps))
    return [
        name
        for name, value in call.arguments.items()
        if isinstance(value, str)
        and not (re.search(r"\d", value) or value.isupper() or value in results)
        and _is_key(own, name)
        and suppliers_of(call, name, transcript)
    ]


def _is_key(listing: Listing, argument: str) -> bool:
    words = [*name_words(argument), _description(listing, argument)]
    return bool(_KEY_WORDS.search(" ".join(words)))


def _words_of(name: str) -> set[str]:
    """Return what a name is about. `member_id` and `member_number` are both about a member."""
    text = " ".join(name_words(name))
    return set(content_words(_KEY_WORDS.sub(" ", text)) or content_words(text))


def _description(listing: Listing, argument: str) -> str:
    return listing.descriptions.get(f"{listing.tool.key}/{argument}", "")


def _share(words: set[str], among: set[str]) -> float:
    return len(words & among) / len(words) if words else 0
