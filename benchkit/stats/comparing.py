"""Runs against each other, paired by question."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from benchkit.core.errors import BenchkitError
from benchkit.stats.estimates import (
    RESAMPLES,
    SEED,
    Scored,
    Values,
    Z,
    bootstrap,
    resampled_counts,
    resampled_means,
    wilson,
)

TESTS = ("mcnemar", "paired-t", "chi-square", "wilcoxon", "bootstrap")
_Z_POWER = NormalDist().inv_cdf(0.8)
Key = TypeVar("Key")


@dataclass(frozen=True)
class Comparison:
    n: int
    only_a: int
    only_b: int
    accuracy_a: float
    accuracy_b: float
    difference: float
    ci_low: float
    ci_high: float
    p: float
    test: str
    interval: str
    left_out: int  # questions that only one of the two runs has a response to
    detectable: float | None


def compare(first: Scored, second: Scored, test: str = "mcnemar") -> Comparison | None:
    """A against B on the questions that both have a response to; None where there are none."""
    from scipy import stats

    a, b, left_out = _paired(first, second)
    if not len(a):
        return None
    differences, n = _differences(a, b), len(a)
    repeats = first.repeated or second.repeated
    name, p = _test(a, b, repeats, test)
    bounds, interval = _newcombe(a, b, paired=test != "chi-square"), "Newcombe"
    if np.ptp(differences) and test == "paired-t":
        low, high = np.clip(stats.ttest_1samp(differences, 0).confidence_interval(), -1, 1)
        bounds, interval = (float(low), float(high)), "t"
    elif np.ptp(differences) and (repeats or test in ("wilcoxon", "bootstrap")):
        bounds, interval = bootstrap(differences), "bootstrap over questions"
    return Comparison(
        n=n,
        only_a=int((differences > 0).sum()),
        only_b=int((differences < 0).sum()),
        accuracy_a=float(a.mean()),
        accuracy_b=float(b.mean()),
        difference=float(a.sum() - b.sum()) / n,
        ci_low=float(bounds[0]),
        ci_high=float(bounds[1]),
        p=p,
        test=name,
        interval=interval,
        left_out=left_out,
        detectable=detectable(n, float((differences**2).mean())),
    )


def p_value(first: Scored, second: Scored, test: str = "mcnemar") -> float | None:
    """The p of `compare` alone, for the members of a family that are not shown."""
    a, b, _ = _paired(first, second)
    repeats = first.repeated or second.repeated
    return _test(a, b, repeats, test)[1] if len(a) else None


def _paired(first: Scored, second: Scored) -> tuple[Values, Values, int]:
    """The scores on the questions that both answered, and how many only one did."""
    sides = first.means, second.means
    if not first.means.index.equals(second.means.index):
        sides = first.means.align(second.means)
    a, b = (side.to_numpy(dtype=float) for side in sides)
    shared = ~np.isnan(a + b)
    return a[shared], b[shared], int((np.isnan(a) != np.isnan(b)).sum())


def _differences(a: Values, b: Values) -> Values:
    return np.round(a - b, 12)  # so that 1 - 2/3 ties with 1/3


def _test(a: Values, b: Values, repeats: bool, test: str) -> tuple[str, float]:
    """The name of the test that could be used, and its p."""
    from scipy import special, stats

    differences, n = _differences(a, b), len(a)
    varies = bool(np.ptp(differences))
    if test == "chi-square":
        if repeats:
            raise BenchkitError(
                "Chi-square needs one right or wrong reply for each question, with no repeats or "
                "partial scores. Choose another test."
            )
        counts, p = np.array([a.sum(), b.sum()]), 1.0
        if 0 < counts.sum() < 2 * n:
            p = float(stats.chi2_contingency([counts, n - counts], correction=False).pvalue)
        return "Pearson's chi-square, unpaired", p
    if test == "paired-t" and (varies or not differences.any()):
        return "paired t", float(stats.ttest_1samp(differences, 0).pvalue) if varies else 1.0
    if test == "wilcoxon":
        p = float(stats.wilcoxon(differences).pvalue) if differences.any() else 1.0
        return "Wilcoxon signed-rank", p
    if test == "bootstrap" and varies:
        distances = np.abs(resampled_means(differences) - differences.mean())
        as_extreme = int((distances >= abs(differences.mean()) - 1e-9).sum())
        return "bootstrap over questions", (as_extreme + 1) / (RESAMPLES + 1)
    if repeats:  # also where t is undefined, because every question differs by the same amount
        return "sign-flip over questions", _sign_flip_p(differences)
    only_a, only_b = int((differences > 0).sum()), int((differences < 0).sum())
    return "exact McNemar", min(
        2 * float(special.bdtr(min(only_a, only_b), only_a + only_b, 0.5)), 1.0
    )


class GroupComparison(NamedTuple):
    difference: float
    ci_low: float
    ci_high: float
    p: float
    test: str


def compare_groups(first: Scored, second: Scored) -> GroupComparison:
    """Compare two different sets of questions."""
    from scipy import stats

    a, b = (side.means.dropna().to_numpy(dtype=float) for side in (first, second))
    estimate = (float(a.mean() - b.mean()), *_newcombe(a, b, paired=False))
    if first.repeated or second.repeated:
        is_defined = min(len(a), len(b)) > 1 and np.ptp(a) and np.ptp(b)
        if is_defined:
            result = stats.ttest_ind(a, b, equal_var=False)
            low, high = np.clip(result.confidence_interval(), -1, 1)
            p = float(result.pvalue)
            return GroupComparison(estimate[0], float(low), float(high), p, "Welch's t")
        p = float(np.nan_to_num(stats.mannwhitneyu(a, b).pvalue, nan=1))
        return GroupComparison(*estimate, p, "Mann-Whitney")
    table = np.array([[side.sum(), len(side) - side.sum()] for side in (a, b)])
    p = stats.chi2_contingency(table, correction=False).pvalue if table.sum(axis=0).all() else 1
    return GroupComparison(*estimate, float(p), "Pearson's chi-square")


class CochranQ(NamedTuple):
    n: int
    statistic: float
    df: int
    p: float


def cochran_q(runs: Sequence[Scored]) -> CochranQ:
    """Cochran's Q on the questions that all the runs have answered."""
    from scipy import stats

    if any(run.repeated for run in runs):
        raise BenchkitError(
            "Cochran's Q needs one reply for each question, right or wrong. Choose another test."
        )
    right = pd.concat([run.means for run in runs], axis=1).dropna().to_numpy()
    k, by_run, by_question = len(runs), right.sum(axis=0), right.sum(axis=1)
    denominator = k * right.sum() - (by_question**2).sum()
    q = (
        float((k - 1) * (k * (by_run**2).sum() - right.sum() ** 2) / denominator)
        if denominator
        else 0.0
    )
    return CochranQ(len(right), q, k - 1, float(stats.chi2.sf(q, k - 1)))


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    stepped = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(float(p), 1) for p in stepped[np.argsort(order)]]


