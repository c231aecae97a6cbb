"""Splitting a description into sentences, for ablation."""

import re

_OPENERS = "{[(（「『"
_CLOSERS = "}])）」』"
_ABBREVIATION = re.compile(r"(?i)(?<![a-z])(?:e\.g|i\.e|vs|cf|no|vol|mr|mrs|dr|[a-z])\.$")


def split_sentences(text: str) -> list[str]:
    """Split into pieces that join to exactly `text`. Brackets and code stay whole."""
    pieces = []
    start = 0
    index = 0
    while index < len(text):
        index = _end_of_group(text, index)
        if _ends_sentence(text, index) and text[start:index].strip():
            # The space after a sentence stays with it.
            rest = text[index:].lstrip()
            index = len(text) - len(rest)
            pieces.append(text[start:index])
            start = index
    if start < len(text):
        pieces.append(text[start:])
    return pieces


def _end_of_group(text: str, index: int) -> int:
    """Return the index past the bracket or code span that opens here, or past one character."""
    if text[index] == "`":
        mark = "```" if text.startswith("```", index) else "`"
        end = text.find(mark, index + len(mark))
        if end < 0:
            return index + 1
        return end + len(mark)
    depth = 0
    for end in range(index, len(text)):
        if text[end] in _OPENERS:
            depth += 1
        elif text[end] in _CLOSERS:
            depth -= 1
        if depth <= 0:
            return end + 1
    return index + 1


def _ends_sentence(text: str, end: int) -> bool:
    before = text[:end]
    after = text[end:]
    last = before[-1]
    if last in "。！？．":
        return True
    if last in ".!?":
        if not after[:1].isspace():
            return False
        return not _ABBREVIATION.search(before[-6:])
    if last in "}`" and re.match(r" [A-Z][a-z]* ", after):
        return True
    if last != "\n":
        return False
    # A line ends a sentence, unless it is merely wrapped or introduces an example.
    leads_on = before.rstrip().endswith((":", "：", ",", "、"))
    next_line_continues = re.match(r"\s*[a-z{`]", after)
    return not (leads_on or next_line_continues)
