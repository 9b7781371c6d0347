"""One stretch of work on a run: workers that ask, and one writer that saves in groups."""

import asyncio
import random
import time
from collections.abc import Callable, Iterator

from benchkit import prompts, providers
from benchkit.providers import CallFailed
from benchkit.reading import read_response
from benchkit.runner import captions
from benchkit.runner.planning import Plan
from benchkit.store import Database, exams, replies, runs
from benchkit.types import (
    Answer,
    BenchkitError,
    Call,
    Flag,
    Image,
    Purpose,
    Question,
    Request,
    Response,
    counted,
)

TRIES = 4
FIRST_WAIT = 1.0  # seconds; it doubles with each try
SAVE_TRIES = 12
LONGEST_WAIT = 120.0
# So many questions in a row without a reply mean that the rest would fail too.
GIVE_UP_AFTER = {"retry": 2, "skip": 5, "stop": 1}


class _Stopped(Exception):
    pass


class _Writer:
    """Commits whatever has gathered during the last commit. `save` returns once it is on disk."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self.failures = 0
        self.turn = asyncio.Lock()
        self.waiting: list[tuple[list[Call], list[Answer]]] = []

    async def save(self, calls: list[Call], answers: list[Answer]) -> None:
        self.waiting.append((calls, answers))
        async with self.turn:
            if batch := self.waiting[:]:
                all_calls = [call for part, _ in batch for call in part]
                all_answers = [answer for _, part in batch for answer in part]
                await self._commit(all_calls, all_answers)
                del self.waiting[: len(batch)]  # only now: after a failure, the next try has them

    async def _commit(self, calls: list[Call], answers: list[Answer]) -> None:
        """These are paid for, and a full disk or a backup program's lock may pass."""
        while True:
            try:
                await asyncio.to_thread(replies.save, self.db, calls, answers)
            except BenchkitError as error:
                self.failures += 1
                if self.failures >= SAVE_TRIES:
                    lost = counted(len(calls), "reply", "replies")
                    raise BenchkitError(f"{error}\n{lost} could not be saved.") from None
                await asyncio.sleep(5 * FIRST_WAIT)
            else:
                self.failures = 0
                return


class Sitting:
    def __init__(
        self, db: Database, plan: Plan, client: providers.Client, should_stop: Callable[[], bool]
    ) -> None:
        self.db, self.plan, self.client, self.should_stop = db, plan, client, should_stop
        self.writer = _Writer(db)
        self.done = 0
        self.problem = ""
        self.failures_in_a_row = 0
        self.given_up = False
        # Captions that were paid for before a stop are used, not asked for again.
        self.captions: dict[tuple[str, int], list[Call]] = {}
        for call in replies.calls(db, plan.run, "caption"):
            question = plan.questions.get(call.question)
            if question and question.version == call.version:
                self.captions.setdefault((call.question, call.repeat), []).append(call)

    async def work(self, todo: list[runs.Slot]) -> None:
        slots = iter(todo)
        workers = [self._worker(slots) for _ in range(min(self.plan.concurrency, len(todo)))]
        # Every worker is waited for, so that one's crash does not lose the others' replies.
        for result in await asyncio.gather(*workers, return_exceptions=True):
            if isinstance(result, BaseException):
                raise result

    async def _worker(self, slots: Iterator[runs.Slot]) -> None:
        for id, repeat in slots:
            try:
                await self._answer(self.plan.questions[id], repeat)
            except _Stopped:
                return
            except BenchkitError as error:
                remedy = error.remedy if isinstance(error, CallFailed) else "stop"
                self.problem = str(error) if remedy == "stop" else f"Question {id}: {error}"
                self.failures_in_a_row += 1
                self.given_up |= self.failures_in_a_row >= GIVE_UP_AFTER[remedy]
            except BaseException:
                self.given_up = True
                raise
            else:
                self.done += 1
                self.failures_in_a_row = 0

    async def _answer(self, question: Question, repeat: int) -> None:
        settings = self.plan.settings
        images: tuple[Image, ...] = ()
        if question.images and settings.condition in ("image", "caption"):
            images = await asyncio.to_thread(exams.images, self.db, question.images)
        calls: list[Call] = []
        if images and settings.condition == "caption":
            calls = await self._caption(question, repeat, images)
            if not captions.description(calls[-1].reply):
                failed = self._response(question, repeat, "", calls, "caption_failed")
                await self.writer.save([], [read_response(failed, question.options, False)])
                return
        caption = captions.description(calls[-1].reply) if calls else ""
        request = prompts.answer_request(question, settings, repeat, images, caption)
        call = await self._call("answer", question, repeat, request)
        stop = call.reply.stop_reason
        flag: Flag = "" if stop == "finished" or stop == "other" else stop
        if calls and calls[-1].reply.stop_reason == "cut_off":
            flag = flag or "caption_cut_off"
        response = self._response(question, repeat, call.reply.text, [*calls, call], flag)
        answer = read_response(response, question.options, settings.output != "text")
        await self.writer.save([call], [answer])

    async def _caption(
        self, question: Question, repeat: int, images: tuple[Image, ...]
    ) -> list[Call]:
        calls = self.captions.pop((question.id, repeat), [])
        while len(calls) < captions.TRIES and not (calls and captions.description(calls[-1].reply)):
            request = prompts.caption_request(self.plan.settings, repeat, images, len(calls))
            calls.append(await self._call("caption", question, repeat, request))
            await self.writer.save(calls[-1:], [])
        return calls

    async def _call(
        self, purpose: Purpose, question: Question, repeat: int, request: Request
    ) -> Call:
        wait, attempt = 0.0, 0
        while True:
            await self._pause(wait)
            started = time.perf_counter()
            try:
                reply = await self.client.ask(request)
            except CallFailed as error:
                attempt += 1
                if error.remedy != "retry" or attempt == TRIES:
                    raise
                backoff = FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(0.75, 1.25)
                wait = min(max(backoff, error.retry_after or 0), LONGEST_WAIT)
            else:
                seconds = time.perf_counter() - started
                run = self.plan.run
                sent = providers.as_sent(run.model, request)
                return Call(
                    run.id, purpose, question.id, question.version, repeat, sent, reply, seconds
                )

    async def _pause(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not (self.given_up or self.should_stop()):
            if time.monotonic() >= until:
                return
            await asyncio.sleep(0.05)
        raise _Stopped

    def _response(
        self, question: Question, repeat: int, text: str, calls: list[Call], flag: Flag
    ) -> Response:
        order, ids = tuple(question.options), tuple(call.id for call in calls)
        return Response(
            self.plan.run.id, question.id, question.version, repeat, text, order, ids, flag
        )
