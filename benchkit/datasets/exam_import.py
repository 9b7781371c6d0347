"""Bring an exam into a study, whole or not at all."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchkit.core.errors import BenchkitError
from benchkit.core.records import Image, Question
from benchkit.datasets import imported_replies, imported_runs, mending
from benchkit.datasets.imported_replies import SaveOptions
from benchkit.importing.exams import pictures
from benchkit.importing.exams.exam import Exam
from benchkit.importing.exams.exam import read as read_exam
from benchkit.importing.exams.sheets import ImportOptions
from benchkit.importing.replies import in_exam
from benchkit.importing.table import refuse_problems
from benchkit.importing.updates import changes as updates
from benchkit.importing.updates.changes import Changes
from benchkit.importing.updates.decisions import UNDECIDED, Decisions, refuse_if_open
from benchkit.review import rereading
from benchkit.store import Database
from benchkit.store.exam import exams, histories, image_pieces, set_aside
from benchkit.tasks import kinds

__all__ = ["Changes", "Decisions", "Exam", "ImportOptions"]


def read(paths: Sequence[Path], options: ImportOptions, stored: Sequence[Question] = ()) -> Exam:
    """Files as an exam of whichever kind of task they hold."""
    return read_exam(
        paths, replace(options, case_forms=kinds.case_forms()), stored, kinds.OWN_FORMS
    )


def read_for(db: Database, name: str, paths: Sequence[Path], options: ImportOptions) -> Exam:
    """Read files that may update a dataset, whose pictures then need not be given again."""
    stored = exams.all_versions(db, name.strip())
    with_images = [question for question in stored if question.images]
    mends = mending.stored(db, name.strip(), [path.name for path in paths])
    exam = read(paths, replace(options, mends=mends), with_images)
    exam.problems += mending.lapsed(db, name.strip(), exam)
    return exam


def compare(db: Database, name: str, exam: Exam, decisions: Decisions = UNDECIDED) -> Changes:
    """What saving would do."""
    name = name.strip()
    with db.transaction():
        stored, kind = histories.load(db, name), exams.kind(db, name)
    if stored and exam.questions and kind != exam.questions[0].kind:
        raise BenchkitError(f"“{name}” holds another kind of task. Give this dataset another name.")
    return updates.compare(stored, exam, decisions)


def images(db: Database, exam: Exam, question: Question) -> list[Image]:
    """The images of a question that is about to be saved: from its file, or else from the study."""
    return [
        exam.images[sha] if sha in exam.images else exams.images(db, [sha])[0]
        for sha in question.images
        if not pictures.is_placeholder(sha)
    ]


def require_name(name: str) -> None:
    if not name.strip():
        raise BenchkitError("The dataset needs a name. Give one, such as: Board exam 2025")


def check(name: str, exam: Exam, skip_bad_rows: bool) -> None:
    require_name(name)
    refuse_problems(exam.problems, skip_bad_rows and bool(exam.questions))


def preview(
    db: Database, name: str, exam: Exam, skip_bad_rows: bool, decisions: Decisions
) -> Changes:
    """As `compare`, but refuses what saving would refuse."""
    check(name, exam, skip_bad_rows)
    changes = compare(db, name, exam, decisions)
    refuse_if_open(changes.doubts, changes.choices)
    return changes


def save(
    db: Database,
    name: str,
    exam: Exam,
    skip_bad_rows: bool = False,
    decisions: Decisions = UNDECIDED,
    note: str = "",
    seen: str | None = None,
) -> Changes:
    """Save the exam as a dataset.

    `seen` is the dataset's last change when the user was shown what saving would do.
    """
    check(name, exam, skip_bad_rows)
    name = name.strip()
    with db.transaction():
        if seen not in (None, exams.last_change(db, name)):
            raise BenchkitError(
                f"“{name}” was changed meanwhile, as in another tab, so nothing was saved. Look at "
                "what this import would now do, and save again."
            )
        changes = preview(db, name, exam, skip_bad_rows, decisions)
        image_pieces.add(db, (sha for q in changes.questions for sha in q.images), exam.images)
        # Marks belong to single criteria, and so outlast a change of the others.
        is_marked = any(kinds.KINDS[q.kind].has_criteria for q in exam.questions[:1])
        rechecked = set() if is_marked else changes.new_checks
        rereading.keep_verdicts(db, name, rechecked)
        exams.save(db, name, changes.questions, exam.files, note)
        set_aside.save(db, name, exam.set_aside)
        mending.note_saved(db, name, exam)
        histories.save_edits(db, name, changes.edits)
        histories.save_scoring_keys(db, name, changes.scoring_keys)
        rereading.recheck(db, name, rechecked)
        if exam.drafts:
            changes.notes = _save_replies(db, name, exam, changes.questions, skip_bad_rows)
    return changes


def _save_replies(
    db: Database, name: str, exam: Exam, questions: Sequence[Question], skip_bad_rows: bool
) -> list[str]:
    """Save the replies in the exam's own file. Returns what became of them, in words."""
    from_file, problems = in_exam.replies(exam, questions)
    if not from_file and not problems:
        return []
    from_file, options = imported_runs.with_stored_names(db, name, from_file), SaveOptions()
    intake = imported_replies.prepare(db, name, from_file, options)
    problems += intake.problems
    blocking = [problem for problem in problems if problem.level != "warning"]
    if blocking and any(sheet.has_proposed_replies for sheet in exam.sheets):
        return [
            f"The file's replies were not imported. {blocking[0]}",
            "Give it as a file of replies, on the Paste page (benchkit import-responses).",
        ]
    refuse_problems(problems, skip_bad_rows)
    imported_replies.store(db, intake, options)
    return [f"From the same file: {intake.summary()}", *map(str, problems)]
