"""No advice, mark, link or offered text contradicts a figure."""

import random
from types import SimpleNamespace

import pytest

from react_agent.lab.labels import listed
from react_agent.lab.manifest import Manifest, Rewrites, StoredVariant
from react_agent.lab.report.data import page_data
from react_agent.lab.report.page import overview
from react_agent.lab.scoring.gates import Gate
from react_agent.lab.scoring.results import Results, ScoredRun
from react_agent.lab.scoring.score import Score
from react_agent.lab.scoring.summary import summarise


def results_of(tools, by_model, **about):
    """Make results from each question's tool and each wording's scores. None is an outage."""
    tokens = {tool: 1 for tool in tools if tool != "none"}
    shared = {
        "options": {"prompt": "p"},
        "descriptions": dict.fromkeys(tools, ""),
        "tokens": tokens,
    }
    variants = [StoredVariant(model=m, wording=w, **shared) for m in by_model for w in by_model[m]]
    models = list(by_model) if len(by_model) > 1 else []
    results = Results(Manifest(date="", variants=variants, models=models, **about))
    results.rows = {str(n): listed(str(n), {"expect_tool": tool}) for n, tool in enumerate(tools)}
    for variant in variants:
        values = by_model[variant.model][variant.wording]
        for row, value in zip(results.rows, values, strict=False):
            score = None if value is None else Score(value, (), None, {"seconds": 1})
            results.runs[variant.key][row] = [ScoredRun(row, 1, score, None)]
    return results


def advice(tools, scores, **about):
    return summarise(results_of(tools, {"m": scores}, **about), Gate()).advice


def random_scores(chance, tools, wordings):
    scores = {}
    for name in wordings:
        skill = {tool: chance.choice([0, 0.3, 0.9, 1, 1]) for tool in sorted(set(tools))}
        scores[name] = [float(chance.random() < skill[tool]) for tool in tools]
        if chance.random() < 0.25:  # A tie.
            scores[name] = list(chance.choice(list(scores.values())))
        if chance.random() < 0.06:
            scores[name][0] = None
        if chance.random() < 0.06:  # The workbench has not finished it.
            del scores[name][2:]
    return scores


def random_study(seed):
    chance = random.Random(seed)
    tools = chance.choices(["a", "b", "none"], [10, 10, 2], k=chance.choice([6, 36, 80]))
    wordings = ["old", "new", "third"][: chance.choice([1, 2, 2, 3, 3])]
    by_model = {"m1": random_scores(chance, tools, wordings)}
    if chance.random() < 0.5:
        by_model["m2"] = chance.choice([by_model["m1"], random_scores(chance, tools, wordings)])
    gate = chance.choice([Gate(), Gate(), Gate(), Gate(min_accuracy=0.5), Gate(max_drop=0.4)])
    results = results_of(tools, by_model, audit=len(wordings) == 1)
    summary = summarise(results, gate)
    page = page_data(results, summary, gate)
    return SimpleNamespace(
        tools=tools,
        by_model=by_model,
        gate=gate,
        results=results,
        summary=summary,
        advice=summary.advice,
        rows=page["rows"],
        offered=page["versions"][page["opening"]["to"]],
        beside=page["versions"][page["opening"]["from"]],
    )


@pytest.fixture(scope="module")
def studies():
    return [random_study(seed) for seed in range(200)]


def those(studies, condition):
    """Return the studies that meet a condition. Some must, or the test could not fail."""
    found = [study for study in studies if condition(study)]
    assert found
    return found


def test_the_advice_says_how_the_gate_ended(studies):
    for study in studies:
        summary = study.summary
        advice = study.advice
        has_failed = any(result.failure for result in summary.gates)
        assert has_failed == advice.finding.startswith("The gate failed")
        assert ("The gate passed" in advice.finding) == bool(summary.gates and not summary.failures)
        assert bool(summary.failures) == (has_failed or advice.next.startswith("Run it again"))


def test_the_page_opens_on_the_variant_that_failed_the_gate(studies):
    for study in those(studies, lambda study: study.advice.finding.startswith("The gate failed")):
        first = next(result for result in study.summary.gates if result.failure)
        assert study.offered["name"] == first.variant


def test_the_page_compares_variants_of_one_model(studies):
    assert all(study.offered["model"] == study.beside["model"] for study in studies)


def test_only_a_winner_is_advised(studies):
    for study in studies:
        assert study.advice.next.startswith("Use ") == bool(study.advice.winner)


