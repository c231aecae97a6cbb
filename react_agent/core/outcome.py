"""What a reader is told beside an answer: what the check doubts, and how each write ended."""

from react_agent.core.run import Run, Step
from react_agent.language.values import read_values
from react_agent.support.text import clip, fold, mentions, one_line

_UNDONE = {
    "failed": "failed",
    "unknown": "may or may not have worked",
    "not_started": "was not started",
    "refused": "was refused",
}
_ENDINGS = {
    "done": "done",
    "failed": "failed",
    "unknown": "unknown: it began and gave no result, so it may have worked",
    "not_started": "not started",
    "refused": "refused, so it was not run",
    "reused": "reused: it was not sent again, and its recorded result stands",
}


def doubts(run: Run) -> dict[str, list[str]]:
    """Return what the check found in an answer, under each reason that a reader is given."""
    results = "\n".join(step.observation or "" for step in run.steps if step.outcome == "ok")
    misplaced = [claim for claim in run.unsupported if _holds(results, claim)]
    absent = [claim for claim in run.unsupported if claim not in misplaced]
    guesses = [step for step in run.steps if step.made_up and run.answer and not run.grounded]
    undone = undone_writes(run) if run.answer else []
    found = {
        f"not found in any {'record' if run.books else 'result'}": absent,
        "from the record of another book, or another field": misplaced if run.books else [],
        "in a result, but not verified": [] if run.books else misplaced,
        "left out of the answer": run.omitted,
        **{
            f"a write {words}": [_call_in(step) for step in undone if step.write_result == result]
            for result, words in _UNDONE.items()
        },
        "sent with a value that nobody gave": list(map(_call_in, guesses)),
    }
    return {reason: claims for reason, claims in found.items() if claims}


def _holds(results: str, claim: str) -> bool:
    """Tell whether the results have this claim, be it a date in another spelling."""
    days = {day for value in read_values(claim) for day in value.days}
    has_the_day = days and any(days & set(value.days) for value in read_values(results))
    return bool(has_the_day) or mentions(results, claim)


def write_lines(run: Run) -> list[str]:
    """Say in a line for each write what was sent, and how it ended."""
    lines = []
    for step in (step for step in run.steps if step.write_result):
        line = f"{_call_in(step)} → {_ENDINGS[str(step.write_result)]}"
        has_cause = step.tool and step.error and step.write_result in ("failed", "not_started")
        lines.append(f"{line}: {step.error}" if has_cause else line)
    return lines


def undone_writes(run: Run) -> list[Step]:
    """Return the writes that were tried, and that neither worked nor were made good later."""
    worked = [step for step in run.steps if step.write_result in ("done", "reused")]
    undone = (step for step in run.steps if step.write_result in _UNDONE)
    return [step for step in undone if not any(_makes_good(later, step) for later in worked)]


def _makes_good(later: Step, undone: Step) -> bool:
    is_retry = later.tool_key == (undone.refused or undone).tool_key and later.call > undone.call
    return is_retry and (undone.outcome == "invalid" or _subject(later) == _subject(undone))


def _call_in(step: Step) -> str:
    call = step.refused or step
    return clip(one_line(f"{step.tool or call.tool_key} {call.input}"), 200)


def _subject(step: Step) -> str:
    """Return what a call acts on, taken to be its first text. A retry may change the rest."""
    arguments = (step.refused or step).arguments or {}
    return fold(next((value for value in arguments.values() if isinstance(value, str)), ""))
