"""The review queue, one card at a time."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import streamlit as st

from benchkit import review
from benchkit.store import Database
from benchkit.types import BenchkitError, Verdict, counted
from benchkit.ui import frame, question, text

# A double click or a held key would label the next card unseen.
SETTLE = 0.4  # seconds
_NO_OPTION: dict[Verdict, tuple[str, str]] = {
    "none": ("No option", "It declines, or does not commit to any."),
    "outside": ("Outside the options", "It gives an answer that is not on the list."),
    "unusable": ("Unusable", "It is cut off before a choice, or makes no sense."),
}


@dataclass
class _Desk:
    showing: str = ""
    last_event: float = 0.0
    skipped: list[str] = field(default_factory=list)
    labelled: list[tuple[str, str, bool]] = field(
        default_factory=list
    )  # id, reviewer, adjudicating
    refusal: str = ""
    revisiting: str = ""  # a reply chosen from the results, where its model and key were in view


def revisit(response_id: str) -> None:
    desk: _Desk = st.session_state.setdefault("desk", _Desk())
    desk.showing = desk.revisiting = response_id
    st.switch_page(frame.REVIEW)


@st.fragment
def show(db: Database) -> None:
    desk: _Desk = st.session_state.setdefault("desk", _Desk())
    with frame.refusals():
        disputed = review.waiting(db, disputed=True)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            reviewer = frame.your_name("Reviewer")
            st.button(
                "Undo the last label",
                icon=":material/undo:",
                disabled=not desk.labelled,
                on_click=_undo,
                args=(db, desk),
            )
            label = f"Settle {counted(len(disputed), 'disagreement')} between reviewers"
            adjudicating = bool(disputed) and st.toggle(label, key="adjudicating")
        if desk.refusal:
            text.error(desk.refusal)
            desk.refusal = ""
        queue = disputed if adjudicating else review.waiting(db)
        if desk.showing and desk.showing == desk.revisiting and desk.showing not in queue:
            queue = [desk.showing, *queue]
        if not queue:
            done = (
                f"You have labelled {counted(len(desk.labelled), 'reply', 'replies')}. "
                if desk.labelled
                else ""
            )
            why = "Replies come here when benchkit cannot tell for sure which option they chose."
            frame.dead_end(
                f"{done}Nothing is waiting for review. {why}", "See the results", frame.STATISTICS
            )
        if desk.showing not in queue:  # a card stays put while a run adds others
            fresh = [id for id in queue if id not in desk.skipped]
            desk.showing = (fresh or [id for id in desk.skipped if id in queue])[0]
        _card(db, desk, review.card(db, desk.showing), len(queue), reviewer, adjudicating)


def _card(
    db: Database, desk: _Desk, card: review.Card, left: int, reviewer: str, adjudicating: bool
) -> None:
    id, options = card.response.id, list(card.question.options)

    def decide(verdict: Verdict | None, picked: Sequence[str] = ()) -> None:
        too_soon = time.monotonic() - desk.last_event < SETTLE
        desk.last_event = time.monotonic()
        if too_soon or desk.showing != id:
            return
        try:
            if verdict:
                review.label(
                    db, id, reviewer, verdict, picked, adjudicating, blind=id != desk.revisiting
                )
                desk.labelled.append((id, reviewer, adjudicating))
            else:
                desk.skipped = [*(other for other in desk.skipped if other != id), id]
            desk.showing = ""
        except BenchkitError as error:
            desk.refusal = f"The label was not saved. {error}"
        desk.last_event = time.monotonic()

    asked, replied = st.columns(2)
    with asked.container(border=True, height=380, key="question"):
        st.caption("The question")
        question.show(card.question, card.images, with_key=False)
    with replied.container(border=True, height=380, key="reply"):
        st.caption(
            "The reply"
            + (", which was cut off at the length limit" if card.response.flag == "cut_off" else "")
        )
        text.show(card.response.text.strip())
    st.markdown(
        "**Which option did the reply choose?** Say what it chose, not whether it is right."
    )
    with st.container(horizontal=True):
        for number, letter in enumerate(options, start=1):
            shortcut = str(number) if number < 10 else None
            st.button(
                letter,
                f"{id} {letter}",
                type="primary",
                shortcut=shortcut,
                on_click=decide,
                args=("picked", [letter]),
            )
        with st.popover("Several", key=f"{id} popover"):
            several = st.pills("It chose", options, selection_mode="multi", key=f"{id} several")
            st.button(
                "Save these",
                f"{id} save",
                disabled=len(several) < 2,
                on_click=decide,
                args=("picked", several),
            )
        for verdict, (label, meaning) in _NO_OPTION.items():
            st.button(label, f"{id} {verdict}", help=meaning, on_click=decide, args=(verdict,))
        st.button("Skip", f"{id} skip", type="tertiary", on_click=decide, args=(None,))
    st.caption(
        f"{counted(left, 'reply', 'replies')} waiting in this study. "
        "Click, or press an option's digit; each label is saved at once. "
        "The model's name and the key are hidden."
    )


def _undo(db: Database, desk: _Desk) -> None:
    if not desk.labelled or time.monotonic() - desk.last_event < SETTLE:
        return
    id, reviewer, adjudicating = desk.labelled[-1]
    try:
        review.label(db, id, reviewer, "unsure", adjudicator=adjudicating)
    except BenchkitError as error:
        desk.refusal = str(error)
    else:
        desk.labelled.pop()
        desk.showing, desk.last_event = id, time.monotonic()
