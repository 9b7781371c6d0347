"""Intervals and tests. All of it is pure, and whatever is random is seeded."""

from benchkit.stats.agreement import Agreement, cohen, fleiss, stuart_maxwell
from benchkit.stats.comparing import (
    TESTS,
    Comparison,
    against_chance,
    cochran_q,
    compare,
    compare_groups,
    detectable,
    holm,
    holm_by_key,
    p_value,
    questions_for_margin,
    relative,
    smallest_margin,
)
from benchkit.stats.estimates import (
    AccuracyEstimate,
    Scored,
    accuracy,
    by_question,
    calibration,
    over_runs,
    wilson,
)

__all__ = [
    "TESTS",
    "AccuracyEstimate",
    "Agreement",
    "Comparison",
    "Scored",
    "accuracy",
    "against_chance",
    "by_question",
    "calibration",
    "cochran_q",
    "cohen",
    "compare",
    "compare_groups",
    "detectable",
    "fleiss",
    "holm",
    "holm_by_key",
    "over_runs",
    "p_value",
    "questions_for_margin",
    "relative",
    "smallest_margin",
    "stuart_maxwell",
    "wilson",
]
