"""The records of the people who label replies."""

from benchkit.core.records import Reviewer
from benchkit.store.file.database import Database
from benchkit.store.review.label_order import LABELS, REVIEWERS_NEEDED


def records(db: Database) -> list[Reviewer]:
    """Every reviewer's record, including those that have been merged into another."""
    rows = db.stream(
        "SELECT name, other_names, merged_into, id FROM reviewers ORDER BY lower(name), id"
    )
    return [Reviewer(name, tuple(others), into, id) for name, others, into, id in rows]


def needed(db: Database) -> int:
    """How many label each waiting reply."""
    return int(db.rows(f"SELECT {REVIEWERS_NEEDED} AS number")[0]["number"])


def save(db: Database, reviewer: Reviewer) -> None:
    with db.transaction():
        db.write("DELETE FROM reviewers WHERE id = ?", [reviewer.id])
        db.write(
            "INSERT INTO reviewers VALUES (?, ?, ?, ?)",
            [reviewer.id, reviewer.name, list(reviewer.other_names), reviewer.merged_into],
        )


def delete(db: Database, reviewer: Reviewer) -> None:
    db.write("DELETE FROM reviewers WHERE id = ?", [reviewer.id])


def label_counts(db: Database) -> dict[str, int]:
    """By each person's id, the number of replies and changed questions that they labelled."""
    sql = f"""{LABELS} SELECT person, count(DISTINCT response_id) FROM (
        SELECT person, response_id FROM given UNION ALL
        SELECT coalesce(merged_into, r.id), change_id
        FROM variant_checks JOIN reviewers r ON r.id = reviewer_id
    ) GROUP BY person"""
    return dict(db.stream(sql))


def labelled_by_both(db: Database, one: Reviewer, other: Reviewer) -> int:
    ((number,),) = db.stream(
        f"""{LABELS} SELECT count(*) FROM (
            SELECT response_id FROM given WHERE person = ?
            INTERSECT SELECT response_id FROM given WHERE person = ?
        )""",
        [one.id, other.id],
    )
    return int(number)
