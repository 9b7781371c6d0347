"""benchkit import and template."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from benchkit.cli.common import flag, option, study, study_path, tell
from benchkit.core.errors import BenchkitError

KeyBase = Annotated[
    int | None, typer.Option(min=0, max=1, metavar="0|1", help="The number of the first option.")
]
SkipBadRows = Annotated[bool, typer.Option("--skip-bad-rows", help="Leave out rows with problems.")]


class WithSeveralDetails(TyperCommand):
    """Lets --details take several files, as a shell's * gives them."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelt_out, flag = [], ""
        for before, word in pairwise(["", *args]):
            flag = word if word.startswith("-") else flag
            is_further = flag == "--details" and flag not in (before, word)
            spelt_out += ["--details", word] if is_further else [word]
        return super().parse_args(ctx, spelt_out)


def import_exam(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    name: Annotated[str, typer.Option(help="The dataset. One that exists is updated.")],
    key_base: KeyBase = None,
    key_as: Annotated[
        Literal["letter", "text"] | None, typer.Option(help="How keys are written.")
    ] = None,
    key_from: Annotated[
        Literal["highlight", "bold", "colour"] | None,
        typer.Option(help="How a PDF or Word file marks the right option."),
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME=ROLE", help="What a column holds. Repeatable.")
    ] = None,
    details: Annotated[
        list[Path] | None, option("FILE...", "Tables with further columns, joined by id.")
    ] = None,
    sheet: Annotated[list[str] | None, typer.Option(help="Only this sheet. Repeatable.")] = None,
    images: Annotated[list[Path] | None, typer.Option(help="A folder or zip. Repeatable.")] = None,
    fetch_images: Annotated[
        bool, typer.Option("--fetch-images", help="Download image URLs.")
    ] = False,
    only_ids: Annotated[
        Path | None, typer.Option(help="A file that lists the ids to keep.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="Of text that is not Unicode.")] = None,
    skip_bad_rows: SkipBadRows = False,
    same: Annotated[
        list[str] | None, option("ID[=OLD_ID]", "It is a question that the study has; or “all”.")
    ] = None,
    new: Annotated[list[str] | None, option("ID", "It is another question; or “all”.")] = None,
    keep_edits: Annotated[
        list[str] | None, option("ID[=FIELD]", "Keep the study's key, hint, tag or images.")
    ] = None,
    drop_edits: Annotated[
        list[str] | None, option("ID[=FIELD]", "Take the file's in their place.")
    ] = None,
    dry_run: Annotated[bool, flag("--dry-run", "Only say what it would do.")] = False,
) -> None:
    """Import an exam, or a corrected version of one."""
    from benchkit.datasets import exam_import
    from benchkit.importing.exams import columns, keys
    from benchkit.importing.updates import changes as updates
    from benchkit.store.exam import exams

    if key_as and key_base is not None:
        raise BenchkitError("Give --key-base for keys that are numbers, or --key-as; not both.")
    options = exam_import.ImportOptions(
        columns=column_roles(column, "Solution=key"),
        sheets=sheet or [],
        key_form=key_as or keys.counted_from(key_base),
        images=images or [],
        fetch_images=fetch_images,
        only_ids=only_ids,
        encoding=encoding,
        key_from=key_from,
        details=details or [],
    )
    decisions = exam_import.Decisions(same or (), new or (), keep_edits or (), drop_edits or ())
    db = study(context) if study_path(context).exists() else None  # none is made for nothing
    exam = (
        exam_import.read_for(db, name, files, options) if db else exam_import.read(files, options)
    )
    for used in (s for s in exam.sheets if s.used and not s.table.typed):
        tell(f"{used.table.place}: {columns.describe(used.roles)}")
    if exam.own_roles:
        tell(f"{', '.join(exam.files)}: open questions; {columns.describe(dict(exam.own_roles))}")
    warn([p for p in exam.problems if p.level == "warning"])
    exam_import.check(name, exam, skip_bad_rows)
    seen = exams.last_change(db, name.strip()) if db else None
    changes = (
        exam_import.preview(db, name, exam, skip_bad_rows, decisions)
        if db
        else updates.compare({}, exam, decisions)
    )
    warn([p for p in exam.problems if p.level == "bad row"], "Left out")
    for line in changes.details():
        print(line, flush=True)
    if dry_run:
        print(f"Nothing was saved. “{name}” would have {changes.summary()}")
        return
    changes = exam_import.save(
        db or study(context, create=True), name, exam, skip_bad_rows, decisions, seen=seen
    )
    if changes.replaces_most:
        warn([f"Most questions of “{name}” were replaced. To undo that, import the earlier file."])
    print(f"“{name}” has {changes.summary()}", *changes.notes, sep="\n")


def template(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write exam.xlsx to.")],
    dataset: Annotated[str | None, typer.Option(help="Fill it with this dataset.")] = None,
    is_open: Annotated[bool, flag("--open", "A blank one for open questions.")] = False,
) -> None:
    """Write the template workbook, blank or filled with a dataset."""
    from benchkit.analysis import writers
    from benchkit.datasets import template

    if (out / "exam.xlsx").exists():  # unlike results, it may hold somebody's typing
        raise BenchkitError(f"{out / 'exam.xlsx'} exists. Move it, or choose another folder.")
    files = (
        template.files(study(context), dataset)
        if dataset
        else {"exam.xlsx": template.blank(is_open)}
    )
    print(writers.write_files(out, files)[0])


def column_roles(pairs: list[str] | None, example: str) -> dict[str, str]:
    if wrong := [pair for pair in pairs or [] if "=" not in pair]:
        raise BenchkitError(f"--column {wrong[0]} needs the form NAME=ROLE, such as {example}.")
    return {pair.rpartition("=")[0]: pair.rpartition("=")[2] for pair in pairs or []}


def warn(problems: Sequence[object], prefix: str = "Warning") -> None:
    for problem in problems:
        tell(f"{prefix}: {problem}")
