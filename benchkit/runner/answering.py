"""The calls that one question takes: a description of its images, the answer, a second try."""

import asyncio
from collections.abc import Iterator, Sequence
from functools import partial

from benchkit.core import shuffling
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Answer, Call, Flag, Image, Question, Response
from benchkit.core.settings import Slot
from benchkit.providers import common
from benchkit.runner import conversing
from benchkit.runner.calls.call_cache import CallCache
from benchkit.runner.calls.caller import CallKey, CallSource
from benchkit.runner.calls.worker_pool import WorkItem
from benchkit.runner.calls.writer import ReplyWriter
from benchkit.runner.describing import Describer
from benchkit.runner.plans.planning import Plan, as_asked
from benchkit.store import Database, replies
from benchkit.store.exam import exams
from benchkit.tasks import documents, prompts
from benchkit.tasks.choice import batches
from benchkit.tasks.reader import ReplyReader

PAGE = 1000  # questions held in memory


class Answerer:
    def __init__(
        self,
        db: Database,
        plan: Plan,
        caller: CallSource,
        writer: ReplyWriter,
        tool_results: conversing.ToolResults | None = None,
    ) -> None:
        self.tool_results = tool_results
        self.db, self.plan, self.run, self.settings = db, plan, plan.run, plan.settings
        self.cache = CallCache(db, plan.run, caller, writer)
        self.documents = documents.RunDocuments(db, plan.settings)
        self.documents.check_fit(plan.run.model, caller.facts)
        self.revisions = replies.withdrawn_revisions(db, plan.run)
        self.describer = Describer(db, plan, self.cache)
        self.reader = ReplyReader(db, plan.run)
        if plan.settings.tool_calls and caller.facts.calls_tools is False:
            raise BenchkitError(
                f"{plan.run.model} cannot call tools. Choose another model, or the prompt one-shot."
            )

    def work_items(self) -> Iterator[WorkItem]:
        name_of = exams.display_names(self.db, self.run.dataset).__getitem__
        if self.settings.batch > 1:
            todo, together = self.plan.todo, self.plan.together
            for group in batches.split(self.db, self.run.dataset, self.settings, todo, together):
                yield WorkItem(name_of(group[0][0]), partial(self._answer_many, group), len(group))
            return
        for start in range(0, len(self.plan.todo), PAGE):
            slots = self.plan.todo[start : start + PAGE]
            questions = self._questions(slots)
            for id, repeat in slots:
                yield WorkItem(name_of(id), partial(self._answer, questions[id], repeat))

    def _questions(self, slots: Sequence[Slot]) -> dict[str, Question]:
        return as_asked(self.db, self.plan, [id for id, _ in slots])

    async def _answer_many(self, group: Sequence[Slot]) -> None:
        by_id, repeat = self._questions(group), group[0][1]
        questions = [by_id[id] for id, _ in group]
        key = CallKey(self.run.id, questions[0].id, questions[0].version, repeat)
        request = batches.request(questions, self.settings, repeat, self.documents)
        with self.documents.named_if_too_long(questions[0]):
            call = await self.cache.call("answer", key, request, None)
        try:
            read = batches.read(self.run, questions, call, _flag(call))
        except Exception:
            await self.cache.keep([call])
            raise
        await self.cache.settle(*read)

    async def _answer(self, question: Question, repeat: int) -> None:
        settings, key = self.settings, CallKey(self.run.id, question.id, question.version, repeat)
        order = shuffling.order(question, settings.shuffle, repeat)
        images: tuple[Image, ...] = ()
        if question.images and settings.condition in ("image", "caption"):
            images = await asyncio.to_thread(exams.images, self.db, question.images)
        calls: list[Call] = []
        caption = ""
        if images and settings.condition == "caption":
            calls, caption = await self.describer.describe(key, images)

        async def answer(text: str, flag: Flag) -> Answer:
            ids = tuple(call.id for call in calls)
            revision = self.revisions.get((question.id, repeat), 0) + 1
            response = Response(*key, text, order, ids, flag, revision, question.change_id)
            if self.reader.is_quick:
                return self.reader.read(response, question)
            await self.cache.keep(calls)  # since the reading may fail
            async with self.cache.caller.stop.cancellable():
                return await common.in_daemon_thread(self.reader.read, response, question)

        if calls and not caption:
            return await self.cache.settle(calls, [await answer("", "caption_failed")])
        cut: Flag = "caption_cut_off" if calls and _flag(calls[-1]) == "cut_off" else ""
        shown, attached = shuffling.as_shown(question, order), self.documents.of(question)
        request = partial(prompts.answer_request, shown, settings, repeat, images, caption)
        if settings.tool_calls:
            calls, text, stopped = await conversing.converse(
                self.cache,
                key,
                request(0, attached),
                settings.tool_calls,
                self.reader,
                self.tool_results,
            )
            return await self.cache.settle(calls, [await answer(text, stopped or _flag(calls[-1]))])
        with self.documents.named_if_too_long(question):
            calls.append(
                first := await self.cache.call("answer", key, request(0, attached), question.id)
            )
        result = await answer(first.reply.text, _flag(first) or cut)
        if _deserves_second_try(result):
            await self.cache.keep(calls)
            calls.append(
                second := await self.cache.call(
                    "second_try", key, request(1, attached), question.id
                )
            )
            better = second if second.reply.text.strip() or not first.reply.text.strip() else first
            result = await answer(better.reply.text, _flag(better) or cut)
        await self.cache.settle(calls, [result])


def _flag(call: Call) -> Flag:
    stop = call.reply.stop_reason
    return "" if stop == "finished" or stop == "other" else stop


def _deserves_second_try(answer: Answer) -> bool:
    """A refusal is the model's answer, and stands."""
    unfinished = answer.response.flag == "cut_off" and not answer.reading.sure
    return unfinished or answer.reading.verdict == "unusable"
