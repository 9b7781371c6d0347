"""What reviewers have said, and what each label did."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from benchkit.core.records import Label, Outcome, now
from benchkit.store.file.database import Database
from benchkit.store.outcomes import OUTCOMES
from benchkit.store.review import rubrics
from benchkit.store.review.label_order import LABELS, MARK_PREFIX
from benchkit.store.review.wrong_replies import WRONG

# What a row of `signed` does to the results today.
_EFFECT = f"""CASE
    WHEN s.undoes <> '' OR s.verdict = 'unsure' THEN 'undoes'
    WHEN o.id IS NULL THEN 'reply replaced'
    WHEN s.id IN (SELECT undoes FROM signed) THEN 'undone'
    WHEN s.verdict IS NULL AND s.ratings = '{{}}' THEN 'note'
    WHEN starts_with(json_keys(s.ratings)[1], {MARK_PREFIX}) THEN 'rates'
    WHEN s.verdict IS NULL THEN if(s.id IN (SELECT id FROM last_ratings), 'rates', 'replaced')
    WHEN s.lapsed OR s.id IN (FROM under_another_key) THEN 'lapsed'
    WHEN s.id NOT IN (SELECT id FROM last_words) THEN 'replaced'
    WHEN s.id IN (SELECT id FROM deciding_votes) THEN CASE
        WHEN o.disputed THEN 'disputed' WHEN o.outcome = 'pending' THEN 'waits' ELSE 'decides' END
    ELSE 'outranked'
END"""

# A card's labels may lie on a reply that has been replaced since, and so is not among those given.
_HASHES = """SELECT DISTINCT coalesce(mate.response_id, response) AS response, hash
    FROM (SELECT unnest(?::TEXT[]) AS response, unnest(?::TEXT[]) AS hash)
    LEFT JOIN card_replies own ON own.response_id = response
    LEFT JOIN card_replies mate ON mate.card = own.card"""


class SignedLabel(NamedTuple):
    """A label that is ready to be stored."""

    label: Label
    reviewer_id: str
    lapsed: bool  # it judged by checks that have changed since


class LatestLabel(NamedTuple):
    response_id: str
    reviewer: str
    mode: str
    verdict: str
    picked: list[str]
    note: str


class ScoredReply(NamedTuple):
    """A reply's run, key and outcome, which a blind reviewer must not see."""

    run: str
    dataset: str
    key: list[str]
    outcome: Outcome
    picked: list[str]
    settled_by: str
    credited: bool


class LabelEffect(NamedTuple):
    reviewer: str
    effect: str  # as in `history`
    replies: int  # on its card


def add(db: Database, signed: Sequence[SignedLabel]) -> None:
    rows = [
        vars(label) | {"ratings": json.dumps(label.ratings), "reviewer_id": id, "lapsed": lapsed}
        for label, id, lapsed in signed
    ]
    db.insert("labels", rows)


def stored(db: Database, ids: Sequence[str]) -> set[str]:
    """The ids of these labels that the study has already."""
    sql = "SELECT id FROM labels WHERE id IN (FROM wanted)"
    return {row["id"] for row in _rows_for(db, sql, ids)}


def note_checks(db: Database, hashes: Mapping[str, str]) -> None:
    """Record the checks that each response's labels in force judged by."""
    db.write(
        f"""UPDATE labels SET checks_hash = hash FROM ({_HASHES})
        WHERE response_id = response AND NOT lapsed""",
        [list(hashes), list(hashes.values())],
    )


def hold_to_checks(db: Database, hashes: Mapping[str, str]) -> None:
    """Give each response its current checks. Only the labels that judged by these count."""
    with db.transaction():
        db.write(
            f"""UPDATE labels SET lapsed = checks_hash <> hash FROM ({_HASHES})
            WHERE response_id = response""",
            [list(hashes), list(hashes.values())],
        )
        db.write(
            """INSERT INTO readings BY NAME SELECT DISTINCT response_id, 'unsure' AS verdict,
                [] AS picked, read_by, 'the checks changed' AS words, reader,
                ?::TIMESTAMP AS created_at
            FROM readings WHERE read_by = 'person' AND response_id IN (SELECT unnest(?::TEXT[]))""",
            [now(), list(hashes)],
        )


def latest(db: Database, response_ids: Sequence[str]) -> list[LatestLabel]:
    """Each person's label of each rank on these replies, the lowest rank first."""
    sql = f"""{LABELS} SELECT * EXCLUDE (rank, turn) FROM (
            SELECT response_id, reviewer, mode, verdict, picked, note, rank, turn FROM last_words
            UNION ALL SELECT response_id, '', 'imported', verdict, picked, '', rank, turn
            FROM votes WHERE id IS NULL
        ) WHERE response_id IN (FROM wanted) ORDER BY rank DESC, turn"""
    return [LatestLabel(**row) for row in _rows_for(db, sql, response_ids)]


def scored(db: Database, response_ids: Sequence[str]) -> dict[str, ScoredReply]:
    sql = f"""{OUTCOMES} SELECT id, run, dataset, key, outcome, picked, settled_by, credited
        FROM outcomes WHERE id IN (FROM wanted)"""
    return {row.pop("id"): ScoredReply(**row) for row in _rows_for(db, sql, response_ids)}


def effects(db: Database, ids: Sequence[str]) -> list[LabelEffect]:
    sql = f"""{OUTCOMES} SELECT reviewer, {_EFFECT} AS effect,
            count(o.id) OVER (PARTITION BY s.id) AS replies
        FROM signed s LEFT JOIN outcomes o ON o.id = s.response_id WHERE s.id IN (FROM wanted)
        QUALIFY row_number() OVER (PARTITION BY s.id ORDER BY o.id IS NULL, place) = 1
        ORDER BY number"""
    return [LabelEffect(**row) for row in _rows_for(db, sql, ids)]


