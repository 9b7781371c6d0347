"""Store a study of the newest format in `studies/`. Run it only while that format is unreleased.

It starts from the study of the format before, so that every table has rows, and then does what the
newest format added.
"""

import gzip
import json
import os
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchkit import Study, runner
from benchkit.core.records import Model
from benchkit.core.settings import Settings
from benchkit.datasets import exam_import, mending, pasted_replies, renaming
from benchkit.review import queues, reviewers, unusable, variant_checks
from benchkit.review.sitting import roster
from benchkit.runner import auxiliary_calls, background, judging
from benchkit.store import (
    analysis_plans,
    manuscript_choices,
    model_facts,
    open_database,
    replies,
    runs,
    spending,
)
from benchkit.store.exam import corrections, pass_marks, unsaved
from benchkit.store.file import schema
from benchkit.store.review import marks
from tests.batch_server import BatchServer
from tests.helpers import HEADER, ROOT, add_replies, exam_rows, label, picture, wait_for, write_csv
from tests.open_answers import add_open, by_word, mark_all
from tests.people import add_people

STORED = ROOT / "tests" / "studies"
FIELDS = ["run", "question", "picked", "outcome", "read_by"]
BATCHED = runner.RunSpec(
    "batched", "anthropic/waiting@http://models.invalid", option=("top_k=5",), batch_api=True
)


def unpacked(name, folder):
    path = folder / f"{name}.duckdb"
    path.write_bytes(gzip.decompress((STORED / f"{name}.duckdb.gz").read_bytes()))
    return path


def correct_an_exam(study, db, folder):
    one, two, three = exam_rows(3)
    study.import_questions(write_csv(folder / "a.csv", [HEADER, one, two, three]), name="mended")
    add_replies(study, folder, "mended", early="ACC")
    corrections.correct_key(db, "mended", "q2", "C", "A misprint")
    corrections.set_tags(db, "mended", {"q1": {"topic": "Bowel"}})
    corrections.exclude(db, "mended", "q3", "Too easy")
    inserted = ["q1", "Which vessel is it?", "Aorta", "Vena cava", "Portal vein", "None", "A"]
    rows = [HEADER, inserted, ["q2", *one[1:]], ["q3", *two[1:]], ["q4", *three[1:]]]
    study.import_questions(write_csv(folder / "b.csv", rows), name="mended")
    (folder / "q1.bmp").write_bytes(picture("blue", "BMP", (80, 60)))
    study.import_questions(folder / "a.csv", name="in pieces", images=folder / "q1.bmp")
    spending.set_cap(db, spending.Cap(2.0, [spending.READERS]))
    spending.save(db, [spending.Charge(spending.READERS, "openai/m", 900, 0, 256, reserved=0.01)])
    unsaved.put(db, unsaved.FieldKey("mended", "", "hint\nq1"), unsaved.UnsavedText("Half a", ""))


def score_in_points(study, db, folder):
    rows = [[*row, points] for row, points in zip(exam_rows(3), (3, 0, 1), strict=True)]
    rows[0][-2] = "A or D"
    exam = write_csv(folder / "e.csv", [[*HEADER, "points"], *rows])
    details = write_csv(folder / "f.csv", [["id", "block"], ["q1", "B"], ["q2", "B"], ["q3", "C"]])
    study.import_questions(exam, name="scored", details=[details])
    add_replies(study, folder, "scored", earning="DBA")
    corrections.credit(db, "scored", "q3", "Ambiguous")
    pass_marks.put(db, "scored", pass_marks.PassMark(2, "points", ("block=B",)))


def review(study, db, folder):
    study.import_questions(write_csv(folder / "c.csv", [HEADER, *exam_rows(2)]), name="reviewed")
    add_replies(study, folder, "reviewed", vague=["Hm.", "Eh."])
    first, second = (reply.id for reply in replies.responses(db, runs.named(db, "vague")))
    label(db, first, "Reviewer A", "picked", "C", highlighted=False, id="a" * 32)
    label(db, first, "Reviewer A", None, undoes="a" * 32)
    label(db, first, "Rev. A", "picked", "A")
    label(db, second, "Reviewer B", "none")
    label(db, second, "Reviewer B", "picked", "B", "unblinded")
    reviewers.merge(db, "Rev. A", "Reviewer A")
    reviewers.rename(db, "Reviewer B", "Reviewer C")


def share_cards(study, db, folder):
    loop = "The patient is awake and alert. " * 20
    add_replies(study, folder, "reviewed", twin=["Well.", loop], triplet=["Well.", loop])
    unusable.confirm(db, "Reviewer A", unusable.offer(db).code)
    (card,) = queues.ids(db, queues.Queue(runs=("twin", "triplet")))
    label(db, card, "Reviewer A", "none")


def import_results(study, db, folder):
    rows = [["id", "output", "pred"], ["q1", "Answer: B", "A"], ["q2", "Answer: B", "B"]]
    study.import_responses(write_csv(folder / "both.csv", rows), dataset="reviewed", count="file")
    renaming.rename(db, "both", "read twice")
    study.import_responses(
        write_csv(folder / "both.csv", rows[:2]), dataset="reviewed", replace=True
    )
    marks = write_csv(
        folder / "marks.csv", [["id", "topic", "GPT-4"], [1, "gut", 1], [2, "eye", 0]]
    )
    study.import_responses(marks, dataset="verdicts alone")


