"""Send replies to a physician as one file, and take their labels back."""

import re
from collections.abc import Callable

import streamlit as st

from benchkit.analysis import writers
from benchkit.core.text import counted
from benchkit.datasets import mark_import
from benchkit.review import packet, queues, reviewers
from benchkit.store import Database
from benchkit.ui import frame
from benchkit.ui.review import tasks
from benchkit.ui.widgets import text


def show(db: Database) -> None:
    left, right = st.columns(2, gap="large")
    with right:
        st.subheader("Take the labels back", anchor=False)
        take_back(db, "The files that reviewers sent")
    with left, frame.refusals():
        st.subheader("Send a packet", anchor=False)
        st.write(
            "One file that opens in any browser, offline, on a tablet too. It holds the questions "
            "and replies, so send it as you would the exam. The models' names are not in it. "
            "Nor is the key, unless a rubric shows it or a variant is checked. Open answers come "
            "with their criteria and reference answers."
        )
        _packet_form(db)


def take_back(db: Database, label: str) -> None:
    """Files of labels and files of answers are both taken, wherever they are put."""
    files = st.file_uploader(label, ["json", "csv", "xlsx"], accept_multiple_files=True)
    summaries = st.session_state.setdefault("label files", {})
    for file in files:
        with frame.refusals():
            if file.file_id not in summaries:
                (summaries[file.file_id],) = mark_import.save_any(
                    db, [(file.name, file.getvalue())]
                )
            st.success(text.plain(f"{file.name}: {text.without_flags(summaries[file.file_id])}"))


def _size(sizes: dict[str, int], task: queues.Task) -> str:
    replies, cards = sizes[task], sizes[f"{task} cards"]
    return f"{replies:,}" if replies == cards else counted(cards, "card")


def _packet_form(db: Database) -> None:
    reviewer = st.selectbox(
        "For whom",
        [person.name for person in reviewers.people(db)],
        None,
        placeholder="Choose a reviewer, or type a new name",
        accept_new_options=True,
        width=340,
    )
    reviewer = " ".join((reviewer or "").split())
    sizes = queues.sizes(db, reviewer)
    titles: dict[queues.Task, str] = {
        task: title
        if task in ("rating", "variants", "criteria")
        else f"{title} ({_size(sizes, task)})"
        for task, title in tasks.TASKS.items()
        if task != "all"
    }
    queue = tasks.choose(db, "packet", titles, reviewer)
    limit = st.number_input("At most so many cards", 1, None, None, placeholder="All", width=300)
    ids = queues.ids(db, queue)[:limit]
    name = " ".join(["review packet", *re.findall(r"\w+", reviewer)])
    size = queues.size_in_words(queues.replies_on(db, ids), len(ids))
    download_buttons(
        f"Download the packet of {counted(len(ids), 'question') if queue.variant else size}",
        name,
        packet.estimated_size(db, ids),
        lambda in_parts: packet.make(db, queue, limit, in_parts),
        disabled=not ids,
    )


def download_buttons(
    label: str, name: str, size: int, make: Callable[[bool], list[bytes]], disabled: bool = False
) -> None:
    """`make` gives the packet's pages, whole or in parts, once a button is pressed."""
    warning = packet.size_warning(size)
    st.download_button(
        label,
        lambda: make(False)[0],
        f"{name}.html",
        "text/html",
        type="secondary" if warning else "primary",
        icon=":material/download:",
        on_click="ignore",
        disabled=disabled,
    )
    if warning:
        st.warning(f"{warning} Send it in parts, one in each message, or by a shared drive.")
        st.download_button(
            "Download it in parts",
            lambda: writers.zipped(packet.file_names(f"{name}.html", make(True))),
            f"{name}.zip",
            type="primary",
            icon=":material/download:",
            on_click="ignore",
        )
