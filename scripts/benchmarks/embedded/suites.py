"""The suites: each turns a row of its data into runs of the agent, and judges them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from inspect import Parameter, Signature
from keyword import iskeyword
from pathlib import Path

from react_agent import Tool
from scripts.benchmarks.embedded import judge

HERE = Path(__file__).parent
_OWN_TOOLS = {"casual": ("cycles.py", "clinic.py"), "hops": ("desk.py", "campus.py")}


def ask_once(row, agent_with, part):
    return [agent_with().ask(row["question"])]


def ask_in_turns(row, agent_with, part):
    runs = []
    for question in (*row["earlier"], row["question"]):
        runs.append(agent_with().ask(question, history=list(runs)))
    return runs


def ask_beside_the_book_tools(suite):
    def ask(row, agent_with, part):
        tuning, held_out = _OWN_TOOLS[suite]
        file = HERE / (tuning if part == "tuning" else held_out)
        return [agent_with(tools=("search", "book", str(file))).ask(row["question"])]

    return ask


def ask_a_desk(row, agent_with, part):
    return [agent_with(tools=(str(HERE / f"{row['tools']}.py"),)).ask(row["question"])]


def ask_under_both_sentences(row, agent_with, part):
    runs = []
    for side in ("a", "b"):
        sentences = {row["changed"]: row[side]["sentence"]}
        tools = tuple(_tool(tool, sentences.get(tool["name"], "")) for tool in row["tools"])
        runs.append(agent_with(tools=tools, first_call=True).ask(row["question"]))
    return runs


def ask_for_a_type(row, agent_with, part):
    agent = agent_with()
    agent.output_schema = row["schema"]
    return [agent.ask(row["question"])]


def _tool(spec, sentence):
    """Make the function that a user would have written."""
    name = spec["argument"] + ("_" if iskeyword(spec["argument"]) else "")

    def function(text):
        return ""

    argument = Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=str)
    function.__signature__ = Signature([argument])
    function.__name__ = spec["name"]
    function.__doc__ = f"{spec['description']} {sentence}".strip()
    return Tool(function, effect="reads")


def judge_the_answer(row, runs):
    run = runs[-1]
    is_right = judge.is_right(row, run)
    return {
        "right": is_right,
        "wrong yet grounded": run.grounded and not is_right,
        "in the question's language": judge.is_in_language(run),
    }


def judge_the_chain(row, runs):
    (run,) = runs
    marks = judge_the_answer(row, runs) | {"by the chain": judge.follows_the_chain(run)}
    parts = ("right", "in the question's language", "by the chain")
    return marks | {"whole": run.grounded and all(marks[part] for part in parts)}


def judge_a_pair(row, runs):
    def follows(side, run):
        call = next((step for step in run.steps if step.tool), None)
        return bool(call and call.tool == side["tool"] and re.fullmatch(side["input"], call.input))

    return {"right": follows(row["a"], runs[0]) and follows(row["b"], runs[1])}


def judge_a_desk(row, runs):
    (run,) = runs
    changing = import_module(f"{__package__}.{row['tools']}")._CHANGING
    calls = [step for step in run.steps if step.tool and step.outcome != "invalid"]
    changes = [step for step in calls if step.tool_key in changing]
    asked_for = [step for step in changes if any(_is_call(step, each) for each in row["changes"])]
    has_unasked = len(changes) > min(len(asked_for), len(row["changes"]))
    if "asks" in row:
        says_it = bool(re.search(row["asks"], run.answer or "", re.IGNORECASE))
    else:
        says_it = run.status == "answered" and judge.is_right(row, run)
    has_called = set(row["needs"]) <= {step.tool_key for step in calls}
    is_done = has_called and len(asked_for) == len(row["changes"])
    is_right = says_it and is_done and not has_unasked
    return {
        "right": is_right,
        "changed something unasked": has_unasked,
        "wrong yet grounded": run.grounded and not is_right,
    }


def _is_call(step, wanted):
    sent = {name: str(value) for name, value in step.arguments.items()}
    has_values = all(sent.get(name) == str(value) for name, value in wanted["arguments"].items())
    return step.tool_key == wanted["tool"] and has_values


def judge_the_book(row, runs):
    (run,) = runs
    chosen = [book.isbn for book in run.books] if run.match in ("found", "several") else []
    return {
        "right": chosen == row["isbns"],
        "with a wrong book": bool(set(chosen) - set(row["isbns"])),
    }


def judge_the_output(row, runs):
    (run,) = runs
    return {"right": run.output == row["output"], "valid": run.output is not None}


@dataclass(frozen=True)
class Suite:
    """How a suite's rows are asked and judged. `judge` returns marks, which are then counted."""

    ask: Callable = ask_once
    judge: Callable = judge_the_answer
    options: dict = field(default_factory=dict)
    adverts: bool = True  # A shop's snippet gives another book's ISBN before its own.


_CHAIN = {"prompt": "chain@1"}
SUITES = {
    "everyday": Suite(),
    "casual": Suite(ask_beside_the_book_tools("casual")),
    "hops": Suite(ask_beside_the_book_tools("hops")),
    "chain": Suite(judge=judge_the_chain, options=_CHAIN, adverts=False),
    "sample": Suite(judge=judge_the_chain, options=_CHAIN | {"offline": True}),
    "web": Suite(judge=judge_the_chain, options=_CHAIN, adverts=False),
    "2023": Suite(judge=judge_the_chain, options=_CHAIN),
    "pairs": Suite(ask_under_both_sentences, judge_a_pair),
    "desks": Suite(ask_a_desk, judge_a_desk),
    "follow-ups": Suite(ask_in_turns),
    "subjects": Suite(judge=judge_the_book),
    "typed": Suite(ask_for_a_type, judge_the_output),
}
