"""Which replies each task of the review holds for a reviewer."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import pandas as pd

from benchkit.core.records import Mode
from benchkit.store.file.database import Database
from benchkit.store.outcomes import ANSWER, OUTCOMES
from benchkit.store.review.label_order import LABELS, REVIEWERS_NEEDED
from benchkit.store.review.wrong_replies import WRONG
from benchkit.store.runs import present_name

Task = Literal["waiting", "disagreements", "audit", "rating", "all", "variants", "criteria"]
Part = Literal["waiting", "sample", "disagreements", "all"]

_MODES: dict[Task, Mode] = {"disagreements": "adjudication", "audit": "audit", "all": "unblinded"}
# Each query is lent the table `asked`, of one row.
_MINE = "person = (SELECT person FROM asked)"
_RUBRICS = "(SELECT rubrics::JSON::TEXT[] FROM asked)"
_WITH_CARDS = """outcomes LEFT JOIN (
    SELECT response_id AS id, card, number AS joined FROM card_replies
) USING (id)"""
# Whether a task would hold the reply, before any label.
_IN_TASK: dict[Task, str] = {
    "waiting": "outcome = 'pending' AND disputed IS NOT true",
    "disagreements": "disputed",
    "audit": "id IN (SELECT response_id FROM audited)",
    "rating": "true",
    "all": "outcome <> 'open'",
}
# Whether it needs nothing more of this reviewer. The labels alone tell, so that this is quick.
_IS_DONE: dict[Task, str] = {
    "waiting": f"""id NOT IN (SELECT response_id FROM people WHERE is_outdated) AND (
        id IN (SELECT response_id FROM people WHERE enough)
        OR id IN (SELECT response_id FROM last_words WHERE {_MINE} AND rank = 3))""",
    "disagreements": "id NOT IN (SELECT response_id FROM people WHERE disputed)",
    # Who has had a reply's key in view cannot check it blind.
    "audit": f"""id IN (
            SELECT response_id FROM blind_labels GROUP BY response_id
            HAVING count(*) >= {REVIEWERS_NEEDED} OR bool_or({_MINE}))
        OR id IN (SELECT response_id FROM given WHERE {_MINE} AND saw_others_at NOT NULL)""",
    "rating": f"""id IN (
        SELECT response_id FROM last_ratings WHERE {_MINE} AND list_contains({_RUBRICS}, rubric)
        GROUP BY response_id HAVING count(*) = len({_RUBRICS}))""",
    "all": "false",
}
# The replies that must still be read blind, by anyone or in this reviewer's audit.
_UNREAD = f"""SELECT id, card FROM {_WITH_CARDS}
    WHERE outcome = 'pending' OR {_IN_TASK["audit"]} AND NOT ({_IS_DONE["audit"]})"""
_IS_HELD_BACK = f"coalesce(card, id) IN (SELECT coalesce(card, id) FROM ({_UNREAD}))"


class Scope(NamedTuple):
    """What a queue's rubrics ask of its replies."""

    shows_key: bool = False  # on cards that would else hide it
    wrong_only: bool = False
    sample: int | None = None  # from each run


@dataclass(frozen=True)
class Queue:
    task: Task = "waiting"
    reviewer: str = ""  # by name
    runs: tuple[str, ...] = ()  # by name; each filter that is empty lets all through
    answers: tuple[str, ...] = ()
    outcomes: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()
    rubrics: tuple[str, ...] = ()
    seed: int = 0
    dataset: str = ""  # this and the next are for the task "variants", which holds no replies
    variant: str = ""
    part: Part = "waiting"  # this and the next are for the task "criteria"
    reply: str = ""  # the one that is corrected, with its model in view

    @property
    def mode(self) -> Mode:
        if self.task == "criteria" and (self.reply or self.part == "disagreements"):
            return "unblinded" if self.reply else "adjudication"
        return _MODES.get(self.task, "blind")


def ids(db: Database, queue: Queue, scope: Scope, person: str) -> list[str]:
    """A reply of each card. Reviewers have orders of their own, so two at once seldom meet."""
    where, parameters = _filters(db, queue)
    order = "md5(concat_ws('/', $seed, $reviewer, run, question, repeat))"
    first = "card IS NULL OR joined = min(joined) OVER (PARTITION BY card)"
    if queue.task == "all":  # its cards name the model, so no two are the same
        order, first = f"run, position, repeat, {order}", ""
    elif scope.wrong_only:  # so that any first part is spread over the runs, and alike for all
        order = f"drawn, lot, {order}"
    sql = f"""{OUTCOMES}{WRONG} SELECT id FROM {_replies(scope)}
        WHERE {_IN_TASK[queue.task]} AND NOT ({_IS_DONE[queue.task]}) AND {where}
            AND {_is_offered(scope)}
        {first and f"QUALIFY {first}"} ORDER BY {order}"""
    parameters |= {"reviewer": queue.reviewer.lower(), "seed": queue.seed}
    return [row["id"] for row in db.rows(sql, parameters, asked=_asked(person, queue.rubrics))]


