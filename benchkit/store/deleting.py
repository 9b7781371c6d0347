"""The only rows that are ever removed: those of a run or a dataset that the user deletes."""

from collections.abc import Sequence

from benchkit.store.exam import image_pieces
from benchkit.store.file.database import Database

_DATASET_TABLES = (
    "questions",
    "imports",
    "descriptions",
    "scoring_keys",
    "edits",
    "unsaved_texts",
    "attachments",
    "participant_answers",
    "own_variants",
    "changed_questions",
)
_OF_RUNS = "list_contains($1::TEXT[], run_id)"
_OF_THEIR_RESPONSES = f"response_id IN (SELECT id FROM responses WHERE {_OF_RUNS})"

# For each reply that goes and whose card stays, a reply that takes its labels over.
_HEIRS = f"""SELECT response_id, heir FROM card_replies JOIN (
        SELECT card, arg_min(response_id, number) AS heir FROM card_replies
        WHERE NOT is_deleted AND NOT {_OF_THEIR_RESPONSES} GROUP BY card
    ) USING (card) WHERE {_OF_THEIR_RESPONSES}"""


def extent(db: Database, run_ids: Sequence[str]) -> tuple[int, int, float]:
    """The replies of these runs, the labels that would go with them, and their known cost."""
    (row,) = db.stream(
        f"""SELECT (SELECT count(*) FROM responses WHERE {_OF_RUNS}),
            (
                SELECT count(*) FROM labels ANTI JOIN ({_HEIRS}) USING (response_id)
                WHERE undoes = '' AND {_OF_THEIR_RESPONSES}
            ) + (
                SELECT count(*) FROM readings
                WHERE reader = 'imported' AND verdict <> 'unsure' AND {_OF_THEIR_RESPONSES}
            ),
            (SELECT coalesce(sum(cost), 0) FROM calls WHERE {_OF_RUNS})""",
        [list(run_ids)],
    )
    return row[0], row[1], row[2]


def runs(db: Database, run_ids: Sequence[str]) -> None:
    ids = [list(run_ids)]
    with db.transaction():
        # A description of an image that another run has used becomes that run's.
        db.write(
            f"""UPDATE calls SET run_id = heir FROM (
                SELECT call_id, min(run_id) AS heir
                FROM (SELECT run_id, unnest(calls) AS call_id FROM responses WHERE NOT {_OF_RUNS})
                GROUP BY call_id
            ) WHERE call_id = calls.id AND purpose = 'caption' AND {_OF_RUNS}""",
            ids,
        )
        db.write(
            f"""UPDATE labels SET response_id = heir FROM ({_HEIRS}) heirs
            WHERE heirs.response_id = labels.response_id""",
            ids,
        )
        db.write(f"UPDATE card_replies SET is_deleted = true WHERE {_OF_THEIR_RESPONSES}", ids)
        db.write(
            """DELETE FROM card_replies
            WHERE card NOT IN (SELECT card FROM card_replies WHERE NOT is_deleted)"""
        )
        for table in ("readings", "ratings", "labels", "audited", "withdrawn", "reply_origins"):
            db.write(f"DELETE FROM {table} WHERE {_OF_THEIR_RESPONSES}", ids)
        db.write("DELETE FROM label_groups g WHERE NOT EXISTS (FROM labels WHERE group_id = g.id)")
        db.write(
            f"DELETE FROM caption_rulings WHERE call_id IN (SELECT id FROM calls WHERE {_OF_RUNS})",
            ids,
        )
        for table in ("responses", "calls", "planned", "run_events", "unsaved_texts"):
            db.write(f"DELETE FROM {table} WHERE {_OF_RUNS}", ids)
        db.write("DELETE FROM runs WHERE list_contains($1::TEXT[], id)", ids)


def dataset(db: Database, name: str) -> None:
    """Delete a dataset, whose runs must be gone."""
    with db.transaction():
        db.write(
            """DELETE FROM variant_checks
            WHERE change_id IN (SELECT id FROM changed_questions WHERE dataset = ?)""",
            [name],
        )
        for table in _DATASET_TABLES:
            db.write(f"DELETE FROM {table} WHERE dataset = ?", [name])
        db.write("DELETE FROM datasets WHERE name = ?", [name])
        image_pieces.delete_unused(db)
        db.write(
            """DELETE FROM choices WHERE (kind IN ('exam', 'mends') AND name = $1)
                OR (kind IN ('pass marks', 'set aside') AND name = $1)
                OR (kind IN ('edit', 'mend', 'excluded', 'credited', 'former run', 'count',
                    'tag name', 'deleted run')
                    AND starts_with(name, $1 || chr(10)))
                OR (kind = 'protocol' AND name IN (
                    SELECT name FROM choices
                    WHERE kind = 'protocol' AND json_extract_string(value, '$.design.dataset') = $1
                ))""",
            [name],
        )
