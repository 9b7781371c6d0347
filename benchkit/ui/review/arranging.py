"""Set the review up: reviewers, rubrics and audits; and see how it stands."""

import json
from collections import Counter

import streamlit as st

from benchkit.analysis import tables
from benchkit.analysis.parts import readers
from benchkit.analysis.parts.open_answers import agreement
from benchkit.core.criteria import MARKS, PREFIX
from benchkit.core.text import counted
from benchkit.review import marking, setup
from benchkit.store import Database, runs
from benchkit.store.exam import exams
from benchkit.store.review import labels
from benchkit.tasks.open import marks
from benchkit.ui import frame
from benchkit.ui.review import rubric_form
from benchkit.ui.widgets import exhibit

_EFFECTS = {
    "decides": "Decides the outcome",
    "waits": "Waits for another reviewer",
    "disputed": "Waits for an adjudicator",
    "outranked": "Outranked",
    "replaced": "Replaced by their later label",
    "undone": "Taken back",
    "undoes": "Takes a label back",
    "lapsed": "Lapsed: the key or checks changed",
    "reply replaced": "The reply was replaced",
    "rates": "Counts as a rating",
    "note": "A note alone",
}


def show(db: Database) -> None:
    left, right = st.columns([2, 5])
    with left, st.form("reviewers"), frame.refusals():
        st.subheader("Number of reviewers", anchor=False)
        number = st.number_input("For each waiting reply", 1, 9, setup.reviewers_needed(db))
        st.caption(
            "A reply waits until so many have labelled it. If they differ, it goes to whoever "
            "settles disagreements. An audit's replies are offered to as many."
        )
        if st.form_submit_button("Save the number"):
            setup.set_reviewers_needed(db, number)
            frame.announce(f"Each waiting reply now needs {counted(number, 'reviewer')}.")
    with left, st.form("audit"), frame.refusals():
        st.subheader("Audit", anchor=False)
        size = st.number_input("Machine readings to check", 1, None, 100)
        seed = st.number_input("Seed", 0, 2**31 - 1, 0)
        st.caption(
            "A person reads a random sample blind, which gives the machines' accuracy for your "
            "methods."
        )
        if st.form_submit_button("Draw the sample"):
            drawn = counted(setup.draw_audit(db, size, seed), "reply", "replies")
            frame.announce(f"Drew {drawn}. Check them under Review, with the task “Audit”.")
    with right:
        rubric_form.show(db)


def _ratings_in_words(ratings: str) -> str:
    given = json.loads(ratings).items()
    if own := Counter(value for name, value in given if marking.is_mark(name, value)):
        return ", ".join(f"{own[n]} {mark}" for n, mark in enumerate(MARKS, start=1) if own[n])
    if any(name.startswith(PREFIX) for name, _ in given):
        return "marks taken back"
    return ", ".join(f"{name}: {'taken back' if value is None else value}" for name, value in given)


def agreement_and_history(db: Database) -> None:
    every = runs.all_runs(db)
    shown = [
        *readers.review_exhibits(db, every),
        *agreement.exhibits_of_replies(marks.load(db, every)),
    ]
    for each in shown:
        exhibit.show(each)
    if not shown:
        st.info(
            "Agreement shows here once two reviewers have labelled the same replies, and an audit "
            "once it is drawn."
        )
    history = labels.history(db, [run.id for run in every])
    if len(history):
        st.subheader("Every label", anchor=False)
        if st.toggle("Only those with a note or a flag"):
            history = history[history["doubtful"] | (history["note"] != "")]
        st.caption(
            "A reply is decided by its latest correction; else by its latest adjudication; else by "
            "its reviewers, if they agree; else by a group that was confirmed from a sample; else "
            "by a machine. Agreement and audits use the labels that are ticked as blind. A label "
            "has a row for each of the identical replies on its card."
        )
        words = {"picked": "chose", "unsure": "took one back"}
        history = tables.by_run_with_names(db, history, exams.display_names).assign(
            verdict=history["verdict"].replace(words),
            mode=history["mode"].replace({"blind": "review", "unblinded": "correction"}),
            effect=history["effect"].map(_EFFECTS),
            ratings=history["ratings"].map(_ratings_in_words),
        )
        first = ["run", "question", "reviewer", "mode", "verdict", "picked", "effect", "blind"]
        if history["ratings"].any():
            first.insert(first.index("effect"), "ratings")
        history = history[[*first, *history.columns.difference(first, sort=False)]]
        st.dataframe(history[::-1].rename(columns=str.capitalize), hide_index=True)
