"""The gate that can fail an experiment in CI. A gate that compared nothing fails."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from msgspec import Struct, to_builtins

from react_agent.core.run import NO_TOOL
from react_agent.files.reading import check_format, read_json
from react_agent.files.writing import write_json
from react_agent.lab.folder import BASELINE_RUNS, GATE, RUNS
from react_agent.lab.manifest import StoredVariant
from react_agent.lab.scoring.comparing import Scores
from react_agent.lab.scoring.figures import GateResult, VariantFigures
from react_agent.lab.scoring.results import Results
from react_agent.support.checking import checked
from react_agent.support.text import one_line

FORMAT = 1
_ROUNDING = 1e-9

Condition = tuple[str, str | None]  # Its name, and what is wrong if it failed.


class SavedVariant(Struct):
    """A variant of the baseline, with its scores as they were last computed from its runs."""

    variant: StoredVariant
    scores: dict[str, float]
    rows_by_tool: dict[str, list[str]]


class Gate(Struct):
    """The limits that a folder's variants must keep to. With none, nothing is checked."""

    fail_if_worse: bool = False
    max_drop: float | None = None
    min_accuracy: float | None = None
    wordings: list[str] | None = None  # A variant that is added later is not gated.
    saved: list[SavedVariant] | None = None  # Without these, the first variant is the baseline.
    names_hidden: list[GateResult] = []
    format: int = FORMAT

    def saved_as(self, variant: StoredVariant) -> SavedVariant | None:
        return next((each for each in self.saved or () if each.variant.key == variant.key), None)

    def check(
        self, results: Results, stored: list[StoredVariant], figures: list[VariantFigures]
    ) -> Iterator[GateResult]:
        """Check the variants of one model."""
        first, pairs = stored[0], zip(stored, figures, strict=True)
        gated = [pair for pair in pairs if not self.wordings or pair[0].wording in self.wordings]
        compares = self.fail_if_worse or self.max_drop is not None
        if compares and len(gated) < (2 if self.saved is None else 1):
            failure = "There is nothing to compare: add a second variant, or --baseline DIR."
            yield GateResult("there is something to compare", failure, *first.key)
        for variant, own in gated:
            conditions: list[Condition] = []
            if compares and (variant is not first or self.saved is not None):
                conditions += self._comparisons(results, variant, own, first)
            if self.min_accuracy is not None:
                conditions.append(_accuracy(own, self.min_accuracy))
            yield from (GateResult(*condition, *variant.key) for condition in conditions)
        yield from (result for result in self.names_hidden if result.model == first.model)

    def _comparisons(
        self, results: Results, variant: StoredVariant, own: VariantFigures, first: StoredVariant
    ) -> Iterator[Condition]:
        name, before = variant.wording, self.saved_as(variant)
        other, found = "its saved runs", own.vs_saved
        if self.saved is None:
            before = SavedVariant(first, results.scores(first), results.rows_by_tool())
            other, found = "the baseline", own.vs_baseline
        if not (found and before):
            failure = f"{name} shares no scored question with {other}, so nothing was compared."
            yield f"{name} can be compared with {other}", failure
            return
        if self.fail_if_worse:
            failure = f"{name} is worse than {other}, by {-100 * found.diff:.0f} points."
            yield f"{name} is no worse than {other}", failure if found.verdict == "worse" else None
        if self.max_drop is None:
            return
        yield from _drops(name, results, results.scores(variant), before, self.max_drop)
        if self.saved and results.manifest.audit and before.variant.tokens:
            known = {*before.variant.tokens, *results.rows_by_tool()}
            for tool in sorted(variant.tokens.keys() - known):
                advice = "Audit it, and renew the baseline."
                yield f"{tool} has questions", f"{tool} is new, so no question tests it. {advice}"


def read_gate(folder: Path) -> Gate:
    """Return the gate that the folder was last run or reported with."""
    stored = read_json(path := folder / GATE, "Delete it, and give the gate's flags.")
    check_format(stored.get("format", FORMAT), FORMAT, path)
    return checked(stored, Gate, f"{path}: ")


def remember_gate(folder: Path, gate: Gate) -> None:
    if not gate.saved:
        (folder / BASELINE_RUNS).unlink(missing_ok=True)
    if gate == Gate(wordings=gate.wordings):
        (folder / GATE).unlink(missing_ok=True)
    else:
        write_json(folder / GATE, to_builtins(gate), folder / RUNS)


def _accuracy(variant: VariantFigures, lowest: float) -> Condition:
    name, accuracy, failure = variant.wording, variant.accuracy, None
    if accuracy is None:
        failure = f"{name} has no scored question."
    elif accuracy < lowest - _ROUNDING:
        failure = f"{name} is {accuracy:.1%} right, which is below {lowest:.1%}."
    return f"{name} is at least {lowest:.0%} right", failure


def _drops(
    name: str, results: Results, new: Scores, before: SavedVariant, max_drop: float
) -> Iterator[Condition]:
    """Yield a condition for each tool that some questions expected before, the worst first."""
    old = before.scores
    if not before.rows_by_tool:
        failure = "--max-drop compared nothing, because no question has an expect_tool."
        yield f"{name} has questions that expect a tool", failure

    def mean_change(tool: str) -> float:
        rows = before.rows_by_tool[tool]
        changes = [new[row] - old[row] for row in rows if row in old and row in new]
        return fmean(changes) if changes else 0

    for tool in sorted(before.rows_by_tool, key=mean_change):
        expecting = before.rows_by_tool[tool]
        subject = "the questions that no tool fits" if tool == NO_TOOL else tool
        title = f"{name}: {subject} falls by at most {max_drop:.0%}"
        if not (rows := [row for row in expecting if row in old and row in new]):
            yield title, f"{name}: no question is left to compare for {subject}."
            continue
        was, now = (fmean(scores[row] for row in rows) for scores in (old, new))
        fell = f"{name}: {subject} fell from {was:.0%} to {now:.0%}, by more than {max_drop:.0%}."
        asked = {row: one_line(results.rows[row].question) for row in rows}
        rows.sort(key=lambda row: new[row] - old[row])
        lines = [fell, *(f"  {old[row]:4.0%} → {new[row]:4.0%}  {asked[row]}" for row in rows)]
        yield title, "\n".join(lines) if was - now > max_drop + _ROUNDING else None
