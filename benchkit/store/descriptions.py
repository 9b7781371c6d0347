"""Drafts of captions and hints."""

from benchkit.store.database import Database
from benchkit.types import now


def add(
    db: Database, dataset: str, question: str, field: str, text: str, author: str, agreed: bool
) -> None:
    row = {"dataset": dataset, "question": question, "field": field, "text": text}
    db.insert("descriptions", [row | {"author": author, "agreed": agreed, "created_at": now()}])


def drafts(db: Database, dataset: str, question: str, field: str) -> dict[str, str]:
    """Each author's latest draft."""
    rows = db.rows(
        """SELECT author, text FROM descriptions
        WHERE dataset = ? AND question = ? AND field = ? AND NOT agreed ORDER BY rowid""",
        [dataset, question, field],
    )
    return {row["author"]: row["text"] for row in rows}


def outdated(db: Database, dataset: str) -> dict[tuple[str, str], set[str]]:
    """By question and field, the texts that an agreed one replaced; a file may still hold them."""
    rows = db.rows(
        """SELECT question, field, list(if(field = 'hint', hint, caption)) AS texts
        FROM descriptions d JOIN questions q ON q.dataset = d.dataset AND q.id = d.question
        WHERE d.dataset = ? AND agreed AND q.created_at <= d.created_at GROUP BY ALL""",
        [dataset],
    )
    return {(row["question"], row["field"]): {"", *row["texts"]} for row in rows}
