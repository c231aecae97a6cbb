from itertools import product

import numpy as np
import pytest
from scipy import stats

from react_agent.lab.scoring.statistics import ALPHA, accuracy_interval, holm, paired_test

pytestmark = pytest.mark.slow


def test_one_repeat_gives_mcnemar_s_exact_value():
    baseline, variant = [1] * 2 + [0] * 9 + [1] * 20, [0] * 2 + [1] * 9 + [1] * 20
    diff, (low, high), p = paired_test(baseline, variant)
    assert p == pytest.approx(2 * (1 + 11 + 55) / 2**11)
    assert low < diff == pytest.approx(7 / 31)
    assert diff < high


def test_agreement_on_few_questions_proves_nothing():
    diff, (low, high), p = paired_test([1] * 5, [1] * 5)
    assert diff == 0
    assert p == 1
    assert low < -0.3
    assert high > 0.3


def test_the_interval_is_wilson_s():
    expected = stats.binomtest(17, 20).proportion_ci(method="wilson")
    assert accuracy_interval([1] * 17 + [0] * 3) == pytest.approx(tuple(expected))


def test_a_small_steady_difference_is_found():
    _, (_, high), p = paired_test([1] * 10, [0.8] * 10)
    assert high < 0
    assert p < ALPHA


def test_five_changes_never_suffice():
    assert paired_test([0.5] * 5, [0.6, 0.61, 0.62, 0.63, 0.64]).p > ALPHA


@pytest.mark.parametrize("questions", [8, 24, 100])
@pytest.mark.parametrize("shape", [(0.3, 0.3), (0.2, 2), (5, 0.3)])
def test_on_skewed_chances_false_findings_are_rare(questions, shape):
    random = np.random.default_rng(3)
    tests = [paired_test(*random.beta(*shape, (2, questions))) for _ in range(300)]
    assert np.mean([test.p < ALPHA for test in tests]) <= 0.065
    assert all((low > 0 or high < 0) == (p < ALPHA) for _, (low, high), p in tests)


@pytest.mark.parametrize("questions", [10, 40])
def test_the_interval_covers_an_effect_that_is_rare_and_large(questions):
    random, covered = np.random.default_rng(4), 0
    for _ in range(300):
        change = random.normal(0, 0.01, questions) + 0.8 * (random.random(questions) < 0.1)
        low, high = paired_test([0.1] * questions, 0.1 + change).ci
        covered += low <= 0.08 <= high
    assert covered / 300 >= 0.94


def test_the_interval_and_p_agree_on_every_small_table():
    for wins, losses, ties in product(range(13), range(0, 13, 2), (1, 30)):
        _, (low, high), p = paired_test(
            [0] * (wins + losses + ties), [1] * wins + [-1] * losses + [0] * ties
        )
        assert (low > 0 or high < 0) == (p < ALPHA)


@pytest.mark.parametrize(
    ("questions", "repeats", "effect"), [(10, 5, 0), (10, 5, 0.2), (40, 3, 0.1), (100, 5, 0)]
)
def test_with_repeats_the_interval_covers_the_effect_and_agrees_with_p(questions, repeats, effect):
    random, covered = np.random.default_rng(2), 0
    for _ in range(400):
        ease = random.uniform(0.05, 0.75, questions)
        _, (low, high), p = paired_test(
            *(random.binomial(repeats, ease + gain) / repeats for gain in (0, effect))
        )
        assert (low > 0 or high < 0) == (p < ALPHA)
        covered += low <= effect <= high
    assert covered / 400 >= 0.94


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def called_different(effect, *, repeats, variants, trials):
    """The share of simulated experiments, on 100 questions of mixed difficulty, with a finding."""
    random, findings = np.random.default_rng(1), 0
    for _ in range(trials):
        ease = random.uniform(0.05, 0.75, 100)
        baseline = random.binomial(repeats, ease) / repeats
        others = [random.binomial(repeats, ease + effect) / repeats for _ in range(variants)]
        findings += min(holm([paired_test(baseline, other).p for other in others])) < ALPHA
    return findings / trials


@pytest.mark.parametrize(
    ("repeats", "variants", "trials"), [(1, 1, 1000), (1, 5, 300), (3, 1, 1000)]
)
def test_identical_variants_are_seldom_called_different(repeats, variants, trials):
    assert called_different(0, repeats=repeats, variants=variants, trials=trials) <= 0.06


def test_a_planted_effect_is_found():
    assert called_different(0.25, repeats=1, variants=1, trials=200) >= 0.9
