"""GEPA's search over descriptions, with the agent's failed runs as its feedback."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace
from typing import Any, cast

from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch

from react_agent.batch import Keys, run_jobs, still_to_run
from react_agent.batch.journal import Journal
from react_agent.batch.questions import Question
from react_agent.core.run import Run
from react_agent.lab.experiment import frozen_runner, jobs_of
from react_agent.lab.labels import label_of
from react_agent.lab.optimize.budget import Budget, Stop
from react_agent.lab.optimize.rewriter import Rewriter
from react_agent.lab.results import approves
from react_agent.lab.scoring import Score, score
from react_agent.lab.spec import Spec
from react_agent.support.errors import ModelFailure, Outage
from react_agent.support.progress import Progress
from react_agent.support.text import clip
from react_agent.support.threads import OutOfTime

MINIBATCH = 4
_MOST_CHANGED_AT_ONCE = 3
_IDLE_ROUNDS = 30  # that cost nothing, as all their results are known
_SHOWN_LENGTH = 300

Descriptions = dict[str, str]
Trace = tuple[Run, Score]


class Search:
    """GEPA's adapter."""

    def __init__(
        self,
        spec: Spec,
        folder: Path,
        journal: Journal,
        budget: Budget,
        rewriter: Rewriter,
        progress: Progress,
    ) -> None:
        self._spec, self._folder, self._journal = spec, folder, journal
        self._budget, self._rewriter, self._progress = budget, rewriter, progress
        self._runs: dict[str, Run] = {}
        self._spent_by_round: list[int] = []
        self._failure: Exception | None = None

    def best(
        self, start: Descriptions, train: list[Question], choose: list[Question]
    ) -> Descriptions:
        """The start, unless another does better on `choose`."""
        self._start, self._choose = start, choose
        self._ranked: list[tuple[float, Descriptions]] = []
        with suppress(Stop):
            optimize(
                start,
                train,
                choose,
                adapter=cast(Any, self),
                module_selector=cast(Any, self._to_blame),
                reflection_minibatch_size=MINIBATCH,
                stop_callbacks=self._is_done,
                logger=cast(Any, SimpleNamespace(log=lambda message: None)),
                seed=self._spec.seed,
            )
        if self._failure:
            raise self._failure
        return max(self._ranked, key=lambda ranked: ranked[0], default=(0, start))[1]

    def evaluate(
        self, batch: list[Question], candidate: Descriptions, capture_traces: bool = False
    ) -> Any:
        traces = [
            (run, self._score(run, row))
            for run, row in zip(self._run(batch, candidate), batch, strict=True)
        ]
        scores = [float(scored.right) for _, scored in traces]
        if batch == self._choose:
            self._ranked.append((fmean(scores), dict(candidate)))
        return EvaluationBatch([None] * len(batch), scores, traces)

    def make_reflective_dataset(
        self, candidate: Descriptions, batch: Any, keys: list[str]
    ) -> dict[str, Any]:
        failures = [
            {
                "question": run.question,
                "steps": [
                    clip(f"{s.completion.strip()}\n{s.observation or ''}".strip(), _SHOWN_LENGTH)
                    for s in run.steps
                ],
                "expected": str(label_of(run.meta)),
            }
            for run, scored in batch.trajectories
            if not scored.right
        ]
        return dict.fromkeys(keys, failures)

    def propose_new_texts(
        self, candidate: Descriptions, failures: Mapping[str, Any], keys: list[str]
    ) -> Descriptions:
        try:
            return {key: self._rewriter.rewrite(key, candidate, failures[key]) for key in keys}
        except (ModelFailure, OutOfTime) as error:
            self._failure = Outage(
                f"The rewriter failed: {error or 'no reply in time'} The same command resumes."
            )
            raise Stop from None

    def _run(self, batch: Sequence[Question], candidate: Descriptions) -> list[Run]:
        start = self._spec.variants[0]
        changed = {key: text for key, text in candidate.items() if text != self._start[key]}
        variant = replace(
            start,
            options=replace(
                start.options, descriptions={**(start.options.descriptions or {}), **changed}
            ),
        )
        runner = frozen_runner(variant, self._folder)
        # A minibatch may hold a question twice, and both are one run.
        jobs = [job for row in batch for job in jobs_of(variant, [row], 1, Keys())]
        new = list({job.key: job for job in jobs if job.key not in self._runs}.values())
        while new:
            count = self._budget.admit(len(new))
            admitted, new = new[:count], new[count:]
            waiting = still_to_run(admitted, self._journal, runner)
            list(
                run_jobs(waiting, self._journal, runner, runner.concurrency(self._spec.concurrency))
            )
            for job in admitted:
                self._runs[job.key] = run = replace(self._journal.read(job.key), meta=job.meta)
                self._budget.charge(run)
                if run.outage:
                    self._failure = Outage(
                        f"{run.error or 'A service was out.'} The same command resumes."
                    )
                    raise Stop
            self._progress(self._budget.spent, self._budget.calls)
        return [self._runs[job.key] for job in jobs]

    def _score(self, run: Run, row: Question) -> Score:
        scorer = self._spec.scorer
        return score(
            run, label_of(row.meta), approved=not scorer or approves(scorer, run, row.meta)
        )

    def _to_blame(
        self, _: Any, traces: list[Trace], __: Any, ___: Any, candidate: Descriptions
    ) -> list[str]:
        """The descriptions that most of the failures point to."""
        blamed: Counter[str] = Counter()
        for choice in (scored.choice for _, scored in traces if not scored.right):
            if choice and choice.taken != choice.expected:
                blamed.update([choice.expected, choice.taken])
            elif choice and choice.wrong_arguments:
                blamed.update(f"{choice.expected}/{name}" for name in choice.wrong_arguments)
        known = [key for key, _ in blamed.most_common() if key in candidate]
        if known:
            return known[:_MOST_CHANGED_AT_ONCE]
        tools = [key for key in candidate if key.rpartition("/")[0] not in candidate]
        return [
            tools[len(self._spent_by_round) % len(tools)]
        ]  # nothing points anywhere: each in turn

    def _is_done(self, gepa_state: object) -> bool:
        self._spent_by_round.append(self._budget.spent)
        is_perfect = any(share == 1 for share, _ in self._ranked)
        return is_perfect or self._spent_by_round.count(self._budget.spent) > _IDLE_ROUNDS