def held_back(db: Database, queue: Queue, scope: Scope, person: str) -> int:
    """How many replies this reviewer may rate with the key in view only once they are read."""
    where, parameters = _filters(db, queue)
    sql = f"""{OUTCOMES}{WRONG} SELECT count(*) AS replies FROM {_replies(scope)}
        WHERE {where} AND {_IS_HELD_BACK} AND NOT ({_IS_DONE["rating"]})
            AND (outcome = 'pending' OR {_is_offered(scope._replace(shows_key=False))})"""
    return int(db.rows(sql, parameters, asked=_asked(person, queue.rubrics))[0]["replies"])


def finished(
    db: Database, queue: Queue, scope: Scope, person: str, among: Sequence[str]
) -> set[str]:
    """The replies that need no more of this reviewer, as when another tab or person was first."""
    sql = f"{LABELS} SELECT id FROM wanted WHERE {_IS_DONE[queue.task]}"
    if scope.shows_key:  # a key may have been corrected meanwhile, or an audit drawn
        sql = f"""{OUTCOMES}{WRONG} SELECT id FROM wanted WHERE {_IS_DONE[queue.task]}
            OR id NOT IN (SELECT id FROM {_replies(scope)} WHERE {_is_offered(scope)})"""
    tables = {"asked": _asked(person, queue.rubrics), "wanted": [{"id": id} for id in among]}
    return {row["id"] for row in db.rows(sql, **tables)} if among else set()


def undoable(db: Database, queue: Queue, person: str) -> list[dict[str, Any]]:
    """The labels that this person gave in such a queue and has not undone, the oldest first."""
    where, parameters = _filters(db, queue)
    kind = "verdict <> 'unsure'"
    if queue.task == "rating":
        kind = f"verdict IS NULL AND list_has_any(json_keys(ratings), {_RUBRICS})"
    sql = f"""{OUTCOMES} SELECT id, response_id, note, doubtful FROM given
        WHERE {_MINE} AND mode = $mode AND {kind} AND undone_at IS NULL AND NOT lapsed
            AND response_id IN (SELECT id FROM outcomes WHERE {where})
        QUALIFY place = min(place) OVER (PARTITION BY id) ORDER BY turn"""
    return db.rows(sql, parameters | {"mode": queue.mode}, asked=_asked(person, queue.rubrics))


def sizes(db: Database, person: str) -> dict[str, int]:
    """The replies of each task, and under "TASK cards" their cards.

    Under "pending" and "unaudited" is what is left for anybody.
    """
    is_open = {task: f"{holds} AND NOT ({_IS_DONE[task]})" for task, holds in _IN_TASK.items()}
    flags = ", ".join(f'{condition} AS "in {task}"' for task, condition in is_open.items())
    counts = ", ".join(
        f'count(*) FILTER ("in {task}") AS "{task}", count(*) FILTER ("in {task}" AND card IS NULL)'
        f' + count(DISTINCT card) FILTER ("in {task}") AS "{task} cards"'
        for task in is_open
    )
    sql = f"""{OUTCOMES} SELECT {counts}, count(*) FILTER (outcome = 'pending') AS pending,
        count(*) FILTER (
            {_IN_TASK["audit"]} AND id NOT IN (SELECT response_id FROM blind_labels)
        ) AS unaudited FROM (SELECT id, card, outcome, {flags} FROM {_WITH_CARDS})"""
    return db.rows(sql, asked=_asked(person, ()))[0]


def tally(db: Database, runs: Sequence[str]) -> pd.DataFrame:
    """How many replies of these runs, or of all, have each answer and outcome."""
    return db.frame(
        f"""{OUTCOMES} SELECT {ANSWER} AS answer, outcome, count(*) AS replies FROM outcomes
        WHERE len($1::TEXT[]) = 0 OR list_contains($1::TEXT[], run) GROUP BY ALL ORDER BY ALL""",
        [list(runs)],
    )


def _replies(scope: Scope) -> str:
    return f"{_WITH_CARDS} LEFT JOIN wrong USING (id)" if scope.wrong_only else _WITH_CARDS


def _is_offered(scope: Scope) -> str:
    conditions = ["true"]
    if scope.wrong_only:
        conditions.append(f"drawn <= {scope.sample:d}" if scope.sample else "drawn NOT NULL")
    if scope.shows_key:
        conditions.append(f"NOT {_IS_HELD_BACK}")
    return " AND ".join(conditions)


def _asked(person: str, rubrics: Sequence[str]) -> list[dict[str, Any]]:
    return [{"person": person, "rubrics": json.dumps(rubrics)}]


def _filters(db: Database, queue: Queue) -> tuple[str, dict[str, Any]]:
    filters = {
        "run": [present_name(db, name) for name in queue.runs],
        ANSWER: queue.answers,
        "outcome": queue.outcomes,
        "question": queue.questions,
    }
    where = " AND ".join(
        f"(len($f{n}::TEXT[]) = 0 OR list_contains($f{n}::TEXT[], {column}))"
        for n, column in enumerate(filters)
    )
    return where, {f"f{n}": list(values) for n, values in enumerate(filters.values())}
