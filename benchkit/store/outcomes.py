"""The one place where readings and keys become outcomes.

It is a query and not a view in the file, so that correcting it needs no migration.
"""

from collections.abc import Sequence

import pandas as pd

from benchkit.core import key_text
from benchkit.core.records import Outcome, Run
from benchkit.store.exam.exams import AS_SCORED, CURRENT
from benchkit.store.file.database import Database
from benchkit.store.replies import LATEST
from benchkit.store.review.label_order import LABELS
from benchkit.store.variants.changed_questions import CHANGED, own_key_or
from benchkit.store.variants.checks import LEFT_OUT


def _is_either(key: str) -> str:
    return f"list_contains({key}, '{key_text.EITHER}')"


def _written(key: str) -> str:
    """As key_text.write."""
    return (
        f"if({_is_either(key)}, array_to_string({key}[:-2], ' or '), array_to_string({key}, '+'))"
    )


def outcome_by(key: str) -> str:
    """The outcome under this key, of `d.decision` and `d.choice`, or of the verdict `v.value`."""
    return f"""CASE
        -- An imported verdict names no option, so it holds only while the key does.
        WHEN v.value IS NOT NULL THEN if(
            split_part(v.value, ' ', 2) = array_to_string({key}, ''),
            split_part(v.value, ' ', 1), 'pending'
        )
        WHEN d.decision IS NULL OR d.decision = 'unsure' THEN 'pending'
        WHEN d.decision IN ('wrong', 'several') THEN if(
            d.choice = {key}, if(d.decision = 'wrong', 'incorrect', '2op'), 'pending'
        )
        -- Its marks decide, in tasks/open/marks.py. It waits in no queue of readings.
        WHEN d.decision = 'open' THEN 'open'
        WHEN d.decision = 'passed' THEN 'correct'
        WHEN d.decision = 'failed' THEN 'incorrect'
        WHEN d.decision = 'none' THEN 'nop'
        WHEN d.decision = 'outside' THEN 'eop'
        WHEN d.decision = 'unusable' THEN 'error'
        WHEN d.choice = {key} THEN 'correct'
        WHEN {_is_either(key)} AND list_has_any(d.choice, {key})
            THEN if(len(d.choice) = 1, 'correct', '2op')
        WHEN len({key}) = 1 AND list_contains(d.choice, {key}[1]) THEN '2op'
        ELSE 'incorrect'
    END"""


# "A+C", or the verdict where no option was named.
ANSWER = "if(decision = 'picked', array_to_string(picked, '+'), coalesce(decision, 'unsure'))"
# The parts of a query that say what an answer is scored by, a model's or a person's.
KEYS = f"""current AS (
        SELECT dataset, id, position, wording, hint
        FROM ({CURRENT}) JOIN questions USING (dataset, id, version)
    ), keys AS (
        SELECT dataset, id, version, wording, hint, key, original FROM ({AS_SCORED})
    ), credits AS (
        SELECT name FROM choices WHERE kind = 'credited'
        GROUP BY name HAVING arg_max(value, number) <> 'null'
    )"""
_KEY, _ORIGINAL = own_key_or("k.key"), own_key_or("k.original")
# A query starts with this, and selects from any of its parts.
OUTCOMES = f"""
    {LABELS}, machine AS (
        -- The machines speak with one voice, and their last word counts.
        FROM readings SEMI JOIN (
            SELECT max(number) AS number FROM readings WHERE read_by <> 'person'
            GROUP BY response_id
        ) USING (number)
    ), deciding AS (
        SELECT response_id,
            coalesce(m.verdict, 'unsure') AS machine_verdict, m.picked AS machine_picked,
            m.read_by AS machine_read_by, m.words,
            m.read_by = 'model' AND m.reader = '' AS is_imported_answer,
            -- All its reviewers have their say before an adjudicator does.
            p.disputed AND (enough OR machine_verdict <> 'unsure') AS disputed,
            CASE WHEN p.verdict IS NULL THEN machine_verdict
                WHEN p.disputed OR (machine_verdict = 'unsure' AND NOT enough) THEN 'unsure'
                ELSE p.verdict END AS decision,
            if(decision = 'unsure', [], coalesce(p.picked, m.picked)) AS choice,
            if(p.verdict IS NULL, m.read_by, 'person') AS read_by,
            coalesce(p.source, if(is_imported_answer, 'imported answer', m.read_by)) AS settled_by
        FROM machine m FULL JOIN people p USING (response_id)
    ), verdicts AS (
        -- Each is an outcome and the key that it was given under, as in 'correct AC'.
        SELECT response_id, nullif(arg_max(value, number), '') AS value
        FROM ratings WHERE criterion = 'verdict' GROUP BY response_id
    ), {KEYS}, outcomes AS (
        SELECT r.id, r.run_id, runs.name AS run, runs.dataset, r.question, r.repeat, r.text,
            r.version, r.option_order, r.flag, c.position, r.change_id,
            {_KEY} AS key, {_ORIGINAL} AS original,
            d.* EXCLUDE (response_id, choice, read_by, settled_by),
            if(v.value IS NULL, d.settled_by, 'imported label') AS settled_by,
            if(v.value IS NULL AND d.decision = 'picked', d.choice, []) AS picked,
            if(v.value IS NULL, d.read_by, 'person') AS read_by,
            c.wording IS DISTINCT FROM k.wording OR (
                c.hint <> k.hint AND coalesce(runs.settings ->> 'condition', '') = 'hint'
            ) OR coalesce(x.is_older, false) AS older_wording,
            coalesce(
                len(x.for_key) > 0 AND x.for_key <> k.key OR list_contains(k.key, x.suggested),
                false
            ) AS is_for_another_key,
            {outcome_by(_KEY)} AS outcome, {outcome_by(_ORIGINAL)} AS original_outcome,
            -- Results go by this one. The review goes by `outcome`, so that a reply is still read
            -- for the results under the original key, and for the day that a credit is undone.
            credits.name NOT NULL AS credited, if(credited, 'correct', outcome) AS scored_outcome
        FROM ({LATEST}) r
        JOIN runs ON runs.id = r.run_id
        LEFT JOIN deciding d ON d.response_id = r.id
        JOIN keys k ON k.dataset = runs.dataset AND k.id = r.question AND k.version = r.version
        LEFT JOIN ({CHANGED}) x ON x.id = r.change_id
        LEFT JOIN current c ON c.dataset = k.dataset AND c.id = k.id
        LEFT JOIN credits ON credits.name = runs.dataset || chr(10) || r.question
        LEFT JOIN verdicts v ON v.response_id = r.id AND d.read_by IS DISTINCT FROM 'person'
    )
"""


