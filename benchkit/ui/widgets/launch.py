"""What will be sent, where to and at what cost; and the button that sends it."""

import json
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from benchkit import providers, runner
from benchkit.analysis import wording
from benchkit.core.settings import SETTINGS
from benchkit.providers import batch_api, prices
from benchkit.store import Database
from benchkit.ui.widgets import cap_field, local, question, text


def with_costs(db: Database, specs: Sequence[runner.RunSpec], form: str) -> list[runner.RunSpec]:
    """The specs with the user's prices, cap and choice of the Batch API."""
    models = {spec.model: providers.parse_model(spec.model) for spec in specs}
    paid = {typed: model for typed, model in models.items() if not prices.is_free(model)}
    if not paid:
        return list(specs)
    can_batch = {typed for typed, model in paid.items() if batch_api.may_exist(model)}
    is_batched = bool(can_batch) and batch_switch(form)
    given: dict[str, tuple[float, float] | None] = {}
    with st.expander("Spending cap and prices"):
        cap = cap_field.show(form)
        st.caption("US dollars for a million tokens. Left empty, the known price is used.")
        for typed, model in paid.items():
            price_in, price_out = (
                column.number_input(
                    text.plain(f"{model.name}, {direction}"),
                    0.0,
                    None,
                    None,
                    key=f"{form} {typed} {direction}",
                    persist_state="session",
                )
                for column, direction in zip(st.columns(2), ("in", "out"), strict=True)
            )
            if (price_in is None) != (price_out is None):
                st.warning("Give both prices; one alone is not used.")
            given[typed] = None if price_in is None or price_out is None else (price_in, price_out)
    return [
        replace(
            spec,
            price=given.get(spec.model),
            max_cost=cap,
            batch_api=is_batched and spec.model in can_batch,
        )
        for spec in specs
    ]


def batch_switch(key: str, is_on: bool = False) -> bool:
    setting = SETTINGS["batch_api"]
    return st.toggle(
        setting.label, is_on, key=batch_key(key), help=setting.help, persist_state="session"
    )


def batch_key(key: str) -> str:
    return f"batch api {key}"


def confirm_runs(db: Database, plans: Sequence[runner.Plan], form: str) -> bool:
    """Whether Start was pressed."""
    estimates = [runner.estimate(db, plan) for plan in plans]
    states = {state.run.id: state for state in runner.progress_of_runs(db)}
    known = [(plan, states[plan.run.id]) for plan in plans if not plan.is_new]
    lines = [*runner.summary(estimates), *(note for plan in plans for note in plan.notes)]
    for plan, state in known if len(plans) <= 3 else []:
        if state.is_running:
            lines.append(f"“{plan.run.name}” is running: see the top of this page.")
        elif plan.todo:
            lines.append(f"“{plan.run.name}” has these settings, and will be resumed.")
        else:
            lines.append(
                f"“{plan.run.name}” is done. For new replies, name the run in More settings."
            )
    problems = [state.problem for _, state in known if state.problem]
    return confirm(
        db, plans, estimates, lines, form, any(state.is_running for _, state in known), problems
    )


def confirm(
    db: Database,
    plans: Sequence[runner.Plan],
    estimates: Sequence[runner.CostEstimate],
    lines: Sequence[str],
    form: str,
    is_running: bool,
    problems: Sequence[str] = (),
) -> bool:
    """Whether Start was pressed. What the plans need is installed by then."""
    lines = [*lines, *(note for plan in plans for note in plan.money_notes)]
    with st.container(border=True):
        st.write(text.for_page("\n".join(dict.fromkeys(lines))))
        if len(estimates) > 1:
            _table(estimates)
        for problem in dict.fromkeys(problems):
            text.error(problem)  # here too, since the top of the page may be out of sight
        idle = is_running or not any(each.calls for each in estimates)
        pressed = st.button(
            "Start", f"start {form}", type="primary", icon=":material/play_arrow:", disabled=idle
        )
        if pressed:
            local.make_ready(db, plans)
    return pressed


def _table(estimates: Sequence[runner.CostEstimate]) -> None:
    rows = [(e.run, e.host or "This computer", e.calls, wording.cost(e.cost)) for e in estimates]
    st.dataframe(
        pd.DataFrame(rows, columns=["Run", "Goes to", "Calls", "Cost"]),
        hide_index=True,
        row_height=30,
        height=min(30 * len(rows) + 38, 220),
    )


def preview(db: Database, plans: Sequence[runner.Plan]) -> None:
    plan = plans[0]
    if len(plans) > 1:
        names = [each.run.name for each in plans]
        plan = plans[st.selectbox("Preview", range(len(plans)), format_func=names.__getitem__)]
    outlines = list(plan.questions.values())
    if plan.settings.condition != "none":
        outlines.sort(key=lambda q: not (q.images or q.has_hint))
    ids = [q.id for q in outlines[:500]]
    questions = runner.as_asked(db, plan, ids)
    id = st.selectbox(
        "The request for this question",
        ids,
        format_func=lambda id: question.label(
            replace(questions[id], display_id=plan.questions[id].display_id)
        ),
    )
    requests = runner.preview(db, plan, id)
    for number, request in enumerate(requests, start=1):
        if len(requests) > 1:
            st.caption(f"Request {number} of {len(requests)}")
        if request.system:
            st.code(f"System message: {request.system}", language=None, wrap_lines=True)
        for role, content in request.earlier:
            st.code(f"Earlier, the {role}: {content}", language=None, wrap_lines=True)
        st.code(
            request.text,
            language=None,
            wrap_lines=True,
            height=400 if len(request.text) > 2000 else "content",
        )
        if request.images:
            question.pictures(request.images, 200)
        with st.expander("The exact request, with its settings"):
            sent = json.loads(providers.as_sent(plan.run.model, request))
            st.code(
                json.dumps(sent, indent=2, ensure_ascii=False), language="json", wrap_lines=True
            )
