"""The role of each column of a table of results, from its name, its cells and the user's word."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Literal, get_args

from benchkit.core.errors import BenchkitError
from benchkit.importing import names
from benchkit.importing.exams import columns as exam_columns
from benchkit.importing.exams.columns import Roles, having
from benchkit.importing.replies.columns import column_contents, column_names, run_columns
from benchkit.importing.replies.matching import Matcher
from benchkit.importing.table import Problem, SourceTable, as_text

# "key" and "tag" describe the question, and are used where the file brings its questions.
Role = Literal["question", "text", "picked", "correct", "run", "repeat", "key", "tag", "ignore"]
ROLES: tuple[Role, ...] = get_args(Role)
_OTHER_WORDS = {"id": "question", "stem": "question", "reply": "text", "model": "run"}
_LIKE_ID = re.compile(r"(?:[\W_](?i:id|idx|no|num|number)|[a-z]I[Dd])\W*$|^(?i:case|q\W*no\W*)$")
_CONDITION = re.compile(
    "prompt|condition|setting|strategy|method|temperature|language|variant|mode|shot|format|task",
    re.IGNORECASE,
)
_MULTIPLE_CHOICE = re.compile(r"multi(?:ple)?.?choice|with.options|(?<![a-z])mcq?(?![a-z])", re.I)
_SPACED_PART = re.compile(r"(.+?)[ _-]+(raw[ _-]?output|answer|correctness)", re.IGNORECASE)


def role_named(name: str) -> str:
    role = _OTHER_WORDS.get(names.plain(name), names.plain(name))
    if role not in ROLES:
        raise BenchkitError(f"A column cannot be “{name}”. Choose from: {', '.join(ROLES)}.")
    return role


def normalise_review_columns(table: SourceTable) -> None:
    """“GPT4 Raw output” and “GPT4 Answer” are one model's columns, as they are with underscores."""
    parts = {c: match for c in table.columns if (match := _SPACED_PART.fullmatch(c))}
    counts = Counter(match[1] for match in parts.values())
    renamed = {c: f"{m[1]}_{names.plain(m[2])}" for c, m in parts.items() if counts[m[1]] > 1}
    if renamed and len({renamed.get(c, c) for c in table.columns}) == len(table.columns):
        table.columns = [renamed.get(column, column) for column in table.columns]
        for row in table.rows:
            row.cells = {renamed.get(column, column): cell for column, cell in row.cells.items()}


def multiple_choice_form(table: SourceTable) -> list[str]:
    """The columns whose names say that the options were shown."""
    return [column for column in table.columns if _MULTIPLE_CHOICE.search(column)]


def propose(
    table: SourceTable, matcher: Matcher, chosen: Mapping[str, str], only_chosen: bool = False
) -> tuple[Roles, list[Problem]]:
    """The role of each column. `matcher` has no questions where the file is to bring them.

    With `only_chosen`, no column of replies is added to those that were chosen.
    """
    roles = exam_columns.chosen_in(table, chosen)
    if only_chosen:  # named as the review tool does, a model's columns are its parts
        parts = {c: m for c in roles if (m := names.REVIEW_TOOL_COLUMN.fullmatch(c))}
        roles |= {c: run_columns.REVIEW_ROLES[match[2].lower()] for c, match in parts.items()}
    else:
        _assign_run_and_repeat(table, roles)
    if "question" not in roles.values():
        roles |= dict.fromkeys(question_columns(table, roles, matcher), "question")
    problems = [] if only_chosen else run_columns.assign(table, roles, matcher)
    if having(roles, "run") and not only_chosen:
        problems += _assign_condition(table, roles)
    has_exam = any(matcher.by_stem)
    for column in (column for column in table.columns if column not in roles):
        roles[column] = _role_of_the_rest(table, column, has_exam)
    return {column: roles[column] for column in table.columns}, problems


def _assign_run_and_repeat(table: SourceTable, roles: Roles) -> None:
    free = {names.plain(c): c for c in table.columns if c not in roles and table.values(c)}

    def first(candidates: tuple[str, ...]) -> str:
        return next((free[name] for name in candidates if name in free), "")

    def counts(column: str) -> bool:
        return all(repeat_number(cell) is not None for cell in table.values(column))

    run, model = first(column_names.RUN_NAMES), first(column_names.MODEL_NAMES)
    repeat = first(column_names.REPEAT_NAMES[:2])
    if run and not repeat and counts(run) and (model or run_columns.is_wide(table)):
        run, repeat = "", run
    others = (free[name] for name in column_names.REPEAT_NAMES if name in free)
    repeat = repeat or next(filter(counts, others), "")
    for column, role in ((run or model, "run"), (repeat, "repeat")):
        if column and role not in roles.values():
            roles[column] = role


