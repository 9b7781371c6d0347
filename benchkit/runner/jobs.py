"""Runs go on in threads of their own, so that they outlast a browser tab but not the program."""

import asyncio
import logging
import random
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial

from filelock import BaseFileLock

from benchkit.core.errors import BenchkitError
from benchkit.core.records import Run
from benchkit.core.settings import Slot
from benchkit.core.text import counted
from benchkit.core.version import __version__
from benchkit.providers import Access, privacy
from benchkit.runner import background
from benchkit.runner.answering import Answerer
from benchkit.runner.batch_api.rounds import Rounds
from benchkit.runner.calls import caller, stopping
from benchkit.runner.calls.stopping import Stopped, StopSignal
from benchkit.runner.calls.worker_pool import WorkerPool
from benchkit.runner.calls.writer import writing
from benchkit.runner.plans import caps
from benchkit.runner.plans.planning import Plan, last_limits
from benchkit.store import Database, api_batches, locks, runs, usage
from benchkit.store.variants import changed_questions
from benchkit.tasks import variants
from benchkit.tasks.choice import batches

_log = logging.getLogger(__name__)

BATCH_ADVICE = (
    "Once a batch is sent, you may close benchkit, and the computer: Resume collects it later. "
    "Stop cancels it, and keeps what is done."
)

running: dict[str, "Job"] = {}  # by run id; this process's own


class Job:
    def __init__(self, db: Database, plan: Plan, access: Access, claim: BaseFileLock) -> None:
        self.db, self.plan, self._claim = db, plan, claim
        run = plan.run
        self._endpoint = caller.Endpoint(run.model, access, plan.limits, run.id, locks.owner(run))
        self._stage, self._failure = "Waiting for its turn", ""
        self._caller: caller.Caller | None = None
        asked = partial(locks.asked_to_stop, db, run)
        self.pool = WorkerPool(StopSignal(asked, partial(asked, at_once=True)))
        self.ended = threading.Event()

    @property
    def done(self) -> int:
        return self.pool.done

    @property
    def activity(self) -> str:
        """What the job is doing, unless it is simply asking."""
        if self.pool.stop.requested():
            return _stopping_text([self])
        if (client := self._caller) and (pause := client.limiter.pause_left) > 1:
            return f"The server has asked for a pause of {pause:.0f} s"
        return self._stage

    def shortfall(self) -> str:
        if not (left := len(self.plan.todo) - self.done):
            return self._failure
        return (
            f"{self.pool.problem or self.pool.next_step or 'The run was stopped.'}\n"
            f"“{self.plan.run.name}” is "
            f"incomplete, with {counted(left, 'reply', 'replies')} to go. Start it again to resume."
        )

    def work(self, ahead: Sequence["Job"]) -> None:
        pool, key = self.pool, self._endpoint.access.key
        try:
            for other in ahead:
                while not (pool.should_stop() or other.ended.wait(0.1)):
                    pass
            if self.plan.has_work and not pool.should_stop():
                asyncio.run(self._work())
        except Stopped:
            pass
        except BenchkitError as error:
            pool.problem = self._failure = str(error)
        except Exception as error:  # a thread has nobody to raise to
            _log.debug("The run failed", exc_info=True)
            error_text = str(error).replace(key, "[API key]") if key else error
            pool.problem = self._failure = (
                f"The run stopped unexpectedly ({type(error).__name__}: {error_text}). "
                "Its replies so far are saved; try resuming it."
            )
        try:
            if pool.problem and self.shortfall():
                of_one_question = pool.is_one_questions_problem and not self._failure
                runs.note_problem(self.db, self.plan.run, pool.problem, of_one_question)
        except BenchkitError:
            pass  # the study itself is the problem, and the shortfall says so
        finally:
            self._endpoint, self._caller = replace(self._endpoint, access=Access()), None
            del running[self.plan.run.id]
            self._claim.release()
            self.ended.set()

    async def _work(self) -> None:
        db, plan, run = self.db, self.plan, self.plan.run
        self._stage = "Loading the model" if run.model.provider == "local" else "Connecting"
        needs_vision = plan.settings.condition in ("image", "caption")
        known_quirks = {
            name: words[0] for name, (words, _) in usage.quirks(db).get(run.id, {}).items()
        }
        endpoint, pool = self._endpoint, self.pool
        async with (
            writing(db) as writer,
            caller.connected(endpoint, pool, writer, needs_vision, known_quirks) as self._caller,
        ):
            runs.note_start(db, run, {"benchkit": __version__, **self._caller.facts.versions})
            if plan.uses_batches:
                await Rounds(db, plan, self._caller, writer, pool, self._show).deliver()
                if plan.limits.batch_api or plan.only_cancels or pool.should_stop():
                    return
                done = runs.answered(db, run)
                plan = replace(plan, todo=[slot for slot in plan.todo if slot not in done])
            workers = min(plan.limits.concurrency, len(plan.todo))
            answerer = Answerer(db, plan, self._caller, writer)
            self._stage = ""
            await self.pool.work(answerer.work_items(), workers)

    def _show(self, stage: str) -> None:
        self._stage = stage


