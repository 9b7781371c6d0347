"""The coverage of a score corrected for its judge: python benchmarks/judges.py [STUDIES]

Each simulated study draws its questions afresh. A question has 3 to 10 criteria of 1 to 10 points,
and one in five of them, never the first, is harmful. Replies differ in quality by an SD of 1.2 on
the logit scale. People mark the truth. The judge's errors go together within a reply, and are
commonest in the worst replies.
"""

import sys
from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from intervals import coverage, holds
from scipy.special import expit, logit

from benchkit import stats
from benchkit.stats.estimates import Values
from benchkit.stats.judges import corrected_score

MOST_CRITERIA = 10
# The chance that it says "met" of what is not, and "not met" of what is.
JUDGES = {
    "nearly right": (0.02, 0.01),
    "lenient": (0.35, 0.03),
    "harsh": (0.03, 0.30),
    "coin": (0.5, 0.5),
}


def draw(
    rng: np.random.Generator, questions: int, judge: str, criteria: str
) -> tuple[Values, Values, Values]:
    """For each reply: the people's score, the judge's, and what one mark moves a score by."""
    shape = questions, MOST_CRITERIA
    counts = rng.integers(3, MOST_CRITERIA + 1, (questions, 1)) if criteria != "one" else 1
    points = rng.integers(1, 11, shape) * (np.arange(MOST_CRITERIA) < counts)
    points[:, 1:] *= np.where(rng.random((questions, MOST_CRITERIA - 1)) < 0.2, -1, 1)
    quality = rng.normal(0, 1.2, (questions, 1))
    is_met = rng.random(shape) < expit(np.where(points > 0, 0.5 + quality, -1.5 - quality))
    confusion = rng.normal(0, 0.8, (questions, 1)) - 0.3 * quality
    false_yes, false_no = (expit(logit(chance) + confusion) for chance in JUDGES[judge])
    says_met = is_met ^ (rng.random(shape) < np.where(is_met, false_no, false_yes))
    possible = points.clip(0).sum(axis=1)
    step = np.abs(points).sum(axis=1) / (points != 0).sum(axis=1) / possible
    by_people, by_judge = ((points * marks).sum(axis=1) / possible for marks in (is_met, says_met))
    return by_people, by_judge, step


def study(
    questions: int, sampled: int, judge: str, criteria: str, truth: float, rng: np.random.Generator
) -> Iterator[tuple[str, bool | None]]:
    by_people, by_judge, steps = draw(rng, questions, judge, criteria)
    sample = list(zip(by_judge[:sampled], by_people[:sampled], strict=True))
    fixed = corrected_score(list(by_judge), sample, float(steps[:sampled].mean()))
    yield f"{sampled} marked", fixed.corrected_low <= truth <= fixed.corrected_high


def uncorrected(
    questions: int, judge: str, criteria: str, truth: float, rng: np.random.Generator
) -> Iterator[tuple[str, bool | None]]:
    by_judge = draw(rng, questions, judge, criteria)[1]
    plain = stats.accuracy(stats.Scored(pd.Series(by_judge), True))
    yield "uncorrected", holds(plain.ci_low, plain.ci_high, truth)


def main(studies: int = 2000) -> None:
    print(f"Coverage in %, of {studies:,} studies each (±{196 * (0.0475 / studies) ** 0.5:.1f})\n")
    rows = []
    for criteria, judge, questions in product(("3–10", "one"), JUDGES, (100, 500)):
        by_people, by_judge, _ = draw(np.random.default_rng(1), 400_000, judge, criteria)
        truth = float(by_people.mean())
        row = {"criteria": criteria, "judge": judge, "questions": questions}
        row["bias, points"] = f"{100 * (by_judge.mean() - truth):+.1f}"
        row |= coverage(partial(uncorrected, questions, judge, criteria, truth), studies // 10)
        for sampled in (10, 30, 80):
            row |= coverage(partial(study, questions, sampled, judge, criteria, truth), studies)
        rows.append(row)
    print(pd.DataFrame(rows).to_string(index=False))
    print("\nThe uncorrected score, whose interval is a bootstrap, has a tenth as many studies.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
