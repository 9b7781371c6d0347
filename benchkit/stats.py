"""Intervals and tests. They take scores: a row for each response, with `question` and `outcome`."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchkit.types import BenchkitError

TESTS = ("mcnemar", "paired-t", "chi-square", "wilcoxon")
RESAMPLES = 10_000
SEED = 0
_Z = NormalDist().inv_cdf(0.975)

Values = NDArray[np.floating]


@dataclass(frozen=True)
class Estimate:
    accuracy: float | None
    ci_low: float | None
    ci_high: float | None
    interval: str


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


def wilson(right: float, n: int) -> tuple[float, float]:
    centre = (right + _Z**2 / 2) / (n + _Z**2)
    half = _Z * math.sqrt(right * (n - right) / n + _Z**2 / 4) / (n + _Z**2)
    return 0.0 if right == 0 else centre - half, 1.0 if right == n else centre + half


def by_question(scores: pd.DataFrame) -> "pd.Series[float]":
    return (scores["outcome"] == "correct").astype(float).groupby(scores["question"]).mean()


def accuracy(scores: pd.DataFrame) -> Estimate:
    means = by_question(scores).to_numpy(dtype=float)
    if not len(means):
        return Estimate(None, None, None, "")
    # Resampling equal values would give an interval of no width.
    if len(means) == len(scores) or np.ptp(means) == 0:
        return Estimate(float(means.mean()), *wilson(float(means.sum()), len(means)), "Wilson")
    return Estimate(float(means.mean()), *_bootstrap(means), "bootstrap over questions")


def compare(scores_a: pd.DataFrame, scores_b: pd.DataFrame, test: str) -> Comparison | None:
    """A against B on the questions that both have a response to; None where there are none."""
    from scipy import stats

    if test not in TESTS:
        raise BenchkitError(f"There is no test “{test}”. Choose from: {', '.join(TESTS)}.")
    all_a, all_b = by_question(scores_a), by_question(scores_b)
    shared = all_a.index.intersection(all_b.index).sort_values()
    if not len(shared):
        return None
    a, b = all_a[shared].to_numpy(dtype=float), all_b[shared].to_numpy(dtype=float)
    gaps, n = np.round(a - b, 12), len(shared)  # rounded, so that 1 - 2/3 ties with 1/3
    only_a, only_b = int((gaps > 0).sum()), int((gaps < 0).sum())
    repeats = len(all_a) < len(scores_a) or len(all_b) < len(scores_b)
    varies = bool(np.ptp(gaps))
    bounds, interval = _newcombe(a, b, paired=test != "chi-square"), "Newcombe"
    if varies and (repeats or test == "wilcoxon"):
        bounds, interval = _bootstrap(gaps), "bootstrap over questions"
    p = 1.0
    if test == "chi-square":
        if repeats:
            raise BenchkitError(
                "Chi-square would count each repeat as a question of its own. Choose another test."
            )
        name, counts = "Pearson's chi-square, unpaired", np.array([a.sum(), b.sum()])
        if 0 < counts.sum() < 2 * n:
            p = stats.chi2_contingency([counts, n - counts], correction=False).pvalue
    elif test == "paired-t" and varies:
        result = stats.ttest_1samp(gaps, 0)
        name, p, interval = "paired t", float(result.pvalue), "t"
        low, high = np.clip(result.confidence_interval(), -1, 1)
        bounds = float(low), float(high)
    elif test == "wilcoxon":
        name, p = "Wilcoxon signed-rank", float(stats.wilcoxon(gaps).pvalue) if gaps.any() else 1.0
    elif test == "paired-t" and not gaps.any():
        name = "paired t"
    elif repeats:  # also where t is undefined, because every question differs by the same amount
        name, p = "sign-flip over questions", _sign_flip(gaps)
    else:
        name = "exact McNemar"
        p = stats.binomtest(only_a, only_a + only_b).pvalue if gaps.any() else 1.0
    return Comparison(
        n=n,
        only_a=only_a,
        only_b=only_b,
        accuracy_a=float(a.mean()),
        accuracy_b=float(b.mean()),
        difference=float(a.sum() - b.sum()) / n,
        ci_low=float(bounds[0]),
        ci_high=float(bounds[1]),
        p=float(p),
        test=name,
        interval=interval,
        left_out=len(all_a) + len(all_b) - 2 * n,
    )


def _newcombe(a: Values, b: Values, paired: bool) -> tuple[float, float]:
    """Newcombe's method 10 (Statistics in Medicine, 1998), which builds on two Wilson intervals."""
    n, share_a, share_b = len(a), float(a.mean()), float(b.mean())
    (low_a, high_a), (low_b, high_b) = wilson(a.sum(), n), wilson(b.sum(), n)
    spread = math.sqrt(a.sum() * (n - a.sum()) * b.sum() * (n - b.sum()))
    excess = n * float((a * b).sum()) - a.sum() * b.sum()
    excess = max(excess - n / 2, 0) if excess > 0 else excess
    phi = excess / spread if paired and spread else 0

    def reach(x: float, y: float) -> float:
        return math.sqrt(max(x * x - 2 * phi * x * y + y * y, 0))

    difference = share_a - share_b
    return (
        difference - reach(share_a - low_a, high_b - share_b),
        difference + reach(high_a - share_a, share_b - low_b),
    )


def _bootstrap(values: Values) -> tuple[float, float]:
    # Scores take few distinct values, so drawing how often each comes up is the same, and quick.
    distinct, counts = np.unique(values, return_counts=True)
    draws = np.random.default_rng(SEED).multinomial(len(values), counts / len(values), RESAMPLES)
    low, high = np.quantile(draws @ distinct / len(values), [0.025, 0.975])
    return float(low), float(high)


def _sign_flip(gaps: Values) -> float:
    sizes, counts = np.unique(np.abs(gaps), return_counts=True)
    positive = np.random.default_rng(SEED).binomial(counts, 0.5, (RESAMPLES, len(counts)))
    as_far = np.abs((2 * positive - counts) @ sizes) >= abs(gaps.sum()) - 1e-6
    return float((as_far.sum() + 1) / (RESAMPLES + 1))
