"""Reading the earlier turns of a conversation, in the forms in which programs keep them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeGuard

from react_agent.core.chat_messages import HISTORY_FORMS, ROLES, MessageReader
from react_agent.core.run import Run, Status, Turn
from react_agent.support.errors import UsageError

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

MAX_TURNS = 10  # The model is shown this many earlier turns.

History: TypeAlias = "Sequence[Run | Turn | Sequence[str] | Mapping[str, Any] | BaseMessage]"


class Conversation(NamedTuple):
    """The earlier turns that a model is shown, and the instructions among them."""

    turns: list[Turn]
    instructions: list[str]  # The text of each system turn.


def read_history(history: History, mask: Callable[[str], str], question: str = "") -> Conversation:
    """Return the latest turns, and what the system turns say. `mask` hides secrets in a text.

    If the history ends with the user asking `question` itself, that message is left out.
    """
    if not isinstance(history, list | tuple):
        raise UsageError(HISTORY_FORMS)
    turns: list[Turn] = []
    messages = MessageReader(turns.append, mask)
    for item in history:
        if isinstance(item, Turn | Run):
            messages.end_turn()
            turns += _turns_of(item, is_first=not turns)
        elif _is_pair(item):
            messages.end_turn()
            asked, answered = map(mask, item)
            if answered:
                turns.append(Turn(asked, answered))
        else:
            messages.read(item)
    messages.end_turn(question)
    # Unfinished turns are kept beyond the limit, since the next one continues them.
    kept = max(MAX_TURNS, len(unfinished(turns)))
    return Conversation(turns[-kept:], messages.instructions)


def unfinished(turns: Sequence[Turn]) -> list[Turn]:
    """Return the last turns that were held, failed or stopped, which the next one continues."""
    start = len(turns)
    while start > 0 and not turns[start - 1].is_finished:
        start -= 1
    return list(turns[start:])


def _is_pair(item: Any) -> TypeGuard[Sequence[str]]:
    """Tell a (question, answer) pair from LangChain's (role, text) message."""
    match item:
        case (str(first), str()):
            return first not in ROLES
    return False


def _turns_of(item: Turn | Run, *, is_first: bool) -> list[Turn]:
    """Return the item as turns, without those that have neither an answer nor a write."""
    turns = [item] if isinstance(item, Turn) else [_as_turn(item)]
    if isinstance(item, Run) and is_first and item.status != Status.ANSWERED:
        # A caller that keeps only the last run must not lose the writes that it continues.
        turns = [*unfinished(item.history), *turns]
    return [turn for turn in turns if turn.answer or _has_a_write(turn)]


def _has_a_write(turn: Turn) -> bool:
    return any(step.may_write for step in turn.steps)


def _as_turn(run: Run) -> Turn:
    steps = [replace(step, prompt="", completion="") for step in run.steps]
    books = [*run.books, *run.wrong_hits]
    is_finished = run.status == Status.ANSWERED
    return Turn(run.question, run.answer or "", steps, books, is_finished=is_finished)
