"""The replies of a dataset's runs, counted by question and run."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Tallies(NamedTuple):
    """Each is questions by runs."""

    n: pd.DataFrame
    missing: pd.DataFrame  # still to come, and not in n
    counted: pd.DataFrame  # those of n that the mean is over
    total: pd.DataFrame  # of their scores; a correct reply has 1
    lowest: pd.DataFrame  # what the total over n may come to, once none waits
    highest: pd.DataFrame


def tally(
    scores: pd.DataFrame, missing: pd.DataFrame, known: pd.Index, runs: Sequence[str]
) -> Tallies:
    """`known` are the questions that come first, whether or not they have a reply."""
    ids = known.union(pd.Index(scores["question"].unique()), sort=False)
    shape, names = (len(ids), len(runs)), pd.Index(runs)

    def cells(frame: pd.DataFrame) -> Any:
        (rows, questions), (columns, named) = (pd.factorize(frame[c]) for c in ("question", "run"))
        return ids.get_indexer(questions)[rows] * shape[1] + names.get_indexer(named)[columns]

    def add_up(at: Any, weights: Any = None) -> pd.DataFrame:
        counts = np.bincount(at, weights, shape[0] * shape[1]).reshape(shape)
        return pd.DataFrame(counts, ids, names)

    at, to_come = cells(scores), add_up(cells(missing), missing["missing"])
    is_correct, is_pending = ((scores["outcome"] == o).to_numpy() for o in ("correct", "pending"))
    asked = add_up(at)
    if "lowest" not in scores:
        correct = add_up(at, is_correct)
        return Tallies(asked, to_come, asked, correct, correct, correct + add_up(at, is_pending))
    # An open answer that waits for its marks is never taken for a zero.
    low, high = (scores[end].to_numpy(dtype=float) for end in ("lowest", "highest"))
    is_open = ~np.isnan(low)
    is_counted, low = ~(is_open & is_pending), np.where(is_open, low, is_correct)
    high = np.where(is_open, high, is_correct | is_pending)
    sums = (add_up(at, weights) for weights in (is_counted, low * is_counted, low, high))
    return Tallies(asked, to_come, *sums)
