"""How often `grounded` is wrong, on hard model-labelled answers about the stand-in catalogue.

With the argument `answers`, it runs the cases that the check was tuned on.
"""

import sys
from dataclasses import replace

from react_agent import Run, Status, Step, lookup
from react_agent.books.catalogue import nickname
from react_agent.core.run import ClosingRequest, PromptSetId
from react_agent.core.usage import Usage
from react_agent.engines.grounding.given import TrustedTexts
from react_agent.support.text import mentions
from react_agent.toolsets.books.subject import add_subject
from react_agent.toolsets.books.toolset import check_grounding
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


def judged(question, answer, books, steps=(), about=None):
    """`about` is the reply to the closing request. By default it is the books that are named."""
    books = list(books)
    named = (book.isbn for book in books if _is_named(book, question))
    closing = [ClosingRequest("records", "", about or ", ".join(named) or "none")]
    run = replace(_BLANK, question=question, answer=answer, books=books, steps=list(steps))
    run = add_subject(replace(run, closing=closing))
    return check_grounding(run, TrustedTexts.of(question, [], steps))


def _is_named(book, question):
    return any(mentions(question, name) for name in (book.main_title, nickname(book), book.isbn))


if __name__ == "__main__":
    cases = namesakes.labelled(sys.argv[1] if sys.argv[1:] else "answers-everyday")
    with stand_ins() as world:
        namesakes.populate(world)
        listed = list(namesakes.catalogue())
        found = zip(listed, lookup(book["isbn"] for book in listed), strict=True)
        books = {book[key]: each.book for book, each in found for key in ("isbn", "title")}
    errors = {True: 0, False: 0}
    for case in cases:
        steps = [
            Step("", "", observation=text, tool_key="own", outcome="ok")
            for text in case.get("results", ())
        ]
        for query, title in case.get("hits", {}).items():
            hit = f"{title} | A shop :: ISBN {books[title].isbn}"
            steps.append(
                Step("", "", input=query, observation=hit, tool_key="search", outcome="ok")
            )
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
