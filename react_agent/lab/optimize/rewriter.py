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
_MOST_WRONG_PICKS = 2
_SHOWN_LENGTH = 300

MAX_DESCRIPTION = 1024  # OpenAI refuses a longer one
_FENCED = re.compile(r"```(?:[\w-]*\n)?(.*?)```", re.DOTALL)


class Budget:
    """Counts model calls. A stored one costs as a new one, so a resumed command takes one path."""

    def __init__(self, calls: int, most_a_run: int, progress: Progress) -> None:
        self.calls = calls
        self.spent = 0
        self._most_a_run = most_a_run
        self._progress = progress
        self._counted: set[str | None] = set()

    @property
    def left(self) -> int:
        return self.calls - self.spent

    def admit(self, keys: list[str]) -> int:
        """Return how many of these runs may start now, even if each takes every step."""
        if self._counted.issuperset(keys):
            return len(keys)
        room = self.left // self._most_a_run
        if room < 1:
            raise UsageError(f"--budget {self.calls} ran out. Raise it and run again.")
        return room

    def count(self, run: Run) -> None:
        """Charge a run's model calls, once."""
        if run.key not in self._counted:
            self._counted.add(run.key)
            self.spent += run.usage.model_calls
            self._progress(self.spent, self.calls)


class Trace(NamedTuple):
    """A run of a training question, with its score."""

    run: Run
    score: Score

    def score_of(self, key: str) -> float | None:
        """Return how well this description did here, or None if the run says nothing about it."""
        choice = self.score.choice
        if not choice:
            is_an_argument = "/" in key
            return None if is_an_argument else self.score.value
        if key in choice.expected:
            return choice.chance
        tool, _, argument = key.rpartition("/")
        if tool != choice.likeliest:
            return None
        if argument not in label_of(self.run.meta).arguments:
            return None
        return 0.0 if argument in choice.wrong_arguments else 1.0


def weak_keys(keys: Iterable[str], by_model: Sequence[list[Trace]]) -> dict[str, list[Trace]]:
    """Return each weak description, worst first, with the runs of the model that it suits least."""
    found = []
    for key in keys:
        for traces in by_model:
            mean = _mean_score(key, traces)
            if mean is not None and mean < _WEAK:
                found.append((mean, key, traces))
    found.sort(key=lambda each: each[0])
    weak: dict[str, list[Trace]] = {}
    for _, key, traces in found:
        weak.setdefault(key, traces)
    return weak


def _mean_score(key: str, traces: Sequence[Trace]) -> float | None:
    scores = [trace.score_of(key) for trace in traces]
    known = [score for score in scores if score is not None]
    return fmean(known) if known else None


def feedback_on(
    key: str, descriptions: Mapping[str, str], traces: Sequence[Trace]
) -> dict[str, Any]:
    """Collect its misses, its wrong picks, its rivals' descriptions, and what it is meant for."""
    own = []
    misses = []
    wrong_picks = []
    for trace in traces:
        score = trace.score_of(key)
        choice = trace.score.choice
        if score is not None:
            own.append(trace)
            if score < _WEAK:
                misses.append(trace)
        elif choice and choice.likeliest == key:
            wrong_picks.append(trace)
    failures = misses[:_MOST_SHOWN] + wrong_picks[:_MOST_WRONG_PICKS]
    rivals = _tools_involved(failures) - {key}
    return {
        "description": descriptions[key],
        "others": {name: text for name, text in descriptions.items() if name in rivals},
        "failures": [_failure(trace) for trace in failures],
        "uses": _uses(own[:_MOST_SHOWN]),
    }


def _tools_involved(traces: Sequence[Trace]) -> set[str]:
    """Return the tools that these runs expected or picked."""
    tools: set[str] = set()
    for trace in traces:
        if choice := trace.score.choice:
            tools.update(choice.expected)
            tools.add(choice.likeliest)
    return tools


def _uses(traces: Sequence[Trace]) -> list[dict[str, Any]]:
    """Return the questions that expect a tool, each with the arguments that it expects."""
    uses = []
    for trace in traces:
        label = label_of(trace.run.meta)
        if label.tools:
            arguments = to_json(label.arguments) if label.arguments else {}
            uses.append({"question": trace.run.question, "arguments": arguments})
    return uses


def _failure(trace: Trace) -> dict[str, Any]:
    """Describe a failed run in the fields that the `rewrite` message uses."""
    run = trace.run
    choice = trace.score.choice
    wrong_tool = None
    if choice and choice.likeliest not in choice.expected:
        wrong_tool = choice.likeliest
    return {
        "question": run.question,
        "steps": [_in_short(step) for step in run.steps],
        "wrong_tool": wrong_tool,
        "expected": str(label_of(run.meta)),
    }


def _in_short(step: Step) -> str:
    if not step.completion:
        return f"(it leaned to {step.tool or 'none'})"
    observation = step.observation or ""
    text = f"{step.completion.strip()}\n{observation}"
    return clip(text.strip(), _SHOWN_LENGTH)


class Rewriter:
    """Asks a model for new wordings, and keeps its replies so that a resumed run gets the same."""

    def __init__(self, agent: LoadedAgent, model: str | None, folder: Path, budget: Budget) -> None:
        self._agent = agent
        self._budget = budget
        self._path = folder / "rewrites.json"
        writer = agent
        if model:
            writer = agent.changed(model=model, guide=None, measure=None)
        self._model_name = writer.model_name
        self._complete = text_model(writer, role="rewriter")
        self._replies: dict[str, str] = read_json(self._path, "Delete it, and run again.")

    def rewrite(self, key: str, feedback: Mapping[str, Any]) -> str:
        """Return a new description, or the old one if the reply is unusable."""
        prompt = self._agent.setup.prompts.message("rewrite", key=key, **feedback)
        text = self._ask(prompt)
        if fenced := _FENCED.search(text):
            text = fenced[1]
        # The prompt lists the other descriptions as "key: text", and a reply may copy that form.
        key_prefix = rf"(?i)\A`?{re.escape(key)}`?:\s+"
        text = re.sub(key_prefix, "", text.strip())
        if 0 < len(text) <= MAX_DESCRIPTION:
            return text
        return str(feedback["description"])

    def more_questions(self, like: Sequence[str], count: int) -> list[str]:
        """Write from questions alone, so that neither wording of a description is echoed."""
        setup = self._agent.setup
        prompt = setup.prompts.message("write_more_questions", questions=like, count=count)
        line_starts = [f"{number}. " for number in range(1, count + 1)]
        reply = self._ask(prompt, line_starts)
        new: list[str] = []
        for line in reply.splitlines():
            question = without_list_marks(line)
            if is_usable(question, setup.listings, written=[*like, *new]):
                new.append(question)
        return new[:count]

    def _ask(self, prompt: str, line_starts: Sequence[str] = ()) -> str:
        self._budget.spent += 1
        prompt = self._agent.env_vars.mask(prompt)
        cache_key = digest([self._model_name, prompt])
        if cache_key not in self._replies:
            self._replies[cache_key] = self._complete(prompt, line_starts=line_starts)
            write_json(self._path, self._replies)
        return without_thinking(self._replies[cache_key]) or ""
