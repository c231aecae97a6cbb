"""Removing the <think> block with which a reasoning model begins its reply."""

import re
from collections.abc import Callable

_TAG = "think|thinking|reasoning|thought"
_OPENING = re.compile(rf"<(?:{_TAG})>", re.IGNORECASE)
_CLOSING = re.compile(rf"</(?:{_TAG})>", re.IGNORECASE)
_MAX_BLOCKS = 10


def without_thinking(text: str, has_begun: Callable[[str], object] = str.strip) -> str | None:
    """Return what follows the thinking, or None if the thinking never ends.

    `has_begun` tells whether the text before a tag is already the reply. The tag is then ordinary
    text, as in an answer about HTML.
    """
    for _ in range(_MAX_BLOCKS):
        closing = _CLOSING.search(text)
        if opening := _OPENING.search(text, 0, closing.start() if closing else len(text)):
            if has_begun(text[: opening.start()]):
                return text
            if not closing:
                return None
        # Some servers put the opening tag in the prompt, so a closing tag that ends a line counts.
        elif not closing or text[closing.end() : closing.end() + 1] not in ("\n", ""):
            return text
        text = text[closing.end() :]
    return None
