"""Which replies a reviewer is given, and in which order."""

from collections.abc import Sequence
from typing import Any

from benchkit.core.errors import BenchkitError
from benchkit.core.text import counted
from benchkit.review import marking, reviewers, rubrics, variant_checks
from benchkit.store import Database, runs
from benchkit.store.review import identical, review_queues
from benchkit.store.review.review_queues import Queue, Scope, Task

__all__ = ["Queue", "Task", "finished", "ids", "replies_on", "size_in_words", "sizes", "undoable"]

# Only these tasks may have the key in view. The others ask, blind, which option a reply chose.
WITH_KEY: tuple[Task, ...] = ("rating", "all")


def scope(db: Database, queue: Queue) -> Scope:
    """What the queue's rubrics ask of its cards. Those that cannot share a card are refused."""
    if queue.task == "rating" and not queue.rubrics:
        raise BenchkitError(
            f"Choose a rubric of this study to rate by. {rubrics.how_to_get(rubrics.of(db))}"
        )
    chosen = rubrics.named(db, queue.rubrics)
    showing = [rubric.name for rubric in chosen if rubric.shows_key]
    hiding = [rubric.name for rubric in chosen if not rubric.shows_key]
    if showing and queue.task not in WITH_KEY:
        raise BenchkitError(
            f"The cards of “{showing[0]}” show the key, which this task must hide. Use it in the "
            "task “Rate replies by a rubric” (--task rating)."
        )
    if showing and hiding and queue.task == "rating":
        raise BenchkitError(
            f"“{showing[0]}” shows the key and “{hiding[0]}” hides it, so they cannot share a "
            f"card. Rate by “{hiding[0]}” first, and by “{showing[0]}” afterwards."
        )
    wrong_only = any(rubric.wrong_only for rubric in chosen)
    if queue.task != "rating":
        return Scope(wrong_only=wrong_only)
    sample = min((rubric.sample for rubric in chosen if rubric.sample), default=None)
    return Scope(bool(showing), wrong_only, sample)


def ids(db: Database, queue: Queue) -> list[str]:
    """A reply for each card. It stands for those that are identical to it."""
    if queue.task == "variants":
        return variant_checks.ids(db, queue, person_id(db, queue.reviewer))
    if queue.task == "criteria":
        return marking.ids(db, queue, person_id(db, queue.reviewer))
    asked = scope(db, queue)
    for name in queue.runs:
        runs.named(db, name)
    identical.gather(db)
    return review_queues.ids(db, queue, asked, person_id(db, queue.reviewer))


def held_back(db: Database, queue: Queue) -> str:
    """A sentence on the replies whose key this reviewer may not see yet, if there are any."""
    asked, person = scope(db, queue), person_id(db, queue.reviewer)
    if not asked.shows_key or not (number := review_queues.held_back(db, queue, asked, person)):
        return ""
    return (
        f"Held back, since these cards show the key: {counted(number, 'reply', 'replies')} still "
        "to be read or audited blind."
    )


def finished(db: Database, queue: Queue, among: Sequence[str]) -> set[str]:
    if queue.task == "variants":
        return variant_checks.finished(db, queue, person_id(db, queue.reviewer), among)
    if queue.task == "criteria":
        return marking.finished(db, queue, person_id(db, queue.reviewer), among)
    return review_queues.finished(db, queue, scope(db, queue), person_id(db, queue.reviewer), among)


def undoable(db: Database, queue: Queue) -> list[dict[str, Any]]:
    source = {"variants": variant_checks, "criteria": marking}.get(queue.task, review_queues)
    undone: list[dict[str, Any]] = source.undoable(db, queue, person_id(db, queue.reviewer))
    return undone


def sizes(db: Database, reviewer: str = "") -> dict[str, int]:
    identical.gather(db)
    return review_queues.sizes(db, person_id(db, reviewer))


def replies_on(db: Database, card_ids: Sequence[str]) -> int:
    """How many replies these cards stand for."""
    shared = identical.on_their_cards(db, card_ids)
    return sum(len(shared.get(id, [id])) for id in card_ids)


def size_in_words(replies: int, cards: int) -> str:
    number = counted(replies, "reply", "replies")
    return number if cards == replies else f"{number} on {counted(cards, 'card')}"


def person_id(db: Database, name: str) -> str:
    person = reviewers.find(db, name)
    return person.id if person else ""
