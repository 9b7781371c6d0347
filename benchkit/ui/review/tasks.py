"""Choose who reviews what, and review it."""

from dataclasses import replace

import streamlit as st

from benchkit.analysis import wording
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Rubric
from benchkit.core.text import counted, sentences
from benchkit.review import marking, queues, rubrics, variant_checks
from benchkit.review.queues import Task
from benchkit.store import Database, manuscript_choices, outcomes, replies, runs
from benchkit.store.review import marks as stored
from benchkit.store.review import review_queues
from benchkit.store.review.review_queues import Part
from benchkit.tasks.open import marks
from benchkit.ui import frame
from benchkit.ui.review import desk, judging, unusable
from benchkit.ui.widgets import text

TASKS: dict[Task, str] = {
    "waiting": "Replies that wait for a person",
    "criteria": "Mark the criteria of open answers",
    "disagreements": "Settle disagreements",
    "audit": "Audit the machines' readings",
    "rating": "Rate replies by a rubric",
    "all": "Look through all, not blind",
    "variants": "Check the questions of a variant",
}


def revisit(db: Database, run: str, question: str, repeat: int) -> None:
    """Open a reply for review from the results, where its model and key were in view."""
    responses = replies.responses(db, runs.named(db, run))
    id = next(r.id for r in responses if (r.question, r.repeat) == (question, repeat))
    if marks.open_runs(db, [runs.named(db, run)]):
        st.session_state.update({"correcting marks": id, "review task": "criteria"})
    else:
        st.session_state.update({"revisiting": id, "review task": "all", "review runs": [run]})
    st.session_state.pop("review tabs", None)
    st.switch_page(frame.REVIEW)


def choose(db: Database, key: str, titles: dict[Task, str], reviewer: str = "") -> queues.Queue:
    known = rubrics.of(db)
    varied = variant_checks.offered(db)
    applies = {"rating": known, "variants": varied, "criteria": marking.applies(db)}
    offered = [task for task in titles if applies.get(task, True)]
    if applies["criteria"] and f"{key} task" not in st.session_state and not outcomes.pending(db):
        st.session_state[f"{key} task"] = "criteria"
    if st.session_state.get(f"{key} task") not in offered:
        st.session_state.pop(f"{key} task", None)
    # Nothing beside the desk takes typing, so that the desk can have the keys.
    task = st.selectbox(
        "Task",
        offered,
        format_func=titles.__getitem__,
        key=f"{key} task",
        width=300,
        filter_mode=None,
    )
    queue = queues.Queue(task, reviewer)
    if task == "criteria":
        return _of_criteria(db, queue, key)
    if task == "variants":
        return _of_variant(queue, varied, key)
    usable = [r for r in known.values() if task in queues.WITH_KEY or not r.shows_key]
    if usable:
        queue = replace(queue, rubrics=_chosen_rubrics(usable, task, key))
    if task in ("all", "rating"):
        queue = _filtered(db, queue, key)
    if task == "rating" and any(known[name].shows_key for name in queue.rubrics):
        _about_the_key(db, queue, is_packet=key == "packet")
    return queue


def _of_criteria(db: Database, queue: queues.Queue, key: str) -> queues.Queue:
    if key == "review" and (reply := st.session_state.get("correcting marks")):
        st.button("Back to blind marking", on_click=st.session_state.pop, args=["correcting marks"])
        return replace(queue, reply=reply)
    usual: Part = "sample" if stored.sample(db) else "waiting"
    part = st.selectbox(
        "Which replies",
        list(marking.PARTS),
        list(marking.PARTS).index(usual),
        format_func=marking.PARTS.__getitem__,
        key=f"{key} part {usual}",
        width=300,
        filter_mode=None,
    )
    if part == "sample":
        judging.sample_field(db, key)
    return replace(queue, part=part)


