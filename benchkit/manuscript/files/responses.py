"""A row for each response: in full, and with nothing of the exam's text."""

from collections import Counter
from collections.abc import Iterator, Sequence

from benchkit.analysis import exhibits, tables, writers
from benchkit.analysis.parts import variant_pairs
from benchkit.analysis.results import chosen_runs
from benchkit.analysis.saving import Save
from benchkit.core.records import Run
from benchkit.manuscript import progress
from benchkit.manuscript.draft import Draft
from benchkit.runner.background import BackgroundTask
from benchkit.store import Database
from benchkit.store.exam import exams

_KEY = ["run", "question", "repeat"]
_SHAREABLE = [*_KEY, "picked", "key", "outcome", "score", "original_outcome", "read_by", "flag"]
_SHAREABLE += ["either", "credited"]
_MOST_AT_ONCE = 30_000  # responses in memory, unless one run has more


def write(db: Database, draft: Draft, save: Save, task: BackgroundTask) -> None:
    """The full file has all that the runs answered; the other, what the manuscript reports."""
    loaded = [report.results for report in draft.reports]
    loaded += [variant_pairs.loaded(r.results) for r in draft.reports if r.rows("variants")]
    reported = exhibits.concat([each.scores[_KEY] for each in loaded])
    reported = reported.drop_duplicates() if loaded[len(draft.reports) :] else reported
    groups = _grouped(chosen_runs(db, draft.run_names), Counter(reported["run"].tolist()))
    shareable: list[bytes] = []  # which is small, and saves reading the responses twice

    def pieces() -> Iterator[bytes]:
        for runs in progress.through(task, progress.RESPONSES, groups):
            stored, is_first = tables.OF_RUNS["responses"](db, runs), runs is groups[0]
            full, short = (
                tables.by_run_with_names(db, frame, exams.display_ids)
                for frame in (stored, stored[_SHAREABLE].merge(reported))
            )
            shareable.extend(writers.csv_pieces(short, with_header=is_first))
            yield from writers.csv_pieces(full, with_header=is_first)

    save("confidential/responses.csv", pieces())
    save("responses-without-exam-text.csv", shareable)


def _grouped(runs: Sequence[Run], sizes: Counter[str]) -> list[list[Run]]:
    """Not run by run, since much of a query's time is the same for one run as for many."""
    step = max(_MOST_AT_ONCE // max(sizes.values()), 1)
    return [list(runs[at : at + step]) for at in range(0, len(runs), step)]
