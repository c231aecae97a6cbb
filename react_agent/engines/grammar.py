"""What a guided model may write next: any well-formed step."""

from collections.abc import Iterable

from react_agent.core.tool import ReadyTool, call_hook
from react_agent.engines.checks.intent import confirmed_call
from react_agent.engines.transcript import Transcript
from react_agent.models.protocol import Grammar, ToolRule
from react_agent.support.text import one_line, to_json


def next_grammar(transcript: Transcript, names: Iterable[str]) -> Grammar | None:
    """Build the grammar of the next reply. `names` are the tools' names in this engine."""
    if not transcript.setup.guide:
        return None
    if transcript.limit_reached:
        return Grammar(tools=[])
    held = confirmed_call(transcript)
    rules = []
    for name, tool in zip(names, transcript.setup.tools.values(), strict=True):
        rule = ToolRule(name, tool.schema, tool.text_argument, _inputs_left(tool, transcript))
        if held and held.tool_key == tool.key:  # The user said yes to exactly this call.
            text = held.arguments.get(tool.text_argument or "") or to_json(held.arguments)
            return Grammar([rule._replace(inputs=[text])], may_answer=False)
        if rule.inputs != []:
            rules.append(rule)
    return Grammar(rules)


def _inputs_left(tool: ReadyTool, transcript: Transcript) -> list[str] | None:
    """Return what a user's `inputs` hook allows and has not been sent, or None for any input."""
    allowed = call_hook(tool, "inputs", transcript.evidence)
    if allowed is None:
        return None
    sent = []
    for step in transcript.settled_calls(tool).values():
        sent += [step.input, (step.arguments or {}).get(tool.text_argument or "")]
    return [text for text in map(one_line, allowed) if text not in sent]
