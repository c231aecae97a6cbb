"""Running wordings within the budget, and choosing the best of them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from react_agent.batch.jobs import still_to_run
from react_agent.batch.journal import open_journal
from react_agent.core.run import Run
from react_agent.lab import folder as files
from react_agent.lab.optimize.rewriter import Budget
from react_agent.lab.running import plan_of, run_frozen
from react_agent.lab.scoring.gates import Gate
from react_agent.lab.scoring.results import Results
from react_agent.lab.scoring.summary import summarise
from react_agent.lab.scoring.verdict import BEST, is_a_gain
from react_agent.lab.spec import Spec
from react_agent.lab.variants import Variant
from react_agent.support.errors import Outage

Wordings = dict[str, dict[str, str]]  # The changed descriptions of each variant, by its name.

START: Wordings = {"start": {}}
_TOGETHER = "the winners together"


def wordings_to_test(rewrites: int) -> int:
    """Count the start, each rewrite by itself and, of several, the winners together."""
    together = 1 if rewrites > 1 else 0
    return 1 + rewrites + together


def choose_best(rewrites: dict[str, str], spec: Spec, folder: Path, budget: Budget) -> Wordings:
    """Test each rewrite by itself. Return all that was tested, with the one to use as `best`."""
    wordings = {f"rewrite of {key}": {key: text} for key, text in rewrites.items()}
    winners = _winners(wordings, spec, folder, budget)
    if len(winners) > 1:
        together: dict[str, str] = {}
        for name in winners:
            together |= wordings[name]
        wordings[_TOGETHER] = together
        winners = _winners(wordings, spec, folder, budget)
    if not winners:
        return wordings
    best_name = _TOGETHER if _TOGETHER in winners else winners[0]
    best = wordings.pop(best_name)
    return {BEST: best} | wordings


def _winners(wordings: Wordings, spec: Spec, folder: Path, budget: Budget) -> list[str]:
    """Run the wordings, and return the names of those that beat the start, best first."""
    trial = with_wordings(spec, wordings)
    results = Results(files.manifest_of(trial, folder), spec.scorer)
    for variant, run in run_within_budget(trial, folder, budget):
        results.add(variant.key, run, run.meta)
    models = summarise(results, Gate()).models

    def total_accuracy(name: str) -> float:
        return sum(model.variant(name).accuracy or 0 for model in models)

    winners = [name for name in wordings if is_a_gain(models, name)]
    return sorted(winners, key=total_accuracy, reverse=True)


def with_wordings(spec: Spec, wordings: Wordings) -> Spec:
    """Return a spec that has the start and each of these wordings, on every model."""
    variants = []
    for start in spec.variants:
        for name, texts in (START | wordings).items():
            agent = start.agent.with_descriptions(texts)
            variants.append(replace(start, wording=name, agent=agent))
    return replace(spec, variants=variants)


def run_within_budget(spec: Spec, folder: Path, budget: Budget) -> Iterator[tuple[Variant, Run]]:
    """Yield a run for each job, and make those that the folder lacks while the budget lasts."""
    with open_journal(folder / files.RUNS, shares_texts=True) as journal:
        for variant, jobs in plan_of(spec):
            while jobs:
                count = budget.admit([job.key for job in jobs])
                admitted = jobs[:count]
                jobs = jobs[count:]
                waiting = still_to_run(admitted, journal, variant.agent)
                for run in run_frozen(variant, waiting, journal, spec):
                    budget.count(run)
                for job in admitted:
                    run = replace(journal.read(job.key), meta=job.meta)
                    budget.count(run)
                    if run.outage:
                        raise Outage(f"{run.outage_cause} The same command resumes.")
                    yield variant, run
