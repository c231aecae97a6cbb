"""Reading a completion, in one pass over its lines. Where the meaning is unclear, it says so."""

import json
import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from react_agent.core.calls import Fault, FinalAnswer
from react_agent.core.run import TRUNCATED
from react_agent.engines.react import action_text, keywords
from react_agent.engines.react.keywords import Keyword
from react_agent.models.messages import without_thinking
from react_agent.support.text import as_text, clip

MAX_LENGTH = 100_000
MAX_LINES = 1000

_END_OF_TURN = re.compile(r"<[|｜][\w▁ ]{1,30}[|｜]>|</?s>|<end_of_turn>|<eos>")
_BLOB = re.compile(
    r'^[ ]{0,8}(?:<tool_call>)?(\{)\s{0,20}"(?:action|action_input|thought|tool|name)"',
    re.MULTILINE,
)
_INPUT_KEYS = ("action_input", "tool_input", "input", "arguments")
_FENCE_LINE = re.compile(r"^ {0,4}```\w{0,12} {0,4}$", re.MULTILINE)


class Action(NamedTuple):
    """A tool's name and input, as the model wrote them."""

    thought: str
    tool: str
    input: str


Parsed = Action | FinalAnswer | Fault


def parse(
    completion: str,
    tools: Sequence[str],
    *,
    truncated: bool = False,
    take_long_text: Collection[str] = (),
) -> Parsed:
    """Read one step. The tools in `take_long_text` get all the text up to the next keyword."""
    text = without_thinking(completion, _has_begun)
    if text is None:
        return Fault("", TRUNCATED)
    truncated = truncated or len(text) > MAX_LENGTH
    text = keywords.plain_line_breaks(text[:MAX_LENGTH]).rstrip()
    if end := _end_of_turn(text):
        text, truncated = text[: end.start()], False
    if not text.strip():
        return Fault("", TRUNCATED if truncated else "empty")
    reading = _Reader(text, tools, take_long_text, truncated).read()
    if isinstance(reading, Fault) and reading.kind == "unreadable":
        is_tool = partial(action_text.tool_named, tools=tools)
        broken = keywords.break_before_keywords(text, is_tool)
        reading = _Reader(broken, tools, take_long_text, truncated).read()
    return reading._replace(kind=TRUNCATED) if truncated and isinstance(reading, Fault) else reading


def _has_begun(text: str) -> bool:
    return any(word.kind in ("action", "final") for word in keywords.scan(text[:MAX_LENGTH]))


