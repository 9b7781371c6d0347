"""Runs, what each is meant to ask, and how far it has come."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import datetime
from typing import Any, NamedTuple

import pandas as pd

from benchkit.core.errors import BenchkitError
from benchkit.core.records import Model, Run, now
from benchkit.core.settings import Reference, Settings, Slot
from benchkit.core.text import group_key
from benchkit.store import run_names
from benchkit.store.exam.exams import CURRENT, PARTICIPANTS
from benchkit.store.file.database import Database
from benchkit.store.replies import LATEST
from benchkit.store.usage import OWN_CALLS

# A question that has left the exam can no longer be asked, so it is not missing.
_MISSING = f"""
    SELECT p.*, c.position FROM planned p
    JOIN runs ON runs.id = p.run_id
    JOIN ({CURRENT}) c ON c.dataset = runs.dataset AND c.id = p.question
    ANTI JOIN ({LATEST}) r ON (r.run_id, r.question, r.repeat) = (p.run_id, p.question, p.repeat)
"""


def all_runs(db: Database) -> list[Run]:
    return [_run(row) for row in db.rows("FROM runs ORDER BY created_at, rowid")]


def ever_named(db: Database, name: str) -> list[Run]:
    """The run that has this name, and then those that had it, the latest first."""
    by_id = {run.id: run for run in all_runs(db)}
    ids = [run.id for run in by_id.values() if run.name == name]
    ids += [each.run_id for each in run_names.former(db)[::-1] if each.name == name]
    return [by_id[id] for id in dict.fromkeys(ids) if id in by_id]


def named(db: Database, name: str) -> Run:
    """The run that has this name, or else had it last."""
    if not (known := ever_named(db, name)):
        names = ", ".join(f"“{run.name}”" for run in all_runs(db))
        fix = f"It has: {names}." if names else "Run a model first."
        raise BenchkitError(f"The study has no run named “{name}”. {fix}")
    return known[0]


def present_name(db: Database, name: str) -> str:
    """Of the run that has or had this name. The empty name stays empty."""
    return name and named(db, name).name


def free_name(db: Database, name: str, reserved: Iterable[str] = ()) -> str:
    taken, groups = {*reserved, *(run.name for run in all_runs(db))}, group_keys(db)
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + len(groups) + 3))
    return next(
        each for each in (name, *numbered) if not (each in taken or group_key(each) in groups)
    )


def unused_name(db: Database, name: str) -> str:
    """For a run that the user has not named: a name that does not stand for a renamed one."""
    return free_name(db, name, (each.name for each in run_names.former(db)))


def group_keys(db: Database) -> set[str]:
    """Of the groups of participants, whose names no run may have: a plan names both alike."""
    sql = f"SELECT group_name FROM ({PARTICIPANTS}) WHERE merged_into IS NULL AND NOT is_removed"
    return {group_key(name) for (name,) in db.stream(sql)}


def add(db: Database, run: Run) -> None:
    row = vars(run) | {
        "provider": run.model.provider,
        "model": run.model.name,
        "base_url": run.model.base_url,
        "settings": json.dumps(asdict(run.settings)) if run.settings else None,
    }
    with db.transaction():
        run_names.take(db, run.name, run)
        db.insert("runs", [row])


def rename(db: Database, names: Mapping[Run, str]) -> None:
    """The model of an imported run takes the name too, unless that run is a variant."""
    with db.transaction():
        for run in names:  # names are unique, so in a swap both must be free first
            run_names.give_up(db, run)
            db.write("UPDATE runs SET name = id WHERE id = ?", [run.id])
        for run, name in names.items():
            run_names.take(db, name, run)
            model = name if run.origin == "imported" and not run.variant else run.model.name
            db.write("UPDATE runs SET name = ?, model = ? WHERE id = ?", [name, model, run.id])


def plan(db: Database, run: Run, slots: Iterable[Slot]) -> None:
    with db.transaction():
        known = _slots(db, "SELECT question, repeat FROM planned WHERE run_id = ?", run)
        new = sorted(set(slots) - set(known))
        for start in range(0, len(new), 2000):  # in parts, so that memory stays flat
            part = new[start : start + 2000]
            db.insert("planned", [{"run_id": run.id, "question": q, "repeat": r} for q, r in part])


def unplan(db: Database, run: Run, questions: Iterable[str]) -> None:
    """The run no longer means to ask these questions. Any replies to them stay."""
    sql = "DELETE FROM planned WHERE run_id = ? AND question IN (FROM dropped)"
    if dropped := [{"question": id} for id in questions]:
        db.write(sql, [run.id], dropped=dropped)


def missing(db: Database, run: Run) -> list[Slot]:
    sql = f"SELECT question, repeat FROM ({_MISSING}) WHERE run_id = ? ORDER BY repeat, position"
    return _slots(db, sql, run)


def missing_counts(db: Database) -> pd.DataFrame:
    return db.arrow_frame(f"""SELECT name AS run, question, count(*) AS missing
        FROM ({_MISSING}) JOIN runs ON runs.id = run_id GROUP BY ALL""")


def answered(db: Database, run: Run) -> set[Slot]:
    return set(_slots(db, f"SELECT question, repeat FROM ({LATEST}) WHERE run_id = ?", run))


def slots(db: Database, run: Run) -> list[Slot]:
    """The slots that the run has asked or is still to ask."""
    sql = """SELECT question, repeat FROM planned WHERE run_id = $1
        UNION SELECT question, repeat FROM responses WHERE run_id = $1 ORDER BY repeat, question"""
    return _slots(db, sql, run)


def slots_by_call(db: Database, run: Run) -> list[list[Slot]]:
    """The slots that were asked in each prompt, in its order."""
    sql = """SELECT list((question, repeat) ORDER BY rowid) FROM responses
        WHERE run_id = ? AND revision = 1 AND len(calls) > 0
        GROUP BY calls[1] ORDER BY min(rowid)"""
    return [group for (group,) in db.stream(sql, [run.id])]


def how_chosen(db: Database, run: Run) -> str:
    """How the run's questions were chosen, in words, over all its starts."""
    return "; ".join(dict.fromkeys(each["questions"] for each in limits(db, run)))


