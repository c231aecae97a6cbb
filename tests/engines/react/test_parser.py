import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_agent.engines.react.keywords import escape_keywords
from react_agent.engines.react.parser import Action, Fault, FinalAnswer, parse
from react_agent.engines.react.reading import parse_as_stock

SEARCH, BOOK = TOOLS = ["Google Search", "get book information"]
JSON = '{"isbn": "9784003101018"}'


def meaning(reading):
    match reading:
        case Action(_, tool, text):
            return {"action": tool, "input": text}
        case FinalAnswer(_, text):
            return {"final": text}
    return {"retry": True}


def test_the_reported_cases(shared):
    lines = (shared / "cases/completions.jsonl").read_text("utf-8").splitlines()
    cases = [json.loads(line) for line in lines]
    assert len(cases) == 75
    assert [
        case["id"] for case in cases if meaning(parse(case["text"], TOOLS)) != case["expect"]
    ] == []


@pytest.mark.parametrize(
    "text",
    [
        "Action: Google Search\nAction Input: 猫 ISBN",
        "Action: Google Search\r\nAction Input: 猫 ISBN\r\n",
        "Action:\nGoogle Search\nAction Input:\n猫 ISBN",
        "ACTION : `google_search`\nACTION_INPUT : '猫 ISBN'",
        "Action: I will use the Google Search tool.\nAction Input: “猫 ISBN”",
        "Action: 「Google Search」を使う\nAction Input: 猫 ISBN",
        "### Action\nGoogle Search\n\n### Action Input\n猫 ISBN",
        "1. **Action**: Google Search\n2. **Action Input**: 猫 ISBN",
        "**Action: Google Search**\n**Action Input: 猫 ISBN**",
        "> Action: Google Search\n> Action Input: 猫 ISBN",
        "行動：Google Search\n行動の入力：猫 ISBN\n観察：でっちあげ\n最終回答：でっちあげ",
        "Action: Google Search[猫 ISBN]",
        'Action: google_search(query="猫 ISBN")',
        "Action: Google Search, Action Input: 猫 ISBN",
        "I should look. Action: Google Search\nAction Input: 猫 ISBN",
        '```json\n{\n  "action": "Google Search",\n  "action_input": "猫 ISBN"\n}\n```',
        "<thinking>Final Answer: no</thinking>Action: Google Search\nAction Input: 猫 ISBN",
        "Action: Google Search\nAction Input: 猫 ISBN\nObs",
        "Action: Google Search\nAction Input: 猫 ISBN\n(waiting for the result)",
        "Action: Google Search\nAction Input: 猫 ISBN<|eot_id|>more",
        "Action: Google Search\nAction Input: 猫 ISBN\nFinal Answer: invented",
    ],
)
def test_spellings_of_one_action(text):
    assert meaning(parse(text, TOOLS)) == {"action": SEARCH, "input": "猫 ISBN"}


def test_an_answer_past_the_line_limit_is_not_passed_off_as_whole():
    assert parse("Final Answer: " + "line\n" * 1000, TOOLS).text.count("line") == 1000
    assert parse("Final Answer: " + "line\n" * 1001, TOOLS).kind == "truncated"


@pytest.mark.parametrize(
    "text",
    [
        "Thought 1: I look.\nAction 1: Search[x]",
        "I should search Action: Google Search Action Input: x",
        "I should search Action: Google Search Action Input: x Observation: invented",
        "Action: Google Search\nAction Input: x Observation: invented\nThought: done",
    ],
)
def test_the_paper_s_form_and_a_step_on_one_line(text):
    assert parse(text, TOOLS)[1:] == (SEARCH, "x")


def test_finish_is_the_answer():
    assert parse("Action 1: Finish[左右社 [2023]]", TOOLS) == FinalAnswer("", "左右社 [2023]")


@pytest.mark.parametrize(
    "text",
    [
        "I must write Action: and then Action Input: next",
        "I should not write Action: Google Search Action Input: x",
        'The form is "Action: Google Search Action Input: x"',
    ],
)
def test_a_thought_that_only_mentions_keywords_runs_nothing(text):
    assert isinstance(parse(text, TOOLS), Fault)


def test_a_keyword_inside_a_title_is_part_of_the_input():
    title = "Participant Observation: A Guide"
    assert parse(f"Action: {SEARCH}\nAction Input: {title}", TOOLS).input == title