class _Reader:
    """Reads one completion, line by line."""

    def __init__(
        self, text: str, tools: Sequence[str], take_long_text: Collection[str], truncated: bool
    ) -> None:
        self._take_long_text = take_long_text
        lines = text.split("\n", MAX_LINES)
        self._text, self._tools = "\n".join(lines[:MAX_LINES]), tools
        self._truncated = truncated or len(lines) > MAX_LINES
        self._words = list(keywords.scan(self._text))
        self._thought = ""

    def read(self) -> Parsed:
        kinds = {word.kind for word in self._words}
        blob = _BLOB.search(self._text)
        declined = False
        for at, word in enumerate(self._words):
            kind = word.kind
            if kind in ("bare_action", "bare_final") and not kinds & {"action", "final"}:
                kind = kind.removeprefix("bare_")
            if kind not in ("action", "final", "observation"):
                continue
            if blob and blob.start() < word.start and not declined:
                break
            if not declined:
                self._thought = self._thought_before(word.start)
            if kind == "final":
                return self._answer(at)
            if kind == "observation" and not (declined and action_text.is_nothing(self._value(at))):
                # What follows may rest on a result that no tool gave.
                return Fault(self._thought, "unreadable")
            if kind == "action" and (reading := self._action(at)):
                return reading
            declined = True
        if blob and not declined:
            self._thought = self._thought_before(blob.start())
            return self._blob(self._text[blob.start(1) :])
        thought = self._thought if declined else self._thought_before(len(self._text))
        return Fault(thought, "unreadable")

    def _action(self, at: int) -> Parsed | None:
        """Read an action. Return None if the model says that it takes none."""
        value = self._value(at).strip()
        if (unfenced := action_text.unfence(value)).startswith("{"):
            return self._blob(unfenced)
        name, inline_at = keywords.split_inline_input(value.partition("\n")[0])
        has_input_line = self._kind(at + 1) in ("input", "bare_input")
        last = at + has_input_line
        given = self._value(last) if has_input_line else value[inline_at:] if inline_at else None
        if action_text.is_nothing(name) and name.strip() not in self._tools:
            return None
        if self._is_final(name) and self._kind(at + 1) == "final":
            return None
        if self._is_final(name) and has_input_line:
            return self._answer(last)
        if self._is_final("finish") and (answer := action_text.finish_with(value)) is not None:
            if self._truncated and not self._kind(at + 1):
                return Fault(self._thought, TRUNCATED)
            return self._final(answer)
        tool = action_text.tool_named(name, self._tools)
        if not tool and (call := action_text.split_call(name if given else value, self._tools)):
            tool, given = call[0], given or call[1]
        if not tool:
            return Fault(self._thought, "unknown_tool", clip(name.strip(), 80))
        if takes_long_text := has_input_line and tool in self._take_long_text:
            given, last = self._long_value(last)
        given = keywords.before_inline_observation(given or "")
        argument = action_text.read_input(given, all_paragraphs=takes_long_text)
        if argument is None or (self._truncated and not self._kind(last + 1)):
            return Fault(self._thought, TRUNCATED)
        return self._call(tool, argument)

    def _answer(self, at: int) -> Parsed:
        start, end, scanned, in_fence = self._words[at].end, None, self._words[at].end, False
        for later in range(at + 1, len(self._words)):
            word = self._words[later]
            in_fence ^= self._text.count("```", scanned, word.start) % 2 == 1
            scanned = word.start
            if in_fence:
                continue
            is_other = self._value(later).strip() != self._text[start : word.start].strip()
            if word.kind == "final" and is_other:
                return Fault(self._thought, "unreadable")  # There is no telling which answer holds.
            if self._resumes_loop(later):
                end = word.start
                break
        if self._truncated and end is None:
            return Fault(self._thought, TRUNCATED)
        text, before = self._text[start:end], self._text[:start]
        answer = action_text.read_answer(text, before, self._words[at].is_bold_line)
        return self._final(action_text.with_tables_of(self._thought, answer))

    def _resumes_loop(self, at: int) -> bool:
        """Tell whether a keyword ends the answer. There, `Action: 12` may be part of a list."""
        following = self._kind(at + 1)
        match self._words[at].kind:
            case "thought" | "final":
                return True
            case "question":
                return following != "bare_final"
            case "action":
                name = self._value(at).strip()
                is_tool = action_text.tool_named(name, self._tools)
                return bool(is_tool or following == "input" or action_text.is_nothing(name))
            case "observation":
                return following in ("thought", "final", "question") or not self._value(at).strip()
        return False

    def _blob(self, text: str) -> Parsed:
        try:
            blob, _ = json.JSONDecoder(strict=False).raw_decode(text)
        except (ValueError, RecursionError):
            return Fault(self._thought, "unreadable")
        name = str(blob.get("action") or blob.get("tool") or blob.get("name") or "")
        given = next((blob[key] for key in _INPUT_KEYS if key in blob), None)
        argument = as_text(given).strip() if given is not None else ""
        if self._is_final(name):
            return self._final(argument)
        if not (tool := action_text.tool_named(name, self._tools)):
            return Fault(self._thought, "unknown_tool" if name else "unreadable", clip(name, 80))
        return self._call(tool, argument)

    def _is_final(self, name: str) -> bool:
        """Tell whether an action's name stands for the answer. A real tool of that name wins."""
        return action_text.is_final(name) and not action_text.tool_named(name, self._tools)

    def _call(self, tool: str, argument: str) -> Parsed:
        if not argument:
            return Fault(self._thought, "missing_input", tool)
        return Action(self._thought, tool, argument)

    def _final(self, answer: str) -> Parsed:
        return FinalAnswer(self._thought, answer) if answer else Fault(self._thought, "empty")

    def _kind(self, at: int) -> str | None:
        return self._words[at].kind if at < len(self._words) else None

    def _value(self, at: int) -> str:
        following: list[Keyword] = self._words[at + 1 : at + 2]
        word = self._words[at]
        value = self._text[word.end : following[0].start if following else None]
        return value.replace("**", "", 1) if word.is_bold_line else value

    def _long_value(self, index: int) -> tuple[str, int]:
        """Return a value that runs over words such as `Input:`, and its last keyword's index."""
        last = index
        while (self._kind(last + 1) or "").startswith("bare_"):
            last += 1
        if last == index:
            return self._value(index), last
        return self._text[self._words[index].end : self._words[last].end] + self._value(last), last

    def _thought_before(self, end: int) -> str:
        labels = [word for word in self._words if word.kind == "thought" and word.start < end]
        echoes_question = any(word.kind == "question" and word.start < end for word in self._words)
        opens = labels and (echoes_question or not self._text[: labels[0].start].strip(" \n`"))
        start = labels[0].end if opens else 0
        return _FENCE_LINE.sub("", self._text[start:end]).strip()


def _end_of_turn(text: str) -> re.Match[str] | None:
    """Find a model's own end token. A `</s>` that closes an `<s>` is HTML, and is text."""
    open_tags = 0
    for token in _END_OF_TURN.finditer(text, 1):
        if token[0] == "<s>":
            open_tags += 1
        elif token[0] == "</s>" and open_tags:
            open_tags -= 1
        else:
            return token
    return None
