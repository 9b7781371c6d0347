"""Which of the given tables hold replies, and what each of their columns is."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from benchkit.core.errors import BenchkitError
from benchkit.core.text import counted, some
from benchkit.importing import names
from benchkit.importing.exams import columns as exam_columns
from benchkit.importing.replies import conventions
from benchkit.importing.replies.columns import (
    column_contents,
    column_names,
    reply_columns,
    run_groups,
)
from benchkit.importing.replies.matching import BadRow, IsSetAside, Matcher
from benchkit.importing.replies.responses import ReplyTable
from benchkit.importing.replies.tables import turned
from benchkit.importing.table import Problem, SourceTable, as_text, quoted

_EXPECTED = frozenset({"question", "repeat", *column_names.RUN_COLUMNS, *column_names.TEXT_NAMES})
_EXAMPLES = 3


@dataclass(frozen=True)
class ColumnChoices:
    """What the user says of the columns."""

    roles: Mapping[str, str] = field(default_factory=dict)  # by the column's name
    models: Sequence[str] = ()  # the only columns of replies, where any are given
    without_options: bool = False  # of a file with both forms of a reply, the open one is meant

    @property
    def expected_names(self) -> frozenset[str]:
        """Those by which a header is found."""
        return _EXPECTED | {names.plain(column) for column in (*self.roles, *self.models)}


def with_roles(
    tables: Sequence[SourceTable], matcher: Matcher, choices: ColumnChoices
) -> tuple[list[ReplyTable], list[Problem]]:
    """Each table with its roles. One that holds no replies has no runs."""
    chosen = {column: reply_columns.role_named(role) for column, role in choices.roles.items()}
    chosen = dict.fromkeys(choices.models, "text") | chosen
    for table in tables:
        turned.to_rows(table, matcher)
        reply_columns.normalise_review_columns(table)
    _check_names(tables, chosen)
    read, warnings_of, problems = [], {}, []
    for table in tables:
        other_form = reply_columns.multiple_choice_form(table) if choices.without_options else []
        given = dict.fromkeys(
            set(other_form) - set(exam_columns.chosen_in(table, chosen)), "ignore"
        )
        roles, warnings = reply_columns.propose(
            table, matcher, given | chosen, bool(choices.models)
        )
        own = exam_columns.chosen_in(table, chosen)
        each = ReplyTable(table, roles, run_groups.grouped(roles, own, bool(choices.models)), own)
        # Questions without text may go by their rows.
        if not each.question_columns and (matcher.questions or not each.has_verdicts):
            each.runs = []
        read.append(each)
        warnings_of[id(each)] = warnings
    # Beside files that plainly hold replies, such a file holds details of the exam.
    plain_files = {each.table.file for each in read if each.runs and not each.runs[0].name}
    for each in read:
        if plain_files - {each.table.file} and _is_guessed(each):
            each.runs = []
        if each.runs:
            problems += each.table.problems + warnings_of[id(each)]
            problems += conventions.apply(each, matcher)
    return read, _once(problems, {place for t in tables for place in (t.place, t.file)})


def _is_guessed(each: ReplyTable) -> bool:
    """Whether only their cells speak for its columns being replies."""
    columns = [c for c, role in each.roles.items() if role in run_groups.REPLY_ROLES]
    return not any(
        names.is_model(c) or column_names.parse(c).holds or c in each.chosen for c in columns
    )


def about_the_exam(tables: Sequence[ReplyTable], matcher: Matcher) -> list[ReplyTable]:
    """Beside files of replies, one that names no question holds such things as their totals."""

    def names_a_question(each: ReplyTable) -> bool:
        for row in each.table.rows:
            with suppress(BadRow, IsSetAside):
                return bool(matcher.find(each.table, row, each.question_columns))
        return False

    strays = [each for each in tables if not names_a_question(each)]
    for each in strays if len(strays) < len(tables) else ():
        each.runs = []
    return [each for each in tables if each.runs]


def _check_names(tables: Sequence[SourceTable], chosen: Mapping[str, str]) -> None:
    present = list(dict.fromkeys(column for table in tables for column in table.columns))
    for name in chosen:
        if tables and names.plain(name) not in map(names.plain, present):
            place = tables[0].place if len(tables) == 1 else "Each of the files"
            raise BenchkitError(f"{place} has no column “{name}”. It has: {some(present, 40)}.")


def _once(problems: list[Problem], table_places: set[str]) -> list[Problem]:
    """A warning that holds for many whole tables is given for the first. Each row keeps its own."""
    shared = [p for p in problems if p.level == "warning" and p.place in table_places]
    first = {(p.cause, p.fix): p for p in reversed(shared)}
    repeated = {id(p) for p in shared if first[p.cause, p.fix] is not p}
    return [p for p in problems if id(p) not in repeated]


def not_of_replies(read: Sequence[ReplyTable]) -> list[Problem]:
    tables = [each.table for each in read if not each.runs]
    has_others = len(tables) < len(read)
    fix = (
        "Say which column names the question, and which holds the reply or its verdict "
        "(--column NAME=question, NAME=text or NAME=correct)."
    )
    if has_others and len(tables) > 1:
        cause = (
            f"Left out, as holding no replies to these questions: {counted(len(tables), 'table')}."
        )
        return [Problem("warning", some([table.place for table in tables], 3), cause, fix)]
    return [
        Problem(
            "warning" if has_others else "error",
            table.place,
            f"It is no table of replies to these questions. It has: {some(table.columns, 20)}."
            if table.rows
            else "It has no rows.",
            fix if table.rows else "Choose the file that holds the replies.",
        )
        for table in tables[:3]
    ]


def holds_text(table: SourceTable, column: str) -> bool:
    """Whether a column that names the question has its words, and not its id."""
    cells = column_contents.sample(table, column)
    return sum(len(cell.encode()) for cell in cells) > 20 * len(cells) or any(
        "?" in c for c in cells
    )


def examples(tables: Sequence[ReplyTable]) -> dict[str, tuple[str, list[str]]]:
    """By column: its role, and its first few cells."""
    shown: dict[str, tuple[str, list[str]]] = {}
    for each in [table for table in tables if table.runs] or tables:
        for column, role in each.roles.items():
            cells = [as_text(row.cells.get(column)) for row in each.table.rows[:_EXAMPLES]]
            shown.setdefault(column, (role, cells))
    return shown


def describe(tables: Sequence[ReplyTable]) -> list[str]:
    return [
        f"  {role:<8} ← “{column}”: {', '.join(quoted(cell, 24) for cell in cells)}"
        for column, (role, cells) in examples(tables).items()
    ]
