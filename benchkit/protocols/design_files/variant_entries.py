"""Variants in a design file. A version is exam text, so the file has only its hash."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from benchkit.core.errors import BenchkitError
from benchkit.core.records import OwnVariant
from benchkit.core.text import counted
from benchkit.protocols.design_files import exam_entries
from benchkit.protocols.design_files.file import RunEntry, VariantEntry
from benchkit.store import Database
from benchkit.store.exam import exams
from benchkit.store.variants import changed_questions, checks
from benchkit.store.variants import own as stored
from benchkit.store.variants.checks import VariantCheck
from benchkit.tasks import variants
from benchkit.tasks.variants import own


def entries(db: Database, runs: Sequence[RunEntry]) -> list[VariantEntry]:
    """Of the runs' variants, those that are the user's own or that a check has thinned."""
    used = dict.fromkeys((run.dataset, run.variant) for run in runs if run.variant)
    every = (_entry(db, dataset, name) for dataset, name in used)
    return [entry for entry in every if entry.model_dump(exclude_defaults=True).keys() - _NAMING]


_NAMING = {"dataset", "name"}


def _entry(db: Database, dataset: str, name: str) -> VariantEntry:
    hashes = exam_entries.question_hashes(exams.questions(db, dataset))
    unfair = {each.question for each in variants.checks_of(db, dataset, name) if not each.is_fair}
    source = stored.load(db, dataset, name) or OwnVariant(name, "words")
    return VariantEntry(
        dataset=dataset,
        name=name,
        words=list(source.words),
        sentence=source.sentence,
        version=source.file if source.version else "",
        columns=dict(source.columns),
        by_order=source.by_order,
        sha256=_version_hash(source),
        left_out=sorted(hashes[id] for id in unfair if id in hashes),
    )


def _version_hash(variant: OwnVariant) -> str:
    content = sorted(
        json.dumps([each.exam_wording, each.stem, each.context, each.options, list(each.key)])
        for each in variant.version.values()
    )
    return hashlib.sha256("".join(content).encode()).hexdigest() if content else ""


def bring_in(
    db: Database, entry: VariantEntry, dataset: str, seeds: set[int], design_file: Path
) -> list[str]:
    """Add the variant where the study lacks it. Returns what the user should know."""
    from benchkit.datasets import own_variants  # which brings the reader of every format

    known = stored.load(db, dataset, entry.name)
    wanted = None
    if entry.words:
        wanted = OwnVariant(entry.name, "words", words=tuple(entry.words))
    elif entry.sentence:
        wanted = OwnVariant(entry.name, "sentence", sentence=own.checked_sentence(entry.sentence))
    elif entry.version and not known:
        if not (path := design_file.parent / Path(entry.version).name).is_file():
            raise BenchkitError(
                f"The design asks a version of “{dataset}” that it does not hold. Put {path.name} "
                f"beside {design_file.name}, or add it to this study as “{entry.name}” (benchkit "
                "variants)."
            )
        options = own_variants.ImportOptions(columns=entry.columns)
        source = own_variants.Source(
            version=path, options=options, by_order=entry.by_order, skip_bad_rows=bool(entry.sha256)
        )
        wanted, _ = own_variants.read(db, dataset, entry.name, source)
    if wanted and not known:
        own_variants.save(db, dataset, known := wanted)
    is_other = known and wanted and (known.words, known.sentence) != (wanted.words, wanted.sentence)
    if known and (is_other or entry.sha256 not in ("", _version_hash(known))):
        raise BenchkitError(
            f"The variant “{entry.name}” of this study is not that of {design_file.name}. "
            "Reproduce it in a new study, with the same list, sentence or version."
        )
    return _leave_out(db, entry, dataset, seeds)


def _leave_out(db: Database, entry: VariantEntry, dataset: str, seeds: set[int]) -> list[str]:
    if not entry.left_out:
        return []
    by_hash = exam_entries.question_ids(db, dataset)
    ids = {by_hash.get(each) for each in entry.left_out}
    changed = [
        question
        for seed in seeds
        for question in variants.of_exam(db, dataset, entry.name, seed).changed.values()
        if question.id in ids
    ]
    said = {each.change_id for each in checks.in_force(db, dataset, entry.name)}
    new = [question for question in changed if question.change_id not in said]
    changed_questions.keep(db, dataset, new)
    checks.add(db, [VariantCheck(question.change_id, None, False) for question in new])
    number = counted(len({question.id for question in new}), "question")
    return [f"The design leaves {number} out of the variant “{entry.name}”."] if new else []
