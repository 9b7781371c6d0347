"""Files become an exam: its questions and images, and one list of all that is wrong with them."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from benchkit.core.errors import BenchkitError
from benchkit.core.records import UNFETCHED, Image, ImageSource, Question, SetAside
from benchkit.core.text import counted
from benchkit.importing import limits, names
from benchkit.importing.exams import (
    cases,
    checks,
    columns,
    details,
    details_files,
    keys,
    numeric_items,
    pictures,
    points,
)
from benchkit.importing.exams.details_files import Joined
from benchkit.importing.exams.drafts import Draft
from benchkit.importing.exams.sheets import ImportOptions, Sheet, read_sheets, tables_of
from benchkit.importing.formats import decoding
from benchkit.importing.formats.records import parse_json
from benchkit.importing.table import Picture, Problem, SourceTable, as_text


@dataclass
class Exam:
    files: list[str]
    sheets: list[Sheet]
    questions: list[Question]  # without the bad rows
    drafts: list[Draft]  # one for each question
    images: Mapping[str, Image]  # those that were given, by SHA-256; each is read when asked for
    problems: list[Problem]
    set_aside: list[SetAside] = field(default_factory=list)
    # By question id, the fields for which its details files have a column.
    in_details: Mapping[str, set[str]] = field(default_factory=dict)
    own_roles: Mapping[str, str] = field(default_factory=dict)  # by column, in an OwnForm

    def count(self, level: str) -> int:
        return sum(problem.level == level for problem in self.problems)

    def place(self, index: int) -> str:
        return (
            self.drafts[index].row.place if self.drafts else f"Question {self.questions[index].id}"
        )

    def lacking(self, index: int) -> frozenset[str]:
        """The fields, of hint, caption and image, for which a question's row has no cell."""
        roles = self.drafts[index].roles if self.drafts else {}
        present = {
            names.role(column)[0] if role == "ignore" else role
            for column, role in roles.items()
            if column in self.drafts[index].row.cells
        }
        return frozenset({"hint", "caption", "image"} - present - {*self.own_roles.values()})

    def detail_fields(self, index: int) -> frozenset[str]:
        """The fields for which a question's row, or one of its details, has a column."""
        if not self.drafts:
            return frozenset()
        joined = self.in_details.get(self.questions[index].id, set())
        return frozenset(details.fields(self.drafts[index]) | joined)


class OwnForm(NamedTuple):
    """How a kind of task reads its tables itself. It gives None for those of another kind."""

    column_names: frozenset[str]  # which help to find a header
    read: Callable[
        [Sequence[tuple[SourceTable, Path | str]], ImportOptions, pictures.ImageLibrary],
        Exam | None,
    ]


def read(
    paths: Sequence[Path],
    options: ImportOptions,
    stored: Sequence[Question] = (),
    own_forms: Sequence[OwnForm] = (),
) -> Exam:
    """Read an exam. `stored` are the questions with pictures of the dataset being updated."""
    if cases.are_yaml(paths):
        return _exam_from_cases(paths, options, *cases.from_yaml(paths, options.case_forms))
    with ExitStack() as stack:
        library = pictures.ImageLibrary(options.images, options.fetch_images, stack, stored)
        tables = [
            *tables_of(
                paths, options, library, frozenset().union(*(f.column_names for f in own_forms))
            )
        ]
        if parsed_cases := cases.from_tables([table for table, _ in tables], options.case_forms):
            return _exam_from_cases(paths, options, *parsed_cases)
        for form in own_forms:
            if exam := form.read(tables, options, library):
                return exam
        stems = {question.stem for question in stored}
        return _read([path.name for path in paths], tables, options, library, stems)


def from_tables(tables: Sequence[SourceTable], options: ImportOptions) -> Exam:
    """An exam from tables that have been read already, and that come without images."""
    with ExitStack() as stack:
        library = pictures.ImageLibrary((), False, stack, ())
        file_names = list(dict.fromkeys(table.file for table in tables))
        return _read(file_names, [(table, "") for table in tables], options, library, set())


def _exam_from_cases(
    paths: Sequence[Path],
    options: ImportOptions,
    questions: list[Question],
    problems: list[Problem],
) -> Exam:
    if options.details:
        cause = "Details can be joined only to a multiple-choice exam."
        fix = "Put their columns into the file of the cases."
        problems = [Problem("error", options.details[0].name, cause, fix), *problems]
    with_display_ids = [replace(question, display_id=question.id) for question in questions]
    return Exam([path.name for path in paths], [], with_display_ids, [], {}, problems)


