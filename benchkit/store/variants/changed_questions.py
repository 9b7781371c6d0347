"""Questions as a variant changed them.

They are stored and not made again, so that readers and reviewers see what the model saw, whatever
has become of the variant, or of the code that made it.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from benchkit.core import criteria
from benchkit.core.records import Change, Question
from benchkit.store.file.database import Database

CHANGED = "FROM changed_questions QUALIFY number = max(number) OVER (PARTITION BY id)"


def own_key_or(key: str) -> str:
    """The key that scores a reply, in a query that joins CHANGED as `x`."""
    return f"if(len(x.own_key) > 0, x.own_key, {key})"


@dataclass(frozen=True)
class ChangedQuestion:
    id: str
    dataset: str
    variant: str
    question: str
    version: int  # of the exam's question, when this was first made of it
    stem: str
    context: str
    options: str  # JSON
    images: list[str]
    hint: str
    removed: str
    suggested: str
    reference: str
    own_key: list[str]
    for_key: list[str]
    is_older: bool = False

    def holds_under(self, key: list[str] | None) -> bool:
        """`key` is the exam's; None where the question has left it."""
        return key is None or (self.for_key in ([], key) and self.suggested not in key)

    def over(self, original: Question) -> Question:
        """The changed question, with all else as in the exam's."""
        has_own_key, for_key = bool(self.own_key), tuple(self.for_key)
        if self.reference:
            checks = criteria.as_checks((), self.reference)
            original = replace(original.with_key(()), kind=criteria.KIND, checks=checks)
        return replace(
            original.with_key(self.own_key) if has_own_key else original,
            stem=self.stem,
            context=self.context,
            options=json.loads(self.options),
            images=tuple(self.images),
            hint=self.hint,
            change=Change(
                self.variant, self.id, self.removed, self.suggested, has_own_key, for_key
            ),
        )


def by_id(db: Database, ids: Sequence[str]) -> dict[str, ChangedQuestion]:
    sql = f"FROM ({CHANGED}) SEMI JOIN wanted USING (id)"
    rows = db.rows(sql, wanted=[{"id": id} for id in set(ids)]) if ids else []
    return {row["id"]: _from_row(row) for row in rows}


def of_variant(db: Database, dataset: str, variant: str) -> list[ChangedQuestion]:
    sql = f"FROM ({CHANGED}) WHERE dataset = ? AND variant = ?"
    return [_from_row(row) for row in db.rows(sql, [dataset, variant])]


def answered(db: Database, dataset: str, variant: str) -> list[str]:
    """The ids of those that a model has answered."""
    sql = f"""SELECT id FROM ({CHANGED}) WHERE dataset = ? AND variant = ?
        AND id IN (SELECT change_id FROM responses) ORDER BY number"""
    return [id for (id,) in db.stream(sql, [dataset, variant])]


def keep(db: Database, dataset: str, questions: Iterable[Question]) -> None:
    """Store those of these questions that are changed ones, unless the study has them."""
    new = [_to_record(dataset, each, each.change) for each in questions if each.change]
    with db.transaction():
        stored = by_id(db, [each.id for each in new])
        save(db, [each for each in new if each.id not in stored])


def save(db: Database, changed: Sequence[ChangedQuestion]) -> None:
    db.insert("changed_questions", [vars(each) for each in changed])


def _to_record(dataset: str, question: Question, change: Change) -> ChangedQuestion:
    return ChangedQuestion(
        change.id,
        dataset,
        change.variant,
        question.id,
        question.version,
        question.stem,
        question.context,
        json.dumps(question.options, ensure_ascii=False),
        list(question.images),
        question.hint,
        change.removed,
        change.suggested,
        criteria.reference(question.checks),
        list(question.full_key) if change.has_own_key else [],
        list(change.for_key),
    )


def _from_row(row: dict[str, Any]) -> ChangedQuestion:
    del row["number"]
    return ChangedQuestion(**row)
