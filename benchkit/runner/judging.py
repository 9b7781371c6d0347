"""Have a judge mark the criteria of open answers, directly or through a Batch API."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from benchkit.core.criteria import Criterion
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Call, Model, Rating, Run
from benchkit.core.text import counted, sentences
from benchkit.runner import auxiliary_calls
from benchkit.runner.auxiliary_calls import AuxiliaryCall
from benchkit.runner.background import BackgroundTask
from benchkit.runner.batch_api import auxiliary_batches
from benchkit.runner.calls.caller import CallKey
from benchkit.runner.plans.estimates import CostEstimate
from benchkit.runner.plans.planning import RunLimits, retention_notice
from benchkit.store import Database, api_batches
from benchkit.store.exam import corrections
from benchkit.store.review import marks as stored
from benchkit.store.runs import all_runs
from benchkit.tasks import blinding
from benchkit.tasks.open import caveats, judge, marks
from benchkit.tasks.open.marks import MarkedReply


@dataclass(frozen=True)
class Judging:
    model: Model
    runs: Sequence[Run]  # those with open answers
    calls: Sequence[AuxiliaryCall]  # for the criteria that this judge has not had yet
    only_marked: bool  # it is only tested, on what people have marked, and scores nothing
    notes: Sequence[str]


def plan(db: Database, model: Model, chosen: Sequence[Run], only_marked: bool = False) -> Judging:
    """This changes nothing in the study, and sends nothing."""
    runs, name = marks.open_runs(db, chosen), str(model)
    names, limit = blinding.model_names(db), auxiliary_calls.token_limit(model)
    excluded = {dataset: corrections.excluded(db, dataset) for dataset in {r.dataset for r in runs}}
    calls = []
    for reply in (marked := marks.load(db, runs)):
        due = {
            item.criterion.id: item.criterion
            for item in reply.items
            if name not in item.by_judges and (item.blind or not only_marked)
        }
        if due and reply.text and reply.question.id not in excluded[reply.run.dataset]:
            text = blinding.masked_open_answer(reply.text, names, reply.question)
            calls += [_call(name, reply, text, each, limit) for each in due.values()]
    others = sorted({reply.judge for reply in marked} - {name, ""})
    notes = [
        caveats.own_family_note(db, name, runs),
        ""
        if only_marked or not others
        else f"Its marks take the place of those of {', '.join(others)} in the scores. Those stay "
        "stored, and going back to them is free.",
    ]
    return Judging(model, runs, calls, only_marked, list(filter(None, notes)))


def estimate(db: Database, judging: Judging, limits: RunLimits) -> CostEstimate:
    """Without the calls that are paid for, or at a service already."""
    model = judging.model
    sent = api_batches.fingerprints(db, auxiliary_batches.stand_in(model))
    due = auxiliary_calls.still_due(db, model, judging.calls)
    return auxiliary_calls.estimate(
        model, limits, [c for c in due if c.fingerprint(model) not in sent]
    )


def notes(db: Database, judging: Judging, limits: RunLimits) -> list[str]:
    """What the user should know before it starts."""
    said = list(judging.notes)
    if auxiliary_batches.of_model(db, judging.model):
        said.append("It has a batch on its way, which will be collected and not paid for again.")
    if limits.batch_api and judging.calls:
        said.append(retention_notice(judging.model))
    return said


def _call(
    name: str, reply: MarkedReply, text: str, criterion: Criterion, limit: int
) -> AuxiliaryCall:
    response = reply.response
    return AuxiliaryCall(
        "judge",
        CallKey(response.run_id, response.question, response.version, response.repeat),
        judge.request(reply.question, text, criterion, limit),
        lambda call: [],
        rate=partial(_rating, name, response.id, text, criterion),
        # Not its request, in which a run's new name would mask other words.
        identity=f"{response.id} {criterion.id}",
    )


def _rating(name: str, id: str, text: str, criterion: Criterion, call: Call) -> dict[str, Rating]:
    return {id: stored.as_rating(criterion.id, name, judge.judgement(call.reply.text, text))}


def judge_replies(
    db: Database,
    judging: Judging,
    limits: RunLimits,
    task: BackgroundTask,
    keys: Mapping[str, str] | None = None,
) -> str:
    """Judge what is due, or go on where it stopped. Returns what came of it, in words."""
    model, name = judging.model, str(judging.model)
    if not judging.only_marked:
        stored.put_in_force(db, [run.id for run in judging.runs], name)
    if limits.batch_api or auxiliary_batches.of_model(db, model):
        auxiliary_batches.deliver(db, model, limits, judging.calls, task, keys)
    auxiliary_calls.read_stored(db, model, judging.calls)
    auxiliary_calls.make_calls(db, model, limits, judging.calls, task, keys)
    marked = marks.load(db, judging.runs)
    said = [item.by_judges[name] for r in marked for item in r.items if name in item.by_judges]
    failed, waiting = sum(not each.mark for each in said), sum(r.score is None for r in marked)
    unread = sum(each.failure == judge.NO_MARK for each in said)
    causes = {"it gave no mark": unread, "it quoted no words of the reply": failed - unread}
    return sentences(
        f"{name} has marked {counted(len(said) - failed, 'criterion', 'criteria')}"
        + (f", and failed on {failed:,}." if failed else "."),
        *(f"On {n:,}, {cause}." for cause, n in causes.items() if n),
        waiting
        and not judging.only_marked
        and f"{counted(waiting, 'reply waits', 'replies wait')} for a person.",
    )


def use_no_judge(db: Database, chosen: Sequence[Run]) -> str:
    """The marks stay stored. Returns what counts now, in words."""
    if not (runs := marks.open_runs(db, chosen)):
        raise BenchkitError("None of these runs has open answers, so none has a judge.")
    stored.put_in_force(db, [run.id for run in runs], None)
    return (
        f"No model's marks count now in {counted(len(runs), 'run')}: only people's, and any "
        "imported verdicts. Judging again brings them back for free."
    )


def cancel(
    db: Database, model: Model, task: BackgroundTask, keys: Mapping[str, str] | None = None
) -> str:
    """Cancel a judge's batches, and keep the marks that are done."""
    calls, limits = plan(db, model, all_runs(db)).calls, auxiliary_calls.limits(db, model)
    auxiliary_batches.deliver(db, model, limits, calls, task, keys, only_cancels=True)
    return f"The batch of {model} is cancelled. What it had marked is kept."