def _read(
    file_names: list[str],
    tables: Sequence[tuple[SourceTable, Path | str]],
    options: ImportOptions,
    library: pictures.ImageLibrary,
    stems_with_images: set[str],
) -> Exam:
    detail_tables, all_options = details_files.read(options), options
    options = details_files.for_the_exam(options, [table for table, _ in tables], detail_tables)
    sheets, problems = read_sheets(tables, options)
    used_sheets = [sheet for sheet in sheets if sheet.used]
    joined = details_files.join(detail_tables, used_sheets, all_options, problems)
    sheet_drafts = [(sheet, draft) for sheet in used_sheets for draft in sheet.drafts]
    if options.only_ids:
        sheet_drafts = _filter_by_ids(sheet_drafts, options.only_ids)
    pairs, numeric = _questions(
        sheet_drafts, used_sheets, joined, library, stems_with_images, problems
    )
    set_aside = [item for _, item in numeric]
    if numeric:
        problems.append(numeric_items.warning(set_aside, numeric[0][0].row.place))
    problems += points.check(pairs)
    problems += [problem for _, draft in sheet_drafts for problem in draft.problems]
    if not pairs and all(problem.level == "warning" for problem in problems):
        fix = "See the template for the layout."
        problems.append(Problem("error", ", ".join(file_names), "No questions were found.", fix))
    problems.sort(key=lambda problem: ["error", "bad row", "warning"].index(problem.level))
    questions = [question for _, question in pairs]
    drafts = [draft for draft, _ in pairs]
    in_details = {q.id: joined[id(draft)].fields() for draft, q in pairs if detail_tables}
    return Exam(
        file_names, sheets, questions, drafts, library.images, problems, set_aside, in_details
    )


def _filter_by_ids(
    sheet_drafts: list[tuple[Sheet, Draft]], file: Path
) -> list[tuple[Sheet, Draft]]:
    text = decoding.decode(file.name, limits.read_bytes(file), None)[0]
    listed = parse_json(file.name, text)[0][1] if text.lstrip()[:1] in ("{", "[") else text.split()
    wanted = {details.own_id(id) for id in listed}
    kept = [(s, draft) for s, draft in sheet_drafts if details.own_id(draft.cell("id")) in wanted]
    if missing := wanted - {details.own_id(draft.cell("id")) for _, draft in kept}:
        raise BenchkitError(
            f"{file.name} lists {counted(len(missing), 'id')} that the exam lacks, such as "
            f"“{min(missing)}”. Choose the list that belongs to this exam."
        )
    return kept


def _questions(
    sheet_drafts: list[tuple[Sheet, Draft]],
    used_sheets: list[Sheet],
    joined: Mapping[int, Joined],
    library: pictures.ImageLibrary,
    stems_with_images: set[str],
    problems: list[Problem],
) -> tuple[list[tuple[Draft, Question]], list[tuple[Draft, SetAside]]]:
    """Each good draft with its question, and the numeric items that are set aside.

    `stems_with_images` keep their stored pictures.
    """
    all_drafts = [draft for _, draft in sheet_drafts]
    shares = {
        id(draft): share
        for sheet in used_sheets
        for draft, share in zip(sheet.drafts, details.shares(sheet.drafts), strict=True)
    }
    worth = {
        id(draft): number
        for sheet in used_sheets
        for draft, number in zip(sheet.drafts, points.read(sheet.drafts), strict=True)
    }
    are_repeated = any(
        table is not sheet.table for sheet, draft in sheet_drafts for table, _ in draft.row.repeats
    )
    sources = [_source_tags(sheet, used_sheets, are_repeated) for sheet, _ in sheet_drafts]
    questions = [
        _question(draft, sheet, source, shares[id(draft)], library)
        for (sheet, draft), source in zip(sheet_drafts, sources, strict=True)
    ]
    unique_ids = details.ids(all_drafts, questions, ["-".join(s.values()) for s in sources])
    by_name = pictures.by_file_name(library.unused(), unique_ids)
    key_cells = [_key_cells(draft, joined[id(draft)]) for draft in all_drafts]
    are_numeric = numeric_items.find(all_drafts, [next(iter(cells), "") for cells in key_cells])
    pairs, numeric = [], []
    for draft, question, new_id, cells, is_numeric in zip(
        all_drafts, questions, unique_ids, key_cells, are_numeric, strict=True
    ):
        question = replace(
            question,
            id=new_id,
            display_id=new_id,
            points=worth[id(draft)],
            either=_accepts_either(draft, cells),
        )
        question = details_files.add_to(question, draft, joined[id(draft)])
        if is_numeric:
            draft.problems.clear()
            name = new_id if draft.cell("id") else ""
            numeric.append((draft, SetAside(name, question.stem, question.points)))
            continue
        try:
            if not question.images:
                question = with_files(question, by_name.get(new_id, ()), library)
        except limits.BadFile as error:
            draft.reject(error.cause, error.fix)
        checks.check_cells(draft)
        checks.check_split(draft)
        if not draft.bad and draft.key:
            pairs.append((draft, question))
            checks.check_question(draft, question, question.stem in stems_with_images)
    checks.check_together(pairs)
    if unused := library.unused():
        cause = f"{counted(len(unused), 'image')} of those given went to no question."
        fix = "Name each in an image column, or after its question's id."
        problems.append(Problem("warning", ", ".join(unused[:3]), cause, fix))
    if unfetched := [draft for draft, question in pairs if UNFETCHED in question.tags]:
        cause = (
            f"Web addresses of images were not fetched, in {counted(len(unfetched), 'question')}."
        )
        fix = "To show them to a model, import again and have them fetched (--fetch-images)."
        problems.append(Problem("warning", unfetched[0].row.place, cause, fix))
    return pairs, numeric


