"""When to send the next batch, when to wait, and when to end."""

import asyncio
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from benchkit import providers
from benchkit.core.errors import BenchkitError
from benchkit.core.records import ApiBatch
from benchkit.core.text import counted
from benchkit.providers import CallFailed
from benchkit.providers.batch_api import Status
from benchkit.providers.common import host
from benchkit.runner.answering import Answerer
from benchkit.runner.batch_api.queue import BatchQueue, Line
from benchkit.runner.batch_api.transfer import Transfer
from benchkit.runner.calls.caller import Caller
from benchkit.runner.calls.stopping import Stopped
from benchkit.runner.calls.worker_pool import WorkerPool, WorkItem
from benchkit.runner.calls.writer import ReplyWriter
from benchkit.runner.plans.planning import Plan
from benchkit.store import Database, api_batches, locks, runs, spending
from benchkit.store.exam import exams

FIRST_POLL, LONGEST_POLL = 1.0, 60.0  # seconds
_SEND_TRIES = 3
_WORKERS = 256  # so that as many replies go into one commit
_CANCELLING = "Stopping: the service cancels the batch, in up to 10 minutes. What is done is kept"
_NOT_CANCELLED = "Stopping: the service does not answer, so the batch may go on. Trying again"
_ASK_DIRECTLY = "To ask directly, resume with “Half the price” turned off (--batch-api left out)."
_GIVE_UP = (
    "Resume with an API key of the account that sent it. If it is lost, give it up (benchkit "
    "batches --give-up RUN), and its questions can be asked again."
)


