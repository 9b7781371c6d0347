"""Write a study's design file."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import tomli_w

from benchkit import protocols, providers
from benchkit.analysis import results
from benchkit.analysis.results import View
from benchkit.core.records import Run
from benchkit.core.settings import Settings, Slot
from benchkit.core.version import __version__
from benchkit.protocols.design import DocumentEntry, ProtocolDesign
from benchkit.protocols.design_files import exam_entries, file, variant_entries
from benchkit.protocols.design_files.file import Asked, DesignFile, Layout, Result, RunEntry
from benchkit.protocols.protocol_runs import ProtocolRun
from benchkit.runner import last_limits
from benchkit.runner.plans import resolve
from benchkit.store import Database, runs
from benchkit.store.exam import documents, exams
from benchkit.tasks.choice import batches


def write(db: Database, view: View) -> str:
    """The design, as TOML, of the view's datasets. Runs that were made elsewhere are left out."""
    chosen = results.chosen_runs(db, view.runs)
    started = protocols.reported_with(db, chosen)
    designs = [each.design for each in started]
    datasets = dict.fromkeys([run.dataset for run in chosen] + [each.dataset for each in designs])
    hashes = {name: exam_entries.question_hashes(exams.questions(db, name)) for name in datasets}
    of_protocols = {id for each in started for id in each.runs.values()}
    entries = [
        entry
        for run in chosen
        if run.settings and run.origin == "called" and run.id not in of_protocols
        if (entry := _run_entry(db, run, run.settings, hashes[run.dataset]))
    ]
    # A protocol's results go by role, which a reproduction knows whatever the runs are called.
    recorded_as = {
        run.name: each.first_name(role) for each in started for role, run in each.own_runs().items()
    } | {entry.name: entry.name for entry in entries}
    presets = {design.preset for design in designs} - {design.name for design in designs}
    design_file = DesignFile(
        benchkit=__version__,
        datasets=[
            exam_entries.entry(db, name, _layouts_relied_on(name, entries, designs))
            for name in datasets
        ],
        variants=variant_entries.entries(db, entries),
        presets={
            name: file.Preset(**preset)
            for name, preset in resolve.presets(db).items()
            if name in presets
        },
        protocols=[_protocol_entry(db, each, hashes[each.design.dataset]) for each in started],
        runs=entries,
        analysis=file.Analysis(test=view.test, baseline=view.baseline),
        results=_results(db, recorded_as),
    )
    fields = design_file.model_dump(mode="json", exclude_defaults=True, exclude_none=True)
    return tomli_w.dumps(fields)


def _run_entry(
    db: Database, run: Run, settings: Settings, hashes: Mapping[str, str]
) -> RunEntry | None:
    """The run's entry; None where all its questions have left the exam."""
    if not (slots := [slot for slot in runs.slots(db, run) if slot[0] in hashes]):
        return None
    fields: dict[str, Any] = {
        name: value for name, value in vars(settings).items() if name in RunEntry.model_fields
    }
    names = documents.names(db)
    fields["documents"] = [
        DocumentEntry(file=names[each.sha256], **each._asdict()) for each in settings.documents
    ]
    if settings.plus_input:
        fields["max_tokens"] = f"input+{settings.max_tokens}"
    if run.environment != providers.environment(run.model):
        fields["environment"] = run.environment
    repeats = max(repeat for _, repeat in slots)
    if settings.batch == 1 and len(slots) == repeats * len(hashes):
        fields["repeats"] = repeats
    else:
        # The flags that chose them would choose others from an exam that has changed since.
        fields["asked"] = _asked(_groups(db, run, settings, slots), hashes)
        fields["chosen_as"] = runs.how_chosen(db, run)
    model, price = file.model_text(run.model), last_limits(db, run).price
    return RunEntry(name=run.name, dataset=run.dataset, model=model, price=price, **fields)


def _groups(db: Database, run: Run, settings: Settings, slots: Sequence[Slot]) -> list[list[Slot]]:
    """The slots of each prompt that holds many questions; or else, of each repeat."""
    if settings.batch > 1:
        return batches.split(db, run.dataset, settings, slots, runs.slots_by_call(db, run))
    by_repeat = defaultdict(list)
    for slot in slots:
        by_repeat[slot[1]].append(slot)
    return list(by_repeat.values())


def _asked(groups: Sequence[Sequence[Slot]], hashes: Mapping[str, str]) -> list[Asked]:
    repeats = defaultdict(list)
    for group in groups:
        repeats[" ".join(hashes[id] for id, _ in group)].append(group[0][1])
    return [Asked(questions=questions, repeats=numbers) for questions, numbers in repeats.items()]


def _protocol_entry(
    db: Database, protocol_run: ProtocolRun, hashes: Mapping[str, str]
) -> ProtocolDesign:
    """Where the exam has grown since, it names the questions that the protocol chose from."""
    design = protocol_run.design
    its_runs = [run for run in runs.all_runs(db) if run.id in protocol_run.runs.values()]
    later = exams.added_since(db, design.dataset, its_runs[0].created_at) if its_runs else set()
    if later:
        later -= {id for run in its_runs for id, _ in runs.slots(db, run)}
    among = [hashes[id] for id in design.among or hashes if id in hashes and id not in later]
    # Whether a service may keep the exam for a while is for whoever runs the file to choose.
    update = {"among": among if len(among) < len(hashes) else [], "batch_api": False}
    return design.model_copy(update=update)


def _layouts_relied_on(
    dataset: str, entries: Sequence[RunEntry], designs: Sequence[ProtocolDesign]
) -> set[Layout]:
    its_entries = [entry for entry in entries if entry.dataset == dataset]
    designs = [design for design in designs if design.dataset == dataset]
    is_relied_on: dict[Layout, bool] = {
        "ids": any(entry.shuffle is not None for entry in its_entries)
        or any(d.sample or d.protocol in ("settings-search", "stability") for d in designs),
        "order": any(design.protocol == "references" for design in designs),
        "tags": any(entry.joined_by for entry in its_entries)
        or any(design.where or design.joined_by for design in designs),
    }
    return {layout for layout, applies in is_relied_on.items() if applies}


def _results(db: Database, names: Mapping[str, str]) -> dict[str, Result]:
    """`names` has, by a run's name, its name in the file."""
    return {
        names[name]: Result(
            n=int(loaded.counts["n"][name]),
            accuracy=round(loaded.means[name].mean(), 6),
            older_wording=int(loaded.counts["older_wording"][name]),
        )
        for loaded in (results.load_each(db, View(tuple(names))) if names else ())
        for name in loaded.names
        if loaded.counts["n"][name]
    }
