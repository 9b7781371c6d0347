"""A run's score, corrected for its judge's error by the sample that people marked."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import pandas as pd

from benchkit.core.criteria import Mark
from benchkit.core.text import sentences
from benchkit.stats import judges
from benchkit.store import Database
from benchkit.store.review import marks as stored
from benchkit.tasks.open import caveats, marks
from benchkit.tasks.open.marks import Item, MarkedReply

COLUMNS = ["sampled", "sample_marked", *judges.CorrectedScore._fields]


def of_run(db: Database, replies: Sequence[MarkedReply]) -> dict[str, Any]:
    """Empty where no judge's mark counts. `replies` may be a subgroup's."""
    if not caveats.relied_on(replies):
        return {}
    whole_run = marks.load(db, [replies[0].run]) if stored.sample(db) else []
    ids = {r.response.id for r in marks.sampled(db, whole_run)}
    drawn = [reply for reply in replies if reply.response.id in ids]
    both = ((r.score_by(_judges), r.score_by(lambda item: item.peoples_mark)) for r in drawn)
    sample = [(a, b) for a, b in both if a is not None and b is not None]
    row: dict[str, Any] = {"sampled": len(drawn), "sample_marked": len(sample)}
    if len(sample) < judges.FEWEST_SAMPLED:
        return row
    by_question = defaultdict(list)
    for reply in replies:
        if (score := reply.score_by(_judges)) is not None:
            by_question[reply.question.id].append(score)
    judged = [fmean(scores) for scores in by_question.values()]
    return row | judges.corrected_score(judged, sample, fmean(map(_step, drawn)))._asdict()


def _judges(item: Item) -> Mark | None:
    """A person's mark fills in only where the judge gave none."""
    return item.judges_mark or item.peoples_mark


def _step(reply: MarkedReply) -> float:
    points = [item.criterion.points for item in reply.items if item.criterion.points]
    return fmean(map(abs, points)) / sum(max(each, 0) for each in points)


def note(frame: pd.DataFrame) -> str:
    drawn = frame[frame["sampled"] > 0]
    is_corrected = drawn["corrected"].notna()
    return sentences(
        is_corrected.any()
        and "The corrected score is the judge's own, less its mean error in a random sample that "
        "people marked; its interval includes the uncertainty of that error.",
        (drawn["sample_marked"] < drawn["sampled"]).any()
        and f"Of that sample, people have fully marked {drawn['sample_marked'].sum():,.0f} of "
        f"{drawn['sampled'].sum():,.0f} responses.",
        not is_corrected.all()
        and f"A corrected score needs at least {judges.FEWEST_SAMPLED} of the model's.",
    )
