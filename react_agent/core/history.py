"""Reading the earlier turns of a conversation, in the forms in which programs keep them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from react_agent.core.run import Run, Turn
from react_agent.support.errors import UsageError

MAX_TURNS = 10  # The model is shown this many earlier turns.

History = Sequence[Run | Turn | Sequence[str] | Mapping[str, Any]]


def read_history(history: History, mask: Callable[[str], str]) -> list[Turn]:
    """Return the latest turns that have an answer."""
    turns: list[Turn] = []
    asked: list[str] = []
    for item in history if isinstance(history, list | tuple) else [None]:
        match item:
            case Turn():
                turns.append(item)
            case Run():
                steps = [replace(step, prompt="", completion="") for step in item.steps]
                turns.append(Turn(item.question, item.answer or "", steps, item.books))
            case (str(question), str(answer)):
                turns.append(Turn(mask(question), mask(answer)))
            case {"role": "user" | "human", "content": str(text)}:
                asked.append(mask(text))
            case {"role": "assistant" | "ai", "content": str(text)}:
                turns.append(Turn("\n".join(asked), mask(text)))
                asked = []
            case {"role": "system" | "developer" | "tool"} | {"role": "assistant", "content": None}:
                pass  # The prompt set has the instructions, and another agent's calls are not ours.
            case _:
                raise UsageError(
                    "history must be a list of earlier Runs, of (question, answer) pairs, or of "
                    'dicts such as {"role": "user", "content": "…"}.'
                )
    return [turn for turn in turns if turn.answer][-MAX_TURNS:]
