"""Reading a completion, in one pass over its lines. Where the meaning is unclear, it says so."""

import json
import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

from react_agent.core.calls import Fault, FinalAnswer
from react_agent.core.run import TRUNCATED
from react_agent.engines.react import action_text, keywords
from react_agent.engines.react.sections import Sections
from react_agent.models.messages import without_thinking
from react_agent.support.text import as_text, clip

MAX_LENGTH = 100_000
MAX_LINES = 1000

_END_OF_TURN = re.compile(r"<[|｜][\w▁ ]{1,30}[|｜]>|</?s>|<end_of_turn>|<eos>")
_JSON_ACTION = re.compile(
    r'^[ ]{0,8}(?:<tool_call>)?(\{)\s{0,20}"(?:action|action_input|thought|tool|name)"',
    re.MULTILINE,
)
_NAME_KEYS = ("action", "tool", "name")
_INPUT_KEYS = ("action_input", "tool_input", "input", "arguments")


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
    if text is None:  # The model's thinking never ended.
        return Fault(thought="", kind=TRUNCATED)
    if len(text) > MAX_LENGTH:
        truncated = True
    text = keywords.plain_line_breaks(text[:MAX_LENGTH]).rstrip()
    if end_token := _end_of_turn(text):
        text = text[: end_token.start()]
        truncated = False  # The reply was complete, and only what followed it was cut off.
    if not text.strip():
        kind = TRUNCATED if truncated else "empty"
        return Fault(thought="", kind=kind)

    parsed = _Reader(text, tools, take_long_text, truncated=truncated).read()
    if isinstance(parsed, Fault) and parsed.kind == "unreadable":
        # Try again, in case a keyword stands in the middle of a line.
        is_tool = partial(action_text.tool_named, tools=tools)
        text = keywords.break_before_keywords(text, is_tool)
        parsed = _Reader(text, tools, take_long_text, truncated=truncated).read()
    if truncated and isinstance(parsed, Fault):
        return parsed._replace(kind=TRUNCATED)
    return parsed


def _has_begun(text: str) -> bool:
    """Tell whether the text already holds an action or an answer."""
    found = keywords.scan(text[:MAX_LENGTH])
    return any(keyword.kind in ("action", "final") for keyword in found)


