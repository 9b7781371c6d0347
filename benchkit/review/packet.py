"""One HTML file in which a physician reviews offline, with the desk of the Review page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import PurePath
from typing import Any

from benchkit.core.errors import BenchkitError
from benchkit.review import cards, intake, offline_page, queues, reviewers, rubrics
from benchkit.review.offline_page import EMPTY_SIZE, Card
from benchkit.store import Database, replies
from benchkit.store.exam import image_pieces
from benchkit.store.review import labels
from benchkit.store.variants import changed_questions, checks

# Many mail servers take 20 MB, and an attachment grows by over a third on its way.
MAIL_LIMIT = 14_000_000  # bytes
_SCRIPTS = ("shelf.js", "state.js", "card.js", "controls.js", "people.js", "desk.js")


def asset(name: str) -> str:
    return (files("benchkit.review") / "desk" / name).read_text(encoding="utf-8")


def script(host: str) -> str:
    """The desk, and the file that hosts it."""
    return "".join(map(asset, (*_SCRIPTS, host)))


def make(
    db: Database, queue: queues.Queue, limit: int | None = None, in_parts: bool = False
) -> list[bytes]:
    """The packet's one page; or with `in_parts`, as many as mail needs."""
    if queue.mode == "unblinded":
        raise BenchkitError("A packet is always blind. Choose another task for it.")
    with db.transaction():
        if person := reviewers.find(db, queue.reviewer):
            queue = replace(queue, reviewer=person.name)
        ids = queues.ids(db, queue)[:limit]
        if not ids:
            raise BenchkitError(
                f"This task has no {'questions left' if queue.variant else 'replies'}, so there is "
                "nothing to send."
            )
        shown = cards.cards(db, queue, ids)
        rubrics.note_sent(db, queue.rubrics)
        heading = cards.heading(db, queue) | {
            "withdrawn": [*labels.withdrawn(db, ids), *checks.withdrawn(db)],
            "names": reviewers.names_of(db, person) if person else [],
        }
    pictures = cards.pictures(db, (sha for card in shown for sha in card["images"]))
    parts = offline_page.parts(shown, pictures, MAIL_LIMIT) if in_parts else [shown]
    return [
        _page(heading | {"part": f"part {n} of {len(parts)}" if parts[1:] else ""}, part, pictures)
        for n, part in enumerate(parts, start=1)
    ]


def file_names(name: str, pages: Sequence[bytes]) -> dict[str, bytes]:
    if len(pages) == 1:
        return {name: pages[0]}
    path = PurePath(name)
    return {
        f"{path.stem}, part {number} of {len(pages)}{path.suffix}": page
        for number, page in enumerate(pages, start=1)
    }


def estimated_size(db: Database, ids: Sequence[str]) -> int:
    """A packet's size in bytes, without making it. Its images may come out smaller."""
    answered, sizes = replies.by_id(db, ids).values(), image_pieces.sizes(db)
    changed = changed_questions.by_id(db, ids).values()
    hashes = {sha for _, asked in answered for sha in asked.images}
    pictures = sum(sizes[sha] for sha in hashes.union(*(each.images for each in changed)))
    texts = [(r.text, q.context, q.stem, *q.options.values()) for r, q in answered]
    texts += [2 * (each.context, each.stem, each.options) for each in changed]
    return EMPTY_SIZE + pictures * 4 // 3 + sum(len("".join(each).encode()) + 300 for each in texts)


def size_warning(size: int) -> str:
    if size <= MAIL_LIMIT:
        return ""
    return (
        f"The packet takes up to {size / 1e6:,.0f} MB, and mail often refuses a file of over "
        f"{MAIL_LIMIT / 1e6:.0f} MB."
    )


def _page(heading: Mapping[str, Any], shown: Sequence[Card], pictures: Mapping[str, str]) -> bytes:
    images = {sha: pictures[sha] for card in shown for sha in card["images"]}
    data = {**heading, "kind": intake.FILE_KIND, "cards": shown, "images": images}
    return offline_page.filled(asset("packet.html"), asset("desk.css"), script("packet.js"), data)
