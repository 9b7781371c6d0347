"""Calls that answer no exam question, such as an extractor's. They go as a run's calls do."""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from benchkit import providers
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Answer, Call, Model, Purpose, Rating, Request
from benchkit.core.text import tokens
from benchkit.providers import prices, privacy
from benchkit.runner.background import BackgroundTask, Paused
from benchkit.runner.calls import caller, fingerprints
from benchkit.runner.calls.stopping import Stopped, StopSignal
from benchkit.runner.calls.worker_pool import WorkerPool, WorkItem
from benchkit.runner.calls.writer import ReplyWriter, writing
from benchkit.runner.plans import caps, estimates, planning
from benchkit.store import Database, locks, replies, runs, spending
from benchkit.store.exam import exams


@dataclass(frozen=True)
class AuxiliaryCall:
    purpose: Purpose
    key: caller.CallKey
    request: Request
    read: Callable[[Call], Sequence[Answer]]  # new readings and ratings of stored responses
    variant: object = None  # what tells it from an equal request that is to be made too
    rate: Callable[[Call], Mapping[str, Rating]] = lambda call: {}  # by the response's id
    identity: str = ""  # by which it is found again, where that is not by its request

    def fingerprint(self, model: Model) -> str:
        if self.identity:
            return fingerprints.fingerprint(model, Request(self.identity), self.purpose)
        return fingerprints.fingerprint(model, self.request, self.purpose, self.key, self.variant)


def limits(
    db: Database,
    model: Model,
    concurrency: int | None = None,
    price: Sequence[float] | None = None,
    max_cost: float | None = None,
    accounts: Sequence[str] = (spending.READERS,),
) -> planning.RunLimits:
    """The first of `accounts` is charged, and all share the spending cap."""
    privacy.check(db, model)
    concurrency = concurrency or planning.default_concurrency(providers.environment(model))
    price = price or planning.own_price(db, model)
    checked = planning.RunLimits(concurrency, price, max_cost, accounts)
    planning.check_limits(db, model, checked)
    return checked


def money_notes(db: Database, model: Model, limits: planning.RunLimits) -> list[str]:
    cap = caps.in_force(db, limits.capped_together, limits.max_cost)
    return caps.notes(db, cap, limits.concurrency) if prices.cost(model, limits.price, 1, 1) else []


def token_limit(model: Model) -> int:
    """The token limit for a short reply. A hosted model may reason first, which counts too."""
    return 256 if providers.environment(model) == "laptop" else 2048


def still_due(db: Database, model: Model, calls: Sequence[AuxiliaryCall]) -> list[AuxiliaryCall]:
    """The calls that have not been made yet, so that nothing is paid for twice."""
    made = set().union(*(replies.fingerprints(db, each) for each in {e.purpose for e in calls}))
    return [auxiliary for auxiliary in calls if auxiliary.fingerprint(model) not in made]


def read_stored(db: Database, model: Model, calls: Sequence[AuxiliaryCall]) -> None:
    """Save again the readings from the calls that were made and paid for before."""
    wanted = {each.fingerprint(model): each for each in calls}
    run_ids = list({each.key.run_id for each in calls})
    made = [
        (wanted[call.fingerprint], call)
        for purpose in {each.purpose for each in calls}
        for call in replies.calls_for(db, purpose, run_ids)
        if call.fingerprint in wanted
    ]
    answers = [answer for each in made for answer in _answers(*each) if answer.reading.sure]
    rated = [pair for auxiliary, call in made for pair in auxiliary.rate(call).items()]
    replies.save_entries(db, [replies.entry(reread=answers, rated=rated)])


