"""Telling which written questions would test nothing, or would fit two similar tools."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from rapidfuzz import fuzz

from react_agent.prompting.listing import Listing
from react_agent.support.text import content_words, fold, has_japanese, mentions, name_words

_SHORTEST, _LONGEST = 6, 180  # The embedded model's grammar cuts a longer line off.
_ECHOED_WORDS = 5
_ECHOED_JAPANESE = 12
_ABOUT_THE_TASK = re.compile(
    r"(?i)^(?:note|here (?:are|is)|sure|request|example)\b.*:|:$|^[{<]|^```"
    r"|\b(?:the|this) (?:tool|function)\b"
    r"|\b(?:the )?user (?:asks|wants|would)|以下は"
)
_EMPTY_WORDS = {"tool", "func", "function", "api", "call", "run", "handler", "action", "operation"}
_MOST_TWINS = 2
_ALIKE, _NEAR = 0.15, 0.4  # These are likenesses out of 1.
_SAME_QUESTION = 85  # This is a similarity out of 100.


def is_meaningful(listing: Listing) -> bool:
    """Tell a name such as `git_log` or `getWeather` from one such as `alpha` or `tool_3`."""
    words = {word for word in name_words(listing.name) if len(word) > 2} - _EMPTY_WORDS
    in_description = set(content_words(" ".join(words))) & set(content_words(listing.description))
    return len(words) > 1 or bool(in_description)


def is_usable(question: str, listings: Sequence[Listing], written: Sequence[str]) -> bool:
    """Refuse a question that rambles, repeats another, names a tool or echoes a description."""
    sentences = re.findall(r"[.?!](?= +[A-Z])|[。？！](?=.)", question)
    if not _SHORTEST <= len(question) <= _LONGEST or len(sentences) > 1:
        return False
    if _ABOUT_THE_TASK.search(question) or question.count('"') % 2:
        return False
    alike = (other for other in written if _is_same_question(question, other))
    if any(re.findall(r"\d+", question) == re.findall(r"\d+", other) for other in alike):
        return False
    return not any(_names(question, t) or _echoes(question, t.description) for t in listings)


def _names(question: str, listing: Listing) -> bool:
    if any("_" in name and name in question for name in listing.parameters["properties"]):
        return True
    if not is_meaningful(listing):
        return mentions(question, listing.name)
    if len(name_words(listing.name)) > 1:  # People do say "git commit", but not "git_commit".
        return listing.name.lower() in question.lower()
    # A name that is one everyday word, such as `search`, may be used as that word.
    name = re.escape(listing.name)
    return bool(re.search(rf"(?i)`{name}|\b{name}(\(| tool)", question))


def _echoes(question: str, description: str) -> bool:
    if has_japanese(question):
        letters, described = fold(question), fold(description)
        starts = range(len(letters) - _ECHOED_JAPANESE + 1)
        return any(letters[start : start + _ECHOED_JAPANESE] in described for start in starts)
    words = re.findall(r"\w+", question.lower())
    text = " ".join(re.findall(r"\w+", description.lower()))
    starts = range(len(words) - _ECHOED_WORDS + 1)
    return any(" ".join(words[start : start + _ECHOED_WORDS]) in text for start in starts)


def _is_same_question(first: str, second: str) -> bool:
    return fuzz.ratio(fold(first), fold(second)) >= _SAME_QUESTION


class Twins:
    def __init__(self, listings: Sequence[Listing]) -> None:
        self._listings = listings
        self._words = {
            each.tool.key: set(content_words(" ".join([*name_words(each.name), each.description])))
            for each in listings
        }
        tools_with = Counter(word for words in self._words.values() for word in words)
        self._weights = {word: math.log(1 + len(listings) / n) for word, n in tools_with.items()}
        self._common = {word for word, n in tools_with.items() if n >= max(3, len(listings) / 2)}

    def of(self, listing: Listing, least_likeness: float = _NEAR) -> list[Listing]:
        """Return the tools whose names and descriptions are most like this one's."""
        own = self._words[listing.tool.key]

        def likeness(other: Listing) -> float:
            theirs = self._words[other.tool.key]
            both = math.sqrt(self._weight(own) * self._weight(theirs))
            return self._weight(own & theirs) / both if both else 0

        # A tool that writes shares words with the one that shows its result, but not its requests.
        tool = listing.tool
        others = (o for o in self._listings if o.tool is not tool and o.tool.effect == tool.effect)
        nearest = sorted(others, key=likeness, reverse=True)[:_MOST_TWINS]
        return [other for other in nearest if likeness(other) >= least_likeness]

    def also_fits(
        self, question: str, listing: Listing, written: Iterable[tuple[str, str]]
    ) -> str | None:
        """Return another tool for which this question could as well have been written.

        `written` has the other questions, each with its tool. No model is asked: one that could
        tell which tool fits would set aside the very confusions that an audit looks for.
        """
        key, asked = listing.tool.key, set(content_words(question)) - self._common
        for other, tool in written:
            if tool != key and _is_same_question(question, other):
                return tool
        own = self._words[key]
        for twin in (twin.tool.key for twin in self.of(listing, _ALIKE)):
            theirs = self._words[twin]
            # It has words that set the twin apart, and none that set its own tool apart.
            if not asked & (own - theirs) and (asked & (theirs - own) or own == theirs):
                return twin
        return None

    def _weight(self, words: set[str]) -> float:
        return sum(self._weights[word] for word in words)
