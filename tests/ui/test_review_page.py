"""The Review page in Chromium, driven only as a person can: by the mouse and the keyboard."""

import threading

import pytest
from playwright.sync_api import expect

from benchkit import runner
from benchkit.review import reviewers, setup
from tests.browser import (
    begin,
    card,
    choose,
    click,
    download,
    fill,
    go,
    keys,
    press,
    see,
    settle,
    tab,
    task,
    upload,
    visit,
)
from tests.helpers import HOSTILE, add_replies, cli_json, counts, label, wait_for, waiting

SENTENCE = "a bad reply, no sound answer"  # of which most letters are keys of the desk


@pytest.fixture
def desk(page, study, tmp_path):
    add_replies(study, tmp_path, m=[HOSTILE] * 4)
    go(page, "Review")
    begin(page, "one")
    card(page)
    return page


def saved(study, count, *columns):
    wait_for(lambda: len(study.table("labels")) >= count)
    return [tuple(row) for row in study.table("labels")[list(columns)].to_numpy()]


def test_reviewers_a_packet_and_an_adjudicator_beside_a_run(
    page, context, study, db, server, tmp_path
):
    add_replies(study, tmp_path, m=["Hm.", "Eh."])
    setup.set_reviewers_needed(db, 3)
    server.answer = lambda body: threading.Event().wait(0.05) or "A"
    (job,) = runner.start(
        db, [runner.plan(db, runner.RunSpec("exam", "openai/w", server.url, repeats=9999))]
    )
    first, second = waiting(db, "all")[:2]  # to q1, keyed A, and q2, keyed B

    def review(at, choices):
        for _ in choices:
            keys(at, choices[card(at)])

    go(page, "Review")
    begin(page, "one")
    other = context.new_page()
    visit(other, page.url)
    expect(other.get_by_label("Your name")).to_have_value("")  # neither the login, nor "one"
    begin(other, "two")
    visit(page, page.url)
    see(page, "Reviewing as one")
    review(page, {first: "a", second: "b"})
    review(other, {first: "1", second: "n"})
    wait_for(lambda: len(cli_json("--db", db.path, "table", "labels")) == 4)

    tab(page, "Send to a physician")
    other.goto(download(page, "Download the packet of 2 replies", tmp_path).as_uri())
    begin(other, "three")
    for _ in range(2):  # it goes on where it was closed
        keys(other, {first: "a", second: "b"}[card(other)])
        other.reload()
    see(other, "That was the last one")
    upload(page, 0, download(other, "Save my labels", tmp_path))
    see(page, "Added 2 labels by three. In disagreement with another reviewer, so open until")
    assert waiting(db, "disagreements") == [second]

    tab(page, "Review here")
    press(page, "Change the reviewer")
    begin(page, "four")
    task(page, "Settle disagreements")
    see(page, "A reviewer: no option")
    keys(page, "b")
    see(page, "It settles that disagreement")
    assert job.done and not job.ended.is_set()
    runner.stop(db, job.plan.run)
    job.ended.wait()
    assert list(study.table("agreement")["agreement"]) == [1, 0.5, 0.5, 2 / 3]
    go(page, "Statistics")
    choose(page, "Dataset", "exam")
    expect(page.locator("table[role=grid]").first).to_contain_text("100.0 (34.2–100.0)")


def test_no_slip_of_the_hand_loses_a_label_or_moves_it(desk, study, db):
    expect(desk.locator(".reply")).to_contain_text(HOSTILE)
    desk.wait_for_timeout(450)
    desk.get_by_role("button", name="No option").dblclick(delay=90)
    see(desk, "1 done, 3 to go")
    desk.wait_for_timeout(450)
    for _ in range(5):  # a key that is held down
        desk.keyboard.down("o")
        desk.wait_for_timeout(100)
    desk.keyboard.up("o")
    see(desk, "2 done, 2 to go")
    keys(desk, "z", "m", "c", "d")
    desk.get_by_label("A note").fill("Odd.")
    desk.get_by_label("Doubtful").check()
    keys(desk, "Enter")
    see(desk, "It is saved as a blind label")
    with db.transaction():  # the study is busy, and the page is reloaded before it has saved
        desk.evaluate("() => { WebSocket.prototype.send = () => {}; }")  # or has even heard of it
        keys(desk, "u")
        desk.reload()
    labels = saved(study, 5, "verdict", "picked", "note", "doubtful")
    assert [each[0] for each in labels] == ["none", "outside", "unsure", "picked", "unusable"]
    assert labels[3] == ("picked", ["C", "D"], "Odd.", True) and len(waiting(db)) == 1

    see(desk, "3 done, 1 to go")  # and the undos go on where they were
    keys(desk, "z", "z")
    expect(desk.get_by_label("A note")).to_have_value("Odd.")
    expect(desk.get_by_label("Doubtful")).to_be_checked()
    wait_for(lambda: len(waiting(db)) == 3)


