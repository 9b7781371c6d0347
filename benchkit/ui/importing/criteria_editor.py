"""Edit the criteria of open questions."""

import pandas as pd
import streamlit as st

from benchkit.core import criteria
from benchkit.core.criteria import Criterion
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Question
from benchkit.core.text import counted, sentences
from benchkit.datasets.exam_import import Exam
from benchkit.importing.exams import details
from benchkit.store import Database
from benchkit.store.exam import corrections, exams
from benchkit.tasks.kinds import KINDS
from benchkit.tasks.open import files
from benchkit.ui import frame
from benchkit.ui.paste import column_roles
from benchkit.ui.widgets import forms, question

_COLUMNS = ["Criterion", "Points", "Tags"]
_ROLES = {role: role.capitalize() for role in files.ROLES} | {"stem": "Question"}
_ROLES |= {"ignore": "Leave out", "tags": "Tags, as name:value", "reference": "Reference answer"}


def datasets(db: Database) -> list[str]:
    return [each.name for each in exams.datasets(db) if KINDS[each.kind].has_criteria]


def column_choices(exam: Exam, key: str) -> dict[str, str]:
    """On importing: the roles that the user gives to the file's columns."""
    with st.expander("Read as open questions. Adjust its columns", bool(exam.count("error"))):
        shown = {column: (role, ()) for column, role in exam.own_roles.items()}
        return column_roles.changed(shown, _ROLES, f"open columns {key}")


def show(db: Database) -> None:
    with st.container(horizontal=True):
        dataset = frame.persistent_choice("Dataset", datasets(db), "dataset", "criteria dataset")
        by_id = {each.id: each for each in exams.questions(db, dataset)}
        id = st.selectbox(
            "Question",
            list(by_id),
            format_func=lambda id: question.label(by_id[id]),
            key=f"criteria of {dataset}",
        )
    left, right = st.columns([2, 3])
    with left.container(height=420, border=False):
        question.show(by_id[id], exams.images(db, by_id[id].images), with_key=False)
    with right:
        _form(db, dataset, by_id[id])
    _points_by_tag(db, dataset, list(by_id.values()))


def _form(db: Database, dataset: str, stored: Question) -> None:
    key = f"criteria {dataset} {stored.id}"
    # While it is being saved, the form stays as it was drawn, whatever another tab has done.
    if not st.session_state.get(f"save {key}") or f"shown {key}" not in st.session_state:
        st.session_state[f"shown {key}"] = stored
    shown: Question = st.session_state[f"shown {key}"]
    seen = forms.last_drawn(key, stored.checks)  # a refused save warns once; the next overwrites
    rows = [(c.text, c.points, "; ".join(c.tags)) for c in criteria.listed(shown.checks)]
    above = st.container()
    with st.form(f"form {key}", border=False):
        typed = st.data_editor(
            pd.DataFrame(rows, columns=_COLUMNS).astype(
                {"Criterion": str, "Points": float, "Tags": str}
            ),
            num_rows="dynamic",
            hide_index=True,
            key=f"{key} {shown.version}",
            column_config={
                "Criterion": st.column_config.TextColumn(width="large"),
                "Points": st.column_config.NumberColumn(
                    default=1, help="Negative if it does harm."
                ),
            },
        )
        reference = st.text_area(
            "Reference answer",
            criteria.reference(shown.checks),
            key=f"reference {key} {shown.version}",
        )
        st.caption(
            "A criterion with new words must be marked again. New points or tags cost nothing."
        )
        is_saving = st.form_submit_button("Save the criteria", type="primary", key=f"save {key}")
    with above, frame.refusals():
        if is_saving:
            edited = {stored.id: (_read(typed), reference)}
            changed = corrections.set_criteria(db, dataset, edited, {stored.id: seen})
            frame.announce(_saved(db, dataset, stored) if changed else "Nothing was changed.")


def _saved(db: Database, dataset: str, before: Question) -> str:
    now = next(each for each in exams.questions(db, dataset) if each.id == before.id)
    old, new = ({c.id for c in criteria.scored_by(each.checks)} for each in (before, now))
    return sentences(
        "Saved.",
        new - old and f"To be marked anew: {counted(len(new - old), 'criterion', 'criteria')}.",
        old - new
        and "Any marks on the earlier words stay stored, and count again if you restore those.",
    )


def _read(typed: pd.DataFrame) -> list[Criterion]:
    listed = []
    for words, points, tags in typed.fillna({"Criterion": "", "Tags": ""}).to_numpy():
        if words.strip() and pd.isna(points):
            raise BenchkitError(f"“{words}” has no points. Give it some, or 0.")
        if words.strip():
            listed.append(Criterion(words, float(points), tuple(details.tag_values(tags))))
    return listed


def _points_by_tag(db: Database, dataset: str, questions: list[Question]) -> None:
    tags = sorted({t for q in questions for each in criteria.listed(q.checks) for t in each.tags})
    if not tags:
        return
    with (
        st.expander("Give the same points to all criteria with a tag"),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        tag = st.selectbox("Tag", tags, width=300)
        points = st.number_input("Points for each", value=1.0, step=0.5, format="%g", width=200)
        if st.button("Give them"):
            changed = corrections.set_points_by_tag(db, dataset, tag, points)
            frame.announce(f"Changed the points in {counted(changed, 'question')}.")
