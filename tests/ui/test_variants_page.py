"""A variant is added, previewed, checked by keyboard, and read off the Statistics page."""

from benchkit.store.variants import checks
from tests.browser import begin, choose, click, fill, go, keys, press, see, tab, task
from tests.helpers import wait_for


def test_from_a_sentence_to_its_figure(page, study, db, run):
    go(page, "Run")
    tab(page, "Variants")
    choose(page, "Dataset", "exam")
    click(page, "Add your own")
    click(page, "A sentence", exact=True)
    fill(page, "Its name", "colleague")
    fill(page, "The sentence, which follows the stem", "A *colleague* says {wrong option}.")
    see(page, "A *colleague* says")
    press(page, "Save the variant")
    see(page, "Saved. “colleague” fits 4 of 4 questions.")
    run()
    run(variant="colleague")
    go(page, "Review")
    task(page, "Check the questions of a variant")
    see(page, "These cards show the key")
    begin(page, "R")
    keys(page, "2", "z", "1", "2")
    wait_for(lambda: [e.is_fair for e in checks.in_force(db, "exam", "colleague")] == [True, False])
    assert study.table("variants")["n"].item() == 3
    go(page, "Statistics")
    tab(page, "Variants")
    see(page, "Change in the accuracy of m on 1 variant")