def test_typing_labels_nothing_and_a_label_has_the_name_in_view(desk, study):
    press(desk, "Change the reviewer")
    begin(desk, "two")
    desk.get_by_label("A note").click()
    desk.keyboard.type(SENTENCE, delay=30)
    see(desk, "You are typing")
    desk.keyboard.press("Escape")
    keys(desk, "b")
    desk.get_by_label("Or type the answer").click()
    desk.keyboard.type("antibiotics\n")
    desk.keyboard.type(SENTENCE, delay=30)  # as one who thinks that this is the note
    expect(desk.get_by_label("Or type the answer")).to_have_value(SENTENCE)

    task(desk, "Look through all")
    press(desk, "Filter")
    desk.get_by_role("combobox", name="Models").click()
    desk.keyboard.type(SENTENCE, delay=30)
    settle(desk)
    see(desk, "The keys are off")
    assert saved(study, 2, "reviewer", "picked", "note") == [
        ("two", ["B"], SENTENCE),
        ("two", ["C"], ""),
    ]


def test_a_correction_goes_to_the_card_in_view_and_says_what_it_did(desk, study, db):
    ids = waiting(db, "all")
    label(db, ids[1], "two", "none", mode="adjudication")
    task(desk, "Look through all")
    see(desk, "m · question q1")
    keys(desk, "y", "ArrowRight", "ArrowLeft")
    see(desk, "Now: NOP, by adjudication")
    keys(desk, "c")
    see(desk, "That reply now counts as: Incorrect, by a correction")
    expect(desk.locator(".desk .footer")).to_be_in_viewport(ratio=1)
    keys(desk, "ArrowLeft")
    see(desk, "m · question q2")
    keys(desk, "b")
    see(desk, "now counts as: Correct")
    keys(desk, "z")
    see(desk, "It now counts as: Incorrect")
    assert list(study.table("responses")["picked"]) == [["A"], ["C"], [], []]
    visit(desk, desk.url)
    see(desk, "Reply 1 of 4")  # the task outlasts a reload


def test_hiding_text_and_rating_by_a_rubric(page, study, db, tmp_path):
    add_replies(study, tmp_path, m=["Hm. SO: perhaps", "Eh.", "Oh."])
    setup.add_rubric(db, "Reasoning", "How sound is it?")
    go(page, "Review")
    begin(page, "one")
    task(page, "Look through all")
    see(page, "m · question q1")
    page.get_by_label("Hide text before").fill("so:")
    expect(page.locator(".reply p")).to_have_text("[start hidden] SO: perhaps")
    page.keyboard.press("Escape")
    keys(page, "y", "x", "c")
    wait_for(lambda: counts(study, "correct", "incorrect") == (2, 1))
    task(page, "Rate replies")
    see(page, "0 done, 3 to go")
    keys(page, "4", "5", "3")
    wait_for(lambda: list(study.table("ratings")["n"]) == [3])
    see(page, "not as blind")
    tab(page, "Set up")
    press(page, "Draw the sample")
    see(page, "No reply that a machine has read")


def test_renaming_and_merging_reach_a_desk_that_is_open(desk, context, study, db):
    keys(desk, "a")
    label(db, waiting(db, "all")[0], "uno", "none", mode="unblinded")
    other = context.new_page()
    visit(other, desk.url)
    see(other, "Who is reviewing?")  # until then, the desk's own rerun can swallow a tab's
    tab(other, "Reviewers")
    choose(other, "Reviewer to rename", "one")
    fill(other, "Their new name", "Dr One")
    press(other, "Rename")
    choose(other, "This reviewer", "uno")
    choose(other, "Is the same person as", "Dr One")
    press(other, "Merge")
    see(other, "The labels of uno are now those of Dr One")
    keys(desk, "b")
    see(desk, "Reviewing as Dr One")
    assert saved(study, 3, "reviewer") == [("Dr One",)] * 3
    press(other, "Undo the merge")
    assert [person.name for person in reviewers.people(db)] == ["Dr One", "uno"]


def test_two_auditors_find_the_audit_after_a_reload(page, study, db, tmp_path):
    add_replies(study, tmp_path, m="AAAA", n=["A", "A", "A", "Hm."])
    setup.set_reviewers_needed(db, 2)
    setup.draw_audit(db, 7)
    for id in waiting(db, "audit"):
        label(db, id, "two", "picked", "A", "audit")
    assert [len(waiting(db, "audit", who)) for who in ("one", "two")] == [7, 0]
    go(page, "Review")
    begin(page, "one")
    keys(page, "n")
    see(page, "The audit has 7 replies for you")
    visit(page, page.url)
    see(page, "The audit has 7 replies for you")
    task(page, "Audit")
    see(page, "0 done, 7 to go")
    for id in waiting(db, "audit", "one")[2:]:
        label(db, id, "three", "picked", "A", "audit")
    keys(page, "a")
    see(page, "1 done here, 5 elsewhere, 1 to go")


def test_loops_are_confirmed_from_a_sample_and_undone(page, study, tmp_path):
    loop = f"{HOSTILE.removesuffix('$a$')} goes on. " * 20
    add_replies(study, tmp_path, m=[loop, "Hm."], n=[loop, "Hm."])
    go(page, "Review")
    see(
        page, "Who is reviewing?"
    )  # a click in the instant that the desk loads reruns only the desk
    click(page, "only loop or are gibberish (2 waiting)")
    see(page, loop.strip())
    choose(page, "Your name", "one")
    for button, waiting_then in (("Mark all 2 as unusable", 2), ("Undo", 4)):
        press(page, button)
        assert list(study.table("responses")["outcome"]).count("pending") == waiting_then
