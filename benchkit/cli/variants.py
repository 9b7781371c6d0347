"""benchkit variants."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from benchkit.cli import imports, setting_flags
from benchkit.cli.common import flag, option, refuse_flags, study, tell
from benchkit.cli.results import Format, print_frame
from benchkit.core.errors import BenchkitError

if TYPE_CHECKING:
    from benchkit.store import Database

Ids = list[str] | None


def variants(
    context: typer.Context,
    dataset: str,
    add: Annotated[str | None, option("NAME", "Add one of your own, or correct it.")] = None,
    words: Annotated[Path | None, option("FILE", "From a table of words and their swaps.")] = None,
    sentence: Annotated[
        str | None, option("TEXT", "From a sentence, which may hold {wrong option}.")
    ] = None,
    version: Annotated[Path | None, option("FILE", "From a second version of the exam.")] = None,
    column: Annotated[
        Ids, option("NAME=ROLE", "What a version's column holds. Repeatable.")
    ] = None,
    key_base: imports.KeyBase = None,
    by_order: Annotated[
        bool, flag("--by-order", "Match a version's questions by their order, and not by id.")
    ] = False,
    skip_bad_rows: imports.SkipBadRows = False,
    remove: Annotated[str | None, option("NAME", "Remove one of your own.")] = None,
    show: Annotated[str | None, option("NAME", "Print each question as this changes it.")] = None,
    variant_seed: Annotated[int, setting_flags.option("variant_seed")] = 0,
    variant: Annotated[str, option("NAME", "The variant of --leave-out and --keep.")] = "",
    leave_out: Annotated[Ids, option("ID", "Its change is unfair. Repeatable.")] = None,
    keep: Annotated[Ids, option("ID", "Its change is fair. Repeatable.")] = None,
    reviewer: Annotated[str, option("NAME", "Who says so.")] = "",
    format: Format = "text",
) -> None:
    """List a dataset's variants with what each skips; or add, preview or check one."""
    from benchkit.datasets import own_variants
    from benchkit.importing.exams import keys
    from benchkit.review import variant_checks
    from benchkit.store.exam import corrections
    from benchkit.tasks import variants as library

    if add is None:
        refuse_flags("anything but --add NAME", words=words, sentence=sentence, version=version)
    if not version:
        of_version = {"column": column, "key-base": key_base is not None, "by-order": by_order}
        refuse_flags("anything but --version FILE", **of_version)
    if bool(leave_out or keep) != bool(variant):
        raise BenchkitError("Give --variant NAME together with --leave-out ID or --keep ID.")
    db = study(context)
    if add is not None:
        columns = imports.column_roles(column, "question_persian=stem")
        options = own_variants.ImportOptions(columns, key_form=keys.counted_from(key_base))
        source = own_variants.Source(words, sentence, version, options, by_order, skip_bad_rows)
        made, notes = own_variants.read(db, dataset, add, source)
        for note in notes:
            tell(note)
        print(own_variants.save(db, dataset, made))
    elif remove is not None:
        own_variants.remove(db, dataset, remove)
        print(f"Removed “{remove}”.")
    elif variant:
        name = library.exact_name(db, dataset, variant)
        with db.transaction():
            for typed, is_fair in ((leave_out, False), (keep, True)):
                ids = [corrections.permanent_id(db, dataset, each) for each in typed or ()]
                variant_checks.decide(db, dataset, name, ids, is_fair, reviewer)
        print(variant_checks.standing(db, dataset, name))
    elif show is not None:
        _show(db, dataset, show, variant_seed, format)
    else:
        _list(db, dataset, variant_seed, format)


def _list(db: "Database", dataset: str, seed: int, format: Format) -> None:
    import pandas as pd

    from benchkit.review import variant_checks
    from benchkit.tasks import variants

    rows = []
    for name in variants.names(db, dataset):
        varied = variants.checked(db, variants.of_exam(db, dataset, name, seed))
        about = variants.named(db, dataset, name).description
        row = {"variant": name, "changed": len(varied.changed), "skipped": len(varied.skipped)}
        rows.append(row | {"skipped_because": variants.reasons(varied.skipped.values())})
        if format == "text":
            standing = variant_checks.standing(db, dataset, name)
            print(f"{name}: {about}\n  {varied.summary()}\n  {standing}")
    if format != "text":
        print_frame(pd.DataFrame(rows), format)


def _show(db: "Database", dataset: str, name: str, seed: int, format: Format) -> None:
    import pandas as pd

    from benchkit.analysis.exhibits import printable
    from benchkit.review import variant_checks
    from benchkit.store.exam import exams
    from benchkit.tasks import variants

    varied, rows = variants.checked(db, variants.of_exam(db, dataset, name, seed)), []
    for id, display_id in exams.display_ids(db, dataset).items():
        if changed := varied.changed.get(id):
            row = {"stem": changed.stem, "options": changed.options, "key": list(changed.key)}
            rows.append({"id": display_id, "skipped": "", "context": changed.context} | row)
            text = variant_checks.written(changed)
        elif id in varied.skipped:
            rows.append({"id": display_id, "skipped": varied.skipped[id]})
            text = f"Skipped, as one with {varied.skipped[id]}."
        else:
            continue
        if format == "text":
            print(printable(f"--- {display_id}\n{text}\n"))
    if format != "text":
        print_frame(pd.DataFrame(rows), format)
    tell(varied.summary())
