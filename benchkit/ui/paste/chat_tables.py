"""Copy many questions into a web chat at once, and paste the table of answers back."""

import json
from collections.abc import Collection
from dataclasses import replace

import streamlit as st

from benchkit.core.errors import BenchkitError
from benchkit.core.records import Request, Run
from benchkit.core.settings import Settings
from benchkit.core.text import counted
from benchkit.datasets import pasted_replies
from benchkit.store import Database, runs
from benchkit.store.exam import exams, unsaved
from benchkit.store.exam.unsaved import FieldKey
from benchkit.store.replies import Asked
from benchkit.tasks import documents
from benchkit.tasks.choice import batches
from benchkit.ui import frame
from benchkit.ui.widgets import kept_text, references, text


def settings(db: Database, dataset: str, plain: Settings) -> Settings:
    batch = st.number_input("Questions in one prompt", 1, 1000, 1, width=220)
    attached, joined_by = references.show(db, dataset, "chat")
    if not attached:
        return replace(plain, batch=batch)
    form = references.form(db, "You will give them", attached)
    if batch == 1:
        raise BenchkitError("With documents, put at least 2 questions in one prompt.")
    chosen = replace(
        plain,
        batch=batch,
        documents=tuple(sorted(d.reference for d in attached)),
        documents_as=form,
        joined_by=joined_by,
    )
    for note in documents.RunDocuments(db, chosen).notes():
        st.caption(text.for_page(note))
    return chosen


def paste_form(db: Database, run: Run, settings: Settings) -> None:
    groups = batches.split(db, run.dataset, settings, runs.missing(db, run))
    if groups:
        st.caption(f"{counted(len(groups), 'prompt')} to go.")
    else:
        st.success("Every question has its reply. To correct one, choose its prompt below.")
        st.page_link(frame.STATISTICS, label="See the results", icon=":material/arrow_forward:")
    versions = {question.id: question.version for question in exams.outlines(db, run.dataset)}
    upcoming = [tuple((id, versions[id]) for id, _ in group) for group in groups[:1]]
    saved = pasted_replies.tables(db, run)
    if not (asked := _choose(db, run, saved, upcoming)):
        return
    by_id = pasted_replies.as_asked(db, run, dict(asked))
    if len(by_id) < len(asked):
        raise BenchkitError("This run's variant no longer fits this prompt. Choose another.")
    questions = [by_id[id] for id, _ in asked]
    left, right = st.columns(2)
    with left:
        _prompt(batches.request(questions, settings, 1, documents.RunDocuments(db, settings)))
    with right:
        # Named by its questions, so that a reply can never be put on another prompt's.
        key = FieldKey(run.dataset, run.id, json.dumps(asked))
        label = text.plain(f"Step 2: paste the whole reply of {run.model} here")
        revision = str(pasted_replies.revision(db, run, by_id))
        typed = kept_text.area(db, key, label, saved.get(asked, ""), revision, 300)
        with st.container(horizontal=True):
            label = "Save the correction" if asked in saved else "Save and go on"
            save = st.button(label, f"save {key}", type="primary")
            typed.offer_to_discard()
        if save:
            with typed.saving():
                flagged = pasted_replies.paste_table(
                    db, run, questions, typed.text, int(typed.started_from)
                )
            st.session_state.tables += 1
            frame.announce("\n".join(["Saved.", *flagged]))


def _choose(db: Database, run: Run, saved: Collection[Asked], upcoming: list[Asked]) -> Asked:
    """A prompt with a reply that is not saved yet comes first, in the wording that it had."""
    names = unsaved.names(db, run.dataset, run.id)
    drafts = [tuple((id, version) for id, version in json.loads(name)) for name in names]
    offered = list(dict.fromkeys([*saved, *drafts, *upcoming]))
    if not offered:
        return ()
    key = f"table {run.id} {st.session_state.setdefault('tables', 0)}"
    if st.session_state.get(key) not in offered:
        st.session_state[key] = (drafts or offered)[-1]
    display_names = exams.display_names(db, run.dataset)

    def label(asked: Asked) -> str:
        number, first = offered.index(asked) + 1, display_names[asked[0][0]]
        return f"{number}. {counted(len(asked), 'question')}, from question {first}"

    return st.selectbox("Prompt", offered, format_func=label, key=key, width=420)


def _prompt(request: Request) -> None:
    st.markdown(":small[Step 1: copy this into a **new** chat, with the button at its top right]")
    st.code(request.text, language=None, wrap_lines=True, height=300)
    for number, pdf in enumerate(request.pdfs, start=1):
        st.download_button(
            text.plain(f"Save and attach {pdf.name}"),
            pdf.data,
            f"reference-{number}.pdf",
            on_click="ignore",
            key=f"pdf {number}",
        )