def holm_by_key(p_values: Mapping[Key, float | None]) -> dict[Key, float]:
    """Holm's correction over those that have a p."""
    known = {key: p for key, p in p_values.items() if p is not None}
    return dict(zip(known, holm(list(known.values())), strict=True))


def detectable(n: int, discordant: float, alpha: float = 0.05) -> float | None:
    """The smallest paired difference that a two-sided test finds 80% of the time (Connor, 1987).

    `discordant` is the share of questions on which the runs differ. None where n is too few.
    """
    z = NormalDist().inv_cdf(1 - alpha / 2)

    def is_detected(difference: float) -> bool:
        discordance = max(discordant, difference)
        needed = z * math.sqrt(discordance) + _Z_POWER * math.sqrt(discordance - difference**2)
        return needed <= difference * math.sqrt(n)

    low, high = 0.0, 1.0
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (low, middle) if is_detected(middle) else (middle, high)
    return high if is_detected(high) else None


def smallest_margin(n: int, discordant: float) -> float:
    """The margin within which two equal runs are shown non-inferior 80% of the time."""
    return (Z + _Z_POWER) * math.sqrt(discordant / n)


def questions_for_margin(margin: float, discordant: float) -> int:
    """The inverse of `smallest_margin`."""
    return math.ceil(discordant * ((Z + _Z_POWER) / margin) ** 2)


