"""The typed summary of an experiment. Every table, page and exit status is a view of it."""

from typing import Any, Literal

from msgspec import Struct, field, json, to_builtins

from react_agent.lab.labels import ListedQuestion
from react_agent.lab.scoring.tool_figures import (
    ToolReport,
    is_notable,
    merge_confusions,
    merge_scores,
)

FORMAT = 1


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

    @property
    def is_better_than_baseline(self) -> bool:
        return self.vs_baseline is not None and self.vs_baseline.verdict == "better"

    @property
    def is_worse_than_baseline(self) -> bool:
        return self.vs_baseline is not None and self.vs_baseline.is_worse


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
        first, *others = highest_first(self.variants)
        if not (others and first.ranked):
            return None
        top_score = round(first.accuracy or 0, 9)
        second_score = round(others[0].accuracy or 0, 9)
        return first.wording if top_score > second_score else None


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
        variants = []
        for model in self.models:
            variants += model.variants
        return variants

    @property
    def gates(self) -> list[GateResult]:
        gates = []
        for model in self.models:
            gates += model.gates
        return gates

    @property
    def prompt_sets(self) -> str:
        return ", ".join(dict.fromkeys(variant.prompt_set for variant in self.variants))

    @property
    def confusions(self) -> dict[tuple[str, str], list[str]]:
        """The models that notably take one tool for another, by the expected and the taken one."""
        models: dict[tuple[str, str], list[str]] = {}
        for figures in self.models:
            if not figures.by_tool:
                continue
            for confusion in figures.by_tool.confused:
                if is_notable(confusion):
                    pair = (confusion.expected, confusion.taken)
                    models.setdefault(pair, []).append(figures.model)
        return models

    def to_dict(self) -> dict[str, Any]:
        """Return what summary.json holds, in plain lists and dicts."""
        first, *others = self.models
        variants = to_builtins(self.variants)
        for variant in variants:
            variant.update(variant.pop("measures"))
        if others:
            best = None
            by_tool = self._tools_of_all_models()
        else:
            best = first.best
            by_tool = to_builtins(first.by_tool) or {}
        whole = {
            "format": FORMAT,
            "model": ", ".join(model.model for model in self.models),
            "date": self.date,
            "prompt_set": self.prompt_sets,
            "questions": self.questions,
            "verdicts": self.verdicts,
            "best": best,
            "doubtful": self.doubtful,
            "variants": variants,
            "sentences": first.sentences,
            **by_tool,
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
        reports = {figures.model: figures.by_tool for figures in self.models if figures.by_tool}
        if not reports:
            return {}
        whole: dict[str, Any] = to_builtins(self.models[0].by_tool)
        for tool in (*whole["tools"], whole["no_tool"]):
            tool.update(merge_scores(reports, tool["name"]))
        whole["tools"].sort(key=lambda tool: (tool["score"] is None, tool["score"]))
        whole["confused"] = merge_confusions(reports, self.confusions)
        return whole


def highest_first(variants: list[VariantFigures]) -> list[VariantFigures]:
    """Sort variants by accuracy. Those that tie keep their order."""
    return sorted(variants, key=lambda variant: -(variant.accuracy or 0))
