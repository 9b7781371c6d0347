"""A dataset as the template workbook, which imports back unchanged."""

import json
from pathlib import PurePath
from string import ascii_uppercase as LETTERS
from typing import Any

import pandas as pd

from benchkit.analysis import writers
from benchkit.core import key_text
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Question
from benchkit.importing import names
from benchkit.importing.exams import details, pictures, points
from benchkit.store import Database
from benchkit.store.exam import exams
from benchkit.tasks import kinds
from benchkit.tasks.open import template as open_template

_EXAMPLES = [
    Question(
        "1",
        "Which organ makes bile?",
        {"A": "Pancreas", "B": "Liver", "C": "Spleen", "D": "Gallbladder", "E": "Stomach"},
        ("B",),
        explanation="Replace both example rows with your own questions.",
        tags={"year": "2025", "topic": "Liver"},
    ),
    Question(
        "2",
        "Which of these are parts of the small bowel?",
        {"A": "Ileum", "B": "Cecum", "C": "Jejunum"},
        ("A", "C"),
        tags={"year": "2025", "topic": ["Small bowel", "Anatomy"]},
    ),
]


def blank(is_open: bool = False) -> bytes:
    return _open_workbook(open_template.EXAMPLES, {}) if is_open else _workbook(_EXAMPLES, {})


def files(db: Database, dataset: str) -> dict[str, bytes]:
    """exam.xlsx, and the images that it names."""
    questions = exams.questions(db, dataset)
    is_open = kinds.of_dataset(db, dataset).has_criteria
    if not questions[0].options and not is_open:
        raise BenchkitError(
            f"The template is for multiple choice and open questions. To list “{dataset}”, use: "
            "benchkit questions"
        )
    images = exams.images(db, dict.fromkeys(sha for q in questions for sha in q.images))
    paths = {i.sha256: pictures.template_name(i.sha256) + _suffix(i.name) for i in images}
    workbook = (_open_workbook if is_open else _workbook)(questions, paths)
    return {"exam.xlsx": workbook} | {paths[i.sha256]: i.data for i in images}


def _suffix(name: str) -> str:
    suffix = PurePath(name).suffix.lower()
    return (
        suffix if suffix in (".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp", ".gif") else ".png"
    )


def _workbook(questions: list[Question], paths: dict[str, str]) -> bytes:
    letters = LETTERS[: LETTERS.index(max(max(q.options) for q in questions)) + 1]
    points_tag, rows = next(filter(None, map(points.tag_of, questions)), ""), []
    for q in questions:
        row: dict[str, Any] = {"id": q.display_id or q.id, "context": q.context, "question": q.stem}
        row |= {letter: q.options.get(letter, "") for letter in letters}
        row |= {
            "key letter": key_text.write(q.full_key, ", "),
            "image": "\n".join(paths[sha] for sha in q.images),
            "caption": q.caption,
            "hint": q.hint,
            "explanation": q.explanation,
            "examinees correct": ""
            if q.human_correct is None
            else f"{q.human_correct:.12f}".rstrip("0").rstrip("."),
        }
        # The column of points gives their tag too.
        row |= {
            name if name == points_tag else names.TAG_PREFIX + name: _tag_cell(value)
            for name, value in q.tags.items()
        }
        if points_tag and q.points is not None and not row.get(points_tag):
            row[points_tag] = f"{q.points:g}"
        rows.append(row)
    return _written(rows)


def _open_workbook(questions: list[Question], paths: dict[str, str]) -> bytes:
    return _written(open_template.rows(questions, paths, _tag_cell))


def _written(rows: list[dict[str, Any]]) -> bytes:
    for row in rows:
        if too_long := [
            c for c, v in row.items() if len(v.encode("utf-16-le")) > 2 * writers.CELL_LIMIT
        ]:
            raise BenchkitError(
                f"Question {row['id']}: its {too_long[0]} is too long for a cell in Excel. "
                "Save the questions as JSON instead, with: benchkit questions"
            )
    return writers.to_xlsx({"questions": pd.DataFrame(rows)}, for_typing=True)


def _tag_cell(value: str | list[str]) -> str:
    values = value if isinstance(value, list) else [value]
    joined = "; ".join(values)
    return (
        joined if details.tag_values(joined) == values else json.dumps(values, ensure_ascii=False)
    )
