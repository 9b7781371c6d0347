"""How far a judge agrees with people, and a score corrected for its error."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from benchkit.stats.estimates import SEED, Values

_RESAMPLES = 2000
FEWEST_SAMPLED = 10  # replies, below which no corrected score is given


class MarkPair(NamedTuple):
    cluster: Hashable  # the question, whose marks are not independent of each other
    first: int
    second: int
    weight: float  # the pairs of one criterion of one reply weigh 1 together


class MarkAgreement(NamedTuple):
    agreement: float
    kappa: float | None  # None where all is one mark, so that chance agrees fully too
    kappa_low: float | None
    kappa_high: float | None
    macro_f1: float | None
    f1_low: float | None
    f1_high: float | None


def pairs_among(cluster: Hashable, marks: Sequence[int]) -> Iterable[MarkPair]:
    """Each pair of raters both ways round, which makes Cohen's kappa of them Fleiss'."""
    weight = 1 / (len(marks) * (len(marks) - 1))
    return (
        MarkPair(cluster, a, b, weight)
        for i, a in enumerate(marks)
        for j, b in enumerate(marks)
        if i != j
    )


def mark_agreement(pairs: Sequence[MarkPair]) -> MarkAgreement:
    """Kappa and macro-F1, each with an interval from a bootstrap over the clusters."""
    clusters = {
        each: at for at, each in enumerate(sorted({pair.cluster for pair in pairs}, key=str))
    }
    size = max(max(pair.first, pair.second) for pair in pairs) + 1
    tables = np.zeros((len(clusters), size, size))
    for pair in pairs:
        tables[clusters[pair.cluster], pair.first, pair.second] += pair.weight
    shares = np.full(len(clusters), 1 / len(clusters))
    drawn = np.random.default_rng(SEED).multinomial(len(clusters), shares, _RESAMPLES)
    whole = tables.sum(axis=0)
    kappas, scores = _measures(np.concatenate([whole[None], np.tensordot(drawn, tables, 1)]))
    return MarkAgreement(float(np.trace(whole) / whole.sum()), *_ends(kappas), *_ends(scores))


def _measures(tables: Values) -> tuple[Values, Values]:
    """Macro-F1 is the mean over the marks that either side gave."""
    shares = tables / tables.sum(axis=(1, 2), keepdims=True)
    agreed, first, second = shares.diagonal(0, 1, 2), shares.sum(axis=2), shares.sum(axis=1)
    by_chance = (first * second).sum(axis=1).round(12)
    with np.errstate(divide="ignore", invalid="ignore"):
        kappas = (agreed.sum(axis=1) - by_chance) / (1 - by_chance)
        return kappas, np.nanmean(2 * agreed / (first + second), axis=1)


def _ends(values: Values) -> tuple[float | None, float | None, float | None]:
    """The first value, with the interval of the others; none where those do not vary."""
    value, resampled = float(values[0]), values[1:][np.isfinite(values[1:])]
    if not math.isfinite(value):
        return None, None, None
    if not len(resampled) or np.ptp(resampled) < 1e-9:
        return value, None, None
    low, high = np.quantile(resampled, [0.025, 0.975])
    return value, float(low), float(high)


class CorrectedScore(NamedTuple):
    corrected: float
    corrected_low: float
    corrected_high: float
    judge_error: float  # the judge's mean score minus the people's, in the sample


def corrected_score(
    judged: Sequence[float], sample: Sequence[tuple[float, float]], step: float
) -> CorrectedScore:
    """The difference estimator of survey sampling, as in prediction-powered inference.

    `judged` has the judge's score for each question. `sample` has the judge's and the people's for
    a random part of them. `step` is what one wrong mark usually moves a score by.
    """
    from scipy import stats

    all_judged, (by_judge, by_people) = np.array(judged), np.array(sample).T
    errors, total, n = by_people - by_judge, len(all_judged), len(by_judge)
    # A small sample often shows no error, where the judge does err. So, as Agresti and Coull do
    # for a proportion, its spread is taken with one more error in each direction.
    of_errors = float(np.var([*errors, step, -step], ddof=1))
    # The people's scores vary as the judge's do over all questions, but for what the sample shows.
    of_scores = float(all_judged.var(ddof=1) + by_people.var(ddof=1) - by_judge.var(ddof=1))
    variance = max(of_scores, float(by_people.var(ddof=1)) / 2) / total
    variance += max(1 / n - 1 / total, 0) * of_errors
    estimate = float(all_judged.mean() + errors.mean())
    half_width = float(stats.t.ppf(0.975, n - 1)) * math.sqrt(variance)
    low, value, high = np.clip([estimate - half_width, estimate, estimate + half_width], 0, 1)
    return CorrectedScore(float(value), float(low), float(high), -float(errors.mean()))
