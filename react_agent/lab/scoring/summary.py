"""From an experiment's scores to the figures and verdicts of summary.json."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean, median
from typing import Any

from react_agent.lab.scoring import statistics
from react_agent.lab.scoring.by_tool import fallen_tools, sentence_values, tool_figures
from react_agent.lab.scoring.power import ALPHA
from react_agent.lab.scoring.results import Results

FORMAT = 1
NEGLIGIBLE = 0.05  # An interval this close around zero rules out a difference worth having.

Scores = Mapping[str, float]
ComparisonData = dict[str, Any]


def summarise(results: Results, saved: Results | None = None) -> dict[str, Any]:
    """Compute the summary. Each variant is also compared with its namesake in `saved`."""
    described = results.compared
    variants = [_figures(results, variant) for variant in described]
    scores = {name: results.scores(name) for name in results.by_variant}
    first, *others = variants
    against_first = _compare([(scores[first["name"]], scores[v["name"]]) for v in others])
    for variant, comparison in zip(others, against_first, strict=True):
        variant["vs_baseline"] = comparison
        variant["fell"] = fallen_tools(results, first["name"], variant["name"])
    verdicts = [_in_words(v["name"], first["name"], v["vs_baseline"]) for v in others]
    if saved:
        namesakes = [variant for variant in variants if variant["name"] in saved.by_variant]
        pairs = [(saved.scores(v["name"]), scores[v["name"]]) for v in namesakes]
        for variant, comparison in zip(namesakes, _compare(pairs), strict=True):
            variant["vs_saved"] = comparison
            verdicts.append(_in_words(variant["name"], f"the saved {variant['name']}", comparison))
    if best := _best(variants, scores):
        best["fell"] = fallen_tools(results, best["runner_up"], best["name"])
        best["runner_up_fell"] = fallen_tools(results, best["name"], best["runner_up"])
    if best and first["name"] not in (best["name"], best["runner_up"]):
        verdicts.append(_in_words(best["name"], best["runner_up"], best["vs_runner_up"]))
    by_tool = tool_figures(results, described[0], saved) if results.rows_by_tool() else {}
    return {
        "format": FORMAT,
        "model": ", ".join(dict.fromkeys(variant["model"] for variant in variants)),
        "date": results.manifest["date"],
        "prompt_set": ", ".join(dict.fromkeys(variant["prompt_set"] for variant in variants)),
        "questions": len(results.rows),
        "verdicts": verdicts
        or [f"{first['name']} is the only variant, so there is nothing to compare."],
        "best": best,
        "doubtful": results.doubtful,
        "variants": variants,
        "sentences": list(sentence_values(results)),
        **by_tool,
    }


def _figures(results: Results, described: Mapping[str, Any]) -> dict[str, Any]:
    name, manifest = described["name"], results.manifest
    runs = [run for repeats in results.by_variant[name].values() for run in repeats]
    scores, by_row = [run.score for run in runs if run.score], list(results.scores(name).values())
    measures: dict[str, list[float]] = defaultdict(list)
    taken: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(int))
    wrong: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for score in scores:
        for measure, value in score.measures.items():
            measures[measure] += [] if value is None else [value]
        if choice := score.choice:
            taken[expected := " or ".join(choice.expected)][choice.likeliest] += 1
            for argument in choice.wrong_arguments:
                wrong[expected][argument] += 1
    runs_a_row = manifest["repeats"] * (2 if manifest.get("both_orders") else 1)
    return {
        "name": name,
        "model": described["options"]["model"],
        "prompt_set": described["options"]["prompt"],
        "n": len(by_row),
        "accuracy": fmean(by_row) if by_row else None,
        "ci": list(statistics.accuracy_interval(by_row)) if by_row else [0.0, 1.0],
        "vs_baseline": None,
        "fell": [],
        # A variant that lacks some questions may lack the hardest.
        "ranked": len(by_row) == len(results.rows) and len(runs) >= runs_a_row * len(by_row),
        "runs": len(runs),
        "outages": len(runs) - len(scores),
        "outage_cause": next((run.outage_cause for run in runs if not run.score), None),
        "median_seconds": median(measures["seconds"]) if scores else None,
        **{key: fmean(measures[key]) if measures[key] else None for key in results.measure_names},
        "tools_taken": {expected: dict(counts) for expected, counts in taken.items()},
        "wrong_arguments": {expected: dict(counts) for expected, counts in wrong.items()},
    }


def _best(
    variants: Sequence[dict[str, Any]], scores: Mapping[str, Scores]
) -> dict[str, Any] | None:
    """Compare the best with the runner-up. If one is the first variant, the adjusted test holds."""
    ranked = sorted((v for v in variants if v["ranked"] and v["n"]), key=lambda v: -v["accuracy"])
    if len(ranked) < 2:
        return None
    best, runner_up = ranked[0]["name"], ranked[1]["name"]
    (comparison,) = _compare([(scores[runner_up], scores[best])])
    if comparison and variants[0]["name"] in (best, runner_up):
        adjusted = ranked[0]["vs_baseline"] or ranked[1]["vs_baseline"]
        verdict = "better" if adjusted["verdict"] == "worse" else adjusted["verdict"]
        comparison |= {"p_holm": adjusted["p_holm"], "verdict": verdict}
    return {"name": best, "runner_up": runner_up, "vs_runner_up": comparison}


def _compare(pairs: Sequence[tuple[Scores, Scores]]) -> list[ComparisonData | None]:
    """Compare each pair of before and after on the rows that both have, and adjust over all."""
    comparisons: list[ComparisonData | None] = []
    for before, after in pairs:
        comparisons.append(None)
        if rows := [row for row in before if row in after]:
            old, new = ([scores[row] for row in rows] for scores in (before, after))
            diff, ci, p = statistics.compare(old, new)
            comparisons[-1] = {
                "diff": diff,
                "ci": list(ci),
                "p": p,
                "n": len(rows),
                "before": fmean(old),
            }
    made = list(filter(None, comparisons))
    for comparison, p in zip(made, statistics.holm([each["p"] for each in made]), strict=True):
        if p < ALPHA:
            verdict = "better" if comparison["diff"] > 0 else "worse"
        else:
            verdict = "same" if max(map(abs, comparison["ci"])) <= NEGLIGIBLE else "cannot_tell"
        comparison |= {"p_holm": p, "verdict": verdict}
    return comparisons


def _in_words(name: str, other: str, found: ComparisonData | None) -> str:
    if not found:
        return f"{name}: cannot tell, as no question is left to compare with {other}."
    diff, low, high = (f"{100 * share:+.0f}" for share in (found["diff"], *found["ci"]))
    verdict = {
        "better": f"{name} is better than {other}",
        "worse": f"{name} is worse than {other}",
        "same": f"{name} is within {100 * NEGLIGIBLE:.0f} points of {other}",
        "cannot_tell": f"{name} against {other}: cannot tell with this many questions",
    }[found["verdict"]]
    adjusted = f", adjusted {found['p_holm']:.2g}" if found["p_holm"] != found["p"] else ""
    return (
        f"{verdict} ({diff} points, 95% interval {low} to {high}, p = {found['p']:.2g}{adjusted})."
    )
