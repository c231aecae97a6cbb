"""From an experiment's runs to its figures and verdicts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean, median
from typing import Any

from react_agent.lab import statistics
from react_agent.lab.power import ALPHA
from react_agent.lab.results import Results, Scored, shares

FORMAT = 1
# A narrower interval than this, around zero, rules out a difference worth having.
NEGLIGIBLE = 0.05


def summarise(results: Results, saved: Results | None = None) -> dict[str, Any]:
    """`saved` is another folder's, whose variants are compared with their namesakes."""
    manifest, by_variant = results.manifest, results.by_variant
    variants = [
        _figures(each, by_variant[each["name"]], results.measures) for each in manifest["variants"]
    ]
    first, *others = variants
    _compare("vs_baseline", [(v, by_variant[first["name"]], by_variant[v["name"]]) for v in others])
    verdicts = [_in_words(v["name"], first["name"], v["vs_baseline"]) for v in others]
    if saved:
        namesakes = [variant for variant in variants if variant["name"] in saved.by_variant]
        _compare(
            "vs_saved", [(v, saved.by_variant[v["name"]], by_variant[v["name"]]) for v in namesakes]
        )
        verdicts += [
            _in_words(v["name"], f"the saved {v['name']}", v["vs_saved"]) for v in namesakes
        ]
    return {
        "format": FORMAT,
        "model": ", ".join(dict.fromkeys(variant["model"] for variant in variants)),
        "date": manifest["date"],
        "prompt_set": ", ".join(dict.fromkeys(variant["prompt_set"] for variant in variants)),
        "questions": len(results.rows),
        "verdicts": verdicts
        or [f"{first['name']} is the only variant, so there is nothing to compare."],
        "variants": variants,
    }


def _figures(
    described: Mapping[str, Any], questions: dict[str, list[Scored]], known: Iterable[str]
) -> dict[str, Any]:
    runs = [run for repeats in questions.values() for run in repeats]
    scores, right = [run.score for run in runs if run.score], list(shares(questions).values())
    measures: dict[str, list[float]] = defaultdict(list)
    taken: dict[str, Counter[str]] = defaultdict(Counter)
    wrong: dict[str, Counter[str]] = defaultdict(Counter)
    for score in scores:
        for name, value in score.measures.items():
            measures[name] += [] if value is None else [value]
        if choice := score.choice:
            taken[choice.expected][choice.taken] += 1
            wrong[choice.expected].update(choice.wrong_arguments)
    return {
        "name": described["name"],
        "model": described["options"]["model"],
        "prompt_set": described["options"]["prompt"],
        "n": len(right),
        "accuracy": fmean(right) if right else None,
        "ci": list(statistics.accuracy_interval(right)) if right else [0.0, 1.0],
        "vs_baseline": None,
        "runs": len(runs),
        "outages": len(runs) - len(scores),
        "median_seconds": median(measures["seconds"]) if scores else None,
        **{name: fmean(values) if (values := measures[name]) else None for name in known},
        "tools_taken": {expected: dict(counts) for expected, counts in taken.items()},
        "wrong_arguments": {tool: dict(counts) for tool, counts in wrong.items() if counts},
    }


def _compare(
    key: str, pairs: list[tuple[dict[str, Any], dict[str, list[Scored]], dict[str, list[Scored]]]]
) -> None:
    """Gives each variant its comparison of before and after, under `key`."""
    for variant, earlier, later in pairs:
        before, after, variant[key] = shares(earlier), shares(later), None
        if paired := [question for question in before if question in after]:
            diff, ci, p = statistics.compare(
                [before[q] for q in paired], [after[q] for q in paired]
            )
            variant[key] = {"diff": diff, "ci": list(ci), "p": p, "n": len(paired)}
    comparisons = [variant[key] for variant, *_ in pairs if variant[key]]
    for comparison, p in zip(
        comparisons, statistics.holm([c["p"] for c in comparisons]), strict=True
    ):
        comparison["p_holm"] = p
        comparison["verdict"] = _verdict(comparison)


def _verdict(comparison: Mapping[str, Any]) -> str:
    if comparison["p_holm"] < ALPHA:
        return "better" if comparison["diff"] > 0 else "worse"
    return "same" if max(map(abs, comparison["ci"])) <= NEGLIGIBLE else "cannot_tell"


def _in_words(name: str, base: str, found: Mapping[str, Any] | None) -> str:
    if not found:
        return f"{name}: cannot tell, as no question is left to compare with {base}."
    diff, low, high = (f"{100 * share:+.0f}" for share in (found["diff"], *found["ci"]))
    verdict = {
        "better": f"{name} is better than {base}",
        "worse": f"{name} is worse than {base}",
        "same": f"{name} is within {100 * NEGLIGIBLE:.0f} points of {base}",
        "cannot_tell": f"{name} against {base}: cannot tell with this many questions",
    }[found["verdict"]]
    adjusted = f", adjusted {found['p_holm']:.2g}" if found["p_holm"] != found["p"] else ""
    return (
        f"{verdict} ({diff} points, 95% interval {low} to {high}, p = {found['p']:.2g}{adjusted})."
    )
