"""What the hosted defaults make of right calls and answers on users' own tools, and of wrong ones.

A scripted model makes each case's calls, and then gives its answer.
"""

import json

from langchain_core.runnables import RunnableLambda
from langchain_core.tools import StructuredTool

from react_agent import Agent
from scripts.benchmarks import namesakes
from scripts.benchmarks.harness import stand_ins


def run_case(case):
    calls = case.get("calls", [])
    results = iter(result for _, result in calls)
    names = dict.fromkeys(name for arguments, _ in calls for name in arguments)
    tool = StructuredTool(
        name="desk",
        description="Does the desk's work.",
        args_schema={"type": "object", "properties": {n: {} for n in names}, "required": [*names]},
        func=lambda **_: next(results),
    )
    replies = iter(f"Action: desk\nAction Input: {json.dumps(sent)}" for sent, _ in calls)
    model = RunnableLambda(lambda _: next(replies, f"Final Answer: {case['answer']}"))
    return Agent(model, tools=[tool, "book"]).ask(case["question"])


if __name__ == "__main__":
    with stand_ins():
        runs = [(case, run_case(case)) for case in namesakes.labelled("own-answers")]
    right = [run for case, run in runs if case["right"]]
    wrong = [run for case, run in runs if not case["right"]]
    for case, run in runs:
        if bool(run.unsupported) == case["right"]:
            print("Doubted:" if case["right"] else "Passed:", repr(run.answer), run.unsupported)
    counts = {
        "have a call that was held": sum(any(step.held for step in run.steps) for run in right),
        "get a warning that names something": sum(bool(run.unsupported) for run in right),
        "are not grounded": sum(not run.grounded for run in right),
    }
    for outcome, count in counts.items():
        print(f"{count} of {len(right)} right answers {outcome}")
    print(f"{sum(run.grounded for run in wrong)} of {len(wrong)} wrong answers are grounded")
