"""benchkit import-responses, rename and count."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from benchkit.cli.common import (
    Runs,
    flag,
    named_runs,
    option,
    refuse_flags,
    study,
    study_path,
    tell,
)
from benchkit.cli.imports import KeyBase, SkipBadRows, column_roles, warn
from benchkit.core.errors import BenchkitError
from benchkit.core.text import counted

if TYPE_CHECKING:
    from benchkit.datasets.people_import import PeopleFiles
    from benchkit.store import Database

Count = Literal["benchkit", "file", "file-if-unsure"]
_COUNT_HELP = "Whose reading counts, where a file has its own answer or verdict beside the reply."


def import_responses(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Or folders, or zips.")],
    dataset: Annotated[
        str, typer.Option(help="The dataset that they answer. The files may bring a new one.")
    ],
    run: Annotated[str | None, option("NAME", "The one run that all the replies are of.")] = None,
    column: Annotated[
        list[str] | None,
        option("NAME=ROLE", "question, text, picked, correct, run, repeat, key, tag or ignore."),
    ] = None,
    model_column: Annotated[
        list[str] | None, option("NAME", "Take only this column, as a model's. Repeatable.")
    ] = None,
    human: Annotated[
        str | None,
        option(
            "GROUP",
            "They are the answers of people in this group, such as residents. A column may then "
            "also be person, confidence, seconds or time.",
        ),
    ] = None,
    marks: Annotated[bool, flag("--marks", "With --human: 1 is right and 0 is wrong.")] = False,
    key_base: KeyBase = None,
    count: Annotated[Count | None, typer.Option(help=_COUNT_HELP)] = None,
    variant: Annotated[str, option("open", "They answered the exam without its options.")] = "",
    replace: Annotated[bool, flag("--replace", "The files correct earlier ones.")] = False,
    skip_bad_rows: SkipBadRows = False,
    dry_run: Annotated[bool, flag("--dry-run", "Only say what it would do.")] = False,
) -> None:
    """Import replies, or verdicts of right and wrong, that were made elsewhere; or people's."""
    from benchkit.datasets import people_import, reply_import
    from benchkit.importing.replies import reply_tables

    choices = reply_import.ColumnChoices(
        column_roles(column, "pred=picked"), model_column or [], bool(variant)
    )
    if human is not None:
        refuse_flags("--human", count=count, variant=variant)
        db = study(context)
        how = people_import.SheetOptions(choices.roles, choices.models, key_base, marks)
        sheets = people_import.read(db, dataset, files, how)
        sheets = sheets if run is None else people_import.as_one_person(sheets, run)
        return _import_people(db, sheets, human, replace, skip_bad_rows, dry_run)
    refuse_flags("models' replies, but only with --human", marks=marks)
    options = reply_import.SaveOptions(key_base, replace, count, variant.strip().lower())
    with _study_or_stand_in(context) as db:
        given = reply_import.read(db, dataset, files, choices, key_base)
        if lines := reply_tables.describe(given.tables):
            tell("\n".join(["The columns were read so:", *lines]))
        if given.exam_columns:
            tell(f"The questions were read so: {given.exam_columns}")
        given = given if run is None else reply_import.as_one_run(given, run)
        if dry_run or not study_path(context).exists():
            intake = reply_import.preview(db, given, options)
            reply_import.refuse(intake, skip_bad_rows)
    if not dry_run:
        db = db if study_path(context).exists() else study(context, create=True)
        intake = reply_import.save(db, given, options, skip_bad_rows)
    warn([p for p in intake.problems if p.level == "warning"])
    left_out = [p for p in intake.problems if p.level == "bad row"]
    warn(left_out, "Left out")
    if given.note:
        print(given.note)
    print(f"Nothing was saved. It would add {intake.summary()}" if dry_run else intake.report())
    for each in intake.runs:
        if each.added:
            print(f"  {each.run.name}: {each.added:,}")
    if differing := intake.total("differing"):
        print(
            f"The file's own answer or verdict differs from benchkit's reading in "
            f"{counted(differing, 'reply', 'replies')}. To see them, and whose reading counts: "
            "benchkit table differences. To choose: benchkit count benchkit|file|file-if-unsure"
        )


def _import_people(
    db: "Database",
    sheets: "PeopleFiles",
    group: str,
    replace: bool,
    skip_bad_rows: bool,
    dry_run: bool,
) -> None:
    from benchkit.datasets import people_import

    if lines := sheets.read.describe():
        tell("\n".join(["The columns were read so:", *lines]))
    if dry_run:
        intake = people_import.preview(db, sheets, group, replace)
        people_import.refuse(intake, skip_bad_rows)
    else:
        intake = people_import.save(db, sheets, group, replace, skip_bad_rows)
    warn([p for p in intake.problems if p.level == "warning"])
    warn([p for p in intake.problems if p.level == "bad row"], "Left out")
    done = "Nothing was saved. It would add" if dry_run else "Added"
    print(f"{done} {intake.summary()}", *intake.lines(), sep="\n")


@contextmanager
def _study_or_stand_in(context: typer.Context) -> Iterator["Database"]:
    """Where there is no study yet, files are tried on an empty one, so none is made for nothing."""
    from benchkit.store import open_database

    if study_path(context).exists():
        yield study(context)
        return
    with tempfile.TemporaryDirectory(prefix="benchkit-", ignore_cleanup_errors=True) as folder:
        db = open_database(Path(folder, "empty.duckdb"), create=True)
        try:
            yield db
        finally:
            db.release()


def rename(
    context: typer.Context,
    old: Annotated[str, typer.Argument(metavar="OLD")],
    new: Annotated[str, typer.Argument(metavar="NEW")],
) -> None:
    """Rename a run. Commands, files and the plan still find it by its old name."""
    from benchkit.datasets import renaming

    renaming.rename(study(context), old, new)
    print("Renamed.")


def count(
    context: typer.Context,
    whose: Annotated[Count, typer.Argument(help=_COUNT_HELP)],
    runs: Runs = None,
) -> None:
    """Choose between benchkit's reading of imported replies and their file's own."""
    from benchkit.datasets import imported_runs

    db = study(context)
    chosen = [imported_runs.named(db, name) for name in named_runs(context, runs)]
    if not (chosen := chosen or imported_runs.with_file_readings(db)):
        raise BenchkitError(
            "No imported reply came with its own answer or verdict, so there is nothing to choose."
        )
    changed = imported_runs.choose_count(db, chosen, whose)
    print(f"This changed the reading of {counted(changed, 'reply', 'replies')}.")
