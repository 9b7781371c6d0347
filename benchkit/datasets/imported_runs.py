"""Runs whose replies came in a file: which run a file goes to, and whose reading counts."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from benchkit.core.errors import BenchkitError
from benchkit.core.records import Run
from benchkit.importing.replies.columns import column_names
from benchkit.importing.replies.responses import FileReply
from benchkit.store import Database, imported, replies, runs, study_settings
from benchkit.tasks import file_readings
from benchkit.tasks.file_readings import COUNTS, Count
from benchkit.tasks.reader import ReplyReader


def of(db: Database, dataset: str) -> list[Run]:
    return [r for r in runs.all_runs(db) if r.dataset == dataset and r.origin == "imported"]


def with_file_readings(db: Database) -> list[Run]:
    """The runs in which there is a choice between benchkit's reading and the file's."""
    ids = imported.with_file_readings(db)
    return [run for run in runs.all_runs(db) if run.id in ids]


def named(db: Database, name: str) -> Run:
    run = runs.named(db, name)
    if run.origin != "imported":
        raise BenchkitError(f"“{name}” did not come from a file. Choose a run that did.")
    return run


def with_stored_names(
    db: Database, dataset: str, from_file: Sequence[FileReply]
) -> list[FileReply]:
    """Replies go to the run that their file went to before, whatever it is called by now."""
    name_of = {run.id: run.name for run in of(db, dataset) if not run.variant}
    earlier, former = imported.files(db, dataset), study_settings.within(db, "former run", dataset)
    files = {reply.file for reply in from_file}
    elsewhere = {run.name for run in runs.all_runs(db) if run.dataset != dataset}
    known_names = {*name_of.values(), *(name for name, id in former.items() if id in name_of)}

    def stored_name(file: str, name_in_file: str, proposed: str) -> str:
        same_file = {
            run_id
            for known, name, run_id in earlier
            # Given alone, a file has lost the folders that it was known by.
            if name == name_in_file
            and run_id in name_of
            and (known == file or (known.endswith(f"/{file}") and known not in files))
        }
        if len(same_file) == 1:
            return name_of[same_file.pop()]
        longer = f"{proposed} ({dataset})"  # which it keeps when the other run is renamed
        if proposed in elsewhere or (longer in known_names and proposed not in known_names):
            proposed = longer
        is_taken = proposed in name_of.values()
        return proposed if is_taken else name_of.get(former.get(proposed, ""), proposed)

    sources = {(reply.file, reply.name_in_file, reply.run) for reply in from_file}
    names = {source: stored_name(*source) for source in sources}
    # A further block goes with the other files that are named like it.
    renamed = {source[2]: name for source, name in sorted(names.items()) if name != source[2]}
    for source, name in names.items():
        if name not in name_of.values():
            names[source] = renamed.get(name, name)
    return with_names(from_file, lambda r: names[r.file, r.name_in_file, r.run])


def with_names(
    from_file: Sequence[FileReply], name_of: Callable[[FileReply], str]
) -> list[FileReply]:
    """Where “GPT-4 run 1” and “GPT-4 run 2” get one name, they become its repeats."""
    merged = Counter(name for name, _ in {(name_of(reply), reply.run) for reply in from_file})
    named = []
    for reply in from_file:
        name, repeat = name_of(reply), reply.repeat
        if merged[name] > 1 and repeat is None:
            repeat = column_names.without_repeat(reply.run)[1]
        named.append(replace(reply, run=name, repeat=repeat))
    return named


def count_of(db: Database, run: Run) -> Count | None:
    """Whose reading the user has chosen for the run, if they have."""
    chosen: Count | None = study_settings.within(db, "count", run.dataset).get(run.id)
    return chosen


def count_in_force(db: Database, run: Run) -> Count:
    """Unless the user has chosen, the answers and labels of the review tool's columns count."""
    if chosen := count_of(db, run):
        return chosen
    said = [each.reading for each in imported.origins(db, run).values()]
    return "file" if all(each.counts or each.is_empty for each in said) else "benchkit"


def checked_count(name: str) -> Count:
    if name not in COUNTS:
        raise BenchkitError(f"“{name}” cannot be counted. Choose from: {', '.join(COUNTS)}.")
    return name


def choose_count(db: Database, chosen: Sequence[Run], count: Count) -> int:
    """Returns the number of replies that are now read otherwise. No reviewer is overruled."""
    changed = 0
    with db.transaction():
        for run in chosen:
            study_settings.put_within(db, "count", run.dataset, {run.id: count})
            changed += _recount(db, run, count)
    return changed


def _recount(db: Database, run: Run, count: Count) -> int:
    origins = {id: o for id, o in imported.origins(db, run).items() if not o.reading.is_empty}
    stored, reader = imported.own_readings(db, run), ReplyReader(db, run)
    answers, changed, differing = [], {}, 0
    for id, (response, question) in replies.by_id(db, list(origins)).items():
        before = origins[id].reading
        own = file_readings.own_answer(before, stored.get(id), response, question, reader)
        said = replace(before, counts=file_readings.counts(before, own, question, count))
        if said != before:
            answers += file_readings.answers(said, own, question, is_new=False)
            changed[id] = replace(origins[id], reading=said)
            differing += file_readings.differ(said, own.reading, question)
    replies.reread(db, answers)
    imported.add(db, changed)
    return differing
