"""A protocol under way: its runs by role, and what it has decided, all kept in the study."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from benchkit import providers, runner
from benchkit.analysis import results
from benchkit.analysis.exhibits import Exhibit
from benchkit.analysis.results import Results, View
from benchkit.core.records import Model, Run
from benchkit.protocols.design import ProtocolDesign
from benchkit.runner import RunSpec, auxiliary_calls
from benchkit.runner.background import BackgroundTask, Paused
from benchkit.store import Database, runs, study_settings
from benchkit.tasks.task_kind import Analysis

Arms = dict[str, RunSpec]  # by role
_TAKEN_OVER = "taken over"


@dataclass
class ProtocolRun:
    db: Database
    design: ProtocolDesign
    runs: dict[str, str] = field(default_factory=dict)  # ids, by role
    decided: dict[str, Any] = field(default_factory=dict)  # once, so that a resume goes alike
    tuning: list[str] = field(default_factory=list)  # the questions on which settings were chosen
    finished: bool = False
    background_task: BackgroundTask = field(default_factory=BackgroundTask)
    keys: Mapping[str, str] = field(default_factory=dict, repr=False)
    capped_with: Sequence[str] = ()  # the account of a whole of which it is a part
    _roles: dict[RunSpec, str] = field(default_factory=dict)  # so that an equal arm runs once

    def save(self) -> None:
        stored = study_settings.StoredProtocol(
            runs=self.runs,
            decided=self.decided,
            tuning=self.tuning,
            finished=self.finished,
            design=self.design.model_dump(mode="json"),
        )
        study_settings.put(self.db, "protocol", self.design.name, vars(stored))

    def plans(self, arms: Arms) -> dict[str, runner.Plan]:
        """A plan for each role. Arms that are equal share a plan."""
        own = self.own_runs()
        names = {
            spec: own[role].name if role in own else spec.name or self.first_name(role)
            for spec, role in self._first_roles(arms).items()
        }
        distinct = list(dict.fromkeys(arms.values()))
        named = [replace(spec, name=names[spec]) for spec in distinct]
        by_spec = dict(zip(distinct, runner.plan_all(self.db, named, self.accounts), strict=True))
        return {role: by_spec[spec] for role, spec in arms.items()}

    def _first_roles(self, arms: Arms) -> dict[RunSpec, str]:
        return {spec: role for role, spec in reversed(arms.items())} | self._roles

    def first_name(self, role: str) -> str:
        """The name that a role's run has until it is renamed."""
        return f"{self.design.name}: {role}"

    @property
    def accounts(self) -> list[str]:
        """The accounts that share its spending cap."""
        paid_before = self.decided.get(_TAKEN_OVER, ())
        own = (id for id in self.runs.values() if id not in paid_before)
        return [*dict.fromkeys(own), *self.capped_with]

    def take_over(self, role: str, run: Run) -> None:
        """Give a role to a finished run of the study's, whose cost is not this protocol's."""
        self.runs = self.runs | {role: run.id}
        self.decided = self.decided | {_TAKEN_OVER: [*self.decided.get(_TAKEN_OVER, ()), run.id]}

    def run(self, stage: str, arms: Arms) -> None:
        """Run the arms, and raise unless all are complete."""
        if self.background_task.stopping.is_set():
            raise Paused("Stopped. Start it again to resume.")
        plans = self.plans(arms)
        jobs = runner.start(
            self.db, list({p.run.id: p for p in plans.values()}.values()), self.keys
        )
        self._roles = self._first_roles(arms)
        self.runs |= {role: plan.run.id for role, plan in plans.items()}
        self.save()
        runner.wait_in_background(self.db, jobs, self.background_task, stage)

    def limits(self, model: Model) -> runner.RunLimits:
        """The limits of its auxiliary calls, which share the spending cap of its runs."""
        design = self.design
        return auxiliary_calls.limits(
            self.db, model, design.concurrency, design.price, design.max_cost, self.accounts
        )

    def ask(self, stage: str, model: str, calls: Sequence[auxiliary_calls.AuxiliaryCall]) -> None:
        called = providers.parse_model(model)
        limits = self.limits(called)
        self.background_task.stage = stage
        auxiliary_calls.make_calls(self.db, called, limits, calls, self.background_task, self.keys)

    def by_role(self) -> dict[str, Run]:
        stored = {run.id: run for run in runs.all_runs(self.db)}
        return {role: stored[id] for role, id in self.runs.items() if id in stored}

    def own_runs(self) -> dict[str, Run]:
        """By role, but without the roles that share the run of an earlier, equal arm."""
        known = self.by_role()
        first = {run.id: role for role, run in reversed(known.items())}
        return {role: run for role, run in known.items() if first[run.id] == role}

    def names(self, roles: Sequence[str] | None = None) -> list[str]:
        """The names of the runs that exist in these roles, or in all."""
        known = self.by_role()
        return [known[role].name for role in (known if roles is None else roles) if role in known]

    def results(self, roles: Sequence[str] | None = None, **view: Any) -> Results:
        return results.load(self.db, self.design.dataset, View(tuple(self.names(roles)), **view))


class Protocol(NamedTuple):
    title: str
    description: str
    arms: Callable[[ProtocolRun], Arms]  # all that it will run, or may if that depends on results
    methods: Callable[[ProtocolRun], str]
    exhibits: Callable[[ProtocolRun], list[Exhibit]] = lambda protocol_run: []
    parts: tuple[Analysis, ...] = (Analysis.ACCURACY,)  # the usual results that its paper shows
    execute: Callable[[ProtocolRun], None] | None = None  # where it does more than run its arms
    # By model, the calls that it makes besides its runs, for the estimate.
    extra_calls: Callable[[ProtocolRun], dict[str, list[auxiliary_calls.AuxiliaryCall]]] = (
        lambda _: {}
    )
    notes: Callable[[ProtocolRun], list[str]] = lambda protocol_run: []  # to know before it starts
    is_only_its_runs: bool = False  # so a manuscript and a design file need tell only of those
