"""Copy each prompt into a web chat, and paste its reply back."""

from collections.abc import Container
from dataclasses import replace

import streamlit as st

from benchkit.analysis import wording
from benchkit.core import images
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Question, Request, Response, Run
from benchkit.datasets import pasted_replies
from benchkit.providers import privacy
from benchkit.store import Database, replies, runs
from benchkit.store.exam import exams, unsaved
from benchkit.store.exam.unsaved import FieldKey
from benchkit.tasks import kinds, own_prompts, prompts
from benchkit.ui import frame
from benchkit.ui.paste import chat_tables
from benchkit.ui.run import run_form
from benchkit.ui.widgets import kept_text, question, text, variant_fields

_ENVIRONMENTS = {
    "web": "A web chat",
    "laptop": "An app on this computer",
    "server": "Another server",
}


def show(db: Database, dataset: exams.Dataset) -> None:
    kinds.require_text(db, dataset.name)
    pasted_runs = {
        run.id: run
        for run in reversed(runs.all_runs(db))
        if run.dataset == dataset.name and run.settings and not run.model.provider
    }
    another = "Another model…"
    key = f"chat {dataset.name}"
    # By id, so that no renaming can send a reply to another run.
    titles = {id: run.name for id, run in pasted_runs.items()} | {another: another}
    chosen = (
        frame.persistent_choice("Model", list(titles), key, key, title=titles.__getitem__)
        if pasted_runs
        else another
    )
    if chosen in pasted_runs:
        _paste_form(db, pasted_runs[chosen])
    else:
        _new_run_form(db, dataset)


def _new_run_form(db: Database, dataset: exams.Dataset) -> None:
    st.caption(
        "For a model that you reach through a chat window. Note its details for your methods."
    )
    left, right = st.columns(2)
    with left:
        model = st.text_input("The model's name", placeholder="As the chat shows it")
        version = st.text_input("Its version, if shown")
        date = st.date_input("Date of use", format="YYYY-MM-DD")
        environment = run_form.choose("Where you use it", _ENVIRONMENTS)
    with right:
        prompt = run_form.choose("Prompt", run_form.prompt_titles(db, dataset.name))
        settings = prompts.settings(
            own_prompts.library(db, dataset.name), prompt, run_form.specialty_field()
        )
        if settings.tool_calls or settings.system:
            raise BenchkitError(
                "A web chat takes no tool and no system message. Choose another prompt."
            )
        if dataset.with_images or dataset.with_hints:
            offered = {
                name: words for name, words in wording.CONDITIONS.items() if name != "caption"
            }
            settings = replace(settings, condition=run_form.choose("Images", offered))
    settings = variant_fields.for_chat(db, dataset, settings)
    where: list[str] = []
    if "batch" in kinds.KINDS[dataset.kind].own_settings and settings.condition == "none":
        with st.expander("Many questions in one prompt, and reference documents"):
            settings = chat_tables.settings(db, dataset.name, settings)
            if settings.batch > 1:
                where = run_form.tag_filter(
                    db, dataset.name, "Only the questions tagged", "chat tags"
                )
    if st.button("Begin", type="primary"):
        details = {"version": version.strip(), "date of use": str(date)}
        run = pasted_replies.begin(db, dataset.name, model, settings, environment, details, where)
        frame.remember(f"chat {dataset.name}", run.id)
        st.rerun()


