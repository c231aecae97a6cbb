"""What an experiment's figures mean. The terminal, both pages and the exit status all show this."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from react_agent.core.run import NO_TOOL
from react_agent.lab.scoring.gates import Gate
from react_agent.lab.scoring.results import Results
from react_agent.support.text import clip

_GOOD_ENOUGH = 0.85

Summary = Mapping[str, Any]


class Finding(NamedTuple):
    finding: str
    next: str
    winner: str | None = None  # The variant that the advice says to use, if there is one.


def decide(summary: Summary, results: Results, gates: Sequence[Gate]) -> dict[str, Any]:
    """Return the keys of summary.json that say what one model's figures mean."""
    manifest: dict[str, Any] = results.manifest | {"variants": results.compared}
    variants = summary["variants"]
    failures = [gate.failure for gate in gates if gate.failure]
    if failures:
        finding = Finding(
            f"The gate failed. {failures[0].splitlines()[0]}",
            "Read the questions behind this before you accept the change.",
        )
    elif not any(variant["n"] for variant in variants):
        finding = _of_nothing_scored(summary, manifest)
    elif "optimizer" in manifest:
        finding = _of_optimizer(summary, manifest["optimizer"])
    elif variants[0].get("vs_saved"):
        finding = _against_saved(variants[0], is_gated=bool(gates))
    elif variants[1:] and all(each.get("ablation") for each in manifest["variants"][1:]):
        finding = _of_sentences(summary)
    elif summary["best"]:
        finding = _of_variants(summary)
    elif manifest.get("audit") and variants[0]["n"]:
        finding = _of_audit(summary)
    else:
        only = max(variants, key=lambda variant: (variant["ranked"], variant["n"]))
        finding = Finding(
            f"{only['name']} scores {only['accuracy']:.0%} on {only['n']} questions.",
            "Read the failures below, and add a variant that might mend them.",
        )
    if outages := sum(variant["outages"] for variant in variants):
        failures.append(
            f"{outages} runs had an outage and are not scored. Run again to retry them."
        )
    return finding._asdict() | {
        "caveats": _caveats(summary, manifest),
        "gates": [gate._asdict() for gate in gates],
        "failures": failures,
    }


def _of_nothing_scored(summary: Summary, manifest: Mapping[str, Any]) -> Finding:
    searched = [tool for tool in summary.get("tools", ()) if tool["findable"] is not None]
    if manifest.get("runs") == 0 and searched:
        worst = min(searched, key=lambda tool: tool["findable"])
        return Finding(
            "The tools do not fit the model's context, so only a host's search was tried. "
            f"It finds {worst['name']} least often, for {worst['findable']:.0%} of its questions.",
            "Add the words that a description lacks. Score a part of the tools with --only.",
        )
    if any(variant["outages"] for variant in summary["variants"]):
        return Finding("No run could be scored.", "Fix the cause below, and run it again.")
    return Finding("Nothing has been scored yet.", "Run it first.")


def _of_audit(summary: Summary) -> Finding:
    tools = summary.get("tools", [])
    scored = [t for t in (*tools, summary.get("no_tool", {})) if t.get("score") is not None]
    weak = sorted((t for t in scored if t["score"] < _GOOD_ENOUGH), key=lambda t: t["score"])
    unscored = ", ".join(tool["name"] for tool in tools if tool["score"] is None)
    sentences = [_weakness(tool, summary) for tool in weak if tool["name"] != NO_TOOL][:1]
    sentences += [_weakness(tool, summary) for tool in weak if tool["name"] == NO_TOOL]
    sentences += [f"No question was scored for {clip(unscored, 200)}."] * bool(unscored)
    if named := [tool["name"] for tool in weak if tool["name"] != NO_TOOL]:
        advice = (
            f"Check that its questions really need {named[0]}. Then reword its description in "
            "the workbench, or let the optimiser try."
        )
    elif unscored:
        advice = "Add questions for every tool, and run the audit again."
    elif weak:
        advice = "Say in the descriptions what the tools cannot do."
    else:
        sentences = [f"No tool scores below {_GOOD_ENOUGH:.0%} on its questions."]
        advice = "Keep this folder as a baseline, and gate changes with --baseline."
    return Finding(" ".join(sentences), advice)


def _weakness(tool: Summary, summary: Summary) -> str:
    if tool["name"] == NO_TOOL:
        return f"Of the questions that no tool fits, {1 - tool['score']:.0%} draw a call."
    sentence = f"{tool['name']} is the weakest tool: it gets {tool['score']:.0%} of its questions"
    if rival := next(
        (pair for pair in summary["confused"] if pair["expected"] == tool["name"]), None
    ):
        taken = "no tool" if rival["taken"] == NO_TOOL else rival["taken"]
        sentence += f", and {rival['share']:.0%} go to {taken}"
    return f"{sentence}."


def _of_sentences(summary: Summary) -> Finding:
    """Name the sentence that matters, where each variant only leaves one out."""
    pairs = zip(summary["variants"][1:], summary["sentences"], strict=False)
    shown = [(v["vs_baseline"], each) for v, each in pairs if v["vs_baseline"]]
    for verdict, effect, advice in (
        ("worse", "matters most: without it, the score falls", "Keep that sentence."),
        ("better", "does harm: without it, the score rises", "Try the text without it."),
    ):
        if found := [pair for pair in shown if pair[0]["verdict"] == verdict]:
            change, each = max(found, key=lambda pair: abs(pair[0]["diff"]))
            finding = f"In {each['key']}, “{clip(each['sentence'], 120)}” {effect}"
            return Finding(f"{finding} by {100 * abs(change['diff']):.0f} points.", advice)
    return Finding(
        f"{summary['questions']} questions do not show that any one sentence matters.",
        "Read what each is worth, below. Add questions to decide.",
    )