def note_start(db: Database, run: Run, versions: Mapping[str, str]) -> None:
    stated = {name: value for name, value in versions.items() if value}
    _add_event(db, run, versions=json.dumps(stated))


def note_limits(db: Database, run: Run, limits: Mapping[str, Any]) -> None:
    _add_event(db, run, terms=json.dumps(limits))


def limits(db: Database, run: Run) -> list[dict[str, Any]]:
    """The limits of each start of the run."""
    sql = "SELECT terms FROM run_events WHERE run_id = ? AND terms NOT NULL ORDER BY rowid"
    return [json.loads(row["terms"]) for row in db.rows(sql, [run.id])]


def note_problem(db: Database, run: Run, problem: str, of_one_question: bool) -> None:
    _add_event(db, run, problem=problem, of_one_question=of_one_question)


def last_failed_on_a_question(db: Database, run: Run) -> bool:
    sql = "SELECT of_one_question FROM run_events WHERE run_id = ? ORDER BY rowid DESC LIMIT 1"
    return any(row["of_one_question"] for row in db.rows(sql, [run.id]))


def _add_event(db: Database, run: Run, **fields: Any) -> None:
    row = {"run_id": run.id, "versions": "{}", "problem": "", "created_at": now()}
    db.insert("run_events", [row | fields])


def versions(db: Database) -> dict[str, list[dict[str, str]]]:
    """The versions in use at each start of each run, by run id."""
    by_run: dict[str, list[dict[str, str]]] = {}
    for id, used in db.stream(
        "SELECT run_id, versions FROM run_events WHERE versions <> '{}' ORDER BY rowid"
    ):
        by_run.setdefault(id, []).append(json.loads(used))
    return by_run


class RunCounts(NamedTuple):
    calls: int
    cost: float | None
    done: int
    missing: int
    done_now: int  # since its latest start
    filtered: int
    started_at: datetime | None  # of its latest start
    problem: str  # why it last stopped


def progress(db: Database) -> dict[str, RunCounts]:
    """How far each run has come, by its id."""
    rows = db.stream(f"""
        WITH latest AS (
            FROM run_events QUALIFY row_number() OVER (PARTITION BY run_id ORDER BY rowid DESC) = 1
        ), done AS (
            SELECT run_id, count(*) AS done, count_if(r.created_at >= s.created_at) AS done_now,
                count_if(flag = 'filtered') AS filtered
            FROM ({LATEST}) r LEFT JOIN latest s USING (run_id) GROUP BY run_id
        ), missing AS (SELECT run_id, count(*) AS missing FROM ({_MISSING}) GROUP BY run_id),
        paid AS (
            SELECT run_id, count(*) AS calls, if(count(cost) = count(*), sum(cost), NULL) AS cost
            FROM {OWN_CALLS} GROUP BY run_id
        )
        SELECT runs.id, coalesce(calls, 0) AS calls, cost,
            coalesce(done, 0) AS done, coalesce(missing, 0) AS missing,
            coalesce(done_now, 0) AS done_now, coalesce(filtered, 0) AS filtered,
            latest.created_at AS started_at,
            coalesce(problem, '') AS problem
        FROM runs LEFT JOIN done ON done.run_id = runs.id LEFT JOIN paid ON paid.run_id = runs.id
        LEFT JOIN missing ON missing.run_id = runs.id LEFT JOIN latest ON latest.run_id = runs.id
    """)
    return {id: RunCounts(*counts) for id, *counts in rows}


def _slots(db: Database, sql: str, run: Run) -> list[Slot]:
    return list(db.stream(sql, [run.id]))


def _run(row: dict[str, Any]) -> Run:
    row["model"] = Model(row.pop("provider"), row["model"], row.pop("base_url"))
    row["settings"] = _settings(json.loads(row["settings"])) if row["settings"] else None
    return Run(**row)


def _settings(fields: dict[str, Any]) -> Settings:
    fields["documents"] = tuple(Reference(*each) for each in fields.get("documents", ()))
    fields["option"] = tuple(fields.get("option", ()))
    return Settings(**fields)
