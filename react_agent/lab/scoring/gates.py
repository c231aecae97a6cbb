"""The gates that can fail an experiment in CI. A gate that compared nothing fails."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from react_agent.core.run import NO_TOOL
from react_agent.lab.scoring.results import Results
from react_agent.support.text import one_line

_ROUNDING = 1e-9


class Gate(NamedTuple):
    name: str
    failure: str | None


@dataclass(frozen=True)
class Gates:
    fail_if_worse: bool = False
    max_drop: float | None = None
    min_accuracy: float | None = None
    first_variant_only: bool = False

    def check(
        self, summary: Mapping[str, Any], results: Results, saved: Results | None
    ) -> Iterator[Gate]:
        variants = summary["variants"][: 1 if self.first_variant_only else None]
        compared = variants if saved else variants[1:]
        other = "its saved runs" if saved else "the baseline"
        if not compared and (self.fail_if_worse or self.max_drop is not None):
            failure = "There is nothing to compare: add a second variant, or --baseline DIR."
            yield Gate("there is something to compare", failure)
        for variant in compared if self.fail_if_worse or self.max_drop is not None else ():
            name, found = variant["name"], variant.get("vs_saved" if saved else "vs_baseline")
            if not found:
                failure = f"{name} shares no scored question with {other}, so nothing was compared."
                yield Gate(f"{name} can be compared with {other}", failure)
                continue
            if self.fail_if_worse:
                failure = f"{name} is worse than {other}, by {-100 * found['diff']:.0f} points."
                is_worse = found["verdict"] == "worse"
                yield Gate(f"{name} is no worse than {other}", failure if is_worse else None)
            if self.max_drop is not None:
                before = saved or results
                old_scores = before.scores(name if saved else variants[0]["name"])
                yield from _drops(name, results, before, old_scores, self.max_drop)
        if saved and self.max_drop is not None and self.first_variant_only:
            yield from _new_tools(results, saved)
        for variant in variants if self.min_accuracy is not None else ():
            yield _accuracy_gate(variant, self.min_accuracy or 0)


def _new_tools(results: Results, saved: Results) -> Iterator[Gate]:
    """Fail for each tool that no question tests, unless the baseline lacked its questions too."""
    now, before = (each.manifest["variants"][0].get("tokens", {}) for each in (results, saved))
    for tool in (
        sorted(now.keys() - before.keys() - results.rows_by_tool().keys()) if before else ()
    ):
        failure = f"{tool} is new, so no question tests it. Audit it, and renew the baseline."
        yield Gate(f"{tool} has questions", failure)


def _accuracy_gate(variant: Mapping[str, Any], lowest: float) -> Gate:
    name, accuracy, failure = variant["name"], variant["accuracy"], None
    if accuracy is None:
        failure = f"{name} has no scored question."
    elif accuracy < lowest - _ROUNDING:
        failure = f"{name} is {accuracy:.1%} right, which is below {lowest:.1%}."
    return Gate(f"{name} is at least {lowest:.0%} right", failure)


def _drops(
    variant: str, results: Results, before: Results, old: Mapping[str, float], max_drop: float
) -> Iterator[Gate]:
    """Yield a gate for each tool that some questions expected before."""
    new = results.scores(variant)
    if not (groups := before.rows_by_tool()):
        failure = "--max-drop compared nothing, because no question has an expect_tool."
        yield Gate(f"{variant} has questions that expect a tool", failure)
    for tool, expecting in groups.items():
        subject = "the questions that no tool fits" if tool == NO_TOOL else tool
        title = f"{variant}: {subject} falls by at most {max_drop:.0%}"
        if not (rows := [row for row in expecting if row in old and row in new]):
            yield Gate(title, f"{variant}: no question is left to compare for {subject}.")
            continue
        was, now = (fmean(scores[row] for row in rows) for scores in (old, new))
        lines = [
            f"{variant}: {subject} fell from {was:.0%} to {now:.0%}, by more than {max_drop:.0%}.",
            *(
                f"  {old[row]:4.0%} → {new[row]:4.0%}  {one_line(results.rows[row][0])}"
                for row in sorted(rows, key=lambda row: new[row] - old[row])
            ),
        ]
        yield Gate(title, "\n".join(lines) if was - now > max_drop + _ROUNDING else None)
