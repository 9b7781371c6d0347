"""What is looked at, and the tabs that show it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import streamlit as st

from benchkit.analysis import results as loading
from benchkit.analysis import tabs, wording
from benchkit.analysis.parts import conditions, models, subgroups, variant_pairs, variants
from benchkit.analysis.parts.humans import groups
from benchkit.analysis.results import Results, View
from benchkit.core.errors import BenchkitError
from benchkit.store import Database, manuscript_choices, open_database
from benchkit.store.exam import grouping
from benchkit.tasks.task_kind import Analysis
from benchkit.ui import frame
from benchkit.ui.statistics import adjusted_section, exam, model_grid, package, plan_form
from benchkit.ui.widgets import exhibit, subgroup_field

_IF_EMPTY = {
    Analysis.JUDGE: (
        "No judge has been tested. Have physicians mark a sample, under “Judge open answers” on "
        "the Review page, and its agreement with them will be here."
    ),
    Analysis.COMPARE: "With a second run on the same questions, you can compare the two here.",
    Analysis.CONSISTENCY: (
        "Ask each question several times, or ask for a confidence, to fill this tab."
    ),
}


@st.cache_resource(max_entries=3, show_spinner="Counting…")
def _loaded(path: Path, revision: str, dataset: str, view: View) -> Results:
    return loading.load(open_database(path), dataset, view)


@st.cache_resource(max_entries=3, show_spinner=False)
def _subgroups(path: Path, revision: str, dataset: str) -> dict[str, tuple[str, ...]]:
    db = open_database(path)
    return grouping.filters(db, dataset, grouping.of_exam(db, dataset))


def show(db: Database) -> None:
    revision = db.revision()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dataset = frame.choose_dataset(db, "results", 220).name
        view, has_choice = _view(db, dataset, _subgroups(db.path, revision, dataset))
        make = st.button(
            "Export for a manuscript",
            type="primary",
            icon=":material/download:",
            disabled=not view.runs,
        )
    if not view.runs:
        _before_any_run(_loaded(db.path, revision, dataset, view))
    with st.container(), frame.refusals():
        _export(db, view if has_choice else _without_left_out(db, view), revision, make)
    results = _loaded(db.path, revision, dataset, view)
    special = {
        Analysis.COMPARE: _compare,
        Analysis.SUBGROUPS: _by_subgroup,
        Analysis.IMAGES: _images,
        Analysis.VARIANTS: _variants,
        Analysis.MODELS: _models,
        Analysis.EXAM: exam.show,
        Analysis.REPLIES: _replies,
    }
    shown = {
        name.value: partial(special[name], results)
        if name in special
        else partial(_standard_tab, results, name)
        for name in tabs.of(results)
    }
    frame.lazy_tabs(shown, f"statistics tabs {list(shown)}")


def _without_left_out(db: Database, view: View) -> View:
    chosen = manuscript_choices.run_choices(db, loading.chosen_runs(db, view.runs))
    return replace(view, runs=tuple(name for name in chosen if not chosen[name].is_left_out))


def _export(db: Database, view: View, revision: str, make: bool) -> None:
    if make and not view.runs:
        raise BenchkitError(
            "Every run on this dataset is left out of the manuscript. Choose some under “Runs”, or "
            "take them in again on the Manuscript page."
        )
    if view.runs and package.show(db, view, revision, make):
        st.page_link(
            frame.MANUSCRIPT,
            label="Fill in its blanks, and choose its names and tables, on the Manuscript page",
            icon=":material/arrow_forward:",
        )


def _before_any_run(results: Results) -> None:
    st.info("No model has answered this dataset yet.")
    if st.button("Run a model", type="primary"):
        st.switch_page(frame.RUN)
    _plan(results)
    exhibit.show_all(groups.exhibits_of(results), None)
    st.stop()


def _plan(results: Results) -> None:
    section = st.expander("Analysis plan", key="plan section", on_change="rerun")
    if section.open:
        with section, frame.refusals():
            plan_form.show(results.db, results.dataset)


def _compare(results: Results) -> None:
    _plan(results)
    _standard_tab(results, Analysis.COMPARE)


def _view(db: Database, dataset: str, offered: dict[str, tuple[str, ...]]) -> tuple[View, bool]:
    """Also returns whether the user has chosen the runs."""
    names = [run.name for run in loading.chosen_runs(db, ()) if run.dataset == dataset]
    default = [run.name for run in loading.main_runs(db) if run.dataset == dataset] or names
    picked = st.multiselect("Runs", names, placeholder="All runs", key=f"runs {dataset}")
    chosen = picked or default
    where = subgroup_field.choose(
        "Subgroup", offered, placeholder="All questions", key=f"where {dataset}"
    )
    with st.popover("Test", icon=":material/tune:"):
        test = st.selectbox(
            "Test for comparisons",
            list(wording.TESTS),
            format_func=wording.TESTS.__getitem__,
            width=380,
        )
        baseline = st.selectbox("Compare each run with", chosen, None, placeholder="Every other")
        original = st.checkbox(
            "Under the original key, with nothing excluded",
            help="Nor is any question credited to all.",
        )
        tuning = bool(loading.settings_search(db, dataset).questions) and st.checkbox(
            "With the questions that were used to choose the settings"
        )
    return View(tuple(chosen), tuple(where), test, baseline or "", original, tuning), bool(picked)


def _standard_tab(results: Results, name: Analysis) -> None:
    is_first = name == next(iter(tabs.of(results)))
    if is_first and (waiting := results.counts["pending"].sum()):
        st.page_link(
            frame.REVIEW,
            label=f"{'Judge or mark' if results.marked else 'Review'} the waiting replies "
            f"({waiting:,})",
            icon=":material/arrow_forward:",
        )
    exhibit.show_all(
        tabs.of(results)[name](results), results, _IF_EMPTY.get(name, "There are no replies yet.")
    )
    if is_first:
        st.caption("Click a row or a bar, here or in any tab, for the replies behind it.")


def _grouping(results: Results) -> list[str]:
    chosen = st.selectbox("By", list(results.groupings), format_func=subgroups.title, width=320)
    return [chosen] if chosen else []


def _by_subgroup(results: Results) -> None:
    if not results.kind.has_criteria and adjusted_section.show(results):
        return
    exhibit.show_all(
        subgroups.exhibits_of(results, _grouping(results)),
        results,
        "These questions have no tags to group them by. Add some under “The exam”.",
    )


def _images(results: Results) -> None:
    shown = (
        conditions.exhibits_of(results, _grouping(results))
        if conditions.with_baseline(results)
        else []
    )
    exhibit.show_all(
        shown,
        results,
        "Run one model on the text only and, with the same settings, with the images, its own "
        "description or a hint. They are compared here.",
    )


def _variants(results: Results) -> None:
    exhibit.show_all(variants.exhibits_of(results), variant_pairs.loaded(results))


def _models(results: Results) -> None:
    model_grid.show(results.db, results.runs)
    exhibit.show_all([models.table(results), *tabs.of(results)[Analysis.MODELS](results)], results)


def _replies(results: Results) -> None:
    with st.container(horizontal=True):
        run = st.selectbox("Run", results.names, None, placeholder="All runs", width=420)
        outcome = st.selectbox(
            "Outcome",
            list(wording.OUTCOMES),
            None,
            wording.OUTCOMES.__getitem__,
            placeholder="Any",
            width=220,
        )
    exhibit.replies(results, {"run": run, "outcome": outcome}, f"all {run} {outcome}")
    exhibit.show_all(tabs.of(results)[Analysis.REPLIES](results), results)
