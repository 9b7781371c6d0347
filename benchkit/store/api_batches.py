"""The batches that a service's Batch API has of this study, and the requests in them."""

import json
from collections.abc import Collection, Sequence

from benchkit.core.records import ApiBatch, Attempt, Run
from benchkit.store.file.database import Database

OF_A_JUDGE = "judge "  # and its model: what a judge's batch has in place of a run's id
_PART = 1000  # rows at a time, so that memory stays flat


def add(db: Database, batch: ApiBatch, attempts: Sequence[Attempt]) -> None:
    with db.transaction():
        db.insert("api_batches", [vars(batch)])
        for start in range(0, len(attempts), _PART):
            rows = [
                {"id": a.id, "fingerprint": a.fingerprint, "attempt": json.dumps(vars(a))}
                for a in attempts[start : start + _PART]
            ]
            db.insert("api_batch_lines", [row | {"batch_id": batch.id} for row in rows])


def note_ids(db: Database, batch: ApiBatch) -> None:
    sql = "UPDATE api_batches SET file_id = ?, remote_id = ? WHERE id = ?"
    db.write(sql, [batch.file_id, batch.remote_id, batch.id])


def all_batches(db: Database) -> list[ApiBatch]:
    return [ApiBatch(**row) for row in db.rows("FROM api_batches ORDER BY created_at, id")]


def of_run(db: Database, run: Run) -> list[ApiBatch]:
    return [batch for batch in all_batches(db) if batch.run_id == run.id]


def awaited(db: Database) -> dict[str, int]:
    """How many results are still to be collected, by batch. One with none is left out."""
    return dict(db.stream("SELECT batch_id, count(*) FROM api_batch_lines GROUP BY batch_id"))


def awaited_by_run(db: Database) -> dict[str, int]:
    """The same by run, with 0 where only the service's copies are still to be deleted."""
    sql = """SELECT run_id, count(line.id) FROM api_batches batch
        LEFT JOIN api_batch_lines line ON batch_id = batch.id GROUP BY run_id"""
    return dict(db.stream(sql))


def line_ids(db: Database, batch: ApiBatch) -> list[str]:
    sql = "SELECT id FROM api_batch_lines WHERE batch_id = ? ORDER BY rowid"
    return [id for (id,) in db.stream(sql, [batch.id])]


def attempts(db: Database, ids: Collection[str]) -> list[Attempt]:
    sql = (
        "SELECT attempt FROM api_batch_lines WHERE id IN (SELECT unnest(?::TEXT[])) ORDER BY rowid"
    )
    return [Attempt(**json.loads(text)) for (text,) in db.stream(sql, [list(ids)])]


def fingerprints(db: Database, run: Run) -> set[str]:
    sql = """SELECT fingerprint FROM api_batch_lines
        WHERE batch_id IN (SELECT id FROM api_batches WHERE run_id = ?)"""
    return {fingerprint for (fingerprint,) in db.stream(sql, [run.id])}


def remove_lines(db: Database, ids: Collection[str]) -> None:
    db.write("DELETE FROM api_batch_lines WHERE id IN (SELECT unnest(?::TEXT[]))", [list(ids)])


def remove(db: Database, batch: ApiBatch) -> None:
    with db.transaction():
        db.write("DELETE FROM api_batch_lines WHERE batch_id = ?", [batch.id])
        db.write("DELETE FROM api_batches WHERE id = ?", [batch.id])
