"""A completion, divided at its keywords."""

import re
from collections.abc import Iterator

from react_agent.engines.react.keywords import scan

_FENCE_LINE = re.compile(r"^ {0,4}```\w{0,12} {0,4}$", re.MULTILINE)


class Sections:
    """A text with its keywords. A keyword is named by its index, and its value runs to the next."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.keywords = list(scan(text))

    def kind(self, index: int) -> str | None:
        """Return a keyword's kind, or None past the last keyword."""
        if index >= len(self.keywords):
            return None
        return self.keywords[index].kind

    def is_input(self, index: int) -> bool:
        return self.kind(index) in ("input", "bare_input")

    def step_kinds(self) -> dict[int, str]:
        """Return the kind of each action, answer and observation, by its index.

        The short forms `Tool:` and `Answer:` count only with no `Action:` or `Final Answer:`.
        """
        has_full_keyword = any(keyword.kind in ("action", "final") for keyword in self.keywords)
        kinds = {}
        for index, keyword in enumerate(self.keywords):
            if keyword.kind in ("action", "final", "observation"):
                kinds[index] = keyword.kind
            elif keyword.kind in ("bare_action", "bare_final") and not has_full_keyword:
                kinds[index] = keyword.kind.removeprefix("bare_")
        return kinds

    def value(self, index: int) -> str:
        """Return the text between a keyword and the next."""
        keyword = self.keywords[index]
        end = len(self.text)
        if index + 1 < len(self.keywords):
            end = self.keywords[index + 1].start
        value = self.text[keyword.end : end]
        if keyword.is_bold_line:
            return value.replace("**", "", 1)
        return value

    def long_value(self, index: int) -> tuple[str, int]:
        """Return a value that runs over words such as `Input:`, and its last keyword's index."""
        last = index
        while self.kind(last + 1) in ("bare_input", "bare_action", "bare_final"):
            last += 1
        start = self.keywords[index].end
        last_value_start = self.keywords[last].end
        return self.text[start:last_value_start] + self.value(last), last

    def unfenced_after(self, index: int) -> Iterator[int]:
        """Yield the index of each later keyword, except those inside a code fence."""
        in_fence = False
        scanned_to = self.keywords[index].end
        for later in range(index + 1, len(self.keywords)):
            start = self.keywords[later].start
            fences = self.text.count("```", scanned_to, start)
            if fences % 2 == 1:
                in_fence = not in_fence
            scanned_to = start
            if not in_fence:
                yield later

    def thought_before(self, end: int) -> str:
        """Return the text before a place, without an opening `Thought:` or an echoed question."""
        earlier = [keyword for keyword in self.keywords if keyword.start < end]
        labels = [keyword for keyword in earlier if keyword.kind == "thought"]
        start = 0
        if labels:
            label = labels[0]
            echoes_question = any(keyword.kind == "question" for keyword in earlier)
            opens_the_text = not self.text[: label.start].strip(" \n`")
            if echoes_question or opens_the_text:
                start = label.end
        return _FENCE_LINE.sub("", self.text[start:end]).strip()
