"""Which of people's labels decides a reply, and which are blind evidence.

The first of these that a reply has decides it:

1. the latest correction, made with the key in view;
2. the latest adjudication;
3. its reviewers' labels and an imported one, if they agree and there are enough of them;
4. the label of a group that was confirmed from a sample, which is no blind evidence. It also
   holds while too few reviewers have labelled the reply, if they agree with it.

A label replaces only the same person's earlier label of the same rank. It has a row here for each
reply on its card; see `identical.py`.
"""

from benchkit.core import criteria
from benchkit.store.exam.exams import AS_SCORED
from benchkit.store.variants.changed_questions import CHANGED, own_key_or

MARK_PREFIX = f"'{criteria.PREFIX}'"
REVIEWERS_NEEDED = """coalesce((
    SELECT arg_max(value, number)::INTEGER FROM choices WHERE kind = 'review' AND name = 'reviewers'
), 1)"""
_SHOWING_KEY = """(SELECT coalesce(list(name), []) FROM (
    SELECT name FROM choices WHERE kind = 'rubric'
    GROUP BY name HAVING (arg_max(value, number) ->> 'shows_key') = 'true'
))"""
# A query starts with this, and selects from any of its parts.
LABELS = f"""
    WITH in_turn AS (
        -- A packet may come back late, so a label's turn is by when it was made.
        SELECT l.* EXCLUDE (reviewer), person.id AS person, person.name AS reviewer,
            row_number() OVER (ORDER BY created_at, number) AS turn,
            mode = 'unblinded' OR list_has_any(json_keys(ratings), {_SHOWING_KEY}) AS showed_key
        FROM labels l JOIN reviewers record ON record.id = reviewer_id
        JOIN reviewers person ON person.id = coalesce(record.merged_into, record.id)
    ), signed AS (
        SELECT l.* REPLACE (coalesce(mate.response_id, l.response_id) AS response_id),
            coalesce(own.card, l.response_id) AS card,
            -- Of a label's rows, the lowest is that of the reply which was in view.
            if(mate.response_id <> l.response_id, mate.number, 0) AS place
        FROM in_turn l LEFT JOIN card_replies own ON own.response_id = l.response_id
        LEFT JOIN (FROM card_replies WHERE NOT is_deleted) mate ON mate.card = own.card
    ), given AS (
        SELECT *, CASE mode
                WHEN 'unblinded' THEN 1 WHEN 'adjudication' THEN 2 WHEN 'group' THEN 4 ELSE 3
            END AS rank,
            min(turn) FILTER (mode = 'unblinded') OVER own AS saw_model_at,
            min(turn) FILTER (showed_key) OVER own AS saw_key_at,
            -- A card with the key also says how its reply was read.
            min(turn) FILTER (showed_key OR mode = 'adjudication') OVER own AS saw_others_at
        FROM signed LEFT JOIN (
            SELECT undoes AS id, min(turn) AS undone_at FROM signed WHERE undoes <> '' GROUP BY ALL
        ) USING (id)
        WHERE undoes = '' WINDOW own AS (PARTITION BY response_id, person)
    ), last_words AS (
        FROM given WHERE verdict NOT NULL AND undone_at IS NULL AND NOT lapsed
        QUALIFY verdict <> 'unsure'
            AND turn = max(turn) OVER (PARTITION BY response_id, person, rank)
    ), blind_labels AS (
        -- Each person's word as it stood before they first saw the key or the others' labels.
        FROM given WHERE verdict NOT NULL AND NOT lapsed AND coalesce(turn < saw_others_at, true)
            AND (undone_at IS NULL OR undone_at > saw_others_at) AND mode <> 'group'
        QUALIFY verdict <> 'unsure' AND turn = max(turn) OVER (PARTITION BY response_id, person)
    ), given_ratings AS (
        SELECT * EXCLUDE (entry), entry.key AS rubric, entry.value AS value FROM (
            SELECT *, unnest(map_entries(ratings::JSON::MAP(TEXT, INTEGER))) AS entry
            FROM given WHERE ratings <> '{{}}'
        ) WHERE NOT starts_with(entry.key, {MARK_PREFIX})
    ), last_ratings AS (
        FROM given_ratings WHERE undone_at IS NULL QUALIFY value NOT NULL AND row_number() OVER (
            PARTITION BY response_id, person, rubric ORDER BY mode = 'unblinded' DESC, turn DESC
        ) = 1
    ), blind_ratings AS (
        -- Under a rubric that shows the key, to be blind is not to know the model.
        SELECT *, if(list_contains({_SHOWING_KEY}, rubric), saw_model_at, saw_key_at) AS blind_until
        FROM given_ratings WHERE rank = 3 AND coalesce(turn < blind_until, true)
            AND (undone_at IS NULL OR undone_at > blind_until)
        QUALIFY value NOT NULL AND turn = max(turn) OVER (PARTITION BY response_id, person, rubric)
    ), under_another_key AS (
        -- A correction that names no option holds only while the key does. After that the reply
        -- waits, and the correction gives way to the next label.
        SELECT w.id FROM last_words w JOIN responses r ON r.id = response_id
        JOIN runs ON runs.id = run_id JOIN ({AS_SCORED}) k
            ON k.dataset = runs.dataset AND k.id = r.question AND k.version = r.version
        LEFT JOIN ({CHANGED}) x ON x.id = r.change_id
        WHERE verdict IN ('wrong', 'several') AND picked <> {own_key_or("k.key")}
    ), votes AS (
        SELECT id, response_id, rank, turn, verdict, picked,
            ['correction', 'adjudication', 'review', 'group'][rank] AS source,
            id IN (FROM under_another_key) AS is_outdated
        FROM last_words QUALIFY NOT is_outdated OR turn = max(turn) OVER (PARTITION BY response_id)
        UNION ALL SELECT NULL, response_id, 3, 0, verdict, picked, 'imported label', false
        FROM readings WHERE read_by = 'person'
        QUALIFY verdict <> 'unsure' AND number = max(number) OVER (PARTITION BY response_id)
    ), deciding_votes AS (
        FROM votes WINDOW own AS (PARTITION BY response_id) QUALIFY rank = if(
                min(rank) OVER own = 3 AND max(rank) OVER own = 4
                    AND bool_and(verdict = 'unusable') OVER own
                    AND count_if(rank = 3) OVER own < {REVIEWERS_NEEDED},
                4, min(rank) OVER own
            )
            AND (rank = 3 OR turn = max(turn) OVER (PARTITION BY response_id, rank))
    ), people AS (
        SELECT response_id, min((verdict, picked)) <> max((verdict, picked)) AS disputed,
            any_value(verdict) AS verdict, any_value(picked) AS picked,
            arg_max(source, turn) AS source, bool_or(is_outdated) AS is_outdated,
            bool_or(source <> 'review') OR count(*) >= {REVIEWERS_NEEDED} AS enough
        FROM deciding_votes GROUP BY response_id
    )"""
