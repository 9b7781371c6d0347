import streamlit as st

from benchkit.ui import frame
from benchkit.ui.importing import browser, criteria_editor, editor, importer

db = frame.page("Import")
titles = ["Add an exam", "Browse the questions", "Captions and hints"]
add, browse, describe, *more = st.tabs(
    titles + (["Criteria"] if criteria_editor.datasets(db) else [])
)
with add, frame.refusals():
    importer.show(db)
with browse, frame.refusals():
    browser.show(db)
with describe, frame.refusals():
    editor.show(db)
for tab in more:
    with tab, frame.refusals():
        criteria_editor.show(db)
