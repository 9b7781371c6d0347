"""A PDF is imported, and mended without leaving the page."""

from playwright.sync_api import expect

from benchkit.importing import names
from benchkit.ui.importing import importer
from tests.browser import choose, click, fill, go, press, see, settle, upload
from tests.papers import Paper


def test_a_printed_exam_is_mended_on_the_page(page, study, tmp_path):
    paper = Paper().question(1, marked="A").question(2, marked="BC").photo()
    file = paper.question(3, "What is shown?", marked="D").save(tmp_path / "printed.pdf")
    go(page, "Import")
    upload(page, 0, file)
    see(page, "Proposed, since most questions have one option highlighted")
    see(page, "printed.pdf, page 1, question 2")
    expect(page.get_by_role("button", name="Save to the study")).to_be_disabled()
    expect(page.get_by_test_id("stImageCaption").first).to_have_text("Page 1")
    fill(page, "Option C", "Rest")
    page.get_by_test_id("stButtonGroup").get_by_text("B", exact=True).click()
    settle(page)
    press(page, "Save this mend")
    see(page, "Save 3 questions")
    page.reload()
    settle(page)
    upload(page, 0, file)
    see(page, "Save 3 questions")
    click(page, "Check and mend the questions one by one")
    choose(page, "Question", "What is shown?")
    choose(page, "Move it to, or remove it", "number 1")
    press(page, "Move the picture")
    page.get_by_test_id("stButtonGroup").get_by_text("B", exact=True).click()  # in D's place
    see(page, "This mend is not saved yet")
    expect(page.get_by_role("button", name="Save 3 questions")).to_be_disabled()
    press(page, "Save this mend")
    click(page, "Add, join or split")
    press(page, "Add a question after it")
    see(page, "It has no question text.")
    expect(page.get_by_label("Text", exact=True)).to_have_value("")
    press(page, "Skip it")
    press(page, "Save 3 questions")
    saved = study.questions("printed")
    assert [(q["key"], len(q["images"])) for q in saved] == [(["A"], 1), (["C"], 0), (["B"], 0)]
    assert saved[1]["options"]["C"] == "Rest"


def test_every_role_has_its_words_on_the_page():
    assert set(importer._ROLES) == {*names.ROLES, "criteria", "reference"}
