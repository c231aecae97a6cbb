"""Comparing two sets of scores, question by question, and saying the result in words."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from react_agent.lab.scoring import statistics
from react_agent.lab.scoring.figures import Comparison, Cost, Fall
from react_agent.lab.scoring.statistics import ALPHA

NEGLIGIBLE = 0.05  # An interval this close around zero rules out a difference worth having.
NOTABLE_CHANGE = 0.1  # Of one question's score.
NOTABLE_FALL = 0.25  # Of one tool's score.

Scores = Mapping[str, float]  # By the question's id.


def compare(
    pairs: Sequence[tuple[Scores, Scores]], costs: Sequence[Cost] = ()
) -> list[Comparison | None]:
    """Compare each pair of before and after. One adjustment covers them all, and these costs."""
    comparisons = [_compare(before, after) for before, after in pairs]
    made = [comparison for comparison in comparisons if comparison]
    # A test that could never be significant adds no risk, so it need not weaken the others.
    testable_costs = [cost for cost in costs if statistics.can_be_significant(cost.changed)]
    tests: list[Comparison | Cost] = [*made, *testable_costs]
    adjusted = statistics.holm([test.p for test in tests])
    for test, p_holm in zip(tests, adjusted, strict=True):
        test.p_holm = p_holm
    for comparison in made:
        low, high = comparison.ci
        if comparison.p_holm < ALPHA:
            comparison.verdict = "better" if comparison.diff > 0 else "worse"
        elif max(abs(low), abs(high)) <= NEGLIGIBLE:
            comparison.verdict = "same"
    return comparisons


def falls(before: Scores, after: Scores, rows_by_tool: Mapping[str, list[str]]) -> list[Fall]:
    """Return the tools that score much less than before, worst first. "No tool" counts as one."""
    fallen = []
    for tool, tool_rows in rows_by_tool.items():
        rows = scored_in_both(tool_rows, before, after)
        if not rows:
            continue
        was = fmean(before[row] for row in rows)
        now = fmean(after[row] for row in rows)
        if was - now > NOTABLE_FALL:
            fallen.append(Fall(tool, was, now))
    return sorted(fallen, key=lambda fall: fall.now - fall.was)


def scored_in_both(rows: list[str], before: Scores, after: Scores) -> list[str]:
    return [row for row in rows if row in before and row in after]


def in_words(name: str, other: str, comparison: Comparison | None) -> str:
    """Say how `name` compares with `other`, with the interval and the p-value."""
    if not comparison:
        return f"{name}: cannot tell, as no question is left to compare with {other}."
    verdicts = {
        "better": f"{name} is better than {other}",
        "worse": f"{name} is worse than {other}",
        "same": f"{name} is within {100 * NEGLIGIBLE:.0f} points of {other}",
        "cannot_tell": f"{name} against {other}: cannot tell with this many questions",
    }
    verdict = verdicts[comparison.verdict]
    low, high = comparison.ci
    interval = f"95% interval {points(low)} to {points(high)}"
    return f"{verdict} ({points(comparison.diff)} points, {interval}, {p_in_words(comparison)})."


def p_in_words(test: Comparison | Cost) -> str:
    text = f"p = {p_value(test.p)}".replace("= <", "<")
    if test.p_holm == test.p:
        return text
    return f"{text}, adjusted {p_value(test.p_holm)}"


def points(share: float | None) -> str:
    """Write a share as signed percentage points."""
    return "-" if share is None else f"{100 * share:+z.0f}"


def p_value(p: float) -> str:
    return "< 0.0001" if p < 0.0001 else f"{p:.2g}"


def _compare(before: Scores, after: Scores) -> Comparison | None:
    """Test the rows that both have. The caller adjusts the p-value and gives the verdict."""
    rows = [row for row in before if row in after]
    if not rows:
        return None
    old = [before[row] for row in rows]
    new = [after[row] for row in rows]
    test = statistics.paired_test(old, new)
    changes = [after[row] - before[row] for row in rows]
    changed = sum(1 for change in changes if abs(change) >= NOTABLE_CHANGE)
    return Comparison(
        diff=test.diff,
        ci=test.ci,
        p=test.p,
        p_holm=test.p,
        verdict="cannot_tell",
        n=len(rows),
        before=fmean(old),
        changed=changed,
    )
