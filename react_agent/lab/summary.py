"""From an experiment's runs to its figures and verdicts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

from react_agent.batch.journal import read_runs
from react_agent.lab import statistics
from react_agent.lab.experiment import RUNS
from react_agent.lab.scoring import Score, expectation, score
from react_agent.lab.spec import read_labelled

FORMAT = 1
# A narrower interval than this, around zero, rules out a difference worth having.
NEGLIGIBLE = 0.05


class Scored(NamedTuple):
    line: int  # in runs.jsonl
    score: Score | None  # None after an outage


class Results(NamedTuple):
    by_variant: dict[str, dict[str, list[Scored]]]  # by the variant's name, then by question
    expected: dict[str, list[str]]


def score_folder(folder: Path, manifest: Mapping[str, Any]) -> Results:
    """Labels come from the questions file while it exists, so a corrected one takes effect."""
    path = Path(manifest["questions"])
    labels = (
        {text: expectation(meta) for text, meta in read_labelled(path)} if path.exists() else {}
    )
    results = Results({variant["name"]: defaultdict(list) for variant in manifest["variants"]}, {})
    for line, run in enumerate(read_runs(folder / RUNS)):
        expected = labels.get(run.question) or expectation(run.meta)
        results.expected[run.question] = expected
        scored = Scored(line, None if run.outage else score(run, expected))
        results.by_variant[run.meta["variant"]][run.question].append(scored)
    return results


def share_right(runs: list[Scored]) -> float | None:
    rights = [run.score.right for run in runs if run.score]
    return fmean(rights) if rights else None


def summarise(results: Results) -> dict[str, Any]:
    shares = {
        name: {
            text: share
            for text, runs in questions.items()
            if (share := share_right(runs)) is not None
        }
        for name, questions in results.by_variant.items()
    }
    variants = [_figures(name, results.by_variant[name], shares[name]) for name in shares]
    baseline, *others = variants
    for variant in others:
        before, after = shares[baseline["name"]], shares[variant["name"]]
        if paired := [text for text in before if text in after]:
            diff, ci, p = statistics.compare(
                [before[q] for q in paired], [after[q] for q in paired]
            )
            variant["vs_baseline"] = {"diff": diff, "ci": list(ci), "p": p, "n": len(paired)}
    comparisons = [variant["vs_baseline"] for variant in others if variant["vs_baseline"]]
    adjusted = statistics.holm([comparison["p"] for comparison in comparisons])
    for comparison, p in zip(comparisons, adjusted, strict=True):
        comparison["p_holm"] = p
        comparison["verdict"] = _verdict(comparison)
    return {"format": FORMAT, "verdicts": list(_in_words(baseline, others)), "variants": variants}


def _figures(
    name: str, questions: dict[str, list[Scored]], shares: dict[str, float]
) -> dict[str, Any]:
    runs = [run for repeats in questions.values() for run in repeats]
    scores = [run.score for run in runs if run.score]
    figures = {
        "name": name,
        "n": len(shares),
        "accuracy": fmean(shares.values()) if shares else None,
        "ci": list(statistics.accuracy_interval(list(shares.values()))) if shares else [0.0, 1.0],
        "vs_baseline": None,
        "runs": len(runs),
        "outages": len(runs) - len(scores),
        "median_seconds": median(score.seconds for score in scores) if scores else None,
    }
    for measure in Score._fields[1:]:
        values = [value for score in scores if (value := getattr(score, measure)) is not None]
        figures[measure] = fmean(values) if values else None
    return figures


def _verdict(comparison: Mapping[str, Any]) -> str:
    if comparison["p_holm"] < statistics.ALPHA:
        return "better" if comparison["diff"] > 0 else "worse"
    return "same" if max(map(abs, comparison["ci"])) <= NEGLIGIBLE else "cannot_tell"


def _in_words(baseline: Mapping[str, Any], others: list[dict[str, Any]]) -> Iterator[str]:
    base = baseline["name"]
    if not others:
        yield f"{base} is the only variant, so there is nothing to compare."
    for variant in others:
        name, found = variant["name"], variant["vs_baseline"]
        if not found:
            yield f"{name}: cannot tell, as outages left no question to compare with {base}."
            continue
        diff, low, high = (f"{100 * share:+.0f}" for share in (found["diff"], *found["ci"]))
        verdict = {
            "better": f"{name} is better than {base}",
            "worse": f"{name} is worse than {base}",
            "same": f"{name} is within {100 * NEGLIGIBLE:.0f} points of {base}",
            "cannot_tell": f"{name} against {base}: cannot tell with this many questions",
        }[found["verdict"]]
        yield f"{verdict} ({diff} points, 95% interval {low} to {high}, p = {found['p_holm']:.2g})."
