"""The kinds of task. No code outside this folder asks which of them it has."""

from benchkit.core.errors import BenchkitError
from benchkit.importing.exams.cases import CaseForm
from benchkit.store import Database
from benchkit.store.exam import exams
from benchkit.tasks.bundle.kind import BUNDLE
from benchkit.tasks.choice.kind import CHOICE
from benchkit.tasks.open import files as open_files
from benchkit.tasks.open.kind import OPEN
from benchkit.tasks.short.kind import SHORT
from benchkit.tasks.task_kind import TaskKind
from benchkit.tasks.verdicts.kind import VERDICTS

# Study files hold these names.
KINDS: dict[str, TaskKind] = {
    "choice": CHOICE,
    "short": SHORT,
    "bundle": BUNDLE,
    "verdicts": VERDICTS,
    "open": OPEN,
}

OWN_FORMS = (open_files.FORM,)  # the readers of kinds whose files are laid out in their own way


def of_dataset(db: Database, dataset: str) -> TaskKind:
    return KINDS[exams.kind(db, dataset)]


def require_text(db: Database, dataset: str) -> None:
    if not of_dataset(db, dataset).can_be_asked:
        raise BenchkitError(
            f"“{dataset}” is known by right and wrong alone, so no model can be asked its "
            "questions. Import the exam itself, under another name."
        )


def case_forms() -> dict[str, CaseForm]:
    return {name: kind.case_form for name, kind in KINDS.items() if kind.case_form}


def foreign_settings(kind: TaskKind) -> set[str]:
    """The settings that only other kinds take."""
    return {name for each in KINDS.values() for name in each.own_settings} - kind.own_settings
