"""Calls, responses, readings and ratings. Rows are only ever added."""

from collections.abc import Sequence
from typing import Any

from benchkit.store.database import Database
from benchkit.types import Answer, Call, Purpose, Reading, Reply, Response, Run, now

LATEST = """
    SELECT r.* FROM responses r ANTI JOIN (FROM responses WHERE revision > 1) later
    ON later.run_id = r.run_id AND later.question = r.question AND later.repeat = r.repeat
        AND later.revision > r.revision
"""


def save(db: Database, calls: Sequence[Call], answers: Sequence[Answer]) -> None:
    with db.transaction():
        db.insert("calls", [_call_row(call) for call in calls])
        db.insert("responses", [vars(answer.response) for answer in answers])
        reread(db, answers)


def reread(db: Database, answers: Sequence[Answer]) -> None:
    """Add the readings and ratings of responses that are stored."""
    rated = [
        vars(rating) | {"response_id": answer.response.id, "created_at": now()}
        for answer in answers
        for rating in answer.ratings
    ]
    with db.transaction():
        db.insert("readings", [_reading_row(a.response.id, a.reading) for a in answers])
        db.insert("ratings", rated)


def ratings(db: Database, run: Run, criterion: str) -> dict[str, str]:
    """The latest, by response."""
    sql = """SELECT id, value FROM ratings JOIN responses ON id = response_id
        WHERE run_id = ? AND criterion = ? ORDER BY number"""
    return {row["id"]: row["value"] for row in db.rows(sql, [run.id, criterion])}


def calls(db: Database, run: Run, purpose: Purpose) -> list[Call]:
    rows = db.rows("FROM calls WHERE run_id = ? AND purpose = ? ORDER BY rowid", [run.id, purpose])
    replies = [
        Reply(**{name: row.pop(name) for name in Reply.__dataclass_fields__}) for row in rows
    ]
    return [Call(reply=reply, **row) for row, reply in zip(rows, replies, strict=True)]


def responses(db: Database, run: Run) -> list[Response]:
    rows = db.rows(f"FROM ({LATEST}) WHERE run_id = ? ORDER BY created_at", [run.id])
    return [_response(row) for row in rows]


def response(db: Database, id: str) -> tuple[str, Response] | None:
    """A response, after the name of its dataset."""
    sql = "SELECT dataset, r.* FROM responses r JOIN runs ON runs.id = run_id WHERE r.id = ?"
    rows = db.rows(sql, [id])
    return (rows[0].pop("dataset"), _response(rows[0])) if rows else None


def _response(row: dict[str, Any]) -> Response:
    row |= {name: tuple(row[name]) for name in ("option_order", "calls")}
    return Response(**row)


def _call_row(call: Call) -> dict[str, Any]:
    row = vars(call) | vars(call.reply)
    del row["reply"]
    return row


def _reading_row(response_id: str, reading: Reading) -> dict[str, Any]:
    return vars(reading) | {"response_id": response_id, "created_at": now()}
