"""The score from 0 to 1 that each reply has beside its outcome. A reply that waits has none."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import pandas as pd

from benchkit.core.records import Check, History, Outcome, Question, Response, Run, Verdict
from benchkit.core.settings import Settings
from benchkit.fhir.validators import Error, Validator
from benchkit.store import Database, outcomes, replies
from benchkit.store.exam import histories
from benchkit.tasks import checking, kinds
from benchkit.tasks.open import marks
from benchkit.tasks.open.marks import MarkedReply
from benchkit.tasks.task_kind import CheckResult, Ratings, TaskKind

_REPLY = ["run", "question", "repeat"]
_OUTCOMES: dict[Verdict, Outcome] = {"passed": "correct", "failed": "incorrect"}
_OUTCOMES |= {"none": "nop", "unusable": "error", "unsure": "pending"}


class CheckedReply(NamedTuple):
    run: str
    question: str
    repeat: int
    outcome: Outcome
    score: float | None
    checks: list[CheckResult]


@dataclass(frozen=True)
class _AsStored:
    """For reading a reply again, with the validator's stored word in place of a new call."""

    settings: Settings | None
    ratings: Ratings

    @property
    def validator(self) -> Validator:
        errors = [Error(*each) for each in json.loads(self.ratings.get(checking.ERRORS, "[]"))]
        return Validator("", lambda resource: errors)


def with_scores(frame: pd.DataFrame, checked: Sequence[CheckedReply]) -> pd.DataFrame:
    """`frame` has a row for each reply. Those among `checked` take their outcome from there."""
    is_settled = frame["outcome"] != "pending"
    frame = frame.assign(score=(frame["outcome"] == "correct").astype(float).where(is_settled))
    if checked:
        own = pd.DataFrame(checked).astype({"score": float}).set_index(_REPLY)
        own = own.reindex(pd.MultiIndex.from_frame(frame[_REPLY])).set_axis(frame.index)
        for name in ("score", "outcome"):
            frame[name] = own[name].where(own["outcome"].notna(), frame[name])
    return frame


def with_marks(frame: pd.DataFrame, marked: Sequence[MarkedReply]) -> pd.DataFrame:
    """The open answers among the frame's replies take their outcome and score from their marks."""
    if not marked:
        return frame
    rows = [
        (r.run.name, r.question.id, r.response.repeat, r.outcome, r.read_by, r.score)
        for r in marked
    ]
    own = pd.DataFrame(rows, columns=[*_REPLY, "outcome", "read_by", "score"])
    own[["lowest", "highest"]] = [reply.bounds_by(lambda item: item.mark) for reply in marked]
    own = own.astype({"score": float}).set_index(_REPLY)
    own = own.reindex(pd.MultiIndex.from_frame(frame[_REPLY])).set_axis(frame.index)
    is_open = own["outcome"].notna()
    return frame.assign(**{str(c): own[c].where(is_open, frame.get(c)) for c in own.columns})


def marked_replies(db: Database, runs: Sequence[Run], original: bool) -> list[MarkedReply]:
    """`original` is by the criteria that each question had when it was first answered."""
    if not original or not (runs := marks.open_runs(db, runs)):
        return marks.load(db, runs)
    history = {name: histories.load(db, name) for name in {run.dataset for run in runs}}
    return marks.load(
        db,
        runs,
        lambda run, q: q.checks if q.change else _original_checks(history[run.dataset][q.id], q),
    )


def responses(db: Database, runs: Sequence[Run]) -> pd.DataFrame:
    """The table of replies, with each one's score, and its outcome before any correction."""
    frame = outcomes.responses(db, runs)
    before = with_scores(
        frame.assign(outcome=frame["original_outcome"]), checked_replies(db, runs, original=True)
    )
    after = with_scores(frame, checked_replies(db, runs, original=False))
    before, after = (
        with_marks(each, marked_replies(db, runs, each is before)) for each in (before, after)
    )
    after = after.drop(columns=["lowest", "highest"], errors="ignore")
    return after.assign(original_outcome=before["outcome"])


def checked_replies(db: Database, runs: Sequence[Run], original: bool) -> list[CheckedReply]:
    """Of the runs whose kind of task has checks. `original` is before any correction of those."""
    kind_of = {name: kinds.of_dataset(db, name) for name in {run.dataset for run in runs}}
    return [
        reply
        for run in runs
        if kind_of[run.dataset].checks
        for reply in _of_run(db, run, kind_of[run.dataset], original)
    ]


def _of_run(db: Database, run: Run, kind: TaskKind, original: bool) -> Iterator[CheckedReply]:
    standing, rated = outcomes.by_response(db, run), replies.all_ratings(db, run)
    history = histories.load(db, run.dataset) if original else {}
    for id, (response, question) in replies.by_id(db, list(standing)).items():
        ratings: Ratings = rated.get(id, {})
        outcome = standing[id]
        checks = _original_checks(history[question.id], question) if original else question.checks
        if checks != question.checks:
            question = replace(question, checks=checks)
            outcome, ratings = _under(kind, run, response, question, ratings)
        results = _settled(kind.checks(question, ratings) if kind.checks else [], outcome)
        score = None if outcome == "pending" else float(outcome == "correct")
        if outcome == "incorrect":
            score = kind.partial_score(results, ratings)
        yield CheckedReply(run.name, question.id, response.repeat, outcome, score, results)


def corrected_checks(db: Database, dataset: str) -> set[str]:
    """The questions whose checks were changed once they had been answered."""
    if not ((kind := kinds.of_dataset(db, dataset)).checks or kind.has_criteria):
        return set()
    corrected = set()
    for id, history in histories.load(db, dataset).items():
        for version in history.versions:
            scored = replace(version, checks=history.scoring_key(version).checks)
            if _original_checks(history, scored) != scored.checks:
                corrected.add(id)
    return corrected


def _original_checks(history: History, question: Question) -> tuple[Check, ...]:
    """The checks that the question had when it was first answered."""
    answered = (each for each in history.versions if history.replies.get(each.version))
    alike = (each for each in answered if history.scoring_key(each).checks == question.checks)
    return next(alike, question).checks


def _under(
    kind: TaskKind, run: Run, response: Response, question: Question, ratings: Ratings
) -> tuple[Outcome, Ratings]:
    """A reply's outcome and ratings under earlier checks, with any verdict that it had then."""
    answer = kind.read(response, question, _AsStored(run.settings, ratings))
    earlier = json.loads(ratings.get(checking.earlier_verdict(question.checks), "{}"))
    outcome = earlier.get("outcome", _OUTCOMES[answer.reading.verdict])
    return outcome, {rating.criterion: rating.value for rating in answer.ratings}


def _settled(checks: Sequence[CheckResult], outcome: Outcome) -> list[CheckResult]:
    """With what a judge's or a person's verdict on the whole reply says of each check."""
    if outcome == "correct":
        return [check._replace(met=True) for check in checks]
    if outcome != "pending" and not any(check.met is False for check in checks):
        # It failed on those that were left to judge; or, where none was, a person overruled all.
        is_overruled = all(check.met for check in checks)
        return [check._replace(met=bool(check.met) and not is_overruled) for check in checks]
    return list(checks)
