"""From a rubric workbook to the Word file: a judge marks, and two physicians test it."""

import docx
import openpyxl
from playwright.sync_api import expect

from tests.browser import (
    begin,
    choose,
    download,
    fill,
    go,
    keys,
    press,
    see,
    tab,
    task,
    upload,
)
from tests.helpers import HOSTILE, wait_for
from tests.open_answers import HEADER, by_word, rows


def test_from_a_rubric_workbook_to_the_word_file(page, context, study, server, run, tmp_path):
    book = openpyxl.Workbook()
    for row in (HEADER, *rows(2)):
        book.active.append(row)
    book.save(file := tmp_path / "advice.xlsx")
    go(page, "Import")
    upload(page, 0, file)
    fill(page, "Name of the dataset", "advice")
    press(page, "Save 2 questions")
    see(page, "2 added")
    server.answer = lambda body: f"Rest, and water. {HOSTILE}"
    run("advice")

    server.answer = by_word
    go(page, "Review")
    tab(page, "Judge open answers")
    choose(page, "Where the models run", "An OpenAI-compatible server")
    fill(page, "The server's address", server.url)
    choose(page, "Model", "judge")
    press(page, "Start judging")
    see(page, "has marked 6 criteria")
    see(page, "The judge has not been tested")
    assert study.table("scores")["score"].item() == 1
    fill(page, "Replies of each run", 1)
    press(page, "Draw it")

    tab(page, "Review here")
    task(page, "Mark the criteria of open answers")
    begin(page, "one")
    expect(page.locator(".desk")).to_contain_text(HOSTILE)
    keys(page, "3", "z", "1", "2", "2")  # no water, so 3 of that reply's 4 points
    wait_for(lambda: study.table("scores")["score"].item() == (1 + 3 / 4) / 2)

    tab(page, "Send to a physician")
    task(page, "Mark the criteria of open answers")
    other = context.new_page()
    other.goto(download(page, "Download the packet of 1 reply", tmp_path).as_uri())
    begin(other, "two")
    keys(other, "1", "2", "1")
    other.wait_for_timeout(450)  # the desk ignores a click that comes sooner
    other.get_by_role("button", name="Undo").click()  # of the last mark alone
    other.reload()
    expect(other.locator(".desk [aria-pressed=true]")).to_have_count(2)
    keys(other, "2")
    upload(page, 0, download(other, "Save my labels", tmp_path))
    see(page, "by two")

    go(page, "Statistics")
    choose(page, "Dataset", "advice")
    press(page, "Export for a manuscript")
    paper = docx.Document(download(page, "The Word file", tmp_path))
    text = "\n".join(paragraph.text for paragraph in paper.paragraphs)
    # The judge says met twice in three, and the physicians once: kappa is (2/3 - 4/9) / (5/9).
    assert "87.5%" in text and "0.40" in text and "barely been tested" in text

    tab(page, "Replies")
    page.get_by_test_id("stDataFrame").filter(visible=True).first.click(
        position={"x": 200, "y": 50}
    )
    press(page, "See it with its question")
    keys(page, "3")
    see(page, "Now: contradicted.")
    assert list(study.table("marks")["mark"]).count("contradicted") == 1
    assert list(study.table("labels")["blind"]) == [True, False, False, True, False]