class _Reader:
    """Reads one completion, keyword by keyword. An `index` is that of a keyword."""

    def __init__(
        self, text: str, tools: Sequence[str], take_long_text: Collection[str], *, truncated: bool
    ) -> None:
        lines = text.split("\n", MAX_LINES)
        self._sections = Sections("\n".join(lines[:MAX_LINES]))
        self._tools = tools
        self._take_long_text = take_long_text
        self._truncated = truncated or len(lines) > MAX_LINES
        self._thought = ""

    def read(self) -> Parsed:
        """Read the first action or answer, whether it is written with keywords or as JSON."""
        sections = self._sections
        kinds = sections.step_kinds()
        first = min(kinds, default=None)
        start = len(sections.text) if first is None else sections.keywords[first].start

        json_action = _JSON_ACTION.search(sections.text)
        if json_action and json_action.start() < start:
            self._thought = sections.thought_before(json_action.start())
            return self._read_json(sections.text[json_action.start(1) :])

        self._thought = sections.thought_before(start)
        for index, kind in kinds.items():
            if kind == "final":
                return self._read_answer(index)
            if kind == "observation":
                # The model wrote this itself. Only `Action: None`, `Observation: None` is harmless.
                if index == first or not action_text.is_nothing(sections.value(index)):
                    break  # What follows may rest on a result that no tool gave.
            elif parsed := self._read_action(index):
                return parsed
        return self._fault("unreadable")

    def _read_action(self, index: int) -> Parsed | None:
        """Read an action. Return None if the model says that it takes none."""
        sections = self._sections
        value = sections.value(index).strip()
        unfenced = action_text.unfence(value)
        if unfenced.startswith("{"):
            return self._read_json(unfenced)

        first_line = value.partition("\n")[0]
        name, input_start = keywords.split_inline_input(first_line)
        if action_text.is_nothing(name) and name.strip() not in self._tools:
            return None
        if self._means_answer(name):  # `Action: Final Answer`, with the answer on a later line.
            if sections.kind(index + 1) == "final":
                return None
            if sections.is_input(index + 1):
                return self._read_answer(index + 1)
        has_no_finish_tool = self._means_answer("finish")
        if has_no_finish_tool:  # `Finish[x]` is then the answer x.
            answer = action_text.finish_with(value)
            if answer is not None:
                return self._fault(TRUNCATED) if self._is_cut_off(index) else self._answer(answer)

        inline_input = value[input_start:] if input_start else ""
        return self._read_tool_call(index, name, inline_input)

    def _read_tool_call(self, index: int, name: str, inline_input: str) -> Parsed:
        """Read an action as a call. Its input may have a line of its own, or follow the name."""
        sections = self._sections
        has_input_line = sections.is_input(index + 1)
        last = index + 1 if has_input_line else index  # The last keyword of this action.
        given = sections.value(last) if has_input_line else inline_input

        tool = action_text.tool_named(name, self._tools)
        if not tool:  # It may be written as a call: `search("x")`.
            written_call = name if given else sections.value(index).strip()
            call = action_text.split_call(written_call, self._tools)
            if not call:
                return self._fault("unknown_tool", detail=clip(name.strip(), 80))
            tool, input_in_brackets = call
            given = given or input_in_brackets

        takes_long_text = has_input_line and tool in self._take_long_text
        if takes_long_text:
            given, last = sections.long_value(last)
        given = keywords.before_inline_observation(given)
        tool_input = action_text.read_input(given, all_paragraphs=takes_long_text)
        if tool_input is None or self._is_cut_off(last):
            return self._fault(TRUNCATED)
        return self._action(tool, tool_input)

    def _read_answer(self, index: int) -> Parsed:
        """Read the answer after a keyword, up to where the model goes on with the loop."""
        sections = self._sections
        keyword = sections.keywords[index]
        start = keyword.end
        end = None
        for later in sections.unfenced_after(index):
            later_start = sections.keywords[later].start
            if sections.kind(later) == "final":
                first_answer = sections.text[start:later_start].strip()
                if sections.value(later).strip() != first_answer:
                    return self._fault("unreadable")  # There is no telling which answer holds.
            if self._resumes_loop(later):
                end = later_start
                break
        if self._truncated and end is None:
            return self._fault(TRUNCATED)

        value = sections.text[start:end]
        before = sections.text[:start]
        answer = action_text.read_answer(value, before, is_bold_line=keyword.is_bold_line)
        return self._answer(action_text.with_tables_of(self._thought, answer))

    def _resumes_loop(self, index: int) -> bool:
        """Tell whether a keyword after the answer's start begins another step, and so ends it.

        It may instead be the answer's own text, as `Action: 12` is in a list of film genres.
        """
        sections = self._sections
        following = sections.kind(index + 1)
        match sections.kind(index):
            case "thought" | "final":
                return True
            case "question":
                # `Question:` and then `Answer:` is a quiz or an FAQ within the answer.
                return following != "bare_final"
            case "action":
                name = sections.value(index).strip()
                if action_text.tool_named(name, self._tools):
                    return True
                return following == "input" or action_text.is_nothing(name)
            case "observation":
                is_empty = not sections.value(index).strip()
                return is_empty or following in ("thought", "final", "question")
        return False

    def _read_json(self, text: str) -> Parsed:
        """Read an action or an answer from the JSON object that opens the text."""
        try:
            step, _end = json.JSONDecoder(strict=False).raw_decode(text)
        except (ValueError, RecursionError):
            return self._fault("unreadable")
        name = _name_in(step)
        tool_input = _input_in(step)
        if self._means_answer(name):
            return self._answer(tool_input)
        if tool := action_text.tool_named(name, self._tools):
            return self._action(tool, tool_input)
        if not name:
            return self._fault("unreadable")
        return self._fault("unknown_tool", detail=clip(name, 80))

    def _means_answer(self, name: str) -> bool:
        """Tell whether an action's name stands for the answer. A real tool of that name wins."""
        return action_text.is_final(name) and not action_text.tool_named(name, self._tools)

    def _is_cut_off(self, index: int) -> bool:
        """Tell whether the completion was truncated within this keyword's value."""
        return self._truncated and self._sections.kind(index + 1) is None

    def _action(self, tool: str, tool_input: str) -> Parsed:
        if not tool_input:
            return self._fault("missing_input", detail=tool)
        return Action(self._thought, tool, tool_input)

    def _answer(self, answer: str) -> Parsed:
        if not answer:
            return self._fault("empty")
        return FinalAnswer(self._thought, answer)

    def _fault(self, kind: str, detail: str = "") -> Fault:
        return Fault(self._thought, kind, detail)


def _name_in(step: dict[str, Any]) -> str:
    """Return the tool's name in a step that is written as JSON."""
    for key in _NAME_KEYS:
        if name := step.get(key):
            return str(name)
    return ""


def _input_in(step: dict[str, Any]) -> str:
    """Return the tool's input in a step that is written as JSON."""
    for key in _INPUT_KEYS:
        if key in step:
            given = step[key]
            return "" if given is None else as_text(given).strip()
    return ""


def _end_of_turn(text: str) -> re.Match[str] | None:
    """Find a model's own end token. A `</s>` that closes an `<s>` is HTML, and is text."""
    open_tags = 0
    for token in _END_OF_TURN.finditer(text, 1):  # A token at index 0 opens the turn.
        if token[0] == "<s>":
            open_tags += 1
        elif token[0] == "</s>" and open_tags:
            open_tags -= 1
        else:
            return token
    return None
