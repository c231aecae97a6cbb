"""Telling which written questions would test nothing, or would fit two similar tools."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from rapidfuzz import fuzz

from react_agent.prompting.listing import Listing
from react_agent.support.text import content_words, fold, has_japanese, mentions, name_words

_SHORTEST = 6
_LONGEST = 180  # The embedded model's grammar cuts a longer line off.
_ECHOED_WORDS = 5
_ECHOED_JAPANESE = 12
_ABOUT_THE_TASK = re.compile(
    r"(?i)^(?:note|here (?:are|is)|sure|request|example)\b.*:|:$|^[{<]|^```"
    r"|\b(?:the|this) (?:tool|function)\b"
    r"|\b(?:the )?user (?:asks|wants|would)|以下は"
)
_EMPTY_WORDS = {"tool", "func", "function", "api", "call", "run", "handler", "action", "operation"}
_MOST_TWINS = 2
_ALIKE = 0.15  # A likeness of two tools, out of 1.
_NEAR = 0.4
_SAME_QUESTION = 85  # A similarity out of 100.


def is_meaningful(listing: Listing) -> bool:
    """Tell a name such as `git_log` or `getWeather` from one such as `alpha` or `tool_3`."""
    long_words = {word for word in name_words(listing.name) if len(word) > 2}
    words = long_words - _EMPTY_WORDS
    if len(words) > 1:
        return True
    in_name = set(content_words(" ".join(words)))
    in_description = set(content_words(listing.description))
    return bool(in_name & in_description)


def is_usable(question: str, listings: Sequence[Listing], written: Sequence[str]) -> bool:
    """Refuse a question that rambles, repeats another, names a tool or echoes a description."""
    if not _SHORTEST <= len(question) <= _LONGEST:
        return False
    sentence_breaks = re.findall(r"[.?!](?= +[A-Z])|[。？！](?=.)", question)
    if len(sentence_breaks) > 1:
        return False
    has_open_quote = question.count('"') % 2 == 1
    if has_open_quote or _ABOUT_THE_TASK.search(question):
        return False
    if any(_repeats(question, other) for other in written):
        return False
    for listing in listings:
        if _names_the_tool(question, listing) or _echoes(question, listing.description):
            return False
    return True


def _repeats(question: str, other: str) -> bool:
    """Tell whether two questions are nearly the same, and have the same numbers."""
    if not _is_same_question(question, other):
        return False
    return re.findall(r"\d+", question) == re.findall(r"\d+", other)


def _names_the_tool(question: str, listing: Listing) -> bool:
    """Tell whether a question has the tool's name, or an argument's, as code spells it."""
    for argument in listing.parameters["properties"]:
        if "_" in argument and argument in question:
            return True
    if not is_meaningful(listing):
        return mentions(question, listing.name)
    if len(name_words(listing.name)) > 1:  # People do say "git commit", but not "git_commit".
        return listing.name.lower() in question.lower()
    # A name that is one everyday word, such as `search`, may be used as that word.
    name = re.escape(listing.name)
    return bool(re.search(rf"(?i)`{name}|\b{name}(\(| tool)", question))


def _echoes(question: str, description: str) -> bool:
    """Tell whether a question copies a run of words, or of Japanese letters, from a description."""
    if has_japanese(question):
        letters = fold(question)
        described = fold(description)
        for start in range(len(letters) - _ECHOED_JAPANESE + 1):
            if letters[start : start + _ECHOED_JAPANESE] in described:
                return True
        return False

    words = re.findall(r"\w+", question.lower())
    described = " ".join(re.findall(r"\w+", description.lower()))
    for start in range(len(words) - _ECHOED_WORDS + 1):
        phrase = " ".join(words[start : start + _ECHOED_WORDS])
        if phrase in described:
            return True
    return False


def _is_same_question(first: str, second: str) -> bool:
    return fuzz.ratio(fold(first), fold(second)) >= _SAME_QUESTION


def _words_of(listing: Listing) -> set[str]:
    text = " ".join([*name_words(listing.name), listing.description])
    return set(content_words(text))


class Twins:
    """Finds similar tools by the words that they share. A rarer word counts for more."""

    def __init__(self, listings: Sequence[Listing]) -> None:
        self._listings = listings
        self._words = {listing.tool.key: _words_of(listing) for listing in listings}
        tools_with_word: Counter[str] = Counter()
        for words in self._words.values():
            tools_with_word.update(words)

        common_from = max(3, len(listings) / 2)
        self._weights: dict[str, float] = {}
        self._common: set[str] = set()
        for word, count in tools_with_word.items():
            self._weights[word] = math.log(1 + len(listings) / count)
            if count >= common_from:
                self._common.add(word)

    def of(self, listing: Listing, least_likeness: float = _NEAR) -> list[Listing]:
        """Return the tools whose names and descriptions are most like this one's."""
        own = self._words[listing.tool.key]

        def likeness(other: Listing) -> float:
            theirs = self._words[other.tool.key]
            mean_weight = math.sqrt(self._weight(own) * self._weight(theirs))
            if not mean_weight:
                return 0
            return self._weight(own & theirs) / mean_weight

        # A tool that writes shares words with the one that shows its result, but not its requests.
        tool = listing.tool
        same_effect = [other for other in self._listings if other.tool.effect == tool.effect]
        others = [other for other in same_effect if other.tool is not tool]
        nearest = sorted(others, key=likeness, reverse=True)[:_MOST_TWINS]
        return [other for other in nearest if likeness(other) >= least_likeness]

    def also_fits(
        self, question: str, listing: Listing, written: Iterable[tuple[str, str]]
    ) -> str | None:
        """Return another tool for which this question could as well have been written.

        `written` has the other questions, each with its tool. No model is asked: one that could
        tell which tool fits would set aside the very confusions that an audit looks for.
        """
        key = listing.tool.key
        for other, tool in written:
            if tool != key and _is_same_question(question, other):
                return tool
        asked = set(content_words(question)) - self._common
        own = self._words[key]
        for twin in self.of(listing, least_likeness=_ALIKE):
            theirs = self._words[twin.tool.key]
            if own == theirs:
                return twin.tool.key
            words_for_own_tool = asked & (own - theirs)
            words_for_twin = asked & (theirs - own)
            if words_for_twin and not words_for_own_tool:
                return twin.tool.key
        return None

    def _weight(self, words: set[str]) -> float:
        return sum(self._weights[word] for word in words)
