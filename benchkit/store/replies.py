"""Calls, responses, readings and ratings. Rows are only ever added."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd

from benchkit.core.records import (
    RULES_VERSION,
    Answer,
    Call,
    Purpose,
    Question,
    Rating,
    Reading,
    Reply,
    Response,
    Run,
    now,
)
from benchkit.store.exam import exams
from benchkit.store.file.database import Database
from benchkit.store.variants import changed_questions

Entry = dict[str, list[dict[str, Any]]]  # rows by table, which are saved together or not at all
Asked = tuple[tuple[str, int], ...]  # the id and version of each question of a prompt, in order

LATEST = """
    SELECT r.* FROM responses r ANTI JOIN (
        FROM responses ANTI JOIN withdrawn ON response_id = id WHERE revision > 1
    ) later ON later.run_id = r.run_id AND later.question = r.question AND later.repeat = r.repeat
        AND later.revision > r.revision
    ANTI JOIN withdrawn w ON w.response_id = r.id
"""


def entry(
    calls: Sequence[Call] = (),
    answers: Sequence[Answer] = (),
    reread: Sequence[Answer] = (),
    rated: Sequence[tuple[str, Rating]] = (),
) -> Entry:
    """`reread` are new readings and ratings of stored responses, and `rated` only ratings."""
    read = [*answers, *reread]
    return {
        "calls": [_call_row(call) for call in calls],
        "responses": [vars(answer.response) for answer in answers],
        "readings": [_reading_row(answer) for answer in read],
        "ratings": [
            _row_about(answer.response.id, rating) for answer in read for rating in answer.ratings
        ]
        + [_row_about(id, rating) for id, rating in rated],
    }


def save_entries(db: Database, entries: Sequence[Entry]) -> None:
    with db.transaction():
        for table in ("calls", "responses", "readings", "ratings"):
            db.insert(table, [row for entry in entries for row in entry.get(table, ())])


def save(db: Database, calls: Sequence[Call], answers: Sequence[Answer]) -> None:
    save_entries(db, [entry(calls, answers)])


def reread(db: Database, answers: Sequence[Answer]) -> None:
    save_entries(db, [entry(reread=answers)])


def ratings(db: Database, run: Run, criterion: str) -> dict[str, str]:
    """The latest rating on a criterion, by response."""
    sql = """SELECT id, value FROM ratings JOIN responses ON id = response_id
        WHERE run_id = ? AND criterion = ? ORDER BY number"""
    return {row["id"]: row["value"] for row in db.rows(sql, [run.id, criterion])}


def all_ratings(db: Database, run: Run) -> dict[str, dict[str, str]]:
    """The latest ratings, by response and criterion."""
    sql = """SELECT id, criterion, value FROM ratings JOIN responses ON id = response_id
        WHERE run_id = ? ORDER BY number"""
    rated: dict[str, dict[str, str]] = {}
    for id, criterion, value in db.stream(sql, [run.id]):
        rated.setdefault(id, {})[criterion] = value
    return rated


def rate(db: Database, rated: Mapping[str, Rating]) -> None:
    """Store ratings, which are given by response id."""
    db.insert("ratings", [_row_about(id, rating) for id, rating in rated.items()])


def calls(db: Database, run: Run) -> list[Call]:
    return _calls(db, "run_id = ?", [run.id])


def unused_calls(db: Database, run: Run) -> list[Call]:
    """Tries at questions that have no response, as a stop between two tries leaves them."""
    return _calls(
        db,
        f"""run_id = $1 AND purpose IN ('answer', 'second_try', 'tool_turn')
        AND (question, repeat) NOT IN (
            SELECT (question, repeat) FROM ({LATEST}) WHERE run_id = $1)""",
        [run.id],
    )


def captions_of(db: Database, runs: Sequence[Run]) -> list[Call]:
    return _calls(
        db,
        """purpose = 'caption' AND (list_contains($1::TEXT[], run_id) OR id IN (
            SELECT unnest(calls) FROM responses WHERE list_contains($1::TEXT[], run_id)))""",
        [[run.id for run in runs]],
    )


def calls_by_id(db: Database, ids: Sequence[str]) -> list[Call]:
    return _calls(db, "id IN (SELECT unnest(?::TEXT[]))", [list(ids)])


def _calls(db: Database, where: str, parameters: Sequence[Any]) -> list[Call]:
    calls = []
    for row in db.rows(f"FROM calls WHERE {where} ORDER BY rowid", parameters):
        reply = Reply(**{name: row.pop(name) for name in Reply.__dataclass_fields__})
        calls.append(Call(reply=reply, **row | {"quirks": json.loads(row["quirks"])}))
    return calls


def rule_on_caption(db: Database, call_id: str, usable: bool, ruled_by: str) -> None:
    row = {"call_id": call_id, "usable": usable, "ruled_by": ruled_by, "created_at": now()}
    db.insert("caption_rulings", [row])


def caption_rulings(db: Database) -> dict[str, tuple[bool, str]]:
    """The latest ruling on each call, and who made it."""
    rows = db.rows("FROM caption_rulings ORDER BY number")
    return {row["call_id"]: (row["usable"], row["ruled_by"]) for row in rows}


def responses_using(db: Database, call_id: str) -> list[Response]:
    """The responses, withdrawn or not, of which a call is part."""
    rows = db.rows("FROM responses WHERE list_contains(calls, ?)", [call_id])
    return [_response(row) for row in rows]


def asked_together(db: Database, run: Run) -> list[Asked]:
    """The questions of each prompt that held several."""
    sql = """SELECT list((question, version) ORDER BY rowid) FROM responses
        WHERE run_id = ? AND revision = 1 AND len(calls) > 0
        GROUP BY calls[1] ORDER BY min(rowid)"""
    return [tuple(asked) for (asked,) in db.stream(sql, [run.id])]


def withdraw(db: Database, responses: Mapping[str, bool]) -> None:
    """Take responses out of the results (True) or put them back (False), by id."""
    db.write("DELETE FROM withdrawn WHERE list_contains(?::TEXT[], response_id)", [list(responses)])
    db.insert("withdrawn", [{"response_id": id} for id, out in responses.items() if out])


def withdrawn_revisions(db: Database, run: Run) -> dict[tuple[str, int], int]:
    sql = """SELECT question, repeat, max(revision) FROM responses
        JOIN withdrawn ON response_id = id WHERE run_id = ? GROUP BY ALL"""
    return {(question, repeat): last for question, repeat, last in db.stream(sql, [run.id])}


def responses(db: Database, run: Run) -> list[Response]:
    rows = db.rows(f"FROM ({LATEST}) WHERE run_id = ? ORDER BY created_at", [run.id])
    return [_response(row) for row in rows]


def ids_of(db: Database, run: Run, among: Collection[str] | None = None) -> list[str]:
    sql = f"SELECT id FROM ({LATEST}) WHERE run_id = ? ORDER BY question, repeat"
    wanted = None if among is None else set(among)
    return [id for (id,) in db.stream(sql, [run.id]) if wanted is None or id in wanted]


def all_revisions(db: Database, run: Run) -> list[Response]:
    """With the responses that have been replaced or withdrawn; the oldest first."""
    rows = db.rows("FROM responses WHERE run_id = ? ORDER BY revision", [run.id])
    return [_response(row) for row in rows]


def by_id(db: Database, ids: Sequence[str]) -> dict[str, tuple[Response, Question]]:
    """Each response, with its question in the wording that the model saw."""
    sql = """SELECT dataset, r.* FROM responses r JOIN runs ON runs.id = run_id
        WHERE r.rowid IN (SELECT rowid FROM responses SEMI JOIN wanted USING (id))"""
    rows = db.rows(sql, wanted=[{"id": id} for id in ids]) if ids else []
    asked = [(row.pop("dataset"), row["question"], row["version"]) for row in rows]
    questions = exams.as_answered(db, asked)
    stored = changed_questions.by_id(db, [row["change_id"] for row in rows if row["change_id"]])
    return {
        row["id"]: (
            _response(row),
            stored[row["change_id"]].over(questions[q]) if row["change_id"] else questions[q],
        )
        for row, q in zip(rows, asked, strict=True)
    }


def calls_for(db: Database, purpose: Purpose, run_ids: Sequence[str]) -> list[Call]:
    return _calls(db, "purpose = ? AND list_contains(?::TEXT[], run_id)", [purpose, list(run_ids)])


def rated(db: Database, run_ids: Sequence[str], criteria: str) -> pd.DataFrame:
    """The latest of each rating whose criterion starts so."""
    return db.arrow_frame(
        f"""SELECT name AS run, question, repeat, criterion, arg_max(value, number) AS value,
            arg_max(rated_by, number) AS rated_by
        FROM ratings JOIN ({LATEST}) r ON r.id = response_id JOIN runs ON runs.id = run_id
        WHERE list_contains(?::TEXT[], run_id) AND starts_with(criterion, ?)
        GROUP BY ALL ORDER BY ALL""",
        [list(run_ids), criteria],
    )


def fingerprints(db: Database, purpose: Purpose) -> set[str]:
    sql = "SELECT fingerprint FROM calls WHERE purpose = ?"
    return {fingerprint for (fingerprint,) in db.stream(sql, [purpose])}


def _response(row: dict[str, Any]) -> Response:
    row |= {name: tuple(row[name]) for name in ("option_order", "calls")}
    return Response(**row)


def _call_row(call: Call) -> dict[str, Any]:
    row = vars(call) | vars(call.reply) | {"quirks": json.dumps(call.quirks, sort_keys=True)}
    del row["reply"]
    return row


def _reading_row(answer: Answer) -> dict[str, Any]:
    is_by_rules = answer.reading.read_by in ("rules", "structured")
    version = answer.reading.rules_version or (RULES_VERSION if is_by_rules else None)
    return _row_about(answer.response.id, answer.reading) | {"rules_version": version}


def _row_about(response_id: str, record: Reading | Rating) -> dict[str, Any]:
    return vars(record) | {"response_id": response_id, "created_at": now()}
