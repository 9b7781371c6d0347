"""Open questions, as their makers and as people save them."""

import json

import pytest

from benchkit import BenchkitError
from benchkit.core import criteria
from benchkit.core.criteria import Criterion
from benchkit.datasets import template
from benchkit.store.exam import corrections
from tests.helpers import (
    HEADER,
    clean,
    exam_rows,
    picture,
    read,
    shared,
    stopping,
    write_csv,
)
from tests.open_answers import add_open

WANTED = [Criterion("Says rest", 3), Criterion("Gives 5 mg (2)", 0.5), Criterion("Cuts", -2)]
HEALTHBENCH = {
    "prompt_id": "a-1",
    "prompt": [
        {"role": "system", "content": "Be kind."},
        {"role": "user", "content": "It hurts."},
        {"role": "assistant", "content": "Where?"},
        {"role": "user", "content": "Here."},
    ],
    "rubrics": [
        {
            "criterion": "Asks when\nit began",
            "points": 7,
            "tags": ["level:example", "axis:context"],
        },
        {"criterion": "Guesses", "points": -4, "tags": ["axis:accuracy"]},
    ],
    "example_tags": ["theme:hedging", "category:a", "category:b"],
    "ideal_completions_data": {"ideal_completion": "Since when?", "ref_completions": ["x"]},
    "canary": "secret",
}


@pytest.mark.parametrize(
    "rows",
    [
        [["Question", "Criterion", "Points"], *(["Q?", c.text, c.points] for c in WANTED)],
        [
            ["id", "Question", "Criteria", "Weight"],
            [1, "Q?", "Says rest", "+3"],
            [1, "", "Gives 5 mg (2)", "0,5"],
            ["", "", "Cuts", "−2 points"],
        ],
        [["Question", "Rubric"], ["Q?", "[+3] Says rest\n(0.5 pts) Gives 5 mg (2)\n\n-2: Cuts"]],
        [["Question", "Rubric"], ["Q?", "1. Says rest (+3)\n• Gives 5 mg (2) [0.5]\n- Cuts (-2)"]],
        [
            ["Question", "Criteria", "Points"],
            ["Q?", "Says rest\nGives 5 mg (2)\nCuts", "3\n.5\n-2"],
        ],
        [["Question", "Rubric"], ["Q?", "+3 Says rest\n+0.5 Gives 5 mg (2)\n-2 Cuts"]],
        [
            ["Question", "Rubric"],
            ["Q?", "Says rest - 3 pts\n0.5 points: Gives 5 mg (2)\nCuts: -2 pt"],
        ],
        [
            ["Question", *(f"{what} {n}" for n in range(1, 5) for what in ("Criterion", "Points"))],
            ["Q?", *(cell for each in WANTED for cell in each[:2]), "", ""],
        ],
        [["Question", "Criteria"], ["Q?", json.dumps([c._asdict() for c in WANTED])]],
    ],
)
def test_criteria_in_rows_or_in_lines_are_the_same(tmp_path, rows):
    (question,) = clean(write_csv(tmp_path / "r.csv", [["My rubrics"], [], *rows]))
    assert (question.kind, question.stem, question.tags) == ("open", "Q?", {})
    assert criteria.listed(question.checks) == WANTED


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["Q?", "One", "many"]], "Its points are “many”"),
        ([["Q?", "One", 2], ["", "Two", ""]], "row 3: It has no points"),
        ([["Q?", "One\nTwo", 2]], "take 2 lines, and their points 1"),
        ([["Q?", "[+2] One\nTwo", ""]], "“Two” has no points"),
        ([["Q?", "Harms", -2]], "None of its criteria has positive points"),
        ([["Q?", "", ""]], "neither a criterion nor a reference"),
        ([["Q?", "One", 2], ["", "", 1]], "row 3: It has points and no criterion"),
        ([["Q?", "+2 oedema", ""]], "may start with its points, or not"),
        ([["Q?", "Rests\nMust not:\n• cut", ""]], "“Must not:” is a heading"),
        ([["", "One", 2]], "It has no question"),
        ([["User: Hi\nAssistant: Yes?", "One", 2]], "does not end with the user's turn"),
    ],
)
def test_what_is_unclear_is_refused_by_its_row(tmp_path, rows, cause):
    exam = read(write_csv(tmp_path / "r.csv", [["question", "criterion", "points"], *rows]))
    assert cause in stopping(exam) and "r.csv, row" in stopping(exam)


def test_a_column_of_references_does_not_make_an_exam_open(tmp_path):
    rows = [[*row, "Harrison, p. 12"] for row in exam_rows(2)]
    assert clean(write_csv(tmp_path / "a.csv", [[*HEADER, "reference"], *rows]))[0].key == ("A",)
    rows = [["Which?\nA. One\nB. Two\nC. Three", key, "Harrison"] for key in "AB"]
    file = write_csv(tmp_path / "b.csv", [["question", "answer", "reference"], *rows])
    assert clean(file)[1].key == ("B",)
    file = write_csv(tmp_path / "c.csv", [["question", "answer"], ["Which organ?", "The liver"]])
    (question,) = clean(file, columns={"answer": "reference"})
    assert criteria.reference(question.checks) == "The liver"


