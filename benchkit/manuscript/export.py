"""The manuscript package."""

import contextlib
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchkit.analysis import saving, writers
from benchkit.analysis.exhibits import Exhibit, Figure, Table, printable
from benchkit.analysis.figures import pictures
from benchkit.analysis.results import View
from benchkit.analysis.saving import Save
from benchkit.manuscript import draft as drafting
from benchkit.manuscript import progress
from benchkit.manuscript.files import data, exam_images, markup, numbers, responses, word
from benchkit.protocols.design_files import writing as design_file
from benchkit.runner.background import BackgroundTask
from benchkit.store import Database

Warn = Callable[[str], None]  # is told of each figure that was left out

_MANIFEST = ".benchkit-export"
# A journal asks for the paper's figures as files of their own, and takes the supplement whole.
_USUAL_KINDS: dict[str, tuple[pictures.Kind, ...]] = {
    "paper": ("png", "svg", "pdf"),
    "supplement": ("png", "svg"),
}


def _python_warning(message: str) -> None:
    warnings.warn(message, stacklevel=4)  # at the line that called Study.export


def write(
    db: Database,
    view: View,
    folder: Path,
    warn: Warn = _python_warning,
    task: BackgroundTask | None = None,
    figures: str | Sequence[str] | None = None,
) -> list[Path]:
    """Files of an earlier export that this one lacks are removed, or two would be “Figure 3”.

    `figures` are the formats of the files in figures/, in place of the usual ones.
    """
    kinds = None if figures is None else pictures.named_kinds(figures)
    problems: list[str] = []
    names: list[str] = []
    with saving.into_folder(folder) as save:

        def save_and_list(name: str, pieces: Iterable[bytes]) -> None:
            names.append(name)
            save(name, pieces)

        _make(db, view, save_and_list, task or BackgroundTask(), problems.append, kinds)
        listing = folder / _MANIFEST
        before = listing.read_text(encoding="utf-8").splitlines() if listing.is_file() else []
        save(_MANIFEST, ["\n".join(names).encode()])
    _remove_stale(folder, before, names)
    for problem in problems:  # only now, since a warning may be set to raise
        warn(problem)
    return [folder / name for name in sorted(names, key=lambda n: (not n.endswith(".docx"), n))]


def zipped(db: Database, view: View, task: BackgroundTask, warn: Warn) -> saving.TemporaryZip:
    """The package for a download."""
    archive = saving.TemporaryZip()
    with archive.filling() as save:
        _make(db, view, save, task, warn)
    return archive


def _make(
    db: Database,
    view: View,
    save: Save,
    task: BackgroundTask,
    warn: Warn,
    kinds: tuple[pictures.Kind, ...] | None = None,
) -> None:
    progress.reach(task, progress.ANALYSING)
    with db.transaction():  # all from one moment, also while a run is writing
        draft = drafting.make(db, view)
        progress.reach(task, progress.TABLES)
        small = _tables(draft) | numbers.files(draft)
        small["design.toml"] = design_file.write(
            db, replace(draft.view, runs=draft.run_names)
        ).encode()
        sheets = data.load([report.results for report in draft.reports])
        responses.write(db, draft, save, task)
    image_names = exam_images.write(db, data.image_hashes(sheets), save, task)
    for name, content in (small | data.files(sheets, image_names)).items():
        save(name, [content])
    db.release()  # which frees DuckDB's memory before the drawing engine takes its own
    pngs = _write_figures(draft, kinds, save, task, warn)
    documents = [("manuscript.docx", draft.paper), ("supplement.docx", draft.supplement)]
    for name, blocks in progress.through(task, progress.WORD, documents):
        save(name, [word.write(blocks, pngs)])


def _write_figures(
    draft: drafting.Draft,
    kinds: tuple[pictures.Kind, ...] | None,
    save: Save,
    task: BackgroundTask,
    warn: Warn,
) -> dict[str, bytes]:
    """Returns what the Word files need: the PNG of each figure that can be drawn, by its label."""
    pngs = {}
    figures = [
        (each.label, each.place, each.exhibit)
        for each in draft.exhibits
        if each.label and isinstance(each.exhibit, Figure)
    ]
    for label, place, figure in progress.through(task, progress.FIGURES, figures):
        wanted = _USUAL_KINDS[place] if kinds is None else kinds
        try:
            drawn = pictures.draw(figure, ("png", *wanted))
        except pictures.FigureError as error:
            warn(
                f"{label}, “{printable(figure.caption)}”, could not be drawn: {error}. "
                "The manuscript has a marked blank in its place."
            )
            continue
        pngs[label] = drawn["png"]
        for kind, picture in drawn.items():
            if kind in wanted:
                save(f"figures/{_file_name(label, figure)}.{kind}", [picture])
    return pngs


def _remove_stale(folder: Path, before: Iterable[str], now: Iterable[str]) -> None:
    for path in (folder / name for name in set(before).difference(now)):
        if path.resolve().is_relative_to(folder.resolve()):
            with contextlib.suppress(OSError):
                path.unlink()


def _file_name(label: str, exhibit: Exhibit) -> str:
    return "-".join([label.split()[1], *re.findall(r"\w+", exhibit.name.lower())])[:50]


def _tables(draft: drafting.Draft) -> dict[str, bytes]:
    by_label = {
        each.label: each.exhibit
        for each in draft.exhibits
        if each.label and isinstance(each.exhibit, Table)
    }
    captions = [(label, table.caption, " ".join(table.notes)) for label, table in by_label.items()]
    notes = pd.DataFrame(captions, columns=["Table", "Caption", "Notes"])
    sheets = {label: table.cells for label, table in by_label.items()}
    return {
        "tables/tables.xlsx": writers.to_xlsx(sheets | {"notes": notes}),
        "tables/tables.tex": markup.to_latex(by_label).encode(),
        "tables/tables.md": markup.to_markdown(by_label).encode(),
        "tables/notes.csv": writers.csv_file(notes),
        **{
            f"tables/{_file_name(label, table)}.csv": writers.csv_file(table.cells)
            for label, table in by_label.items()
        },
    }