def _of_variant(queue: queues.Queue, offered: list[tuple[str, str]], key: str) -> queues.Queue:
    if st.session_state.get(f"{key} variant") not in offered:
        st.session_state.pop(f"{key} variant", None)
    has_several = len({dataset for dataset, _ in offered}) > 1
    dataset, variant = st.selectbox(
        "Variant",
        offered,
        format_func=lambda each: f"{each[1]} ({each[0]})" if has_several else each[1],
        key=f"{key} variant",
        width=300,
        filter_mode=None,
    )
    st.caption("These cards show the key. Whoever also reads replies blind should do that first.")
    return replace(queue, dataset=dataset, variant=variant)


def _about_the_key(db: Database, queue: queues.Queue, is_packet: bool) -> None:
    scope = queues.scope(db, queue)
    replies = "Wrong replies" if scope.wrong_only else "Replies"
    if scope.sample:
        replies = f"Up to {counted(scope.sample, 'wrong reply', 'wrong replies')} of each run"
    if is_packet:
        st.warning(
            sentences(
                f"{replies}. This packet holds the key to their questions, so send it after that "
                "person's blind reading and audit.",
                queues.held_back(db, queue),
            )
        )
    else:
        st.caption(
            f"{replies}, with the key shown. Do any blind reading or audit first.", width=320
        )


def _chosen_rubrics(usable: list[Rubric], task: Task, key: str) -> tuple[str, ...]:
    key, shows_key = f"{key} {task} rubrics", {r.name: r.shows_key for r in usable}
    if key not in st.session_state and task == "rating":
        # Those that hide the key come first, since a rater cannot forget it.
        hiding = [name for name, shows in shows_key.items() if not shows]
        st.session_state[key] = hiding or list(shows_key)

    def keep_those_like_the_last() -> None:
        chosen = [name for name in st.session_state[key] if name in shows_key]
        st.session_state[key] = [n for n in chosen if shows_key[n] == shows_key[chosen[-1]]]

    chosen = st.pills(
        "Rate by" if task == "rating" else "Also rate by",
        list(shows_key),
        selection_mode="multi",
        format_func=text.plain,
        key=key,
        on_change=keep_those_like_the_last if task == "rating" else None,
    )
    return tuple(name for name in shows_key if name in chosen)


def _filtered(db: Database, queue: queues.Queue, key: str) -> queues.Queue:
    names = [run.name for run in manuscript_choices.in_order(db, runs.all_runs(db))]
    with st.popover("Filter", icon=":material/filter_list:"):
        chosen = st.multiselect("Models", names, placeholder="All", key=f"{key} runs", width=420)
        tally, picked = review_queues.tally(db, chosen), {}
        for column, label, words in (
            ("answer", "Answers", wording.NO_OPTION),
            ("outcome", "Labels", wording.OUTCOMES),
        ):
            counts = tally.groupby(column)["replies"].sum()
            titles = {str(name): words.get(str(name), str(name)) for name in counts.index}
            picked[column] = st.multiselect(
                label,
                list(titles),
                format_func=titles.__getitem__,
                placeholder="All",
                key=f"{key} {column}",
            )
            st.caption(
                text.plain(" · ".join(f"{titles[str(name)]}: {n:,}" for name, n in counts.items()))
            )
    return replace(
        queue,
        runs=tuple(chosen),
        answers=tuple(picked["answer"]),
        outcomes=tuple(picked["outcome"]),
    )


def show(db: Database) -> None:
    if restored := st.session_state.get(desk.RESTORED_TASK):
        st.session_state.update({"review task": restored, desk.RESTORED_TASK: None})
    with st.container(horizontal=True, vertical_alignment="bottom"):
        queue = choose(db, "review", TASKS)
        shows_unusable = queue.task == "waiting" and unusable.is_opened(db)
    if shows_unusable:  # in place of the desk, which would take the keys while out of sight
        return unusable.show(db)
    if queue.task == "rating" and not queue.rubrics:
        raise BenchkitError("Choose a rubric to rate by.")
    if queue.mode == "unblinded":
        st.caption(
            "A label given here is a correction. It decides the reply's outcome, and leaves the "
            "blind labels, the agreement and the audits as they are."
        )
    desk.show(db, queue, st.session_state.get("revisiting", ""))
