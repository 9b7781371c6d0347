"""Choose variants of the questions, and see what each does to a few of them."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from benchkit.core import criteria, shuffling
from benchkit.core.records import Question
from benchkit.core.settings import SHUFFLED, Settings
from benchkit.review import variant_checks
from benchkit.store import Database
from benchkit.store.exam import exams
from benchkit.tasks import variants
from benchkit.ui.widgets import question, setting_fields, text

TITLE = "Variants of the questions"
_PREVIEWED = 3


def several(db: Database, dataset: str, key: str, default: Sequence[str] = ()) -> list[str]:
    return st.multiselect(
        "Variants",
        variants.names(db, dataset),
        list(default),
        placeholder="None",
        help="Each makes a run of its own. Add your own under “Variants” on the Run page.",
        key=f"{key} variants {dataset}",
    )


def for_chat(db: Database, dataset: exams.Dataset, plain: Settings) -> Settings:
    if not variants.apply_to(db, dataset.name):
        return plain
    with st.expander(TITLE):
        name = st.selectbox("Variant", variants.names(db, dataset.name), None, placeholder="None")
        if not name:
            return plain
        seed = setting_fields.show("variant_seed")
        st.caption("To compare, paste the plain questions too, with the same name and settings.")
        preview(db, dataset.name, [name], seed, "chat")
    return replace(plain, **variants.settings(db, dataset.name, name, seed, None))


def preview(db: Database, dataset: str, names: Sequence[str], seed: int, key: str) -> None:
    name = names[0]
    if names[1:]:
        name = st.selectbox("Show before and after", names, key=f"{key} previewed")
    originals = {each.id: each for each in exams.questions(db, dataset)}
    if name == SHUFFLED:
        st.caption(variants.named(db, dataset, name).description)
        first = list(originals.values())[:_PREVIEWED]
        changed = [shuffling.as_shown(q, shuffling.order(q, seed, 1)) for q in first]
    else:
        variant = variants.named(db, dataset, name)
        varied = variants.checked(db, variants.apply(variant, dataset, originals.values(), seed))
        standing = variant_checks.standing(db, dataset, name)
        st.caption(text.plain(f"{variant.description}\n{varied.summary()} {standing}"))
        changed = list(varied.changed.values())[:_PREVIEWED]
    before_and_after([(originals[each.id], each) for each in changed])


def before_and_after(pairs: Sequence[tuple[Question, Question]]) -> None:
    tabs = st.tabs([f"Example {number}" for number in range(1, len(pairs) + 1)]) if pairs else []
    for tab, pair in zip(tabs, pairs, strict=True):
        with tab:
            edits = variant_checks.differences(*pair) if pair[1].change else []
            if edits:
                st.caption(text.plain(f"Changed: {'; '.join(edits)}"))
            for column, title, each in zip(st.columns(2), ("Before", "After"), pair, strict=True):
                with column:
                    st.caption(title)
                    with st.container(height=200):
                        text.show("\n\n".join(filter(None, (each.context, each.stem))))
                    question.options(each, with_key=True)
                    if each.checks:
                        text.show(f"Reference answer: {criteria.reference(each.checks)}")