def _newcombe(a: Values, b: Values, paired: bool) -> tuple[float, float]:
    """Newcombe's method 10 (Statistics in Medicine, 1998), which builds on two Wilson intervals."""
    a, b = np.maximum(a, 0), np.maximum(b, 0)  # an open answer's score may lie below
    n, share_a, share_b = len(a), float(a.mean()), float(b.mean())
    (low_a, high_a), (low_b, high_b) = wilson(a.sum(), n), wilson(b.sum(), len(b))
    phi = 0.0
    if paired and (denominator := math.sqrt(a.sum() * (n - a.sum()) * b.sum() * (n - b.sum()))):
        excess = n * float((a * b).sum()) - a.sum() * b.sum()
        phi = (max(excess - n / 2, 0) if excess > 0 else excess) / denominator

    def margin(x: float, y: float) -> float:
        return math.sqrt(max(x * x - 2 * phi * x * y + y * y, 0))

    difference = share_a - share_b
    return (
        difference - margin(share_a - low_a, high_b - share_b),
        difference + margin(high_a - share_a, share_b - low_b),
    )


def _sign_flip_p(differences: Values) -> float:
    sizes, counts = np.unique(np.abs(differences), return_counts=True)
    positive = np.random.default_rng(SEED).binomial(counts, 0.5, (RESAMPLES, len(counts)))
    as_extreme = np.abs((2 * positive - counts) @ sizes) >= abs(differences.sum()) - 1e-6
    return float((as_extreme.sum() + 1) / (RESAMPLES + 1))


def relative(first: Scored, second: Scored) -> tuple[float | None, float | None, float | None]:
    """A's gain as a share of B, with a bootstrap interval; None where B is, or may be, zero."""
    both = pd.concat([first.means, second.means], axis=1).dropna().to_numpy(dtype=float)
    if not both[:, 1].sum():
        return None, None, None
    patterns, counts = np.unique(both, axis=0, return_counts=True)
    a, b = (resampled_counts(counts) @ patterns).T
    gain = float(both[:, 0].sum() / both[:, 1].sum() - 1)
    gains = np.divide(a, b, out=np.full(len(a), np.inf), where=b > 0) - 1
    low, high = np.quantile(gains, [0.025, 0.975], method="nearest")
    return (gain, float(low), float(high)) if low < high < np.inf else (gain, None, None)


def against_chance(scored: Scored, chances: "pd.Series[float]") -> tuple[str, float]:
    """The name of the test and its two-sided p. `chances` has each question's."""
    from scipy import stats

    shares = scored.means.dropna()
    expected = chances[shares.index].to_numpy(dtype=float)
    if scored.repeated:  # the question is the unit
        excess = _differences(shares.to_numpy(dtype=float), expected)
        p = stats.ttest_1samp(excess, 0).pvalue if np.ptp(excess) else None
        signs = 0.5 ** (len(excess) - 1) if excess.any() else 1.0
        return ("sign test", signs) if p is None else ("one-sample t-test", float(p))
    # As in the binomial test, the sum over all counts that are no likelier than the one seen.
    likelihoods = np.ones(1)
    for chance in expected:
        likelihoods = np.convolve(likelihoods, [1 - chance, chance])
    seen = likelihoods[round(shares.sum())]
    name = "exact Poisson binomial test" if np.ptp(expected) else "exact binomial test"
    return name, min(float(likelihoods[likelihoods <= seen * (1 + 1e-7)].sum()), 1.0)
