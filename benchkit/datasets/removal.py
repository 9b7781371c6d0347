"""Delete a run or a dataset, after saying what goes with it."""

from contextlib import ExitStack
from dataclasses import dataclass

from benchkit.core.errors import BenchkitError
from benchkit.core.records import Run
from benchkit.core.text import counted, dollars, some
from benchkit.store import (
    Database,
    analysis_plans,
    api_batches,
    deleting,
    locks,
    participants,
    runs,
)
from benchkit.store.exam import documents, exams
from benchkit.store.variants import checks
from benchkit.tasks.open import marks

_IRREVERSIBLE = "It cannot be undone."


@dataclass(frozen=True)
class Removal:
    runs: tuple[Run, ...]
    dataset: str  # empty where only a run goes
    warning: str
    documents: tuple[str, ...] = ()  # the hashes of those that go


def of_run(db: Database, name: str) -> Removal:
    run = runs.named(db, name)
    _check_no_batch(db, [run])
    lines = [f"This deletes the run “{run.name}”, with {_describe_losses(db, [run])}."]
    alike = (
        other
        for other in runs.all_runs(db)
        if (other.dataset, other.model) == (run.dataset, run.model)
    )
    if not run.variant and any(other.variant for other in alike):
        lines.append("The variants that are compared with it will have no plain run.")
    if run.settings and run.settings.documents:
        lines.append("Its reference documents stay until the dataset is deleted.")
    return Removal((run,), "", " ".join([*lines, _IRREVERSIBLE]))


def of_dataset(db: Database, name: str) -> Removal:
    questions = counted(len(exams.outlines(db, name)), "question")
    its_runs = [run for run in runs.all_runs(db) if run.dataset == name]
    _check_no_batch(db, its_runs)
    listed = f" ({some([run.name for run in its_runs])})" if its_runs else ""
    parts = f"its {questions} with their images and hints, {counted(len(its_runs), 'run')}{listed}"
    lines = [f"This deletes the dataset “{name}”: {parts}, {_describe_losses(db, its_runs)}."]
    if answered := participants.answered(db, name):
        answers = counted(sum(answered.values()), "answer")
        lines.append(f"It also deletes {answers} of {counted(len(answered), 'participant')}.")
    if checked := checks.count(db, name):
        lines.append(f"It also deletes {counted(checked, 'check')} of its variants.")
    deleted, kept = documents.fates(db, name)
    if deleted:
        lines.append(f"It also deletes {_describe_documents(db, deleted)}.")
    if kept:
        lines.append(f"It keeps {_describe_documents(db, kept)}, which another dataset uses.")
    return Removal(tuple(its_runs), name, " ".join([*lines, _IRREVERSIBLE]), deleted)


def _check_no_batch(db: Database, deleted_runs: list[Run]) -> None:
    is_judged = any(
        each.run_id.startswith(api_batches.OF_A_JUDGE) for each in api_batches.all_batches(db)
    )
    if is_judged and marks.open_runs(db, deleted_runs):
        raise BenchkitError(
            "A judge has a batch at its service, which may hold these replies. First collect it, "
            "or cancel it, on the Review page (benchkit batches --cancel judge)."
        )
    for run in deleted_runs:
        if api_batches.of_run(db, run):
            raise BenchkitError(
                f"“{run.name}” has a batch at its service, which would stay there. First press "
                "“Cancel the batch” on the Run page (benchkit batches --cancel RUN)."
            )


def _describe_losses(db: Database, deleted_runs: list[Run]) -> str:
    replies, labels, cost = deleting.extent(db, [run.id for run in deleted_runs])
    cost_note = f" that cost {dollars(cost)}" if cost else ""
    reply_count = counted(replies, "reply", "replies")
    return f"{reply_count}{cost_note} and {counted(labels, 'label')} that people or files gave"


def _describe_documents(db: Database, hashes: tuple[str, ...]) -> str:
    names = documents.names(db)
    return f"{counted(len(hashes), 'reference document')} ({some([names[h] for h in hashes])})"


def delete(db: Database, removal: Removal) -> None:
    """Carry out a removal, unless more would go than its warning said."""
    with ExitStack() as held_locks:
        for run in removal.runs:
            held_locks.callback(locks.claim(db, run).release)
        with locks.auxiliary_calls(db), db.transaction():
            current = (
                of_dataset(db, removal.dataset)
                if removal.dataset
                else of_run(db, removal.runs[0].name)
            )
            if current != removal:
                raise BenchkitError(
                    "The study has changed meanwhile, so nothing was deleted. Look again."
                )
            for run in removal.runs:
                analysis_plans.note_deleted(db, run)
            deleting.runs(db, [run.id for run in removal.runs])
            if removal.dataset:
                deleting.dataset(db, removal.dataset)
                documents.delete(db, removal.documents)
