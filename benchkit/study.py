"""The study object: what a notebook or a script uses."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from benchkit import datasets, outside, prompts, runner
from benchkit.importing import keys, responses
from benchkit.importing.table import Problem
from benchkit.report import export, tables, writers
from benchkit.store import exams, open_database
from benchkit.types import Condition, Output


class Study:
    """One study file, created if it is not there. The app may have it open at the same time."""

    def __init__(self, path: str | Path) -> None:
        self._db = open_database(path, create=True)

    def __repr__(self) -> str:
        return f"Study({str(self._db.path)!r})"

    def __enter__(self) -> "Study":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the file now, so that it can be moved or copied."""
        self._db.release()

    def import_questions(
        self,
        *files: str | Path,
        name: str,
        key_base: Literal[0, 1] | None = None,
        columns: Mapping[str, str] | None = None,
        images: str | Path | None = None,
        skip_bad_rows: bool = False,
    ) -> str:
        """Add a dataset, or update the one of that name. Returns what changed, in words."""
        choices = datasets.Choices(
            columns=columns or {},
            key_form=keys.counted_from(key_base),
            images=[Path(images)] if images else [],
        )
        exam = datasets.read([Path(file) for file in files], choices)
        changes = datasets.save(self._db, name, exam, skip_bad_rows)
        _warn(exam.problems)
        return "\n".join([changes.summary(), *changes.details()])

    def import_responses(
        self, file: str | Path, *, dataset: str, skip_bad_rows: bool = False
    ) -> str:
        """Add replies that were made elsewhere. Returns what was added, in words."""
        found = responses.read(Path(file), exams.questions(self._db, dataset))
        intake = outside.save(self._db, dataset, found.replies, found.problems, skip_bad_rows)
        _warn(intake.problems)
        return intake.summary()

    def questions(self, dataset: str) -> list[dict[str, Any]]:
        return writers.records(tables.questions(self._db, dataset))

    def run(
        self,
        dataset: str,
        model: str,
        *,
        base_url: str | None = None,
        name: str | None = None,
        prompt: str = prompts.DEFAULT,
        specialty: str = "medicine",
        condition: Condition = "none",
        output: Output = "text",
        temperature: float | None = None,
        max_tokens: int | None = None,
        seed: int | None = None,
        repeats: int = 1,
        concurrency: int | None = None,
        limit: int | None = None,
        only_with_images: bool = False,
    ) -> str:
        """Run a model, or resume where the same call stopped. Returns the run's name."""
        wish = runner.Wish(**{k: v for k, v in locals().items() if k != "self"})
        plan = runner.plan(self._db, wish)
        _warn(plan.notes)
        (job,) = runner.start(self._db, [plan])
        job.wait()
        return job.plan.run.name

    def table(self, name: str, *, runs: Sequence[str] = (), test: str = "mcnemar") -> pd.DataFrame:
        """`runs`, `accuracy`, `compare` or `responses`, as `benchkit table` prints them."""
        return tables.asked_for(self._db, name, [runs] if isinstance(runs, str) else runs, test)

    def export(self, folder: str | Path) -> list[Path]:
        return writers.write_files(Path(folder), export.files(self._db))


def _warn(problems: Sequence[Problem | str]) -> None:
    if problems:
        warnings.warn("\n".join(map(str, problems)), stacklevel=3)
