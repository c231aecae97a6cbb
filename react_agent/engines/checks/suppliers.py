"""Finding the tools that may give the value that an argument lacks."""

import re

from react_agent.core.tool import ToolCall
from react_agent.engines.transcript import Transcript
from react_agent.prompting.listing import Listing
from react_agent.schemas.walking import fields_of
from react_agent.support.text import content_words, name_words

_ID_WORDS = re.compile(r"(?i)(?<![a-z])(?:id|no|number|code|isbn|sku)s?(?![a-z])|番号|コード")
_LOWEST_SCORE = 0.5  # A supplier's description has at least this share of the argument's words.


def suppliers_of(call: ToolCall, argument: str, transcript: Transcript) -> list[Listing]:
    """Return the tools whose descriptions best match the argument, and that do not require it.

    For an id, the description must mention one too. A tool that speaks of appointments, but of no
    number or code, gives no `appointment_number`.
    """
    setup = transcript.setup
    called = setup.listing_of(call.tool)
    takes_an_id = _takes_an_id(called, argument)
    # With a call held already, this one is probably to its supplier. What that lacks, such as
    # a name, must come from the user and not from yet another tool.
    if transcript.held_calls and not takes_an_id:
        return []

    words_of_name = _words_of(argument)
    words_of_description = set(content_words(_description(called, argument)))
    candidates = [listing for listing in setup.listings if listing.tool.effect != "writes"]
    scores = {}
    for listing in candidates:
        if takes_an_id and not _ID_WORDS.search(listing.description):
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
    """Return the arguments that take an id which another tool gives, and were sent mere words.

    In `customer_id="Ann Lee"` the user did give the value, but the id has yet to be looked up.
    """
    called = transcript.setup.listing_of(call.tool)
    results = "\n".join(transcript.sources.results)
    arguments = []
    for argument, value in call.arguments.items():
        if not isinstance(value, str):
            continue
        may_be_an_id = re.search(r"\d", value) or value.isupper() or value in results
        if may_be_an_id:
            continue
        if _takes_an_id(called, argument) and suppliers_of(call, argument, transcript):
            arguments.append(argument)
    return arguments


def _takes_an_id(listing: Listing, argument: str) -> bool:
    """Tell whether an argument's name or description says that it is an id, a number or a code."""
    words = [*name_words(argument), _description(listing, argument)]
    return bool(_ID_WORDS.search(" ".join(words)))


def _requires(listing: Listing, words: set[str]) -> bool:
    """Tell whether the tool has a required argument whose name is about these words."""
    if not words:
        return False
    for name, _field, required in fields_of(listing.parameters):
        if required and _words_of(name) == words:
            return True
    return False


def _words_of(name: str) -> set[str]:
    """Return a name's words without those for an id: `order_id` and `order_no` give {"order"}."""
    text = " ".join(name_words(name))
    without_id_words = _ID_WORDS.sub(" ", text)
    return set(content_words(without_id_words) or content_words(text))


def _description(listing: Listing, argument: str) -> str:
    return listing.descriptions.get(f"{listing.tool.key}/{argument}", "")


def _share(words: set[str], *, among: set[str]) -> float:
    """Return the fraction of the words that are among the others."""
    if not words:
        return 0
    return len(words & among) / len(words)
