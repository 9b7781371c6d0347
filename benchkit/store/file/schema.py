"""The tables, as a list of migrations. A file's format version is how many it has had.

A released migration is never edited: add the next one. JSON is kept in plain text columns, since
DuckDB's JSON type rejects some escapes that servers send.
"""

from duckdb import CatalogException, DuckDBPyConnection

from benchkit.core.records import new_id, now
from benchkit.core.version import __version__

MIGRATIONS = [
    """
    CREATE TABLE benchkit_study (id TEXT NOT NULL, format_version INTEGER NOT NULL);
    CREATE TABLE migrations (format_version INTEGER, release TEXT, created_at TIMESTAMP);

    CREATE TABLE datasets (name TEXT PRIMARY KEY, note TEXT NOT NULL, created_at TIMESTAMP);
    CREATE TABLE images (sha256 TEXT PRIMARY KEY, name TEXT NOT NULL, data BLOB NOT NULL);
    CREATE TABLE questions (
        dataset TEXT, id TEXT, version INTEGER, wording TEXT NOT NULL,
        stem TEXT NOT NULL, context TEXT NOT NULL, options TEXT NOT NULL, key TEXT[] NOT NULL,
        images TEXT[] NOT NULL, hint TEXT NOT NULL, caption TEXT NOT NULL,
        explanation TEXT NOT NULL, tags TEXT NOT NULL, human_correct DOUBLE,
        created_at TIMESTAMP NOT NULL,
        PRIMARY KEY (dataset, id, version)
    );
    -- The exam as each import left it: which versions, in which order.
    CREATE TABLE imports (
        dataset TEXT, number INTEGER, files TEXT[] NOT NULL,
        questions TEXT[] NOT NULL, versions INTEGER[] NOT NULL, created_at TIMESTAMP NOT NULL,
        PRIMARY KEY (dataset, number)
    );
    -- Captions and hints as each author wrote them, and as they were agreed.
    CREATE TABLE descriptions (
        dataset TEXT NOT NULL, question TEXT NOT NULL, field TEXT NOT NULL, text TEXT NOT NULL,
        author TEXT NOT NULL, agreed BOOLEAN NOT NULL, created_at TIMESTAMP NOT NULL
    );

    CREATE TABLE runs (
        id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, dataset TEXT NOT NULL,
        provider TEXT NOT NULL, model TEXT NOT NULL, base_url TEXT NOT NULL, settings TEXT,
        environment TEXT NOT NULL, created_at TIMESTAMP NOT NULL
    );
    -- What a run is meant to ask; without a response for each, it is incomplete.
    CREATE TABLE planned (run_id TEXT NOT NULL, question TEXT NOT NULL, repeat INTEGER NOT NULL);
    -- Each start of a run, with the versions then in use, and each problem that stopped it.
    CREATE TABLE run_events (
        run_id TEXT NOT NULL, versions TEXT NOT NULL,
        problem TEXT NOT NULL, created_at TIMESTAMP NOT NULL
    );
    CREATE TABLE calls (
        id TEXT NOT NULL, run_id TEXT NOT NULL, purpose TEXT NOT NULL,
        question TEXT, version INTEGER, repeat INTEGER,
        sent TEXT NOT NULL, received TEXT NOT NULL, text TEXT NOT NULL, stop_reason TEXT NOT NULL,
        reported_model TEXT NOT NULL, input_tokens BIGINT, output_tokens BIGINT,
        cost DOUBLE, seconds DOUBLE NOT NULL, created_at TIMESTAMP NOT NULL
    );
    CREATE TABLE responses (
        id TEXT NOT NULL, run_id TEXT, question TEXT, version INTEGER NOT NULL, repeat INTEGER,
        text TEXT NOT NULL, option_order TEXT[] NOT NULL, calls TEXT[] NOT NULL,
        flag TEXT NOT NULL, created_at TIMESTAMP NOT NULL,
        revision INTEGER, -- above 1 where a pasted reply was corrected; the highest counts
        PRIMARY KEY (run_id, question, repeat, revision)
    );
    -- Ordered by a counter, since clocks are set back and Windows' ticks coarsely.
    CREATE SEQUENCE row_order;
    CREATE TABLE readings (
        number BIGINT DEFAULT nextval('row_order'), response_id TEXT NOT NULL,
        verdict TEXT NOT NULL, picked TEXT[] NOT NULL, read_by TEXT NOT NULL, words TEXT NOT NULL,
        reader TEXT NOT NULL, adjudicator BOOLEAN NOT NULL, blind BOOLEAN NOT NULL,
        created_at TIMESTAMP NOT NULL
    );
    CREATE TABLE ratings (
        number BIGINT DEFAULT nextval('row_order'), response_id TEXT NOT NULL,
        criterion TEXT NOT NULL, value TEXT NOT NULL, rated_by TEXT NOT NULL,
        created_at TIMESTAMP NOT NULL
    );
    """,
    """
    ALTER TABLE calls ADD COLUMN reasoning_tokens BIGINT;
    ALTER TABLE calls ADD COLUMN cached_tokens BIGINT;
    ALTER TABLE calls ADD COLUMN quirks TEXT DEFAULT '{}';
    ALTER TABLE calls ADD COLUMN fingerprint TEXT DEFAULT '';
    -- Of a start: how many at once, the price and the cap, which the next start takes over.
    ALTER TABLE run_events ADD COLUMN terms TEXT;
    -- The user's own prompts and other choices, as JSON. The latest of a kind and name holds.
    CREATE TABLE choices (
        number BIGINT DEFAULT nextval('row_order'), kind TEXT NOT NULL, name TEXT NOT NULL,
        value TEXT NOT NULL, created_at TIMESTAMP NOT NULL
    );
    -- A person's word on whether a call described its image or declined to.
    CREATE TABLE caption_rulings (
        number BIGINT DEFAULT nextval('row_order'), call_id TEXT NOT NULL,
        usable BOOLEAN NOT NULL, ruled_by TEXT NOT NULL, created_at TIMESTAMP NOT NULL
    );
    -- Responses that such a ruling has overtaken. They stay stored, and are asked anew.
    CREATE TABLE withdrawn (response_id TEXT NOT NULL);
    -- All that reviewers have said. What counts of it is also in readings and ratings.
    CREATE TABLE labels (
        id TEXT NOT NULL, response_id TEXT NOT NULL, reviewer TEXT NOT NULL, verdict TEXT,
        picked TEXT[] NOT NULL, mode TEXT NOT NULL, ratings TEXT NOT NULL, typed TEXT NOT NULL,
        note TEXT NOT NULL, doubtful BOOLEAN NOT NULL, seconds DOUBLE,
        created_at TIMESTAMP NOT NULL
    );
    -- Labels from before there was such a table.
    INSERT INTO labels SELECT md5(number::TEXT), response_id, reader, verdict, picked,
        if(adjudicator, 'adjudication', if(blind, 'blind', 'unblinded')), '{}', '', '', false,
        NULL, created_at
    FROM readings WHERE read_by = 'person' AND reader <> 'imported' ORDER BY number;
    -- Machine readings that were drawn for a person to check, as they stood at the draw.
    CREATE TABLE audited (
        audit INTEGER NOT NULL, seed BIGINT NOT NULL, drawn_from BIGINT NOT NULL,
        response_id TEXT NOT NULL, verdict TEXT NOT NULL, picked TEXT[] NOT NULL,
        read_by TEXT NOT NULL
    );
    ALTER TABLE questions ADD COLUMN kind TEXT DEFAULT 'choice';
    ALTER TABLE questions ADD COLUMN checks TEXT DEFAULT '[]';
    -- Reference documents, as they were given.
    CREATE TABLE documents (sha256 TEXT NOT NULL, name TEXT NOT NULL, data BLOB NOT NULL);
    -- The pages of the journal that have been committed.
    CREATE TABLE journals (name TEXT NOT NULL);
    """,
    """
    CREATE TABLE revision AS SELECT uuid()::TEXT AS token;

    -- The ids that the file gave the questions, where they differ from their permanent ones.
    ALTER TABLE imports ADD COLUMN display_ids TEXT[];
    ALTER TABLE questions ADD COLUMN image_sources TEXT DEFAULT '[]';
    -- What replies to a version are scored by, where that is not what the version itself holds.
    -- The latest row of a version counts.
    CREATE TABLE scoring_keys (
        number BIGINT DEFAULT nextval('row_order'), dataset TEXT NOT NULL, question TEXT NOT NULL,
        version INTEGER NOT NULL, key TEXT[] NOT NULL, original TEXT[] NOT NULL,
        checks TEXT NOT NULL
    );
    -- Format 2 derived these in its query. They are kept as it had them, so no number moves.
    INSERT INTO scoring_keys BY NAME
    WITH marked AS (
        SELECT dataset, id, version, wording, key, checks, coalesce(
            wording <> lag(wording) OVER w
            AND (key <> lag(key) OVER w OR options <> lag(options) OVER w), false
        ) AS is_break
        FROM questions WINDOW w AS (PARTITION BY dataset, id ORDER BY version)
    ), current AS (
        SELECT dataset, id, wording, key FROM (
            SELECT dataset, unnest(questions) AS id, unnest(versions) AS version
            FROM (FROM imports QUALIFY number = max(number) OVER (PARTITION BY dataset))
        ) JOIN questions USING (dataset, id, version)
    ), derived AS (
        SELECT dataset, id, version, e.key AS own_key, e.checks AS own_checks,
            if(e.wording = c.wording, c.key, arg_max(e.key, version) OVER w) AS key,
            coalesce(
                arg_min(e.key, if(a.id IS NULL, NULL, version)) OVER w,
                arg_max(e.key, version) OVER w
            ) AS original,
            arg_max(e.checks, version) OVER (PARTITION BY dataset, id, e.wording) AS checks
        FROM (
            SELECT *, count_if(is_break) OVER (PARTITION BY dataset, id ORDER BY version) AS breaks
            FROM marked
        ) e LEFT JOIN current c USING (dataset, id) LEFT JOIN (
            SELECT DISTINCT dataset, question AS id, version
            FROM responses JOIN runs ON runs.id = run_id
        ) a USING (dataset, id, version)
        WINDOW w AS (PARTITION BY dataset, id, breaks)
    )
    SELECT dataset, id AS question, version, key, original, checks FROM derived
    WHERE key <> own_key OR original <> own_key OR checks <> own_checks;

    -- Fields of a question that a person has set in benchkit. The latest row of a field counts.
    CREATE TABLE edits (
        number BIGINT DEFAULT nextval('row_order'), dataset TEXT NOT NULL, question TEXT NOT NULL,
        field TEXT NOT NULL, replaced TEXT NOT NULL, reason TEXT DEFAULT '',
        in_file BOOLEAN DEFAULT false, dropped BOOLEAN DEFAULT false
    );
    INSERT INTO edits BY NAME
    WITH latest AS (
        SELECT string_split(name, chr(10))[:-2].array_to_string(chr(10)) AS dataset,
            string_split(name, chr(10))[-1] AS question, arg_max(value, number) AS value
        FROM choices WHERE kind = 'edit' GROUP BY name
    ), tags AS (
        SELECT dataset, question, unnest(
            map_entries(json_extract(value, '$.tags')::MAP(TEXT, JSON))
        ) AS tag FROM latest
    )
    SELECT dataset, question, 'key' AS field,
        json_array(json_extract(value, '$.key'))::TEXT AS replaced,
        json_extract_string(value, '$.reason') AS reason
    FROM latest WHERE json_exists(value, '$.key')
    UNION ALL SELECT dataset, question, 'tag: ' || tag.key,
        json_array(coalesce(nullif(tag.value, 'null'), '""')::JSON)::TEXT, '' FROM tags
    UNION ALL SELECT d.dataset, question, field,
        to_json(list(DISTINCT if(field = 'hint', hint, caption)))::TEXT, ''
    FROM descriptions d JOIN questions q ON q.dataset = d.dataset AND q.id = d.question
    WHERE agreed AND q.created_at <= d.created_at GROUP BY d.dataset, question, field;

    -- Text that was typed on a page and is not saved yet, and the saved text that it started from.
    CREATE TABLE unsaved_texts (
        dataset TEXT NOT NULL, run_id TEXT NOT NULL, name TEXT NOT NULL, text TEXT NOT NULL,
        started_from TEXT NOT NULL
    );

    -- It has a row for as long as the study's newest rows are in a .wal file.
    CREATE TABLE in_use (name TEXT NOT NULL, token TEXT NOT NULL);

    -- The accounts of one job share its spending cap.
    CREATE TABLE caps (account TEXT NOT NULL, job TEXT NOT NULL, amount DOUBLE NOT NULL);
    INSERT INTO caps SELECT account, job, amount FROM (
        SELECT unnest(json_extract_string(terms, '$.capped_together[*]')) AS account,
            rowid::TEXT AS job, json_extract_string(terms, '$.max_cost')::DOUBLE AS amount,
            rowid AS number
        FROM run_events WHERE terms NOT NULL
    ) QUALIFY number = max(number) OVER (PARTITION BY account) AND amount NOT NULL;
    -- Each attempt at a call under a cap; and under none, each that failed and may be billed.
    CREATE TABLE charges (
        id TEXT NOT NULL, account TEXT NOT NULL, model TEXT NOT NULL,
        text_tokens BIGINT, attached_tokens BIGINT, output_tokens BIGINT,
        reserved DOUBLE, billed DOUBLE, owner TEXT, is_trial BOOLEAN, is_batched BOOLEAN,
        extra_input BIGINT, attached_factor DOUBLE, extra_output BIGINT, price_factor DOUBLE
    );

    -- New images go here and no longer into `images`. `start` is a piece's offset in its file.
    -- Most images are compressed already, and what DuckDB compresses stays in its memory.
    CREATE TABLE image_pieces (
        sha256 TEXT NOT NULL, name TEXT NOT NULL, start INTEGER NOT NULL,
        data BLOB NOT NULL USING COMPRESSION uncompressed
    );

    -- The datasets that a reference document was attached to, whether or not it was then sent.
    CREATE TABLE attachments (dataset TEXT NOT NULL, sha256 TEXT NOT NULL);
    INSERT INTO attachments
    SELECT DISTINCT dataset, sha256 FROM documents JOIN runs ON contains(settings, sha256);
    -- Format 2 kept a deleted dataset's documents. With no dataset left, they could never go.
    DELETE FROM documents WHERE NOT EXISTS (FROM datasets);

    -- A merged record stays, and keeps its labels, so that the merge can be undone.
    CREATE TABLE reviewers (
        id TEXT NOT NULL, name TEXT NOT NULL, other_names TEXT[] NOT NULL, merged_into TEXT
    );
    INSERT INTO reviewers
    SELECT md5(lower(reviewer)), arg_min(reviewer, rowid), [], NULL FROM labels
    GROUP BY lower(reviewer) ORDER BY min(rowid);
    -- Reviewers' labels are now here alone, and no longer copied into readings and ratings.
    ALTER TABLE labels RENAME TO labels_of_format_2;
    CREATE TABLE labels (
        number BIGINT DEFAULT nextval('row_order'), id TEXT NOT NULL, response_id TEXT NOT NULL,
        reviewer_id TEXT NOT NULL, reviewer TEXT NOT NULL, -- the name that it was signed with
        verdict TEXT, picked TEXT[] NOT NULL, mode TEXT NOT NULL, ratings TEXT NOT NULL,
        typed TEXT NOT NULL, note TEXT NOT NULL, doubtful BOOLEAN NOT NULL, seconds DOUBLE,
        created_at TIMESTAMP NOT NULL, undoes TEXT DEFAULT '', highlighted BOOLEAN,
        checks_hash TEXT DEFAULT '', -- of the checks that it judged by, where that is known
        lapsed BOOLEAN DEFAULT false -- those are not the question's checks now
    );
    INSERT INTO labels BY NAME
    SELECT l.*, md5(lower(reviewer)) AS reviewer_id, EXISTS (
        FROM readings r WHERE r.response_id = l.response_id AND read_by = 'person'
            AND verdict = 'unsure' AND words = 'the checks changed' AND r.created_at >= l.created_at
    ) AS lapsed FROM labels_of_format_2 l ORDER BY l.rowid;
    DROP TABLE labels_of_format_2;
    ALTER TABLE readings ALTER adjudicator SET DEFAULT false;
    ALTER TABLE readings ALTER blind SET DEFAULT false;
    DELETE FROM readings WHERE read_by = 'person' AND reader <> 'imported';
    DELETE FROM ratings WHERE starts_with(criterion, 'rubric ');

    -- Whether the problem was that of one question, and not of the whole run.
    ALTER TABLE run_events ADD COLUMN of_one_question BOOLEAN DEFAULT false;
    UPDATE run_events SET of_one_question = true WHERE starts_with(problem, 'Question ');

    -- Anthropic's “refusal” is the word of its filter, and format 2 took it for the model's.
    UPDATE responses SET flag = 'filtered'
    WHERE flag = 'refused' AND run_id IN (SELECT id FROM runs WHERE provider = 'anthropic');
    -- Format 2 sent Anthropic an effort without turning thinking on. Such a run goes on alike.
    UPDATE calls SET
        stop_reason = if(stop_reason = 'refused', 'filtered', stop_reason),
        quirks = if(
            contains(sent, '"output_config": {"effort"'),
            json_merge_patch(quirks, '{"thinking": "The run was begun so."}')::TEXT, quirks
        )
    WHERE run_id IN (SELECT id FROM runs WHERE provider = 'anthropic')
        AND purpose IN ('answer', 'second_try', 'caption', 'tool_turn');
    ALTER TABLE calls ADD COLUMN cache_write_tokens BIGINT;
    ALTER TABLE calls ADD COLUMN cache_write_1h_tokens BIGINT;
    ALTER TABLE calls ADD COLUMN stated_cost DOUBLE;
    ALTER TABLE calls ADD COLUMN service_tier TEXT DEFAULT '';
    ALTER TABLE calls ADD COLUMN served_by TEXT DEFAULT '';
    ALTER TABLE calls ADD COLUMN unknown_stop TEXT DEFAULT '';
    ALTER TABLE calls ADD COLUMN is_batched BOOLEAN DEFAULT false;

    -- Batches that a service has, or is about to get. A row goes once nothing is left there.
    CREATE TABLE api_batches (
        id TEXT NOT NULL, run_id TEXT NOT NULL, api TEXT NOT NULL, size INTEGER NOT NULL,
        key_mark TEXT NOT NULL, file_id TEXT NOT NULL, remote_id TEXT NOT NULL,
        created_at TIMESTAMP NOT NULL
    );
    -- Their requests, until the results are in `calls`. A request's charge has the same id.
    CREATE TABLE api_batch_lines (
        id TEXT NOT NULL, batch_id TEXT NOT NULL, fingerprint TEXT NOT NULL, attempt TEXT NOT NULL
    );

    -- The file that each imported reply came from, and that file's own answer and verdict, which
    -- are NULL where it had no such column. The latest row of a response holds.
    CREATE TABLE reply_origins (
        number BIGINT DEFAULT nextval('row_order'), response_id TEXT NOT NULL, file TEXT NOT NULL,
        name_in_file TEXT NOT NULL, answer TEXT, label TEXT, picked TEXT[] NOT NULL,
        key TEXT[] NOT NULL, counts BOOLEAN NOT NULL
    );
    INSERT INTO reply_origins BY NAME
    WITH said AS (
        SELECT response_id, string_split(arg_max(value, number), '|') AS parts FROM ratings
        WHERE criterion = 'imported label' GROUP BY ALL HAVING parts <> ['', '']
    ), read AS (
        SELECT response_id, arg_max(picked, number) AS picked FROM readings
        WHERE reader IN ('', 'imported') GROUP BY ALL
    )
    SELECT response_id, '' AS file, '' AS name_in_file, true AS counts, q.key,
        array_to_string(parts[:-2], '|') AS answer, parts[-1] AS label,
        if(answer = '', [], picked) AS picked
    FROM said JOIN read USING (response_id) JOIN responses r ON r.id = response_id
    JOIN runs ON runs.id = run_id
    JOIN questions q ON q.dataset = runs.dataset AND q.id = r.question AND q.version = r.version;

    -- From this format on, a key may end in 'or': then any one of its letters is right.
    ALTER TABLE questions ADD COLUMN points DOUBLE;
    ALTER TABLE questions ADD COLUMN from_details TEXT DEFAULT '[]';

    -- Replies with the same card share their labels. The row of a deleted reply stays while its
    -- card has others, since a packet that is still out may name it.
    CREATE TABLE card_replies (
        number BIGINT DEFAULT nextval('row_order'), response_id TEXT NOT NULL, card TEXT NOT NULL,
        is_deleted BOOLEAN DEFAULT false
    );
    -- Cards that were labelled at once, and the replies among them that the reviewer was shown.
    CREATE TABLE label_groups (
        id TEXT NOT NULL, cards INTEGER NOT NULL, sample TEXT[] NOT NULL, seed BIGINT NOT NULL
    );
    ALTER TABLE labels ADD COLUMN group_id TEXT;

    -- Formats 1 and 2 each had one version of the rules. A wrong clock leaves it unknown.
    ALTER TABLE readings ADD COLUMN rules_version INTEGER;
    UPDATE readings SET rules_version = if(
        (SELECT format_version FROM benchkit_study) = 1, 1,
        (SELECT max(format_version) FROM migrations m WHERE m.created_at <= readings.created_at)
    ) WHERE read_by IN ('rules', 'structured');

    -- People who sit the exam. The latest row of a code counts. One who has withdrawn keeps a row
    -- without a name, so that the code is never given again.
    CREATE TABLE participants (
        number BIGINT DEFAULT nextval('row_order'), code TEXT NOT NULL, name TEXT NOT NULL,
        group_name TEXT NOT NULL, merged_into TEXT, is_removed BOOLEAN NOT NULL
    );
    -- Hashes of what files call a participant, by which the next file finds the same person.
    CREATE TABLE participant_aliases (alias TEXT NOT NULL, code TEXT NOT NULL);
    -- Of a person's answers to a question, the one that was given last counts, whenever it came in.
    CREATE TABLE participant_answers (
        number BIGINT DEFAULT nextval('row_order'), id TEXT NOT NULL, code TEXT NOT NULL,
        dataset TEXT NOT NULL, question TEXT NOT NULL, version INTEGER NOT NULL,
        verdict TEXT NOT NULL, picked TEXT[] NOT NULL,
        marked_key TEXT[] NOT NULL, -- the key when a mark of right or wrong came in
        confidence DOUBLE, seconds DOUBLE, source TEXT NOT NULL, answered_at TIMESTAMP NOT NULL
    );

    -- The user's own variants, as JSON. The latest row of a name counts, and NULL removes it.
    CREATE TABLE own_variants (
        number BIGINT DEFAULT nextval('row_order'), dataset TEXT NOT NULL, name TEXT NOT NULL,
        kind TEXT NOT NULL, definition TEXT
    );
    -- Questions as a variant changed them, for models and reviewers. An id's latest row counts.
    CREATE TABLE changed_questions (
        number BIGINT DEFAULT nextval('row_order'), id TEXT NOT NULL, dataset TEXT NOT NULL,
        variant TEXT NOT NULL, question TEXT NOT NULL, version INTEGER NOT NULL,
        stem TEXT NOT NULL, context TEXT NOT NULL, options TEXT NOT NULL, images TEXT[] NOT NULL,
        hint TEXT NOT NULL, removed TEXT NOT NULL, suggested TEXT NOT NULL,
        reference TEXT NOT NULL, -- where it is asked without options
        own_key TEXT[] NOT NULL, for_key TEXT[] NOT NULL, -- each is empty where it does not apply
        is_older BOOLEAN NOT NULL -- the user's version has since been given another wording
    );
    ALTER TABLE responses ADD COLUMN change_id TEXT DEFAULT '';
    ALTER TABLE runs ADD COLUMN imported_as TEXT DEFAULT '';
    ALTER TABLE questions ADD COLUMN conversation TEXT DEFAULT '[]';
    -- Whether a changed question is still a fair one. Without a reviewer, a design file said so.
    CREATE TABLE variant_checks (
        number BIGINT DEFAULT nextval('row_order'), id TEXT NOT NULL, change_id TEXT NOT NULL,
        reviewer_id TEXT, is_fair BOOLEAN, note TEXT NOT NULL, undoes TEXT NOT NULL,
        created_at TIMESTAMP NOT NULL
    );
    """,
]


def format_version(con: DuckDBPyConnection) -> int:
    """0 where the database is not a study."""
    try:
        rows = con.execute("SELECT format_version FROM benchkit_study").fetchall()
    except CatalogException:
        return 0
    return int(rows[0][0]) if rows else 0


def migrate(con: DuckDBPyConnection) -> None:
    """Bring the file up to date in one transaction, so that a failure leaves it as it was."""
    done = format_version(con)
    if done >= len(MIGRATIONS):
        return
    con.begin()
    try:
        for version, script in enumerate(MIGRATIONS[done:], start=done + 1):
            con.execute(script)
            con.execute("INSERT INTO migrations VALUES (?, ?, ?)", [version, __version__, now()])
        if not done:
            con.execute("INSERT INTO benchkit_study VALUES (?, 0)", [new_id()])
        con.execute("UPDATE benchkit_study SET format_version = ?", [len(MIGRATIONS)])
    except BaseException:
        con.rollback()
        raise
    con.commit()
