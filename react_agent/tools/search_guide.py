"""Guidance for the search tool: it takes a span of the question, and shows few, short hits."""

import re
from typing import NamedTuple

from react_agent.books import isbn as isbns
from react_agent.search.ranking import keywords
from react_agent.support.text import KANJI, clip, fold, mentions, one_line, overlap, quotations
from react_agent.tools.tool import Evidence

AFTER_TITLE = " :: "

_SHOWN = 3
_LABEL_LENGTH = 30
_MAX_UNITS = 40
_MAX_SPAN = 100
_WORD = r"[^\W_ぁ-ヿ" + KANJI + r"](?:[^\Wぁ-ヿ" + KANJI + r"]|['’&+#.:%/-](?=\w)|[+#])*"
# Japanese has no spaces: a name can end where the script changes, or before a particle.
_PARTICLES = "のをはがにとでもっ"
_UNIT = re.compile(rf"{_WORD}|[{KANJI}]+|[ァ-ヺー・]+|[ぁ-ゖ](?:(?![{_PARTICLES}])[ぁ-ゖー])*")
_INSIDE_WORD = re.compile(rf"(?<=[ぁ-ゖ])(?<![{_PARTICLES}て])")
_INSIDE_NAME = re.compile(r" [A-Z][a-z]+ ((of|the|and|a|an|in|on|to|for) )*$")
_PHRASE_END = re.compile(r"\.\.\.|…|[。/|｜;]|\. | - | ::? |[(（]?(?i:isbn)")


class Lead(NamedTuple):
    """An ISBN that a search showed, and how surely the text beside it names the book sought."""

    strength: float  # 1 or more when it does; below that, mere likeness
    isbn: str
    line: str  # in short; read again, it gives a lead of the same strength


def inputs(evidence: Evidence) -> list[str]:
    if any(isbns.sightings(evidence.question)):
        return []
    searches = [step for step in evidence.steps if step.tool_key == "search"]
    if not searches:
        return [] if evidence.books else quotations(evidence.question) or _spans(evidence.question)
    first, *later = searches
    if later or first.outcome == "unavailable" or isbns.find(first.observation or ""):
        return []
    return [f"{first.input} ISBN"]


def shorten(query: str, observation: str) -> str:
    """The likeliest ISBNs first, each beside its title. Reading is most of a small model's time."""
    found = leads(query, observation)
    likely = [lead for lead in found if lead.strength >= 0.5]
    lines = [lead.line for lead in (likely or found)[:_SHOWN]]
    return "\n".join(
        lines or [clip(line, 2 * _LABEL_LENGTH) for line in observation.split("\n")[:_SHOWN]]
    )


def leads(query: str, observation: str) -> list[Lead]:
    sought = subject(query)
    best: dict[str, Lead] = {}
    for line in observation.split("\n"):
        title, _, snippet = line.partition(AFTER_TITLE)
        previous_end = 0
        for isbn, start, end in isbns.sightings(line):
            if isbn:
                lead = _lead(sought, isbn, title, line[previous_end:start], snippet)
                best[isbn] = max(lead, best.get(isbn, lead))
                previous_end = end
    return sorted(best.values(), key=lambda lead: -lead.strength)


def subject(query: str) -> str:
    """The name in a query."""
    words = keywords(query)
    plain = one_line(query).removesuffix(" ISBN")
    # An English title keeps its small words.
    return plain if plain.isascii() else " ".join(words)


def _lead(sought: str, isbn: str, title: str, before: str, snippet: str) -> Lead:
    name = " ".join(keywords(sought))

    def says(text: str) -> bool:
        return mentions(text, sought) or mentions(text, name)

    def lead(strength: float, label: str, after: str = "") -> Lead:
        return Lead(strength, isbn, f"{label}{AFTER_TITLE}ISBN {isbn}{after}")

    heading = clip(title, _LABEL_LENGTH)
    phrases = [*_PHRASE_END.split(f"{title}|{before}"), title, before]
    # The less else a phrase holds, the likelier it is a title and no passing mention.
    if phrase := min(filter(says, phrases), key=lambda text: len(fold(text)), default="").strip():
        closeness = min(len(fold(sought)) / max(len(fold(phrase)), 1), 1)
        if len(phrase) > len(sought) + _LABEL_LENGTH:
            return lead(2, f"{heading} ({sought})")
        return lead(2 + closeness, heading if phrase in heading else f"{heading} | {phrase}")
    if says(snippet):
        return lead(1, heading, f" ({sought})")
    return lead(0.9 * overlap(sought, f"{title} {before}"), heading)


def _spans(question: str) -> list[str]:
    text = one_line(question)
    units = list(_UNIT.finditer(text))[:_MAX_UNITS]
    # Where capitals mark a name, a span takes the whole of it.
    capital = [unit[0][0].isupper() or unit[0][0].isdigit() for unit in units]
    starts = [at for at, unit in enumerate(units) if not _INSIDE_WORD.match(text, unit.start())]
    ends = [at for at, unit in enumerate(units) if unit[0] not in _PARTICLES]
    if text.isascii() and any(capital[1:]):
        before = [text[units[0].end() : unit.start()] for unit in units]
        starts = [at for at in starts if capital[at] and not _INSIDE_NAME.search(before[at])]
        ends = [at for at in ends if capital[at] and not any(capital[at + 1 : at + 2])]
    spans = (
        text[units[start].start() : units[end].end()]
        for start in starts
        for end in ends
        if start <= end
    )
    return [span for span in dict.fromkeys(spans) if 1 < len(span) <= _MAX_SPAN] or [
        text[:_MAX_SPAN]
    ]
