import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats as scipy
from statsmodels.stats import contingency_tables, inter_rater, multitest
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from benchkit import BenchkitError, stats
from benchkit.stats import comparing


def scores(right, repeats=1):
    rows = [
        (f"q{i}", "correct" if r else "nop") for i, r in enumerate(right) for _ in range(repeats)
    ]
    return stats.by_question(pd.DataFrame(rows, columns=["question", "outcome"]))


def pair(both, only_a, only_b, neither):
    return (
        [1] * (both + only_a) + [0] * (only_b + neither),
        [1] * both + [0] * only_a + [1] * only_b + [0] * neither,
    )


def test_wilson_gives_the_published_intervals():
    assert stats.wilson(32, 91) == pytest.approx((0.2614, 0.4539), abs=5e-5)
    assert stats.wilson(30, 91) == pytest.approx((0.2417, 0.4314), abs=5e-5)
    for right, n in [(0, 1), (0, 40), (40, 40), (7, 9)]:
        assert stats.wilson(right, n) == pytest.approx(
            proportion_confint(right, n, method="wilson")
        )


def test_the_image_studys_published_comparison():
    a, b = pair(70, 19, 8, 41)
    exact, t, chi, ranks, resampled = (
        stats.compare(scores(a), scores(b), test) for test in stats.TESTS
    )
    assert (exact.n, exact.only_a, exact.only_b) == (138, 19, 8)
    assert (exact.difference, exact.p) == pytest.approx((0.0797, 0.0522), abs=5e-5)
    assert (t.ci_low, t.ci_high, t.p) == pytest.approx((0.0062, 0.1532, 0.0338), abs=5e-5)
    assert chi.p == pytest.approx(
        scipy.chi2_contingency([[89, 49], [78, 60]], correction=False).pvalue
    )
    assert (chi.ci_low, chi.ci_high) == pytest.approx(
        confint_proportions_2indep(89, 138, 78, 138, method="newcomb")
    )
    assert ranks.p == pytest.approx(scipy.wilcoxon(a, b).pvalue)
    assert (resampled.ci_low, resampled.ci_high, resampled.p) == pytest.approx(
        (t.ci_low, t.ci_high, t.p), abs=0.01
    )


def test_the_paired_interval_covers_the_true_difference():
    tables = np.random.default_rng(1).multinomial(80, [0.5, 0.2, 0.1, 0.2], 1500)
    bounds = [comparing._newcombe(*map(np.array, pair(*table)), paired=True) for table in tables]
    assert 0.935 < np.mean([low <= 0.1 <= high for low, high in bounds]) < 0.97


def test_only_questions_that_both_answered_are_compared():
    result = stats.compare(scores([1, 0, 1, 1]), scores([0, 0]), "mcnemar")
    assert (result.n, result.only_a, result.only_b, result.left_out) == (2, 1, 0, 2)
    assert stats.compare(scores([1]), scores([]), "mcnemar") is None


def test_three_repeats_are_not_three_times_the_sample():
    a, b = pair(70, 19, 8, 41)
    once, thrice = stats.accuracy(scores(a)), stats.accuracy(scores(a, 3))
    assert thrice == stats.accuracy(scores(a, 3))
    assert (thrice.ci_low, thrice.ci_high) == pytest.approx((once.ci_low, once.ci_high), abs=0.01)
    result = stats.compare(scores(a, 3), scores(b, 3), "mcnemar")
    assert (result.n, result.test) == (138, "sign-flip over questions")
    assert result.p == pytest.approx(0.0522, abs=0.006)
    with pytest.raises(BenchkitError, match="no repeats"):
        stats.compare(scores(a, 3), scores(b), "chi-square")


@pytest.mark.parametrize("test", stats.TESTS)
@pytest.mark.parametrize(
    "table", [(5, 0, 0, 0), (0, 0, 0, 5), (2, 0, 0, 3), (0, 5, 0, 0), (0, 1, 0, 0)]
)
def test_extreme_tables_give_numbers(test, table):
    result = stats.compare(*map(scores, pair(*table)), test)
    assert -1 <= result.ci_low <= result.difference <= result.ci_high <= 1
    assert result.ci_low < result.ci_high and math.isfinite(result.p)
    assert result.p == 1 or table[1]


