"""Import files of results: choose them, check how they were read, save."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from benchkit.core import criteria, paths
from benchkit.core.errors import BenchkitError
from benchkit.core.text import counted, sentences
from benchkit.datasets import reply_import
from benchkit.datasets.reply_import import ColumnChoices, ReplyFiles, ReplyIntake, SaveOptions
from benchkit.importing.replies import reply_numbers, reply_tables
from benchkit.importing.replies.tables import sources
from benchkit.store import Database, outcomes
from benchkit.store.exam import exams
from benchkit.tasks import variants
from benchkit.ui import frame
from benchkit.ui.paste import column_roles, people_file
from benchkit.ui.widgets import problems, text, uploads

_BASES = {"Work it out": None, "The first option is 1": 1, "The first option is 0": 0}
_ROLES = {
    "question": "The question's id or text",
    "text": "The model's reply",
    "picked": "The option that the file says it chose",
    "correct": "Right or wrong",
    "run": "The model's name",
    "repeat": "The number of the repeat",
    "key": "The key",
    "tag": "Part of the question, or a tag",
    "ignore": "Leave out",
}
_COUNTS = {
    "added": "New replies",
    "known": "In the study already",
    "replaced": "Replaced",
    "relabelled": "Label corrected",
    "removed": "Taken out",
    "not_asked": "Questions not asked",
    "differing": "The file reads otherwise",
}


@dataclass(frozen=True)
class _Given:
    uploads: list[UploadedFile]
    folder: str

    @property
    def key(self) -> str:
        return str(hash((*(file.file_id for file in self.uploads), self.folder)))


def show(db: Database, chosen_dataset: str) -> None:
    given = _given(st.session_state.setdefault("reply files", 0))  # a new key empties the fields
    whose = chosen_dataset and st.radio(
        "Who answered", ["Models", "People"], horizontal=True, key="who answered"
    )
    if whose == "People":
        if given.uploads or given.folder:
            key = f"{given.key} {chosen_dataset}"
            people_file.show(db, chosen_dataset, given.uploads, given.folder, key)
        else:
            st.caption(
                "The export of a form, or a sheet with a column for each person or a row for each "
                "answer: letters, the options' texts, numbers, or only right and wrong. People are "
                "never counted as models."
            )
        return
    if not given.uploads and not given.folder:
        st.caption(
            "Results as they were saved: whole replies, letters, or only right and wrong, with a "
            "row for each reply or a column for each model. If the study lacks their questions, "
            "the files may bring them. You will see how they were read before anything is saved."
        )
        return
    dataset = _dataset(db, chosen_dataset, given)
    key = f"{given.key} {dataset}"
    is_open = (
        variants.apply_to(db, dataset)
        and exams.exists(db, dataset)
        and st.checkbox(
            "The models answered these questions without their options", key=f"open {key}"
        )
    )
    first = _read(db, dataset, given, ColumnChoices(without_options=is_open), None)
    choices = replace(_columns(first, f"{key} {is_open}"), without_options=is_open)
    base = _BASES[st.session_state.get(f"base {key}", "Work it out")]
    files = _read(db, dataset, given, choices, base)
    if base is not None or _has_numbers(files):
        st.selectbox(
            "Options that are given as numbers", list(_BASES), key=f"base {key}", width=420
        )
    files = _named(files, f"{key} {choices}")
    options = SaveOptions(base, variant=criteria.KIND if is_open else "")
    intake = reply_import.preview(db, files, options)
    is_known = any(not each.is_new for each in intake.runs)
    if is_known and st.checkbox(
        "These files correct earlier ones: replace the replies that differ",
        key=f"replace {key}",
        help="Unchanged replies keep their labels. To undo it, import the earlier files so.",
    ):
        intake = reply_import.preview(db, files, options := replace(options, replace=True))
    can_save, skip = problems.show(intake.problems, key)
    _summary(files, intake)
    if st.button(
        "Save the replies", type="primary", disabled=not (can_save and intake.changes_something)
    ):
        _save(db, files, options, skip)


def _given(epoch: int) -> _Given:
    files = st.file_uploader(
        "Files of replies or results, or a zip of them",
        [*sources.SUFFIXES, "zip"],
        True,
        key=f"replies {epoch}",
    )
    with st.expander("Or a whole folder"):
        folder = st.text_input("A folder on this computer", key=f"reply folder {epoch}")
    return _Given(files, folder.strip())


def _dataset(db: Database, chosen: str, given: _Given) -> str:
    label = f"They are about other questions than those of “{chosen}”"
    if chosen and not st.checkbox(text.plain(label), key=f"other questions {given.key}"):
        return chosen
    default = Path(given.uploads[0].name).stem if len(given.uploads) == 1 else "Imported results"
    name = st.text_input("Name of the new dataset", default, key=f"new {given.key}", width=420)
    if exams.exists(db, name.strip()):
        raise BenchkitError(f"The study has a dataset “{name}”. Choose it above, or another name.")
    return name


def _read(
    db: Database, dataset: str, given: _Given, choices: ColumnChoices, base: int | None
) -> ReplyFiles:
    """The files as read, kept between clicks, since the page is drawn anew on each."""
    cache: dict[str, ReplyFiles] = st.session_state.setdefault("read replies", {})
    key = repr((given.key, dataset, choices, base, db.revision()))
    if key not in cache:
        with uploads.scratch() as scratch, st.spinner("Reading…"):
            files = uploads.saved(scratch, given.uploads)
            files += [paths.typed_path(given.folder)] if given.folder else []
            cache[key] = reply_import.read(db, dataset, files, choices, base, bool(given.uploads))
    cache[key] = cache.pop(key)
    for old in list(cache)[:-2]:
        del cache[old]
    return cache[key]


def _columns(first: ReplyFiles, key: str) -> ColumnChoices:
    """Shows how the columns were understood, and returns what the user has changed."""
    examples = reply_tables.examples(first.tables)
    with st.expander("Check how the columns were read", expanded=True):
        changed = column_roles.changed(examples, _ROLES, f"reply role {key}")
    # The roles on show stay as they are, and are not worked out again around the change.
    shown = {column: role for column, (role, _) in examples.items() if role not in ("tag", "key")}
    return ColumnChoices(shown | changed if changed else {})


def _has_numbers(files: ReplyFiles) -> bool:
    return any("--key-base" in problem.fix for problem in files.problems) or any(
        reply_numbers.number(each.answer or each.text) is not None for each in files.replies
    )


def _named(files: ReplyFiles, key: str) -> ReplyFiles:
    if not (proposed := files.run_names):
        return files
    with st.expander(
        f"Name the {len(proposed):,} runs" if proposed[1:] else "Name the run", not proposed[1:]
    ):
        slots = st.columns(min(3, max(2, len(proposed))))
        typed = {
            name: slots[at % len(slots)].text_input(text.plain(name), name, key=f"run {key} {name}")
            for at, name in enumerate(proposed[:60])
        }
        st.caption("Those that you give the same name become one run.")
    return reply_import.renamed(files, typed)


def _summary(files: ReplyFiles, intake: ReplyIntake) -> None:
    if not intake.runs:
        return
    st.write(text.plain(sentences(files.note, f"This adds {intake.summary()}")))
    if files.exam_columns:
        st.caption(text.plain(f"The questions were read so: {files.exam_columns}"))
    columns = {
        heading: [getattr(each, name) for each in intake.runs]
        for name, heading in _COUNTS.items()
        if name == "added" or intake.total(name)
    }
    table = pd.DataFrame({"Run": [each.run.name for each in intake.runs], **columns})
    st.dataframe(table, hide_index=True, width="content")


def _save(db: Database, files: ReplyFiles, options: SaveOptions, skip_bad_rows: bool) -> None:
    saved = reply_import.save(db, files, options, skip_bad_rows)
    st.session_state["reply files"] += 1
    del st.session_state["read replies"]
    frame.remember("dataset", files.dataset)
    differing, waiting = saved.total("differing"), outcomes.pending(db)
    frame.announce(
        sentences(
            files.note,
            saved.report(),
            differing and f"The file reads {differing:,} otherwise than benchkit: see below.",
        ),
        (f"Review {counted(waiting, 'reply', 'replies')}", frame.REVIEW)
        if waiting
        else ("See the results", frame.STATISTICS),
    )
