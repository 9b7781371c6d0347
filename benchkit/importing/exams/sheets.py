"""Which tables of the given files make up the exam, and the drafts that each holds."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchkit.core.errors import BenchkitError
from benchkit.importing import limits, names
from benchkit.importing.exams import (
    cases,
    columns,
    details,
    drafts,
    key_columns,
    pictures,
    printed_keys,
    rival_keys,
    with_replies,
)
from benchkit.importing.exams import mends as mending
from benchkit.importing.exams.drafts import Draft
from benchkit.importing.exams.keys import KeyForm
from benchkit.importing.exams.mends import Mend
from benchkit.importing.formats import decoding, files
from benchkit.importing.formats.pdf import reader as pdf_reader
from benchkit.importing.table import Marking, Picture, Problem, SourceTable, as_text


@dataclass(frozen=True)
class ImportOptions:
    """What the user says where a file does not speak for itself."""

    columns: Mapping[str, str] = field(default_factory=dict)  # a column's name → its role
    sheets: Sequence[str] = ()
    key_form: KeyForm | None = None
    images: Sequence[Path] = ()  # folders, zips or single images
    fetch_images: bool = False
    only_ids: Path | None = None
    encoding: str | None = None
    details: Sequence[Path] = ()  # tables with further columns, which are joined by id
    key_from: Marking | None = None
    mends: Mapping[str, Mend] = field(default_factory=dict)  # the study's, by their origin
    case_forms: cases.Forms = field(default_factory=dict)  # not the user's: the kinds of task


@dataclass
class Sheet:
    table: SourceTable
    roles: columns.Roles
    folder: Path | str  # where the paths in its cells start from
    drafts: list[Draft] = field(default_factory=list)
    used: bool = False
    has_proposed_replies: bool = False  # which are then no reason to refuse the exam
    originals: dict[str, Draft] = field(default_factory=dict)  # before any mend, by their origin
    mends: dict[str, Mend] = field(default_factory=dict)  # those that were applied
    pictures: dict[str, Picture] = field(default_factory=dict)  # all that lie in it


def tables_of(
    paths: Sequence[Path],
    options: ImportOptions,
    library: pictures.ImageLibrary,
    more_names: frozenset[str] = frozenset(),
) -> Iterator[tuple[SourceTable, Path | str]]:
    expected = frozenset(map(names.plain, options.columns))
    expected |= cases.column_names(options.case_forms) | more_names
    tables = list(_tables(paths, expected, options.encoding, library))
    if any(table.typed and table.rows for table, _ in tables) and len(tables) > 1:
        for table, _ in tables:
            if entries := printed_keys.in_table(table):
                table.key_entries, table.rows = entries, []
    kept = printed_keys.apply([table for table, _ in tables], options.key_from)
    return ((table, folder) for table, folder in tables if any(table is each for each in kept))


def read_sheets(
    tables: Sequence[tuple[SourceTable, Path | str]], options: ImportOptions
) -> tuple[list[Sheet], list[Problem]]:
    chosen = _chosen_roles(options.columns)
    sheets = []
    for table, folder in tables:
        roles, problems = columns.recognise(table, chosen)
        proposal = with_replies.propose(table, roles, columns.chosen_in(table, chosen))
        table.problems += problems + proposal
        sheets.append(Sheet(table, roles, folder, has_proposed_replies=bool(proposal)))
    with_replies.merge_repeated_rows([(sheet.table, sheet.roles) for sheet in sheets])
    _check_names(sheets, options)
    _join_key_sheet(sheets)
    problems = [problem for sheet in sheets for problem in _read_sheet(sheet, sheets, options)]
    seen: Counter[str] = Counter()
    return sheets, problems + [p for sheet in sheets for p in _mend(sheet, options.mends, seen)]


def _mend(sheet: Sheet, stored: Mapping[str, Mend], seen: Counter[str]) -> list[Problem]:
    table = sheet.table
    sheet.originals = mending.by_origin(sheet.drafts, seen)
    sheet.mends = {origin: stored[origin] for origin in sheet.originals if origin in stored}
    embedded = [*(p for draft in sheet.drafts for p in draft.row.pictures), *table.loose_pictures]
    sheet.pictures = {mending.name_of(picture): picture for picture in embedded}
    if not sheet.mends:
        return []
    sheet.drafts = mending.apply(sheet.originals, sheet.mends, sheet.pictures)
    return mending.notes(table.place, sheet.originals, sheet.mends)


def _join_key_sheet(sheets: list[Sheet]) -> None:
    """Join a table of only numbers and keys to the one table of questions."""
    question_sheets = [
        s
        for s in sheets
        if {"stem", "id"} <= set(s.roles.values()) and "key" not in s.roles.values()
    ]
    key_sheets = [s for s in sheets if "key" in s.roles.values() and len(s.roles) == 2]
    if len(question_sheets) != 1 or len(key_sheets) != 1:
        return
    exam, key = question_sheets[0], key_sheets[0]
    column = columns.having(key.roles, "key")[0]
    (number,) = (c for c in key.roles if c != column)
    keys: dict[str, set[str]] = {}
    for row in key.table.rows:
        keys.setdefault(details.own_id(row.cells.get(number)), set()).add(
            as_text(row.cells.get(column))
        )
    ids = [details.own_id(Draft(row, exam.roles).cell("id")) for row in exam.table.rows]
    id_counts = Counter(ids)
    for row, id in zip(exam.table.rows, ids, strict=True):
        own_keys = keys.get(id, set()) if id else set()
        if len(own_keys) > 1 or (own_keys and id_counts[id] > 1):
            row.faults.append(
                (f"The number {id} does not point to one key.", "Number each question once.")
            )
        row.cells[column] = min(own_keys, default="")
    exam.table.columns.append(column)
    exam.roles[column] = "key"
    sheets.remove(key)


def _chosen_roles(given: Mapping[str, str]) -> dict[str, str]:
    return {column: _role_named(role) for column, role in given.items()}


def _role_named(name: str) -> str:
    # Without its space, "option S" would be "options".
    if option := re.fullmatch(r"(?:option[ _-]+)?([a-z])", name.strip(), re.IGNORECASE | re.ASCII):
        return f"option {option[1].upper()}"
    known = {names.plain(role): role for role in names.ROLES if role != "option S"}
    known |= {"question": "stem", "answer": "key"}
    if names.plain(name) not in known:
        listed = ", ".join(r for r in names.ROLES if r not in names.OPTION_ROLES)
        raise BenchkitError(f"A column cannot be “{name}”. Choose from: {listed}, A to Z.")
    return known[names.plain(name)]


def _tables(
    paths: Sequence[Path],
    expected: frozenset[str],
    encoding: str | None,
    library: pictures.ImageLibrary,
) -> Iterator[tuple[SourceTable, Path | str]]:
    for path in paths:
        if path.suffix.lower() != ".zip":
            tables = _read_file(
                path.name, limits.read_bytes(path), expected, encoding, len(paths) > 1
            )
            yield from ((table, path.parent) for table in tables)
            continue
        for name, load in sorted(library.add_zip(path).items()):
            is_exam = name.lower().rpartition(".")[2] in files.SUFFIXES
            if is_exam and not re.search(r"readme|licen[cs]e", name, re.IGNORECASE):
                folder = posixpath.join(path.name, posixpath.dirname(name))
                yield from (
                    (table, folder) for table in _read_file(name, load(), expected, encoding)
                )


def _read_file(
    name: str, data: bytes, expected: frozenset[str], encoding: str | None, may_be_key: bool = False
) -> list[SourceTable]:
    if b"%PDF-" in data[:1024] and not data.startswith(b"PK"):
        return [pdf_reader.read(name, data)]
    is_small_text = name.lower().endswith((".txt", ".json")) and len(data) < limits.MB
    text = decoding.decode(name, data, encoding)[0] if may_be_key and is_small_text else ""
    if entries := printed_keys.in_text(text):
        return [SourceTable(name, "", [], [], key_entries=entries)]
    return files.read(name, data, expected, encoding)


def _check_names(sheets: list[Sheet], options: ImportOptions) -> None:
    for kind, wanted, present in (
        ("column", options.columns, [c for sheet in sheets for c in sheet.table.columns]),
        ("sheet", options.sheets, [sheet.table.sheet for sheet in sheets if sheet.table.sheet]),
    ):
        for name in wanted:
            if names.plain(name) not in map(names.plain, present):
                listed = ", ".join(f"“{other}”" for other in dict.fromkeys(present)) or "none"
                raise BenchkitError(f"There is no {kind} “{name}”. There are: {listed}.")


def _read_sheet(sheet: Sheet, sheets: list[Sheet], options: ImportOptions) -> list[Problem]:
    table = sheet.table
    asked_for = names.plain(table.sheet) in map(names.plain, options.sheets)
    siblings = [s for s in sheets if s.table.file == table.file and s is not sheet]

    def left_out(why: str) -> list[Problem]:
        return [
            Problem(
                "warning", table.place, f"Left out: {why}.", "To import it, choose it (--sheet)."
            )
        ]

    if options.sheets and table.sheet and not asked_for:
        return []
    if not table.rows and (siblings or (columns.having(sheet.roles, "reply") and sheets[1:])):
        return []
    if table.hidden and not asked_for:
        return left_out("it is hidden")
    if "stem" not in sheet.roles.values():
        looks_like_exam = {"key", "options", "option A"} & set(sheet.roles.values())
        if (
            not asked_for
            and not looks_like_exam
            and any("stem" in s.roles.values() for s in siblings)
        ):
            return left_out("it has no column of questions")
        if not table.rows:
            return table.problems
        return [*table.problems, columns.missing(table, "stem", "the questions")]
    first = next((s for s in siblings if s.used), None)
    if first and not asked_for and not _belong_together(first, sheet):
        return left_out(f"its name and its columns are unlike those of “{first.table.sheet}”")
    if table.marking and table.marking != options.key_from and _has_error(table):
        return table.problems  # or each of its questions would be listed for having no key
    sheet.drafts, problems = drafts.read(table, sheet.roles, options.key_form)
    for draft in sheet.drafts:
        for cause, fix in draft.row.doubts:
            draft.warn(cause, fix)
    problems += key_columns.read(table, sheet.roles, sheet.drafts, options.key_form)
    chosen = columns.chosen_in(table, options.columns)
    problems += rival_keys.check(table, sheet.roles, sheet.drafts, chosen)
    problems += drafts.drop_fillers(sheet.drafts, sheet.roles)
    sheet.used = True
    return table.problems + problems


def _has_error(table: SourceTable) -> bool:
    return any(problem.level == "error" for problem in table.problems)


def _belong_together(a: Sheet, b: Sheet) -> bool:
    """Parts of one exam, as 2023 and 2024 are; workbooks also hold trials and working copies."""

    def core(sheet: Sheet) -> set[str]:
        return {names.plain(c) for c, role in sheet.roles.items() if role in ("stem", "key")}

    names_alike = len({re.sub(r"\d", "", sheet.table.sheet) for sheet in (a, b)}) == 1
    roles_alike = (
        len({tuple(sorted(r for r in s.roles.values() if r != "tag")) for s in (a, b)}) == 1
    )
    return names_alike or roles_alike or core(a) == core(b) or b.table.typed
