"""Add, correct and remove the user's own variants of a dataset."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchkit.core.errors import BenchkitError
from benchkit.core.records import OwnVariant
from benchkit.core.settings import PLAIN
from benchkit.core.text import counted, sentences, some, storable
from benchkit.datasets import exam_import
from benchkit.datasets.exam_import import Exam, ImportOptions
from benchkit.importing import versions, word_lists
from benchkit.importing.table import refuse_problems
from benchkit.store import Database, runs
from benchkit.store.exam import exams
from benchkit.store.variants import changed_questions
from benchkit.store.variants import own as stored
from benchkit.tasks import variants
from benchkit.tasks.variants import library, own

__all__ = ["ImportOptions", "Source"]

_LONGEST_NAME = 40


@dataclass(frozen=True)
class Source:
    """What a variant is made from: one of the first three."""

    words: Path | None = None
    sentence: str | None = None
    version: Path | None = None
    options: ImportOptions = field(default_factory=ImportOptions)  # for reading a version
    by_order: bool = False
    skip_bad_rows: bool = False


def read(db: Database, dataset: str, name: str, source: Source) -> tuple[OwnVariant, list[str]]:
    """The variant, and what the user should know of its file. Nothing is saved."""
    name = _checked_name(db, dataset, name)
    if sum(each is not None for each in (source.words, source.sentence, source.version)) != 1:
        raise BenchkitError(
            "A variant is made from one of three: a list of words (--words), a sentence "
            "(--sentence) or a second version of the exam (--version). Give one."
        )
    if source.words:
        pairs, notes = word_lists.read(source.words)
        return OwnVariant(name, "words", words=pairs, file=source.words.name), notes
    if not source.version:
        sentence = own.checked_sentence(storable(source.sentence or ""))
        return OwnVariant(name, "sentence", sentence=sentence), []
    other = read_version(source.version, source.options)
    refuse_problems(other.problems, source.skip_bad_rows and bool(other.questions), 10)
    if not all(question.options for question in other.questions):
        raise BenchkitError(f"{source.version.name} has no options. Give a multiple-choice exam.")
    wordings, notes = versions.match(
        exams.questions(db, dataset), exams.display_names(db, dataset), other, source.by_order
    )
    notes += [f"Left out: {problem}" for problem in other.problems if problem.level == "bad row"]
    made = OwnVariant(name, "version", version=wordings, file=source.version.name)
    return replace(made, columns=dict(source.options.columns), by_order=source.by_order), notes


def read_version(path: Path, options: ImportOptions) -> Exam:
    """A version has the exam's images, so it need not bring those that it names."""
    exam = exam_import.read([path], options)
    roles = {column: role for sheet in exam.sheets for column, role in sheet.roles.items()}
    if ignored := {column: "ignore" for column, role in roles.items() if role == "image"}:
        return exam_import.read([path], replace(options, columns={**options.columns, **ignored}))
    return exam


def _checked_name(db: Database, dataset: str, name: str) -> str:
    variants.exact_name(db, dataset, library.BUILT_IN[0].name)  # refuses another kind of task
    name = " ".join(storable(name).split())
    known = {each.casefold(): each for each in stored.kinds(db, dataset)}
    reserved = {PLAIN, *(each.name for each in library.BUILT_IN)} - known.keys()
    if not 0 < len(name) <= _LONGEST_NAME or name.casefold() in reserved:
        raise BenchkitError(
            f"Give the variant a name of its own, of up to {_LONGEST_NAME} letters, such as: "
            "brand names"
        )
    return known.get(name.casefold(), name)


def check_replaceable(db: Database, dataset: str, variant: OwnVariant) -> None:
    earlier = stored.load(db, dataset, variant.name)
    is_same = earlier and replace(earlier, file=variant.file) == variant
    if earlier and not is_same and {earlier.kind, variant.kind} != {"version"}:
        _refuse_if_used(db, dataset, variant.name, "Give this one another name")


def save(db: Database, dataset: str, variant: OwnVariant) -> str:
    """Returns what it does, in words. Once it has been run, only a version can be corrected."""
    with db.transaction():
        earlier = stored.load(db, dataset, variant.name)
        check_replaceable(db, dataset, variant)
        varied = variants.apply(own.variant(variant), dataset, exams.questions(db, dataset), 0)
        if not varied.changed:
            raise BenchkitError(f"{varied.summary()} Nothing was saved. Check it against the exam.")
        if earlier != variant:
            stored.save(db, dataset, variant)
        corrected = _correct(db, dataset, variant, varied) if variant.kind == "version" else ""
        return sentences(variants.checked(db, varied).summary(), corrected)


def _correct(db: Database, dataset: str, variant: OwnVariant, varied: variants.Varied) -> str:
    """Carry a version's keys back to its earlier wordings that had the same options."""
    updated, rekeyed, older = [], set(), set()
    answered = set(changed_questions.answered(db, dataset, variant.name))
    for old in changed_questions.of_variant(db, dataset, variant.name):
        now = varied.changed.get(old.question)
        new = replace(old, is_older=not now or now.change_id != old.id)
        if now and now.change and now.options == json.loads(old.options):
            new = replace(new, own_key=list(now.full_key), for_key=list(now.change.for_key))
        updated += [new] if new != old else []
        if old.id in answered:
            rekeyed |= {old.question} if new.own_key != old.own_key else set()
            older |= {old.question} if new.is_older and not old.is_older else set()
    changed_questions.save(db, updated)
    return sentences(
        rekeyed and f"The replies to {counted(len(rekeyed), 'question')} are scored by a new key.",
        older
        and f"The replies to {counted(len(older), 'question')} were given to a wording that the "
        "version no longer has. They still count, with a note.",
    )


def remove(db: Database, dataset: str, name: str) -> None:
    """Its checks stay, and hold again if it is added again."""
    with db.transaction():
        name = variants.exact_name(db, dataset, name)
        if name not in stored.kinds(db, dataset):
            raise BenchkitError(f"“{name}” comes with benchkit. Only your own can be removed.")
        _refuse_if_used(db, dataset, name, "Keep it")
        stored.remove(db, dataset, name)


def _refuse_if_used(db: Database, dataset: str, name: str, fix: str) -> None:
    using = [r.name for r in runs.all_runs(db) if (r.dataset, r.variant) == (dataset, name)]
    if using:
        raise BenchkitError(
            f"The variant “{name}” has been asked, in {some([f'“{each}”' for each in using])}, so "
            f"it must stay as it is. {fix}, or delete {'those runs' if using[1:] else 'that run'}."
        )
