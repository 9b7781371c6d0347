"""Add an exam: choose files, check how they were read, save."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from benchkit.core import paths
from benchkit.core.text import counted
from benchkit.datasets import exam_import, mending, template
from benchkit.datasets.exam_import import Exam, ImportOptions
from benchkit.importing import names
from benchkit.importing.exams.keys import KeyForm
from benchkit.importing.exams.printed_keys import MARKED_AS
from benchkit.importing.formats import files
from benchkit.importing.table import MARKINGS, Marking, as_text
from benchkit.importing.updates.decisions import UNDECIDED
from benchkit.store import Database
from benchkit.store.exam import exams
from benchkit.ui import frame
from benchkit.ui.importing import browser, criteria_editor, import_decisions, mender
from benchkit.ui.widgets import forms, problems, text, uploads

_ROLES = {
    "stem": "Question",
    "key": "Key (the right answer)",
    "options": "Options",
    "id": "Id or number",
    "context": "Context",
    "image": "Image",
    "caption": "Caption",
    "hint": "Hint",
    "explanation": "Explanation",
    "human_correct": "Share of examinees right",
    "points": "Points",
    "distractor": "A wrong answer",
    "letter": "The option's letter",
    "reply": "A model's replies",
    "criteria": "Criteria of an open question",
    "reference": "Answer to an open question",
    "tag": "Tag (topic, year, …)",
    "ignore": "Leave out",
} | {role: role.replace("option", "Option") for role in names.OPTION_ROLES}
_KEY_FORMS: dict[KeyForm | Literal[""], str] = {
    "": "Work it out from the file",
    "letter": "As letters",
    "text": "As the option's text",
    "from 1": "As numbers: the first option is 1",
    "from 0": "As numbers: the first option is 0",
}


@dataclass(frozen=True)
class _Sources:
    exams: list[UploadedFile]
    pasted: str
    images: list[UploadedFile]
    folder: str
    only_ids: list[UploadedFile]
    details: list[UploadedFile]

    @property
    def cache_key(self) -> str:
        uploaded = [
            file.file_id for file in (*self.exams, *self.images, *self.only_ids, *self.details)
        ]
        return repr((uploaded, self.pasted, self.folder))


def show(db: Database) -> None:
    epoch = st.session_state.setdefault("imports", 0)  # new keys empty the widgets after a save
    sources, options = _sources(epoch)
    if not sources.exams and not sources.pasted.strip():
        st.caption(
            "A table needs a row for each question, with its options and key. A PDF, Word or text "
            "file needs numbered questions, lettered options, and “Answer:” lines, a key or marks. "
            "You will see how it was read before anything is saved."
        )
        st.download_button(
            "Download a template workbook",
            template.blank,
            "exam.xlsx",
            icon=":material/download:",
            on_click="ignore",
        )
        st.download_button(
            "Or one for open questions, with criteria",
            partial(template.blank, is_open=True),
            "open questions.xlsx",
            type="tertiary",
            icon=":material/download:",
            on_click="ignore",
        )
        return
    files_key = str(hash((*(f.file_id for f in sources.exams), sources.pasted)))
    default = (
        Path(sources.exams[0].name).stem
        if sources.exams
        else f"Pasted exam {len(exams.datasets(db)) + 1}"
    )
    st.session_state.setdefault(name_key := f"name {files_key}", default)
    name = st.text_input("Name of the dataset", key=name_key, width=420).strip()
    is_update, last_change = exams.exists(db, name), exams.last_change(db, name)
    seen = forms.last_drawn(f"import {name}", last_change)
    above_the_columns = st.container()
    if (first := _read(db, name, sources, options)).sheets:
        with above_the_columns:
            options = replace(options, key_from=_marking(first, files_key))
        options = _adjust(first, options, files_key)
    elif first.own_roles:
        options = replace(options, columns=criteria_editor.column_choices(first, files_key))
    exam = _read(db, name, sources, options)
    with above_the_columns:
        if not is_update:
            _offer_to_update(db, exam, name_key)
        can_save, skip = problems.show(exam.problems, files_key)
    uploaded = {
        file.name: file.getvalue() for file in sources.exams if file.name.lower().endswith(".pdf")
    }
    has_unsaved_mend = mender.show(db, name, exam, uploaded, files_key)
    questions, decisions = exam.questions, UNDECIDED
    if can_save and is_update:
        key = f"{name} {hash((sources.cache_key, repr(options)))}"
        changes, decisions, can_save = import_decisions.show(db, name, exam, key)
        questions = changes.questions
    label = (
        f"Save {counted(len(exam.questions), 'question')} to the study"
        if can_save
        else "Save to the study"
    )
    if st.button(label, "save the exam", type="primary", disabled=has_unsaved_mend or not can_save):
        changes = exam_import.save(db, name, exam, skip, decisions, seen=seen)
        st.session_state.imports += 1
        del st.session_state["readings"]
        frame.remember("dataset", name)
        frame.announce(
            "\n".join([f"Saved. “{name}” has {changes.summary()}", *changes.notes[:6]]),
            None if is_update else ("Run a model", frame.RUN),
        )
    if exam.questions:
        st.subheader("Preview", anchor=False)
        used = next((sheet for sheet in exam.sheets if sheet.used), None)
        if used and not used.table.typed:
            read_from = [
                f"{_ROLES[r]}: “{c}”" for c, r in used.roles.items() if r in ("stem", "key")
            ]
            st.caption(text.plain(" · ".join(read_from)))
        browser.listing(questions, partial(exam_import.images, db, exam), "preview")


def _marking(first: Exam, key: str) -> Marking | None:
    """The field for keys that are marked, shown only where some option is."""
    tables = [sheet.table for sheet in first.sheets]
    proposed = next((table.marking for table in tables if table.marking), None)
    if not any(any(row.marked.values()) for table in tables for row in table.rows):
        return None
    words = {None: "Not marked"} | {each: MARKED_AS[each].capitalize() for each in MARKINGS}
    chosen = st.selectbox(
        "The right options are",
        list(words),
        list(words).index(proposed),
        words.__getitem__,
        key=f"marking {key}",
        width=420,
    )
    if proposed and chosen == proposed:
        st.caption(f"Proposed, since most questions have one option {MARKED_AS[proposed]}.")
    return chosen


def _offer_to_update(db: Database, exam: Exam, name_key: str) -> None:
    """A corrected file is often saved under another name."""
    if known := exams.holding_most_of(db, [question.stem for question in exam.questions]):
        st.warning(
            text.plain(
                f"Most of these questions are in “{known}” already. Under a new name they become a "
                "second exam, without its runs and hints."
            )
        )
        st.button(
            text.plain(f"This is a correction of “{known}”"),
            on_click=lambda: st.session_state.update({name_key: known}),
        )


def _sources(epoch: int) -> tuple[_Sources, ImportOptions]:
    left, right = st.columns(2)
    exam_files = left.file_uploader(
        "The exam, and any file with its key: PDF, Word, Excel, CSV and more",
        ["pdf", *files.SUFFIXES, "zip", "yaml", "yml"],
        True,
        key=f"exam {epoch}",
    )
    images = right.file_uploader(
        "Its images, if it has any: files or a zip", None, True, key=f"images {epoch}"
    )
    with st.expander("Other ways in: pasted text, a folder of images, details, a subset"):
        pasted = st.text_area(
            "Paste the exam as text", key=f"pasted {epoch}", persist_state="session"
        )
        folder = st.text_input("A folder of images on this computer", key=f"folder {epoch}")
        fetch = st.checkbox("Fetch images that are given as web addresses", key=f"fetch {epoch}")
        details = st.file_uploader(
            "Details: tables with further columns, to be joined by id",
            list(files.SUFFIXES),
            True,
            key=f"details {epoch}",
        )
        ids = st.file_uploader(
            "Keep only the ids listed in this file", ["json", "txt"], key=f"ids {epoch}"
        )
        encoding = st.text_input(
            "Encoding, if accents look wrong", placeholder="cp1250", key=f"encoding {epoch}"
        )
    sources = _Sources(exam_files, pasted, images, folder.strip(), [ids] if ids else [], details)
    return sources, ImportOptions(fetch_images=fetch, encoding=encoding.strip() or None)


def _read(db: Database, name: str, sources: _Sources, options: ImportOptions) -> Exam:
    """The exam as read, cached between clicks, since the page is drawn anew on each."""
    cache: dict[tuple[str, ...], Exam] = st.session_state.setdefault("readings", {})
    mends = mending.stored(db, name, [file.name for file in sources.exams])
    stored = (name, exams.last_change(db, name)) if exams.exists(db, name) else ()
    key = (sources.cache_key, repr(options), repr(mends), *stored)
    cache[key] = cache.pop(key) if key in cache else _read_files(db, name, sources, options)
    for old in list(cache)[:-2]:
        del cache[old]
    return cache[key]


def _read_files(db: Database, name: str, sources: _Sources, options: ImportOptions) -> Exam:
    with uploads.scratch() as folder, st.spinner("Reading…"):
        exam_files = uploads.saved(folder, sources.exams)
        if sources.pasted.strip():
            exam_files.append(folder / "Pasted text")
            exam_files[-1].write_text(sources.pasted, encoding="utf-8", errors="replace")
        images = uploads.saved(folder, sources.images)
        images += [paths.typed_path(sources.folder)] if sources.folder else []
        details = uploads.saved(folder, sources.details)
        only_ids = next(iter(uploads.saved(folder, sources.only_ids)), None)
        return exam_import.read_for(
            db,
            name,
            exam_files,
            replace(options, images=images, only_ids=only_ids, details=details),
        )


def _adjust(first: Exam, options: ImportOptions, key: str) -> ImportOptions:
    """Shows how the columns were understood, and returns what the user has changed."""
    used = [sheet for sheet in first.sheets if sheet.used] or first.sheets
    tables = [sheet for sheet in first.sheets if not sheet.table.typed]
    is_open = bool(first.count("error")) and bool(tables)
    title = "Check how the columns were read" if tables else "Check how the keys were read"
    with st.expander(title, expanded=is_open):
        sheets = list(dict.fromkeys(s.table.sheet for s in first.sheets if s.table.sheet))
        default = list(dict.fromkeys(s.table.sheet for s in used if s.table.sheet))
        wanted = default
        if len(sheets) > 1:
            wanted = st.multiselect("Sheets", sheets, default, key=f"sheets {key}")
        form = st.selectbox(
            "How keys are written",
            list(_KEY_FORMS),
            format_func=lambda f: _KEY_FORMS[f],
            key=f"form {key}",
            width=420,
        )
        columns: dict[str, tuple[str, object]] = {}
        for sheet in tables:
            if sheet.table.sheet in wanted or not sheet.table.sheet:
                for column, role in sheet.roles.items():
                    columns.setdefault(column, (role, next(iter(sheet.table.values(column)), "")))
        chosen, slots = {}, st.columns(4)
        for index, (column, (role, example)) in enumerate(columns.items()):
            with slots[index % 4]:
                chosen[column] = st.selectbox(
                    text.plain(column),
                    list(_ROLES),
                    list(_ROLES).index(role),
                    format_func=lambda r: _ROLES[r],
                    key=f"role {key} {column}",
                )
                st.caption(text.plain(" ".join(as_text(example).split())[:30] or "(empty)"))
    changed = {column: role for column, role in chosen.items() if role != columns[column][0]}
    if changed:  # the roles on show stay as they are, and are not worked out again around it
        changed = chosen
    return replace(
        options, columns=changed, key_form=form or None, sheets=[] if wanted == default else wanted
    )
