"""Say how large a local model's first use is, and install what it needs."""

from collections.abc import Sequence

import streamlit as st

from benchkit.providers import local_setup
from benchkit.ui import text


def size_notice(models: Sequence[str]) -> None:
    sentences = [] if local_setup.installed() else [local_setup.size_notice()]
    sizes = [size for name in models if (size := local_setup.SMALL_MODELS.get(name))]
    known = f" ({', '.join(sizes)})" if sizes else ""
    sentences.append(f"A model that is not on this computer yet is downloaded once{known}.")
    st.caption(text.plain(" ".join(sentences)))


def install_if_needed() -> None:
    if not local_setup.installed():
        with st.status("Installing. This takes a few minutes; stay on this page.", expanded=True):
            line = st.empty()

            def show(output: str) -> None:
                line.text(output[:110])

            local_setup.install(show)
