import pytest

from benchkit import BenchkitError, review
from tests.helpers import HEADER, exam_rows, write_csv


@pytest.fixture
def reply(study, db, server):
    """One reply that the rules cannot read, to a question whose key is A."""
    server.answer = lambda body: "Hard to say."
    study.run("exam", "openai/m", base_url=server.url, limit=1)
    (id,) = review.waiting(db)
    return id


def outcome(study):
    return study.table("responses")["outcome"].item()


@pytest.mark.parametrize(
    ("key", "verdict", "picked", "expected"),
    [
        ("A", "picked", "A", "correct"),
        ("A", "picked", "B", "incorrect"),
        ("A", "picked", "BC", "incorrect"),
        ("A", "picked", "BA", "2op"),
        ("A", "picked", "ABC", "2op"),
        ("A", "outside", "", "eop"),
        ("A", "none", "", "nop"),
        ("A", "unusable", "", "error"),
        ("C", "picked", "C", "correct"),
        ("C, A", "picked", "CA", "correct"),
        ("A, C", "picked", "A", "incorrect"),
        ("A, C", "picked", "ABC", "incorrect"),
    ],
)
def test_the_outcome_follows_the_label_and_the_newest_key(
    study, db, reply, tmp_path, key, verdict, picked, expected
):
    review.label(db, reply, "one", verdict, picked)
    rows = exam_rows()
    rows[0][-1] = key
    study.import_questions(write_csv(tmp_path / "exam.csv", [HEADER, *rows]), name="exam")
    assert outcome(study) == expected
    assert review.waiting(db) == []


def test_who_outranks_whom(study, db, reply):
    steps = [
        ("one", "picked", "B", False, "incorrect"),
        ("One", "picked", "A", False, "correct"),  # the same person's last word
        ("two", "picked", "A", False, "correct"),
        ("two", "none", "", False, "pending"),
        ("three", "outside", "", True, "eop"),
        ("two", "picked", "A", False, "eop"),
        ("three", "unsure", "", True, "correct"),
        ("one", "unsure", "", False, "correct"),
        ("two", "unsure", "", False, "pending"),
    ]
    for number, (who, verdict, picked, adjudicator, expected) in enumerate(steps):
        review.label(db, reply, who, verdict, picked, adjudicator)
        assert outcome(study) == expected
        assert review.waiting(db, disputed=True) == [reply] * (number == 3)
    assert len(db.rows("FROM readings")) == len(steps) + 1


@pytest.mark.parametrize(
    ("who", "verdict", "picked"), [(" ", "none", ""), ("one", "picked", "Z"), ("one", "picked", "")]
)
def test_a_senseless_label_is_refused(study, db, reply, who, verdict, picked):
    with pytest.raises(BenchkitError):
        review.label(db, reply, who, verdict, picked)
    assert outcome(study) == "pending"
