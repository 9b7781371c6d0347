"""Each model on the plain questions, and on variants of them."""

from dataclasses import replace
from typing import Any

from benchkit import providers
from benchkit.analysis import results, wording
from benchkit.core import run_specs
from benchkit.core.records import Run
from benchkit.core.settings import PLAIN, SHUFFLED
from benchkit.protocols.protocol_runs import Arms, Protocol, ProtocolRun
from benchkit.runner import RunSpec
from benchkit.runner.plans import resolve, selection
from benchkit.store import runs
from benchkit.tasks.task_kind import Analysis

USUAL_VARIANTS = ("none-of-the-others", "options-only", "typos", SHUFFLED)


def _plain_run(protocol_run: ProtocolRun, model: str, title: str) -> Run | None:
    """The model's plain run: the one that it began with, or else the fullest that fits."""
    db, design = protocol_run.db, protocol_run.design
    if protocol_run.runs:
        return protocol_run.by_role().get(title)
    called, progress = providers.parse_model(model), runs.progress(db)
    wanted = resolve.settings(db, _fresh(protocol_run, model), called)
    given = [
        *(["temperature"] if design.temperatures else []),
        *(["max_tokens", "plus_input"] if design.max_tokens else []),
        *(["instruction", "output", "temperature", "max_tokens"] if design.preset else []),
        *("shuffle", "condition", "documents", "batch"),
    ]
    fitting = [
        run
        for run in results.main_runs(db)
        if (run.dataset, run.model) == (design.dataset, called) and progress[run.id].done
        if all(getattr(run.settings, name) == getattr(wanted, name) for name in given)
    ]
    return max(fitting, key=lambda run: progress[run.id].done, default=None)


def _fresh(protocol_run: ProtocolRun, model: str) -> RunSpec:
    design = protocol_run.design
    own: dict[str, Any] = {"preset": design.preset, "repeats": design.repeats or 1}
    if design.temperatures:
        own["temperature"] = design.temperatures[0]
    return design.spec(model, **own)


def _is_complete(protocol_run: ProtocolRun, run: Run, spec: RunSpec) -> bool:
    slots = selection.slots(spec, selection.chosen(protocol_run.db, spec))
    return set(slots) <= runs.answered(protocol_run.db, run)


def _arms(protocol_run: ProtocolRun) -> Arms:
    """A plain run that is complete is no arm, so that what it once cost is not under the cap."""
    design, arms = protocol_run.design, Arms()
    chosen = [name for name in design.variants or USUAL_VARIANTS if name != PLAIN]
    for model, title in design.titles().items():
        spec, plain = _fresh(protocol_run, model), _plain_run(protocol_run, model, title)
        if plain and plain.settings:
            spec = replace(run_specs.like(spec, plain.settings), environment=plain.environment)  # type: ignore[arg-type]
        is_own = plain and title in protocol_run.runs and plain.id in protocol_run.accounts
        if not plain or is_own or not _is_complete(protocol_run, plain, spec):
            arms[title] = replace(spec, name=plain.name if plain else None)
        for name in chosen:
            arms[f"{title}, {name}"] = replace(spec, variant=name, variant_seed=design.seed)
    return arms


def _reused(protocol_run: ProtocolRun) -> dict[str, Run]:
    """By the model's title."""
    titles = protocol_run.design.titles().items()
    plain = {title: _plain_run(protocol_run, model, title) for model, title in titles}
    return {title: run for title, run in plain.items() if run}


def _execute(protocol_run: ProtocolRun) -> None:
    arms = _arms(protocol_run)
    for title, run in _reused(protocol_run).items():
        if title not in arms:
            protocol_run.take_over(title, run)
    protocol_run.run("Asking", arms)


def _notes(protocol_run: ProtocolRun) -> list[str]:
    return [
        f"“{run.name}” is reused as the plain run, and the variants get its settings."
        for run in ({} if protocol_run.runs else _reused(protocol_run)).values()
    ]


PROTOCOL = Protocol(
    "Robustness",
    "Each model answers the plain questions and variants of them, under one spending cap. It "
    "shows whether a model reasons or remembers. A plain run that the study has is reused.",
    _arms,
    lambda protocol_run: (
        f"{wording.joined(list(protocol_run.design.titles().values()))} answered the plain "
        "questions and the variants."
    ),
    parts=(Analysis.VARIANTS,),
    execute=_execute,
    notes=_notes,
    is_only_its_runs=True,
)
