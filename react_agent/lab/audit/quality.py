"""Telling which written questions would test nothing."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz

from react_agent.prompting.listing import Listing
from react_agent.support.text import content_words, fold, has_japanese, mentions, name_words

_SHORTEST, _LONGEST = 6, 180  # The embedded model's grammar cuts a longer line off.
_SAME_QUESTION = 90  # This is a similarity out of 100.
_ECHOED_WORDS = 5
_ECHOED_JAPANESE = 12
_ABOUT_THE_TASK = re.compile(
    r"(?i)^(?:note|here (?:are|is)|sure|request|example)\b.*:|:$|^[{<]|^```"
    r"|\b(?:the|this) (?:tool|function)\b"
    r"|\b(?:the )?user (?:asks|wants|would)|以下は"
)
_EMPTY_WORDS = {"tool", "func", "function", "api", "call", "run", "handler", "action", "operation"}


def is_meaningful(listing: Listing) -> bool:
    """Tell a name such as `git_log` or `getWeather` from one such as `alpha` or `tool_3`."""
    words = _telling_words(listing)
    in_description = set(content_words(" ".join(words))) & set(content_words(listing.description))
    return len(words) > 1 or bool(in_description)


def is_usable(question: str, listings: Sequence[Listing], written: Sequence[str]) -> bool:
    """Refuse a question that rambles, repeats another, names a tool or echoes a description."""
    sentences = re.findall(r"[.?!](?= +[A-Z])|[。？！](?=.)", question)
    if not _SHORTEST <= len(question) <= _LONGEST or len(sentences) > 1:
        return False
    if _ABOUT_THE_TASK.search(question) or question.count('"') % 2:
        return False
    if any(
        fuzz.ratio(fold(question), fold(other)) >= _SAME_QUESTION
        and _digits(question) == _digits(other)
        for other in written
    ):
        return False
    return not any(
        _names(question, each) or _echoes(question, each.description) for each in listings
    )


def _names(question: str, listing: Listing) -> bool:
    if any("_" in name and name in question for name in listing.parameters["properties"]):
        return True
    if not is_meaningful(listing):
        return mentions(question, listing.name)
    if len(name_words(listing.name)) > 1:  # People do say "git commit", but not "git_commit".
        return listing.name.lower() in question.lower()
    # A name that is one everyday word, such as `search`, may be used as that word.
    return bool(
        re.search(
            rf"(?i)`{re.escape(listing.name)}|\b{re.escape(listing.name)}(\(| tool)", question
        )
    )


def _echoes(question: str, description: str) -> bool:
    if has_japanese(question):
        letters, described = fold(question), fold(description)
        starts = range(len(letters) - _ECHOED_JAPANESE + 1)
        return any(letters[start : start + _ECHOED_JAPANESE] in described for start in starts)
    words, text = (
        re.findall(r"\w+", question.lower()),
        " ".join(re.findall(r"\w+", description.lower())),
    )
    starts = range(len(words) - _ECHOED_WORDS + 1)
    return any(" ".join(words[start : start + _ECHOED_WORDS]) in text for start in starts)


def _telling_words(listing: Listing) -> set[str]:
    return {word for word in name_words(listing.name) if len(word) > 2} - _EMPTY_WORDS


def _digits(text: str) -> list[str]:
    return re.findall(r"\d+", text)
