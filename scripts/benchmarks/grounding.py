"""How often `grounded` is wrong, on hard model-labelled answers about the stand-in catalogue."""

from dataclasses import replace

from react_agent import Run, Status, Step, lookup
from react_agent.core.run import PromptSetId, Usage
from react_agent.toolsets.registry import check_answer
from scripts.benchmarks import namesakes
from scripts.benchmarks.harness import stand_ins

_BLANK = Run(
    question="",
    status=Status.ANSWERED,
    answer=None,
    grounded=False,
    outage=False,
    books=[],
    steps=[],
    usage=Usage(),
    model="",
    prompt_set=PromptSetId("", ""),
)


def judged(question, answer, books, steps=()):
    return check_answer(
        replace(_BLANK, question=question, answer=answer, books=list(books), steps=list(steps))
    )


if __name__ == "__main__":
    cases = namesakes.labelled("answers")
    with stand_ins() as world:
        namesakes.populate(world)
        books = {
            each.input: each.book
            for each in lookup({isbn for case in cases for isbn in case["books"]})
        }
    errors = {True: 0, False: 0}
    for case in cases:
        steps = [
            Step("", "", observation=text, tool_key="own", outcome="ok")
            for text in case.get("results", ())
        ]
        run = judged(case["question"], case["answer"], map(books.get, case["books"]), steps)
        if run.grounded != case["right"]:
            errors[case["right"]] += 1
            print(
                "Failed:" if case["right"] else "Passed:",
                case["question"],
                "→",
                repr(case["answer"]),
                run.unsupported,
            )
    for right, outcome in ((False, "wrong answers pass"), (True, "right answers fail")):
        total = sum(case["right"] == right for case in cases)
        print(f"{errors[right]} of {total} {outcome}: {errors[right] / total:.0%}")