def _key_cells(draft: Draft, joined: Joined) -> list[object]:
    own = (draft.row.cells.get(column) for column in columns.having(draft.roles, "key"))
    return [*filter(as_text, own), *joined.key_cells()]


def _accepts_either(draft: Draft, key_cells: Sequence[object]) -> bool:
    readings = {keys.accepts_either(cell, draft.options, draft.key) for cell in key_cells}
    if len(readings) > 1 and not draft.bad:
        cause = f"One column accepts {' or '.join(draft.key)}, and another needs them together."
        draft.reject(cause, "Write the key alike in both.")
    return readings == {True}


def _source_tags(sheet: Sheet, used: list[Sheet], are_repeated: bool) -> dict[str, str]:
    """Tags that say which file and sheet a question is from, where there are several."""
    table, tags = sheet.table, {}
    # Files that repeat each other's questions are named after models, and not after parts.
    if any(other.table.file != table.file for other in used) and not are_repeated:
        tags["file"] = table.file.rpartition(".")[0] or table.file
    is_year = re.fullmatch(r"(?:19|20)\d\d", table.sheet.strip())
    if is_year or sum(other.table.file == table.file for other in used) > 1:
        tags["year" if is_year else "sheet"] = table.sheet.strip()
    return tags


def _question(
    draft: Draft,
    sheet: Sheet,
    source: dict[str, str],
    share: float | None,
    library: pictures.ImageLibrary,
) -> Question:
    question = Question(
        id=details.own_id(draft.cell("id")),
        stem=draft.stem,
        options=draft.options.texts,
        key=draft.key,
        context=details.paragraphs(draft.cell("context")),
        hint=details.paragraphs(draft.cell("hint")),
        caption=details.paragraphs(draft.cell("caption")),
        explanation=details.paragraphs(draft.cell("explanation")),
        tags={**source, **details.tags(draft)},
        human_correct=share,
    )
    cells = [draft.row.cells.get(column) for column in columns.having(draft.roles, "image")]
    items: list[str | Picture] = [*pictures.names_in(cells), *draft.row.pictures]
    return with_pictures(question, items, sheet.folder, library, draft.reject)


def with_pictures(
    question: Question,
    items: Sequence[str | Picture],
    folder: Path | str,
    library: pictures.ImageLibrary,
    reject: Callable[[str, str], None],
) -> Question:
    """With the pictures that its cells name or hold. `reject` gets each fault, and its fix."""
    images, image_sources, unfetched = [], [], []
    for item in items:
        try:
            sha256 = library.find(item, folder) if isinstance(item, str) else library.keep(item)
        except limits.BadFile as error:
            reject(error.cause, error.fix)
            continue
        if sha256:
            images.append(sha256)
            image_sources.append(_image_source(item))
        else:
            unfetched.append(str(item))
    tags = dict(question.tags)
    if unfetched:
        tags[UNFETCHED] = unfetched if len(unfetched) > 1 else unfetched[0]
    return replace(question, images=tuple(images), image_sources=tuple(image_sources), tags=tags)


def with_files(
    question: Question, files: Sequence[str], library: pictures.ImageLibrary
) -> Question:
    """With the images that are named after its id."""
    sources = tuple(ImageSource("file name", posixpath.basename(path)) for path in files)
    return replace(question, images=tuple(map(library.take, files)), image_sources=sources)


def _image_source(item: str | Picture) -> ImageSource:
    if isinstance(item, Picture):
        return ImageSource("embedded", item.name)
    return ImageSource("cell", "picture" if item.startswith("data:") else item)
