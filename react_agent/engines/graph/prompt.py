"""The graph engine's messages and tool schemas. Asking and dumping both come through here."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, count, groupby
from typing import Any

from react_agent.core.run import Step
from react_agent.engines.transcript import Transcript
from react_agent.models.messages import FunctionCall, Message, Reply
from react_agent.models.protocol import Request
from react_agent.prompting.listing import Listing
from react_agent.prompting.prompt_set import PromptSet
from react_agent.support.text import to_json


def by_function_name(listings: Sequence[Listing]) -> dict[str, Listing]:
    """Key the tools by names that the API accepts."""
    named: dict[str, Listing] = {}
    for number, listing in enumerate(listings, 1):
        own = (_valid_name(listing.name), _valid_name(listing.tool.key))
        numbered = (f"tool_{later}" for later in count(number))
        spellings = chain(own, numbered)
        unused = (name for name in spellings if name and name not in named)
        named[next(unused)] = listing
    return named


def next_request(transcript: Transcript, window: int | None = None) -> Request:
    """Render the messages and the tool schemas of the next model call, to fit the window."""
    setup = transcript.setup
    prompts = setup.prompts
    functions = by_function_name(setup.listings)
    name_by_key = {listing.tool.key: name for name, listing in functions.items()}
    tools = [_tool_schema(name, listing, prompts) for name, listing in functions.items()]
    system = prompts.message("system", instructions=setup.instructions)
    system = "\n".join([system, *prompts.server_instructions(setup.listings)])

    def render(steps: Sequence[Step]) -> Request:
        messages = [Message("system", system)]
        messages += _earlier_messages(transcript, name_by_key)
        messages.append(Message("user", transcript.question))
        for _, steps_of_reply in groupby(steps, key=lambda step: step.call):
            messages += _messages_of(list(steps_of_reply), name_by_key)
        if transcript.limit_reached:
            last_call = prompts.message("last_call_with_tools")
            messages.append(Message("user", last_call))
        openai_messages = [message.to_openai() for message in messages]
        prompt = to_json({"messages": openai_messages, "tools": tools}, indent=2)
        return Request(prompt, messages, tools=tools)

    return transcript.fit(render, window)


def _tool_schema(name: str, listing: Listing, prompts: PromptSet) -> dict[str, Any]:
    """Describe a tool in OpenAI's form."""
    parameters = prompts.renderer.function_parameters(listing.parameters)
    function = listing.to_schema() | {"name": name, "parameters": parameters}
    return {"type": "function", "function": function}


def _earlier_messages(transcript: Transcript, name_by_key: dict[str, str]) -> Iterator[Message]:
    """Yield the earlier turns, with each step that is shown as a call and its result."""
    numbers = count()
    for turn in transcript.shown_history:
        yield Message("user", turn.question)
        for step in turn.steps:
            call_id = f"past{next(numbers):05}"  # Mistral takes only nine letters and digits.
            name = _function_name(step, step.tool, name_by_key)
            call = FunctionCall(call_id, name, step.arguments or {})
            yield Message("assistant", "", calls=[call])
            yield Message("tool", step.observation or "", call_id=call_id)
        yield Message("assistant", turn.answer)


def _messages_of(steps: list[Step], name_by_key: dict[str, str]) -> Iterator[Message]:
    """Yield one reply of the model, and what it was told in return."""
    first = steps[0]
    if first.answer:  # Only a stored run has this: an answer that was sent back.
        yield Message("assistant", first.answer)
    if not first.call_id:  # With no call for a tool message to answer, the user corrects it.
        yield Message("user", first.observation or "")
        return
    reply = Reply.from_record(first.completion)
    calls = []
    # A reply may have more calls than steps, and the API wants a result for each call shown.
    for step, call in zip(steps, reply.calls, strict=False):
        name = _function_name(step, call.name, name_by_key)
        arguments = call.arguments if isinstance(call.arguments, dict) else {}
        calls.append(FunctionCall(step.call_id, name, arguments, extra=call.extra))
    yield Message("assistant", reply.text, calls=calls, extra=reply.extra)
    for step in steps:
        yield Message("tool", step.observation or "", call_id=step.call_id)


def _function_name(step: Step, written_name: str | None, name_by_key: dict[str, str]) -> str:
    """Return today's name for the step's tool, or else a valid form of the name that it had."""
    if name := name_by_key.get(step.tool_key or ""):
        return name
    return _valid_name(written_name or "") or "unknown"


def _valid_name(name: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]+", "_", name).strip("_")[:64]
