"""From an experiment's scores to its summary. Variants are compared only within a model."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from statistics import fmean, median

from react_agent.lab.manifest import StoredVariant
from react_agent.lab.scoring import caveats, statistics, verdict
from react_agent.lab.scoring.by_tool import sentence_values, tool_report
from react_agent.lab.scoring.comparing import Scores, compare, falls, in_words
from react_agent.lab.scoring.costs import compare_costs, cost_verdicts
from react_agent.lab.scoring.figures import (
    Best,
    ModelFigures,
    Summary,
    VariantFigures,
    highest_first,
)
from react_agent.lab.scoring.gates import Gate
from react_agent.lab.scoring.results import Results
from react_agent.lab.scoring.score import HELD, Score


def summarise(results: Results, gate: Gate) -> Summary:
    """Compare the variants of each model, check the gate, and decide on the advice."""
    manifest = results.manifest
    models = [_of_one_model(results, variants, gate) for variants in manifest.by_model()]

    def from_each(lines_of: Callable[[ModelFigures], Iterable[str]]) -> list[str]:
        lines = []
        for model in models:
            for line in lines_of(model):
                lines.append(caveats.on_model(model, models, line))
        return lines

    advice = verdict.advise(models, manifest)
    model_caveats = from_each(lambda model: caveats.caveats(model, manifest))
    return Summary(
        date=manifest.date,
        questions=len(results.rows),
        doubtful=results.doubtful,
        models=models,
        advice=advice,
        verdicts=from_each(lambda model: model.verdicts),
        caveats=model_caveats + caveats.general_caveats(models, results),
        failures=from_each(caveats.failures),
    )


def _of_one_model(results: Results, stored: list[StoredVariant], gate: Gate) -> ModelFigures:
    variants = [_figures(results, variant) for variant in stored]
    baseline, *others = variants
    scores = {variant.wording: results.scores(variant) for variant in stored}
    rows_by_tool = results.rows_by_tool()
    for variant, stored_variant in zip(others, stored[1:], strict=True):
        variant.costs = compare_costs(results, stored[0], stored_variant)

    verdicts = _compare_with_baseline(variants, scores, rows_by_tool)
    verdicts += _compare_with_saved(variants, scores, _saved_scores(stored, gate))
    best = _best(variants, scores, rows_by_tool)
    if best and baseline.wording not in (best.name, best.runner_up):
        verdicts.append(in_words(best.name, best.runner_up, best.vs_runner_up))
    if not verdicts:
        verdicts.append(f"{baseline.wording} is the only variant, so there is nothing to compare.")

    model_names = dict.fromkeys(variant.model for variant in stored)
    sentences = list(sentence_values(results, stored))
    by_tool = tool_report(results, stored[0], gate) if rows_by_tool else None
    return ModelFigures(
        model=", ".join(model_names),
        variants=variants,
        best=best,
        sentences=sentences,
        by_tool=by_tool,
        verdicts=verdicts,
        gates=list(gate.check(results, stored, variants)),
    )


def _compare_with_baseline(
    variants: list[VariantFigures], scores: Mapping[str, Scores], rows_by_tool: dict[str, list[str]]
) -> list[str]:
    """Fill in how each variant compares with the first, and return the verdicts in words."""
    baseline, *others = variants
    before = scores[baseline.wording]
    pairs = [(before, scores[variant.wording]) for variant in others]
    costs = []
    for variant in others:
        costs += variant.costs
    comparisons = compare(pairs, costs)

    verdicts = []
    for variant, comparison in zip(others, comparisons, strict=True):
        after = scores[variant.wording]
        variant.vs_baseline = comparison
        variant.fell = falls(before, after, rows_by_tool)
        variant.rose = falls(after, before, rows_by_tool)
        verdicts.append(in_words(variant.wording, baseline.wording, comparison))
    for variant in others:
        verdicts += cost_verdicts(variant, baseline)
    return verdicts


def _saved_scores(stored: list[StoredVariant], gate: Gate) -> dict[str, Scores]:
    """Return the scores that the gate has saved for these variants, by wording."""
    scores: dict[str, Scores] = {}
    for variant in stored:
        if saved := gate.saved_as(variant):
            scores[variant.wording] = saved.scores
    return scores


def _compare_with_saved(
    variants: list[VariantFigures], scores: Mapping[str, Scores], saved: Mapping[str, Scores]
) -> list[str]:
    """Fill in how each variant compares with its saved runs, and return the verdicts in words."""
    compared = [variant for variant in variants if variant.wording in saved]
    pairs = [(saved[variant.wording], scores[variant.wording]) for variant in compared]
    verdicts = []
    for variant, comparison in zip(compared, compare(pairs), strict=True):
        variant.vs_saved = comparison
        verdicts.append(in_words(variant.wording, f"the saved {variant.wording}", comparison))
    return verdicts


def _figures(results: Results, variant: StoredVariant) -> VariantFigures:
    """Return a variant's own figures, before it is compared with any other."""
    runs = results.runs_of(variant.key)
    scores = [run.score for run in runs if run.score]
    outage_causes = [run.outage_cause for run in runs if not run.score]
    row_scores = list(results.scores(variant).values())
    accuracy = None
    ci = (0.0, 1.0)
    if row_scores:
        accuracy = fmean(row_scores)
        ci = statistics.accuracy_interval(row_scores)
    # A variant that lacks some questions may lack the hardest.
    has_every_row = len(row_scores) == len(results.rows)
    has_every_repeat = len(runs) >= results.manifest.runs_a_question * len(row_scores)
    taken, wrong = _count_choices(scores)
    return VariantFigures(
        wording=variant.wording,
        model=variant.model,
        prompt_set=variant.options["prompt"],
        prompt_file=variant.prompt_file,
        n=len(row_scores),
        accuracy=accuracy,
        ci=ci,
        ranked=has_every_row and has_every_repeat,
        runs=len(runs),
        outages=len(outage_causes),
        outage_cause=next(iter(outage_causes), None),
        held=sum(counts[HELD] for counts in taken.values()),
        measures=_mean_measures(scores, results.measures),
        tools_taken={expected: dict(counts) for expected, counts in taken.items()},
        wrong_arguments={expected: dict(counts) for expected, counts in wrong.items() if counts},
    )


