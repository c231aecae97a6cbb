"""What an experiment's figures mean. The terminal, both pages and the exit status all show this."""

from msgspec.structs import replace

from react_agent.core.run import NO_TOOL
from react_agent.lab.manifest import Manifest, Rewrites
from react_agent.lab.scoring.caveats import fall_in_words, on_model
from react_agent.lab.scoring.comparing import NEGLIGIBLE
from react_agent.lab.scoring.costs import Saving, deciding_saving, saving_between
from react_agent.lab.scoring.figures import (
    Advice,
    Best,
    ModelFigures,
    ToolReport,
    VariantFigures,
)
from react_agent.language.sentences import split_sentences
from react_agent.support.text import clip, counted

BEST = "best"  # The optimiser's variant with the rewrites that it recommends.
_GOOD_ENOUGH = 0.85
_NAMED_FAILURES = 3


def advise(models: list[ModelFigures], manifest: Manifest) -> Advice:
    """Decide on all the models. A failed gate comes first, and then an outage."""
    for index, model in enumerate(models):
        if failed := [gate for gate in model.gates if gate.failure]:
            causes = [str(gate.failure).splitlines()[0] for gate in failed[:_NAMED_FAILURES]]
            if more := failed[_NAMED_FAILURES:]:
                causes.append(f"{len(more)} more are listed below.")
            cause = on_model(model, models, " ".join(causes))
            advice = "Read the questions behind this before you accept the change."
            return Advice(f"The gate failed. {cause}", advice, focus=failed[0].variant, model=index)
    variants = [variant for model in models for variant in model.variants]
    if outages := sum(variant.outages for variant in variants):
        finding = f"{counted(outages, 'run')} had an outage, so there is no verdict yet."
        return Advice(finding, "Run it again, once the cause below is fixed.")
    if manifest.optimizer:
        return _of_rewrites(models, manifest.optimizer)
    each = [_of_one_model(model, manifest) for model in models]
    findings = (on_model(m, models, own.finding) for m, own in zip(models, each, strict=True))
    passed = "The gate passed. " if models[0].gates else ""
    whole = replace(each[0], finding=passed + " ".join(findings))
    if all(own.next == whole.next for own in each):
        return whole
    advice = "The models differ, so go by the one that you deploy."
    return replace(whole, next=advice, winner=None, rival=None)


def is_a_gain(models: list[ModelFigures], wording: str) -> bool:
    """Tell whether a rewrite is better than the start on some model, and does harm on none."""
    variants = [model.variant(wording) for model in models]
    found = [v.vs_baseline for v in variants if v.vs_baseline and v.ranked and not v.fell]
    is_harmless = all(each.verdict != "worse" and each.diff > -NEGLIGIBLE for each in found)
    return len(found) == len(models) and is_harmless and any(f.verdict == "better" for f in found)


def _of_one_model(model: ModelFigures, manifest: Manifest) -> Advice:
    variants, later = model.variants, manifest.by_model()[0][1:]
    if not any(variant.n for variant in variants):
        return _of_nothing_scored(model, manifest)
    if changes := [(v.vs_saved, v.wording) for v in variants if v.vs_saved]:
        found, name = min(changes, key=lambda pair: (pair[0].verdict != "worse", pair[0].diff))
        words = {"better": "is better", "worse": "is worse"}
        return Advice(
            f"{name} {words.get(found.verdict, 'shows no clear change overall')}: "
            f"{found.before + found.diff:z.0%} now, against {found.before:.0%} in the saved runs.",
            "Read any questions that broke, below, before you accept the change.",
            focus=name,
        )
    if later and all(variant.ablation for variant in later):
        return _of_sentences(model)
    has_a_gain = any(v.vs_baseline and v.vs_baseline.verdict == "better" for v in variants)
    if not has_a_gain and (saving := deciding_saving(variants)):
        return _of_a_saving(saving, manifest)
    if model.best:
        return _of_variants(model, model.best)
    if manifest.audit and variants[0].n and model.by_tool:
        return _of_audit(model.by_tool)
    only = max(variants, key=lambda variant: (variant.ranked, variant.n))
    return Advice(
        f"{only.wording} scores {only.accuracy:.0%} on {counted(only.n, 'question')}.",
        "Read the failures below, and add a variant that might mend them.",
    )


