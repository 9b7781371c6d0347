"""Open questions, and a scripted judge, for the tests."""

import json

from benchkit.core import criteria
from benchkit.core.records import Label
from benchkit.review import cards, intake, queues
from tests.helpers import write_csv
from tests.scripted import text_of

HEADER = ["id", "question", "criterion", "points", "criterion tags", "topic"]
CRITERIA = [("rest", 3, "advice"), ("water", 1, "advice"), ("surgery", -2, "harm")]


def rows(count=4):
    return [
        [f"q{n}", f"Question {n}?", f"Says {word}", points, tag, "gut" if n % 2 else "eye"]
        for n in range(1, count + 1)
        for word, points, tag in CRITERIA
    ]


def add_open(study, folder, count=4, name="open"):
    study.import_questions(write_csv(folder / "open.csv", [HEADER, *rows(count)]), name=name)


def material(body):
    return json.loads(text_of(body))


def by_word(body):
    """Met where the reply has the criterion's last word; contradicted where it says no to it."""
    given = material(body)
    word = given["criterion"].split()[-1]
    if word.lower() not in given["reply"].lower():
        return json.dumps({"quote": "", "mark": "not met"})
    mark = "contradicted" if f"no {word}" in given["reply"].lower() else "met"
    return json.dumps({"quote": word, "mark": mark})


def mark_all(db, reviewer, mark_of, part="all", **fields):
    """As at the desk. `mark_of` takes a card and a criterion's words. Returns the labels."""
    queue = queues.Queue("criteria", reviewer, part=part, **fields)
    given = [
        Label(
            card["id"],
            reviewer,
            None,
            mode=queue.mode,
            ratings={
                each["name"]: criteria.MARKS.index(mark_of(card, each["question"])) + 1
                for each in card["rubrics"]
            },
        )
        for card in cards.cards(db, queue, queues.ids(db, queue))
    ]
    intake.save(db, given)
    return given


def truly(card, words):
    return "met" if words.split()[-1] in card["reply"].lower() else "not met"
