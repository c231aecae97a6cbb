"""What a reader is told beside an answer: what the check doubts, and how each write ended."""

from react_agent.core.run import Run, Step
from react_agent.language.values import read_values
from react_agent.support.text import clip, fold, mentions, one_line

_UNSUCCESSFUL = {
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
    """Return the reasons to doubt an answer, each with the claims or calls that it applies to.

    For example: {"not found in any record": ["1999"]}.
    """
    results = "\n".join(step.observation or "" for step in run.steps if step.outcome == "ok")
    misplaced = [claim for claim in run.unsupported if _appears_in(results, claim)]
    absent = [claim for claim in run.unsupported if claim not in misplaced]
    if run.books:
        found = {
            "not found in any record": absent,
            "from the record of another book, or another field": misplaced,
        }
    else:
        found = {"not found in any result": absent, "in a result, but not verified": misplaced}
    found["left out of the answer"] = run.omitted
    if run.answer:
        unsuccessful = unsuccessful_writes(run)
        for result, words in _UNSUCCESSFUL.items():
            calls = [_call_in(step) for step in unsuccessful if step.write_result == result]
            found[f"a write {words}"] = calls
    if run.answer and not run.grounded:
        guesses = [_call_in(step) for step in run.steps if step.made_up]
        found["sent with a value that nobody gave"] = guesses
    return {reason: claims for reason, claims in found.items() if claims}


def _appears_in(results: str, claim: str) -> bool:
    """Tell whether the results mention this claim. A date counts in any spelling."""
    claimed_days = _days_in(claim)
    if claimed_days and claimed_days & _days_in(results):
        return True
    return mentions(results, claim)


def _days_in(text: str) -> set[object]:
    return {day for value in read_values(text) for day in value.days}


def write_lines(run: Run) -> list[str]:
    """Say in a line for each write what was sent, and how it ended."""
    lines = []
    for step in run.steps:
        if not step.write_result:
            continue
        line = f"{_call_in(step)} → {_ENDINGS[step.write_result]}"
        went_wrong = step.write_result in ("failed", "not_started")
        if went_wrong and step.tool and step.error:
            line += f": {step.error}"
        lines.append(line)
    return lines


def unsuccessful_writes(run: Run) -> list[Step]:
    """Return the writes that were tried, and that neither worked nor were made good later."""
    worked = [step for step in run.steps if step.write_result in ("done", "reused")]
    tried = (step for step in run.steps if step.write_result in _UNSUCCESSFUL)
    return [step for step in tried if not any(_makes_good(later, step) for later in worked)]


def _makes_good(later: Step, earlier: Step) -> bool:
    """Tell whether a write that worked was a retry of one that did not."""
    tried = earlier.refused or earlier
    if later.tool_key != tried.tool_key or later.call <= earlier.call:
        return False
    # Invalid arguments may not show the target, so any later call of the tool counts as the retry.
    return earlier.outcome == "invalid" or _target(later) == _target(earlier)


def _call_in(step: Step) -> str:
    """Return a step's call as one short line, whether it was run or refused."""
    call = step.refused or step
    name = step.tool or call.tool_key
    return clip(one_line(f"{name} {call.input}"), 200)


def _target(step: Step) -> str:
    """Return what a call acts on, taken to be its first text. A retry may change the rest."""
    call = step.refused or step
    arguments = call.arguments or {}
    for value in arguments.values():
        if isinstance(value, str):
            return fold(value)
    return ""