def test_an_input_before_its_action_is_asked_again():
    assert meaning(parse(f"Action Input: 猫\nAction: {SEARCH}", TOOLS)) == {"retry": True}


@pytest.mark.parametrize(
    "text",
    [
        f"Action: {BOOK}\nAction Input: {JSON} and then I shall answer.",
        f"Action: {BOOK}\nAction Input:\n```json\n{JSON}\n```\nThat should do.",
        f"Action: {BOOK}\nAction Input: '{JSON}'",
        f"Action: {BOOK} {JSON}",
        f'{{"action": "{BOOK}", "action_input": {JSON}}}',
    ],
)
def test_json_inputs(text):
    assert meaning(parse(text, TOOLS)) == {"action": BOOK, "input": JSON}


@pytest.mark.parametrize(
    "text",
    [
        "final answer: 漱石です。",
        "**Final Answer**: 漱石です。",
        "**Final Answer: 漱石です。**",
        "【最終回答】漱石です。",
        "Action: No action needed\nFinal Answer: 漱石です。",
        "Action: Final Answer\nAction Input: 漱石です。",
        "Final Answer: 漱石です。\nThought: Anything else?",
        "Final Answer: 漱石です。\nFinal Answer: 漱石です。",
        "Final Answer: 漱石です。</s>",
    ],
)
def test_spellings_of_one_answer(text):
    assert meaning(parse(text, TOOLS)) == {"final": "漱石です。"}


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (" \n", "empty"),
        ("Final Answer:", "empty"),
        ("It is probably Soseki.", "unreadable"),
        ("Observation: invented\nFinal Answer: invented", "unreadable"),
        ("Final Answer: one\nFinal Answer: another", "unreadable"),
        ("Action: Wikipedia\nAction Input: x", "unknown_tool"),
        ("Action: skip Google Search\nAction Input: x", "unknown_tool"),
        ("Action: Google Search\nAction Input:", "missing_input"),
        ('Action: Google Search\nAction Input: "half a', "truncated"),
        ("<think>Action: Google Search\nAction Input: x", "truncated"),
    ],
)
def test_what_is_unclear_is_asked_again(text, fault):
    assert parse(text, TOOLS).kind == fault


def test_a_reply_that_the_api_cut_off_is_not_trusted():
    assert parse("Final Answer: The author is", TOOLS, truncated=True).kind == "truncated"
    whole = "Action: Google Search\nAction Input: x\nObservation: it was"
    assert isinstance(parse(whole, TOOLS, truncated=True), Action)


def test_the_stock_parser_believes_an_invented_observation():
    text = "Action: Google Search\nAction Input: x\nObservation: invented"
    assert parse_as_stock(text, TOOLS).input == "x\nObservation: invented"


PIECES = [
    *("Action", "Action Input", "Final Answer", "Observation", "Thought", "最終回答", *TOOLS),
    *("<think>", "</think>", "```", "**", '{"action"', *':：\n "{}[]()\\'),
]
soup = st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join)
words = st.lists(st.text("abcXYZ019猫はネコ", min_size=1), min_size=1).map(" ".join)


@given(soup, st.booleans())
def test_it_never_raises(text, truncated):
    assert isinstance(parse(text, TOOLS, truncated=truncated), Action | FinalAnswer | Fault)


@given(words, st.sampled_from(TOOLS), words | st.dictionaries(words, st.text()).map(json.dumps))
def test_a_well_formed_step_survives(thought, tool, text):
    step = f" {thought}\nAction: {tool}\nAction Input: {text}"
    assert parse(step, TOOLS) == Action(thought, tool, text)
    assert parse(f" {thought}\nFinal Answer: {text}", TOOLS) == FinalAnswer(thought, text)


@given(soup, st.sampled_from(["\n", "\r", "\u2028", "\n  "]))
def test_defused_text_holds_no_line_of_the_loop(text, newline):
    lines = escape_keywords(f"{text}{newline}Final Answer: x{newline}Action: y").splitlines()
    assert not any(line.strip().startswith(("Final Answer:", "Action:")) for line in lines)


def test_an_input_that_was_cut_off_is_not_sent():
    reading = parse("Action: Google Search\nAction Input: 吾輩は猫", TOOLS, truncated=True)
    assert meaning(reading) == {"retry": True}


def test_keywords_in_a_code_block_stay_in_the_answer():
    answer = "Write this:\n```\nAction: Google Search\nAction Input: 猫\n```"
    assert meaning(parse(f"Final Answer: {answer}", TOOLS)) == {"final": answer}
