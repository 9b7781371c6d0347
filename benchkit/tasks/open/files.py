"""Tables of open questions: K-QA's, HealthBench's, or a workbook with criteria in rows or lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

from benchkit.core import criteria
from benchkit.core.criteria import Criterion
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Question, transcript
from benchkit.core.text import counted
from benchkit.importing import limits, names
from benchkit.importing.exams import columns, details, pictures
from benchkit.importing.exams.exam import Exam, OwnForm, with_files, with_pictures
from benchkit.importing.exams.sheets import ImportOptions
from benchkit.importing.formats.promptfoo import BadCase
from benchkit.importing.table import ErrorCell, Picture, Problem, Row, SourceTable, as_text, quoted
from benchkit.tasks.open import rows as cells

_NAMES = {
    "id": "promptid caseid",
    "stem": "conversation messages",
    "criteria": "criteria criterion rubric rubrics rubricitem rubricitems checklist markscheme "
    "criteriontext",
    "must have": "musthave",
    "nice to have": "nicetohave",
    "points": "points point weight weights marks score criterionpoints",
    "criterion tags": "criteriontags criteriontag criteriatags axis axes",
    "reference": "reference referenceanswer idealanswer modelanswer goldanswer freeformanswer "
    "expertanswer idealcompletion idealcompletionsdata idealresponse referenceresponse",
    "tags": "exampletags",
    "ignore": "canary sources",
}
_BY_NAME = {name: role for role, listed in _NAMES.items() for name in listed.split()}
_SHARED = ("id", "stem", "context", "image", "hint", "caption", "explanation")
ROLES = list(dict.fromkeys([*_SHARED, *_NAMES, "tag"]))
_USUAL_POINTS = {"criteria": 1, "must have": 1, "nice to have": 0}
_OF_A_CRITERION = (*_USUAL_POINTS, "points", "criterion tags", "ignore")
_OPTIONS_IN_A_STEM = re.compile(r"(?<!\w)[Aa1][.)]\s.*(?<!\w)[Bb2][.)]\s.*(?<!\w)[Cc3][.)]\s", re.S)

Roles = dict[str, str]


def roles_of(table: SourceTable, options: ImportOptions) -> Roles | None:
    """None where the table holds no open questions."""
    chosen = {c: _role_named(r) for c, r in columns.chosen_in(table, options.columns).items()}
    usual = {column: names.role(column) for column in table.columns if column not in chosen}
    roles = {c: _by_name(c) or role or "tag" for c, (role, _) in usual.items()}
    every = {*roles.values(), *chosen.values()}
    has_criteria = not every.isdisjoint(_USUAL_POINTS)
    has_options = any(role.startswith(("option", "distractor")) for role in every)
    if table.typed or has_options or not (has_criteria or "reference" in every):
        return None
    answers = [c for c, role in (roles | chosen).items() if role in ("key", "reference")]
    is_meant = not {"criteria", "reference"}.isdisjoint(chosen.values())
    if not is_meant and any(_are_letters(table, column) for column in answers):
        return None
    if not (is_meant or has_criteria) and ("key" in every or _lists_options(table, roles)):
        return None  # a multiple-choice exam that cites its sources
    is_wide = len(columns.having(roles, "points")) == len(columns.having(roles, "criteria")) > 1
    # Of several columns for one thing, the likeliest.
    for role in (*_SHARED, "reference", *["points"] * (not is_wide)):
        wanted = (role, "key") if role == "reference" else (role,)
        own = [column for column in roles if roles[column] in wanted]
        own.sort(key=lambda c: (roles[c] == "key", names.plain(c) not in _BY_NAME and usual[c][1]))
        taken = role in chosen.values()
        for at, column in enumerate(own):
            roles[column] = role if role == "image" or not (at or taken) else "tag"
    roles = {column: role if role in ROLES else "tag" for column, role in roles.items()}
    roles |= {column: "reference" if role == "key" else role for column, role in chosen.items()}
    return {column: roles[column] for column in table.columns}


def _by_name(column: str) -> str:
    """Criteria and their points may stand side by side, in numbered columns."""
    name = names.plain(column)
    numbered = _BY_NAME.get(re.sub(r"\d+", "", name), "")
    return _BY_NAME.get(name) or (numbered if numbered in ("criteria", "points") else "")


def _role_named(name: str) -> str:
    known = {names.plain(role): role for role in ROLES}
    known |= {"question": "stem", "criterion": "criteria", "answer": "key"}
    return known.get(names.plain(name), name)


def _are_letters(table: SourceTable, column: str) -> bool:
    values = [text for row in table.rows if (text := as_text(row.cells.get(column)))]
    is_key = re.compile(r"\(?[A-Ja-j\d][.)]?(?:\W{0,2}[A-J])*").fullmatch
    return 2 * sum(bool(is_key(value)) for value in values) > len(values)


def _lists_options(table: SourceTable, roles: Roles) -> bool:
    stems = [
        as_text(r.cells.get(c)) for r in table.rows[:50] for c in columns.having(roles, "stem")
    ]
    return 2 * sum(bool(_OPTIONS_IN_A_STEM.search(stem[:5000])) for stem in stems) > len(stems)


def read(
    tables: Sequence[tuple[SourceTable, Path | str]],
    options: ImportOptions,
    library: pictures.ImageLibrary,
) -> Exam | None:
    wanted = set(map(names.plain, options.sheets))
    used = [
        (table, folder, roles)
        for table, folder in tables
        if (names.plain(table.sheet) in wanted if wanted and table.sheet else not table.hidden)
        if (roles := roles_of(table, options))
    ]
    if not used:
        return None
    _check_choices([(table, roles) for table, _, roles in used], options)
    files = list(dict.fromkeys(table.file for table, _ in tables))
    problems = [problem for table, _, _ in used for problem in table.problems]
    problems += [
        Problem("warning", table.place, "This table was left out.", "Import it by itself.")
        for table, _ in tables
        if table.rows and not wanted and not any(table is each for each, _, _ in used)
    ]
    questions: dict[str, Question] = {}
    for table, folder, roles in used:
        if "stem" not in roles.values():
            cause = "It has criteria or reference answers, and no column of questions."
            fix = "Name that “question”, or say which it is (--column NAME=stem)."
            problems.append(Problem("error", table.place, cause, fix))
            continue
        groups, chosen = _groups(table, roles), columns.chosen_in(table, options.columns)
        for column in (c for c in columns.having(roles, "tag") if c not in chosen):
            if varied := next((group for group in groups if _varies(group, column)), None):
                roles[column] = "criterion tags"
                cause = f"“{column}” differs among this question's rows, so it tags the criteria."
                fix = "If it is meant to tag the questions, make the rows alike."
                problems.append(Problem("warning", varied[0].place, cause, fix))
        for group in groups:
            try:
                question = _question(group, roles, problems)
                items = [row.cells.get(c) for row in group for c in columns.having(roles, "image")]
                embedded = [picture for row in group for picture in row.pictures]
                named: list[str | Picture] = [*dict.fromkeys(pictures.names_in(items)), *embedded]
                question = with_pictures(question, named, folder, library, _reject)
                if question.id in questions:
                    raise BadCase(f"Its id {question.id} is used twice.", "Give each its own.")
                questions[question.id] = question
            except BadCase as bad:
                cause, fix, *place = bad.args
                problems.append(Problem("bad row", (*place, group[0].place)[0], cause, fix))
    for id, named_after in pictures.by_file_name(library.unused(), questions).items():
        try:
            if not questions[id].images:
                questions[id] = with_files(questions[id], named_after, library)
        except limits.BadFile as bad:
            problems.append(Problem("error", named_after[0], bad.cause, bad.fix))
    listed = list(questions.values())
    if unused := library.unused():
        cause = f"{counted(len(unused), 'image')} of those given went to no question."
        problems.append(Problem("warning", unused[0], cause, "Name each in a column “image”."))
    if not listed and all(problem.level == "warning" for problem in problems):
        problems.append(
            Problem("error", used[0][0].file, "It has no questions.", "See the template.")
        )
    shown = {column: role for _, _, roles in used for column, role in roles.items()}
    return Exam(files, [], listed, [], library.images, problems, own_roles=shown)


def _reject(cause: str, fix: str) -> None:
    raise BadCase(cause, fix)


def _check_choices(used: Sequence[tuple[SourceTable, Roles]], options: ImportOptions) -> None:
    present = {names.plain(column): column for table, _ in used for column in table.columns}
    if unknown := [name for name in options.columns if names.plain(name) not in present]:
        listed = ", ".join(f"“{column}”" for column in present.values())
        raise BenchkitError(f"There is no column “{unknown[0]}”. There are: {listed}.")
    for _, roles in used:
        if wrong := set(roles.values()) - set(ROLES):
            raise BenchkitError(
                f"A column of open questions cannot be “{min(wrong)}”. Choose from: "
                f"{', '.join(ROLES)}."
            )
    if options.details or options.only_ids:
        raise BenchkitError(
            "Details and lists of ids are for multiple-choice exams. Put the columns and the "
            "questions that you want into the file itself."
        )


def _cell(row: Row, roles: Roles, role: str) -> Any:
    return next((row.cells.get(column, "") for column in columns.having(roles, role)), "")


def _groups(table: SourceTable, roles: Roles) -> list[list[Row]]:
    """The rows of each question: those with its id or its words, and those below with neither."""
    groups: dict[str, list[Row]] = {}
    key = ""
    for row in table.rows:
        id = details.own_id(_cell(row, roles, "id"))
        wording = [as_text(_cell(row, roles, role)) for role in ("stem", "context")]
        earlier = groups.get(key, [row])[0]
        is_same = wording[0] == as_text(_cell(earlier, roles, "stem")) and key.startswith("id ")
        if id or (wording[0] and not is_same):
            key = f"id {id}" if id else repr([*wording, as_text(_cell(row, roles, "image"))])
        groups.setdefault(key, []).append(row)
    return list(groups.values())


def _question(group: list[Row], roles: Roles, problems: list[Problem]) -> Question:
    own = _own_cells(group, roles)
    earlier, stem = cells.conversation_in(_cell(own, roles, "stem"))
    if not stem:
        raise BadCase("It has no question.", "Fill that in.")
    listed, reference = _criteria(group, roles, problems), _cell(own, roles, "reference")
    reference = as_text(
        reference.get("ideal_completion") if isinstance(reference, dict) else reference
    )
    if problem := criteria.problem_with(listed, reference):
        raise BadCase(*problem)
    text = {r: details.paragraphs(_cell(own, roles, r)) for r in ("context", "hint", "caption")}
    if earlier and text["context"]:
        raise BadCase("It has both a conversation and a context.", "Put that into a turn.")
    question = Question(
        "",
        stem,
        {},
        (),
        transcript(earlier) or text["context"],
        hint=text["hint"],
        caption=text["caption"],
        explanation=details.paragraphs(_cell(own, roles, "explanation")),
        tags=_tags(own, roles),
        kind=criteria.KIND,
        checks=criteria.as_checks(listed, reference),
        conversation=earlier,
    )
    images = as_text(_cell(own, roles, "image"))  # which may be all that tells two apart
    id = details.own_id(_cell(own, roles, "id")) or replace(question, images=(images,)).wording
    return replace(question, id=id, display_id=id)


def _own_cells(group: list[Row], roles: Roles) -> Row:
    """What holds for the whole question. Its rows may repeat that, or leave it empty."""
    merged: dict[str, Any] = {}
    for row in group:
        if row.faults:
            raise BadCase(*row.faults[0], row.place)
        for column, cell in row.cells.items():
            if isinstance(cell, ErrorCell) and roles[column] != "ignore":
                cause = f"The spreadsheet has turned its “{column}” into {quoted(cell)}."
                raise BadCase(cause, "Format the column as Text, and type it again.", row.place)
            if not as_text(cell) or roles[column] in (*_OF_A_CRITERION, "image"):
                continue
            is_other = merged.setdefault(column, cell) != cell
            if is_other and (roles[column] != "tag" or _varies(group, column)):
                cause = f"Its “{column}” is not that of the same question in {group[0].place}."
                raise BadCase(
                    cause, "Make them alike, or give each question its own id.", row.place
                )
    images = {c: group[0].cells.get(c, "") for c in columns.having(roles, "image")}
    return Row("", merged | images)


def _varies(group: list[Row], column: str) -> bool:
    return len({names.plain(as_text(row.cells.get(column))) for row in group} - {""}) > 1


def _criteria(group: list[Row], roles: Roles, problems: list[Problem]) -> list[Criterion]:
    listed, tag_columns = [], columns.having(roles, "criterion tags")
    of_criteria = [column for column, role in roles.items() if role in _USUAL_POINTS]
    of_points = columns.having(roles, "points")
    if of_points[1:] and len(of_points) != len(of_criteria):
        raise BadCase("It has several columns of points.", "Keep one, or one for each criterion.")
    points_by = dict(zip(of_criteria, cycle(of_points)))
    has_points = any(as_text(row.cells.get(column)) for row in group for column in of_points)
    for row in group:
        tags = tuple(v for c in tag_columns for v in details.tag_values(row.cells.get(c, "")))
        for column in of_criteria:
            role, points = roles[column], row.cells.get(points_by.get(column, ""), "")
            own_tags, cell = (
                (tags if role == "criteria" else (role, *tags)),
                row.cells.get(column, ""),
            )
            try:
                if not as_text(cell) and of_criteria[1:] and not of_points[1:]:
                    continue  # the row's points are those of another column
                if as_text(cell) and has_points and not as_text(points):
                    raise BadCase("It has no points, and other criteria have.", "Fill them in.")
                own, empty = cells.criteria_in(
                    cell, points, own_tags, _USUAL_POINTS[role], len(group) > 1
                )
            except BadCase as bad:
                raise BadCase(*bad.args, row.place) from None
            listed += own
            if empty:
                cause = f"Left out of “{column}”: {counted(empty, 'empty statement')}."
                problems.append(Problem("warning", row.place, cause, ""))
    if twice := [text for text, n in Counter(each.text for each in listed).items() if n > 1]:
        cause = f"It has the criterion {quoted(twice[0])} twice."
        problems.append(
            Problem("warning", group[0].place, cause, "Both count, unless you delete one.")
        )
    return listed


def _tags(own: Row, roles: Roles) -> dict[str, str | list[str]]:
    tags: dict[str, list[str]] = {}
    for column, cell in own.cells.items():
        for value in details.tag_values(cell) if roles[column] in ("tag", "tags") else ():
            name, colon, rest = value.partition(":")  # as in theme:hedging
            is_named = roles[column] == "tags" and colon and name and rest
            own_name = name if is_named else column.removeprefix(names.TAG_PREFIX)
            tags.setdefault(own_name, []).append(rest if is_named else value)
    return {name: values if values[1:] else values[0] for name, values in tags.items()}


FORM = OwnForm(frozenset([*_BY_NAME, "criterion1", "points1"]), read)
