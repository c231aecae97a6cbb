"""Reading the earlier turns of a conversation, in the forms in which programs keep them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from react_agent.core.run import Run, Status, Turn
from react_agent.support.errors import UsageError

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

MAX_TURNS = 10  # The model is shown this many earlier turns.

History: TypeAlias = "Sequence[Run | Turn | Sequence[str] | Mapping[str, Any] | BaseMessage]"

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "AIMessageChunk"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function"), "tool"),
}


class Conversation(NamedTuple):
    """The earlier turns that a model is shown, and the instructions among them."""

    turns: list[Turn]
    instructions: list[str]  # The text of each system turn.


def read_history(history: History, mask: Callable[[str], str]) -> Conversation:
    """Return the latest turns that have an answer or a write, and what the system turns say."""
    turns, asked, instructions = list[Turn](), list[str](), list[str]()
    for item in history if isinstance(history, list | tuple) else [None]:
        match item:
            case Turn():
                turns.append(item)
            case Run():
                # A caller that keeps only the last run must not lose the writes that it continues.
                is_alone = not turns and item.status != Status.ANSWERED
                turns += [*unfinished(item.history if is_alone else []), _as_turn(item)]
            case (str(question), str(answer)) if question not in _ROLES:
                turns.append(Turn(mask(question), mask(answer)))
            case _:
                role, text = _read_message(item)
                if role == "assistant" and text:
                    turns.append(Turn("\n".join(asked), mask(text)))
                    asked = []
                elif role in ("user", "system"):
                    (asked if role == "user" else instructions).append(mask(text))
    turns = [turn for turn in turns if turn.answer or any(s.may_write for s in turn.steps)]
    return Conversation(turns[-max(MAX_TURNS, len(unfinished(turns))) :], instructions)


def unfinished(turns: Sequence[Turn]) -> list[Turn]:
    """Return the last turns that were held, failed or stopped, which the next one continues."""
    return list(takewhile(lambda turn: not turn.is_finished, reversed(turns)))[::-1]


def _as_turn(run: Run) -> Turn:
    steps = [replace(step, prompt="", completion="") for step in run.steps]
    books = [*run.books, *run.wrong_hits]
    return Turn(run.question, run.answer or "", steps, books, run.status == Status.ANSWERED)


def _read_message(message: Any) -> tuple[str, str]:
    """Return the role and the text of a dict, a (role, text) pair or a LangChain message."""
    match message:
        case (str(role), str(text)):
            message = {"role": role, "content": text}
        case object(type=str(role), content=_):
            message = {"role": role} | vars(message)
    match message:
        case {"role": str(role), "tool_calls": [_, *_]}:
            return "tool", ""  # Another agent's calls are not ours.
        case {"role": str(role), "content": str() | list() | None as content} if role in _ROLES:
            parts = content if isinstance(content, list) else [content]
            texts = (part.get("text") if isinstance(part, Mapping) else part for part in parts)
            return _ROLES[role], "\n".join(text for text in texts if isinstance(text, str))
    raise UsageError(
        "history must be a list of earlier Runs, of (question, answer) pairs, of LangChain "
        'messages, or of dicts such as {"role": "user", "content": "…"}.'
    )
