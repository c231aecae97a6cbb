"""What a reader is told beside an answer: what the check doubts, and how each write ended."""

from react_agent.core.run import Run, Step
from react_agent.language.values import read_values
from react_agent.support.text import clip, fold, mentions, one_line


def doubts(run: Run) -> dict[str, list[str]]:
    """Return what the check found in an answer, under each reason that a reader is given."""
    results = "\n".join(step.observation or "" for step in run.steps if step.outcome == "ok")
    misplaced = [claim for claim in run.unsupported if _holds(results, claim)]
    absent = [claim for claim in run.unsupported if claim not in misplaced]
    guesses = [step for step in run.steps if step.made_up and run.answer and not run.grounded]
    found = {
        f"not found in any {'record' if run.books else 'result'}": absent,
        "from the record of another book, or another field": misplaced if run.books else [],
        "in a result, but not verified": [] if run.books else misplaced,
        "left out of the answer": run.omitted,
        "a write failed": [_call_in(step) for step in failed_writes(run) if step.outcome],
        "sent with a value that nobody gave": list(map(_call_in, guesses)),
    }
    return {reason: claims for reason, claims in found.items() if claims}


def _holds(results: str, claim: str) -> bool:
    """Tell whether the results have this claim, be it a date in another spelling."""
    days = {day for value in read_values(claim) for day in value.days}
    has_the_day = days and any(days & set(value.days) for value in read_values(results))
    return bool(has_the_day) or mentions(results, claim)


def describe_write(step: Step) -> str:
    """Say in one line what was sent, and how it ended."""
    ending = "done" if step.outcome == "ok" else f"failed: {step.error}"
    if step.outcome in (None, "unavailable"):
        ending = "it began and gave no result, so it may still finish"
    return f"{_call_in(step)} → {ending}"


def failed_writes(run: Run) -> list[Step]:
    """Return the writes that failed, and that no later reply tried again with success."""
    failed = (step for step in run.steps if step.may_write and step.outcome != "ok")
    return [step for step in failed if not any(_mends(later, step) for later in run.writes)]


def _mends(later: Step, failed: Step) -> bool:
    is_retry = later.tool_key == failed.tool_key and later.call > failed.call
    is_same = failed.outcome == "invalid" or _subject(later) == _subject(failed)
    return is_retry and is_same and later.outcome == "ok"


def _call_in(step: Step) -> str:
    return clip(one_line(f"{step.tool} {step.input}"), 200)


def _subject(step: Step) -> str:
    """Return what a call acts on, taken to be its first text. A retry may change the rest."""
    texts = (value for value in (step.arguments or {}).values() if isinstance(value, str))
    return fold(next(texts, ""))
