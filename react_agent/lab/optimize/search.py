"""GEPA's search over descriptions, with the agent's failed runs as its feedback."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from statistics import fmean
from types import SimpleNamespace
from typing import Any, cast

from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch

from react_agent.batch.jobs import Keys, still_to_run
from react_agent.batch.journal import Journal
from react_agent.batch.questions import Question
from react_agent.core.run import Run
from react_agent.lab.optimize.budget import Budget, Stop
from react_agent.lab.optimize.feedback import Trace, feedback_on
from react_agent.lab.optimize.rewriter import Rewriter
from react_agent.lab.running import jobs_of, run_frozen
from react_agent.lab.scoring.labels import label_of
from react_agent.lab.scoring.results import approves
from react_agent.lab.scoring.score import Score, score
from react_agent.lab.spec import Spec
from react_agent.support.errors import ModelFailure, Outage
from react_agent.support.progress import Progress
from react_agent.support.threads import OutOfTime

MINIBATCH = 4
_MOST_CHANGED_AT_ONCE = 3
_IDLE_ROUNDS = 30  # The search ends after this many rounds that only reuse results.

Descriptions = dict[str, str]


@contextmanager
def _stopping_on_error() -> Iterator[None]:
    """Stop the search on an error. GEPA would skip the round and report nothing better."""
    try:
        yield
    except Exception as error:
        raise Stop from error


class Search:
    """The adapter through which GEPA evaluates and rewrites descriptions."""

    def __init__(
        self,
        spec: Spec,
        journal: Journal,
        budget: Budget,
        rewriter: Rewriter,
        progress: Progress,
    ) -> None:
        # The search runs each question once, with the tools in one order.
        self._spec, self._journal = replace(spec, repeats=1, both_orders=False), journal
        self._budget, self._rewriter, self._progress = budget, rewriter, progress
        self._runs: dict[str, Run] = {}
        self._spent_by_round: list[int] = []

    def best(
        self, start: Descriptions, train: list[Question], choose: list[Question]
    ) -> Descriptions:
        """Return the descriptions that do best on `choose`, which may be the start's."""
        self._start, self._train, self._choose = start, train, choose
        self._ranked: list[tuple[float, Descriptions]] = []
        try:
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
        except Stop as stop:
            if stop.__cause__:
                raise stop.__cause__ from None
        return max(self._ranked, key=lambda ranked: ranked[0], default=(0, start))[1]

    @_stopping_on_error()
    def evaluate(
        self, batch: list[Question], candidate: Descriptions, capture_traces: bool = False
    ) -> Any:
        traces = [
            Trace(run, self._score(run, row))
            for run, row in zip(self._run(batch, candidate), batch, strict=True)
        ]
        scores = [trace.score.value for trace in traces]
        if batch == self._choose:
            self._ranked.append((fmean(scores), dict(candidate)))
        return EvaluationBatch([None] * len(batch), scores, traces)

    @_stopping_on_error()
    def make_reflective_dataset(
        self, candidate: Descriptions, batch: Any, keys: list[str]
    ) -> dict[str, Any]:
        return {key: [feedback_on(key, batch.trajectories, self._train)] for key in keys}

    @_stopping_on_error()
    def propose_new_texts(
        self, candidate: Descriptions, feedback: Mapping[str, Any], keys: list[str]
    ) -> Descriptions:
        try:
            return {key: self._rewriter.rewrite(key, candidate, *feedback[key]) for key in keys}
        except (ModelFailure, OutOfTime) as error:
            reason = str(error) or "No reply came in time."
            raise Outage(f"The rewriter failed. {reason} The same command resumes.") from None

    def _run(self, batch: Sequence[Question], candidate: Descriptions) -> list[Run]:
        start = self._spec.variants[0]
        changed = {key: text for key, text in candidate.items() if text != self._start[key]}
        variant = replace(start, parts=start.parts.with_descriptions(changed))
        # A minibatch may hold a question twice, and both are one run.
        jobs = [job for row in batch for job in jobs_of(variant, [row], Keys(), self._spec)]
        new = list({job.key: job for job in jobs if job.key not in self._runs}.values())
        while new:
            count = self._budget.admit(len(new))
            admitted, new = new[:count], new[count:]
            waiting = still_to_run(admitted, self._journal, variant.parts)
            list(run_frozen(variant, waiting, self._journal, self._spec.concurrency))
            for job in admitted:
                self._runs[job.key] = run = replace(self._journal.read(job.key), meta=job.meta)
                self._budget.charge(run)
                if run.outage:
                    raise Outage(f"{run.error or 'A service was out.'} The same command resumes.")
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
        """Return the keys of the descriptions that most of the failures point to."""
        blamed = Counter(key for trace in traces for key in trace.blamed)
        known = [key for key, _ in blamed.most_common() if key in candidate]
        if known:
            return known[:_MOST_CHANGED_AT_ONCE]
        tools = [key for key in candidate if key.rpartition("/")[0] not in candidate]
        # Nothing points anywhere, so each has its turn.
        return [tools[len(self._spent_by_round) % len(tools)]]

    def _is_done(self, gepa_state: object) -> bool:
        self._spent_by_round.append(self._budget.spent)
        is_perfect = any(share == 1 for share, _ in self._ranked)
        return is_perfect or self._spent_by_round.count(self._budget.spent) > _IDLE_ROUNDS
