"""The marks that judges and people gave to the criteria of open answers.

A judge's are ratings. A person's are held by a label, and so can be undone, merged and sent in a
packet like any other.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from benchkit.core import criteria
from benchkit.core.criteria import Mark
from benchkit.core.records import Rating
from benchkit.store import study_settings
from benchkit.store.file.database import Database
from benchkit.store.review.label_order import LABELS, MARK_PREFIX


class JudgesMark(NamedTuple):
    response_id: str
    criterion: str
    judge: str
    mark: Mark | None
    quote: str
    failure: str


class PersonsMark(NamedTuple):
    response_id: str
    criterion: str
    person: str
    reviewer: str
    mode: str
    mark: Mark
    is_blind: bool  # they had seen neither the model nor another's marks
    label: str
    note: str
    file: str  # where it came in a table


class Sample(NamedTuple):
    """The replies that people mark to test a judge."""

    size: int  # from each run
    seed: int


def as_rating(criterion: str, judge: str, said: Sequence[str | None]) -> Rating:
    """`said` is the mark, the quote and the failure."""
    return Rating(criteria.PREFIX + criterion, json.dumps(said), judge)


def of_judges(
    db: Database, run_ids: Sequence[str], only: Collection[str] | None
) -> Iterator[JudgesMark]:
    sql = f"""SELECT response_id, criterion, rated_by, value
        FROM ratings JOIN responses ON id = response_id
        WHERE list_contains($1::TEXT[], run_id) AND starts_with(criterion, {MARK_PREFIX})
            AND ($2 IS NULL OR id IN (SELECT unnest($2::TEXT[])))
        ORDER BY number"""
    for id, name, judge, value in list(
        db.stream(sql, [list(run_ids), None if only is None else list(only)])
    ):
        yield JudgesMark(id, name.removeprefix(criteria.PREFIX), judge, *json.loads(value))


def of_people(db: Database, run_ids: Sequence[str]) -> Iterator[PersonsMark]:
    """Those that were not undone, the oldest first."""
    sql = f"""{LABELS} SELECT response_id, person, reviewer, mode, ratings, g.id, note, typed,
            mode = 'blind' AND coalesce(turn < saw_others_at, true)
        FROM given g JOIN responses r ON r.id = response_id
        WHERE list_contains(?::TEXT[], run_id) AND undone_at IS NULL AND ratings <> '{{}}'
        ORDER BY turn"""
    for id, person, name, mode, given, *label, is_blind in list(db.stream(sql, [list(run_ids)])):
        for key, number in json.loads(given).items():
            if key.startswith(criteria.PREFIX) and number:
                criterion, mark = key.removeprefix(criteria.PREFIX), criteria.MARKS[number - 1]
                yield PersonsMark(id, criterion, person, name, mode, mark, is_blind, *label)


def judges_in_force(db: Database) -> dict[str, str]:
    """By run id, the judge whose marks its score uses."""
    return study_settings.of_kind(db, "judge")


def put_in_force(db: Database, run_ids: Sequence[str], judge: str | None) -> None:
    now = judges_in_force(db)
    study_settings.put_all(db, "judge", {id: judge for id in run_ids if now.get(id) != judge})


def sample(db: Database) -> Sample | None:
    stored = study_settings.of_kind(db, "review").get("marking sample")
    return Sample(*stored) if stored else None


def set_sample(db: Database, drawn: Sample) -> None:
    study_settings.put(db, "review", "marking sample", list(drawn))
