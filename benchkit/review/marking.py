"""People mark the criteria of open answers, on cards that hide the model and all other marks."""

from collections.abc import Sequence
from typing import Any

from benchkit.core import criteria, shuffling
from benchkit.core.errors import BenchkitError
from benchkit.core.text import counted
from benchkit.store import Database, runs
from benchkit.store.exam import corrections, exams
from benchkit.store.review import marks as stored
from benchkit.store.review.review_queues import Part, Queue
from benchkit.tasks import blinding
from benchkit.tasks.open import marks
from benchkit.tasks.open.marks import Item, MarkedReply

PARTS: dict[Part, str] = {
    "waiting": "Those that no judge has marked",
    "sample": "The sample that tests the judge",
    "disagreements": "Disagreements among reviewers",
    "all": "All replies",
}


def applies(db: Database) -> bool:
    return bool(marks.open_runs(db, runs.all_runs(db)))


def _replies(db: Database, names: Sequence[str] = ()) -> list[MarkedReply]:
    chosen = [runs.named(db, name) for name in names] or runs.all_runs(db)
    excluded = {name: corrections.excluded(db, name) for name in {run.dataset for run in chosen}}
    return [r for r in marks.load(db, chosen) if r.question.id not in excluded[r.run.dataset]]


def _by_id(db: Database, ids: Sequence[str]) -> dict[str, MarkedReply]:
    return {reply.response.id: reply for reply in marks.load(db, runs.all_runs(db), only=ids)}


def _due(reply: MarkedReply, queue: Queue, person: str) -> list[Item]:
    """The criteria that this person is to mark on its card."""
    items = list({item.criterion.id: item for item in reply.items}.values()) if reply.text else []
    if queue.reply:
        return items
    if queue.part == "disagreements":
        return [item for item in items if item.is_disputed]
    if queue.part == "waiting":
        items = [item for item in items if not item.mark and not item.is_disputed]
        items = items if reply.score is None else []
    return [item for item in items if all(each.person != person for each in item.by_people)]


def _in_part(db: Database, queue: Queue, every: list[MarkedReply]) -> list[MarkedReply]:
    return marks.sampled(db, every) if queue.part == "sample" else every


def ids(db: Database, queue: Queue, person: str) -> list[str]:
    if queue.reply:
        return [queue.reply]
    replies = _in_part(db, queue, _replies(db, queue.runs))
    due = [reply.response.id for reply in replies if _due(reply, queue, person)]
    # The sample has one order for all, so that two who each mark some of it have marked the same.
    return shuffling.seeded_order(due, queue.seed, "" if queue.part == "sample" else person)


def sizes(db: Database, person: str = "") -> dict[Part, int]:
    every = _replies(db)
    queues = {part: Queue("criteria", part=part) for part in PARTS}
    return {
        part: sum(bool(_due(reply, queue, person)) for reply in _in_part(db, queue, every))
        for part, queue in queues.items()
    }


def waiting(db: Database) -> int:
    """How many replies have no score yet."""
    return sum(reply.score is None for reply in _replies(db))


def finished(db: Database, queue: Queue, person: str, among: Sequence[str]) -> set[str]:
    return {id for id, reply in _by_id(db, among).items() if not _due(reply, queue, person)}


def undoable(db: Database, queue: Queue, person: str) -> list[dict[str, Any]]:
    if queue.reply:
        return []
    ids = {reply.response.id for reply in _in_part(db, queue, _replies(db, queue.runs))}
    given = {
        each.label: {"id": each.label, "response_id": each.response_id, "note": each.note}
        for each in stored.of_people(db, [run.id for run in runs.all_runs(db)])
        if (each.person, each.mode) == (person, queue.mode) and each.response_id in ids
    }
    return [row | {"doubtful": False} for row in given.values()]


def heading() -> dict[str, Any]:
    return {"asksChoice": False, "marksCriteria": True}


def cards(db: Database, queue: Queue, ids: Sequence[str], person: str) -> list[dict[str, Any]]:
    by_id, names, built = _by_id(db, ids), blinding.model_names(db), []
    for reply in (by_id[id] for id in ids if id in by_id):
        question, is_cut = reply.question, reply.response.flag == "cut_off"
        # A card that was just finished is sent again for an undo, and then has all its criteria.
        items = _due(reply, queue, person) or _due(reply, Queue(reply=reply.response.id), person)
        reference = criteria.reference(question.checks) if criteria.listed(question.checks) else ""
        asked = f"User: {question.stem}" if question.conversation else question.stem
        masked = blinding.masked_open_answer(reply.text, names, question)
        card = {
            "id": reply.response.id,
            "question": "\n\n".join(filter(None, (question.context, asked))),
            "options": {},
            "expected": [f"Reference answer: {reference}"] if reference else [],
            "checksHash": "",
            "images": question.images,
            "reply": reply.text if queue.reply else masked,
            "replies": 1,
            "about": "The reply" + (", which was cut off at the length limit" if is_cut else ""),
            "others": [],
            "rubrics": [_as_rubric(item, queue) for item in items],
        }
        if queue.reply:
            name = exams.display_names(db, reply.run.dataset)[question.id]
            card["title"] = f"{reply.run.name} · question {name}"
        built.append(card)
    return built


def _as_rubric(item: Item, queue: Queue) -> dict[str, Any]:
    """The desk takes a criterion for a rubric of this card alone."""
    remarks = ["It does harm, so “Met” counts against the reply."] * (item.criterion.points < 0)
    if queue.mode == "adjudication":
        remarks.append(f"The reviewers said: {', '.join(each.mark for each in item.by_people)}.")
    elif queue.mode == "unblinded":
        remarks.append(f"Now: {item.mark or 'not marked'}.")
    return {
        "name": criteria.PREFIX + item.criterion.id,
        "question": item.criterion.text,
        "remark": " ".join(remarks),
        "categories": [{"name": mark.capitalize()} for mark in criteria.MARKS],
    }


def is_mark(name: str, value: int | None) -> bool:
    return name.startswith(criteria.PREFIX) and value in range(1, len(criteria.MARKS) + 1)


def draw_sample(db: Database, size: int, seed: int | None = None) -> str:
    """Of each run so many replies. Returns what was drawn, in words."""
    with db.transaction():
        before, every = stored.sample(db), _replies(db)
        if not every:
            raise BenchkitError("The study has no open answers to draw from. Run a model first.")
        if size < 1:
            raise BenchkitError(f"A sample cannot have {size} replies. Give a number from 1.")
        seed = seed if seed is not None else before.seed if before else 0
        is_begun = any(item.blind for reply in marks.sampled(db, every) for item in reply.items)
        if before and is_begun and (seed != before.seed or size < before.size):
            raise BenchkitError(
                f"People have begun to mark the sample of {before.size:,} with the seed "
                f"{before.seed}, and another could be chosen for its result. Keep it, or make it "
                "larger."
            )
        stored.set_sample(db, stored.Sample(size, seed))
        number = counted(len(marks.sampled(db, every)), "reply", "replies")
    return f"The sample has {number}: up to {size:,} of each run, drawn with the seed {seed}."