def is_blind(db: Database, id: str) -> bool:
    """Whether agreement and audits use this label."""
    sql = f"{LABELS} SELECT id FROM blind_labels UNION ALL SELECT id FROM blind_ratings"
    return bool(db.rows(f"FROM ({sql}) WHERE id = ?", [id]))


def withdrawn(db: Database, response_ids: Sequence[str]) -> list[str]:
    """The labels on these replies that have been undone, or have lapsed."""
    sql = f"""{LABELS} SELECT DISTINCT id FROM given
        WHERE response_id IN (FROM wanted) AND (lapsed OR undone_at NOT NULL) ORDER BY id"""
    return [row["id"] for row in _rows_for(db, sql, response_ids)]


def _rows_for(db: Database, sql: str, ids: Sequence[str]) -> list[dict[str, Any]]:
    return db.rows(sql, wanted=[{"id": id} for id in ids]) if ids else []


def history(db: Database, run_ids: Sequence[str]) -> pd.DataFrame:
    """A row for each label and each reply on its card. `label` and `card` number those.

    `blind` is whether agreement and audits use the label; `effect` is on the results.
    """
    frame = db.frame(
        f"""{OUTCOMES} SELECT runs.name AS run, r.question, r.repeat, reviewer, mode,
            if(undoes = '', verdict, 'unsure') AS verdict,
            if(verdict = 'picked', s.picked, []) AS picked, typed, ratings, note, doubtful, seconds,
            strftime(s.created_at, '%Y-%m-%dT%H:%M:%SZ') AS time, {_EFFECT} AS effect,
            o.id NOT NULL AND (
                s.id IN (SELECT id FROM blind_labels)
                OR verdict IS NULL AND s.id IN (SELECT id FROM blind_ratings)
                OR s.id IN (
                    SELECT id FROM given WHERE starts_with(json_keys(ratings)[1], {MARK_PREFIX})
                        AND mode = 'blind' AND undone_at IS NULL
                        AND coalesce(turn < saw_others_at, true)
                )
            ) AS blind, if(mode IN ('audit', 'adjudication'), false, highlighted) AS highlighted,
            turn AS label, dense_rank() OVER (ORDER BY first_turn) AS card,
            g.cards AS group_cards, len(g.sample) AS group_sample
        FROM (SELECT *, min(turn) OVER (PARTITION BY card) AS first_turn FROM signed) s
        JOIN responses r ON r.id = response_id JOIN runs ON runs.id = r.run_id
        LEFT JOIN outcomes o ON o.id = r.id LEFT JOIN label_groups g ON g.id = group_id
        WHERE list_contains(?::TEXT[], r.run_id) ORDER BY number, place""",
        [list(run_ids)],
    )
    frame["picked"] = [list(letters) for letters in frame["picked"]]
    known = rubrics.stored(db)
    named = {each: rubrics.with_category_names(each, known) for each in frame["ratings"].unique()}
    return frame.assign(ratings=frame["ratings"].replace(named))


def doubts(db: Database, run_ids: Sequence[str]) -> list[tuple[str, str, str]]:
    """Each reviewer, question and note of a label that calls the question or its key doubtful."""
    sql = f"""{LABELS} SELECT reviewer, question, note FROM given
        JOIN responses r ON r.id = response_id
        WHERE doubtful AND undone_at IS NULL AND list_contains(?::TEXT[], run_id)
        GROUP BY ALL ORDER BY min(turn)"""
    return list(db.stream(sql, [list(run_ids)]))


def blind(db: Database, run_ids: Sequence[str]) -> pd.DataFrame:
    """Each reviewer's blind word on each reply: what it chose, with no rubric, and each rating."""
    if not db.has_rows("labels"):
        columns = ["response_id", "card", "rubric", "reviewer", "value"]
        return pd.DataFrame(columns=[*columns, "run", "question", "repeat"])
    return db.frame(
        f"""{OUTCOMES} SELECT said.*, run, question, repeat FROM (
            SELECT response_id, card, '' AS rubric, reviewer,
                verdict || array_to_string(picked, '') AS value FROM blind_labels
            UNION ALL SELECT response_id, card, rubric, reviewer, value::TEXT FROM blind_ratings
        ) said JOIN outcomes ON id = response_id WHERE list_contains(?::TEXT[], run_id)
        ORDER BY run, question, repeat, rubric, reviewer""",
        [list(run_ids)],
    )


def ratings(db: Database, run_ids: Sequence[str]) -> pd.DataFrame:
    """Each reviewer's rating that counts: their correction, or else their latest.

    `drawn` is a wrong reply's place in its run's sample.
    """
    if not db.rows("SELECT 1 FROM labels WHERE ratings <> '{}' LIMIT 1"):
        run_ids = []  # for which DuckDB gives the columns without working out any outcome
    return db.frame(
        f"""{OUTCOMES}{WRONG}
        SELECT response_id, card, rubric, reviewer, value, run, question, repeat,
            (r.id, rubric) IN (SELECT (id, rubric) FROM blind_ratings) AS blind,
            drawn NOT NULL AS is_wrong, coalesce(drawn, 0) AS drawn
        FROM last_ratings r JOIN outcomes o ON o.id = response_id LEFT JOIN wrong w ON w.id = o.id
        WHERE {bool(run_ids)} AND list_contains(?::TEXT[], run_id)
        ORDER BY run, question, repeat, rubric, reviewer""",
        [list(run_ids)],
    )
