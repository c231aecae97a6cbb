"""Which descriptions are weak, and what a rewriter should know about each."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from react_agent.core.run import Run, Step
from react_agent.lab.scoring.labels import label_of
from react_agent.lab.scoring.score import Score
from react_agent.support.text import clip, to_json

_WEAK = 0.7
_MOST_SHOWN = 6
_SHOWN_LENGTH = 300


class Trace(NamedTuple):
    run: Run
    score: Score

    def score_of(self, key: str) -> float | None:
        """Return how well this description did here, or None if the run says nothing about it."""
        if not (choice := self.score.choice):
            return None if "/" in key else self.score.value
        if key in choice.expected:
            return choice.chance
        tool, _, argument = key.rpartition("/")
        is_scored = tool == choice.likeliest and argument in label_of(self.run.meta).arguments
        return float(argument not in choice.wrong_arguments) if is_scored else None


def weak_keys(keys: Iterable[str], by_model: Sequence[list[Trace]]) -> dict[str, list[Trace]]:
    """Return each weak description, worst first, with the runs of the model that it suits least."""
    found = []
    for key in keys:
        for traces in by_model:
            scores = [score for trace in traces if (score := trace.score_of(key)) is not None]
            if scores and fmean(scores) < _WEAK:
                found.append((fmean(scores), key, traces))
    weak: dict[str, list[Trace]] = {}
    for _, key, traces in sorted(found, key=lambda each: each[0]):
        weak.setdefault(key, traces)
    return weak


def feedback_on(
    key: str, descriptions: Mapping[str, str], traces: Sequence[Trace]
) -> dict[str, Any]:
    """Collect its misses, its wrong picks, its rivals' descriptions, and what it is meant for."""
    own = [trace for trace in traces if trace.score_of(key) is not None]
    missed = [trace for trace in own if (trace.score_of(key) or 0) < _WEAK][:_MOST_SHOWN]
    others = (trace for trace in traces if trace not in own)
    taken = [t for t in others if t.score.choice and t.score.choice.likeliest == key]
    choices = [trace.score.choice for trace in (*missed, *taken[:2]) if trace.score.choice]
    rivals = {tool for choice in choices for tool in (*choice.expected, choice.likeliest)}
    labels = [(trace.run.question, label_of(trace.run.meta)) for trace in own[:_MOST_SHOWN]]
    return {
        "description": descriptions[key],
        "others": {name: text for name, text in descriptions.items() if name in rivals - {key}},
        "failures": list(map(_failure, (*missed, *taken[:2]))),
        "uses": [
            {"question": question, "arguments": label.arguments and to_json(label.arguments)}
            for question, label in labels
            if label.tools
        ],
    }


def _failure(trace: Trace) -> dict[str, Any]:
    run, choice = trace.run, trace.score.choice
    is_wrong_tool = choice and choice.likeliest not in choice.expected
    return {
        "question": run.question,
        "steps": list(map(_in_short, run.steps)),
        "wrong_tool": choice.likeliest if choice and is_wrong_tool else None,
        "expected": str(label_of(run.meta)),
    }


def _in_short(step: Step) -> str:
    text = f"{step.completion.strip()}\n{step.observation or ''}".strip()
    return clip(text, _SHOWN_LENGTH) if step.completion else f"(it leaned to {step.tool or 'none'})"
