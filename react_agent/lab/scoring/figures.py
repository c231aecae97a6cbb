"""The typed summary of an experiment. Every table, page and exit status is a view of it."""

from statistics import fmean
from typing import Any, Literal

from msgspec import Struct, field, json, to_builtins

from react_agent.lab.labels import ListedQuestion

FORMAT = 1
NOTABLE_SHARE = 0.05  # A tool that is taken by mistake less often than this is not shown.


class Comparison(Struct):
    """The difference between two sets of scores, on the questions that both have."""

    diff: float
    ci: tuple[float, float]
    p: float
    p_holm: float
    verdict: Literal["better", "worse", "same", "cannot_tell"]
    n: int
    before: float
    changed: int  # The number of questions whose score moved notably.

    @property
    def is_worse(self) -> bool:
        return self.verdict == "worse"


class Cost(Struct):
    """How many more steps, failed calls or tokens a question takes than under the baseline."""

    measure: str
    diff: float
    ci: tuple[float, float]
    p: float
    p_holm: float
    before: float
    changed: int


class Fall(Struct):
    """A tool whose questions score much less than they did."""

    name: str
    was: float
    now: float


class VariantFigures(Struct, kw_only=True):
    """How one wording did on one model."""

    wording: str = field(name="name")
    model: str
    prompt_set: str
    prompt_file: str | None = None
    n: int
    accuracy: float | None
    ci: tuple[float, float]
    vs_baseline: Comparison | None = None
    vs_saved: Comparison | None = None
    costs: list[Cost] = []
    fell: list[Fall] = []
    rose: list[Fall] = []  # These would fall if the baseline were taken in its place.
    ranked: bool
    runs: int
    outages: int
    outage_cause: str | None
    held: int  # The runs in which a check stopped the call.
    measures: dict[str, float | None]
    tools_taken: dict[str, dict[str, int]]
    wrong_arguments: dict[str, dict[str, int]]


class Best(Struct):
    """The two highest-scoring wordings, and the tools that fall in each beside the other."""

    name: str
    runner_up: str
    vs_runner_up: Comparison
    fell: list[Fall]
    runner_up_fell: list[Fall]


class SentenceValue(Struct):
    """How much the score falls without one sentence: on its tool's questions, and on all."""

    whole: str
    key: str
    sentence: str
    own: float | None
    overall: float | None
    is_complete: bool = True  # Otherwise some questions have not been scored without it.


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
        return [*self.tools, self.no_tool] if self.no_tool.questions else self.tools

    def taken_instead(self, tool: str) -> list[Confusion]:
        return [each for each in self.confused if each.expected == tool and is_notable(each)]


class GateResult(Struct):
    """One condition of a gate, with what is wrong if it failed."""

    name: str
    failure: str | None
    model: str
    variant: str


class ModelFigures(Struct, kw_only=True):
    """The variants that are compared with each other, of which the first is the baseline."""

    model: str
    variants: list[VariantFigures]
    best: Best | None
    sentences: list[SentenceValue]
    by_tool: ToolReport | None
    verdicts: list[str]
    gates: list[GateResult] = []

    def variant(self, wording: str) -> VariantFigures:
        return next(variant for variant in self.variants if variant.wording == wording)

    @property
    def highest(self) -> str | None:
        """The wording that is fully scored, and scores above every other."""
        first, *others = sorted(self.variants, key=lambda variant: -(variant.accuracy or 0))
        leads = others and round(first.accuracy or 0, 9) > round(others[0].accuracy or 0, 9)
        return first.wording if leads and first.ranked else None


class Advice(Struct):
    """What the figures mean, and what to do next."""

    finding: str
    next: str
    winner: str | None = None  # The wording that the advice says to use.
    focus: str | None = None  # The wording that the finding is about.
    rival: str | None = None  # The wording beside which the finding sets it.
    model: int = 0  # The index of the model on which those two are compared.


class Summary(Struct, kw_only=True):
    """Each model's figures, and the one piece of advice that follows from them all."""

    date: str
    questions: int
    doubtful: list[ListedQuestion]
    models: list[ModelFigures]
    advice: Advice
    verdicts: list[str]
    caveats: list[str]
    failures: list[str]  # With any of these, the exit status is 1.

    @property
    def variants(self) -> list[VariantFigures]:
        return [variant for model in self.models for variant in model.variants]

    @property
    def gates(self) -> list[GateResult]:
        return [gate for model in self.models for gate in model.gates]

    @property
    def prompt_sets(self) -> str:
        return ", ".join(dict.fromkeys(variant.prompt_set for variant in self.variants))

    @property
    def confusions(self) -> dict[tuple[str, str], list[str]]:
        """The models that notably take one tool for another, by the expected and the taken one."""
        models: dict[tuple[str, str], list[str]] = {}
        for each in self.models:
            for pair in filter(is_notable, each.by_tool.confused if each.by_tool else ()):
                models.setdefault((pair.expected, pair.taken), []).append(each.model)
        return models

    def to_dict(self) -> dict[str, Any]:
        """Return what summary.json holds, in plain lists and dicts."""
        first, *others = self.models
        variants = to_builtins(self.variants)
        for variant in variants:
            variant.update(variant.pop("measures"))
        whole = {
            "format": FORMAT,
            "model": ", ".join(model.model for model in self.models),
            "date": self.date,
            "prompt_set": self.prompt_sets,
            "questions": self.questions,
            "verdicts": self.verdicts,
            "best": None if others else first.best,
            "doubtful": self.doubtful,
            "variants": variants,
            "sentences": first.sentences,
            **(self._tools_of_all_models() if others else to_builtins(first.by_tool) or {}),
            "finding": self.advice.finding,
            "next": self.advice.next,
            "winner": self.advice.winner,
            "caveats": self.caveats,
            "gates": self.gates,
            "failures": self.failures,
        }
        return dict(json.decode(json.encode(whole)))

    def _tools_of_all_models(self) -> dict[str, Any]:
        """Give each tool its score on each model, and put the shared confusions first."""
        reports = {each.model: each.by_tool for each in self.models if each.by_tool}
        if not reports:
            return {}
        whole: dict[str, Any] = to_builtins(self.models[0].by_tool)
        for tool in (*whole["tools"], whole["no_tool"]):
            tool["by_model"] = {
                model: next((row.score for row in report.rows if row.name == tool["name"]), None)
                for model, report in reports.items()
            }
            known = [score for score in tool["by_model"].values() if score is not None]
            tool["score"] = fmean(known) if known else None
        whole["tools"].sort(key=lambda tool: (tool["score"] is None, tool["score"]))
        shares: dict[tuple[str, str], float] = {}
        for pair in (pair for report in reports.values() for pair in report.confused):
            key = pair.expected, pair.taken
            shares[key] = shares.get(key, 0) + pair.share / len(reports)
        models = self.confusions
        ranked = sorted(shares, key=lambda key: (-len(models.get(key, ())), -shares[key]))
        whole["confused"] = [
            to_builtins(Confusion(*key, shares[key])) | {"models": models.get(key, [])}
            for key in ranked
        ]
        return whole


def is_notable(confusion: Confusion) -> bool:
    return confusion.share >= NOTABLE_SHARE
