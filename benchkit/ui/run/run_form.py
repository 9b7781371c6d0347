"""Set up a run, or a grid of them."""

from collections.abc import Container, Mapping
from dataclasses import replace
from itertools import cycle
from typing import Any

import streamlit as st

from benchkit import runner
from benchkit.core.errors import BenchkitError
from benchkit.core.settings import PLAIN, SETTINGS
from benchkit.runner.plans import resolve
from benchkit.store import Database
from benchkit.store.exam import exams, grouping
from benchkit.tasks import kinds, own_prompts
from benchkit.ui import frame
from benchkit.ui.widgets import (
    launch,
    model_picker,
    references,
    setting_fields,
    subgroup_field,
    variant_fields,
)


def show(db: Database) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        dataset = frame.choose_dataset(db, "run")
        picked = model_picker.show(db)
        specs = _specs(db, dataset, picked.models)
    with right, frame.refusals():
        if not picked.models:
            st.info("Choose a model, and you will see here exactly what it will be sent.")
            return
        plans = runner.plan_all(db, launch.with_costs(db, specs, "run"))
        if launch.confirm_runs(db, plans, "run"):
            runner.start(db, [plan for plan in plans if plan.todo], picked.keys)
            st.rerun()
        launch.preview(db, plans)


def choose(label: str, labels: Mapping[Any, str], help: str | None = None) -> Any:
    return st.selectbox(label, list(labels), format_func=lambda name: labels[name], help=help)


def _several(label: str, labels: Mapping[Any, str], help: str) -> list[Any]:
    first = next(iter(labels))
    chosen = st.multiselect(
        label, list(labels), [first], format_func=lambda name: labels[name], help=help
    )
    if not chosen:
        raise BenchkitError(f"Choose at least one under “{label}”.")
    return chosen


def prompt_titles(db: Database, dataset: str) -> dict[str, str]:
    return {name: prompt.title for name, prompt in own_prompts.library(db, dataset).items()}


def preset_choice(db: Database, otherwise: str) -> str:
    """The field for a preset, shown only once a settings search has made one."""
    known = list(resolve.presets(db))
    return (
        known and st.selectbox(SETTINGS["preset"].label, known, None, placeholder=otherwise)
    ) or ""


def specialty_field() -> str:
    setting = SETTINGS["specialty"]
    return frame.persistent_text(setting.label, setting.name, setting.default)


def _specs(db: Database, dataset: exams.Dataset, models: list[str]) -> list[runner.RunSpec]:
    kind = kinds.KINDS[dataset.kind]
    preset = preset_choice(db, "None: choose below") if kind.has_options else ""
    titles = prompt_titles(db, dataset.name)
    chosen = (
        []
        if preset
        else _several(SETTINGS["prompt"].label, titles, "Each prompt makes a run of its own.")
    )
    specialty = specialty_field() if kind.has_options else ""
    spec, conditions = runner.RunSpec(dataset.name, "", preset=preset, specialty=specialty), []
    if dataset.with_images or dataset.with_hints:
        images = SETTINGS["condition"]
        help = f"{images.help} Each choice makes a run of its own."
        conditions = _several(images.label, images.choices, help)
        spec = replace(spec, only_with_images=setting_fields.show("only_with_images"))
    limit = setting_fields.show("limit")
    with st.expander("Which questions"):
        spec = _selection(db, spec, limit)
    with st.expander("More settings"):
        hidden = kinds.foreign_settings(kind)
        folded = _more_settings(hidden | {"output"} if preset else hidden)
        temperatures = folded.pop("temperature")
        spec = replace(spec, **folded)
    with st.expander("Reference documents"):
        attached, joined_by = references.show(db, dataset.name, "run")
        form = references.form(db, "Send them", attached) if attached else "text"
        spec = replace(
            spec, documents=[d.reference for d in attached], joined_by=joined_by, documents_as=form
        )
    changed: list[str] = []
    if "variant" in kind.own_settings:
        with st.expander(variant_fields.TITLE):
            spec, changed = _variants(db, spec)
    return runner.grid(spec, models, chosen, conditions, temperatures, changed)


def _variants(db: Database, spec: runner.RunSpec) -> tuple[runner.RunSpec, list[str]]:
    st.caption("Does a model reason, or remember? Change the questions, and measure the drop.")
    if not (chosen := variant_fields.several(db, spec.dataset, "run")):
        return spec, []
    help = "Each variant is compared with these. Replies that the study has are not paid for again."
    plain = [PLAIN] if st.checkbox("Also ask the plain questions", True, help=help) else []
    seed = setting_fields.show("variant_seed")
    variant_fields.preview(db, spec.dataset, chosen, seed, "run")
    return replace(spec, variant_seed=seed), [*plain, *chosen]


def tag_filter(db: Database, dataset: str, label: str, key: str) -> list[str]:
    tags = {tag: groups for tag, groups in exams.tags(db, dataset).items() if len(groups) <= 200}
    offered = dict(sorted(grouping.filters(db, dataset, tags).items()))
    return subgroup_field.choose(
        label,
        offered,
        placeholder="All questions" if offered else "This dataset has no tags",
        disabled=not offered,
        key=f"{key} {dataset}",
    )


def _selection(db: Database, spec: runner.RunSpec, limit: int | None) -> runner.RunSpec:
    spec = replace(spec, where=tag_filter(db, spec.dataset, SETTINGS["where"].label, "run tags"))
    help = "Of the number above. The same seed draws the same questions for every model."
    if st.checkbox("Draw them at random, instead of taking the first", help=help) and limit:
        seed = setting_fields.show("sample_seed")
        return replace(spec, sample=limit, sample_seed=seed)
    return replace(spec, limit=limit)


def _more_settings(hidden: Container[str]) -> dict[str, Any]:
    """The values of the folded settings. Their fields stand in pairs, and then the wide ones."""
    shown = [each for each in SETTINGS.values() if each.folded and each.name not in hidden]
    wide = [each for each in shown if each.choices or each.metavar in ("TEXT", "URL", "NAME=VALUE")]
    values = {}
    columns = cycle(st.columns(2))
    for setting in (each for each in shown if each not in wide):
        with next(columns):
            values[setting.name] = setting_fields.show(setting.name)
    return values | {setting.name: setting_fields.show(setting.name) for setting in wide}
