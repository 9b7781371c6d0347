"""What the user asked for becomes a run, new or resumed, and the list of what is left to ask."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from benchkit import providers
from benchkit.core import request_options, run_specs
from benchkit.core.errors import BenchkitError
from benchkit.core.records import ApiBatch, Model, Question, Request, Run
from benchkit.core.settings import RunSpec, Selection, Settings, Slot, values_of
from benchkit.core.text import counted, group_key, storable
from benchkit.providers import batch_api, prices, privacy, quirks
from benchkit.providers.common import host
from benchkit.runner.plans import caps, resolve, selection
from benchkit.store import Database, api_batches, outcomes, runs, spending
from benchkit.store.exam import exams
from benchkit.tasks import documents, prompts, variants
from benchkit.tasks.choice import batches


@dataclass(frozen=True)
class RunLimits:
    """What may change from one start of a run to the next, since it shapes no reply."""

    concurrency: int
    price: Sequence[float] | None = None
    max_cost: float | None = None  # None keeps the cap that is stored
    capped_together: Sequence[str] = ()  # the runs whose costs count toward the cap
    questions: str = ""  # how they were chosen, in words
    selection: Mapping[str, Any] = field(default_factory=dict)  # the same, as fields of a spec
    batch_api: bool = False
    together: Sequence[Sequence[Slot]] = ()  # the prompts that a later start must cut alike
    is_lm_studio: bool = False  # by the provider that was typed, which a model does not keep


@dataclass(frozen=True)
class Plan:
    run: Run
    settings: Settings
    is_new: bool
    questions: dict[str, exams.Outline]
    todo: list[Slot]
    limits: RunLimits
    together: Sequence[Sequence[Slot]] = ()  # those that a design file puts in one prompt
    notes: tuple[str, ...] = ()
    money_notes: tuple[str, ...] = ()  # on the spending cap; unlike notes, no cause for a warning
    batches: Sequence[ApiBatch] = ()  # those that an earlier start has left at the service
    only_cancels: bool = False  # those, and collects what is done; it asks nothing
    varied: variants.Varied = field(default_factory=variants.Varied)  # where it has a variant

    @property
    def has_work(self) -> bool:
        return bool(self.todo or self.batches)

    @property
    def uses_batches(self) -> bool:
        return self.limits.batch_api or bool(self.batches)


def plan_all(db: Database, wanted: Sequence[RunSpec], also: Sequence[str] = ()) -> list[Plan]:
    """Runs that are started together share one spending cap, `also` with these accounts."""
    plans: list[Plan] = []
    for spec in wanted:
        new = _plan(db, spec)
        # A variant may overrule the very settings in which the runs of a grid differ.
        is_same = (identity(each.run) == identity(new.run) for each in plans)
        if spec.name or not spec.variant or not any(is_same):
            plans.append(new)
    together = [*also, *(each.run.id for each in plans)]
    return [_with_cap(db, p, replace(p.limits, capped_together=together)) for p in plans]


def _with_cap(db: Database, plan: Plan, limits: RunLimits) -> Plan:
    cap = check_limits(db, plan.run.model, limits)
    is_paid = plan.todo and prices.cost(plan.run.model, limits.price, 1, 1)
    notes = caps.notes(db, cap, limits.concurrency) if is_paid else []
    return replace(plan, limits=limits, money_notes=tuple(notes))


def plan(db: Database, spec: RunSpec) -> Plan:
    """Plan a run. This changes nothing in the study, and sends nothing."""
    return plan_all(db, [spec])[0]


def _plan(db: Database, spec: RunSpec) -> Plan:
    run_specs.check(spec)
    model = providers.parse_model(spec.model, spec.base_url)
    privacy.check(db, model)
    environment = spec.environment or providers.environment(model)
    settings = resolve.settings(db, spec, model)
    questions = selection.chosen(db, spec)
    selection.check_questions(spec.dataset, questions, settings.condition)
    varied = variants.for_run(db, spec.dataset, settings, questions)
    varied.require_any(spec.dataset)
    questions = [question for question in questions if question.id not in varied.skipped]
    documents.check_joined(db, spec.dataset, settings, [question.id for question in questions])
    name = storable(spec.name or "").strip()
    if group_key(name) in runs.group_keys(db):
        raise BenchkitError(f"“{name}” is a group of participants. Give the run another name.")
    wanted = Run(name, spec.dataset, model, settings, environment)
    known = _existing(db, wanted, spec)
    run = known or replace(wanted, name=name or _fresh_name(db, spec, model, settings))
    done = runs.answered(db, run) if known else set()
    slots = selection.slots(spec, questions)
    todo = [slot for slot in slots if slot not in done and slot[0] not in varied.skipped]
    limits = RunLimits(
        spec.concurrency or default_concurrency(run.environment),
        spec.price or own_price(db, model),
        spec.max_cost,
        [run.id],
        selection.described(spec),
        values_of(spec, Selection),
        batch_api=spec.batch_api,
        is_lm_studio=spec.model.strip().startswith("lmstudio/"),
    )
    by_id = {question.id: question for question in questions}
    draft = Plan(
        run,
        settings,
        not known,
        by_id,
        todo,
        limits,
        spec.asked,
        batches=api_batches.of_run(db, run),
        varied=varied,
    )
    return replace(draft, notes=_notes(db, draft, {id for id, _ in done}))


def plan_resume(db: Database, run: Run, **changed_limits: Any) -> Plan:
    if run.settings is None or not run.model.provider:
        raise BenchkitError(f"The replies of “{run.name}” were made elsewhere. Add the rest there.")
    todo = runs.missing(db, run)
    ids = {id for id, _ in todo}
    questions = [q for q in exams.outlines(db, run.dataset) if q.id in ids]
    selection.check_questions(run.dataset, questions, run.settings.condition, whole=False)
    as_stored = replace(last_limits(db, run), max_cost=None, capped_together=[run.id])
    limits = replace(as_stored, **changed_limits)
    check_limits(db, run.model, limits)
    varied = variants.for_run(db, run.dataset, run.settings, questions)
    todo = [slot for slot in todo if slot[0] not in varied.skipped]
    by_id = {q.id: q for q in questions if q.id not in varied.skipped}
    batches = api_batches.of_run(db, run)
    return Plan(run, run.settings, False, by_id, todo, limits, batches=batches, varied=varied)


def plan_cancelling(db: Database, run: Run) -> Plan:
    if not api_batches.of_run(db, run):
        raise BenchkitError(f"“{run.name}” has no batch at a service.")
    return replace(plan_resume(db, run), only_cancels=True)


def last_limits(db: Database, run: Run) -> RunLimits:
    stored = runs.limits(db, run)
    return (
        RunLimits(**stored[-1])
        if stored
        else RunLimits(default_concurrency(run.environment), None, None, [run.id])
    )


def check_limits(db: Database, model: Model, limits: RunLimits) -> spending.Cap:
    """Returns the spending cap that they come to."""
    if limits.batch_api and not batch_api.may_exist(model):
        raise BenchkitError(
            f"{model} has no Batch API that benchkit can use: that is for OpenAI, Azure, Anthropic "
            "and servers like theirs. Run it at the usual price (without --batch-api)."
        )
    run_specs.check_money(limits.price, limits.max_cost)
    cap = caps.in_force(db, limits.capped_together, limits.max_cost)
    caps.check_price(model, limits.price, cap)
    return cap


def as_asked(db: Database, plan: Plan, ids: Iterable[str]) -> dict[str, Question]:
    """These questions of a plan, in the wording that its model gets."""
    if plan.settings.variant:
        return {id: plan.varied.changed[id] for id in ids}
    return exams.in_versions(db, plan.run.dataset, {id: plan.questions[id].version for id in ids})


def preview(db: Database, plan: Plan, id: str) -> list[Request]:
    """The requests for one question, in the order in which they would be sent."""
    dataset, settings = plan.run.dataset, plan.settings
    references = documents.RunDocuments(db, settings)
    if settings.batch > 1:
        slots = [(each, 1) for each in plan.questions]
        groups = batches.split(db, dataset, settings, slots, plan.together)
        group = next(group for group in groups if (id, 1) in group)
        by_id = as_asked(db, plan, [each for each, _ in group])
        return [batches.request([by_id[each] for each, _ in group], settings, 1, references)]
    question = as_asked(db, plan, [id])[id]
    return prompts.all_requests(
        question, settings, exams.images(db, question.images), references.of(question)
    )


def own_price(db: Database, model: Model) -> Sequence[float] | None:
    """The price that the user gave last for this model."""
    given = (last_limits(db, run).price for run in runs.all_runs(db)[::-1] if run.model == model)
    return next(filter(None, given), None)


def default_concurrency(environment: str) -> int:
    return 1 if environment == "laptop" else 4


def _notes(db: Database, plan: Plan, answered: set[str]) -> tuple[str, ...]:
    run, settings, notes = plan.run, plan.settings, []
    with_images = sum(bool(question.images) for question in plan.questions.values())
    if plan.varied.skipped:
        notes.append(plan.varied.summary())
    void = outcomes.void_changes(db, [run]) if run.variant and not plan.is_new else None
    if void is not None and (rekeyed := void["question"][void["cause"] == "key"].nunique()):
        notes.append(
            f"“{run.name}” answered {counted(rekeyed, 'question')} under a key that has since been "
            "corrected. Those are left out of its results, and only a new run asks them again."
        )
    if settings.condition == "none" and with_images:
        notes.append(
            f"Text only: the model will not see the images of {counted(with_images, 'question')}."
        )
    notes += documents.RunDocuments(db, settings).notes()
    request = preview(db, plan, next(iter(plan.questions)))[-1]
    for name, reason in quirks.applicable(run.model, request, quirks.known(run.model)).items():
        if setting := quirks.QUIRKS[name].not_applied:
            notes.append(f"{reason} The {setting.replace('_', ' ')} is recorded as not applied.")
    notes += request_options.doubts(settings.option)
    notes += _batch_notes(db, plan)
    if plan.todo and (others := len(answered - plan.questions.keys())):
        notes.append(
            f"“{run.name}” already holds {counted(others, 'other question')}, which its results "
            "will include. To keep these apart, give this run a name of its own (--name)."
        )
    return tuple(notes)


def _batch_notes(db: Database, plan: Plan) -> list[str]:
    notes = []
    if number := api_batches.awaited_by_run(db).get(plan.run.id):
        notes.append(
            f"“{plan.run.name}” has a batch of {counted(number, 'request')} on its way, which will "
            "be waited for and not sent or paid for again."
        )
    if plan.limits.batch_api and plan.todo:
        notes.append(retention_notice(plan.run.model))
    return notes


def retention_notice(model: Model) -> str:
    return (
        f"With the Batch API, {host(model.base_url)} keeps the questions and the replies until "
        "benchkit has collected and deleted them; or, if it never does, for about 30 days."
    )


def identity(run: Run) -> dict[str, Any]:
    """The fields that tell a run from every other."""
    where = {"dataset": run.dataset, "model": str(run.model), "server": run.model.base_url}
    return where | {"environment": run.environment} | (vars(run.settings) if run.settings else {})


def _existing(db: Database, wanted: Run, spec: RunSpec) -> Run | None:
    """The run that has or had that name, or without a name the one with the same settings."""

    def changes(run: Run) -> list[str]:
        before = identity(run)
        return [
            f"  {name}: was {before.get(name)!r}, now {value!r}"
            for name, value in identity(wanted).items()
            if before.get(name) != value and (name != "environment" or spec.environment)
        ]

    if not wanted.name:
        return next((run for run in runs.all_runs(db) if not changes(run)), None)
    named = [
        run
        for run in runs.ever_named(db, wanted.name)
        if run.name == wanted.name or run.origin == "called"
    ]
    same = next((run for run in named if not changes(run)), None)
    if named and not same:
        now = "" if named[0].name == wanted.name else f", which is now “{named[0].name}”,"
        changed = "\n".join(changes(named[0]))
        raise BenchkitError(
            f"The run “{wanted.name}”{now} was started with other settings:\n{changed}\n"
            "Resume it with the same ones, or give this run another name."
        )
    return same


def _fresh_name(db: Database, spec: RunSpec, model: Model, settings: Settings) -> str:
    name = model.short_name
    if spec.condition != "none":
        name += f" + {spec.condition}"
    return runs.unused_name(db, ", ".join(filter(None, (name, spec.label, settings.variant))))
