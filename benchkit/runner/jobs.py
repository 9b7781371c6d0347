"""Runs go on in a thread of their own, so that they outlast a browser tab but not the program."""

import asyncio
import logging
import random
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from filelock import BaseFileLock

from benchkit import providers
from benchkit.providers import keys
from benchkit.runner.planning import AT_ONCE, Plan
from benchkit.runner.sitting import Sitting
from benchkit.store import Database, claims, runs
from benchkit.types import BenchkitError, Run, counted, now
from benchkit.version import __version__

STOPPING = "Stopping, once the replies on their way are saved"

_jobs: dict[str, "Job"] = {}  # by run id; this process's own


@dataclass(frozen=True)
class Progress:
    run: Run
    done: int
    missing: int
    going: bool
    activity: str
    seconds_left: float | None
    problem: str


class Job:
    def __init__(self, db: Database, plan: Plan, key: str, claim: BaseFileLock) -> None:
        self.db, self.plan, self._key, self._claim = db, plan, key, claim
        self.activity = "Waiting for its turn"
        self.problem = ""
        self.sitting: Sitting | None = None
        self.ended = threading.Event()

    @property
    def done(self) -> int:
        return self.sitting.done if self.sitting else 0

    def wait(self, tick: Callable[[], None] = lambda: None) -> None:
        """Until it ends, and raise unless it is complete. Ctrl-C stops it; a second one leaves."""
        try:
            while not self.ended.wait(0.1):
                tick()
        except KeyboardInterrupt:
            stop(self.db, self.plan.run)
            self.activity = STOPPING
            while not self.ended.wait(0.1):
                tick()
            raise
        if left := len(self.plan.todo) - self.done:
            raise BenchkitError(
                f"{self.problem or 'The run was stopped.'}\n“{self.plan.run.name}” is incomplete, "
                f"with {counted(left, 'reply', 'replies')} to go. Start it again to resume."
            )

    def work(self) -> None:
        try:
            if self.plan.todo and not self._should_stop():
                asyncio.run(self._work())
        except BenchkitError as error:
            self.problem = str(error)
        except Exception as error:  # a thread has nobody to raise to
            logging.getLogger(__name__).debug("The run failed", exc_info=True)
            said = str(error).replace(self._key, "[API key]") if self._key else error
            self.problem = (
                f"The run stopped unexpectedly ({type(error).__name__}: {said}). "
                "Its replies so far are saved; try resuming it."
            )
        try:
            if self.problem:
                runs.note_problem(self.db, self.plan.run, self.problem)
        except BenchkitError:
            pass  # the study itself is the problem, and self.problem says so
        finally:
            self._key = self.activity = ""
            self._claim.release()
            self.ended.set()

    async def _work(self) -> None:
        run, settings = self.plan.run, self.plan.settings
        self.activity = "Loading the model" if run.model.provider == "local" else "Connecting"
        client = providers.connect(run.model, self._key)
        try:
            versions = await client.prepare(settings.condition in ("image", "caption"))
            runs.begin_sitting(
                self.db,
                run,
                {"benchkit": __version__, AT_ONCE: str(self.plan.concurrency)} | versions,
            )
            self.sitting = Sitting(self.db, self.plan, client, self._should_stop)
            self.activity = ""
            await self.sitting.work(self.plan.todo)
            self.problem = self.sitting.problem
        finally:
            await client.close()

    def _should_stop(self) -> bool:
        return claims.asked_to_stop(self.db, self.plan.run)


def start(db: Database, plans: Sequence[Plan], api_key: str = "") -> list[Job]:
    """Record the runs and work through them one after another. Returns at once."""
    found = [keys.find(plan.run.model, api_key) if plan.todo else "" for plan in plans]
    jobs: list[Job] = []
    try:
        for plan, key in zip(plans, found, strict=True):
            jobs.append(Job(db, plan, key, claims.claim(db, plan.run)))
        with db.transaction():
            for job in jobs:
                job.plan = _record(db, job.plan)
    except BaseException:
        for job in jobs:
            job._claim.release()
        raise
    _jobs.update({job.plan.run.id: job for job in jobs})

    def work() -> None:
        for job in jobs:
            job.work()

    # A daemon: any other thread would outlive Ctrl-C, and go on spending money.
    threading.Thread(target=work, daemon=True).start()
    return jobs


def _record(db: Database, plan: Plan) -> Plan:
    """The study may have changed since the plan was made."""
    run = plan.run
    if plan.is_new:
        for other in runs.all_runs(db):
            if (
                other.name == run.name
                and replace(other, id=run.id, created_at=run.created_at) == run
            ):
                raise BenchkitError(f"The run “{run.name}” has just been started. Resume that one.")
        run = replace(run, name=runs.free_name(db, run.name))
        runs.add(db, run)
    elif run not in runs.all_runs(db):
        raise BenchkitError(f"The run “{run.name}” has been discarded. Start it anew.")
    runs.plan(db, run, plan.todo)
    done = runs.answered(db, run)
    todo = [slot for slot in plan.todo if slot not in done]
    if any(row["problem"] for row in runs.progress(db) if row["id"] == run.id):
        random.shuffle(todo)  # or questions that always fail would block those after them
    return replace(plan, run=run, todo=todo)


def stop(db: Database, run: Run) -> None:
    """Replies that are on their way are still waited for and saved, since they are paid for."""
    claims.ask_to_stop(db, run)


def discard(db: Database, run: Run) -> None:
    claim = claims.claim(db, run)
    try:
        if not runs.discard_if_empty(db, run):
            raise BenchkitError(f"“{run.name}” has replies that were paid for, so it is kept.")
    finally:
        claim.release()


def progress(db: Database) -> list[Progress]:
    """Of every run in the study, whichever process works on it."""
    # Asked before the counts, so that a run which ends in between is not shown as stopped short.
    going = {run.id: claims.is_claimed(db, run) for run in runs.all_runs(db)}
    with db.transaction():
        stored = runs.all_runs(db)
        counts = {row["id"]: row for row in runs.progress(db)}
    found = []
    for run in stored:
        row, job, is_going = counts[run.id], _jobs.get(run.id), going.get(run.id, True)
        activity = job.activity if job else ""
        if is_going and claims.asked_to_stop(db, run):
            activity = STOPPING
        left = None
        if is_going and row["done_now"] and not activity:
            left = (now() - row["started_at"]).total_seconds() / row["done_now"] * row["missing"]
        problem = row["problem"] if row["missing"] and not is_going else ""
        found.append(Progress(run, row["done"], row["missing"], is_going, activity, left, problem))
    return found
