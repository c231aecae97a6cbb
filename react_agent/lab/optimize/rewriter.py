"""Finding the weak descriptions, and having a model rewrite them within a budget."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from react_agent.agent.loaded import LoadedAgent
from react_agent.core.run import Run, Step
from react_agent.files.reading import read_json
from react_agent.files.writing import write_json
from react_agent.lab.audit.quality import is_usable
from react_agent.lab.audit.writer import text_model, without_list_marks
from react_agent.lab.labels import label_of
from react_agent.lab.scoring.score import Score
from react_agent.models.messages import without_thinking
from react_agent.support.errors import UsageError
from react_agent.support.progress import Progress
from react_agent.support.text import clip, digest, to_json

_WEAK = 0.7
_MOST_SHOWN = 6
_SHOWN_LENGTH = 300

MAX_DESCRIPTION = 1024  # OpenAI refuses a longer one
_FENCED = re.compile(r"```(?:[\w-]*\n)?(.*?)```", re.DOTALL)


class Budget:
    """Counts model calls. A stored one costs as a new one, so a resumed command takes one path."""

    def __init__(self, calls: int, most_a_run: int, progress: Progress) -> None:
        self.calls, self.spent, self._most, self._progress = calls, 0, most_a_run, progress
        self._counted: set[str | None] = set()

    @property
    def left(self) -> int:
        return self.calls - self.spent

    def admit(self, keys: list[str]) -> int:
        """Return how many of these runs may start now, even if each takes every step."""
        if self._counted.issuperset(keys):
            return len(keys)
        if (room := self.left // self._most) < 1:
            raise UsageError(f"--budget {self.calls} ran out. Raise it and run again.")
        return room

    def count(self, run: Run) -> None:
        if run.key not in self._counted:
            self._counted.add(run.key)
            self.spent += run.usage.model_calls
            self._progress(self.spent, self.calls)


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


class Rewriter:
    """Asks a model for new wordings, and keeps its replies so that a resumed run gets the same."""

    def __init__(self, agent: LoadedAgent, model: str | None, folder: Path, budget: Budget) -> None:
        self._agent, self._budget, self._path = agent, budget, folder / "rewrites.json"
        writer = agent.changed(model=model, guide=None, measure=None) if model else agent
        self._model_name, self._complete = writer.model_name, text_model(writer, "rewriter")
        self._replies: dict[str, str] = read_json(self._path, "Delete it, and run again.")

    def rewrite(self, key: str, feedback: Mapping[str, Any]) -> str:
        """Return a new description, or the old one if the reply is unusable."""
        said = self._ask(self._agent.setup.prompts.message("rewrite", key=key, **feedback))
        text = (fenced[1] if (fenced := _FENCED.search(said)) else said).strip()
        text = re.sub(rf"(?i)\A`?{re.escape(key)}`?:\s+", "", text)  # as the others were listed
        return text if 0 < len(text) <= MAX_DESCRIPTION else str(feedback["description"])

    def more_questions(self, like: Sequence[str], count: int) -> list[str]:
        """Write from questions alone, so that neither wording of a description is echoed."""
        prompts = self._agent.setup.prompts
        prompt = prompts.message("write_more_questions", questions=like, count=count)
        said = self._ask(prompt, [f"{number}. " for number in range(1, count + 1)])
        new = list(like)
        for line in map(without_list_marks, said.splitlines()):
            new += [line] * is_usable(line, self._agent.setup.listings, new)
        return new[len(like) :][:count]

    def _ask(self, prompt: str, line_starts: Sequence[str] = ()) -> str:
        self._budget.spent += 1
        prompt = self._agent.env_vars.mask(prompt)
        if (asked := digest([self._model_name, prompt])) not in self._replies:
            self._replies[asked] = self._complete(prompt, line_starts=line_starts)
            write_json(self._path, self._replies)
        return without_thinking(self._replies[asked]) or ""
