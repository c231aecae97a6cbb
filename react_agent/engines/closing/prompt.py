"""The prompt of a closing request."""

from collections.abc import Sequence
from copy import copy

from react_agent.core.output import OutputType
from react_agent.engines.react.keywords import escape_keywords
from react_agent.engines.react.prompt import next_request
from react_agent.engines.transcript import Transcript
from react_agent.models.messages import Message, in_turns
from react_agent.models.protocol import Request
from react_agent.prompting.prompt_set import PromptSet
from react_agent.support.text import to_json


def closing_request(
    transcript: Transcript, answer: str, turns: Sequence[str], window: int | None = None
) -> Request:
    """Render the finished conversation, and then these turns, of which the host has the first.

    On either engine the conversation is written as the text loop writes it. A model that has just
    run that loop then has all but the new turns in its KV cache.
    """
    before_answer = copy(transcript)
    before_answer.steps = [step for step in transcript.steps if step.observation is not None]
    loop = next_request(before_answer, window)

    unobserved = [step for step in transcript.steps if step.observation is None]
    thought = unobserved[-1].thought if unobserved else ""
    ending = f" {escape_keywords(thought)}".rstrip() + f"\nFinal Answer: {escape_keywords(answer)}"
    messages = [*loop.messages, Message("assistant", loop.prefill + ending), *in_turns(turns)]
    prompt = "\n\n".join([loop.prompt + ending, *turns])
    return Request(prompt, messages, as_turns=True, wants_adapter=True).map_text(transcript.mask)


def typed_result_message(prompts: PromptSet, wanted: OutputType) -> str:
    return prompts.message("typed_result", schema=to_json(wanted.schema, compact=True))
