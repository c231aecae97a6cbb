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
    comparisons = [_compare(*pair) for pair in pairs]
    made = [comparison for comparison in comparisons if comparison]
    # A test that could never be significant adds no risk, so it need not weaken the others.
    tests: list[Comparison | Cost] = [*made]
    tests += [cost for cost in costs if statistics.can_be_significant(cost.changed)]
    for test, p in zip(tests, statistics.holm([test.p for test in tests]), strict=True):
        test.p_holm = p
    for each in made:
        if each.p_holm < ALPHA:
            each.verdict = "better" if each.diff > 0 else "worse"
        elif max(map(abs, each.ci)) <= NEGLIGIBLE:
            each.verdict = "same"
    return comparisons


def falls(before: Scores, after: Scores, rows_by_tool: Mapping[str, list[str]]) -> list[Fall]:
    """Return the tools, and none, that score much less than before."""
    fallen = []
    for tool, expecting in rows_by_tool.items():
        if rows := [row for row in expecting if row in before and row in after]:
            was, now = (fmean(scores[row] for row in rows) for scores in (before, after))
            if was - now > NOTABLE_FALL:
                fallen.append(Fall(tool, was, now))
    return sorted(fallen, key=lambda fall: fall.now - fall.was)


def in_words(name: str, other: str, found: Comparison | None) -> str:
    if not found:
        return f"{name}: cannot tell, as no question is left to compare with {other}."
    diff, low, high = map(points, (found.diff, *found.ci))
    verdict = {
        "better": f"{name} is better than {other}",
        "worse": f"{name} is worse than {other}",
        "same": f"{name} is within {100 * NEGLIGIBLE:.0f} points of {other}",
        "cannot_tell": f"{name} against {other}: cannot tell with this many questions",
    }[found.verdict]
    return f"{verdict} ({diff} points, 95% interval {low} to {high}, {p_in_words(found)})."


def p_in_words(test: Comparison | Cost) -> str:
    p = f"p = {p_value(test.p)}".replace("= <", "<")
    return p if test.p_holm == test.p else f"{p}, adjusted {p_value(test.p_holm)}"


def points(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:+z.0f}"


def p_value(p: float) -> str:
    return "< 0.0001" if p < 0.0001 else f"{p:.2g}"


def _compare(before: Scores, after: Scores) -> Comparison | None:
    if not (rows := [row for row in before if row in after]):
        return None
    old, new = ([scores[row] for row in rows] for scores in (before, after))
    diff, ci, p = statistics.paired_test(old, new)
    changed = sum(abs(after[row] - before[row]) >= NOTABLE_CHANGE for row in rows)
    return Comparison(diff, ci, p, p, "cannot_tell", len(rows), fmean(old), changed)
