"""A judge's calls through a Batch API. They go in the rounds of a run that is never stored."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from benchkit import providers
from benchkit.core.errors import BenchkitError
from benchkit.core.records import ApiBatch, Model, Run
from benchkit.core.settings import Settings
from benchkit.runner import auxiliary_calls, jobs
from benchkit.runner.auxiliary_calls import AuxiliaryCall
from benchkit.runner.background import BackgroundTask, Paused
from benchkit.runner.batch_api.queue import BatchQueue
from benchkit.runner.batch_api.rounds import Rounds
from benchkit.runner.calls import caller
from benchkit.runner.calls.stopping import Stopped
from benchkit.runner.calls.worker_pool import WorkItem
from benchkit.runner.calls.writer import writing
from benchkit.runner.plans.planning import Plan, RunLimits
from benchkit.store import Database, api_batches, locks
from benchkit.store.api_batches import OF_A_JUDGE

NAME = "judge"  # by which the user names its batches


def stand_in(model: Model) -> Run:
    id = f"{OF_A_JUDGE}{model}@{model.base_url}"
    return Run(NAME, "", model, Settings("", ""), providers.environment(model), id)


def of_model(db: Database, model: Model) -> list[ApiBatch]:
    return api_batches.of_run(db, stand_in(model))


def judges(db: Database) -> list[Model]:
    """Those that have a batch at a service."""
    ids = dict.fromkeys(batch.run_id for batch in api_batches.all_batches(db))
    return [
        providers.parse_model(id.removeprefix(OF_A_JUDGE))
        for id in ids
        if id.startswith(OF_A_JUDGE)
    ]


def deliver(
    db: Database,
    model: Model,
    limits: RunLimits,
    calls: Sequence[AuxiliaryCall],
    task: BackgroundTask,
    keys: Mapping[str, str] | None = None,
    only_cancels: bool = False,
) -> None:
    """Collect what is at the service; and with the Batch API in `limits`, send the rest."""
    run = stand_in(model)
    with locks.auxiliary_calls(db) as owner:
        plan = Plan(run, Settings("", ""), False, {}, [], limits, batches=of_model(db, model))
        plan = replace(plan, only_cancels=only_cancels)
        if not plan.batches and not auxiliary_calls.still_due(db, model, calls):
            return
        endpoint, pool = auxiliary_calls.begin(db, model, limits, task, owner, keys)

        def work_items(queue: BatchQueue) -> Iterator[WorkItem]:
            due = auxiliary_calls.still_due(db, model, calls)
            task.done, task.total = len(calls) - len(due), len(calls)
            for each in due:
                yield WorkItem("", partial(_queue, queue, each, each.fingerprint(model)))

        async def work() -> None:
            async with writing(db) as writer, caller.connected(endpoint, pool, writer) as client:
                show = partial(setattr, task, "stage")
                await Rounds(db, plan, client, writer, pool, show, work_items).deliver()

        task.advice = jobs.BATCH_ADVICE
        try:
            with suppress(Stopped), task.stopped_through([pool.stop]):
                asyncio.run(work())
        finally:
            task.advice = ""
            auxiliary_calls.read_stored(db, model, calls)
    left = len(auxiliary_calls.still_due(db, model, calls))
    if left and not only_cancels and (limits.batch_api or pool.should_stop()):
        raise (BenchkitError if pool.problem else Paused)(
            f"{pool.problem or 'Stopped.'}\nOf {len(calls):,} calls, {left:,} are still to be "
            "made or collected. Start it again to go on."
        )


async def _queue(queue: BatchQueue, call: AuxiliaryCall, fingerprint: str) -> None:
    await queue.call(call.purpose, call.key, call.request, fingerprint)
