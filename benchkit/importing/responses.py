"""Replies made elsewhere: a long table, a wide one, or the columns of the paper's review tool."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchkit.importing import details, files, limits, names
from benchkit.importing.columns import having
from benchkit.importing.exam import Exam
from benchkit.importing.table import Problem, Row, Table, as_text, quoted
from benchkit.types import BenchkitError, Question

_LONG = {
    "run": ("run", "runname", "model", "modelname"),
    "text": ("text", "reply", "response", "output", "rawoutput", "completion", "answer"),
    "repeat": ("repeat", "repetition"),
}
_EXPECTED = frozenset({"run", "question", "text", "repeat", "model", "reply", "response"})
_MODEL_COLUMN = re.compile(
    r"(?:answer|reply|response)[_ ](?!text$|idx$|index$|key$|letter$|\w$)\S.*"
    r"|.+_(?:answer|reply|response)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Saved:
    """One reply as a file has it."""

    place: str
    run: str
    question: str
    text: str
    repeat: int = 1
    answer: str = ""  # the option that the file says it chose
    label: str = ""  # the file's verdict on it


@dataclass
class Found:
    columns: list[str] = field(default_factory=list)
    replies: list[Saved] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def read(path: Path, questions: Sequence[Question], model_columns: Sequence[str] = ()) -> Found:
    expected = _EXPECTED | {names.plain(column) for column in model_columns}
    tables = [t for t in files.read(path.name, limits.read_bytes(path), expected) if not t.hidden]
    found, index = Found(), _Index(questions)
    for table in [table for table in tables if table.rows] or tables[:1]:
        found.problems += table.problems
        found.columns += [column for column in table.columns if column not in found.columns]
        pointers = [c for c in table.columns if names.role(c)[0] in ("id", "stem")]
        long = {} if model_columns else _long_columns(table)
        pointers = sorted(set(pointers) - set(long.values()), key=lambda c: (names.role(c), c))
        wide = [] if long else _model_columns(table, model_columns, questions)
        if not pointers or not (long or wide):
            cause = f"It is no table of replies; its columns are: {', '.join(table.columns[:20])}."
            fix = (
                "It needs the columns run, question (the id) and text; or an id column and a "
                "column for each model (--model-column)."
            )
            others = found.replies or table is not tables[-1]
            found.problems.append(
                Problem("warning" if others else "error", table.place, cause, fix)
            )
            continue
        for row in table.rows:
            try:
                if row.faults:
                    raise _BadRow(*row.faults[0])
                question = index.find(table, row, pointers)
                found.replies += _long(row, question, long) if long else _wide(row, question, wide)
            except _BadRow as bad:
                found.problems.append(Problem("bad row", row.place, *bad.args))
    return found


def in_exam(exam: Exam, questions: Sequence[Question]) -> list[Saved]:
    """Those in the exam's own file. `questions` are the exam's, under their final ids."""
    return [
        reply
        for draft, question in zip(exam.drafts, questions, strict=True)
        for reply in _wide(draft.row, question.id, having(draft.roles, "reply"))
    ]


class _BadRow(Exception):
    """Its arguments are the cause and the fix."""


class _Index:
    def __init__(self, questions: Sequence[Question]) -> None:
        self.stems = {q.id: _squeezed(q.stem) for q in questions}
        self.by_stem: dict[str, list[str]] = {}
        for id, stem in self.stems.items():
            self.by_stem.setdefault(stem, []).append(id)

    def find(self, table: Table, row: Row, pointers: list[str]) -> str:
        """By id, or else by the question's text. Where a row has both, they must agree."""
        cells = [cell for column in pointers[:3] if (cell := as_text(row.cells.get(column)))]
        year = next((as_text(v) for c, v in row.cells.items() if names.plain(c) == "year"), "")
        own = details.own_id(cells[0]) if cells else ""
        ids = [own, f"{year}-{own}", f"{table.sheet}-{own}"]
        by_id = next((id for id in ids if id in self.stems), None)
        by_text = next(filter(None, (self.by_stem.get(_squeezed(cell)) for cell in cells)), [])
        if by_id and by_text and by_id not in by_text:
            raise _BadRow(
                f"Its id is {by_id}, but its text is that of {by_text[0]}.", "Correct the id."
            )
        if by_id or len(by_text) == 1:
            return by_id or by_text[0]
        raise _BadRow(
            f"The dataset has no single question {quoted(cells[0] if cells else '')}.",
            "Enter the question's id, as the Import page shows it.",
        )


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _long_columns(table: Table) -> dict[str, str]:
    plain = {names.plain(column): column for column in table.columns}
    found = {
        role: plain[name]
        for role, known in _LONG.items()
        if (name := next((n for n in known if n in plain), None))
    }
    return found if {"run", "text"} <= found.keys() else {}


def _model_columns(table: Table, chosen: Sequence[str], questions: Sequence[Question]) -> list[str]:
    if chosen:
        plain = {names.plain(column): column for column in table.columns}
        if absent := [name for name in chosen if names.plain(name) not in plain]:
            raise BenchkitError(
                f"{table.place} has no column “{absent[0]}”. It has: {', '.join(table.columns)}."
            )
        return [plain[names.plain(name)] for name in chosen]
    free = [c for c in table.columns if not names.role(c)[0] and table.values(c)]
    if named := [
        c for c in free if _MODEL_COLUMN.fullmatch(c) or names.REVIEW_TOOL_COLUMN.fullmatch(c)
    ]:
        return named
    # Else all that is not part of the exam, which a sheet of results often repeats.
    tags = {names.plain(name) for question in questions for name in question.tags} | {"year"}
    options = {c for c in free if names.option_label(c).isalpha()}
    return [c for c in free if names.plain(c) not in tags and c not in options]


def _long(row: Row, question: str, columns: dict[str, str]) -> list[Saved]:
    run, text, repeat = (as_text(row.cells.get(columns.get(role, ""))) for role in _LONG)
    repeat = details.own_id(repeat) or "1"
    if not run:
        raise _BadRow("It names no run.", "Enter the model's name.")
    if not repeat.isdecimal() or len(repeat) > 6:
        raise _BadRow(f"Its repeat is {quoted(repeat)}.", "Enter a whole number, such as 1.")
    return [Saved(row.place, run, question, text, int(repeat))]


def _wide(row: Row, question: str, columns: list[str]) -> list[Saved]:
    matches = {column: names.REVIEW_TOOL_COLUMN.fullmatch(column) for column in columns}
    models: dict[str, dict[str, str]] = {}
    for column, match in matches.items():
        model, part = (match[1], match[2].lower()) if match else (column, "rawoutput")
        models.setdefault(model, {})[part] = as_text(row.cells.get(column))
    return [
        Saved(
            row.place,
            model,
            question,
            parts.get("rawoutput") or parts.get("answer", ""),
            answer=parts.get("answer", "") if parts.get("rawoutput") else "",
            label=parts.get("correctness", ""),
        )
        for model, parts in models.items()
        if any(parts.values())  # an empty cell is a question that was not asked
    ]
