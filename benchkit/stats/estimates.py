"""One run's accuracy. With repeats, the question is the unit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

RESAMPLES = 10_000
SEED = 0
Z = NormalDist().inv_cdf(0.975)

Values = NDArray[np.floating]


class Scored(NamedTuple):
    """The share of its replies that were right, for each question; NaN where it was not asked."""

    means: "pd.Series[float]"
    repeated: bool  # or graded: either way, a question's value need not be 0 or 1


@dataclass(frozen=True)
class AccuracyEstimate:
    accuracy: float | None
    ci_low: float | None
    ci_high: float | None
    interval: str


def by_question(scores: pd.DataFrame) -> Scored:
    """The scores by question, from a row for each response, with `question` and `outcome`."""
    means = (scores["outcome"] == "correct").astype(float).groupby(scores["question"]).mean()
    return Scored(means, len(means) < len(scores))


def wilson(right: float, n: float) -> tuple[float, float]:
    centre = (right + Z**2 / 2) / (n + Z**2)
    half_width = Z * math.sqrt(right * (n - right) / n + Z**2 / 4) / (n + Z**2)
    return 0.0 if right == 0 else centre - half_width, 1.0 if right == n else centre + half_width


def accuracy(scored: Scored, normal: bool = False) -> AccuracyEstimate:
    means = scored.means.to_numpy(dtype=float)
    means = means[~np.isnan(means)]
    if not len(means):
        return AccuracyEstimate(None, None, None, "")
    mean = max(float(means.mean()), 0.0)  # a harmful open answer scores below 0
    if normal:
        half_width = Z * float(means.std()) / math.sqrt(len(means))
        return AccuracyEstimate(
            mean, max(mean - half_width, 0), min(mean + half_width, 1), "normal approximation"
        )
    # Resampling equal values would give an interval of no width.
    if not scored.repeated or np.ptp(means) == 0:
        return AccuracyEstimate(mean, *wilson(max(float(means.sum()), 0), len(means)), "Wilson")
    low, high = bootstrap(means)
    return AccuracyEstimate(mean, max(low, 0), max(high, 0), "bootstrap over questions")


def resampled_means(values: Values) -> Values:
    # Scores take few distinct values, so drawing how often each comes up is the same, and quick.
    distinct, counts = np.unique(values, return_counts=True)
    means: Values = resampled_counts(counts) @ distinct / len(values)
    return means


def resampled_counts(counts: NDArray[Any]) -> NDArray[np.int64]:
    total = int(counts.sum())
    return np.random.default_rng(SEED).multinomial(total, counts / total, RESAMPLES)


def bootstrap(values: Values) -> tuple[float, float]:
    low, high = np.quantile(resampled_means(values), [0.025, 0.975])
    return float(low), float(high)


def calibration(stated: "pd.Series[float]", right: "pd.Series[bool]") -> tuple[float, float | None]:
    """The expected calibration error, and the area under the ROC curve. `stated` is from 0 to 1."""
    error = float((right.groupby(stated).transform("mean") - stated).abs().mean())
    hits, misses = int(right.sum()), int((~right).sum())
    if not hits or not misses:
        return error, None
    return error, float((stated.rank()[right].sum() - hits * (hits + 1) / 2) / (hits * misses))


def over_runs(accuracies: Sequence[float]) -> tuple[float, float, float]:
    """The mean of repeated runs and its t interval, which ignores the sampling of questions."""
    from scipy import stats

    mean = float(np.mean(accuracies))
    half_width = float(stats.t.ppf(0.975, len(accuracies) - 1) * stats.sem(accuracies))
    return mean, max(mean - half_width, 0), min(mean + half_width, 1)
