"""Run a design file again, or on another model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchkit import protocols, providers, runner
from benchkit.core.errors import BenchkitError
from benchkit.core.settings import Selection, values_of
from benchkit.core.text import counted
from benchkit.importing import limits
from benchkit.protocols.design import DocumentEntry, ProtocolDesign
from benchkit.protocols.design_files import exam_entries, file, variant_entries
from benchkit.protocols.design_files.file import DesignFile, RunEntry
from benchkit.protocols.protocol_runs import ProtocolRun
from benchkit.runner.background import BackgroundTask
from benchkit.runner.plans import resolve
from benchkit.store import Database, spending, study_settings
from benchkit.store.exam import documents as stored_documents
from benchkit.tasks import documents


@dataclass(frozen=True)
class Reproduction:
    """Everything under the new names that it gets, so that no earlier run is taken for it."""

    db: Database
    source: DesignFile
    protocol_runs: dict[str, ProtocolRun]  # by the name in the file
    specs: dict[str, runner.RunSpec]  # likewise
    model: str  # in place of the file's, if any
    accounts: list[str]  # through which all its parts share a spending cap, if one was given
    excluded: dict[str, set[str] | None]  # by dataset, what the file's results leave out
    notes: list[str]


@dataclass(frozen=True)
class _Changes:
    """What differs between the file and its reproduction."""

    path: Path
    datasets: Mapping[str, str]  # their names in this study
    model: str
    base_url: str | None
    price: Sequence[float] | None
    suffix: str  # of each name
    max_cost: float | None = None
    batch_api: bool = False

    def model_for(self, text: str) -> str:
        """The model that is asked in place of this one."""
        if self.model or not self.base_url or text.startswith("local/"):
            return self.model or text
        return file.model_text(providers.parse_model(text.partition("@http")[0], self.base_url))


def name_of(design: ProtocolDesign) -> str:
    return design.name or protocols.PROTOCOLS[design.protocol].title


def prepare(
    db: Database,
    path: Path,
    model: str | None,
    base_url: str | None,
    max_cost: float | None = None,
    price: Sequence[float] | None = None,
    batch_api: bool = False,
) -> Reproduction:
    """Brings in the datasets, documents and presets that the file names. No model is called."""
    source = file.read(path)
    if not source.protocols and not source.runs:
        raise BenchkitError(
            f"{path.name} has no protocol and no run. See the examples in data/studies."
        )
    new_model = file.model_text(providers.parse_model(model, base_url)) if model else ""
    suffix = f" ({providers.parse_model(new_model).short_name if new_model else 'again'})"
    protocol_names = [name_of(design) for design in source.protocols]
    parts = sorted(name + suffix for name in (*protocol_names, *(run.name for run in source.runs)))
    account = "\n".join(["reproduction", *parts])
    max_cost = max_cost or spending.cap(db, [account]).amount
    accounts = [account] if max_cost else []
    with db.transaction():  # so that a refusal leaves no key corrected
        matched = {each.name: exam_entries.match(db, each, path) for each in source.datasets}
        datasets = {name: exam.name for name, exam in matched.items()}
        changes = _Changes(path, datasets, new_model, base_url, price, suffix, max_cost, batch_api)
        used = [run.model for run in source.runs]
        used += [each for design in source.protocols for each in design.models]
        if price and len(set(map(changes.model_for, used))) > 1:
            raise BenchkitError(
                "A price is that of one model. Run that model alone with it once; it is remembered."
            )
        notes = [note for exam in matched.values() for note in exam.notes]
        seeds = {0, *(run.variant_seed for run in source.runs), *(p.seed for p in source.protocols)}
        for variant in source.variants:
            dataset = datasets.get(variant.dataset, variant.dataset)
            notes += variant_entries.bring_in(db, variant, dataset, seeds, path)
        for name, preset in source.presets.items():
            study_settings.put(db, "preset", name + suffix, preset.model_dump(exclude_none=True))
        protocol_runs = {}
        for name, design in zip(protocol_names, source.protocols, strict=True):
            if design.preset in (*source.presets, *protocol_names):
                design = design.model_copy(update={"preset": design.preset + suffix})
            protocol_runs[name] = protocols.run_of(db, _design(db, design, changes))
            protocol_runs[name].capped_with = accounts
        specs, seen = {}, dict[str, runner.RunSpec]()
        for entry in source.runs:
            spec = _spec(db, entry, changes)
            # On one new model, runs that differed only in their model are one.
            specs[entry.name] = (
                seen.setdefault(repr(replace(spec, name=None)), spec) if new_model else spec
            )
    notes += [
        f"The recorded result of “{name}” includes "
        f"{counted(result.older_wording, 'reply', 'replies')} to questions that were reworded or "
        "removed since. The exam is asked as it now stands."
        for name, result in source.results.items()
        if result.older_wording
    ]
    excluded = {exam.name: exam.excluded for exam in matched.values()}
    return Reproduction(db, source, protocol_runs, specs, new_model, accounts, excluded, notes)


def _design(db: Database, design: ProtocolDesign, changes: _Changes) -> ProtocolDesign:
    dataset, name = changes.datasets.get(design.dataset, design.dataset), name_of(design)
    folder, price = changes.path.parent, changes.price or (None if changes.model else design.price)
    update: dict[str, Any] = {
        "name": name + changes.suffix,
        "dataset": dataset,
        "models": list(dict.fromkeys(map(changes.model_for, design.models))),
        "documents": [_document(db, dataset, each, folder) for each in design.documents],
        "among": _ids(db, dataset, [design.among], f"“among” of “{name}”")[0],
        "price": price and tuple(price),
        "max_cost": changes.max_cost or design.max_cost,
        "batch_api": changes.batch_api or design.batch_api,
    }
    for field in ("writer", "second_environment"):
        text = getattr(design, field)
        update[field] = changes.model_for(text) if text and not changes.model else ""
    return design.model_copy(update=update)


def _spec(db: Database, entry: RunEntry, changes: _Changes) -> runner.RunSpec:
    dataset = changes.datasets.get(entry.dataset, entry.dataset)
    model = changes.model_for(entry.model)
    if entry.asked and (both := entry.model_fields_set & values_of(entry, Selection).keys()):
        raise BenchkitError(
            f"{changes.path.name}: the run “{entry.name}” lists its questions under “asked”, and "
            f"also has “{min(both)}”. Remove one of the two."
        )
    listed = [part.questions.split() for part in entry.asked]
    groups = zip(_ids(db, dataset, listed, f"“asked” of “{entry.name}”"), entry.asked, strict=True)
    documents = [_document(db, dataset, each, changes.path.parent) for each in entry.documents]
    fields: dict[str, Any] = entry.model_dump() | {
        "name": entry.name + changes.suffix,
        "dataset": dataset,
        "model": model,
        "documents": [each.reference for each in documents],
        "asked": [[(id, repeat) for id in ids] for ids, part in groups for repeat in part.repeats],
        "environment": entry.environment if model == entry.model else None,
        "price": changes.price or (None if changes.model else entry.price),
        "max_cost": changes.max_cost,
        "batch_api": changes.batch_api and providers.may_have_batch_api(model),
    }
    return runner.RunSpec(**fields)


def _ids(db: Database, dataset: str, lists: Sequence[Sequence[str]], place: str) -> list[list[str]]:
    """The questions that these lists of hashes name."""
    known = exam_entries.question_ids(db, dataset) if any(lists) else {}
    if absent := {each for hashes in lists for each in hashes} - known.keys():
        raise BenchkitError(
            f"The dataset “{dataset}” lacks {counted(len(absent), 'question')} listed under "
            f"{place}. Import the same exam; or to run on another, remove that list from the file."
        )
    return [[known[each] for each in hashes] for hashes in lists]


def _document(db: Database, dataset: str, document: DocumentEntry, folder: Path) -> DocumentEntry:
    if document.sha256 in stored_documents.names(db):
        stored_documents.attach(db, dataset, document.sha256)
        return document
    path = folder / document.file
    if path.suffix.lower() not in (".pdf", ".txt", ".md") or not path.resolve().is_relative_to(
        folder.resolve()
    ):
        raise BenchkitError(
            f"The document “{document.file}” must be a PDF or text file beside the design file. "
            "Put it there."
        )
    sha256 = documents.add(db, dataset, path.name, limits.read_bytes(path))
    if document.sha256 not in ("", sha256):
        raise BenchkitError(
            f"{path.name} is not the document that the design used. Get that one, or remove its "
            "line sha256."
        )
    return document.model_copy(update={"sha256": sha256})


def _plans(reproduction: Reproduction) -> list[runner.Plan]:
    return runner.plan_all(
        reproduction.db,
        list({spec.name: spec for spec in reproduction.specs.values()}.values()),
        reproduction.accounts,
    )


def estimate(reproduction: Reproduction) -> tuple[list[runner.Plan], list[runner.CostEstimate]]:
    plans = _plans(reproduction)
    estimates = [runner.estimate(reproduction.db, plan) for plan in plans]
    presets = resolve.presets(reproduction.db)
    for protocol_run in reproduction.protocol_runs.values():
        if protocol_run.design.preset not in ("", *presets):  # a search before it will make it
            protocol_run = replace(
                protocol_run, design=protocol_run.design.model_copy(update={"preset": ""})
            )
        more, costs = protocols.estimate(protocol_run)
        plans, estimates = plans + more, estimates + costs
    return plans, estimates


def reproduce(
    reproduction: Reproduction, task: BackgroundTask, keys: Mapping[str, str] | None = None
) -> str:
    for protocol_run in reproduction.protocol_runs.values():
        protocols.run_protocol(protocol_run, task, keys)
    runner.wait_in_background(
        reproduction.db, runner.start(reproduction.db, _plans(reproduction), keys), task, "Asking"
    )
    return ""
