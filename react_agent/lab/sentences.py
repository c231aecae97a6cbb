"""Splitting a description into sentences, for ablation."""

import re

_OPENERS, _CLOSERS = "{[(（「『", "}])）」』"
_ABBREVIATION = re.compile(r"(?i)(?<![a-z])(?:e\.g|i\.e|vs|cf|no|vol|mr|mrs|dr|[a-z])\.$")


def split_sentences(text: str) -> list[str]:
    """Pieces that join to exactly `text`. Brackets and code are never split, nor left alone."""
    pieces, start, at = [], 0, 0
    while at < len(text):
        at = _end_of_group(text, at)
        if _ends_sentence(text, at) and text[start:at].strip():
            at += len(text[at:]) - len(text[at:].lstrip())
            pieces.append(text[start:at])
            start = at
    return [*pieces, text[start:]] if text[start:] else pieces


def _end_of_group(text: str, at: int) -> int:
    """Past the bracket or code span that opens at `at`, or else past one character."""
    if text[at] == "`":
        mark = "```" if text.startswith("```", at) else "`"
        end = text.find(mark, at + len(mark))
        return end + len(mark) if end >= 0 else at + 1
    depth = 0
    for end in range(at, len(text)):
        depth += (text[end] in _OPENERS) - (text[end] in _CLOSERS)
        if depth <= 0:
            return end + 1
    return at + 1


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
