"""The whole summary: each model's figures and verdict, and what the models share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from react_agent.lab.scoring.gates import Gate, Gates
from react_agent.lab.scoring.results import Results
from react_agent.lab.scoring.summary import summarise
from react_agent.lab.scoring.verdict import decide

NOTABLE_SHARE = 0.05

_NO_GATES = Gates()


def full_summary(
    results: Results,
    saved: Results | None = None,
    gates: Gates = _NO_GATES,
    also_checked: Sequence[Gate] = (),
) -> dict[str, Any]:
    """Return what summary.json holds. Variants are compared only within a model."""
    if not (models := results.models):
        model = results.manifest["variants"][0]["options"]["model"]
        saved = saved.of_model(model) if saved and saved.models else saved
        summary = _of_one_model(results, saved, gates, also_checked)
        if results.manifest.get("audit") and summary["variants"][0]["n"]:
            summary["caveats"].append(
                f"These scores are for the model {model}. The effect of a wording carries over to "
                "other models, but which tools are mixed up does only in part."
            )
        return summary
    by_model = {}
    for model in models:
        own, own_saved = results.of_model(model), saved and saved.of_model(model)
        extra = also_checked if model == models[0] else ()
        by_model[model] = _of_one_model(own, own_saved, gates, extra)
    return _combined(by_model)


def _of_one_model(
    results: Results, saved: Results | None, gates: Gates, also_checked: Sequence[Gate]
) -> dict[str, Any]:
    summary = summarise(results, saved)
    checked = [*gates.check(summary, results, saved), *also_checked]
    return summary | decide(summary, results, checked)


def _combined(by_model: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    summaries = list(by_model.values())
    leading = next((each for each in summaries if each["failures"]), summaries[0])
    winners = {each["winner"] for each in summaries}
    agree = len({each["next"] for each in summaries}) == 1
    whole: dict[str, Any] = summaries[0] | {
        "model": ", ".join(by_model),
        "variants": [variant for each in summaries for variant in each["variants"]],
        "best": None,
        "winner": winners.pop() if len(winners) == 1 else None,
        "finding": " ".join(f"On {model}: {each['finding']}" for model, each in by_model.items()),
        "next": leading["next"]
        if agree or leading["failures"]
        else "Go by the model that you deploy.",
        "gates": [gate for each in summaries for gate in each["gates"]],
    }
    for key in ("verdicts", "caveats", "failures"):
        whole[key] = [f"On {model}: {line}" for model in by_model for line in by_model[model][key]]
    if "tools" in whole:
        whole["confused"] = _confusions(by_model)
        scores = {
            m: {t["name"]: t["score"] for t in (*s["tools"], s["no_tool"])}
            for m, s in by_model.items()
        }
        for tool in (*whole["tools"], whole["no_tool"]):
            tool["by_model"] = {model: scores[model].get(tool["name"]) for model in by_model}
            known = [score for score in tool["by_model"].values() if score is not None]
            tool["score"] = fmean(known) if known else None
        whole["tools"].sort(key=lambda tool: (tool["score"] is None, tool["score"]))
    return whole


def _confusions(by_model: Mapping[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """Return each pair's mean share, with the pairs that all the models confuse first."""
    shares: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for model, summary in by_model.items():
        for pair in summary["confused"]:
            shares[pair["expected"], pair["taken"]][model] = pair["share"]
    pairs: list[dict[str, Any]] = [
        {
            "expected": expected,
            "taken": taken,
            "share": sum(own.values()) / len(by_model),
            "models": [model for model, share in own.items() if share >= NOTABLE_SHARE],
        }
        for (expected, taken), own in shares.items()
    ]
    return sorted(pairs, key=lambda pair: (len(pair["models"]), pair["share"]), reverse=True)
