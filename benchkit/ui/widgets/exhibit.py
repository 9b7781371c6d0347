"""Show a table or a figure, with a way from each row or mark to the replies behind it."""

import zlib
from collections.abc import Sequence
from functools import partial
from typing import Any, get_args

import streamlit as st

from benchkit.analysis import wording
from benchkit.analysis.exhibits import Exhibit, Figure, Row, Table
from benchkit.analysis.figures import drawing, pictures
from benchkit.analysis.parts.open_answers import scores as open_scores
from benchkit.analysis.results import Results, is_filtered
from benchkit.core.text import counted
from benchkit.store import outcomes
from benchkit.ui.review import tasks
from benchkit.ui.widgets import text

_MOST_REPLIES = 2000
_COLUMNS = {
    "run": "Run",
    "question": "Question",
    "repeat": "Repeat",
    "outcome": "Outcome",
    "score": "Score",
    "picked": "Chose",
    "key": "Key",
    "read_by": "Read by",
    "text": "Reply",
}
_MARK_COLUMNS = {
    "criterion": "Criterion",
    "points": "Points",
    "mark": "Mark",
    "marked_by": "Marked by",
    "quote": "The judge's quote",
    "failure": "Why the judge failed",
}


def show_all(shown: Sequence[Exhibit], results: Results | None, otherwise: str = "") -> None:
    seen: set[str] = set()
    for each in shown:
        show(each, results, seen)
    if not shown and otherwise:
        st.info(otherwise)


def show(exhibit: Exhibit, results: Results | None = None, seen: set[str] | None = None) -> None:
    """`seen` are the notes above it, which a figure need not repeat."""
    seen = set() if seen is None else seen
    st.subheader(text.plain(exhibit.caption), anchor=False)
    key = f"{type(exhibit).__name__} {exhibit.name} {results and (results.dataset, results.view)}"
    if isinstance(exhibit, Table):
        picked, notes = _table(exhibit, key), list(exhibit.notes)
    else:
        picked = _figure(exhibit, key)
        notes = [note for note in exhibit.notes if note not in seen]
    seen.update(notes)
    if notes:
        st.caption(text.plain("\n".join(notes)))
    if picked and results:
        with st.container(border=True):
            if (picked.get("person") or picked.get("people")) and not _names_a_run(picked):
                _answers_of_people(results, picked)
            else:
                replies(results, picked, key)
            # They may lie below the screen. A new pick changes the script, which then runs again.
            anchor = f"behind-{zlib.crc32(repr((key, picked)).encode())}"
            scroll = f'document.getElementById("{anchor}")?.scrollIntoView({{block: "nearest"}})'
            st.html(
                f'<i id="{anchor}"></i><script>setTimeout(() => {scroll}, 400)</script>',
                unsafe_allow_javascript=True,
            )


def _table(table: Table, key: str) -> Row | None:
    chosen = st.dataframe(
        _with_bold_headings(table),
        hide_index=True,
        height="content" if len(table.cells) <= 45 else 600,
        key=key,
        on_select="rerun",
        selection_mode="single-cell",
        row_height=30,
        column_config={
            table.cells.columns[0]: st.column_config.Column(pinned=bool(table.fixed_columns))
        },
    )
    return next((table.row_at(at) for at, _ in chosen.selection.cells), None)


def _with_bold_headings(table: Table) -> Any:
    if not table.heading_rows:
        return table.cells
    headings: Any = (list(table.heading_rows), slice(None))
    return table.cells.style.map(lambda _: "font-weight: bold", subset=headings)


