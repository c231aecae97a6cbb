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
from react_agent.prompting.prompt_set import PromptSet
from react_agent.support.text import clip

STOP = ("\nObservation:",)
_LONGEST_THOUGHT = 2000
_LONGEST_REPLY = 300  # In tokens. A model that needs worked examples may also never stop.
_EXAMPLE_REPLY = re.compile(r"^(Thought:.*(?:\n(?!Observation:|\n).*)*)", re.MULTILINE)
# No text that reaches a prompt can hold a lone surrogate, so these mark places safely.
_SLOT = "\ud800"
_LINE_BREAK = "\ud801"


def next_request(transcript: Transcript, window: int | None = None) -> Request:
    """Render the prompt of the next model call, to fit the window."""
    setup = transcript.setup
    prompts = setup.prompts
    values: dict[str, Any] = {
        "instructions": escape_keywords(setup.instructions),
        **transcript.variables,
        "tools": prompts.tool_list(setup.listings),
        "tool_names": ", ".join(setup.names.values()),
        "question": _question(transcript),
        "language": _language(transcript),
    }
    demand_for_answer = prompts.message("last_call") if transcript.limit_reached else ""

    def render(steps: Sequence[Step]) -> Request:
        scratchpad = _scratchpad(setup, steps) + demand_for_answer
        prompt = prompts.prompt(**values, scratchpad=scratchpad)
        if prompts.format_messages:  # The user's ChatPromptTemplate makes its own turns.
            turns = prompts.format_messages(**values, scratchpad=scratchpad)
            messages = [Message(role, content) for role, content in turns]
            return Request(prompt, messages, stop=STOP, as_turns=True)
        messages, prefill = _chat_turns(setup, values, steps)
        if not messages:
            return Request.from_text(prompt, stop=STOP)
        request = Request(prompt, messages, prefill=prefill + demand_for_answer, stop=STOP)
        if prompts.is_on("has_examples"):
            return replace(request, as_turns=True, max_tokens=_LONGEST_REPLY)
        return request

    request = transcript.fit(render, window)
    return replace(request, wants_adapter=True)


def _language(transcript: Transcript) -> str:
    """Return the language to answer in. Older prompt sets take any that the question names."""
    if not transcript.setup.prompts.renderer.tell_language_requests:
        named = language_named(transcript.question)
        if named:
            return named
    return transcript.language or ""


def _question(transcript: Transcript) -> str:
    """Return the question, within the earlier conversation if there is one."""
    prompts = transcript.setup.prompts
    question = escape_keywords(transcript.question)
    history = list(transcript.shown_history)
    if not history:
        return question
    turns = []
    results = {}
    for index, turn in enumerate(history):
        turns.append((escape_keywords(turn.question), escape_keywords(turn.answer)))
        results[index] = [escape_keywords(_earlier_result(prompts, step)) for step in turn.steps]
    return prompts.message("conversation", turns=turns, results=results, question=question)


def _earlier_result(prompts: PromptSet, step: Step) -> str:
    """Word the result of an earlier turn's step. For a write, say what was sent too."""
    if step.may_write and prompts.renderer.show_earlier_writes:
        sent = clip(step.input or "", _LONGEST_THOUGHT)
        return prompts.message("earlier_write", detail=step.observation, tool=step.tool, input=sent)
    return step.observation or ""


def _scratchpad(setup: EngineSetup, steps: Sequence[Step]) -> str:
    """Write out the steps as they were parsed, so nothing that the model invented comes back."""
    texts = [_step_text(setup, step, step.observation or "") for step in steps]
    return "".join(texts)


def _step_text(setup: EngineSetup, step: Step, observation: str) -> str:
    """Write out one step. A call that was held or refused is shown as the model wrote it."""
    not_run = step.held
    if not not_run and setup.prompts.renderer.show_earlier_writes:
        not_run = step.refused
    if not_run:
        tool = setup.names.get(not_run.tool_key)
        tool_input = not_run.input
    else:
        tool = step.tool
        tool_input = step.input or ""
    return setup.prompts.message(
        "step",
        thought=escape_keywords(clip(step.thought, _LONGEST_THOUGHT)),
        tool=tool,
        input=escape_keywords(tool_input),
        answer=escape_keywords(step.answer or ""),
        observation=escape_keywords(observation),
    )


def _chat_turns(
    setup: EngineSetup, values: dict[str, Any], steps: Sequence[Step]
) -> tuple[list[Message], str]:
    """Return the same prompt as chat turns and a prefill, for a model with its own chat template.

    Only the template's worked examples are split into turns, and never a description or a question.
    There are no turns if the template does not end with a label and then the scratchpad.
    """
    prompts = setup.prompts
    # Hide the values' line breaks, so that only the template's own lines can start a turn.
    one_line_values = {name: str(text).replace("\n", _LINE_BREAK) for name, text in values.items()}
    outline = prompts.prompt(**one_line_values, scratchpad=_SLOT)
    before_steps, _, after_steps = outline.partition(_SLOT)
    opening, _, label = before_steps.rpartition("\n")  # The label is usually `Thought:`.
    # A hidden line break in the label means that the last line is a value, and not a label.
    if after_steps.strip() or not opening or _LINE_BREAK in label:
        return [], ""

    has_examples = prompts.is_on("has_examples")
    texts = _EXAMPLE_REPLY.split(opening) if has_examples else [opening]
    turns = in_turns(text.replace(_LINE_BREAK, "\n") for text in texts)
    if not has_examples:
        return turns, label + _scratchpad(setup, steps)

    for step in steps:
        step_outline = _step_text(setup, step, observation=_SLOT)
        before_observation, _, next_label = step_outline.partition(_SLOT)
        written, _, observation_label = before_observation.rpartition("\n")
        observation = escape_keywords(step.observation or "")
        turns.append(Message("assistant", label + written))
        turns.append(Message("user", observation_label + observation))
        label = next_label.strip()
    return turns, label
