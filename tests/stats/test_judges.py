import numpy as np
import pytest

from benchkit import stats
from benchkit.stats import judges


def test_pairs_give_cohens_and_fleiss_kappa_and_macro_f1():
    a, b = [0, 0, 0, 1, 1, 1, 1, 2, 0, 1], [0, 0, 1, 1, 1, 1, 0, 1, 0, 1]
    own = judges.mark_agreement(
        [judges.MarkPair(n, *p, 1) for n, p in enumerate(zip(a, b, strict=True))]
    )
    assert own.kappa == pytest.approx(stats.cohen(a, b).kappa) and own.agreement == 0.7
    assert own.macro_f1 == pytest.approx((6 / 8 + 8 / 11 + 0) / 3)
    assert own.kappa_low < own.kappa < own.kappa_high and own.f1_low < own.macro_f1 < own.f1_high
    items = [[0, 0, 1], [1, 1, 1], [2, 1, 2], [0, 0], [0, 1], [1, 1, 0]]
    pairs = [pair for n, item in enumerate(items) for pair in judges.pairs_among(n, item)]
    assert judges.mark_agreement(pairs).kappa == pytest.approx(stats.fleiss(items).kappa)


def test_one_mark_throughout_has_no_kappa():
    own = judges.mark_agreement([judges.MarkPair(n, 0, 0, 1) for n in range(5)])
    assert (own.agreement, own.kappa, own.f1_low) == (1, None, None)


def test_the_correction_takes_a_known_bias_out():
    truth = np.random.default_rng(1).uniform(0.2, 0.7, 400)
    judged = truth + 0.2
    small, large = (
        judges.corrected_score(judged, list(zip(judged[:n], truth[:n], strict=True)), 0.2)
        for n in (10, 200)
    )
    assert (small.corrected, small.judge_error) == pytest.approx((truth.mean(), 0.2))
    # Though no sampled error differs from another, a small sample leaves more doubt.
    assert small.corrected_low < large.corrected_low < truth.mean() < large.corrected_high
