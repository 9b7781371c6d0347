"""What physicians said of changed questions. One who finds a question unfair leaves it out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from benchkit.core.records import new_id, now
from benchkit.store.file.database import Database

# Each person's last word on each. A packet may come back late, so that is by when it was given.
_IN_FORCE = """
    SELECT c.*, coalesce(person.id, '') AS person, coalesce(person.name, '') AS reviewer
    FROM variant_checks c LEFT JOIN reviewers record ON record.id = reviewer_id
    LEFT JOIN reviewers person ON person.id = coalesce(record.merged_into, record.id)
    WHERE is_fair NOT NULL AND c.id NOT IN (SELECT undoes FROM variant_checks)
    QUALIFY row_number() OVER (
        PARTITION BY change_id, person.id ORDER BY created_at DESC, number DESC
    ) = 1
"""
# A design file's word holds until somebody in this study has looked.
_DECIDING = f"""FROM ({_IN_FORCE})
    QUALIFY person <> '' OR count(*) OVER (PARTITION BY change_id) = 1"""
LEFT_OUT = f"SELECT change_id FROM ({_DECIDING}) WHERE NOT is_fair"


@dataclass(frozen=True)
class VariantCheck:
    change_id: str
    reviewer_id: str | None  # None for a design file
    is_fair: bool | None  # None only notes or undoes
    note: str = ""
    undoes: str = ""
    id: str = field(default_factory=new_id)
    created_at: datetime = field(default_factory=now)


class Said(NamedTuple):
    id: str
    change_id: str
    question: str
    person: str  # this and the next are empty for a design file
    reviewer: str
    is_fair: bool
    note: str


def add(db: Database, checks: Sequence[VariantCheck]) -> list[VariantCheck]:
    """Returns those that the study did not have."""
    with db.transaction():
        stored = {id for (id,) in db.stream("SELECT id FROM variant_checks")}
        new = list({each.id: each for each in checks if each.id not in stored}.values())
        db.insert("variant_checks", [vars(each) for each in new])
    return new


def in_force(db: Database, dataset: str, variant: str) -> list[Said]:
    """The oldest first."""
    sql = f"""SELECT c.id, change_id, question, person, reviewer, is_fair, note FROM ({_DECIDING}) c
        JOIN (
            SELECT DISTINCT id, question FROM changed_questions WHERE dataset = ? AND variant = ?
        ) q ON q.id = change_id ORDER BY created_at, number"""
    return [Said(*row) for row in db.stream(sql, [dataset, variant])]


def left_out(db: Database) -> set[str]:
    return {id for (id,) in db.stream(LEFT_OUT)}


def withdrawn(db: Database) -> list[str]:
    """The checks that were taken back, which a browser may still have on its shelf."""
    return [id for (id,) in db.stream("SELECT undoes FROM variant_checks WHERE undoes <> ''")]


def count(db: Database, dataset: str) -> int:
    sql = f"""SELECT count(*) FROM ({_IN_FORCE}) WHERE person <> ''
        AND change_id IN (SELECT id FROM changed_questions WHERE dataset = ?)"""
    ((number,),) = db.stream(sql, [dataset])
    return int(number)
