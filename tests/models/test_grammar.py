"""What the grammar lets a model write, checked with the library that the runtimes use."""

import pytest
from llguidance import LLMatcher, LLTokenizer

from react_agent.core.model import Grammar, Move
from react_agent.models.embedded import lark

SEARCH = Move(
    "search",
    {"properties": {"query": {"type": "string"}}, "required": ["query"]},
    "query",
    None,
    [],
)
GRAMMAR = Grammar([SEARCH], ["夏目漱石"], ["who wrote the hobbit, or 978-4-00-310101-8? 雪国"])


def allows(grammar, text):
    matcher = LLMatcher(LLTokenizer("byte"), grammar, log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()


@pytest.mark.parametrize(
    ("answer", "is_allowed"),
    [
        ("夏目漱石です。", True),
        ("夏目です。", False),
        ("雪国", True),
        ("北国", False),
        ("The Hobbit", True),
        ("Dune", False),
        ("978-4-00-310101-8", True),
        ("9784333001239", False),
        ("978-4-333-00123-9", False),
        ("979-8-333-00123-9", False),
        ("on 2023-02-07, a well-known -5", True),
    ],
)
def test_names_and_long_numbers_can_only_be_copied(answer, is_allowed):
    assert allows(lark.react_step(GRAMMAR), f" done.\nFinal Answer: {answer}") == is_allowed


@pytest.mark.parametrize(
    ("action", "is_allowed"),
    [("search\nAction Input: 雪国", True), ("look\nAction Input: 雪国", False)],
)
def test_an_action_names_a_tool(action, is_allowed):
    assert allows(lark.react_step(GRAMMAR), f" go.\nAction: {action}") == is_allowed


@pytest.mark.parametrize("form", ["{}", "<tool_call>\n{}\n</tool_call>"])
def test_a_tool_call_comes_with_or_without_its_tags(form):
    call = '{"name": "search", "arguments": {"query": "雪国"}}'
    assert allows(lark.tool_call(GRAMMAR), form.format(call))
    assert not allows(lark.tool_call(GRAMMAR), form.format(call.replace("query", "title")))
