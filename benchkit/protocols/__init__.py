"""Whole study designs, each a composition of the runner, the readers and the statistics."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from benchkit import providers, runner
from benchkit.analysis import tabs
from benchkit.analysis.exhibits import Exhibit, Table
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Run
from benchkit.core.text import storable
from benchkit.protocols import (
    benchmark,
    first_letter,
    references,
    robustness,
    search_results,
    settings_search,
    stability,
)
from benchkit.protocols.design import LIMITS, Name, ProtocolDesign
from benchkit.protocols.protocol_runs import Protocol, ProtocolRun
from benchkit.runner import auxiliary_calls
from benchkit.runner.background import BackgroundTask
from benchkit.store import Database, study_settings
from benchkit.store.exam import exams
from benchkit.tasks import kinds

PROTOCOLS: dict[Name, Protocol] = {
    "text-benchmark": benchmark.TEXT,
    "image-study": benchmark.IMAGES,
    "settings-search": settings_search.PROTOCOL,
    "stability": stability.PROTOCOL,
    "references": references.PROTOCOL,
    "first-letter": first_letter.PROTOCOL,
    "robustness": robustness.PROTOCOL,
}


def started(db: Database) -> dict[str, ProtocolRun]:
    """The protocols that have been started, by name."""
    return {
        name: ProtocolRun(db, ProtocolDesign(**p.design), p.runs, p.decided, p.tuning, p.finished)
        for name, p in study_settings.protocols(db).items()
    }


def reported_with(db: Database, chosen: Sequence[Run]) -> list[ProtocolRun]:
    """The protocols that made these runs; and each settings search, which may have shaped any."""
    ids = {run.id for run in chosen}
    return [
        each
        for each in started(db).values()
        if each.tuning or ids & set(each.runs.values())
        if not PROTOCOLS[each.design.protocol].is_only_its_runs
    ]


def winning_runs(db: Database) -> list[Run]:
    """The winning run of each settings search, for a study with nothing else to report yet."""
    last = search_results.LIMIT
    winners = (
        each.by_role().get(f"{last}, {each.decided.get(last)}") for each in started(db).values()
    )
    return [run for run in winners if run]


def run_of(db: Database, design: ProtocolDesign) -> ProtocolRun:
    """The protocol run of that name; without a name, that with this design; else a new one."""
    exams.require(db, design.dataset)
    kinds.require_text(db, design.dataset)
    if not kinds.of_dataset(db, design.dataset).has_options:
        raise BenchkitError(
            f"The protocols are for multiple-choice exams, and “{design.dataset}” is none. Use "
            "the Run page."
        )
    if design.price and len({*design.models, design.writer, design.second_environment} - {""}) > 1:
        raise BenchkitError(
            "A price is that of one model. Run that model alone with it once; it is remembered."
        )
    known, name = started(db), storable(design.name).strip()

    def changes(other: ProtocolRun) -> list[str]:
        before, now = (
            each.model_dump(exclude={"name", *LIMITS}) for each in (other.design, design)
        )
        return [
            f"  {field}: was {before[field]!r}, now {now[field]!r}"
            for field in now
            if before[field] != now[field]
        ]

    if name in known and (changed := "\n".join(changes(known[name]))):
        raise BenchkitError(
            f"“{name}” was begun with another design:\n{changed}\nGive this one another name."
        )
    title = PROTOCOLS[design.protocol].title
    free = (
        each
        for each in (title, *(f"{title} {n}" for n in range(2, len(known) + 3)))
        if each not in known
    )
    name = name or next((each for each in known if not changes(known[each])), "") or next(free)
    return replace(
        known.get(name) or ProtocolRun(db, design), design=design.model_copy(update={"name": name})
    )


def estimate(protocol_run: ProtocolRun) -> tuple[list[runner.Plan], list[runner.CostEstimate]]:
    """What is still to be run, and all that it will take. Nothing is sent."""
    db, protocol = protocol_run.db, PROTOCOLS[protocol_run.design.protocol]
    by_role = protocol_run.plans(protocol.arms(protocol_run))
    plans = list({plan.run.id: plan for plan in by_role.values()}.values())
    if plans:
        plans[0] = replace(plans[0], notes=(*protocol.notes(protocol_run), *plans[0].notes))
    estimates = [runner.estimate(db, plan) for plan in plans]
    for name, calls in (
        {} if protocol_run.finished else protocol.extra_calls(protocol_run)
    ).items():
        model = providers.parse_model(name)
        estimates.append(auxiliary_calls.estimate(model, protocol_run.limits(model), calls))
    return plans, estimates


def run_protocol(
    protocol_run: ProtocolRun, task: BackgroundTask, keys: Mapping[str, str] | None = None
) -> str:
    """Start the protocol, or resume it where it stopped."""
    protocol = PROTOCOLS[protocol_run.design.protocol]
    protocol_run = replace(
        protocol_run, background_task=task, keys=keys or {}, finished=False, _roles={}
    )
    if protocol.execute:
        protocol.execute(protocol_run)
    else:
        protocol_run.run(protocol.title, protocol.arms(protocol_run))
    protocol_run.finished = True
    protocol_run.save()
    return f"“{protocol_run.design.name}” is finished."


def own_exhibits(protocol_run: ProtocolRun) -> list[Exhibit]:
    has_replies = protocol_run.names() and len(protocol_run.results().scores)
    shown = PROTOCOLS[protocol_run.design.protocol].exhibits(protocol_run) if has_replies else []
    # Each run's name starts with this, which these tables need not repeat.
    prefix = f"{protocol_run.design.name}: "

    def shortened(table: Table) -> Table:
        cells = table.cells.map(lambda cell: cell.removeprefix(prefix))
        notes = [note.replace(prefix, "") for note in table.notes]
        return replace(
            table, cells=cells.rename(columns=lambda name: name.removeprefix(prefix)), notes=notes
        )

    return [shortened(each) if isinstance(each, Table) else each for each in shown]


def all_exhibits(protocol_run: ProtocolRun) -> list[Exhibit]:
    """The protocol's own exhibits, and the usual results that its paper shows."""
    if not protocol_run.names():
        return []
    results, wanted = protocol_run.results(), PROTOCOLS[protocol_run.design.protocol].parts
    parts = tabs.of(results)
    return own_exhibits(protocol_run) + [
        each for name in wanted if name in parts for each in parts[name](results)
    ]
