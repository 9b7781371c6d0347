"""Look through a dataset's questions."""

from collections.abc import Callable, Sequence

import pandas as pd
import streamlit as st

from benchkit.analysis import writers
from benchkit.core.records import Image, Question
from benchkit.core.text import counted
from benchkit.datasets import template
from benchkit.importing.updates.identity import has_own_id
from benchkit.store import Database
from benchkit.store.exam import exams
from benchkit.tasks.kinds import KINDS
from benchkit.ui import frame
from benchkit.ui.widgets import question, text


def show(db: Database) -> None:
    if not exams.datasets(db):
        st.info("The questions will be here once you have added an exam.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dataset = frame.choose_dataset(db, "browse")
        search = st.text_input("Search", placeholder="A word, a tag or an id").strip().casefold()
        st.download_button(
            "Download as a workbook",
            lambda: (
                writers.zipped(template.files(db, dataset.name))
                if dataset.with_images
                else template.files(db, dataset.name)["exam.xlsx"]
            ),
            f"{dataset.name}.{'zip' if dataset.with_images else 'xlsx'}",
            icon=":material/download:",
            on_click="ignore",
            disabled=not (KINDS[dataset.kind].has_options or KINDS[dataset.kind].has_criteria),
        )
    counts = f"{counted(dataset.questions, 'question')}, {dataset.with_images:,} with images."
    st.caption(text.plain(f"{counts} {dataset.note}"))
    matches = [
        q
        for q in exams.questions(db, dataset.name)
        if search
        in f"{q.display_id} {q.stem} {list(q.options.values())} {list(q.tags.values())}".casefold()
    ]
    if matches:
        listing(matches, lambda q: exams.images(db, q.images), f"browse {dataset.name} {search}")
    else:
        st.info("No question holds those words.")


def listing(
    questions: Sequence[Question], images_of: Callable[[Question], Sequence[Image]], key: str
) -> None:
    """A table, and beside it the question that is selected in it."""
    rows = [
        (
            f"{q.display_id} · {q.stem[:200]}" if has_own_id(q) else q.stem[:200],
            (" or " if q.either else "; ").join(
                [*(f"{k}. {q.options[k]}" for k in q.key), *KINDS[q.kind].expected(q)]
            )[:80],
            len(q.images),
        )
        for q in questions
    ]
    left, right = st.columns([3, 2])
    picked = left.dataframe(
        pd.DataFrame(rows, columns=["Question", "Key", "Images"]),
        hide_index=True,
        height=390 if len(rows) > 10 else "content",
        on_select="rerun",
        selection_mode="single-cell",
        column_config={
            "Question": st.column_config.TextColumn(width=340),
            "Key": st.column_config.TextColumn(width=170),
        },
        key=f"{key} {len(rows)}",
    )
    cells = picked.selection.cells
    chosen = questions[cells[0][0] if cells else 0]
    with right.container(border=True, height=390):
        start = f"Question {chosen.display_id}. " if has_own_id(chosen) else ""
        st.caption(text.plain(f"{start}Click a row to see another."))
        question.show(chosen, images_of(chosen), with_key=True)
        question.details(chosen)
