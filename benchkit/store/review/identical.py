"""Identical replies to one question share a card, and a label on one of them is a label on all.

A reply joins its card while it waits and has no label, and then stays. So a reply that was settled
or labelled by itself, as in a study of an earlier format, is never touched.
"""

from collections.abc import Sequence

from benchkit.store.exam.exams import AS_SCORED
from benchkit.store.file.database import Database
from benchkit.store.outcomes import OUTCOMES
from benchkit.store.replies import LATEST

# Each reply that has or had a card, beside each that is on it now, itself included.
MATES = """
    SELECT own.response_id, mate.response_id AS mate, mate.number AS joined
    FROM card_replies own JOIN card_replies mate USING (card) WHERE NOT mate.is_deleted
"""
# A quick look, which mostly spares the query of the outcomes.
_ANY_NEW = """
    SELECT 1 FROM (
        SELECT response_id, number FROM readings WHERE verdict = 'unsure'
            AND response_id NOT IN (SELECT response_id FROM card_replies)
            AND response_id NOT IN (SELECT response_id FROM labels)
    ) unsure ANTI JOIN readings later
        ON later.response_id = unsure.response_id AND later.number > unsure.number LIMIT 1
"""


def gather(db: Database) -> None:
    """Give each waiting reply its card: a hash of all that a blind card shows."""
    if not db.rows(_ANY_NEW):
        return
    db.write(
        rf"""INSERT INTO card_replies BY NAME {OUTCOMES}, new AS MATERIALIZED (
            SELECT id FROM outcomes WHERE outcome = 'pending'
                AND id NOT IN (SELECT response_id FROM card_replies)
                AND id NOT IN (SELECT response_id FROM labels)
        )
        SELECT r.id AS response_id, sha256(json_array(
            runs.dataset, r.question, q.wording || r.change_id, q.checks, r.option_order,
            coalesce(runs.settings ->> 'letters', 'true'),
            if(r.flag IN ('cut_off', 'no_row', 'two_rows'), r.flag, ''),
            trim(r.text, E' \t\n\r')
        )::TEXT) AS card
        FROM responses r JOIN runs ON runs.id = run_id JOIN ({AS_SCORED}) q
            ON q.dataset = runs.dataset AND q.id = r.question AND q.version = r.version
        WHERE r.rowid IN (SELECT rowid FROM responses SEMI JOIN new USING (id))
        ORDER BY r.rowid"""
    )


def on_their_cards(db: Database, ids: Sequence[str]) -> dict[str, list[str]]:
    """For each of these replies that has a card, those in the results that share it."""
    sql = f"""SELECT response_id, list(mate ORDER BY joined) AS mates FROM ({MATES})
        WHERE response_id IN (FROM wanted) AND mate IN (SELECT id FROM ({LATEST})) GROUP BY ALL"""
    rows = db.rows(sql, wanted=[{"id": id} for id in ids]) if ids else []
    return {row["response_id"]: row["mates"] for row in rows}


def heirs(db: Database, ids: Sequence[str]) -> dict[str, str]:
    """For each of these replies that has been deleted, one that is left of its card."""
    sql = f"""SELECT response_id, arg_min(mate, joined) AS heir FROM ({MATES})
        WHERE response_id IN (FROM wanted) GROUP BY ALL HAVING NOT bool_or(mate = response_id)"""
    rows = db.rows(sql, wanted=[{"id": id} for id in ids]) if ids else []
    return {row["response_id"]: row["heir"] for row in rows}