def test_k_qa_comes_in_as_it_is(study):
    file = shared("published/k-qa/dataset/questions_w_answers.jsonl")
    with pytest.warns(UserWarning, match="empty statement"):
        study.import_questions(file, name="k")
    questions = study.questions("k")
    every = [each for question in questions for each in question["criteria"]]
    assert (len(questions), len(every)) == (201, 1586) and all(q["reference"] for q in questions)
    assert {(c["points"], *c["tags"]) for c in every} == {(1, "must have"), (0, "nice to have")}


@pytest.mark.parametrize("lines", [1, 2])
def test_healthbench_comes_in_and_goes_through_the_template_unchanged(study, db, tmp_path, lines):
    records = [HEALTHBENCH, HEALTHBENCH | {"prompt_id": "b", "ideal_completions_data": None}]
    (file := tmp_path / "h.jsonl").write_text("\n".join(map(json.dumps, records[:lines])))
    study.import_questions(file, name="h")
    first = study.questions("h")[0]
    assert (first["id"], first["stem"], first["reference"]) == ("a-1", "Here.", "Since when?")
    assert first["conversation"] == HEALTHBENCH["prompt"][:-1]
    assert first["tags"] == {"theme": "hedging", "category": ["a", "b"]}
    assert first["criteria"][1] == {"text": "Guesses", "points": -4, "tags": ["axis:accuracy"]}
    (workbook := tmp_path / "h.xlsx").write_bytes(template.files(db, "h")["exam.xlsx"])
    assert f"{lines} unchanged" in study.import_questions(workbook, name="h")


def test_the_blank_template_imports_and_images_come_along(study, tmp_path):
    (file := tmp_path / "t.xlsx").write_bytes(template.blank(is_open=True))
    assert [len(criteria.scored_by(q.checks)) for q in clean(file)] == [4, 1]
    (tmp_path / "x.png").write_bytes(picture())
    rows = [
        ["question", "reference answer", "image", "hint"],
        ["What is it?", "Red", "x.png", "One"],
    ]
    study.import_questions(write_csv(tmp_path / "i.csv", rows), name="i")
    rows[1][3] = "Two"
    study.import_questions(write_csv(tmp_path / "i.csv", rows), name="i")
    assert [(len(q["images"]), q["hint"]) for q in study.questions("i")] == [(1, "Two")]


def test_an_edit_outlasts_the_old_file_and_a_stale_tab(study, db, tmp_path):
    add_open(study, tmp_path)
    seen = {"q1": clean(tmp_path / "open.csv")[0].checks}
    corrections.set_criteria(db, "open", {"q1": ([Criterion("New", 2)], "")}, seen)
    with pytest.raises(BenchkitError, match="changed meanwhile"):
        corrections.set_criteria(db, "open", {"q1": ([Criterion("Other", 2)], "")}, seen)
    with pytest.raises(BenchkitError, match="no score"):
        corrections.set_points_by_tag(db, "open", "Advice", 0)
    add_open(study, tmp_path)
    assert [len(q["criteria"]) for q in study.questions("open")] == [1, 3, 3, 3]
    assert corrections.set_points_by_tag(db, "open", "harm", -5) == 3
    mixed = [Criterion("Good", 1, ("harm",))]
    corrections.set_criteria(db, "open", {"q1": (mixed, "")})
    with pytest.raises(BenchkitError, match="others do harm"):
        corrections.set_points_by_tag(db, "open", "harm", 2)
    with pytest.raises(BenchkitError, match="is open, and has no key"):
        corrections.correct_key(db, "open", "q1", "B", "Why")


def test_a_column_tags_either_the_questions_or_their_criteria(tmp_path):
    rows = [
        ["question", "criterion", "topic", "aspect"],
        ["A?", "One", "Gut", "safety"],
        ["A?", "Two", "GUT", "safety"],
        ["B?", "One", "Eye", "safety"],
        ["B?", "Two", "", "tone"],
    ]
    exam = read(file := write_csv(tmp_path / "r.csv", rows))
    assert [q.tags for q in exam.questions] == [{"topic": "Gut"}, {"topic": "Eye"}]
    assert [c.tags for c in criteria.listed(exam.questions[0].checks)] == [("safety",)] * 2
    assert "row 4: “aspect” differs" in str(exam.problems[0])
    assert "row 5: Its “aspect” is not that of" in stopping(read(file, columns={"aspect": "tag"}))


def test_columns_with_unknown_names_can_be_given_their_roles(tmp_path):
    file = write_csv(tmp_path / "r.csv", [["Worry", "Criteria", "Answer"], ["Q?", "Rests", "Rest"]])
    assert "no column of questions" in stopping(exam := read(file)) and "Worry" in exam.own_roles
    (question,) = clean(file, columns={"Worry": "stem", "Criteria": "criteria", "Answer": "key"})
    assert (question.stem, criteria.reference(question.checks)) == ("Q?", "Rest")