def _paste_form(db: Database, run: Run) -> None:
    if run.environment == "web" and privacy.of(db).local_only:
        raise privacy.refusal("a web chat")
    if not (questions := {q.id: q for q in pasted_replies.questions_of(db, run)}):
        raise BenchkitError("This run's variant no longer fits any question. Choose another model.")
    if run.settings and run.settings.batch > 1:
        return chat_tables.paste_form(db, run, run.settings)
    pasted = {response.question: response for response in replies.responses(db, run)}
    todo = [id for id in questions if id not in pasted]
    done = len(questions) - len(todo)
    st.progress(done / len(questions), f"{done:,} of {len(questions):,} pasted")
    if not todo:
        st.success("Every question has its reply. To correct one, choose it below.")
        st.page_link(frame.STATISTICS, label="See the results", icon=":material/arrow_forward:")
    drafts = _unsaved_versions(db, run, questions)
    # The choice moves on only with this tab's own saves, never under the user's hands.
    key = f"pasting {run.id} {st.session_state.setdefault('pastes', 0)}"
    if st.session_state.get(key) not in questions:
        next_id = _next(list(questions), todo, st.session_state.get("last pasted"))
        has_saved = st.session_state.pop("has pasted", False)
        st.session_state[key] = next_id if has_saved else next(iter(drafts), next_id)
    id = st.selectbox(
        "Question", list(questions), format_func=lambda id: question.label(questions[id]), key=key
    )
    earlier = pasted.get(id)
    asked = _wording(db, run, questions[id], drafts.get(id, earlier.version if earlier else None))
    left, right = st.columns(2)
    with left:
        _prompt(db, run, asked)
    with right, frame.refusals():
        _reply(db, run, asked, earlier)
    question.note_unsaved([questions[other] for other in drafts if other != id])


def _unsaved_versions(db: Database, run: Run, questions: Container[str]) -> dict[str, int]:
    """The version that each unsaved reply answers, by question."""
    names = (name.split(" ", 1) for name in unsaved.names(db, run.dataset, run.id))
    return {id: int(version) for version, id in names if id in questions}


def _wording(db: Database, run: Run, current: Question, answered: int | None) -> Question:
    """A reply's letters mean what they meant in its prompt, so that is the one to show."""
    now, old = (
        pasted_replies.as_asked(db, run, {current.id: version}).get(current.id)
        for version in (current.version, answered or current.version)
    )
    if not (old := old or now):
        raise BenchkitError("This run's variant no longer fits this question. Choose another.")
    if not now or _request(db, run, old) == _request(db, run, now):
        return old
    label = "The question has changed since this reply. Ask it again, in its new wording"
    return now if st.checkbox(label, key=f"anew {run.id} {old.id} {old.version}") else old


def _reply(db: Database, run: Run, asked: Question, earlier: Response | None) -> None:
    key = FieldKey(run.dataset, run.id, f"{asked.version} {asked.id}")
    saved = earlier.text if earlier and earlier.version == asked.version else ""
    label = text.plain(f"Step 2: paste the whole reply of {run.model} here")
    typed = kept_text.area(db, key, label, saved, str(earlier.revision if earlier else 0), 260)
    with st.container(horizontal=True):
        label = "Save the correction" if earlier else "Save and go on"
        save = st.button(label, f"save {key}", type="primary")
        typed.offer_to_discard()
    if save:
        with typed.saving():
            pasted_replies.paste(db, run, asked, typed.text, int(typed.started_from))
        st.session_state.pastes += 1
        st.session_state.update({"last pasted": asked.id, "has pasted": True})
        st.toast("Saved.")
        st.rerun()


def _next(ids: list[str], todo: list[str], last: str | None) -> str:
    """Onward from the last one pasted, so that a question can be left for later."""
    later = set(ids[ids.index(last) :] if last in ids else ids)
    return next((id for id in todo if id in later), (todo or ids)[0])


def _request(db: Database, run: Run, asked: Question) -> Request:
    assert run.settings is not None
    return prompts.all_requests(asked, run.settings, exams.images(db, asked.images))[-1]


def _prompt(db: Database, run: Run, asked: Question) -> None:
    request = _request(db, run, asked)
    st.markdown(":small[Step 1: copy this into a **new** chat, with the button at its top right]")
    # A chat window takes neither a conversation's turns nor its system message.
    whole = "\n\n".join(filter(None, (request.system, request.as_one_text)))
    st.code(whole, language=None, wrap_lines=True, height=260)
    if request.images:
        st.caption(text.plain("Attach these too: right-click to copy one, or save it."))
        question.pictures(request.images, 200)
    elif asked.images:
        st.caption("This question has an image, which under these settings the model is not given.")
    for number, image in enumerate(request.images, start=1):
        kind = images.media_type(image.data)
        name = f"image-{number}.{kind.removeprefix('image/')}"  # its own name may hold the answer
        st.download_button(
            f"Save image {number}", images.strip_metadata(image.data), name, kind, on_click="ignore"
        )
