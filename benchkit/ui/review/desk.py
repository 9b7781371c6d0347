"""The study's side of the review desk, which itself runs in the browser."""

from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st
from pydantic import BaseModel
from pydantic.alias_generators import to_camel

from benchkit.core.errors import BenchkitError
from benchkit.core.records import Label, Rubric, new_id
from benchkit.core.text import counted, sentences
from benchkit.review import (
    cards,
    intake,
    marking,
    packet,
    queues,
    reviewers,
    rubrics,
    variant_checks,
)
from benchkit.store import Database, outcomes
from benchkit.store.review import identical, labels

RESTORED_TASK = "restored task"
_KEY = "desk"
_MOST_UNDOABLE = 200
_NOTHING_WAITS = (
    "Nothing is waiting for review. Replies come here when benchkit cannot tell for sure which "
    "option they chose. The results are on the Statistics page."
)


class _Message(BaseModel, alias_generator=to_camel):
    """What the browser last sent. Cards go by their positions in the deck."""

    visit: str = ""  # new with each reload, and each change of reviewer
    number: int = 0
    reviewer: str = ""
    may_be_new: bool = False
    restoring: queues.Task | None = None  # the tab's task, before it was reloaded
    unsaved: list[dict[str, Any]] = []
    deck: str = ""
    total: int = 0
    near: list[int] = []  # the card in view and the next ones
    lacking: list[int] = []
    pictures: list[str] = []  # those that it has


@dataclass
class _Deck:
    queue: queues.Queue
    visit: str
    heading: dict[str, Any]
    rubrics: list[Rubric]  # as the heading has them
    ids: list[str]  # only ever added to, since the browser counts by position
    past: dict[str, Any]
    revision: str = ""
    end_message: str = ""
    name: str = field(default_factory=new_id)


@st.fragment
def show(db: Database, queue: queues.Queue, first: str = "") -> None:
    """The browser says who is reviewing. `first` is a reply to start with."""
    message = _Message.model_validate(st.session_state.get(_KEY, {}).get("state") or {})
    data: dict[str, Any] = {"study": db.id, "visit": message.visit, "number": message.number}
    data |= {"task": queue.task, "saved": [], "effects": {}, "problem": ""}
    saved = []
    for sent in message.unsaved:  # one by one, so that a faulty label holds up no other
        try:
            (label,) = intake.parsed([sent])
            if changed := intake.outdated_rubric(db, sent.get("rubrics", [])):
                data["saved"].append(label.id)  # or the browser would send it for ever
                data["refusal"] = (
                    f"“{changed}” was changed meanwhile, as in another tab, so your last label "
                    "was not kept. Please give it again."
                )
                continue
            intake.save(db, [label])
            saved.append(label)
        except BenchkitError as error:
            data["problem"] = str(error)
    data["saved"] += [label.id for label in saved]
    if message.visit and RESTORED_TASK not in st.session_state:
        is_other = not first and message.restoring != queue.task
        st.session_state[RESTORED_TASK] = message.restoring if is_other else None
        if st.session_state[RESTORED_TASK]:
            st.rerun()
    try:
        if name := _reviewer(db, message):
            deck = _deck(db, replace(queue, reviewer=name), message.visit, first)
            data |= _deck_data(db, deck, message, saved)
    except BenchkitError as error:
        data["problem"] = str(error)
    if "heading" not in data:
        data["people"] = [person.name for person in reviewers.people(db)]
        if queue.task == "waiting" and not outcomes.pending(db):
            data["aside"] = _NOTHING_WAITS
    desk = st.components.v2.component(
        "desk", css=packet.asset("desk.css"), js=packet.script("page.js")
    )
    desk(key=_KEY, data=data, on_state_change=lambda: None)


def _reviewer(db: Database, message: _Message) -> str:
    if message.may_be_new:
        return reviewers.add(db, message.reviewer).name
    person = reviewers.find(db, message.reviewer) if message.reviewer else None
    return person.name if person else ""


def _deck(db: Database, queue: queues.Queue, visit: str, first: str) -> _Deck:
    deck: _Deck | None = st.session_state.get("deck")
    chosen = rubrics.named(db, queue.rubrics)
    if deck and (deck.queue, deck.visit, deck.rubrics) == (queue, visit, chosen):
        return deck
    with db.transaction():
        open_ids, undoable = queues.ids(db, queue), queues.undoable(db, queue)
    # What this reviewer has finished comes first, so that it can be undone after a reload too.
    still_open = set(open_ids)
    done = list(
        dict.fromkeys(r["response_id"] for r in undoable if r["response_id"] not in still_open)
    )
    positions = {id: position for position, id in enumerate(done + open_ids)}
    trail = [
        row | {"position": positions[row["response_id"]]} for row in undoable[-_MOST_UNDOABLE:]
    ]
    start = positions.get(first, 0) if queue.task == "all" else len(done)
    past = {"done": len(done), "trail": trail, "start": start if open_ids else -1}
    heading = cards.heading(db, queue)
    deck = st.session_state.deck = _Deck(queue, visit, heading, chosen, list(positions), past)
    return deck