def _count_choices(scores: list[Score]) -> tuple[dict[str, Counter[str]], dict[str, Counter[str]]]:
    """Count the tools that were taken and the arguments that were wrong, by the expected tool."""
    taken: dict[str, Counter[str]] = defaultdict(Counter)
    wrong: dict[str, Counter[str]] = defaultdict(Counter)
    for score in scores:
        if choice := score.choice:
            expected = " or ".join(choice.expected)
            taken[expected][choice.likeliest] += 1
            wrong[expected].update(choice.wrong_arguments)
    return taken, wrong


def _mean_measures(scores: list[Score], names: Iterable[str]) -> dict[str, float | None]:
    """Return each measure's mean over the runs to which it applies, and the median seconds."""
    values: dict[str, list[float]] = defaultdict(list)
    for score in scores:
        for name, value in score.measures.items():
            if value is not None:
                values[name].append(value)
    means: dict[str, float | None] = {}
    for name in names:
        means[name] = fmean(values[name]) if values[name] else None
    means["median_seconds"] = median(values["seconds"]) if scores else None
    return means


def _best(
    variants: list[VariantFigures], scores: Mapping[str, Scores], rows_by_tool: dict[str, list[str]]
) -> Best | None:
    """Compare the best with the runner-up. If one is the baseline, the adjusted test holds."""
    ranked = [variant for variant in variants if variant.ranked and variant.n]
    if len(ranked) < 2:
        return None
    best, runner_up = highest_first(ranked)[:2]
    higher = scores[best.wording]
    lower = scores[runner_up.wording]
    (comparison,) = compare([(lower, higher)])
    assert comparison
    one_is_baseline = variants[0] in (best, runner_up)
    adjusted = best.vs_baseline or runner_up.vs_baseline
    if one_is_baseline and adjusted:
        comparison.p_holm = adjusted.p_holm
        # A runner-up that is worse than the baseline makes the baseline the better one.
        comparison.verdict = "better" if adjusted.is_worse else adjusted.verdict
    return Best(
        name=best.wording,
        runner_up=runner_up.wording,
        vs_runner_up=comparison,
        fell=falls(lower, higher, rows_by_tool),
        runner_up_fell=falls(higher, lower, rows_by_tool),
    )
