import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats as scipy
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from benchkit import BenchkitError, stats


def scores(right, repeats=1):
    rows = [
        (f"q{i}", "correct" if r else "nop") for i, r in enumerate(right) for _ in range(repeats)
    ]
    return pd.DataFrame(rows, columns=["question", "outcome"])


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
    exact, t, chi, ranks = (stats.compare(scores(a), scores(b), test) for test in stats.TESTS)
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


def test_the_paired_interval_covers_the_true_difference():
    tables = np.random.default_rng(1).multinomial(80, [0.5, 0.2, 0.1, 0.2], 1500)
    bounds = [stats._newcombe(*map(np.array, pair(*table)), paired=True) for table in tables]
    assert 0.935 < np.mean([low <= 0.1 <= high for low, high in bounds]) < 0.97


def test_only_questions_that_both_answered_are_compared():
    result = stats.compare(scores([1, 0, 1, 1]).iloc[::-1], scores([0, 0]), "mcnemar")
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
    with pytest.raises(BenchkitError, match="each repeat"):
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
