"""Deciding what a guided model may write next. The rules are the same for every tool."""

import re
from collections.abc import Iterable

from react_agent.core.tool import ReadyTool, call_hook
from react_agent.engines.checks.intent import confirmed_call
from react_agent.engines.transcript import Transcript
from react_agent.models.protocol import Grammar, ToolRule
from react_agent.support.text import KANA, KANJI, one_line, to_json

# With no examples, a small model thinks until it is cut off, translates what it should search
# for, searches again and again, and answers in English. These limits keep it to the chain.
_ZERO_SHOT_THOUGHT = 100
_ZERO_SHOT_QUERIES = 2
_QUOTABLE_WORDS = 200
_QUOTABLE_RESULTS = 1000  # In characters. The grammar is built again for every step.


def next_grammar(transcript: Transcript, names: Iterable[str]) -> Grammar | None:
    """Build the grammar of the next reply. `names` are the tools' names in this engine."""
    setup, is_last = transcript.setup, transcript.limit_reached
    if not setup.guide:
        return None
    tools = dict(zip(names, setup.tools.values(), strict=True))
    if (held := confirmed_call(transcript)) and not is_last:
        for name, tool in tools.items():
            if tool.key == held.tool_key:
                text = held.arguments.get(tool.text_argument or "") or to_json(held.arguments)
                only = ToolRule(name, tool.schema, tool.text_argument, inputs=[text])
                return Grammar([only], may_answer=False)
    open_keys, may_answer = ([], True) if is_last else _open_tools(transcript)
    rules = {
        tool.key: rule
        for name, tool in tools.items()
        if tool.key in open_keys and (rule := _rule(name, tool, transcript))
    }
    grammar = Grammar(list(rules.values()), may_answer=may_answer or not rules)
    if transcript.language == "English":
        grammar = grammar._replace(quotable=_quotable(transcript))
    if setup.prompts.is_on("has_examples"):
        return grammar
    # One input that was unknown says nothing about the others, so those are tried first.
    for step in transcript.steps[-1:]:
        retry = rules.get(step.tool_key or "")
        if retry and retry.inputs and step.outcome in ("empty", "invalid"):
            return Grammar([retry], _ZERO_SHOT_THOUGHT, may_answer=False)
    in_japanese = transcript.language == "Japanese"
    return grammar._replace(longest_thought=_ZERO_SHOT_THOUGHT, begins_in_japanese=in_japanese)


def _open_tools(transcript: Transcript) -> tuple[list[str], bool]:
    """Return the tools that may be called now, and whether the model may answer instead.

    Told that a call or an answer was wrong, a small model would only try other words.
    """
    tools, last = transcript.setup.tools, transcript.steps[-1:]
    if held := transcript.held_calls:
        if last[0].outcome == "ok":  # The value has come, so a call that takes it is due.
            takes = {key: tool.schema.get("properties", {}).keys() for key, tool in tools.items()}
            return [key for key in tools if takes[key] >= set(held[-1].missing)], False
        return (last[0].held.suppliers if last[0].held else []), True
    if transcript.first_answer:
        has_results = any(step.tool for step in transcript.steps)
        return [key for key, tool in tools.items() if not (has_results or tool.may_write)], True
    return list(tools), True


def _quotable(transcript: Transcript) -> list[str]:
    """Return the conversation's words that are not in English letters, such as Japanese names."""
    sources = transcript.sources
    text = " ".join([*sources.said, *(step.observation or "" for step in transcript.steps)])
    return list(dict.fromkeys(re.findall(f"[{KANA}{KANJI}]+", text)))[-_QUOTABLE_WORDS:]


def _rule(name: str, tool: ReadyTool, transcript: Transcript) -> ToolRule | None:
    """Return what the tool may be sent now, or None if it is closed."""
    settled = transcript.settled_calls(tool).values()
    tried = [step.input or "" for step in settled]
    # Kept from repeating a write, a model would send it again in other words.
    rule = ToolRule(name, tool.schema, tool.text_argument, repeats=() if tool.may_write else tried)
    if (inputs := call_hook(tool, "inputs", transcript.evidence)) is not None:
        tried += [(step.arguments or {}).get(tool.text_argument or "", "") for step in settled]
        left = [text for text in map(one_line, inputs) if text not in tried]
        return rule._replace(inputs=left) if left else None
    said = [text for turn in transcript.history for text in (turn.question, turn.answer)]
    said.append(transcript.question)
    if tool.query_endings and not transcript.setup.prompts.is_on("has_examples"):
        words = re.findall(r"[^\Wぁ-ゖ]+|.", one_line(" ".join(said)))
        rule = rule._replace(quoted_from=words, endings=tool.query_endings)
        return rule if len(tried) < _ZERO_SHOT_QUERIES else None
    if tool.quotes_question:
        # Kept from quoting a result that it is shown, a model searches for nonsense instead.
        shown = [*(s for turn in transcript.shown_history for s in turn.steps), *transcript.steps]
        results = " ".join(step.observation or "" for step in shown if step.outcome == "ok")
        source = one_line(" ".join([*said, results[-_QUOTABLE_RESULTS:]]))
        return None if _brought_nothing_new(tool, transcript) else rule._replace(quoted_from=source)
    return rule


def _brought_nothing_new(tool: ReadyTool, transcript: Transcript) -> bool:
    """Tell whether a call to the tool has given only lines that the run had already seen."""
    seen: set[str] = set()
    for step in transcript.steps:
        lines = set((step.observation or "").splitlines())
        if step.tool_key == tool.key and lines <= seen:
            return True
        seen |= lines
    return False
