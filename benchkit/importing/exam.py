"""Files become an exam: its questions and images, and one list of all that is wrong with them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchkit.importing import checks, columns, details, drafts, files, limits, names, pictures
from benchkit.importing.drafts import Draft
from benchkit.importing.keys import KeyForm
from benchkit.importing.records import parse_json
from benchkit.importing.table import Picture, Problem, Table
from benchkit.types import UNFETCHED, BenchkitError, Image, Question, counted


@dataclass(frozen=True)
class Choices:
    """What the user says where a file does not speak for itself."""

    columns: Mapping[str, str] = field(default_factory=dict)  # a column's name → its role
    sheets: Sequence[str] = ()
    key_form: KeyForm | None = None
    images: Sequence[Path] = ()  # folders, zips or single images
    fetch_images: bool = False
    only_ids: Path | None = None
    encoding: str | None = None


@dataclass
class Sheet:
    table: Table
    roles: columns.Roles
    folder: Path | None  # where the paths in its cells start from
    drafts: list[Draft] = field(default_factory=list)
    used: bool = False


@dataclass
class Exam:
    files: list[str]
    sheets: list[Sheet]
    questions: list[Question]  # without the bad rows
    drafts: list[Draft]  # one for each question
    images: dict[str, Image]
    problems: list[Problem]

    def count(self, level: str) -> int:
        return sum(problem.level == level for problem in self.problems)


def read(paths: Sequence[Path], choices: Choices) -> Exam:
    chosen = _chosen_roles(choices.columns)
    shelf = pictures.Shelf(choices.images, choices.fetch_images)
    sheets, problems = [], []
    for table, folder in _tables(paths, frozenset(chosen), choices.encoding, shelf):
        roles, found = columns.recognise(table, chosen)
        table.problems += found
        sheets.append(Sheet(table, roles, folder))
    _check_names(sheets, choices)
    for sheet in sheets:
        problems += _read_sheet(sheet, sheets, choices)
    used = [sheet for sheet in sheets if sheet.used]
    found_drafts = [(sheet, draft) for sheet in used for draft in sheet.drafts]
    if choices.only_ids:
        found_drafts = _only(found_drafts, choices.only_ids)
    pairs = _questions(found_drafts, used, shelf, problems)
    problems += [problem for _, draft in found_drafts for problem in draft.problems]
    names_given = [path.name for path in paths]
    if not pairs and all(problem.level == "warning" for problem in problems):
        fix = "See the template for the layout."
        problems.append(Problem("error", ", ".join(names_given), "No questions were found.", fix))
    problems.sort(key=lambda problem: ["error", "bad row", "warning"].index(problem.level))
    questions = [question for _, question in pairs]
    images = {sha: shelf.found[sha] for question in questions for sha in question.images}
    return Exam(names_given, sheets, questions, [d for d, _ in pairs], images, problems)


def _chosen_roles(given: Mapping[str, str]) -> dict[str, str]:
    known = {names.plain(role): role for role in names.ROLES}
    known |= {names.plain(role[-1]): role for role in names.OPTION_ROLES}
    known |= {"question": "stem", "answer": "key"}
    for role in given.values():
        if names.plain(role) not in known:
            listed = ", ".join(r for r in names.ROLES if r not in names.OPTION_ROLES)
            raise BenchkitError(f"A column cannot be “{role}”. Choose from: {listed}, A to Z.")
    return {names.plain(column): known[names.plain(role)] for column, role in given.items()}


def _tables(
    paths: Sequence[Path], expected: frozenset[str], encoding: str | None, shelf: pictures.Shelf
) -> Iterator[tuple[Table, Path | None]]:
    for path in paths:
        if path.suffix.lower() != ".zip":
            tables = files.read(path.name, limits.read_bytes(path), expected, encoding)
            yield from ((table, path.parent) for table in tables)
            continue
        members = pictures.zip_members(path)
        shelf.add(path.name, members)
        for name, load in sorted(members.items()):
            if name.lower().rpartition(".")[2] in files.SUFFIXES:
                yield from ((table, None) for table in files.read(name, load(), expected, encoding))


def _check_names(sheets: list[Sheet], choices: Choices) -> None:
    for kind, wanted, present in (
        ("column", choices.columns, [c for sheet in sheets for c in sheet.table.columns]),
        ("sheet", choices.sheets, [sheet.table.sheet for sheet in sheets if sheet.table.sheet]),
    ):
        for name in wanted:
            if names.plain(name) not in map(names.plain, present):
                listed = ", ".join(f"“{other}”" for other in dict.fromkeys(present)) or "none"
                raise BenchkitError(f"There is no {kind} “{name}”. There are: {listed}.")


def _read_sheet(sheet: Sheet, sheets: list[Sheet], choices: Choices) -> list[Problem]:
    table = sheet.table
    asked_for = names.plain(table.sheet) in map(names.plain, choices.sheets)
    siblings = [s for s in sheets if s.table.file == table.file and s is not sheet]

    def left_out(why: str) -> list[Problem]:
        return [
            Problem(
                "warning", table.place, f"Left out: {why}.", "To import it, choose it (--sheet)."
            )
        ]

    if choices.sheets and table.sheet and not asked_for:
        return []
    if not table.rows and siblings:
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
    sheet.drafts, problems = drafts.read(table, sheet.roles, choices.key_form)
    sheet.used = True
    return table.problems + problems


def _belong_together(a: Sheet, b: Sheet) -> bool:
    """Parts of one exam, as 2023 and 2024 are; workbooks also hold trials and working copies."""

    def core(sheet: Sheet) -> set[str]:
        return {names.plain(c) for c, role in sheet.roles.items() if role in ("stem", "key")}

    names_alike = len({re.sub(r"\d", "", sheet.table.sheet) for sheet in (a, b)}) == 1
    return names_alike or core(a) == core(b)


def _only(found: list[tuple[Sheet, Draft]], file: Path) -> list[tuple[Sheet, Draft]]:
    text = limits.read_bytes(file).decode("utf-8-sig", "replace")
    listed = parse_json(file.name, text)[0][1] if text.lstrip()[:1] in ("{", "[") else text.split()
    wanted = {details.own_id(id) for id in listed}
    kept = [(s, draft) for s, draft in found if details.own_id(draft.cell("id")) in wanted]
    if absent := wanted - {details.own_id(draft.cell("id")) for _, draft in kept}:
        raise BenchkitError(
            f"{file.name} lists {counted(len(absent), 'id')} that the exam lacks, such as "
            f"“{min(absent)}”. Choose the list that belongs to this exam."
        )
    return kept


def _questions(
    found: list[tuple[Sheet, Draft]],
    used: list[Sheet],
    shelf: pictures.Shelf,
    problems: list[Problem],
) -> list[tuple[Draft, Question]]:
    all_drafts = [draft for _, draft in found]
    shares = {
        id(draft): share
        for sheet in used
        for draft, share in zip(sheet.drafts, details.shares(sheet.drafts), strict=True)
    }
    sources = [_source(sheet, used) for sheet, _ in found]
    questions = [
        _question(draft, sheet, source, shares[id(draft)], shelf)
        for (sheet, draft), source in zip(found, sources, strict=True)
    ]
    unique = details.ids(all_drafts, questions, ["-".join(s.values()) for s in sources])
    by_name = pictures.by_file_name(shelf.unused(), unique)
    pairs = []
    for draft, question, new_id in zip(all_drafts, questions, unique, strict=True):
        try:
            images = question.images or tuple(map(shelf.take, by_name.get(new_id, [])))
        except BenchkitError as error:
            _reject_image(draft, error)
        checks.check_cells(draft)
        if not draft.bad and draft.key:
            pairs.append((draft, replace(question, id=new_id, images=images)))
            checks.check_question(*pairs[-1])
    checks.check_together(pairs)
    if unused := shelf.unused():
        cause = f"{counted(len(unused), 'image')} of those given went to no question."
        fix = "Name each in an image column, or after its question's id."
        problems.append(Problem("warning", ", ".join(unused[:3]), cause, fix))
    if waiting := [draft for draft, question in pairs if UNFETCHED in question.tags]:
        cause = f"Web addresses of images were not fetched, in {counted(len(waiting), 'question')}."
        fix = "To show them to a model, import again and have them fetched (--fetch-images)."
        problems.append(Problem("warning", waiting[0].row.place, cause, fix))
    return pairs


def _source(sheet: Sheet, used: list[Sheet]) -> dict[str, str]:
    """Tags that say which file and sheet a question is from, where there are several."""
    table, tags = sheet.table, {}
    if any(other.table.file != table.file for other in used):
        tags["file"] = Path(table.file).stem
    is_year = re.fullmatch(r"(?:19|20)\d\d", table.sheet.strip())
    if is_year or sum(other.table.file == table.file for other in used) > 1:
        tags["year" if is_year else "sheet"] = table.sheet.strip()
    return tags


def _question(
    draft: Draft, sheet: Sheet, source: dict[str, str], share: float | None, shelf: pictures.Shelf
) -> Question:
    tags = {**source, **details.tags(draft)}
    images, unfetched = [], []
    cells = [draft.row.cells.get(column) for column in columns.having(draft.roles, "image")]
    items: list[str | Picture] = [*pictures.names_in(cells), *draft.row.pictures]
    for item in items:
        try:
            sha256 = shelf.find(item, sheet.folder) if isinstance(item, str) else shelf.keep(item)
        except BenchkitError as error:
            _reject_image(draft, error)
            continue
        if sha256:
            images.append(sha256)
        else:
            unfetched.append(str(item))
    if unfetched:
        tags[UNFETCHED] = unfetched if len(unfetched) > 1 else unfetched[0]
    return Question(
        id=details.own_id(draft.cell("id")),
        stem=draft.stem,
        options=draft.options.texts,
        key=draft.key,
        context=details.paragraphs(draft.cell("context")),
        images=tuple(images),
        hint=details.paragraphs(draft.cell("hint")),
        caption=details.paragraphs(draft.cell("caption")),
        explanation=details.paragraphs(draft.cell("explanation")),
        tags=tags,
        human_correct=share,
    )


def _reject_image(draft: Draft, error: BenchkitError) -> None:
    cause, _, fix = str(error).rpartition(". ")
    draft.reject(f"{cause}.", fix)