def start(db: Database, plans: Sequence[Plan], keys: Mapping[str, str] | None = None) -> list[Job]:
    """Record the runs and set them going. `keys` are those that were typed, by address."""
    claims: list[BaseFileLock] = []
    try:
        for plan in plans:
            claims.append(locks.claim(db, plan.run))
        accesses = [
            privacy.access(db, plan.run.model, (keys or {}).get(plan.run.model.base_url, ""))
            if plan.has_work
            else Access()
            for plan in plans
        ]
        with db.transaction():
            recorded = [_record(db, plan) for plan in plans]
            jobs = [Job(db, *parts) for parts in zip(recorded, accesses, claims, strict=True)]
    except BaseException:
        for claim in claims:
            claim.release()
        raise
    for job in jobs:
        lane = _queue_key(job.plan)
        ahead = [other for other in list(running.values()) if _queue_key(other.plan) == lane]
        running[job.plan.run.id] = job
        # A daemon: any other thread would outlive Ctrl-C, and go on spending money.
        threading.Thread(target=job.work, args=[ahead], daemon=True).start()
    return jobs


def _queue_key(plan: Plan) -> tuple[str, ...]:
    """Runs in one lane take turns: they would compete for memory, or for one model's rate limit."""
    run = plan.run
    if plan.uses_batches:  # all go at once, but for those that can share their descriptions
        return ("batch", str(run.model) if plan.settings.condition == "caption" else run.id)
    if run.environment == "laptop":
        return ()
    swaps_models = run.model.provider == "ollama" and run.environment == "server"
    return (run.model.base_url, "" if swaps_models else run.model.name)


def _record(db: Database, plan: Plan) -> Plan:
    """Store the plan's run. The study may have changed since the plan was made."""
    run, stored = plan.run, runs.all_runs(db)
    if plan.is_new:
        if any(replace(other, id=run.id, created_at=run.created_at) == run for other in stored):
            raise BenchkitError(f"The run “{run.name}” has just been started. Resume that one.")
        variants.require_unchanged(db, run.dataset, plan.varied)
        run = replace(run, name=runs.free_name(db, run.name))
        runs.add(db, run)
    elif same := next((other for other in stored if other.id == run.id), None):
        run = same  # which may have been renamed
    else:
        raise BenchkitError(f"The run “{run.name}” has been deleted. Start it anew.")
    runs.plan(db, run, plan.todo)
    runs.unplan(db, run, plan.varied.skipped)
    changed_questions.keep(db, run.dataset, plan.varied.changed.values())
    done = runs.answered(db, run)
    todo = [slot for slot in plan.todo if slot not in done]
    if runs.last_failed_on_a_question(db, run):
        random.shuffle(todo)  # or questions that always fail would block those after them
    together = _groups(db, replace(plan, run=run, todo=todo))
    limits = replace(plan.limits, together=together)
    cap = caps.in_force(db, limits.capped_together, limits.max_cost)
    caps.apply(db, cap, run.id, run.model, limits.price, plan.settings.max_tokens or 0)
    if todo:
        runs.note_limits(db, run, asdict(replace(limits, max_cost=cap.amount)))
    return replace(plan, run=run, todo=todo, together=together, batches=api_batches.of_run(db, run))


