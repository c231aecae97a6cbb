"""What runs and labels say about a description: whether it is to blame, and what it is for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from react_agent.batch.questions import Question
from react_agent.core.run import Run
from react_agent.lab.scoring.labels import label_of
from react_agent.lab.scoring.score import Score
from react_agent.support.text import clip, to_json

_SURE = 0.8  # A lower chance of the right tool still leaves something to improve.
_MOST_USES = 6
_SHOWN_LENGTH = 300


class Trace(NamedTuple):
    run: Run
    score: Score

    @property
    def blamed(self) -> list[str]:
        """The keys of the descriptions that may have misled the model."""
        if not (choice := self.score.choice):
            return []
        if choice.likeliest not in choice.expected:
            return [*choice.expected, choice.likeliest]
        if choice.chance < _SURE:
            return [choice.likeliest]
        return [f"{choice.likeliest}/{name}" for name in choice.wrong_arguments]


def feedback_on(key: str, traces: Sequence[Trace], train: Sequence[Question]) -> dict[str, Any]:
    """Collect failures and right uses. Failures alone would teach the rewriter the wrong use."""
    failed = [trace for trace in traces if trace.score.value < _SURE]
    own = [trace for trace in failed if key in trace.blamed]
    return {"failures": list(map(_failure, own or failed)), "uses": _uses(key, train)}


def _failure(trace: Trace) -> dict[str, Any]:
    run, choice = trace.run, trace.score.choice
    return {
        "question": run.question,
        "steps": [
            clip(f"{step.completion.strip()}\n{step.observation or ''}".strip(), _SHOWN_LENGTH)
            if step.completion
            else f"(it leaned to {step.tool or 'none'})"
            for step in run.steps
        ],
        "wrong_tool": choice.likeliest
        if choice and choice.likeliest not in choice.expected
        else None,
        "expected": str(label_of(run.meta)),
    }


def _uses(key: str, train: Sequence[Question]) -> list[dict[str, Any]]:
    """Return the questions that expect this tool or argument."""
    labelled = ((question, label_of(meta)) for question, meta in train)
    return [
        {"question": question, "arguments": label.arguments and to_json(label.arguments)}
        for question, label in labelled
        if key in (*label.tools, *(f"{t}/{name}" for t in label.tools for name in label.arguments))
    ][:_MOST_USES]