def _of_nothing_scored(model: ModelFigures, manifest: Manifest) -> Advice:
    tools = model.by_tool.tools if model.by_tool else []
    searched = [(tool.findable, tool.name) for tool in tools if tool.findable is not None]
    if manifest.runs != 0 or not searched:
        return Advice("Nothing has been scored yet.", "Run it first.")
    share, name = min(searched)
    return Advice(
        "The tools do not fit the model's context, so only a host's search was tried. "
        f"It finds {name} least often, for {share:.0%} of its questions.",
        "Add the words that a description lacks. Score a part of the tools with --only.",
    )


def _of_audit(report: ToolReport) -> Advice:
    weak = [tool for tool in report.rows if tool.score is not None and tool.score < _GOOD_ENOUGH]
    weakest = next((tool for tool in weak if tool.name != NO_TOOL), None)
    sentences = []
    if weakest:
        found = f"{weakest.name} is the weakest tool: it gets {weakest.score:.0%} of its questions"
        for rival in report.taken_instead(weakest.name)[:1]:
            taken = "no tool" if rival.taken == NO_TOOL else rival.taken
            found += f", and {rival.share:.0%} go to {taken}"
        sentences.append(f"{found}.")
    if report.no_tool in weak:
        share = 1 - (report.no_tool.score or 0)
        sentences.append(f"Of the questions that no tool fits, {share:.0%} draw a call.")
    if unscored := ", ".join(tool.name for tool in report.tools if tool.score is None):
        sentences.append(f"No question was scored for {clip(unscored, 200)}.")
    if weakest:
        advice = (
            f"Check that its questions really need {weakest.name}. Then reword its description in "
            "the workbench, or let the optimiser try."
        )
    elif unscored:
        advice = "Add questions for every tool, and run the audit again."
    elif weak:
        advice = "Say in the descriptions what the tools cannot do."
    else:
        sentences = [f"No tool scores below {_GOOD_ENOUGH:.0%} on its questions."]
        advice = "Keep this folder as a baseline, and gate changes with --baseline."
    return Advice(" ".join(sentences), advice)


def _of_sentences(model: ModelFigures) -> Advice:
    """Name the sentence that matters, where each variant only leaves one out."""
    pairs = zip(model.variants[1:], model.sentences, strict=False)
    shown = [(v.vs_baseline, each, v.wording) for v, each in pairs if v.vs_baseline]
    for verdict, effect, advice in (
        ("worse", "matters most: without it, the score falls", "Keep that sentence."),
        ("better", "does harm: without it, the score rises", "Try the text without it."),
    ):
        if found := [each for each in shown if each[0].verdict == verdict]:
            change, each, name = max(found, key=lambda each: abs(each[0].diff))
            finding = f"In {each.key}, “{clip(each.sentence, 120)}” {effect}"
            return Advice(f"{finding} by {100 * abs(change.diff):.0f} points.", advice, focus=name)
    for variant, each in zip(model.variants[1:], model.sentences, strict=False):
        saving = saving_between(model.variants[0], variant)
        if saving and saving.dearer is variant:
            finding = f"In {each.key}, “{clip(each.sentence, 120)}” {saving.in_words()}."
            finding += " The score cannot tell, so that decides."
            return Advice(finding, "Keep the sentence.", focus=variant.wording)
    return Advice(
        f"With {counted(model.variants[0].n, 'question')}, no one sentence is shown to matter.",
        "Read what each is worth, below. Add questions to decide.",
    )


def _of_a_saving(saving: Saving, manifest: Manifest) -> Advice:
    cheaper = saving.cheaper.wording
    dearer = saving.dearer.wording
    finding = (
        f"The score cannot tell {cheaper} from {dearer}, {_scores(saving.cheaper, saving.dearer)}, "
        f"so the cost decides: {cheaper} {saving.in_words()}."
    )
    advice = f"Use {cheaper}."
    if sentence := _one_more_sentence(saving, manifest):
        advice += f" Keep the sentence “{clip(sentence, 120)}”"
    return Advice(finding, advice, cheaper, cheaper, dearer)


