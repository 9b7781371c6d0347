"""Set a protocol up, and start it."""

from functools import partial
from typing import Any

import streamlit as st

from benchkit import protocols, runner
from benchkit.core.errors import BenchkitError
from benchkit.protocols import robustness
from benchkit.protocols.design import Name, ProtocolDesign
from benchkit.runner import background
from benchkit.store import Database
from benchkit.store.exam import exams
from benchkit.ui import frame
from benchkit.ui.run import run_form
from benchkit.ui.widgets import launch, model_picker, references, variant_fields, watching


def show(db: Database) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        name = st.selectbox(
            "Protocol",
            list(protocols.PROTOCOLS),
            format_func=lambda n: protocols.PROTOCOLS[n].title,
        )
        st.caption(protocols.PROTOCOLS[name].description)
        dataset = frame.choose_dataset(db, "protocol")
        picked = model_picker.show(db, "protocol")
        fields = _own_fields(db, dataset, name, picked) | _shared_fields(db, dataset, name)
    with right, frame.refusals():
        if not picked.models:
            st.info("Choose a model, and you will see here the calls and their cost.")
            return
        priced = launch.with_costs(
            db, [runner.RunSpec("", model) for model in picked.models], "protocol"
        )
        limits: dict[str, Any] = {
            "max_cost": priced[0].max_cost,
            "price": next((spec.price for spec in priced if spec.price), None),
            "batch_api": any(spec.batch_api for spec in priced),
        }
        design = ProtocolDesign(
            protocol=name,
            dataset=dataset.name,
            models=list(dict.fromkeys(picked.models)),
            **fields,
            **limits,
        )
        protocol_run = protocols.run_of(db, design)
        with st.spinner("Counting the calls…"):
            plans, estimates = protocols.estimate(protocol_run)
        lines = [*runner.summary(estimates), *(note for plan in plans for note in plan.notes)]
        if name == "settings-search":
            lines += [
                "That is the most that it can take; it depends on which arms win.",
                "Its questions will be left out of this dataset's other results, earlier runs too.",
            ]
        if launch.confirm(
            db,
            plans,
            estimates,
            lines,
            "protocol",
            watching.is_running(db, protocol_run.design.name),
        ):
            background.start(
                db.path,
                protocol_run.design.name,
                partial(protocols.run_protocol, protocol_run, keys=picked.keys),
            )
            frame.remember("protocol", protocol_run.design.name)
            st.toast("Started. Its progress is at the top of this page.")
            st.rerun()


def _own_fields(
    db: Database, dataset: exams.Dataset, name: Name, picked: model_picker.PickedModels
) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if name in ("text-benchmark", "image-study"):
        fields["preset"] = run_form.preset_choice(db, "None: those of the paper")
    if name in ("text-benchmark", "image-study", "settings-search"):
        fields["specialty"] = run_form.specialty_field()
    if name == "text-benchmark":
        fields["consistency"] = st.checkbox(
            "Also test consistency, with other seeds, temperatures and prompts"
        )
    if name == "settings-search":
        help = "Replies that await review count as wrong, which can change a stage's winner."
        fields["wait_for_review"] = st.checkbox(
            "Pause for review before choosing a winner", True, help=help
        )
    if name == "stability" and st.checkbox("Compare with the first model in a second environment"):
        second = model_picker.one(db, "second environment")
        fields["second_environment"] = next(iter(second.models), "")
        picked.keys |= second.keys
    if name == "robustness":
        fields["variants"] = variant_fields.several(
            db, dataset.name, "protocol", robustness.USUAL_VARIANTS
        )
        if not fields["variants"]:
            raise BenchkitError("Choose at least one variant.")
    if name == "references":
        fields["documents"], fields["joined_by"] = references.show(db, dataset.name, "protocol")
        forms = st.multiselect(
            "Send them", list(references.FORMS), ["text"], format_func=references.FORMS.__getitem__
        )
        references.preview(db, fields["documents"], forms or ["text"])
        fields |= {
            "forms": forms or ["text"],
            "batch": st.number_input("Questions in one prompt", 1, 1000, 20),
        }
    return fields


def _shared_fields(db: Database, dataset: exams.Dataset, name: Name) -> dict[str, Any]:
    is_search, paper = name == "settings-search", "As in the paper"
    paper = "Usual" if name == "robustness" else paper
    label = (
        "Tune on the questions tagged, such as other years"
        if is_search
        else "Only the questions tagged"
    )
    where = run_form.tag_filter(db, dataset.name, label, "protocol tags")
    with st.expander("More settings"):
        left, right = st.columns(2)
        return {
            "where": where,
            "sample": left.number_input(
                "A random sample of",
                1,
                None,
                None,
                placeholder="Up to 60" if is_search else "All questions",
            ),
            "repeats": right.number_input(
                "Times to ask each question", 1, 100, None, placeholder=paper
            ),
            "seed": left.number_input("Seed", 0, 2**31 - 1, 0),
            "max_tokens": right.text_input("Longest reply, in tokens", placeholder=paper).strip()
            or None,
            "concurrency": left.number_input(
                "Questions at once", 1, 2048, None, placeholder="Usual"
            ),
            "name": right.text_input("Name", placeholder="The protocol's"),
        }
