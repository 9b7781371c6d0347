"""The samples of machine readings that people check."""

from collections.abc import Sequence

import pandas as pd

from benchkit.store.file.database import Database
from benchkit.store.outcomes import OUTCOMES


def draw(db: Database, size: int, seed: int) -> int:
    """Draw from the replies that a machine settled and no audit holds. Returns how many."""
    return db.write(
        f"""INSERT INTO audited {OUTCOMES}
        SELECT (SELECT coalesce(max(audit), 0) + 1 FROM audited), $seed, count(*) OVER (), id,
            machine_verdict, machine_picked, machine_read_by
        FROM outcomes WHERE machine_verdict NOT IN ('unsure', 'open') AND trim(text) <> ''
            AND id NOT IN (SELECT response_id FROM audited)
        ORDER BY md5(concat_ws('/', $seed, '', run, question, repeat)) LIMIT $size""",
        {"size": size, "seed": seed},
    )


def sample(db: Database, run_ids: Sequence[str]) -> pd.DataFrame:
    """Each drawn reply of these runs, its blind labels, and how many of them the machine met."""
    if not db.has_rows("audited"):
        columns = ["audit", "seed", "drawn_from", "run", "question", "repeat", "read_by"]
        return pd.DataFrame(columns=[*columns, "labels", "agreeing"])
    return db.frame(
        f"""{OUTCOMES} SELECT audit, seed, drawn_from, run, question, repeat,
            if(is_imported_answer, 'imported', a.read_by) AS read_by, count(b.id) AS labels,
            count(*) FILTER (b.verdict = a.verdict AND b.picked = a.picked) AS agreeing
        FROM audited a JOIN outcomes o ON o.id = a.response_id
        LEFT JOIN blind_labels b ON b.response_id = a.response_id
        WHERE list_contains(?::TEXT[], run_id) GROUP BY ALL ORDER BY ALL""",
        [list(run_ids)],
    )
