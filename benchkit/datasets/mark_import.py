"""Bring a table of people's marks into a study, with its replies; whole or not at all."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from benchkit.core import criteria
from benchkit.core.criteria import Criterion
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Label, Question
from benchkit.core.text import counted, sentences
from benchkit.datasets import imported_replies, imported_runs
from benchkit.importing import names
from benchkit.importing.replies import mark_tables
from benchkit.importing.replies.mark_tables import MarkRow, MarkTable
from benchkit.importing.replies.matching import BadRow, IsSetAside, Matcher
from benchkit.importing.replies.responses import FileReply
from benchkit.importing.table import Problem, as_text, quoted, refuse_problems
from benchkit.review import intake, returned, reviewers
from benchkit.store import Database, runs
from benchkit.store.exam import exams
from benchkit.tasks import kinds
from benchkit.tasks.open import marks

Matched = list[tuple[MarkRow, Question, Criterion]]


def save_any(
    db: Database, files: Sequence[tuple[str, bytes]], dataset: str = "", skip_bad_rows: bool = False
) -> list[str]:
    """Files from packets, and tables of marks: all or none. Returns a summary of each."""
    tables = [(name, data) for name, data in files if _is_table(name)]
    with db.transaction():
        summaries = returned.save(db, [file for file in files if not _is_table(file[0])])
        return summaries + [save(db, *file, dataset, skip_bad_rows) for file in tables]


def _is_table(name: str) -> bool:
    return PurePath(name).suffix.lower() in (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".jsonl")


def save(db: Database, name: str, data: bytes, dataset: str, skip_bad_rows: bool) -> str:
    read = mark_tables.read(name, data)
    known = [each.name for each in exams.datasets(db) if kinds.KINDS[each.kind].has_criteria]
    dataset, note = (dataset.strip(), "") if dataset.strip() else _destination(db, read, known)
    dataset = dataset or PurePath(name).stem
    if not exams.exists(db, dataset):
        exams.save(db, dataset, questions := _questions(read), [name])
        number = counted(len(questions), "question")
        note = sentences(f"The new dataset “{dataset}” gets its {number}.", note)
    elif dataset not in known:
        raise BenchkitError(f"“{dataset}” has no open questions. Name another dataset (--dataset).")
    matched, problems = _match(read, exams.questions(db, dataset))
    problems += read.problems + _save_replies(db, dataset, name, matched)
    refuse_problems(problems, skip_bad_rows and bool(matched), 10)
    left_out = [f"Left out: {each}" for each in problems if each.level == "bad row"]
    return "\n".join([sentences(note, _save_marks(db, dataset, name, matched)), *left_out])


def _destination(db: Database, read: MarkTable, known: Sequence[str]) -> tuple[str, str]:
    """The dataset that fits it best; or none, and why not.

    Where some rows do not fit, it gets a dataset of its own only if that would lose nothing: no
    points, no question behind an id, and no run. Otherwise those rows are taken for slips.
    """
    fits = {each: _match(read, exams.questions(db, each)) for each in known}
    nearest = max(fits, key=lambda each: len(fits[each][0]), default="")
    matched, misfits = fits.get(nearest, ([], []))
    if not matched:
        return "", ""
    its_runs = {run.name for run in runs.all_runs(db) if run.dataset == nearest}
    if not misfits or any(
        row.run in its_runs
        or _criterion(row).points != criterion.points
        or _stem(read, row) in (question.id, question.display_id)
        for row, question, criterion in matched
    ):
        return nearest, ""
    return "", (
        f"“{nearest}” lacks the question or the criterion of {counted(len(misfits), 'row')}, "
        f"such as {misfits[0].place}."
    )


def _stem(read: MarkTable, row: MarkRow) -> str:
    return as_text(row.row.cells.get(read.question_columns[-1]))


def _criterion(row: MarkRow) -> Criterion:
    is_optional = names.plain(row.category) == "nicetohave"
    tags = (row.category.replace("_", " ").lower(),) if row.category else ()
    return Criterion(row.criterion, 0 if is_optional else 1, tags)


def _questions(read: MarkTable) -> list[Question]:
    by_stem: dict[str, dict[str, Criterion]] = defaultdict(dict)
    are_numbers = all(_stem(read, each).isdecimal() for each in read.rows)
    if names.plain(read.question_columns[-1]).endswith("id") or (read.rows and are_numbers):
        raise BenchkitError(
            f"{read.table.file} names its questions by id, and no dataset has them with its "
            "criteria. Import the questions first, and name that dataset (--dataset)."
        )
    for each in read.rows:
        by_stem[_stem(read, each)].setdefault(_squeezed(each.criterion), _criterion(each))
    questions = [
        Question(
            "",
            stem,
            {},
            (),
            version=1,
            kind=criteria.KIND,
            checks=criteria.as_checks(own.values(), ""),
        )
        for stem, own in by_stem.items()
        if stem and not criteria.problem_with(list(own.values()), "")
    ]
    if not questions:
        raise BenchkitError(f"{read.table.file} has no row that can be read. Check its columns.")
    return [replace(each, id=each.wording, display_id=each.wording) for each in questions]


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _match(read: MarkTable, questions: Sequence[Question]) -> tuple[Matched, list[Problem]]:
    matcher, matched, problems = Matcher(questions), Matched(), []
    fix = "Correct it; or give the file a dataset of its own (--dataset NEW_NAME)."
    for each in read.rows:
        try:
            question = matcher.find(read.table, each.row, read.question_columns)
        except (BadRow, IsSetAside) as bad:
            problems.append(Problem("bad row", each.row.place, bad.args[0], fix))
            continue
        own = {_squeezed(c.text): c for c in criteria.scored_by(question.checks)}
        if criterion := own.get(_squeezed(each.criterion)):
            matched.append((each, question, criterion))
        else:
            cause = f"Its question has no criterion {quoted(each.criterion)}."
            problems.append(Problem("bad row", each.row.place, cause, fix))
    return matched, problems


def _from_file(db: Database, dataset: str, name: str, matched: Matched) -> list[FileReply]:
    given = [
        FileReply(r.row.place, name, r.run, q.id, r.text, r.repeat, run=r.run)
        for r, q, _ in matched
    ]
    return imported_runs.with_stored_names(db, dataset, given)


def _stored_texts(db: Database, dataset: str) -> dict[tuple[str, str, int], marks.MarkedReply]:
    its_runs = [run for run in runs.all_runs(db) if run.dataset == dataset]
    return {(r.run.name, r.question.id, r.response.repeat): r for r in marks.load(db, its_runs)}


def _save_replies(db: Database, dataset: str, name: str, matched: Matched) -> list[Problem]:
    """The replies that the study lacks. The marks may as well be on those of a run of its own."""
    stored, new = _stored_texts(db, dataset), []
    for reply in _from_file(db, dataset, name, matched):
        known = stored.get((reply.run, *reply.slot))
        if not known or _squeezed(reply.text) not in map(
            _squeezed, (known.text, known.response.text)
        ):
            new.append(reply)
    options = imported_replies.SaveOptions()
    prepared = imported_replies.prepare(db, dataset, new, options)
    imported_replies.store(db, prepared, options)
    # Marks on another reply than the study's would be filed under the wrong one.
    fix = "Correct the row, or give its run another name in the file."
    return [replace(p, level="error", fix=fix) for p in prepared.problems if p.level != "warning"]


def _save_marks(db: Database, dataset: str, name: str, matched: Matched) -> str:
    stored = _stored_texts(db, dataset)
    given: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    known, seen = 0, dict[tuple[str, str, str], str]()
    signers = {name: reviewers.add(db, name).name for row, *_ in matched for name in row.marks}
    for (row, _, criterion), reply in zip(
        matched, _from_file(db, dataset, name, matched), strict=True
    ):
        marked = stored[reply.run, *reply.slot]
        item = next((item for item in marked.items if item.criterion.id == criterion.id), None)
        for reviewer, mark in ((signers[each], mark) for each, mark in row.marks.items()):
            if seen.setdefault((marked.response.id, reviewer, criterion.id), mark) != mark:
                raise BenchkitError(
                    f"{row.row.place}: an earlier row has another mark of {reviewer} on this "
                    "criterion. Keep one. Nothing was imported."
                )
            if item and item.blind.get(reviewer) == mark:
                known += 1
            else:
                number = criteria.MARKS.index(mark) + 1
                given[marked.response.id, reviewer][criteria.PREFIX + criterion.id] = number
    intake.save(
        db, [Label(id, who, None, ratings=own, typed=name) for (id, who), own in given.items()]
    )
    added = counted(sum(map(len, given.values())), "mark")
    return sentences(
        f"Added {added} by {', '.join(dict.fromkeys(signers.values()))} on "
        f"{counted(len(matched), 'statement')} of “{dataset}”.",
        known and f"In the study already: {known:,}.",
    )
