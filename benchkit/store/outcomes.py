"""The one place where readings and keys become outcomes.

It is a query and not a view in the file, so that correcting it needs no migration.
"""

from collections.abc import Sequence

import pandas as pd

from benchkit.store.database import Database
from benchkit.store.exams import CURRENT
from benchkit.store.replies import LATEST
from benchkit.types import Run

_OUTCOMES = f"""
    WITH last_words AS (
        -- Each person's last word on a response counts, and the machines' last word as one voice.
        -- A person whose last word is 'unsure' has taken their label back.
        SELECT *, (read_by = 'person')::INTEGER + adjudicator::INTEGER AS rank FROM readings
        QUALIFY number = max(number) OVER (
            PARTITION BY response_id, if(read_by = 'person', lower(reader), NULL), adjudicator
        ) AND NOT (read_by = 'person' AND verdict = 'unsure')
    ), deciding AS (
        SELECT response_id, min((verdict, picked)) <> max((verdict, picked)) AS disputed,
            if(disputed, 'unsure', any_value(verdict)) AS decision,
            if(disputed, [], any_value(picked)) AS choice, any_value(read_by) AS read_by
        FROM (FROM last_words QUALIFY rank = max(rank) OVER (PARTITION BY response_id))
        GROUP BY response_id
    ), verdicts AS (
        -- Each is an outcome and the key that it was given under, as in 'correct AC'.
        SELECT response_id, nullif(arg_max(value, number), '') AS value
        FROM ratings WHERE criterion = 'verdict' GROUP BY response_id
    ), current AS (
        SELECT dataset, id, position, wording, hint, key
        FROM ({CURRENT}) JOIN questions USING (dataset, id, version)
    ), edits AS (
        -- A corrected key reaches back past a mended typo. It does not reach past new options, or
        -- past a rewording that came with a key of its own, as when 'is' becomes 'is not'.
        SELECT dataset, id, version, wording, key, coalesce(
            wording <> lag(wording) OVER w
            AND (key <> lag(key) OVER w OR options <> lag(options) OVER w), false
        ) AS is_break
        FROM questions WINDOW w AS (PARTITION BY dataset, id ORDER BY version)
    ), keys AS (
        SELECT dataset, id, version, if(
            e.wording = c.wording, c.key,
            arg_max(e.key, version) OVER (PARTITION BY dataset, id, breaks)
        ) AS key
        FROM (
            SELECT *, count_if(is_break) OVER (PARTITION BY dataset, id ORDER BY version) AS breaks
            FROM edits
        ) e LEFT JOIN current c USING (dataset, id)
    ), outcomes AS (
        SELECT r.id, r.run_id, runs.name AS run, runs.dataset, r.question, r.repeat, r.text,
            k.key, d.disputed, r.flag, c.position,
            if(v.value IS NULL, d.choice, []) AS picked,
            if(v.value IS NULL, d.read_by, 'person') AS read_by,
            c.wording IS DISTINCT FROM q.wording OR (
                c.hint <> q.hint AND coalesce(runs.settings ->> 'condition', '') = 'hint'
            ) AS older_wording,
            CASE
                -- An imported verdict names no option, so it holds only while the key does.
                WHEN v.value IS NOT NULL THEN if(
                    split_part(v.value, ' ', 2) = array_to_string(k.key, ''),
                    split_part(v.value, ' ', 1), 'pending'
                )
                WHEN d.decision = 'unsure' THEN 'pending'
                WHEN d.decision = 'none' THEN 'nop'
                WHEN d.decision = 'outside' THEN 'eop'
                WHEN d.decision = 'unusable' THEN 'error'
                WHEN d.choice = k.key THEN 'correct'
                WHEN len(k.key) = 1 AND list_contains(d.choice, k.key[1]) THEN '2op'
                ELSE 'incorrect'
            END AS outcome
        FROM ({LATEST}) r
        JOIN runs ON runs.id = r.run_id
        JOIN deciding d ON d.response_id = r.id
        JOIN questions q ON q.dataset = runs.dataset AND q.id = r.question AND q.version = r.version
        JOIN keys k ON k.dataset = q.dataset AND k.id = q.id AND k.version = q.version
        LEFT JOIN current c ON c.dataset = q.dataset AND c.id = q.id
        LEFT JOIN verdicts v ON v.response_id = r.id AND d.read_by <> 'person'
    )
"""


def scores(db: Database, runs: Sequence[Run]) -> pd.DataFrame:
    """A row for each response, with only what the statistics need."""
    return _select(db, runs, "run, question, repeat, outcome, flag, older_wording")


def responses(db: Database, runs: Sequence[Run]) -> pd.DataFrame:
    columns = "run, question, repeat, text, picked, key, outcome, read_by, flag, older_wording"
    frame = _select(db, runs, columns)
    for name in ("picked", "key"):
        frame[name] = [list(letters) for letters in frame[name]]
    return frame


def pending(db: Database) -> list[tuple[str, bool]]:
    """Each pending response's id, and whether reviewers disagree on it.

    Ids are random, so their order mixes the models and stays the same from one day to the next.
    """
    sql = f"{_OUTCOMES} SELECT id, disputed FROM outcomes WHERE outcome = 'pending' ORDER BY id"
    return [(row["id"], row["disputed"]) for row in db.rows(sql)]


def _select(db: Database, runs: Sequence[Run], columns: str) -> pd.DataFrame:
    return db.frame(
        f"""{_OUTCOMES} SELECT {columns} FROM outcomes WHERE list_contains($runs::TEXT[], run_id)
        ORDER BY list_position($runs::TEXT[], run_id), position, question, repeat""",
        {"runs": [run.id for run in runs]},
    )
