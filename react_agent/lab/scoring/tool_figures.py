"""The part of a summary that is about tools, and how that of several models is merged."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from msgspec import Struct, to_builtins

NOTABLE_SHARE = 0.05  # A tool that is taken by mistake less often than this is not shown.


class ToolFigures(Struct):
    name: str
    questions: int
    score: float | None
    saved: float | None
    tokens: int | None
    findable: float | None
    lacks: list[str]


class Confusion(Struct):
    expected: str
    taken: str
    share: float


class ToolReport(Struct):
    """One variant's scores by tool, worst first."""

    tools: list[ToolFigures]
    no_tool: ToolFigures
    confused: list[Confusion]
    word_overlap: float | None
    overlaps: list[tuple[str, str]]

    @property
    def rows(self) -> list[ToolFigures]:
        if self.no_tool.questions:
            return [*self.tools, self.no_tool]
        return self.tools

    def score_of(self, tool: str) -> float | None:
        for row in self.rows:
            if row.name == tool:
                return row.score
        return None

    def taken_instead(self, tool: str) -> list[Confusion]:
        """Return the notable confusions in which another tool was taken for this one."""
        own = [confusion for confusion in self.confused if confusion.expected == tool]
        return [confusion for confusion in own if is_notable(confusion)]


def is_notable(confusion: Confusion) -> bool:
    return confusion.share >= NOTABLE_SHARE


def merge_scores(reports: Mapping[str, ToolReport], tool: str) -> dict[str, Any]:
    """Return a tool's score on each model, and their mean. `reports` is by model."""
    by_model = {model: report.score_of(tool) for model, report in reports.items()}
    known = [score for score in by_model.values() if score is not None]
    mean = fmean(known) if known else None
    return {"by_model": by_model, "score": mean}


def merge_confusions(
    reports: Mapping[str, ToolReport], models_by_pair: Mapping[tuple[str, str], list[str]]
) -> list[dict[str, Any]]:
    """Return each confusion with its mean share. Those that most models have come first."""
    shares: dict[tuple[str, str], float] = {}
    for report in reports.values():
        for confusion in report.confused:
            pair = (confusion.expected, confusion.taken)
            shares[pair] = shares.get(pair, 0) + confusion.share / len(reports)

    merged = []
    for (expected, taken), share in shares.items():
        entry = to_builtins(Confusion(expected, taken, share))
        entry["models"] = models_by_pair.get((expected, taken), [])
        merged.append(entry)
    return sorted(merged, key=lambda entry: (-len(entry["models"]), -entry["share"]))
