"""Replies that a person confirmed as unusable all at once, from a sample of them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from benchkit.core.records import Label, Reviewer, new_id
from benchkit.store.file.database import Database
from benchkit.store.outcomes import OUTCOMES
from benchkit.store.review.label_order import LABELS


class Candidate(NamedTuple):
    """A card that waits and has no label."""

    card: str
    response_id: str
    replies: int


class Group(NamedTuple):
    id: str
    reviewer: str
    replies: int
    sample: int  # in cards


def candidates(db: Database) -> list[Candidate]:
    sql = f"""{OUTCOMES} SELECT coalesce(card, id), arg_min(id, coalesce(number, 0)), count(*)
        FROM outcomes LEFT JOIN card_replies c ON c.response_id = id
        WHERE outcome = 'pending' AND flag NOT IN ('no_row', 'two_rows')
            AND id NOT IN (SELECT response_id FROM people)
        GROUP BY ALL ORDER BY ALL"""
    return [Candidate(*row) for row in db.stream(sql)]


def add(
    db: Database, reviewer: Reviewer, ids: Sequence[str], sample: Sequence[str], seed: int
) -> None:
    """`ids` hold one reply of each card."""
    group = {"id": new_id(), "cards": len(ids), "sample": list(sample), "seed": seed}
    labels = [Label(id, reviewer.name, "unusable") for id in ids]
    with db.transaction():
        db.insert("label_groups", [group])
        db.insert("labels", [_row(label, reviewer.id, group["id"]) for label in labels])


def undo(db: Database, reviewer: Reviewer, group_id: str) -> None:
    sql = """SELECT id, response_id FROM labels
        WHERE group_id = ? AND undoes = '' AND id NOT IN (SELECT undoes FROM labels)"""
    with db.transaction():
        labels = [
            Label(response_id, reviewer.name, None, undoes=id)
            for id, response_id in db.stream(sql, [group_id])
        ]
        db.insert("labels", [_row(label, reviewer.id, group_id) for label in labels])


def _row(label: Label, reviewer_id: str, group_id: object) -> Mapping[str, Any]:
    # `Label` does not know this mode, so that no file of labels can claim it.
    own = {"mode": "group", "ratings": "{}", "reviewer_id": reviewer_id, "group_id": group_id}
    return vars(label) | own


def in_force(db: Database) -> list[Group]:
    """The groups that have not been undone, the oldest first."""
    sql = f"""{LABELS} SELECT g.id, any_value(reviewer), count(*), any_value(len(sample))
        FROM given JOIN label_groups g ON g.id = group_id WHERE undone_at IS NULL
        GROUP BY g.id ORDER BY min(turn)"""
    return [Group(*row) for row in db.stream(sql)]


def settled(db: Database, run_ids: Sequence[str]) -> pd.DataFrame:
    """Each reply that such a group decides, with the group's cards, sample and seed."""
    if not db.has_rows("label_groups"):
        return pd.DataFrame(
            columns=["run", "question", "repeat", "group_id", "cards", "sample", "seed"]
        )
    return db.frame(
        f"""{OUTCOMES} SELECT run, question, repeat, group_id, cards, len(sample) AS sample, seed
        FROM deciding_votes JOIN (SELECT id, group_id FROM labels) USING (id)
        JOIN label_groups g ON g.id = group_id JOIN outcomes o ON o.id = response_id
        WHERE list_contains(?::TEXT[], run_id) ORDER BY turn""",
        [list(run_ids)],
    )
