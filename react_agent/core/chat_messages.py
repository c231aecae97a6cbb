"""Earlier turns that come as chat messages: OpenAI's dicts, or LangChain's objects and dumps."""

from collections.abc import Callable, Mapping
from typing import Any

from react_agent.core.run import Step, Turn
from react_agent.support.errors import UsageError
from react_agent.support.text import as_text, json_or_text, map_strings, without_escapes

HISTORY_FORMS = (
    "history must be a list of earlier Runs, of (question, answer) pairs, of LangChain "
    'messages, or of dicts such as {"role": "user", "content": "…"}.'
)
ROLES = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "AIMessageChunk": "assistant",
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "tool",
}


class MessageReader:
    """Gathers messages into turns. An assistant's message with no tool call ends a turn."""

    def __init__(self, add_turn: Callable[[Turn], None], mask: Callable[[str], str]) -> None:
        self.instructions: list[str] = []  # The text of each system turn.
        self._add_turn = add_turn
        self._mask = mask
        self._asked: list[str] = []
        self._steps: list[Step] = []

    def read(self, message: Any) -> None:
        """Add one message to the instructions, or to the turn that is being gathered."""
        fields = _fields_of(message)
        role = ROLES[fields["role"]]
        text = self._mask(_text_of(fields.get("content")))
        if role == "system":
            self.instructions.append(text)
        elif role == "user":
            if self._steps:  # Otherwise, user messages in a row make one question.
                self.end_turn()
            self._asked.append(text)
        elif role == "tool":
            self._add_result(fields, text)
        elif calls := fields.get("tool_calls"):
            self._steps += map(self._step_of, calls)
        elif text:
            self._finish(text)

    def end_turn(self, next_question: str = "") -> None:
        """End the turn that is being gathered, if there is one, with no answer.

        A last message that only asks `next_question` is dropped, or the model would see it twice.
        """
        is_repeated = self._asked and self._asked[-1].strip() == self._mask(next_question)
        if is_repeated and not self._steps:
            self._asked.pop()
        if self._asked or self._steps:
            self._finish("")

    def _finish(self, answer: str) -> None:
        question = "\n".join(self._asked)
        self._add_turn(Turn(question, answer, self._steps))
        self._asked = []
        self._steps = []

    def _step_of(self, call: Any) -> Step:
        """Make a step of a tool call, in OpenAI's form or LangChain's."""
        if not isinstance(call, Mapping):
            raise UsageError(HISTORY_FORMS)
        function = call.get("function") or call
        given = function.get("args", function.get("arguments")) or {}
        if isinstance(given, str):
            given = json_or_text(given)
        arguments = map_strings(given, self._mask)
        name = str(function.get("name") or "unknown")
        return Step(
            prompt="",
            completion="",
            tool=name,
            tool_key=name,
            input=as_text(arguments),
            arguments=arguments if isinstance(arguments, dict) else {},
            call_id=call.get("id"),
            may_write=True,  # Nothing says that it only read, so the model is always shown it.
        )

    def _add_result(self, fields: Mapping[str, Any], text: str) -> None:
        """Give a tool message to the step whose call it answers."""
        waiting = [step for step in self._steps if step.observation is None]
        call_id = fields.get("tool_call_id")
        step = next((each for each in waiting if each.call_id == call_id), None)
        if not step:  # The message with its call has been trimmed away.
            step = self._step_of({"name": fields.get("name")})
            self._steps.append(step)
        step.observation = self._mask(without_escapes(text))
        step.outcome = "failed" if fields.get("status") == "error" else "ok"


def _fields_of(message: Any) -> Mapping[str, Any]:
    """Return a message as a dict with a known `role`."""
    match message:
        case (str(role), str(text)):
            message = {"role": role, "content": text}
        case object(type=str(), content=_):
            message = vars(message)
        case {"type": str(), "data": Mapping() as data}:  # It is from `messages_to_dict`.
            message = {"type": message["type"], **data}
    if isinstance(message, Mapping) and message.keys() & {"content", "tool_calls"}:
        stated = str(message.get("role") or message.get("type"))
        if stated in ROLES and isinstance(message.get("content"), str | list | None):
            return {**message, "role": stated}
    raise UsageError(HISTORY_FORMS)


def _text_of(content: Any) -> str:
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, Mapping) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))