def _figure(figure: Figure, key: str) -> Row | None:
    try:
        spec = pictures.spec(figure)
    except pictures.FigureError as error:
        st.warning(text.plain(f"This figure could not be drawn: {error}."))
        return None
    can_pick = any(param["name"] == drawing.PICK for param in spec.get("params", ()))
    chosen: Any = st.vega_lite_chart(
        spec,
        width="content",
        theme=None,
        key=key,
        on_select="rerun" if can_pick else "ignore",
    )
    with st.container(horizontal=True, gap="small"):
        for kind in get_args(pictures.Kind):
            data = partial(lambda kind: pictures.draw(figure, (kind,))[kind], kind)
            st.download_button(
                kind.upper(),
                data,
                f"{figure.name}.{kind}",
                key=f"{key} {kind}",
                type="tertiary",
                icon=":material/download:",
                on_click="ignore",
            )
    return drawing.picked(chosen.selection.get(drawing.PICK) or []) if can_pick else None


def _names_a_run(row: Row) -> bool:
    return any(row.get(field) for field in ("run", "run_a", "run_b"))


def _answers_of_people(results: Results, selection: Row) -> None:
    field, answers = "person" if selection.get("person") else "group", results.people
    answers = answers[answers[field] == selection[field]][:_MOST_REPLIES]
    answers = answers.assign(
        question=answers["question"].map(results.display_name),
        outcome=answers["outcome"].map(wording.OUTCOMES),
    )
    columns = ["person", "question", "answer", "outcome", "confidence", "seconds"]
    st.dataframe(
        answers[columns].dropna(axis=1, how="all").rename(columns=str.capitalize), hide_index=True
    )


def replies(results: Results, selection: Row, key: str) -> None:
    scores = results.scores_behind(selection)
    shown = scores.sort_values(["question", "run", "repeat"])[:_MOST_REPLIES]
    chosen = [run for run in results.runs if run.name in set(shown["run"])]
    table = outcomes.responses(results.db, chosen, list(shown["question"].unique()))
    table = table.drop(columns=["outcome", "read_by"]).merge(
        shown[["run", "question", "repeat", "outcome", "read_by", "score"]]
    )
    if selection.get("run_b"):  # so that a question's two replies stand together
        places = {id: at for at, id in enumerate(results.questions.index)}
        table = table.sort_values("question", key=lambda ids: ids.map(places), kind="stable")
    table["read_by"] = (
        table["read_by"].map(wording.READERS).where(table["outcome"] != "pending", "")
    )
    is_blocked = is_filtered(table)
    table["outcome"] = table["outcome"].mask(is_blocked, "filtered").map(wording.SHOWN_OUTCOMES)
    table["key"] = [
        [" or ".join(key)] if either else key
        for key, either in zip(table["key"], table["either"], strict=True)
    ]
    first = f", of which these are the first {len(shown):,}" if len(shown) < len(scores) else ""
    if selection.get("run_a") and selection.get("run_b") and not selection.get("by"):
        first = f" to the questions on which the two differ{first}"
    st.caption(f"{counted(len(scores), 'reply', 'replies')}{first}. Click one to read it whole.")
    columns = [name for name in _COLUMNS if name != "repeat" or (table["repeat"] > 1).any()]
    unfit = ("outcome", "picked", "key") if results.kind.has_criteria else ("score",)
    columns = [name for name in columns if name not in unfit]
    picked = st.dataframe(
        table[columns]
        .assign(question=table["question"].map(results.display_name))
        .rename(columns=_COLUMNS),
        hide_index=True,
        on_select="rerun",
        selection_mode="single-cell",
        key=f"replies {key} {len(table)}",
    )
    for at, _ in picked.selection.cells:
        row = table.iloc[at]
        if row["option_order"] != "".join(sorted(row["option_order"])):
            st.caption(f"The options were shown in the order {', '.join(row['option_order'])}.")
        text.show(row["text"])
        _marks(results, row["run"], row["question"], row["repeat"])
        if st.button("See it with its question, or correct how it was read", f"revisit {key}"):
            tasks.revisit(results.db, row["run"], row["question"], row["repeat"])


def _marks(results: Results, *which: object) -> None:
    for reply in results.marked:
        if (reply.run.name, reply.question.id, reply.response.repeat) == which:
            frame = open_scores.marks_of([reply])[list(_MARK_COLUMNS)]
            st.dataframe(frame.rename(columns=_MARK_COLUMNS), hide_index=True)