def estimate(
    model: Model, limits: planning.RunLimits, calls: Sequence[AuxiliaryCall], usual_reply: int = 60
) -> estimates.CostEstimate:
    count, sent = len(calls), sum(tokens(auxiliary.request.all_text) for auxiliary in calls)
    longest = max((auxiliary.request.max_tokens or 0 for auxiliary in calls), default=0)
    per_call = (
        prices.cost(model, limits.price, sent // max(count, 1), n) for n in (usual_reply, longest)
    )
    share = prices.BATCH_FACTOR if limits.batch_api else 1
    usual, most = [None if cost is None else cost * count * share for cost in per_call]
    host = estimates.destination(model)
    return estimates.CostEstimate(
        str(model),
        str(model),
        host,
        count,
        sent,
        usual_reply * count,
        usual,
        most,
        "used" if limits.batch_api else "",
    )


def begin(
    db: Database,
    model: Model,
    limits: planning.RunLimits,
    task: BackgroundTask,
    owner: str,
    keys: Mapping[str, str] | None,
) -> tuple[caller.Endpoint, WorkerPool]:
    """Pass the privacy gate, and put the spending cap in force."""
    access = privacy.access(db, model, (keys or {}).get(model.base_url, ""))
    endpoint = caller.Endpoint(model, access, limits, limits.capped_together[0], owner)
    with db.transaction():
        cap = caps.in_force(db, limits.capped_together, limits.max_cost)
        caps.apply(db, cap, endpoint.account, model, limits.price, token_limit(model))
    stop = StopSignal(
        lambda: task.stopping.is_set() or locks.auxiliary_calls_stopped(db), task.at_once.is_set
    )
    return endpoint, WorkerPool(stop)


def make_calls(
    db: Database,
    model: Model,
    limits: planning.RunLimits,
    calls: Sequence[AuxiliaryCall],
    task: BackgroundTask,
    keys: Mapping[str, str] | None = None,
) -> None:
    """Make the calls, and save each with its readings. Raises unless all are done."""
    with locks.auxiliary_calls(db) as owner:
        due = still_due(db, model, calls)
        task.done, task.total = 0, len(due)
        if not due:
            return
        endpoint, pool = begin(db, model, limits, task, owner, keys)
        names = _question_names(db, {auxiliary.key.run_id for auxiliary in due})

        async def do(client: caller.Caller, writer: ReplyWriter, auxiliary: AuxiliaryCall) -> None:
            fingerprint = auxiliary.fingerprint(model)
            call = await client.call(
                auxiliary.purpose, auxiliary.key, auxiliary.request, fingerprint
            )
            answers, rated = _answers(auxiliary, call), list(auxiliary.rate(call).items())
            await writer.save(replies.entry([call], reread=answers, rated=rated))
            task.done += 1

        async def work() -> None:
            async with writing(db) as w, caller.connected(endpoint, pool, w) as c:
                work_items = (
                    WorkItem(names[e.key.run_id].get(e.key.question, ""), partial(do, c, w, e))
                    for e in due
                )
                await pool.work(work_items, min(limits.concurrency, len(due)))

        with suppress(Stopped), task.stopped_through([pool.stop]):
            asyncio.run(work())
    if left := len(due) - pool.done:
        error_type = BenchkitError if pool.problem else Paused
        raise error_type(
            f"{pool.problem or 'Stopped.'}\nOf {len(due):,} calls, {left:,} are still to be "
            "made. Start it again to go on."
        )


def _answers(auxiliary: AuxiliaryCall, call: Call) -> Sequence[Answer]:
    """The readings from a call; none if its reply is too odd. It is paid for, so it is kept."""
    try:
        return auxiliary.read(call)
    except Exception:
        logging.getLogger(__name__).debug("A reply could not be read", exc_info=True)
        return []


def _question_names(db: Database, run_ids: set[str]) -> dict[str, dict[str, str]]:
    """The display name of each question, by run and permanent id."""
    datasets = {run.id: run.dataset for run in runs.all_runs(db) if run.id in run_ids}
    names = {dataset: exams.display_names(db, dataset) for dataset in set(datasets.values())}
    return {id: names.get(datasets.get(id, ""), {}) for id in run_ids}