def scores(db: Database, runs: Sequence[Run], original_key: bool = False) -> pd.DataFrame:
    """A row for each response, in no order, with only what the statistics need."""
    outcome, key = ("original_outcome", "original") if original_key else ("scored_outcome", "key")
    return db.arrow_frame(
        f"""{OUTCOMES}, stated AS (
            SELECT response_id AS id, arg_max(value, number)::DOUBLE AS confidence
            FROM ratings WHERE criterion = 'confidence' GROUP BY ALL
        )
        SELECT run, question, repeat, {outcome} AS outcome, {ANSWER} AS answer,
            {_written(key)} AS key, flag, older_wording, confidence,
            credited AND {not original_key} AS credited,
            if(settled_by LIKE 'imported%', 'imported', coalesce(read_by, 'person')) AS read_by,
            settled_by,
            -- Where the key and the choice stood on the page; 0 unless each is one option.
            if(len({key}) = 1, coalesce(list_position(option_order, {key}[1]), 0), 0) AS key_at,
            if(len(picked) = 1, list_position(option_order, picked[1]), 0) AS picked_at
        FROM outcomes LEFT JOIN stated USING (id) WHERE list_contains($1::TEXT[], run_id)""",
        [[run.id for run in runs]],
    )


def void_changes(db: Database, runs: Sequence[Run]) -> pd.DataFrame:
    """The replies to changed questions that test nothing, each with its `cause`.

    That is "key" where the change was made for another key, and else "check".
    """
    return db.arrow_frame(
        f"""{OUTCOMES} SELECT run, question, repeat, if(is_for_another_key, 'key', 'check') AS cause
        FROM outcomes WHERE list_contains($1::TEXT[], run_id)
            AND (is_for_another_key OR change_id IN ({LEFT_OUT}))""",
        [[run.id for run in runs]],
    )


def responses(db: Database, runs: Sequence[Run], questions: Sequence[str] = ()) -> pd.DataFrame:
    frame = db.arrow_frame(
        f"""{OUTCOMES} SELECT run, question, repeat, text, array_to_string(picked, ' ') AS picked,
            array_to_string(if({_is_either("key")}, key[:-2], key), ' ') AS key,
            scored_outcome AS outcome, read_by, flag, older_wording,
            array_to_string(option_order, '') AS option_order, original_outcome, words,
            {_is_either("key")} AS either, credited,
            if(outcome = 'pending', '', settled_by) AS settled_by
        FROM outcomes WHERE list_contains($1::TEXT[], run_id)
            AND (len($2::TEXT[]) = 0 OR question IN (SELECT unnest($2::TEXT[])))
        ORDER BY list_position($1::TEXT[], run_id), position, question, repeat""",
        [[run.id for run in runs], list(questions)],
    )
    for name in ("picked", "key"):
        frame[name] = [letters.split() for letters in frame[name].tolist()]
    return frame


def by_response(db: Database, run: Run) -> dict[str, Outcome]:
    sql = f"{OUTCOMES} SELECT id, outcome FROM outcomes WHERE run_id = ? ORDER BY position, repeat"
    return dict(db.stream(sql, [run.id]))


def changed_keys(db: Database, dataset: str) -> dict[str, tuple[str, str]]:
    """The key before it was corrected and the key now, by question."""
    sql = f"""SELECT id, arg_max({_written("original")}, version),
            arg_max({_written("key")}, version)
        FROM ({AS_SCORED}) WHERE dataset = ? AND original <> key GROUP BY id ORDER BY id"""
    return {id: (was, now) for id, was, now in db.stream(sql, [dataset])}


def pending(db: Database) -> int:
    ((number,),) = db.stream(f"{OUTCOMES} SELECT count(*) FROM outcomes WHERE outcome = 'pending'")
    return int(number)
