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
from react_agent.lab.scoring.comparing import Scores, scored_in_both
from react_agent.lab.scoring.figures import Comparison, GateResult, VariantFigures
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
        """Return the saved variant that has the same model and wording."""
        for saved in self.saved or ():
            if saved.variant.key == variant.key:
                return saved
        return None

    def check(
        self, results: Results, stored: list[StoredVariant], figures: list[VariantFigures]
    ) -> Iterator[GateResult]:
        """Check the variants of one model."""
        first = stored[0]
        gated = []
        for variant, own in zip(stored, figures, strict=True):
            if not self.wordings or variant.wording in self.wordings:
                gated.append((variant, own))

        compares = self.fail_if_worse or self.max_drop is not None
        variants_needed = 2 if self.saved is None else 1
        if compares and len(gated) < variants_needed:
            failure = "There is nothing to compare: add a second variant, or --baseline DIR."
            yield GateResult("there is something to compare", failure, first.model, first.wording)

        for variant, own in gated:
            conditions: list[Condition] = []
            is_the_baseline = variant is first and self.saved is None
            if compares and not is_the_baseline:
                conditions += self._comparisons(results, variant, own, first)
            if self.min_accuracy is not None:
                conditions.append(_accuracy(own, self.min_accuracy))
            for name, problem in conditions:
                yield GateResult(name, problem, variant.model, variant.wording)
        yield from (result for result in self.names_hidden if result.model == first.model)

    def _comparisons(
        self, results: Results, variant: StoredVariant, own: VariantFigures, first: StoredVariant
    ) -> Iterator[Condition]:
        """Yield the conditions that compare a variant with its saved runs, or else with `first`."""
        name = variant.wording
        before: SavedVariant | None
        if self.saved is None:
            before = SavedVariant(first, results.scores(first), results.rows_by_tool())
            other = "the baseline"
            comparison = own.vs_baseline
        else:
            before = self.saved_as(variant)
            other = "its saved runs"
            comparison = own.vs_saved
        if not (comparison and before):
            failure = f"{name} shares no scored question with {other}, so nothing was compared."
            yield f"{name} can be compared with {other}", failure
            return
        if self.fail_if_worse:
            yield _no_worse(name, other, comparison)
        if self.max_drop is None:
            return
        yield from _drops(name, results, results.scores(variant), before, self.max_drop)
        if self.saved and results.manifest.audit and before.variant.tokens:
            yield from _untested_tools(results, variant, before)


def read_gate(folder: Path) -> Gate:
    """Return the gate that the folder was last run or reported with."""
    path = folder / GATE
    stored = read_json(path, "Delete it, and give the gate's flags.")
    check_format(stored.get("format", FORMAT), FORMAT, path)
    return checked(stored, Gate, f"{path}: ")


def remember_gate(folder: Path, gate: Gate) -> None:
    """Store the gate in the folder, and delete the files that it no longer needs."""
    if not gate.saved:
        (folder / BASELINE_RUNS).unlink(missing_ok=True)
    checks_nothing = gate == Gate(wordings=gate.wordings)
    if checks_nothing:
        (folder / GATE).unlink(missing_ok=True)
    else:
        write_json(folder / GATE, to_builtins(gate), folder / RUNS)


def _accuracy(variant: VariantFigures, lowest: float) -> Condition:
    name = variant.wording
    accuracy = variant.accuracy
    failure = None
    if accuracy is None:
        failure = f"{name} has no scored question."
    elif accuracy < lowest - _ROUNDING:
        failure = f"{name} is {accuracy:.1%} right, which is below {lowest:.1%}."
    return f"{name} is at least {lowest:.0%} right", failure


def _no_worse(name: str, other: str, comparison: Comparison) -> Condition:
    failure = None
    if comparison.is_worse:
        failure = f"{name} is worse than {other}, by {-100 * comparison.diff:.0f} points."
    return f"{name} is no worse than {other}", failure


def _untested_tools(
    results: Results, variant: StoredVariant, before: SavedVariant
) -> Iterator[Condition]:
    """Yield a failure for each tool that is new since the saved runs, and has no question."""
    known = {*before.variant.tokens, *results.rows_by_tool()}
    advice = "Audit it, and renew the baseline."
    for tool in sorted(variant.tokens.keys() - known):
        yield f"{tool} has questions", f"{tool} is new, so no question tests it. {advice}"


def _drops(
    name: str, results: Results, new: Scores, before: SavedVariant, max_drop: float
) -> Iterator[Condition]:
    """Yield a condition for each tool that some questions expected before, the worst first."""
    old = before.scores
    if not before.rows_by_tool:
        failure = "--max-drop compared nothing, because no question has an expect_tool."
        yield f"{name} has questions that expect a tool", failure

    def mean_change(tool: str) -> float:
        rows = scored_in_both(before.rows_by_tool[tool], old, new)
        changes = [new[row] - old[row] for row in rows]
        return fmean(changes) if changes else 0

    for tool in sorted(before.rows_by_tool, key=mean_change):
        subject = "the questions that no tool fits" if tool == NO_TOOL else tool
        title = f"{name}: {subject} falls by at most {max_drop:.0%}"
        rows = scored_in_both(before.rows_by_tool[tool], old, new)
        if not rows:
            yield title, f"{name}: no question is left to compare for {subject}."
            continue
        was = fmean(old[row] for row in rows)
        now = fmean(new[row] for row in rows)
        fell = f"{name}: {subject} fell from {was:.0%} to {now:.0%}, by more than {max_drop:.0%}."
        lines = _question_lines(results, rows, old, new)
        if was - now > max_drop + _ROUNDING:
            yield title, "\n".join([fell, *lines])
        else:
            yield title, None


def _question_lines(results: Results, rows: list[str], old: Scores, new: Scores) -> list[str]:
    """List each question with its old and new score, the largest fall first."""
    lines = []
    for row in sorted(rows, key=lambda row: new[row] - old[row]):
        question = one_line(results.rows[row].question)
        lines.append(f"  {old[row]:4.0%} → {new[row]:4.0%}  {question}")
    return lines
