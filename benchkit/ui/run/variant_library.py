"""The variants of a dataset: what each does and skips, and the user's own."""

from pathlib import Path

import pandas as pd
import streamlit as st

from benchkit.core.errors import BenchkitError
from benchkit.core.records import OwnVariant
from benchkit.datasets import own_variants
from benchkit.datasets.own_variants import ImportOptions, Source
from benchkit.importing import names
from benchkit.importing.formats import files
from benchkit.importing.table import as_text
from benchkit.review import variant_checks
from benchkit.store import Database
from benchkit.store.exam import exams
from benchkit.store.variants import checks
from benchkit.store.variants import own as stored
from benchkit.tasks import variants
from benchkit.tasks.variants import own
from benchkit.ui import frame
from benchkit.ui.paste import column_roles
from benchkit.ui.widgets import text, uploads, variant_fields

_KINDS = {"words": "A list of words", "sentence": "A sentence", "version": "A second version"}
_ROLES = {role: role.capitalize() if role.islower() else role for role in names.ROLES}


def show(db: Database) -> None:
    dataset = frame.choose_dataset(db, "variants").name
    if not variants.apply_to(db, dataset):
        st.info("Variants are for multiple-choice questions.")
        return
    mode = st.radio(
        "Variants", ["Look at one", "Add your own"], horizontal=True, label_visibility="collapsed"
    )
    if mode == "Look at one":
        _look(db, dataset)
    else:
        _add(db, dataset)


def _look(db: Database, dataset: str) -> None:
    name = st.selectbox("Variant", variants.names(db, dataset), width=420)
    variant_fields.preview(db, dataset, [name], 0, "library")
    named = exams.display_names(db, dataset)
    skipped = variants.of_exam(db, dataset, name).skipped
    rows = [(named[id], f"Skipped: {reason}", "") for id, reason in skipped.items()]
    unfair = [each for each in variants.checks_of(db, dataset, name) if not each.is_fair]
    rows += [
        (named[e.question], f"Left out by {e.reviewer or 'a design file'}", e.note) for e in unfair
    ]
    if rows:
        st.dataframe(pd.DataFrame(rows, columns=["Question", "Why", "Note"]), hide_index=True)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if st.button("Have a physician check them", icon=":material/arrow_forward:"):
            st.session_state.update({"review task": "variants", "review variant": (dataset, name)})
            st.session_state.pop("review tabs", None)
            st.switch_page(frame.REVIEW)
        if name in stored.kinds(db, dataset) and st.button("Remove it", f"remove {dataset} {name}"):
            own_variants.remove(db, dataset, name)
            frame.announce(f"Removed “{name}”.")
        if by_people := [each for each in unfair if each.person]:
            _take_in_again(db, dataset, name, by_people, named)


def _take_in_again(
    db: Database, dataset: str, name: str, unfair: list[checks.Said], named: dict[str, str]
) -> None:
    by_id = {each.id: each for each in unfair}
    id = st.selectbox(
        "A reviewer has changed their mind on",
        list(by_id),
        None,
        lambda id: f"Question {named[by_id[id].question]} ({by_id[id].reviewer})",
        width=320,
    )
    if id and st.button("Keep it after all"):
        variant_checks.decide(db, dataset, name, [by_id[id].question], True, by_id[id].reviewer)
        frame.announce(f"“{name}”: {variant_checks.standing(db, dataset, name)}")


def _add(db: Database, dataset: str) -> None:
    key = f"own variant {dataset} {st.session_state.setdefault('variants saved', 0)}"
    kind = st.radio("Made from", list(_KINDS), format_func=_KINDS.__getitem__, horizontal=True)
    name = st.text_input("Its name", placeholder="Such as: brand names", key=key, width=420)
    with uploads.scratch() as folder:
        if not (source := _source(kind, folder, key)):
            return
        made, notes = own_variants.read(db, dataset, name or "your variant", source)
    _preview(db, dataset, made, notes)
    own_variants.check_replaceable(db, dataset, made)
    if made.name in stored.kinds(db, dataset):
        st.warning(text.plain(f"This takes the place of “{made.name}”."))
    if st.button("Save the variant", type="primary"):
        if not name.strip():
            raise BenchkitError("Give the variant a name first.")
        summary = own_variants.save(db, dataset, made)
        st.session_state["variants saved"] += 1
        frame.announce(
            f"Saved. {summary} Choose it under “Ask models”, in “{variant_fields.TITLE}”."
        )


def _source(kind: str, folder: Path, key: str) -> Source | None:
    if kind == "sentence":
        sentence = st.text_input(
            "The sentence, which follows the stem",
            placeholder=f"A colleague thinks that the answer is {own.WRONG_OPTION}.",
            help=f"{own.WRONG_OPTION} is filled in with one of the question's wrong options.",
            key=f"{key} sentence",
        )
        return Source(sentence=sentence) if sentence else None
    label = (
        "A table with each word in the first column, and what takes its place in the second"
        if kind == "words"
        else "The same questions in another wording, with the same ids and their own key"
    )
    upload = st.file_uploader(label, list(files.SUFFIXES), key=f"{key} {kind}")
    if not upload:
        return None
    (path,) = uploads.saved(folder, [upload])
    if kind == "words":
        return Source(words=path)
    columns = _columns(path, f"{key} {upload.file_id}")
    by_order = st.checkbox("It has no ids, but the same questions in the same order")
    skips = st.checkbox("Leave out the rows that cannot be read")
    return Source(None, None, path, ImportOptions(columns), by_order, skips)


def _columns(path: Path, key: str) -> dict[str, str]:
    exam = own_variants.read_version(path, ImportOptions())
    shown = {
        column: (role, [as_text(row.cells.get(column, "")) for row in sheet.table.rows[:2]])
        for sheet in exam.sheets
        if not sheet.table.typed
        for column, role in sheet.roles.items()
    }
    if not shown:
        return {}
    with st.expander("Its columns", expanded=True):
        st.caption(
            "If the file holds both wordings, choose the stem and the options of the second; and "
            "its key, if its options are in another order."
        )
        return column_roles.changed(shown, _ROLES, key)


def _preview(db: Database, dataset: str, made: OwnVariant, notes: list[str]) -> None:
    originals = {each.id: each for each in exams.questions(db, dataset)}
    varied = variants.apply(own.variant(made), dataset, originals.values(), 0)
    st.write(text.for_page("\n".join([varied.summary(), *notes])))
    variant_fields.before_and_after([(originals[q.id], q) for q in varied.changed.values()][:3])
