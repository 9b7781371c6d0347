"""The study object: what a notebook or a script uses."""

import inspect
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

import pandas as pd

from benchkit import runner
from benchkit.analysis import exhibits, tables
from benchkit.analysis.results import View
from benchkit.core.errors import BenchkitError
from benchkit.core.settings import SETTINGS, Condition
from benchkit.core.text import sentences
from benchkit.datasets import exam_import, imported_runs, own_variants, people_import, reply_import
from benchkit.importing.exams import keys
from benchkit.importing.table import Marking, Problem
from benchkit.manuscript import export
from benchkit.store import Database, open_database
from benchkit.store.runs import present_name
from benchkit.tasks import documents, own_prompts
from benchkit.tasks.file_readings import Count

Method = TypeVar("Method", bound=Callable[..., Any])


def _with_every_setting(method: Method) -> Method:
    """Lists the keywords behind `**settings`, so that help() and a notebook can offer them."""
    signature = inspect.signature(method)
    *declared, _ = signature.parameters.values()
    defaults = {name: setting.default for name, setting in SETTINGS.items()}
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in (defaults | {"documents": (), "keep_last_page": False}).items()
    ]
    method.__signature__ = signature.replace(parameters=declared + keywords)  # type: ignore[attr-defined]
    return method


class Study:
    """One study file, created if it is not there. The app may have it open at the same time."""

    def __init__(self, path: str | Path) -> None:
        self._db = open_database(path, create=True)
        notices, self._db.notices = self._db.notices, []
        _warn(notices, 3)

    def __repr__(self) -> str:
        return f"Study({str(self._db.path)!r})"

    def __enter__(self) -> "Study":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the file now, so that it can be moved or copied."""
        self._db.release()

    def backup(self, path: str | Path | None = None) -> Path:
        """A whole copy, also during a run. By default it goes in “backups”, beside the study."""
        return self._db.back_up(Path(path) if path else None)

    def import_questions(
        self,
        *files: str | Path,
        name: str,
        key_base: Literal[0, 1] | None = None,
        key_from: Marking | None = None,
        columns: Mapping[str, str] | None = None,
        images: str | Path | None = None,
        details: Sequence[str | Path] = (),
        skip_bad_rows: bool = False,
        same: Sequence[str] = (),
        new: Sequence[str] = (),
        keep_edits: Sequence[str] = (),
        drop_edits: Sequence[str] = (),
        dry_run: bool = False,
    ) -> str:
        """Add a dataset, or update the one of that name. Returns what changed, in words."""
        options = exam_import.ImportOptions(
            columns=columns or {},
            key_from=key_from,
            key_form=keys.counted_from(key_base),
            images=[Path(images)] if images else [],
            details=[Path(file) for file in _listed(details)],
        )
        decisions = exam_import.Decisions(*map(_listed, (same, new, keep_edits, drop_edits)))
        exam = exam_import.read_for(self._db, name, [Path(file) for file in files], options)
        changes = (
            exam_import.preview(self._db, name, exam, skip_bad_rows, decisions)
            if dry_run
            else exam_import.save(self._db, name, exam, skip_bad_rows, decisions)
        )
        _warn(exam.problems)
        return "\n".join([changes.summary(), *changes.details(), *changes.notes])

    def import_responses(
        self,
        file: str | Path | Sequence[str | Path],
        *more: str | Path,
        dataset: str,
        run: str | None = None,
        columns: Mapping[str, str] | None = None,
        key_base: Literal[0, 1] | None = None,
        count: Count | None = None,
        replace: bool = False,
        skip_bad_rows: bool = False,
        human: str | None = None,
        marks: bool = False,
        variant: str = "",
    ) -> str:
        """Add replies that were made elsewhere. Returns what was added, in words.

        With `human`, they are the answers of people in the group of that name.
        """
        paths = [Path(each) for each in (*_listed(file), *more)]
        if (count and human is not None) or (marks and human is None):
            raise BenchkitError("Give count only for models' replies, and marks only with human.")
        if human is not None:
            how = people_import.SheetOptions(columns or {}, (), key_base, marks)
            sheets = people_import.read(self._db, dataset, paths, how)
            sheets = sheets if run is None else people_import.as_one_person(sheets, run)
            added = people_import.save(self._db, sheets, human, replace, skip_bad_rows)
            _warn(added.problems)
            return "\n".join([added.summary(), *added.lines()])
        choices = reply_import.ColumnChoices(columns or {}, without_options=bool(variant))
        files = reply_import.read(self._db, dataset, paths, choices, key_base)
        files = files if run is None else reply_import.as_one_run(files, run)
        chosen = imported_runs.checked_count(count) if count else None
        options = reply_import.SaveOptions(key_base, replace, chosen, variant.strip().lower())
        intake = reply_import.save(self._db, files, options, skip_bad_rows)
        _warn(intake.problems)
        return sentences(intake.summary(), files.note)

    def questions(self, dataset: str) -> list[dict[str, Any]]:
        return exhibits.records(tables.questions(self._db, dataset))

    @_with_every_setting
    def run(self, dataset: str, model: str, **settings: Any) -> str:
        """Run a model, or resume where the same call stopped. Returns the run's name.

        The keywords are the flags of `benchkit run`, with `documents` as a list of files.
        """
        return self._run([self._spec(dataset=dataset, model=model, **settings)])[0]

    def run_grid(
        self,
        dataset: str,
        models: Sequence[str],
        *,
        prompts: Sequence[str] = (),
        conditions: Sequence[Condition] = (),
        temperatures: Sequence[float] = (),
        variants: Sequence[str] = (),
        **settings: Any,
    ) -> list[str]:
        """Every combination, with the other keywords of `run`. Returns the runs' names."""
        axes = _listed(models), _listed(prompts), _listed(conditions), temperatures
        spec = self._spec(dataset=dataset, model="", **settings)
        return self._run(runner.grid(spec, *axes, _listed(variants)))

    def _spec(
        self, where: Sequence[str] = (), keep_last_page: bool = False, **fields: Any
    ) -> runner.RunSpec:
        files, tag = _listed(fields.pop("documents", ())), fields.get("joined_by", "")
        attached = documents.from_files(self._db, fields["dataset"], files, tag, keep_last_page)
        return runner.RunSpec(where=_listed(where), documents=attached, **fields)

    def _run(self, specs: Sequence[runner.RunSpec]) -> list[str]:
        plans = runner.plan_all(self._db, specs)
        _warn(list(dict.fromkeys(note for plan in plans for note in plan.notes)), 4)
        jobs = runner.start(self._db, plans)
        runner.wait(jobs)
        asked = {job.plan.run.id for job in jobs if job.done}
        states = [state for state in runner.progress_of_runs(self._db) if state.run.id in asked]
        _warn([f"“{s.run.name}”: {departure}" for s in states for departure in s.deviations], 4)
        return [job.plan.run.name for job in jobs]

    def save_prompt(self, name: str, text: str) -> None:
        """An instruction of your own, for `prompt=name`. Past runs keep their wording."""
        own_prompts.save(self._db, name, text)

    def save_variant(
        self,
        dataset: str,
        name: str,
        *,
        words: str | Path | None = None,
        sentence: str | None = None,
        version: str | Path | None = None,
        columns: Mapping[str, str] | None = None,
        by_order: bool = False,
    ) -> str:
        """A variant of your own, for `variant=name`. Returns what it does, in words."""
        source = own_variants.Source(
            Path(words) if words else None,
            sentence,
            Path(version) if version else None,
            exam_import.ImportOptions(columns=columns or {}),
            by_order,
        )
        variant, notes = own_variants.read(self._db, dataset, name, source)
        summary = own_variants.save(self._db, dataset, variant)
        _warn(notes)
        return summary

    def table(
        self, name: str, *, runs: Sequence[str] = (), where: Sequence[str] = (), **choices: Any
    ) -> pd.DataFrame:
        """A table as `benchkit table` prints it, with its other flags as keywords."""
        return tables.table(self._db, name, _view(self._db, runs, where, choices))

    def export(
        self,
        folder: str | Path,
        *,
        runs: Sequence[str] = (),
        where: Sequence[str] = (),
        figures: str | Sequence[str] | None = None,
        **choices: Any,
    ) -> list[Path]:
        """The manuscript package. It takes the keywords of `table`.

        `figures` are the formats of the figures' files, out of png, svg, pdf and tiff.
        """
        view = _view(self._db, runs, where, choices)
        return export.write(self._db, view, Path(folder), figures=figures)


def _view(
    db: Database, runs: Sequence[str], where: Sequence[str], choices: Mapping[str, Any]
) -> View:
    choices = {**choices, "adjust": tuple(_listed(choices.get("adjust", ())))}
    choices["baseline"] = present_name(db, choices.get("baseline", ""))
    return View(tuple(_listed(runs)), tuple(_listed(where)), **choices)


def _listed(values: Sequence[Any] | Path) -> Sequence[Any]:
    return [values] if isinstance(values, str | Path) else values


def _warn(problems: Sequence[Problem | str], depth: int = 3) -> None:
    if problems:
        warnings.warn("\n".join(map(str, problems)), stacklevel=depth)