def repeat_number(cell: object) -> int | None:
    """The number in “2”, “2.0” or “trial 2”."""
    pattern = r"(?:(?:run|trial|rep(?:eat)?|attempt)[ _-]?)?(\d{1,6})(?:[.,]0)?"
    match = re.fullmatch(pattern, as_text(cell), re.IGNORECASE)
    return int(match[1]) if match else None


def question_columns(table: SourceTable, roles: Roles, matcher: Matcher) -> list[str]:
    """The column of ids and the column of texts; a file may have either, or both."""
    free = [c for c in table.columns if c not in roles and table.values(c)]
    cells = {column: column_contents.sample(table, column) for column in free}
    known = {c: sum(map(matcher.knows, texts)) / max(len(texts), 1) for c, texts in cells.items()}
    by_rank = sorted(free, key=lambda column: (names.role(column)[1], column))
    ids = [column for column in by_rank if names.role(column)[0] == "id"]
    stems = [column for column in by_rank if names.role(column)[0] == "stem"]
    # "text" and "prompt" hold the question only if no surer column does, or if they show it.
    has_other_text = any(column_names.parse(column).holds in ("text", "picked") for column in free)
    stems = [
        column
        for column in stems
        if names.plain(column) != "text" or known[column] or (has_other_text and not stems[1:])
    ]
    for column in (c for c in free if not names.role(c)[0]):
        # Any column of small numbers would pass for ids, and so shift the replies.
        is_telling = not column_contents.are_bare(cells[column])
        if _LIKE_ID.search(column) and not column_names.parse(column).holds:
            ids.append(column)
        elif is_telling and known[column] > 0.8:
            (stems if cells[column][0] in matcher.by_stem else ids).append(column)
    if not ids and not stems and free and _is_index(table, free[0], matcher):
        ids.append(free[0])
    if not ids and len(stems) > 1 and column_contents.are_bare(cells[stems[0]]):
        ids.append(stems.pop(0))  # “Question” holds its number, and another column its text
    return [max(columns, key=known.__getitem__) for columns in (ids, stems) if columns]


def _is_index(table: SourceTable, column: str, matcher: Matcher) -> bool:
    """Whether a first column numbers the questions. Over a part of an exam, it only counts rows."""
    is_unnamed = column in table.unnamed or names.plain(column) in ("idx", "index", "unnamed0")
    count = len({as_text(cell) for cell in table.values(column)})
    return is_unnamed and count == len(matcher.questions or table.rows)


def _assign_condition(table: SourceTable, roles: Roles) -> list[Problem]:
    """Where a model has several rows for a question, a column such as “prompt” tells them apart."""

    def distinct(*more: str) -> int:
        columns = [c for c, role in roles.items() if role in ("run", "question", "repeat")]
        columns += [*more, *filter(names.is_year, table.columns)]
        return len({tuple(as_text(row.cells.get(c)) for c in columns) for row in table.rows})

    candidates = [c for c in table.columns if c not in roles and _CONDITION.search(c)]
    if not candidates or distinct() == len(table.rows):
        return []
    for column in candidates:
        values = set(map(as_text, table.values(column)))
        are_names = len(values) <= 20 and all(len(value) <= 40 for value in values)
        if are_names and distinct(column) == len(table.rows):
            roles[column] = "run"
            cause = f"A model has several rows for a question, so each “{column}” makes a run."
            fix = "If that is wrong, say what the column holds (--column NAME=ROLE)."
            return [Problem("warning", table.place, cause, fix)]
    return []


def _role_of_the_rest(table: SourceTable, column: str, has_exam: bool) -> str:
    cells = column_contents.sample(table, column)
    if names.is_true_key(column) or names.role(column)[0] == "key":
        return "key" if cells else "ignore"
    return "ignore" if has_exam or not cells or is_about_a_reply(column) else "tag"


def is_about_a_reply(column: str) -> bool:
    """Whether a column that is none of the replies' own must still not become a question's tag."""
    if column.casefold().startswith(names.TAG_PREFIX) or names.role(column)[0]:
        return False
    if names.option_label(column) or names.is_true_key(column) or names.is_distractor(column):
        return False
    is_usual = names.is_usual_tag(column) or re.search("source|date", column, re.IGNORECASE)
    is_named_so = column_names.is_remark(column) or column_names.parse(column).holds
    return names.is_model(column) or bool(is_named_so and not is_usual)
