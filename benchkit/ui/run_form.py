"""Set up a run, see what it would send, and start it."""

import json
from dataclasses import replace
from typing import Any

import streamlit as st

from benchkit import providers, runner
from benchkit.providers.common import host
from benchkit.report import wording
from benchkit.store import Database, exams
from benchkit.types import counted
from benchkit.ui import frame, local, model_picker, question, text


def show(db: Database) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        dataset = frame.choose_dataset(db, "run")
        picked = model_picker.show()
        wish = _settings(dataset)
    with right, frame.refusals():
        if not picked.models:
            st.info("Choose a model, and you will see here exactly what it will be sent.")
            return
        wishes = [
            replace(wish, model=f"{picked.provider}/{name}", base_url=picked.url)
            for name in picked.models
        ]
        if wish.name and len(wishes) > 1:
            wishes = [
                replace(w, name=f"{wish.name} {name}")
                for w, name in zip(wishes, picked.models, strict=True)
            ]
        plans = [runner.plan(db, w) for w in wishes]
        _start(db, plans, picked)
        _preview(db, plans[0])


def choose(label: str, words: dict[Any, str], help: str | None = None) -> Any:
    return st.selectbox(label, list(words), format_func=lambda name: words[name], help=help)


def choose_prompt() -> tuple[str, str]:
    prompt = choose("Prompt", wording.PROMPTS)
    return prompt, st.text_input("Specialty", "medicine") if prompt == "specialist" else ""


def _settings(dataset: exams.Dataset) -> runner.Wish:
    prompt, specialty = choose_prompt()
    wish = runner.Wish(dataset.name, "", prompt=prompt, specialty=specialty)
    if dataset.with_images or dataset.with_hints:
        condition = choose(
            "Images", wording.CONDITIONS, "Attaching and describing need a vision model."
        )
        wish = replace(
            wish,
            condition=condition,
            only_with_images=st.checkbox("Ask only the questions with images"),
        )
    limit = st.number_input(
        "How many questions",
        1,
        None,
        None,
        placeholder="All. Try a few first; you can ask the rest later.",
    )
    with st.expander("More settings"):
        output = choose("Form of the reply", wording.OUTPUTS)
        left, right = st.columns(2)
        return replace(
            wish,
            output=output,
            temperature=left.number_input(
                "Temperature", 0.0, 2.0, None, 0.1, placeholder="The model's own"
            ),
            max_tokens=right.number_input(
                "Longest reply, in tokens", 1, None, None, placeholder="Usual"
            ),
            repeats=left.number_input("Times to ask each question", 1, 100, 1),
            seed=right.number_input("Seed", 0, 2**31 - 1, None, placeholder="None"),
            limit=limit,
            concurrency=left.number_input("Questions at once", 1, 512, None, placeholder="Usual"),
            name=right.text_input("Name of the run", placeholder="The model's name") or None,
        )


def _start(db: Database, plans: list[runner.Plan], picked: model_picker.Picked) -> None:
    todo = sum(len(plan.todo) for plan in plans)
    model = plans[0].run.model
    on_laptop = providers.environment(model) == "laptop"
    with st.container(border=True):
        where = (
            "The exam stays on this computer."
            if on_laptop
            else f"The exam will be sent to {host(model.base_url)}, which may charge for it."
        )
        lines = [f"{counted(todo, 'reply', 'replies')} to get. {where}", *plans[0].notes]
        states = {state.run.id: state for state in runner.progress(db)}
        known = [(plan, states[plan.run.id]) for plan in plans if not plan.is_new]
        going = any(state.going for _, state in known)
        for plan, state in known:
            if state.going:
                lines.append(f"“{plan.run.name}” is running: see the top of this page.")
            elif plan.todo:
                lines.append(f"“{plan.run.name}” has these settings, and will be resumed.")
            else:
                lines.append(
                    f"“{plan.run.name}” is done. For new replies, name the run in More settings."
                )
        st.write(text.plain("\n".join(lines)))
        for _, state in known:
            if state.problem:  # here too, since the top of the page may be out of sight
                text.error(state.problem)
        if st.button(
            "Start", type="primary", icon=":material/play_arrow:", disabled=going or not todo
        ):
            if model.provider == "local":
                local.install_if_needed()
            runner.start(db, [plan for plan in plans if plan.todo], picked.key)
            st.rerun()


def _preview(db: Database, plan: runner.Plan) -> None:
    questions = list(plan.questions.values())[:1000]
    if plan.settings.condition != "none":
        questions.sort(key=lambda q: not (q.images or q.hint))
    index = st.selectbox(
        "The request for this question",
        range(len(questions)),
        format_func=lambda i: question.label(questions[i]),
    )
    requests = runner.preview(db, plan, questions[index])
    for number, request in enumerate(requests, start=1):
        if len(requests) > 1:
            st.caption(f"Request {number} of {len(requests)}")
        st.code(request.text, language=None, wrap_lines=True)
        if request.images:
            question.pictures(request.images, 200)
        with st.expander("The exact request, with its settings"):
            sent = json.loads(providers.as_sent(plan.run.model, request))
            st.code(
                json.dumps(sent, indent=2, ensure_ascii=False), language="json", wrap_lines=True
            )