def _one_more_sentence(saving: Saving, manifest: Manifest) -> str | None:
    """Return the sentence that the cheaper wording has, if that is all that differs."""
    stored = {variant.key: variant for variant in manifest.variants}

    def sentences_of(variant: VariantFigures) -> set[str]:
        texts = stored[variant.model, variant.wording].descriptions.values()
        return {sentence.strip() for text in texts for sentence in split_sentences(text)}

    cheaper = sentences_of(saving.cheaper)
    dearer = sentences_of(saving.dearer)
    is_one_more = cheaper > dearer and len(cheaper) == len(dearer) + 1
    return min(cheaper - dearer) if is_one_more else None


def _of_variants(model: ModelFigures, top: Best) -> Advice:
    baseline, best, rival = model.variants[0], *map(model.variant, (top.name, top.runner_up))
    name, found, fell = best.wording, top.vs_runner_up, [(best, best.fell)]
    advice = use = f"Use {name}."
    beats_baseline = best.vs_baseline and best.vs_baseline.verdict == "better"
    if found.verdict == "better" and (best is baseline or beats_baseline):
        finding = f"{name} is best: it beats {rival.wording}, {_scores(best, rival)}."
    elif beats_baseline:
        finding = f"{name} is better than {baseline.wording}, {_scores(best, baseline)}."
        finding += f" These questions cannot tell it from {rival.wording}."
    elif found.verdict == "same":
        how = "score the same overall" if found.changed else "agree on every question"
        finding = f"{name} and {rival.wording} {how}, {_scores(best, rival)}."
        advice = "They are the same here. Take the shorter or simpler of the two."
        fell += [(best, top.fell), (rival, top.runner_up_fell)]
    else:
        rival = baseline if found.verdict == "better" else rival
        lead = "shares the top score" if best.accuracy == rival.accuracy else "leads"
        finding = (
            f"{name} {lead}, but {counted(best.n, 'question')} cannot tell it from "
            f"{rival.wording}, {_scores(best, rival)}."
        )
        kind = "questions like those on which the two disagree" if found.changed else "questions"
        advice = f"Add {kind}, and run it again."
    for variant, tool in ((variant, tool) for variant, tools in fell for tool in tools):
        finding += f" But {fall_in_words(variant.wording, tool)}"
        advice = f"Read the questions for {tool.name} before you take {variant.wording}."
        break
    if any((variant.accuracy or 0) > (best.accuracy or 0) for variant in model.variants):
        advice = "Score the rest before you choose, since an unfinished variant is ahead."
    if advice == use:
        return Advice(finding, use, name, name, (rival if best is baseline else baseline).wording)
    return Advice(finding, advice, None, name, rival.wording)


def _of_rewrites(models: list[ModelFigures], rewrites: Rewrites) -> Advice:
    keep = "Keep your descriptions."
    if not (rewrites.changed or rewrites.rejected):
        return Advice("No description was rewritten, so they stay as they were.", keep)
    unseen = counted(models[0].variants[0].n, "unseen question")
    if not (rewrites.changed and is_a_gain(models, BEST)):
        keys = ", ".join(rewrites.changed + rewrites.rejected)
        finding = f"On {unseen}, no rewrite is a clear gain that does no harm. Tried: {keys}."
        return Advice(finding, f"{keep} A stronger --rewriter may do better.")
    outcomes = []
    for model in models:
        best = model.variant(BEST)
        has_won = best.vs_baseline and best.vs_baseline.verdict == "better"
        outcome = "beats the start" if has_won else "cannot be told from the start"
        outcome += f" on {model.model}" if len(models) > 1 else ""
        outcomes.append(f"{outcome}, {_scores(best, model.variants[0])}")
    finding = (
        f"On {unseen}, the rewrite of {', '.join(rewrites.changed)} {', and '.join(outcomes)}. "
        f"It changes the prompt by {rewrites.tokens_added:+} tokens."
    )
    if rewrites.rejected:
        finding += f" The rewrite of {', '.join(rewrites.rejected)} is not recommended."
    advice = "Check that the new wording is true, and copy it from changes.json."
    return Advice(finding, advice, BEST, BEST)


def _scores(one: VariantFigures, other: VariantFigures) -> str:
    return f"{one.accuracy or 0:.0%} against {other.accuracy or 0:.0%}"