def _of_variants(summary: Summary) -> Finding:
    top, by_name = summary["best"], {variant["name"]: variant for variant in summary["variants"]}
    baseline, best, second = summary["variants"][0], by_name[top["name"]], by_name[top["runner_up"]]
    scores = f"{best['accuracy']:.0%} against {second['accuracy']:.0%}"
    verdict = top["vs_runner_up"]["verdict"]
    beats_baseline = (best["vs_baseline"] or {}).get("verdict") == "better"
    if verdict == "better" and (best is baseline or beats_baseline):
        finding = f"{best['name']} is best: it beats {second['name']}, {scores}."
        advice, winner = f"Use {best['name']}.", best["name"]
    elif beats_baseline:
        finding = (
            f"{best['name']} is better than {baseline['name']}, {best['accuracy']:.0%} against "
            f"{baseline['accuracy']:.0%}. It cannot be told from {second['name']}."
        )
        advice, winner = f"Use {best['name']}.", best["name"]
    elif verdict == "same":
        finding = f"{best['name']} and {second['name']} score the same overall, {scores}."
        advice, winner = "Use the shorter or simpler of the two.", None
        for name, fell in ((best["name"], top["fell"]), (second["name"], top["runner_up_fell"])):
            if fell:
                return _with_a_fall(finding, name, fell[0])
    else:
        rival = baseline if verdict == "better" else second
        lead = "scores highest" if best["accuracy"] > rival["accuracy"] else "shares the top score"
        finding = (
            f"{best['name']} {lead}, but {summary['questions']} questions cannot tell it from "
            f"{rival['name']}, {best['accuracy']:.0%} against {rival['accuracy'] or 0:.0%}."
        )
        advice, winner = (
            "Add questions like those on which the two disagree, and run it again.",
            None,
        )
    if best["fell"]:
        return _with_a_fall(finding, best["name"], best["fell"][0])
    return Finding(finding, advice, winner)


def _with_a_fall(finding: str, variant: str, tool: Summary) -> Finding:
    return Finding(
        f"{finding} But {_fall(variant, tool)}",
        f"Read the questions for {tool['name']} before you take {variant}.",
    )


def _fall(variant: str, tool: Summary) -> str:
    subject = (
        "the questions that no tool fits fall"
        if tool["name"] == NO_TOOL
        else f"{tool['name']} falls"
    )
    return f"in {variant}, {subject} from {tool['was']:.0%} to {tool['now']:.0%}."


def _against_saved(variant: Summary, *, is_gated: bool) -> Finding:
    found = variant["vs_saved"]
    words = {"better": "is better", "worse": "is worse"}
    finding = (
        f"{'The gate passed. ' * is_gated}{variant['name']} "
        f"{words.get(found['verdict'], 'shows no clear change overall')}: "
        f"{found['before'] + found['diff']:.0%} now, "
        f"against {found['before']:.0%} in the saved runs."
    )
    return Finding(finding, "Read any questions that broke, below, before you accept the change.")


def _of_optimizer(summary: Summary, optimizer: Summary) -> Finding:
    start, best = summary["variants"][:2]
    if not optimizer["changed"] or not best["vs_baseline"]:
        return Finding(
            "No description was rewritten, so they stay as they were.", "Keep your descriptions."
        )
    finding = (
        f"On {summary['questions']} unseen questions, "
        f"the rewrite of {', '.join(optimizer['changed'])} "
        f"scores {best['accuracy']:.0%} against {start['accuracy']:.0%} at the start. "
        f"It changes the prompt by {optimizer['tokens_added']:+} tokens."
    )
    if best["vs_baseline"]["verdict"] != "better":
        advice = "Keep your descriptions. A stronger --rewriter may do better."
        return Finding(f"{finding} That is no clear gain.", advice)
    if best["fell"]:
        return _with_a_fall(finding, best["name"], best["fell"][0])
    advice = "Check that the new wording is true, and copy it from changes.json."
    return Finding(finding, advice, best["name"])


def _caveats(summary: Summary, manifest: Mapping[str, Any]) -> list[str]:
    caveats, tuned = [], []
    for variant, described in zip(summary["variants"], manifest["variants"], strict=True):
        name = variant["name"]
        if variant["outages"]:
            unranked = "" if variant["ranked"] else ", so it is not ranked"
            cause = clip(variant["outage_cause"] or "A service could not answer.", 300)
            caveats.append(f"{name} had {variant['outages']} outages{unranked}. The first: {cause}")
        if described.get("ablation") or manifest.get("runs") == 0:
            continue
        if not (variant["ranked"] or variant["outages"]):
            caveats.append(f"{name} has not been scored on every question, so it is not ranked.")
        caveats += [f"Note that {_fall(name, tool)}" for tool in variant["fell"][:3]]
        if described.get("tuned") and (variant["vs_baseline"] or {}).get("diff", 0) > 0:
            tuned.append(name)
    if tuned:
        caveats.append(
            f"The gain of {', '.join(tuned)} is on the questions that you were looking at. "
            "Add new ones to see whether it holds."
        )
    for one, other in summary.get("overlaps", ()):
        caveats.append(f"The scopes of {one} and {other} overlap: the questions cannot part them.")
    if doubtful := summary["doubtful"]:
        caveats.append(
            f"{len(doubtful)} doubtful questions are shown in the report, and not scored."
        )
    return caveats