def test_a_winner_is_best_on_every_model_and_fails_nothing(studies):
    for study in those(studies, lambda study: study.advice.winner):
        assert study.offered["name"] == study.advice.winner
        assert not study.summary.failures
        for model in study.summary.models:
            winner = model.variant(study.advice.winner)
            assert winner.accuracy == max(variant.accuracy or 0 for variant in model.variants)
            assert not winner.fell
            assert (winner.vs_baseline or model.best.vs_runner_up).verdict == "better"


def test_a_model_s_figures_do_not_depend_on_another_model(studies):
    for study in those(studies, lambda study: len(study.by_model) > 1):
        for model in study.summary.models:
            own = results_of(study.tools, {model.model: study.by_model[model.model]})
            assert summarise(own, study.gate).models[0].variants == model.variants


def test_the_highest_variant_is_above_all_others(studies):
    models = [model for study in studies for model in study.summary.models]
    for model in those(models, lambda model: model.highest):
        scores = sorted((variant.accuracy or 0 for variant in model.variants), reverse=True)
        assert model.variant(model.highest).accuracy == scores[0] > scores[1]


def test_the_marks_in_the_grid_are_the_changes_from_the_baseline(studies):
    for study in studies:
        for column, variant in enumerate(study.summary.variants):
            scores = study.by_model[variant.model]
            pairs = zip(scores[variant.wording], scores["old"], strict=False)
            scored = [pair for pair in pairs if None not in pair]
            marks = [row["cells"][column]["points"] for row in study.rows]
            assert [mark for mark in marks if mark] == [100 * (a - b) for a, b in scored if a != b]


def test_the_reader_is_sent_only_to_disagreements_that_exist(studies):
    def points_to_them(study):
        shown = overview(study.results, study.summary, study.gate, None)
        return "disagree" in study.advice.next or "See where" in shown

    for study in those(studies, points_to_them):
        assert any(row["disagree"] for row in study.rows)


def test_no_tool_is_weak_where_the_advice_says_so(studies):
    def says_so(study):
        return study.advice.finding.startswith("No tool scores below")

    for study in those(studies, says_so):
        assert all(tool.score >= 0.85 for tool in study.summary.models[0].by_tool.rows)


def test_six_mended_of_36_among_three_variants_get_one_verdict():
    old = [0] * 6 + [1] * 30
    found = advice(["a"] * 36, {"old": old, "better": [1] * 36, "same": old})
    assert "cannot tell" in found.finding
    assert found.winner is None


def test_a_tool_that_falls_is_not_hidden_by_the_mean():
    found = advice(["a"] * 4 + ["b"] * 220, {"old": [1] * 224, "short": [0] * 4 + [1] * 220})
    assert "in short, a falls from 100% to 0%" in found.finding
    assert "Use" not in found.next


def test_a_rewrite_that_ties_is_not_recommended():
    scores = {"start": [0, 1] * 10, "best": [1, 0] * 10}
    found = advice(["a"] * 20, scores, optimizer=Rewrites(["a"], 3))
    assert found.next.startswith("Keep your descriptions")


def test_an_outage_in_the_best_wording_means_run_it_again():
    scores = {"old": [0] * 30, "good": [0] * 4 + [1] * 26, "best": [None] + [1] * 29}
    found = advice(["a"] * 30, scores)
    assert found.finding == "1 run had an outage, so there is no verdict yet."
    assert found.next.startswith("Run it again")


@pytest.mark.parametrize(
    ("count", "next_step"), [(2, "Add questions"), (8, "Add questions"), (200, "They are the same")]
)
def test_two_wordings_that_agree_are_the_same_only_on_many_questions(count, next_step):
    scores = [0, 1] * (count // 2)
    assert advice(["a"] * count, {"one": scores, "other": scores}).next.startswith(next_step)


def test_figures_are_plain():
    scores = {"old": [0.5] * 30, "new": [1] * 30, "nearly": [0.499] * 30}
    verdicts = summarise(results_of(["a"] * 30, {"m": scores}), Gate()).verdicts
    assert "p < 0.0001" in verdicts[0]
    assert "(+0 points" in verdicts[1]


@pytest.mark.parametrize(
    ("scores", "finding"),
    [([1, 1, 0], "100% draw a call"), ([1], "No question was scored for b")],
)
def test_calls_for_none_and_a_tool_with_no_score_are_findings(scores, finding):
    assert finding in advice(["a", "b", "none"], {"as-is": scores}, audit=True).finding