class Rounds:
    def __init__(
        self,
        db: Database,
        plan: Plan,
        caller: Caller,
        writer: ReplyWriter,
        pool: WorkerPool,
        show: Callable[[str], None],
        work_items: Callable[[BatchQueue], Iterator[WorkItem]] | None = None,
    ) -> None:
        """`work_items` gives the calls that are still due, where they are not the plan's own."""
        self._work_items = work_items
        self.db, self.plan, self.writer, self.pool, self.show = db, plan, writer, pool, show
        self.stop, self.host = pool.stop, host(plan.run.model.base_url)
        service = providers.batch_service(plan.run.model, caller.client)
        self.queue = BatchQueue(caller, service)
        self.transfer = Transfer(db, plan.run, caller, service)
        self._size = service.most_lines  # of the next batch
        self._goes_singly = False  # one batch at a time, after a trial or a full queue
        self._failed_sends = self._queue_refusals = 0
        self._problem = ""  # why no more is sent
        self._stuck: dict[str, str] = {}  # why a batch cannot be collected or deleted, by its id
        self._cancelled: set[str] = set()
        self._tool_results: dict[tuple[str, int], str] = {}
        self._trials = 0

    async def deliver(self) -> None:
        """Collect what is at the service; and in a run that uses the Batch API, send the rest."""
        self.stop.activity = _CANCELLING
        try:
            while await self._next_round():
                pass
        except Stopped:
            if api_batches.of_run(self.db, self.plan.run):
                self.pool.next_step = (
                    f"A batch is still at {self.host}. Resuming the run collects it."
                )
            raise
        finally:
            self.stop.activity = ""
            self.show("")
        if self._stuck:
            raise BenchkitError(next(iter(self._stuck.values())))
        if self.plan.limits.batch_api:
            self.pool.problem = self._problem or self.pool.problem or self._leftovers()

    async def _next_round(self) -> bool:
        """Returns whether another is needed."""
        await self._delete_collected()
        may_send = self.plan.limits.batch_api and not (self._problem or self.pool.should_stop())
        may_send &= not (self.plan.only_cancels or (self._goes_singly and self._awaited()))
        await self._go_through_questions(self._size if may_send else 0)
        if ending := [e for _, e in self.queue.given_up.values() if e.remedy == "stop"]:
            is_of_the_model = ending[0].fault in ("no model", "not found")
            hint = f" Not every model takes batches. {_ASK_DIRECTLY}" if is_of_the_model else ""
            self._problem = f"{ending[0]}{hint}"
        elif self.queue.lines and not self.pool.should_stop() and await self._send():
            return True
        if self._awaited():
            await self._wait()
            return True
        await self._delete_collected()
        return False

    async def _go_through_questions(self, room: int) -> None:
        db, plan = self.db, self.plan
        self.show("Going through the questions")
        self.queue.begin(room, api_batches.fingerprints(db, plan.run))
        if self._work_items:
            return await self.pool.work(self._work_items(self.queue), _WORKERS)
        done = runs.answered(db, plan.run)
        rest = replace(plan, todo=[slot for slot in plan.todo if slot not in done])
        answerer = Answerer(db, rest, self.queue, self.writer, self._tool_results)
        workers = _WORKERS if answerer.reader.is_quick else plan.limits.concurrency
        await self.pool.work(answerer.work_items(), workers)

    async def _send(self) -> bool:
        """Returns whether to go on sending at once."""
        lines, has_more = list(self.queue.lines.values()), self.queue.has_more
        self.queue.lines = {}
        if trial := self._trial(lines):
            lines, self._goes_singly = trial, True
        self.show(f"Sending {counted(len(lines), 'request')} to {self.host}")
        try:
            await self.transfer.send(self.queue.api, lines)
        except CallFailed as error:
            self._failed_sends += 1
            if error.fault == "batch queue":
                await self._make_room(len(lines), error)
            elif error.status in (404, 405, 501):
                self._problem = str(
                    error.with_fix(f"It seems to have no Batch API. {_ASK_DIRECTLY}")
                )
            elif error.remedy != "retry" or self._failed_sends >= _SEND_TRIES:
                self._problem = str(error)
            else:
                await self._sleep(max(error.retry_after or 0, 5 * FIRST_POLL * self._failed_sends))
            return not self._problem
        except BenchkitError as error:  # the cap
            if self._awaited():  # whose reservations will make room, once they are back
                return False
            if await self._waited_for_others():
                return True
            self._problem = str(error)
            return False
        self._failed_sends = 0
        return has_more and not self._goes_singly

    async def _waited_for_others(self) -> bool:
        """Wait until a batch of another run under the same cap is back, if one is on its way."""

        def on_their_way() -> set[str]:
            sharing = spending.cap(self.db, [self.plan.run.id]).accounts
            others = [run for run in runs.all_runs(self.db) if run.id in sharing]
            going = {run.id for run in others if locks.is_claimed(self.db, run)}
            awaited = api_batches.awaited(self.db)
            return {
                batch.id
                for batch in api_batches.all_batches(self.db)
                if batch.id in awaited and batch.run_id in going - {self.plan.run.id}
            }

        self.show("Waiting for room under the spending cap, which other batches hold")
        before = on_their_way()
        while before and before <= on_their_way() and not self.stop.requested():
            await self._sleep(5 * FIRST_POLL)
        return bool(before)

    def _trial(self, lines: list[Line]) -> list[Line]:
        """Under a cap, one request with images goes ahead, since some models bill those dearly."""
        budget = self.transfer.caller.budget
        sizes = [line.charge.attached_tokens if line.charge else 0 for line in lines]
        if not budget or sum(map(bool, sizes)) < 2 or self._trials >= _SEND_TRIES:
            return []
        if not budget.is_capped or budget.has_billed_attachment(max(sizes)):
            return []
        self._trials += 1
        largest = sizes.index(max(sizes))
        return [line for at, line in enumerate(lines) if at == largest or not sizes[at]]

    async def _make_room(self, refused_size: int, error: CallFailed) -> None:
        """An account may have only so many tokens waiting, in all its batches together."""
        self._queue_refusals += 1
        if refused_size == 1 and self._queue_refusals > _SEND_TRIES:
            self._problem = str(error)
            return
        self._size, self._goes_singly = max(refused_size // 2, 1), True
        self.show(f"{self.host} has no room for so large a batch. A smaller one will follow")
        await self._sleep(min(FIRST_POLL * 2**self._queue_refusals, 10 * LONGEST_POLL))

    def _is_cancelling(self) -> bool:
        return self.plan.only_cancels or self.stop.requested()

    def _awaited(self) -> list[ApiBatch]:
        awaited = api_batches.awaited(self.db).keys() - self._stuck.keys()
        return [each for each in api_batches.of_run(self.db, self.plan.run) if each.id in awaited]

    async def _wait(self) -> None:
        """Until a batch is settled. No failure that may pass ends it: the laptop may be asleep."""
        pause = FIRST_POLL
        while True:
            batches, done, trouble = self._awaited(), 0, ""
            for batch in batches:
                try:
                    done += await self._look_at(batch)
                except CallFailed as error:
                    if error.remedy != "retry":
                        cause = str(error).rpartition("\n")[0] or str(error)
                        name = batch.remote_id or "that may have been sent"
                        self._stuck[batch.id] = (
                            f"The batch {name} could not be collected. {cause}\n{_GIVE_UP}"
                        )
                    trouble = str(error).partition("\n")[0]
            if {each.id for each in self._awaited()} != {each.id for each in batches}:
                return
            if self._is_cancelling() and not any(each.remote_id for each in self._awaited()):
                raise Stopped  # a batch that may be somebody else's is not cancelled
            total = counted(sum(batch.size for batch in batches), "request")
            if not self.stop.is_closing:
                self.stop.activity = _NOT_CANCELLED if trouble else _CANCELLING
            self.show(
                f"Waiting for the batch, and trying again: {trouble}"
                if trouble
                else _CANCELLING
                if self.plan.only_cancels
                else f"Waiting for {self.host}, which has answered {done:,} of {total}"
            )
            await self._sleep(pause)
            pause = min(1.5 * pause, 5 * FIRST_POLL if self._is_cancelling() else LONGEST_POLL)

    async def _look_at(self, batch: ApiBatch) -> int:
        """Collect the batch if it has ended. Returns how many of its requests are answered."""
        if not batch.remote_id:
            found = await self.transfer.find(batch)
            if not (found and found.remote_id):
                return 0
            batch = found
        status = await self.transfer.status(batch)
        if status.has_ended:
            await self._collect(batch, status)
        elif self._is_cancelling() and not (self.stop.is_leaving() or batch.id in self._cancelled):
            await self.transfer.cancel(batch)
            self._cancelled.add(batch.id)
        return status.succeeded

    async def _collect(self, batch: ApiBatch, status: Status) -> None:
        self.show("Collecting the replies")
        failures = await self.transfer.collect(batch, status)
        if status.failure and status.failure.fault == "batch queue":
            return await self._make_room(batch.size, status.failure)
        self.queue.failed |= failures
        self._queue_refusals = 0
        self._size = min(2 * self._size, self.transfer.service.most_lines)
        # Who resumes after a cancellation wants the rest. Who cancels meanwhile does not.
        is_new = batch.id not in {each.id for each in self.plan.batches}
        if status.was_cancelled and is_new and not self._is_cancelling():
            self._problem = f"The batch was cancelled at {self.host}. What was done is kept."

    async def _delete_collected(self) -> None:
        kept = api_batches.awaited(self.db).keys() | self._stuck.keys()
        for batch in api_batches.of_run(self.db, self.plan.run):
            for tries_left in reversed(range(_SEND_TRIES)) if batch.id not in kept else ():
                try:
                    await self.transfer.delete(batch)
                    break
                except CallFailed as error:
                    if tries_left and error.remedy == "retry":
                        await self._sleep(FIRST_POLL)
                        continue
                    self._stuck[batch.id] = (
                        f"A batch's files may still be at {self.host}, since they could not be "
                        f"deleted. {str(error).splitlines()[0]}\nResume the run to try again. Or "
                        "delete them on the service's website, and give the batch up (benchkit "
                        "batches --give-up RUN)."
                    )
                    break

    async def _sleep(self, seconds: float) -> None:
        """A stop that comes meanwhile ends it early."""
        until, was_requested = time.monotonic() + seconds, self.stop.requested()
        while time.monotonic() < until and self.stop.requested() == was_requested:
            if self.stop.is_leaving():
                raise Stopped
            await asyncio.sleep(min(0.2, seconds))

    def _leftovers(self) -> str:
        if not self.queue.given_up or self._is_cancelling():
            return ""
        attempt, error = next(iter(self.queue.given_up.values()))
        name = exams.display_names(self.db, self.plan.run.dataset).get(attempt.question)
        return (
            f"{counted(len(self.queue.given_up), 'request')} came back from the batch without a "
            f"reply. {f'Question {name}: ' if name else ''}{error}\nThey stay to be asked, in a "
            "batch or directly."
        )
