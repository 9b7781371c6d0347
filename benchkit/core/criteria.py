"""What an open answer is scored by. A question holds it among its checks."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from benchkit.core.records import Check

KIND = "open"  # of task; and the name of the variant that asks a question without its options
# A label holds a mark by its number here, from 1, so the order never changes.
Mark = Literal["met", "not met", "contradicted"]
MARKS: tuple[Mark, ...] = get_args(Mark)
PREFIX = "criterion\n"  # of the name under which a label holds a mark; no rubric's has it


class Criterion(NamedTuple):
    text: str
    points: float = 1  # negative for what does harm
    tags: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        """Marks belong to the words, so new points or tags need no new marks."""
        return hashlib.sha256(self.text.encode()).hexdigest()[:16]


def as_checks(criteria: Iterable[Criterion], reference: str) -> tuple[Check, ...]:
    own = [Check("criterion", (c.text, repr(float(c.points)), *c.tags)) for c in criteria]
    return (*own, *([Check("reference", (reference,))] if reference else []))


def listed(checks: Sequence[Check]) -> list[Criterion]:
    return [
        Criterion(values[0], float(values[1]), tuple(values[2:]))
        for kind, values in checks
        if kind == "criterion"
    ]


def reference(checks: Sequence[Check]) -> str:
    return next((values[0] for kind, values in checks if kind == "reference"), "")


def scored_by(checks: Sequence[Check]) -> list[Criterion]:
    """Without criteria, the reference is the one criterion."""
    if (own := listed(checks)) or not (answer := reference(checks)):
        return own
    return [Criterion(f"Gives this as its answer, in any words: {answer}")]


def in_words(criterion: Criterion) -> str:
    return (
        f"[{criterion.points:+g}] {criterion.text}" if criterion.points else f"[0] {criterion.text}"
    )


def problem_with(criteria: Sequence[Criterion], reference: str) -> tuple[str, str] | None:
    """The cause and the fix, where no score could come of these."""
    if not criteria and not reference:
        return "It has neither a criterion nor a reference answer.", "Give one of the two."
    if criteria and not any(each.points > 0 for each in criteria):
        return "None of its criteria has positive points, so it has no score.", "Give one some."
    return None
