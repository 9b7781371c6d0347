"""Have a model judge the open answers, and draw the sample on which physicians test it."""

from dataclasses import replace
from functools import partial

import streamlit as st

from benchkit import providers, runner
from benchkit.core.records import Run
from benchkit.core.text import counted
from benchkit.review import marking
from benchkit.runner import auxiliary_calls, background, judging
from benchkit.runner.batch_api import auxiliary_batches
from benchkit.runner.plans import planning
from benchkit.store import Database, runs
from benchkit.store.review import marks as stored
from benchkit.tasks.open import caveats, marks
from benchkit.ui import frame
from benchkit.ui.widgets import launch, local, model_picker, text, watching

_NAME = "Judging"


def show(db: Database) -> None:
    st.write(
        "A judge is any model. It marks each criterion of each reply, and must quote the reply. It "
        "does not know which model answered. What it fails on waits for a person."
    )
    is_running = watching.show(db, _NAME)
    if not is_running:
        _batches(db)
    left, right = st.columns(2, gap="large")
    with left:
        picked = model_picker.one(db, "judge")
        help = "To compare judges cheaply. Its marks then change no score."
        only_marked = st.checkbox("Only test it, on what physicians have marked", help=help)
        chosen = _runs(db)
        has_judge = any(run.id in stored.judges_in_force(db) for run in chosen)
        if has_judge and st.button("Use no judge's marks", type="tertiary", disabled=is_running):
            frame.announce(judging.use_no_judge(db, chosen))
    with right, frame.refusals():
        if picked.models and chosen:
            _start_form(db, picked, chosen, only_marked, is_running)
    st.divider()
    _test(db)


def _runs(db: Database) -> list[Run]:
    every = marks.open_runs(db, runs.all_runs(db))
    if len(every) < 2:
        return every
    titles = {run.name: f"{run.name} ({run.dataset})" for run in every}
    names = st.multiselect("Runs to judge", list(titles), list(titles), titles.__getitem__)
    return [run for run in every if run.name in names]


def _start_form(
    db: Database,
    picked: model_picker.PickedModels,
    chosen: list[Run],
    only_marked: bool,
    is_running: bool,
) -> None:
    (spec,) = launch.with_costs(db, [runner.RunSpec("", picked.models[0])], "judge")
    model = providers.parse_model(spec.model)
    limits = auxiliary_calls.limits(db, model, None, spec.price, spec.max_cost)
    planning.check_limits(db, model, limits := replace(limits, batch_api=spec.batch_api))
    planned = judging.plan(db, model, chosen, only_marked)
    lines = runner.summary([judging.estimate(db, planned, limits)])
    in_force = stored.judges_in_force(db)
    takes_over = not only_marked and any(in_force.get(r.id) != str(model) for r in planned.runs)
    with st.container(border=True):
        st.write(text.for_page("\n".join(lines + auxiliary_calls.money_notes(db, model, limits))))
        for note in judging.notes(db, planned, limits):
            st.warning(text.for_page(note))
        has_work = planned.calls or takes_over or auxiliary_batches.of_model(db, model)
        if st.button("Start judging", type="primary", disabled=is_running or not has_work):
            if model.provider == "local":
                local.install_if_needed()
            work = partial(judging.judge_replies, db, planned, limits, keys=picked.keys)
            background.start(db.path, _NAME, work)
            st.rerun()


def _batches(db: Database) -> None:
    for model in auxiliary_batches.judges(db):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.write(
                text.plain(f"{model} has a batch at its service. Start it again to collect it.")
            )
            if st.button("Cancel the batch", f"cancel {model} {model.base_url}"):
                keys = dict(model_picker.typed_keys())
                background.start(db.path, _NAME, partial(judging.cancel, db, model, keys=keys))
                st.rerun()


def _test(db: Database) -> None:
    st.subheader("Test the judge", anchor=False)
    marked = marks.load(db, runs.all_runs(db))
    for judge in caveats.relied_on(marked):
        if tested := caveats.tested_on(marked, judge):
            st.write(
                text.plain(f"{judge} is tested on {counted(tested, 'criterion', 'criteria')}.")
            )
        else:
            st.warning(text.plain(f"The judge has not been tested: {judge}."))
    st.write(
        "Physicians mark a random sample, blind. That gives the judge's agreement with them, and "
        "each score corrected for its error. Draw it here, and have it marked under “Review here” "
        "or “Send to a physician”."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"), frame.refusals():
        _sample_form(db, "judge")


def sample_field(db: Database, key: str) -> None:
    sample = stored.sample(db)
    with (
        st.popover(f"{sample.size:,} of each run" if sample else "Draw the sample"),
        frame.refusals(),
    ):
        _sample_form(db, key)


def _sample_form(db: Database, key: str) -> None:
    size, seed = stored.sample(db) or (30, 0)
    size = st.number_input(
        "Replies of each run", 1, None, size, key=f"{key} size {size}", width=200
    )
    seed = st.number_input("Seed", 0, 2**31 - 1, seed, key=f"{key} seed {seed}", width=200)
    if st.button("Draw it", f"{key} draw"):
        frame.announce(marking.draw_sample(db, size, seed))
