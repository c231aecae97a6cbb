"""From an experiment's scores to its summary. Variants are compared only within a model."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from statistics import fmean, median

from react_agent.lab.manifest import StoredVariant
from react_agent.lab.scoring import caveats, statistics, verdict
from react_agent.lab.scoring.by_tool import sentence_values, tool_report
from react_agent.lab.scoring.comparing import Scores, compare, falls, in_words
from react_agent.lab.scoring.costs import compare_costs, cost_verdicts
from react_agent.lab.scoring.figures import Best, ModelFigures, Summary, VariantFigures
from react_agent.lab.scoring.gates import Gate
from react_agent.lab.scoring.results import Results
from react_agent.lab.scoring.score import HELD


def summarise(results: Results, gate: Gate) -> Summary:
    manifest = results.manifest
    models = [_of_one_model(results, variants, gate) for variants in manifest.by_model()]

    def from_each(lines_of: Callable[[ModelFigures], Iterable[str]]) -> list[str]:
        return [caveats.on_model(each, models, line) for each in models for line in lines_of(each)]

    return Summary(
        date=manifest.date,
        questions=len(results.rows),
        doubtful=results.doubtful,
        models=models,
        advice=verdict.advise(models, manifest),
        verdicts=from_each(lambda model: model.verdicts),
        caveats=from_each(lambda model: caveats.caveats(model, manifest))
        + caveats.general_caveats(models, results),
        failures=from_each(caveats.failures),
    )


def _of_one_model(results: Results, stored: list[StoredVariant], gate: Gate) -> ModelFigures:
    first, *others = variants = [_figures(results, variant) for variant in stored]
    scores, groups = {v.wording: results.scores(v) for v in stored}, results.rows_by_tool()
    pairs = [(scores[first.wording], scores[variant.wording]) for variant in others]
    for variant, described in zip(others, stored[1:], strict=True):
        variant.costs = compare_costs(results, stored[0], described)
    comparisons = compare(pairs, [cost for variant in others for cost in variant.costs])
    verdicts = []
    for variant, (before, after), comparison in zip(others, pairs, comparisons, strict=True):
        variant.vs_baseline = comparison
        variant.fell = falls(before, after, groups)
        variant.rose = falls(after, before, groups)
        verdicts.append(in_words(variant.wording, first.wording, comparison))
    verdicts += [line for variant in others for line in cost_verdicts(variant, first)]

    saved = {v.wording: found.scores for v in stored if (found := gate.saved_as(v))}
    namesakes = [variant for variant in variants if variant.wording in saved]
    pairs = [(saved[variant.wording], scores[variant.wording]) for variant in namesakes]
    for variant, comparison in zip(namesakes, compare(pairs), strict=True):
        variant.vs_saved = comparison
        verdicts.append(in_words(variant.wording, f"the saved {variant.wording}", comparison))

    best = _best(variants, scores, groups)
    if best and first.wording not in (best.name, best.runner_up):
        verdicts.append(in_words(best.name, best.runner_up, best.vs_runner_up))
    return ModelFigures(
        model=", ".join(dict.fromkeys(variant.model for variant in stored)),
        variants=variants,
        best=best,
        sentences=list(sentence_values(results, stored)),
        by_tool=tool_report(results, stored[0], gate) if groups else None,
        verdicts=verdicts
        or [f"{first.wording} is the only variant, so there is nothing to compare."],
        gates=list(gate.check(results, stored, variants)),
    )


def _figures(results: Results, variant: StoredVariant) -> VariantFigures:
    runs = [run for repeats in results.runs[variant.key].values() for run in repeats]
    scores = [run.score for run in runs if run.score]
    by_row = list(results.scores(variant).values())
    measures: dict[str, list[float]] = defaultdict(list)
    taken: dict[str, Counter[str]] = defaultdict(Counter)
    wrong: dict[str, Counter[str]] = defaultdict(Counter)
    for score in scores:
        for measure, value in score.measures.items():
            measures[measure] += [] if value is None else [value]
        if choice := score.choice:
            taken[expected := " or ".join(choice.expected)][choice.likeliest] += 1
            wrong[expected].update(choice.wrong_arguments)
    runs_a_question = results.manifest.runs_a_question
    return VariantFigures(
        wording=variant.wording,
        model=variant.model,
        prompt_set=variant.options["prompt"],
        prompt_file=variant.prompt_file,
        n=len(by_row),
        accuracy=fmean(by_row) if by_row else None,
        ci=statistics.accuracy_interval(by_row) if by_row else (0.0, 1.0),
        # A variant that lacks some questions may lack the hardest.
        ranked=len(by_row) == len(results.rows) and len(runs) >= runs_a_question * len(by_row),
        runs=len(runs),
        outages=len(runs) - len(scores),
        outage_cause=next((run.outage_cause for run in runs if not run.score), None),
        held=sum(counts[HELD] for counts in taken.values()),
        measures={
            **{key: fmean(measures[key]) if measures[key] else None for key in results.measures},
            "median_seconds": median(measures["seconds"]) if scores else None,
        },
        tools_taken={expected: dict(counts) for expected, counts in taken.items()},
        wrong_arguments={expected: dict(counts) for expected, counts in wrong.items() if counts},
    )


def _best(
    variants: list[VariantFigures], scores: Mapping[str, Scores], rows_by_tool: dict[str, list[str]]
) -> Best | None:
    """Compare the best with the runner-up. If one is the baseline, the adjusted test holds."""
    ranked = sorted((v for v in variants if v.ranked and v.n), key=lambda v: -(v.accuracy or 0))
    if len(ranked) < 2:
        return None
    best, runner_up, *_ = ranked
    higher, lower = scores[best.wording], scores[runner_up.wording]
    (comparison,) = compare([(lower, higher)])
    assert comparison
    if variants[0] in (best, runner_up) and (adjusted := best.vs_baseline or runner_up.vs_baseline):
        comparison.p_holm = adjusted.p_holm
        comparison.verdict = "better" if adjusted.verdict == "worse" else adjusted.verdict
    fallen = falls(lower, higher, rows_by_tool), falls(higher, lower, rows_by_tool)
    return Best(best.wording, runner_up.wording, comparison, *fallen)