def _deck_data(db: Database, deck: _Deck, message: _Message, saved: list[Label]) -> dict[str, Any]:
    data: dict[str, Any] = {"heading": deck.heading, "deck": deck.name}
    if message.deck != deck.name:
        data["past"] = deck.past
        start = [deck.past["start"]] if deck.past["start"] >= 0 else []
        message = _Message(near=start, lacking=start, total=len(deck.ids))
    # At the end: a run may have brought more, or a reply may have come to wait again.
    is_over = not message.near and message.total == len(deck.ids)
    if is_over and not deck.queue.reply and deck.revision != (revision := db.revision()):
        deck.ids += queues.ids(db, deck.queue)
        deck.revision, deck.end_message = revision, _end_message(db, deck)
    wanted = set(message.lacking)
    if deck.queue.mode == "unblinded":  # its cards show how a reply stands, which a label changes
        changed = {label.response_id for label in saved}
        changed = changed.union(*identical.on_their_cards(db, list(changed)).values())
        wanted |= {at for at, id in enumerate(deck.ids) if id in changed}
    built = cards.cards(db, deck.queue, [deck.ids[at] for at in wanted])
    by_id = {card["id"]: card for card in built}
    pictures = {sha for card in built for sha in card["images"]} - set(message.pictures)
    finished = queues.finished(db, deck.queue, [deck.ids[at] for at in message.near])
    return data | {
        "total": len(deck.ids),
        "lastWords": deck.end_message,
        "cards": {at: by_id[deck.ids[at]] for at in wanted if deck.ids[at] in by_id},
        "images": cards.pictures(db, pictures),
        "finished": [at for at in message.near if deck.ids[at] in finished],
        "deleted": [at for at in wanted if deck.ids[at] not in by_id],
        "effects": {
            label.id: _effect(db, label)
            for label in saved[-1:]
            if deck.queue.task not in ("variants", "criteria")
        },
    }


def _effect(db: Database, label: Label) -> str:
    """What a label did. A blind reviewer learns nothing of the key, or of the others' labels."""
    if not labels.stored(db, [label.id]):
        return "It was not kept, since that reply has been deleted."
    if not (label.verdict or label.ratings or label.undoes):
        return "Your note is saved."
    if label.mode == "unblinded":
        row = labels.scored(db, [label.response_id]).get(label.response_id)
        if not row:
            return "That reply has been replaced since, and is not in the results."
        which = "It" if label.undoes else "That reply"
        shared = identical.on_their_cards(db, [label.response_id]).get(label.response_id, [])
        which += f", like {len(shared) - 1:,} identical to it," if shared[1:] else ""
        return f"{which} now counts as: {cards.outcome_text(row)}."
    if label.undoes:
        return ""
    if label.mode == "adjudication":
        if labels.effects(db, [label.id])[0].effect == "decides":
            return "It settles that disagreement."
        return "It is kept, but that reply has been corrected or replaced meanwhile."
    if labels.is_blind(db, label.id):
        if any(rubric.shows_key for rubric in rubrics.named(db, list(label.ratings))):
            return "It is saved."
        return "It is saved as a blind label."
    return "It is saved, but not as blind: you have seen that reply's model, key or other labels."


def _end_message(db: Database, deck: _Deck) -> str:
    if deck.queue.task == "criteria":
        return f"Nothing of this is left for you. Replies without a score: {marking.waiting(db):,}."
    if deck.queue.task == "variants":
        standing = variant_checks.standing(db, deck.queue.dataset, deck.queue.variant)
        return f"Nothing of this variant is left for you to check. {standing}"
    task, sizes = deck.queue.task, queues.sizes(db, deck.queue.reviewer)
    if task == "audit" and sizes["unaudited"]:
        return (
            f"Nothing is left for you, but {counted(sizes['unaudited'], 'reply', 'replies')} of "
            "the audit must be checked by someone else: you have corrected or adjudicated them, "
            "or rated them with the key in view, so your check would not be blind."
        )
    if task == "audit" and not deck.ids:
        return (
            "No reply waits for you to audit it. Under Set up you can draw an audit, or raise the "
            "number of reviewers so that more people check each reply."
        )
    if task != "waiting":
        return sentences(
            "Nothing is left of this task." if deck.ids else "This task has no replies.",
            queues.held_back(db, deck.queue),
        )
    message = (
        "Nothing is waiting for you in this task. Replies waiting for other reviewers: "
        f"{sizes['pending'] - sizes['disagreements']:,}. Waiting for someone to settle a "
        f"disagreement: {sizes['disagreements']:,}."
        if sizes["pending"]
        else _NOTHING_WAITS
    )
    if sizes["audit"]:
        number = counted(sizes["audit"], "reply", "replies")
        return f"The audit has {number} for you: choose it under Task. {message}"
    return message
