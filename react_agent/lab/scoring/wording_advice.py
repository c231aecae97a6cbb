"""The advice on which wording to use, for one model."""

from react_agent.lab.manifest import Manifest
from react_agent.lab.scoring.caveats import fall_in_words
from react_agent.lab.scoring.costs import Saving, saving_between
from react_agent.lab.scoring.figures import (
    Advice,
    Best,
    Comparison,
    ModelFigures,
    SentenceValue,
    VariantFigures,
)
from react_agent.language.sentences import split_sentences
from react_agent.support.text import clip, counted


def of_saved_runs(model: ModelFigures) -> Advice | None:
    """Name the variant that did worst beside its saved runs, if any was compared with them."""
    changes = [(variant.vs_saved, variant) for variant in model.variants if variant.vs_saved]
    if not changes:
        return None
    comparison, worst = min(changes, key=lambda change: _worst_first(change[0]))
    verdicts = {"better": "is better", "worse": "is worse"}
    verdict = verdicts.get(comparison.verdict, "shows no clear change overall")
    now = comparison.before + comparison.diff
    return Advice(
        f"{worst.wording} {verdict}: "
        f"{now:z.0%} now, against {comparison.before:.0%} in the saved runs.",
        "Read any questions that broke, below, before you accept the change.",
        focus=worst.wording,
    )


def _worst_first(comparison: Comparison) -> tuple[bool, float]:
    return not comparison.is_worse, comparison.diff


def of_sentences(model: ModelFigures) -> Advice:
    """Name the sentence that matters, where each variant only leaves one out."""
    baseline, *others = model.variants
    ablations = list(zip(others, model.sentences, strict=False))
    for verdict, effect, next_step in (
        ("worse", "matters most: without it, the score falls", "Keep that sentence."),
        ("better", "does harm: without it, the score rises", "Try the text without it."),
    ):
        changes = []
        for variant, sentence in ablations:
            comparison = variant.vs_baseline
            if comparison and comparison.verdict == verdict:
                changes.append((abs(comparison.diff), variant, sentence))
        if changes:
            size, variant, sentence = max(changes, key=lambda change: change[0])
            finding = f"{_quoted(sentence)} {effect} by {100 * size:.0f} points."
            return Advice(finding, next_step, focus=variant.wording)

    for variant, sentence in ablations:
        saving = saving_between(baseline, variant)
        if saving and saving.dearer is variant:
            finding = f"{_quoted(sentence)} {saving.in_words()}."
            finding += " The score cannot tell, so that decides."
            return Advice(finding, "Keep the sentence.", focus=variant.wording)
    return Advice(
        f"With {counted(baseline.n, 'question')}, no one sentence is shown to matter.",
        "Read what each is worth, below. Add questions to decide.",
    )


def _quoted(value: SentenceValue) -> str:
    return f"In {value.key}, “{clip(value.sentence, 120)}”"


def of_a_saving(saving: Saving, manifest: Manifest) -> Advice:
    """Recommend the cheaper of two wordings that the score cannot tell apart."""
    cheaper = saving.cheaper.wording
    dearer = saving.dearer.wording
    scores = scores_in_words(saving.cheaper, saving.dearer)
    finding = (
        f"The score cannot tell {cheaper} from {dearer}, {scores}, "
        f"so the cost decides: {cheaper} {saving.in_words()}."
    )
    next_step = f"Use {cheaper}."
    if sentence := _one_more_sentence(saving, manifest):
        next_step += f" Keep the sentence “{clip(sentence, 120)}”"
    return Advice(finding, next_step, winner=cheaper, focus=cheaper, rival=dearer)


def _one_more_sentence(saving: Saving, manifest: Manifest) -> str | None:
    """Return the sentence that the cheaper wording has, if that is all that differs."""
    stored = {variant.key: variant for variant in manifest.variants}

    def sentences_of(variant: VariantFigures) -> set[str]:
        descriptions = stored[variant.model, variant.wording].descriptions
        sentences: set[str] = set()
        for text in descriptions.values():
            sentences.update(sentence.strip() for sentence in split_sentences(text))
        return sentences

    cheaper = sentences_of(saving.cheaper)
    dearer = sentences_of(saving.dearer)
    added = cheaper - dearer
    if len(added) == 1 and cheaper.issuperset(dearer):
        return added.pop()
    return None


def of_variants(model: ModelFigures, top: Best) -> Advice:
    """Recommend the best variant, unless the test, a tool that falls or a gap gives pause."""
    baseline = model.variants[0]
    best = model.variant(top.name)
    rival = model.variant(top.runner_up)
    name = best.wording
    comparison = top.vs_runner_up
    beats_runner_up = comparison.verdict == "better"
    falls = [(best, best.fell)]
    instead = None  # What to do in place of using the best.

    if beats_runner_up and (best is baseline or best.is_better_than_baseline):
        finding = f"{name} is best: it beats {rival.wording}, {scores_in_words(best, rival)}."
    elif best.is_better_than_baseline:
        finding = f"{name} is better than {baseline.wording}, {scores_in_words(best, baseline)}."
        finding += f" These questions cannot tell it from {rival.wording}."
    elif comparison.verdict == "same":
        how = "score the same overall" if comparison.changed else "agree on every question"
        finding = f"{name} and {rival.wording} {how}, {scores_in_words(best, rival)}."
        instead = "They are the same here. Take the shorter or simpler of the two."
        falls += [(best, top.fell), (rival, top.runner_up_fell)]
    else:
        if beats_runner_up:
            rival = baseline
        finding, instead = _too_few_questions(best, rival, comparison)

    for variant, tools in falls:
        if tools:
            worst = tools[0]
            finding += f" But {fall_in_words(variant.wording, worst)}"
            instead = f"Read the questions for {worst.name} before you take {variant.wording}."
            break
    highest_accuracy = max(variant.accuracy or 0 for variant in model.variants)
    if highest_accuracy > (best.accuracy or 0):
        instead = "Score the rest before you choose, since an unfinished variant is ahead."

    if instead:
        return Advice(finding, instead, focus=name, rival=rival.wording)
    beaten = rival if best is baseline else baseline
    return Advice(finding, f"Use {name}.", winner=name, focus=name, rival=beaten.wording)


def _too_few_questions(
    best: VariantFigures, rival: VariantFigures, comparison: Comparison
) -> tuple[str, str]:
    """Return the finding and the next step for a lead that may be chance."""
    lead = "shares the top score" if best.accuracy == rival.accuracy else "leads"
    finding = (
        f"{best.wording} {lead}, but {counted(best.n, 'question')} cannot tell it from "
        f"{rival.wording}, {scores_in_words(best, rival)}."
    )
    kind = "questions like those on which the two disagree" if comparison.changed else "questions"
    return finding, f"Add {kind}, and run it again."


def scores_in_words(one: VariantFigures, other: VariantFigures) -> str:
    return f"{one.accuracy or 0:.0%} against {other.accuracy or 0:.0%}"
