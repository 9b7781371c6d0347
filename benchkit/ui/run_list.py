"""Runs that are going or unfinished: progress, stop and resume."""

import streamlit as st

from benchkit import providers, runner
from benchkit.providers import local_setup
from benchkit.report import wording
from benchkit.store import Database
from benchkit.ui import frame, local, model_picker, text


def unfinished(db: Database) -> None:
    """With those that have finished while this tab was watching."""
    going = {state.run.id for state in runner.progress(db) if state.going}

    @st.fragment(run_every=1 if going else None)
    def rows() -> None:
        with frame.refusals():
            states = [state for state in runner.progress(db) if state.run.model.provider]
            watched: set[str] = st.session_state.setdefault("watched", set())
            watched |= going
            if going != {state.run.id for state in states if state.going}:
                st.rerun()
            for state in states:
                if state.going or state.missing or state.run.id in watched:
                    _row(db, state)

    rows()


def _row(db: Database, state: runner.Progress) -> None:
    run, total = state.run, state.done + state.missing
    if state.going:
        left = state.seconds_left
        status = state.activity or ("Running" if left is None else f"{wording.duration(left)} left")
    else:
        status = "Stopped" if state.missing else "Finished"
    with st.container(border=True, key=f"run-{run.id}"):
        bar, button = st.columns([5, 1], vertical_alignment="center")
        line = f"{run.name} on {run.dataset}: {state.done:,} of {total:,} · {status}"
        bar.progress(state.done / max(total, 1), text.plain(line))
        if state.going:
            if button.button("Stop", key=f"stop {run.id}", width="stretch"):
                runner.stop(db, run)
            st.caption("It goes on if you close this tab, as long as the terminal stays open.")
        elif not state.missing:
            if button.button("Results", key=f"results {run.id}", width="stretch"):
                frame.remember("dataset", run.dataset)
                st.switch_page(frame.STATISTICS)
        else:
            if state.problem:
                text.error(state.problem)
            key = model_picker.typed_key(run.model.base_url)
            if providers.environment(run.model) != "laptop" or "API key" in state.problem:
                key = model_picker.key_field(run.model.provider, run.model.base_url, run.id) or key
            if run.model.provider == "local" and not local_setup.installed():
                local.size_notice([run.model.name])
            if not state.done and st.button("Discard this empty run", key=f"discard {run.id}"):
                runner.discard(db, run)
                st.rerun()
            if button.button("Resume", key=f"resume {run.id}", type="primary", width="stretch"):
                with frame.refusals():
                    if run.model.provider == "local":
                        local.install_if_needed()
                    runner.start(db, [runner.plan_resume(db, run)], key)
                    st.rerun()
