"""Each model on the plain questions, and on variants of them."""

from dataclasses import replace
from typing import Any, cast

from benchkit import providers, runner
from benchkit.analysis import results, wording
from benchkit.core import run_specs
from benchkit.core.records import Run
from benchkit.core.settings import PLAIN, SHUFFLED, Environment
from benchkit.protocols.protocol_runs import Arms, Protocol, ProtocolRun
from benchkit.runner import RunSpec
from benchkit.runner.plans import resolve
from benchkit.store import run_names, runs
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


def _wanted(protocol_run: ProtocolRun) -> Arms:
    design, arms = protocol_run.design, Arms()
    chosen = [name for name in design.variants or USUAL_VARIANTS if name != PLAIN]
    for model, title in design.titles().items():
        spec, plain = _fresh(protocol_run, model), _plain_run(protocol_run, model, title)
        if plain and plain.settings:
            environment = cast(Environment, plain.environment)
            spec = replace(run_specs.like(spec, plain.settings), environment=environment)
        arms[title] = replace(spec, name=plain.name if plain else None)
        for name in chosen:
            arms[f"{title}, {name}"] = replace(spec, variant=name, variant_seed=design.seed)
    return arms


def _reused(protocol_run: ProtocolRun) -> dict[str, runner.Plan]:
    """By role, the plans of the runs that the study had before."""
    own = protocol_run.accounts
    wanted = {
        r: spec for r, spec in _wanted(protocol_run).items() if protocol_run.runs.get(r) not in own
    }
    plans = {role: runner.plan(protocol_run.db, spec) for role, spec in wanted.items()}
    return {role: plan for role, plan in plans.items() if not plan.is_new}


def _arms(protocol_run: ProtocolRun) -> Arms:
    """A run that is complete is no arm, so that what it once cost is not under the cap."""
    reused, arms = _reused(protocol_run), Arms()
    for role, spec in _wanted(protocol_run).items():
        if role not in reused:
            arms[role] = replace(spec, name=role if role not in _taken(protocol_run) else None)
        elif reused[role].has_work:
            arms[role] = replace(spec, name=reused[role].run.name)
    return arms


def _taken(protocol_run: ProtocolRun) -> set[str]:
    """The names that other runs have or had. The protocol's name then goes before a role's."""
    db = protocol_run.db
    return {run.name for run in runs.all_runs(db)} | {each.name for each in run_names.former(db)}


def _execute(protocol_run: ProtocolRun) -> None:
    arms = _arms(protocol_run)
    for role, plan in _reused(protocol_run).items():
        if role not in arms:
            protocol_run.take_over(role, plan.run)
    protocol_run.run("Asking", arms)


def _notes(protocol_run: ProtocolRun) -> list[str]:
    return [
        f"“{plan.run.name}” is reused"
        + ("." if plan.run.variant else " as the plain run, and the variants get its settings.")
        for plan in _reused(protocol_run).values()
    ]


PROTOCOL = Protocol(
    "Robustness",
    "Each model answers the plain questions and variants of them, under one spending cap. It "
    "shows whether a model reasons or remembers. Runs that the study has are reused.",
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
