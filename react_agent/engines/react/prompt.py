"""The text engine's prompt. Asking and dumping both come through here."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from react_agent.core.run import Step
from react_agent.engines.react.keywords import escape_keywords
from react_agent.engines.setup import EngineSetup
from react_agent.engines.transcript import Transcript
from react_agent.language.detection import language_named
from react_agent.models.messages import Message, in_turns
from react_agent.models.protocol import Request
from react_agent.support.text import clip

STOP = ("\nObservation:",)
_LONGEST_THOUGHT = 2000
_LONGEST_REPLY = 300  # In tokens. A model that needs worked examples may also never stop.
_EXAMPLE_REPLY = re.compile(r"^(Thought:.*(?:\n(?!Observation:|\n).*)*)", re.MULTILINE)
# No text that reaches a prompt can hold a lone surrogate, so these mark places safely.
_SLOT, _LINE_BREAK = "\ud800", "\ud801"


def next_request(transcript: Transcript, window: int | None = None) -> Request:
    setup, prompts = transcript.setup, transcript.setup.prompts
    named = not prompts.renderer.tell_language_requests and language_named(transcript.question)
    values: dict[str, Any] = {
        "instructions": escape_keywords(setup.instructions),
        **transcript.variables,
        "tools": prompts.tool_list(setup.listings),
        "tool_names": ", ".join(setup.names.values()),
        "question": _question(transcript),
        "language": named or transcript.language or "",
    }
    last_call = prompts.message("last_call") if transcript.limit_reached else ""

    def render(steps: Sequence[Step]) -> Request:
        # This is built from the parsed steps, so nothing that the model invented comes back.
        scratchpad = "".join(_step_text(setup, step, step.observation or "") for step in steps)
        prompt = prompts.prompt(**values, scratchpad=scratchpad + last_call)
        if prompts.format_messages:
            turns = prompts.format_messages(**values, scratchpad=scratchpad + last_call)
            return Request(prompt, [Message(*turn) for turn in turns], stop=STOP, as_turns=True)
        messages, prefill = _chat_turns(setup, values, steps)
        if not messages:
            return Request.from_text(prompt, stop=STOP)
        request = Request(prompt, messages, prefill + last_call, stop=STOP)
        if prompts.is_on("has_examples"):
            return replace(request, as_turns=True, max_tokens=_LONGEST_REPLY)
        return request

    return replace(transcript.fit(render, window), wants_adapter=True)


def _question(transcript: Transcript) -> str:
    prompts, question = transcript.setup.prompts, escape_keywords(transcript.question)
    if not (turns := list(transcript.shown_history)):
        return question

    def result(step: Step) -> str:
        if step.may_write and prompts.renderer.show_earlier_writes:
            sent = {"tool": step.tool, "input": clip(step.input or "", _LONGEST_THOUGHT)}
            return prompts.message("earlier_write", detail=step.observation, **sent)
        return step.observation or ""

    return prompts.message(
        "conversation",
        turns=[(escape_keywords(turn.question), escape_keywords(turn.answer)) for turn in turns],
        results={n: [escape_keywords(result(s)) for s in t.steps] for n, t in enumerate(turns)},
        question=question,
    )


def _step_text(setup: EngineSetup, step: Step, observation: str) -> str:
    held = step.held or (step.refused if setup.prompts.renderer.show_earlier_writes else None)
    return setup.prompts.message(
        "step",
        thought=escape_keywords(clip(step.thought, _LONGEST_THOUGHT)),
        tool=setup.names.get(held.tool_key) if held else step.tool,
        input=escape_keywords(held.input if held else step.input or ""),
        answer=escape_keywords(step.answer or ""),
        observation=escape_keywords(observation),
    )


def _chat_turns(
    setup: EngineSetup, values: dict[str, Any], steps: Sequence[Step]
) -> tuple[list[Message], str]:
    """Return the same prompt as chat turns and a prefill, for a model with its own chat template.

    Only the template's worked examples are split into turns, and never a description or a question.
    """
    prompts = setup.prompts
    hidden = {name: str(text).replace("\n", _LINE_BREAK) for name, text in values.items()}
    opening, _, after_steps = prompts.prompt(**hidden, scratchpad=_SLOT).partition(_SLOT)
    opening, _, label = opening.rpartition("\n")
    if after_steps.strip() or not opening or _LINE_BREAK in label:
        return [], ""
    has_examples = prompts.is_on("has_examples")
    texts = _EXAMPLE_REPLY.split(opening) if has_examples else [opening]
    turns = in_turns(text.replace(_LINE_BREAK, "\n") for text in texts)
    if not has_examples:
        return turns, label + "".join(_step_text(setup, s, s.observation or "") for s in steps)
    for step in steps:
        before, _, next_label = _step_text(setup, step, _SLOT).partition(_SLOT)
        written, _, observation_label = before.rpartition("\n")
        observation = observation_label + escape_keywords(step.observation or "")
        turns += [Message("assistant", label + written), Message("user", observation)]
        label = next_label.strip()
    return turns, label