def mend_a_file(db, folder):
    file = write_csv(folder / "e.csv", [HEADER, *exam_rows(2)])
    read = partial(exam_import.read_for, db, "retyped", [file], exam_import.ImportOptions())
    first = mending.entries(read())[0]
    mending.Mender(db, "retyped", []).change(first, replace(first.fields, stem="Mended?"))
    exam_import.save(db, "retyped", read())


def sit_the_exam(study, db, folder):
    add_people(db, "scored", "residents", {"Participant A": "DB?", "Partcipant A": "--C"})
    add_people(db, "scored", "attendings", {"Participant B": "10", "Participant C": "A"})
    rows = [["participant", "question", "answer", "confidence"], ["Participant D", "q2", "B", 8]]
    study.import_responses(write_csv(folder / "g.csv", rows), dataset="scored", human="residents")
    roster.merge(db, "P02", "P01")
    roster.remove(db, roster.withdrawal(db, "P04"))
    roster.move(db, "P05", "attendings")


def shape_the_manuscript(db):
    analysis_plans.add(db, analysis_plans.Plan((("twin", "triplet"),)))
    twin, triplet = runs.named(db, "twin"), runs.named(db, "triplet")
    renaming.rename_all(db, {twin: "triplet", triplet: "twin"})
    choice = manuscript_choices.RunChoice
    manuscript_choices.choose(db, {twin.id: choice(1, "Open"), triplet.id: choice(2, "", True)})
    manuscript_choices.fill(db, {"funding": "None."})
    unsaved.put(db, unsaved.FieldKey("", "", "blank\nfunding"), unsaved.UnsavedText("A grant.", ""))
    manuscript_choices.move(db, {"scored: table exam": "neither"})
    manuscript_choices.name_tags(db, "scored", {("block", ""): "Part", ("block", "B"): "Basic"})
    model_facts.enter(db, "earning", {"access": "through its web chat", "dates": "in May 2025"})


def vary_the_questions(study, db, folder):
    study.import_questions(write_csv(folder / "h.csv", [HEADER, *exam_rows(2)]), name="varied")
    rows = [[id, f"Frage {id}?", "Ja", "Nein", "Nie", "Oft", "D"] for id in ("q1", "q2")]
    study.save_variant("varied", "German", version=write_csv(folder / "i.csv", [HEADER, *rows]))
    for name in ("", "German", "none-of-the-others"):
        run = pasted_replies.begin(db, "varied", "Chat", Settings("", "", variant=name), "web", {})
        for question in pasted_replies.as_asked(db, run, {"q1": 1, "q2": 1}).values():
            pasted_replies.paste(db, run, question, "D" if name == "German" else "Colonoscopy")
    variant_checks.decide(db, "varied", "none-of-the-others", ["q2"], False, "Reviewer A")


def mark_open_answers(study, db, folder):
    add_open(study, folder, 2)
    add_replies(study, folder, "open", advice=["Rest, and water.", "Surgery."])
    run = runs.named(db, "advice")
    judged = judging.plan(db, Model("openai", "judge", "http://models.invalid"), [run])
    with BatchServer() as server:
        os.environ["http_proxy"], server.answer = server.url, by_word
        limits = auxiliary_calls.limits(db, judged.model, price=(1, 1))
        judging.judge_replies(db, judged, limits, background.BackgroundTask())
    marks.set_sample(db, marks.Sample(1, 0))
    mark_all(db, "Reviewer A", lambda card, words: "not met", "sample")
    file = write_csv(folder / "j.csv", [["id", "reply"], ["q1", "A colonoscopy."]])
    study.import_responses(file, dataset="varied", variant="open")


def leave_a_batch(study, db, folder):
    """Its address is fixed, and the scripted server is reached as the proxy."""
    study.import_questions(write_csv(folder / "d.csv", [HEADER, *exam_rows(2)]), name="batched")
    with BatchServer() as server:
        os.environ["http_proxy"], server.is_held = server.url, True
        (job,) = runner.start(db, [runner.plan(db, BATCHED)])
        wait_for(lambda: "has answered" in job.activity)
        runner.wind_down(print)
    return server.made[0].requests


def main():
    version = len(schema.MIGRATIONS)
    with tempfile.TemporaryDirectory() as name:
        path = unpacked(f"format-{version - 1}", Path(name))
        with Study(path) as study:
            correct_an_exam(study, open_database(path), Path(name))
            review(study, open_database(path), Path(name))
            share_cards(study, open_database(path), Path(name))
            score_in_points(study, open_database(path), Path(name))
            import_results(study, open_database(path), Path(name))
            mend_a_file(open_database(path), Path(name))
            sit_the_exam(study, open_database(path), Path(name))
            shape_the_manuscript(open_database(path))
            vary_the_questions(study, open_database(path), Path(name))
            mark_open_answers(study, open_database(path), Path(name))
            requests = leave_a_batch(study, open_database(path), Path(name))
            outcomes = study.table("responses")[FIELDS].to_dict("records")
        packed = gzip.compress(path.read_bytes(), mtime=0)
    (STORED / f"format-{version}.duckdb.gz").write_bytes(packed)
    (STORED / f"format-{version}-batch.json").write_text(json.dumps(requests), encoding="utf-8")
    lines = ",\n".join(json.dumps(reply) for reply in outcomes)
    (STORED / f"format-{version}.json").write_text(f"[\n{lines}\n]\n", encoding="utf-8")


if __name__ == "__main__":
    main()
