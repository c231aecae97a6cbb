"""Finding the tools that may give the value that an argument lacks."""

import re

from react_agent.core.tool import ToolCall
from react_agent.engines.transcript import Transcript
from react_agent.prompting.listing import Listing
from react_agent.schemas.walking import fields_of
from react_agent.support.text import content_words, name_words

_KEY_WORDS = re.compile(r"(?i)(?<![a-z])(?:id|no|number|code|isbn|sku)s?(?![a-z])|番号|コード")
_LOWEST_SCORE = 0.5  # A supplier's description has at least this share of the argument's words.


def suppliers_of(call: ToolCall, argument: str, transcript: Transcript) -> list[Listing]:
    """Return the tools that speak of the argument, and do not need it themselves.

    A tool that speaks of appointments, but of no number or code, gives no `appointment_number`.
    """
    setup = transcript.setup
    called = setup.listing_of(call.tool)
    is_key = _is_key(called, argument)
    if transcript.held_calls and not is_key:  # What a supplier needs, such as a name, the user has.
        return []

    words_of_name = _words_of(argument)
    words_of_description = set(content_words(_description(called, argument)))
    candidates = [listing for listing in setup.listings if listing.tool.effect != "writes"]
    scores = {}
    for listing in candidates:
        if is_key and not _KEY_WORDS.search(listing.description):
            continue
        if listing is called or _requires(listing, words_of_name):
            continue
        words_of_tool = set(content_words(listing.description))
        scores[listing.name] = max(
            _share(words_of_name, among=words_of_tool),
            _share(words_of_description, among=words_of_tool),
        )
    best = max([*scores.values(), _LOWEST_SCORE])
    return [listing for listing in candidates if scores.get(listing.name) == best]


def names_sent_as_keys(call: ToolCall, transcript: Transcript) -> list[str]:
    """Return the arguments that take a key which another tool gives, and were sent mere words."""
    called = transcript.setup.listing_of(call.tool)
    results = "\n".join(transcript.sources.results)
    arguments = []
    for argument, value in call.arguments.items():
        if not isinstance(value, str):
            continue
        may_be_a_key = re.search(r"\d", value) or value.isupper() or value in results
        if may_be_a_key:
            continue
        if _is_key(called, argument) and suppliers_of(call, argument, transcript):
            arguments.append(argument)
    return arguments


def _is_key(listing: Listing, argument: str) -> bool:
    """Tell whether an argument's name or description says that it is an id, a number or a code."""
    words = [*name_words(argument), _description(listing, argument)]
    return bool(_KEY_WORDS.search(" ".join(words)))


def _requires(listing: Listing, words: set[str]) -> bool:
    """Tell whether the tool has a required argument whose name is about these words."""
    if not words:
        return False
    for name, _field, required in fields_of(listing.parameters):
        if required and _words_of(name) == words:
            return True
    return False


def _words_of(name: str) -> set[str]:
    """Return what a name is about. `member_id` and `member_number` are both about a member."""
    text = " ".join(name_words(name))
    without_key_words = _KEY_WORDS.sub(" ", text)
    return set(content_words(without_key_words) or content_words(text))


def _description(listing: Listing, argument: str) -> str:
    return listing.descriptions.get(f"{listing.tool.key}/{argument}", "")


def _share(words: set[str], *, among: set[str]) -> float:
    """Return the fraction of the words that are among the others."""
    if not words:
        return 0
    return len(words & among) / len(words)
