"""The parts of the Statistics page."""

from functools import partial

import streamlit as st

from benchkit import review
from benchkit.report import export, figures, tables, wording, writers
from benchkit.store import Database, runs
from benchkit.types import counted
from benchkit.ui import cards, frame, text

_READERS = {
    "structured": "Structured field",
    "rules": "Rules",
    "model": "A model",
    "person": "A person",
}


def choose_runs(db: Database) -> list[str]:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dataset = frame.choose_dataset(db, "results").name
        names = [run.name for run in runs.all_runs(db) if run.dataset == dataset]
        chosen = st.multiselect("Runs", names, placeholder="All runs", key=f"runs {dataset}")
    if not names:
        frame.dead_end("No model has answered this dataset yet.", "Run a model", frame.RUN)
    return chosen or names


def accuracy(db: Database, names: list[str]) -> None:
    table = tables.table(db, "accuracy", names)
    st.subheader("Accuracy", anchor=False)
    shown = wording.accuracy_table(table).set_index("Run")
    shown.index = shown.index.map(text.plain)
    st.table(shown, border="horizontal")
    methods = " or ".join(dict.fromkeys(filter(None, table["interval"]))) or "none yet"
    method = f"Accuracy is correct replies over all replies. Intervals: {methods}."
    st.caption(text.plain("\n".join([method, *wording.notes(table)])))
    if table["pending"].any():
        st.page_link(
            frame.REVIEW,
            label="Review the waiting replies",
            icon=":material/arrow_forward:",
        )
    if table["n"].any():
        st.altair_chart(figures.outcome_chart(table), width="stretch")


def comparison(db: Database, names: list[str]) -> None:
    st.subheader("Compare two runs", anchor=False)
    if len(names) < 2:
        st.info("With a second run on this dataset, you can compare the two question by question.")
        return
    first, second, third = st.columns(3)
    a = first.selectbox("Run A", names)
    b = second.selectbox("Run B", [name for name in names if name != a])
    test = third.selectbox(
        "Test", list(wording.TESTS), format_func=lambda name: wording.TESTS[name]
    )
    row = tables.asked_for(db, "compare", [a, b], test).iloc[0]
    difference = wording.with_interval(row["difference"], row["ci_low"], row["ci_high"], " to ")
    wide, middle, last = st.columns(3)
    wide.metric("A minus B, in points (95% CI)", difference, border=True)
    middle.metric(
        "Questions better in A / in B", f"{row['only_a']:,} / {row['only_b']:,}", border=True
    )
    last.metric(row["test"][0].upper() + row["test"][1:], wording.p_value(row["p"]), border=True)
    if (row["p"] < 0.05) != (row["ci_low"] > 0 or row["ci_high"] < 0):
        st.info(
            "This result is borderline. The interval and the test are different methods, and "
            "here they fall on either side of the usual 5% line."
        )
    left_out = f"; {row['left_out']:,} answered by only one run left out" if row["left_out"] else ""
    st.caption(
        text.plain(
            f"On the {counted(row['n'], 'question')} that both runs answered{left_out}. "
            f"A: {row['accuracy_a']:.1%}, B: {row['accuracy_b']:.1%}. Interval: {row['interval']}. "
            f"Not adjusted for multiple comparisons. {row['note']}"
        )
    )


def downloads(db: Database, names: list[str]) -> None:
    st.subheader("Export", anchor=False)
    st.caption(
        "The runs' settings, accuracy, each pair compared by exact McNemar, and every reply."
    )

    def file(name: str) -> bytes:  # made on the click, so that it holds the newest labels
        files = export.files(db, names)
        return files.get(name) or writers.zipped(
            {n: d for n, d in files.items() if n.endswith(".csv")}
        )

    with st.container(horizontal=True):
        for label, name in (
            ("Excel workbook", "results.xlsx"),
            ("Accuracy table as CSV", "accuracy.csv"),
            ("All tables as CSV", "results.zip"),
        ):
            st.download_button(
                label, partial(file, name), name, icon=":material/download:", on_click="ignore"
            )


def replies(db: Database, names: list[str]) -> None:
    st.subheader("The replies", anchor=False)
    name = st.selectbox("Run", names, index=None, placeholder="Choose a run", width=420)
    if name:
        table = tables.table(db, "responses", [name])
        table["outcome"] = table["outcome"].map(wording.OUTCOMES)
        table["read_by"] = (
            table["read_by"]
            .map(_READERS)
            .where(table["outcome"] != wording.OUTCOMES["pending"], "")
        )
        columns = {
            "question": "Question",
            "outcome": "Outcome",
            "picked": "Chose",
            "key": "Key",
            "read_by": "Read by",
            "text": "Reply",
        }
        picked = st.dataframe(
            table[list(columns)].rename(columns=columns),
            hide_index=True,
            on_select="rerun",
            selection_mode="single-cell",
            key=f"replies {name}",
        )
        for index, _ in picked.selection.cells:
            row = table.iloc[index]
            with st.container(border=True):
                text.show(row["text"])
                if st.button("Correct how this reply was read"):
                    cards.revisit(review.response_id(db, name, row["question"], row["repeat"]))
