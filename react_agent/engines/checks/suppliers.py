"""Finding the tools whose descriptions say that they give a value which a call lacks."""

import re

from react_agent.core.tool import ToolCall
from react_agent.engines.checks.given import result_text
from react_agent.engines.transcript import Transcript
from react_agent.prompting.listing import Listing
from react_agent.schemas.walking import fields_of
from react_agent.support.text import content_words, name_words

_KEY_WORDS = re.compile(r"(?i)(?<![a-z])(?:id|no|number|code|isbn|sku)s?(?![a-z])|番号|コード")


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
