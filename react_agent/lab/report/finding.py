"""What an experiment found, in a plain sentence, and what to do next."""

from collections.abc import Mapping
from typing import Any

from react_agent.core.run import NO_TOOL
from react_agent.support.text import clip

_GOOD_ENOUGH = 0.85

Summary = Mapping[str, Any]


def finding_of(summary: Summary, manifest: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keys `finding`, `next` and `caveats` of summary.json."""
    variants = summary["variants"]
    if not any(variant["n"] for variant in variants):
        has_failed = any(variant["outages"] for variant in variants)
        finding = "No run could be scored." if has_failed else "Nothing has been scored yet."
        advice = "Fix the cause below, and run it again." if has_failed else "Run it first."
    elif "optimizer" in manifest:
        finding, advice = _of_optimizer(summary, manifest["optimizer"])
    elif variants[0].get("vs_saved"):
        finding, advice = _against_saved(variants[0])
    elif summary["best"]:
        finding, advice = _of_variants(summary)
    elif manifest.get("audit") and variants[0]["n"]:
        finding, advice = _of_audit(summary)
    else:
        only = max(variants, key=lambda variant: (variant["ranked"], variant["n"]))
        finding = f"{only['name']} scores {only['accuracy']:.0%} on {only['n']} questions."
        advice = "Read the failures below, and add a variant that might mend them."
    return {"finding": finding, "next": advice, "caveats": _caveats(summary, manifest)}


def _of_audit(summary: Summary) -> tuple[str, str]:
    scored = [tool for tool in summary.get("tools", ()) if tool["score"] is not None]
    if not scored or scored[0]["score"] >= _GOOD_ENOUGH:
        finding = f"No tool scores below {_GOOD_ENOUGH:.0%} on its questions."
        return finding, "Keep this folder as a baseline, and gate changes with --baseline."
    worst = scored[0]
    finding = f"{worst['name']} is the weakest tool: it gets {worst['score']:.0%} of its questions"
    if rival := next(
        (pair for pair in summary["confused"] if pair["expected"] == worst["name"]), None
    ):
        taken = "no tool" if rival["taken"] == NO_TOOL else rival["taken"]
        finding += f", and {rival['share']:.0%} go to {taken}"
    advice = (
        f"Check that its questions really need {worst['name']}. Then reword its description in "
        "the workbench, or let the optimiser try."
    )
    return f"{finding}.", advice


def _of_variants(summary: Summary) -> tuple[str, str]:
    by_name = {variant["name"]: variant for variant in summary["variants"]}
    best, second = by_name[summary["best"]["name"]], by_name[summary["best"]["runner_up"]]
    scores = f"{best['accuracy']:.0%} against {second['accuracy']:.0%}"
    match summary["best"]["vs_runner_up"]["verdict"]:
        case "better":
            return (
                f"{best['name']} is best: it beats {second['name']}, {scores}.",
                f"Use {best['name']}.",
            )
        case "same":
            finding = f"{best['name']} and {second['name']} are as good as each other, {scores}."
            advice = "Use the shorter or simpler of the two."
        case _:
            lead = (
                "scores highest"
                if best["accuracy"] > second["accuracy"]
                else "shares the top score"
            )
            finding = (
                f"{best['name']} {lead}, but {summary['questions']} questions cannot tell it from "
                f"{second['name']}, {scores}."
            )
            advice = "Add questions like those on which the two disagree, and run it again."
    baseline = summary["variants"][0]
    if baseline is not second and (best["vs_baseline"] or {}).get("verdict") == "better":
        finding += f" It is better than {baseline['name']}, at {baseline['accuracy']:.0%}."
    return finding, advice


def _against_saved(variant: Summary) -> tuple[str, str]:
    found = variant["vs_saved"]
    verdict = {"better": "is better", "worse": "is worse"}.get(
        found["verdict"], "shows no clear change overall"
    )
    finding = (
        f"{variant['name']} {verdict}: {found['before'] + found['diff']:.0%} now, against "
        f"{found['before']:.0%} in the saved runs."
    )
    return finding, "Read the questions that broke, below, before you accept the change."


def _of_optimizer(summary: Summary, optimizer: Summary) -> tuple[str, str]:
    start, best = summary["variants"]
    if not optimizer["changed"] or not best["vs_baseline"]:
        finding = "The search found nothing better, so the descriptions stay as they were."
        return finding, "Try a larger --budget, or a stronger model as --rewriter."
    finding = (
        f"On {summary['questions']} unseen questions, "
        f"the rewrite of {', '.join(optimizer['changed'])} "
        f"scores {best['accuracy']:.0%} against {start['accuracy']:.0%} at the start. "
        f"It changes the prompt by {optimizer['tokens_added']:+} tokens."
    )
    if optimizer["kept_start"]:
        return f"{finding} That is worse, so the start is kept.", "Keep your descriptions."
    advice = "Check that the new wording is true, and copy it from changes.json."
    if best["vs_baseline"]["verdict"] != "better":
        finding += " With so few questions, that may be chance."
    return finding, advice


def _caveats(summary: Summary, manifest: Mapping[str, Any]) -> list[str]:
    caveats = []
    for variant, described in zip(summary["variants"], manifest["variants"], strict=True):
        name = variant["name"]
        if variant["outages"]:
            unranked = "" if variant["ranked"] else ", so it is not ranked"
            cause = clip(variant["outage_cause"] or "A service could not answer.", 300)
            caveats.append(f"{name} had {variant['outages']} outages{unranked}. The first: {cause}")
        elif not variant["ranked"] and not described.get("ablation"):
            caveats.append(f"{name} has not been scored on every question, so it is not ranked.")
        is_gain = (variant["vs_baseline"] or {}).get("diff", 0) > 0
        if described.get("tuned") and is_gain and not described.get("ablation"):
            caveats.append(
                f"The gain of {name} is on the questions that you were looking at. "
                "Add new ones to see whether it holds."
            )
    if manifest.get("audit"):
        caveats.append(
            f"These scores are for the model {summary['model']}. The effect of a wording carries "
            "over to other models, but which tools are mixed up does only in part."
        )
    return caveats