def _groups(db: Database, plan: Plan) -> list[list[Slot]]:
    """The questions of each prompt, where a design file or a paid batch has fixed them."""
    earlier = [[(id, n) for id, n in group] for group in last_limits(db, plan.run).together]
    if plan.settings.batch == 1 or not (plan.together or earlier or plan.uses_batches):
        return []
    dataset, todo = plan.run.dataset, set(plan.todo)
    groups = batches.split(db, dataset, plan.settings, plan.todo, plan.together or earlier)
    return groups + [group for group in earlier if todo.isdisjoint(group)]


def wait(
    jobs: Sequence[Job],
    tick: Callable[[], None] = lambda: None,
    tell: Callable[[str], None] = _log.warning,
) -> None:
    """Wait until all jobs end, and raise unless all are complete. Ctrl-C stops them."""
    events = [job.ended for job in jobs]
    try:
        background.until_ended(events, tick)
    except KeyboardInterrupt:
        _stop_all(jobs)
        tell(f"{_stopping_text(jobs)}. {background.CTRL_C_AGAIN}")
        background.wind_down(events, partial(_stop_all, jobs, at_once=True), tick)
        raise
    if incomplete := [job for job in jobs if job.shortfall()]:
        by_problem = {job.pool.problem: job.shortfall() for job in reversed(incomplete)}
        message = "\n\n".join(reversed(by_problem.values()))
        if more := len(incomplete) - len(by_problem):
            message += f"\n{counted(more, 'other run')} stopped for the same reason."
        error_type = (
            BenchkitError if any(job.pool.problem for job in incomplete) else background.Paused
        )
        raise error_type(message)


def wait_in_background(
    db: Database, jobs: Sequence[Job], task: background.BackgroundTask, stage: str
) -> None:
    """Wait for the jobs within a background task, which shows their progress and can stop them."""
    task.stage, task.done = stage, 0
    task.total = sum(len(job.plan.todo) for job in jobs)

    def tick() -> None:
        task.done = sum(job.done for job in jobs)
        waits = any(job.plan.uses_batches and not job.ended.is_set() for job in jobs)
        task.stage = f"{stage}, in batches" if waits else stage
        task.advice = BATCH_ADVICE if waits else ""
        if task.stopping.is_set():
            _stop_all(jobs, task.at_once.is_set())

    with task.stopped_through([job.pool.stop for job in jobs]):
        wait(jobs, tick)


def stop(db: Database, run: Run, at_once: bool = False) -> None:
    """Stop a run. Unless `at_once`, the replies in flight get a short time to arrive."""
    locks.ask_to_stop(db, run, at_once)


def _stop_all(jobs: Sequence[Job], at_once: bool = False) -> None:
    for job in jobs:
        if not job.ended.is_set():
            stop(job.db, job.plan.run, at_once)


def _stopping_text(jobs: Sequence[Job]) -> str:
    return stopping.activity([job.pool.stop for job in jobs])


def wind_down(tell: Callable[[str], None]) -> None:
    """Stop all jobs and background tasks before the program ends."""
    jobs = list(running.values())
    tasks = [task for task in background.background_tasks.values() if not task.ended.is_set()]

    def stop_everything(at_once: bool) -> None:
        _stop_all(jobs, at_once)
        for task in tasks:
            task.stop(at_once)

    signals = {job.pool.stop for job in jobs}.union(*(task.signals for task in tasks))
    for signal in signals:
        signal.is_closing = True
        if signal.activity:
            signal.activity = "Closing. A batch goes on at its service: Resume collects it"
    if jobs or tasks:
        stop_everything(False)
        tell(f"{stopping.activity(signals)}. {background.CTRL_C_AGAIN}")
        events = [*(job.ended for job in jobs), *(task.ended for task in tasks)]
        background.wind_down(events, partial(stop_everything, True))
