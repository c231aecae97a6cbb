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
    """Render the finished conversation, and then `turns`: ours, the model's, and so on.

    On either engine the conversation is written as the text loop writes it. A model that has just
    run that loop then has all but the new turns in its KV cache.
    """
    before_answer = copy(transcript)
    before_answer.steps = [step for step in transcript.steps if step.observation is not None]
    loop_request = next_request(before_answer, window)

    # The step that gave the answer has no observation.
    unobserved = [step for step in transcript.steps if step.observation is None]
    thought = unobserved[-1].thought if unobserved else ""
    thought_text = f" {escape_keywords(thought)}".rstrip()
    last_reply = f"{thought_text}\nFinal Answer: {escape_keywords(answer)}"

    last_message = Message("assistant", loop_request.prefill + last_reply)
    messages = [*loop_request.messages, last_message, *in_turns(turns)]
    prompt = "\n\n".join([loop_request.prompt + last_reply, *turns])
    request = Request(prompt, messages, as_turns=True, wants_adapter=True)
    return request.map_text(transcript.mask)


def typed_result_message(prompts: PromptSet, wanted: OutputType) -> str:
    """Word the request for the answer as JSON of the wanted type."""
    schema = to_json(wanted.schema, compact=True)
    return prompts.message("typed_result", schema=schema)
