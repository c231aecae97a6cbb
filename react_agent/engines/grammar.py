"""What a guided model may write next: any well-formed step."""

from collections.abc import Iterable

from react_agent.core.tool import ReadyTool, call_hook
from react_agent.engines.checks.intent import confirmed_call
from react_agent.engines.settled_calls import settled_calls
from react_agent.engines.transcript import Transcript
from react_agent.models.protocol import Grammar, ToolRule
from react_agent.support.text import one_line, to_json


def next_grammar(transcript: Transcript, names: Iterable[str]) -> Grammar | None:
    """Build the grammar of the next reply, or return None if replies are unconstrained.

    `names` are the tools' names in this engine.
    """
    if not transcript.setup.guide:
        return None
    if transcript.limit_reached:
        return Grammar(tools=[])  # Only an answer is allowed.
    confirmed = confirmed_call(transcript)
    rules = []
    for name, tool in zip(names, transcript.setup.tools.values(), strict=True):
        rule = ToolRule(
            name=name,
            schema=tool.schema,
            text_argument=tool.text_argument,
            inputs=_inputs_left(tool, transcript),
        )
        if confirmed and confirmed.tool_key == tool.key:  # The user said yes to exactly this call.
            text_value = confirmed.arguments.get(tool.text_argument or "")
            only_input = text_value or to_json(confirmed.arguments)
            only_rule = rule._replace(inputs=[only_input])
            return Grammar([only_rule], may_answer=False)
        takes_any_input = rule.inputs is None
        if takes_any_input or rule.inputs:  # An empty list means that every input has been sent.
            rules.append(rule)
    return Grammar(rules)


def _inputs_left(tool: ReadyTool, transcript: Transcript) -> list[str] | None:
    """Return what a user's `inputs` hook allows and has not been sent, or None for any input."""
    allowed = call_hook(tool, "inputs", transcript.evidence)
    if allowed is None:
        return None
    sent = []
    for step in settled_calls(tool, transcript).values():
        arguments = step.arguments or {}
        text_value = arguments.get(tool.text_argument or "")
        # The model may have written `Paris` or `{"city": "Paris"}`.
        sent += [step.input, text_value]
    lines = [one_line(text) for text in allowed]
    return [line for line in lines if line not in sent]
