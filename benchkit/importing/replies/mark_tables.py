"""A table of people's marks, as K-QA's is: a row for each criterion of each reply."""

from collections.abc import Mapping
from typing import NamedTuple

from benchkit.core.criteria import Mark
from benchkit.core.errors import BenchkitError
from benchkit.importing import names
from benchkit.importing.formats import files
from benchkit.importing.table import Problem, Row, SourceTable, as_text, quoted

_NAMES = {
    "question": "id questionid promptid question prompt",
    "run": "run model llm llmx system",
    "text": "reply response answer text output completion",
    "criterion": "criterion claim statement rubric",
    "reviewer": "reviewer rater annotator physician",
    "category": "category categoryx",
    "repeat": "repeat trial",
}
_ROLES = {name: role for role, listed in _NAMES.items() for name in listed.split()}
_WORDS: dict[Mark, str] = {
    "met": "met entailment entailed yes true 1",
    "not met": "notmet unmet neutral no false 0",
    "contradicted": "contradicted contradiction contradicts",
}
_MARKS = {word: mark for mark, words in _WORDS.items() for word in words.split()}
_EVERYDAY_WORDS = {"yes", "no", "true", "false", "1", "0"}
_DERIVED = ("majority", "consensus", "final", "judge", "points", "score", "weight")
_LAYOUT = (
    "A table of marks needs the columns question, run, reply and criterion, and for each reviewer "
    "a column with met, not met or contradicted."
)


class MarkRow(NamedTuple):
    row: Row
    run: str
    text: str
    criterion: str
    category: str
    repeat: int
    marks: Mapping[str, Mark]  # by reviewer


class MarkTable(NamedTuple):
    table: SourceTable
    question_columns: list[str]  # ids first
    rows: list[MarkRow]
    problems: list[Problem]


def read(name: str, data: bytes) -> MarkTable:
    tables = files.read(name, data, frozenset(_ROLES))
    table = next((t for t in tables if "criterion" in map(_role, t.columns)), tables[0])
    by_role: dict[str, list[str]] = {}
    for column in table.columns:
        by_role.setdefault(_role(column), []).append(column)
    marking = [column for column in by_role.get("", ()) if _holds_marks(table, column)]
    lacking = [role for role in ("question", "run", "text", "criterion") if role not in by_role]
    if lacking or not marking:
        what = f"no column for the {lacking[0].replace('text', 'reply')}" if lacking else "no marks"
        raise BenchkitError(
            f"{name} is neither a file that “Save my labels” made, nor a table of marks: it has "
            f"{what}. {_LAYOUT}"
        )
    if "reviewer" in by_role and len(marking) > 1:
        raise BenchkitError(f"{name} has a column of reviewers, and several of marks. Keep one.")
    rows, problems = [], list(table.problems)
    for row in table.rows:
        cells = {role: as_text(row.cells.get(columns[0])) for role, columns in by_role.items()}
        given = {cells.get("reviewer", c): t for c in marking if (t := as_text(row.cells.get(c)))}
        if fault := _fault(row, cells, given):
            problems.append(Problem("bad row", row.place, *fault))
            continue
        own = (cells.get(role, "") for role in ("run", "text", "criterion", "category"))
        marks = {reviewer: _MARKS[names.plain(text)] for reviewer, text in given.items()}
        run, text, criterion, category = own
        rows.append(
            MarkRow(row, run, text, criterion, category, int(cells.get("repeat") or 1), marks)
        )
    questions = sorted(
        by_role["question"], key=lambda column: not names.plain(column).endswith("id")
    )
    return MarkTable(table, questions, rows, problems)


def _role(column: str) -> str:
    return _ROLES.get(names.plain(column), "")


def _holds_marks(table: SourceTable, column: str) -> bool:
    """One that was worked out from the others is no reviewer's."""
    if column in table.unnamed or any(word in names.plain(column) for word in _DERIVED):
        return False
    values = [text for row in table.rows if (text := as_text(row.cells.get(column)))]
    marks = [names.plain(value) for value in values if _is_mark(value)]
    # A reviewer with many slips is still a reviewer, whose slips must be reported.
    return 2 * len(marks) > len(values) or bool(set(marks) - _EVERYDAY_WORDS)


def _is_mark(text: str) -> bool:
    return names.plain(text) in _MARKS and not text.startswith(("-", "−"))


def _fault(row: Row, cells: Mapping[str, str], given: Mapping[str, str]) -> tuple[str, str] | None:
    if row.faults:
        return row.faults[0]
    if empty := [
        role for role in ("run", "text", "criterion", "reviewer") if cells.get(role) == ""
    ]:
        return f"Its {empty[0].replace('text', 'reply')} is empty.", "Fill it in on each row."
    if unknown := [(who, text) for who, text in given.items() if not _is_mark(text)]:
        return (
            f"It has the mark {quoted(unknown[0][1])} of {quoted(unknown[0][0])}.",
            "Enter met, not met or contradicted; or remove that column, if it is no reviewer's.",
        )
    repeat = cells.get("repeat") or "1"
    if not repeat.isdecimal() or not 1 <= int(repeat) <= 1_000_000:
        return f"Its repeat is {quoted(repeat)}.", "Number the repeats from 1."
    return None