def test_intervals_cover_about_95_percent_with_repeats_too():
    chance, covered = np.random.default_rng(2), []
    for _ in range(500):
        ease = chance.beta(1.4, 0.6, 100)  # whose mean is 0.7
        once, thrice, worse = (
            stats.Scored(pd.Series(chance.binomial(times, p) / times), times > 1)
            for times, p in ((1, ease), (3, ease), (3, 0.9 * ease))
        )
        found = stats.accuracy(once), stats.accuracy(thrice), stats.compare(thrice, worse)
        covered.append(
            [f.ci_low <= true <= f.ci_high for f, true in zip(found, (0.7, 0.7, 0.07), strict=True)]
        )
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.025)


def test_against_statsmodels():
    chance = np.random.default_rng(3)
    right, p_values = chance.integers(0, 2, (60, 4)), list(chance.uniform(0, 0.3, 7))
    q = contingency_tables.cochrans_q(right)
    assert stats.cochran_q([scores(run) for run in right.T]) == pytest.approx(
        (60, q.statistic, 3, q.pvalue)
    )
    assert stats.holm(p_values) == pytest.approx(
        multitest.multipletests(p_values, method="holm")[1]
    )
    normal = stats.accuracy(scores([1] * 9 + [0]), normal=True)
    assert (normal.ci_low, normal.ci_high) == pytest.approx(proportion_confint(9, 10))
    first = chance.integers(0, 4, 200)
    second, third = (
        np.where(chance.random(200) < 0.6, first, chance.integers(0, 4, 200)) for _ in range(2)
    )
    table = pd.crosstab(first, second).to_numpy()
    plain, ours = inter_rater.cohens_kappa(table), stats.cohen(list(first), list(second))
    assert ours.kappa == pytest.approx(plain.kappa)
    assert (ours.ci_low, ours.ci_high) == pytest.approx(
        (plain.kappa_low, plain.kappa_upp), abs=0.01
    )
    weighted = inter_rater.cohens_kappa(table, wt="quadratic").kappa
    assert stats.cohen(list(first), list(second), weighted=True).kappa == pytest.approx(weighted)
    items = np.stack([first, second, third], axis=1)
    fleiss = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(items)[0])
    assert stats.fleiss(items.tolist()).kappa == pytest.approx(fleiss)
    same = contingency_tables.SquareTable(table, shift_zeros=False).homogeneity()
    assert stats.stuart_maxwell(list(first), list(second)) == pytest.approx(
        (same.statistic, 3, same.pvalue)
    )


def test_groups_and_calibration_against_scipy():
    found = stats.compare_groups(scores([1] * 30 + [0] * 10), scores([1] * 9 + [0] * 11))
    assert found[1:3] == pytest.approx(confint_proportions_2indep(30, 40, 9, 20, method="newcomb"))
    assert found[3] == pytest.approx(
        scipy.chi2_contingency([[30, 10], [9, 11]], correction=False).pvalue
    )
    stated, right = (
        pd.Series([0.9, 0.9, 0.5, 0.5, 0.2]),
        pd.Series([True, True, True, False, False]),
    )
    area = scipy.mannwhitneyu(stated[right], stated[~right]).statistic / 6
    assert stats.calibration(stated, right) == pytest.approx((0.08, area))


def test_the_detectable_difference_is_found_four_times_in_five():
    gap = stats.detectable(300, 0.2)
    a, b, _ = np.random.default_rng(4).multinomial(300, [0.1 + gap / 2, 0.1 - gap / 2, 0.8], 5000).T
    assert np.mean((a - b) / np.sqrt(a + b) > 1.96) == pytest.approx(0.8, abs=0.025)
    assert stats.detectable(3, 0.2) is None


def test_agreement_with_nothing_to_go_on():
    assert stats.cohen("AA", "AA").kappa is stats.fleiss(["AA", "AAA"]).kappa is None
    assert stats.cohen("ABAB", "ABAB").kappa == 1
    assert stats.stuart_maxwell("AB", "AB") == (0, 0, 1)
