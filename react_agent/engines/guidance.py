"""Deciding what a guided model may write next. The rules are the same for every tool."""

from collections.abc import Iterable
from typing import Any

from react_agent.core.run import Step
from react_agent.core.tool import Evidence, ReadyTool
from react_agent.engines.transcript import Transcript
from react_agent.models.protocol import AllowedCall, Grammar
from react_agent.support.errors import UsageError
from react_agent.support.text import one_line

# With no examples, a small model thinks until it is cut off, translates what it should search
# for, and searches again and again. These limits keep it to the chain.
_ZERO_SHOT_THOUGHT = 100
_ZERO_SHOT_QUERIES = 2


def next_grammar(transcript: Transcript, names: Iterable[str], is_last: bool) -> Grammar | None:
    """Build the grammar of the next reply. `names` are the tools' names in this engine."""
    setup = transcript.setup
    if not setup.guide:
        return None
    is_zero_shot = not setup.prompts.is_on("has_examples")
    allowed = (
        _allowed_call(name, listing.tool, transcript, is_zero_shot)
        for name, listing in zip(names, setup.listings, strict=True)
    )
    calls = [] if is_last else [call for call in allowed if call]
    return Grammar(calls, _ZERO_SHOT_THOUGHT) if is_zero_shot else Grammar(calls)


def facts_of(step: Step, transcript: Transcript) -> list[str]:
    """Return the facts that the step's tool vouches for, through its `values` function."""
    tool = next(tool for tool, *_ in transcript.setup.listings if tool.key == step.tool_key)
    values = _call_hook(tool, "values", transcript.evidence) or {}
    return [str(value) for value in values.values() if value]


def _allowed_call(
    name: str, tool: ReadyTool, transcript: Transcript, is_zero_shot: bool
) -> AllowedCall | None:
    tried = list(transcript.settled_calls(tool))
    call = AllowedCall(name, tool.parameters, tool.text_argument, repeats=tried)
    if (inputs := _call_hook(tool, "inputs", transcript.evidence)) is not None:
        values = [step.arguments or {} for step in transcript.settled_calls(tool).values()]
        tried += [arguments.get(tool.text_argument or "", "") for arguments in values]
        left = [text for text in map(one_line, inputs) if text not in tried]
        return call._replace(inputs=left) if left else None
    if not (is_zero_shot and tool.query_endings):
        return call
    turns = [text for run in transcript.history for text in (run.question, run.answer or "")]
    source = one_line(" ".join([*turns, transcript.question]))
    call = call._replace(quoted_from=source, endings=tool.query_endings)
    return call if len(tried) < _ZERO_SHOT_QUERIES else None


def _call_hook(tool: ReadyTool, name: str, evidence: Evidence) -> Any:
    hook = getattr(tool, name)
    try:
        return hook and hook(evidence)
    except Exception as error:
        raise UsageError(
            f"The {name} of the tool {tool.key} raised {type(error).__name__}: {error}"
        ) from error
