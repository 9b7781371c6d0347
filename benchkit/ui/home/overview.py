"""Where a study stands, and the way to other studies."""

from pathlib import Path

import streamlit as st

from benchkit import runner
from benchkit.core import paths
from benchkit.core.errors import BenchkitError
from benchkit.core.text import counted
from benchkit.datasets import demo
from benchkit.providers import privacy
from benchkit.review import marking
from benchkit.store import Database, open_database, outcomes
from benchkit.store.exam import exams
from benchkit.ui import frame
from benchkit.ui.widgets import local, text


def summary(db: Database) -> None:
    datasets, runs, waiting = exams.datasets(db), runner.progress_of_runs(db), outcomes.pending(db)
    waiting += marking.waiting(db)
    st.subheader(text.plain(db.path.stem), anchor=False)
    numbers = {
        "Questions": sum(dataset.questions for dataset in datasets),
        "Runs": len(runs),
        "Replies": sum(run.done for run in runs),
        "Waiting for review": waiting,
    }
    for column, (name, number) in zip(st.columns(4), numbers.items(), strict=True):
        column.metric(name, f"{number:,}", border=True)
    if not datasets:
        step, page = "Import an exam", frame.IMPORT
    elif not runs:
        step, page = "Run a model", frame.RUN
    elif any(run.is_running for run in runs):
        step, page = "Watch the run", frame.RUN
    elif waiting:
        step, page = f"Review {counted(waiting, 'reply', 'replies')}", frame.REVIEW
    elif any(run.missing and run.run.model.provider for run in runs):
        step, page = "Resume the unfinished run", frame.RUN
    else:
        step, page = "See the results", frame.STATISTICS
    if st.button(f"Next: {step}", type="primary", icon=":material/arrow_forward:"):
        st.switch_page(page)
    for dataset in datasets:
        if dataset.note:
            st.caption(text.plain(f"About “{dataset.name}”: {dataset.note}"))
    st.caption(text.plain(f"The whole study is in one file: {db.path}"))


def first_try(db: Database) -> None:
    with st.container(border=True):
        st.subheader("Try a real model, with no account", anchor=False)
        st.write("A small open model answers the demo exam on this computer, in a few minutes.")
        local.size_notice([demo.FIRST_TRY.model.removeprefix("local/")])
        if st.button("Run it on the demo exam", icon=":material/play_arrow:"):
            with frame.refusals():
                spec = local.ready_first_try()
                if not any(dataset.note for dataset in exams.datasets(db)):
                    db = open_database(demo.open_study())  # the user's own study stays as it is
                    paths.remember(db.path)
                    st.session_state.study = db.path
                frame.remember("dataset", demo.DATASET)
                runner.start(db, [runner.plan(db, spec)])
                st.switch_page(frame.RUN)


def privacy_choice(db: Database) -> None:
    current = privacy.of(db)
    with st.container(border=True), frame.refusals():
        st.subheader("Privacy", anchor=False)
        local_only = st.toggle("Local only: refuse every host but my own", current.local_only)
        hosts = ", ".join(current.own_hosts)
        if local_only:
            example = "gpu.example.org, 10.0.0.5"
            hosts = st.text_input(
                "My own servers, besides this computer", hosts, placeholder=example
            )
        if (local_only, hosts) != (current.local_only, ", ".join(current.own_hosts)):
            chosen = privacy.choose(db, local_only, hosts.split(","))
            if chosen != current:
                frame.announce(str(chosen))


def studies(current: Path | None) -> None:
    with st.container(border=True):
        st.subheader("Studies", anchor=False)
        new, known, elsewhere = st.tabs(["Start a new one", "Switch", "Open a file"])
        with new, st.form("new study", border=False), frame.refusals():
            name = st.text_input("Name of the study", placeholder="Board exam 2026")
            if st.form_submit_button("Create"):
                if (path := paths.study_path(name)).exists():
                    raise BenchkitError(
                        "A study of that name exists. Switch to it, or choose another."
                    )
                frame.switch_to(open_database(path, create=True).path, frame.IMPORT)
        with known, frame.refusals():
            demo_path = paths.study_path("Demo")
            others = [p for p in dict.fromkeys([*paths.known_studies(), demo_path]) if p != current]
            chosen = st.selectbox(
                "Study", others, format_func=_study_label, placeholder="No other yet"
            )
            if st.button("Switch to it", disabled=chosen is None) and chosen:
                frame.switch_to(
                    demo.open_study() if chosen == demo_path else frame.checked_path(chosen)
                )
        with elsewhere, st.form("open study", border=False), frame.refusals():
            typed = st.text_input("Where the study file is", placeholder="…/Board exam 2026.duckdb")
            if st.form_submit_button("Open") and typed.strip():
                frame.switch_to(frame.checked_path(typed))


def _study_label(path: Path) -> str:
    return path.stem if path.parent == paths.studies_folder() else f"{path.stem} ({path.parent})"
