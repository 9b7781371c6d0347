from functools import partial

from benchkit.review import marking
from benchkit.ui import frame
from benchkit.ui.review import arranging, judging, machines, packets, people, sitting, tasks

db = frame.page("Review")
parts = {
    "Review here": tasks.show,
    "Send to a physician": packets.show,
    "Physicians sit the exam": sitting.show,
    "Let a model read first": machines.show,
    "Reviewers": people.show,
    "Set up": arranging.show,
    "Agreement and history": arranging.agreement_and_history,
}
if marking.applies(db):
    parts = {"Review here": tasks.show, "Judge open answers": judging.show} | parts
frame.lazy_tabs({name: partial(part, db) for name, part in parts.items()}, "review tabs")
