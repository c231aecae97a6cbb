"""Splitting a description into sentences, for ablation."""

import re

_OPENERS, _CLOSERS = "{[(（「『", "}])）」』"
_ABBREVIATION = re.compile(r"(?i)(?<![a-z])(?:e\.g|i\.e|vs|cf|no|vol|mr|mrs|dr|[a-z])\.$")


def split_sentences(text: str) -> list[str]:
    """Split into pieces that join to exactly `text`. Brackets and code stay whole."""
    pieces, start, index = [], 0, 0
    while index < len(text):
        index = _end_of_group(text, index)
        if _ends_sentence(text, index) and text[start:index].strip():
            index += len(text[index:]) - len(text[index:].lstrip())
            pieces.append(text[start:index])
            start = index
    return [*pieces, text[start:]] if text[start:] else pieces


def _end_of_group(text: str, index: int) -> int:
    """Return the index past the bracket or code span that opens here, or past one character."""
    if text[index] == "`":
        mark = "```" if text.startswith("```", index) else "`"
        end = text.find(mark, index + len(mark))
        return end + len(mark) if end >= 0 else index + 1
    depth = 0
    for end in range(index, len(text)):
        depth += (text[end] in _OPENERS) - (text[end] in _CLOSERS)
        if depth <= 0:
            return end + 1
    return index + 1


def _ends_sentence(text: str, end: int) -> bool:
    before, after = text[:end], text[end:]
    if before[-1] in "。！？．":
        return True
    if before[-1] in ".!?":
        return after[:1].isspace() and not _ABBREVIATION.search(before[-6:])
    if before[-1] in "}`" and re.match(r" [A-Z][a-z]* ", after):
        return True
    # A line ends a sentence, unless it is merely wrapped or introduces an example.
    continues = before.rstrip().endswith((":", "：", ",", "、")) or re.match(r"\s*[a-z{`]", after)
    return before[-1] == "\n" and not continues
