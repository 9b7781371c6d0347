"""The study's tables by name, as data frames with unrounded numbers."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from benchkit.analysis import exhibits, results, run_tables
from benchkit.analysis.parts import (
    accuracy,
    adjusted,
    answers,
    checks,
    conditions,
    consistency,
    exam,
    first_letter,
    flow,
    imported,
    interactions,
    models,
    pairs,
    points,
    ratings,
    readers,
    stability,
    subgroups,
    variant_pairs,
    years,
)
from benchkit.analysis.parts.humans import examinees, groups
from benchkit.analysis.parts.open_answers import agreement, scores
from benchkit.analysis.plan import primary
from benchkit.analysis.results import Results, View
from benchkit.core import criteria
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Run
from benchkit.store import Database, outcomes, runs, usage
from benchkit.store.exam import corrections, exams
from benchkit.store.review import labels
from benchkit.tasks import scoring
from benchkit.tasks.open import marks


def _responses(db: Database, chosen: list[Run]) -> pd.DataFrame:
    frame = scoring.responses(db, chosen)
    excluded = {
        dataset: corrections.excluded(db, dataset) for dataset in {r.dataset for r in chosen}
    }
    keys = {(run.name, id) for run in chosen for id in excluded[run.dataset]}
    if varied := [run for run in chosen if run.variant]:
        void = outcomes.void_changes(db, varied)
        keys |= set(zip(void["run"], void["question"], strict=True))
    return frame.assign(
        excluded=pd.MultiIndex.from_frame(frame[["run", "question"]]).isin(keys) if keys else False
    )


def _agreement(db: Database, chosen: list[Run]) -> pd.DataFrame:
    """With a row for the reviewers' marks on criteria, which `table judge` has in full."""
    on_marks = agreement.of_replies(marks.load(db, chosen))
    on_marks = on_marks[(on_marks["judge"] == "") & (on_marks["marks"] == agreement.THREE_MARKS)]
    on_marks = on_marks.rename(columns={"kappa_low": "ci_low", "kappa_high": "ci_high"})
    frame = readers.agreement(db, chosen)
    return exhibits.concat(
        [frame, on_marks.assign(rubric="criteria").reindex(columns=frame.columns)]
    )


def people_answers(loaded: Results) -> pd.DataFrame:
    return with_display_ids(loaded, _answers(loaded))


def _answers(loaded: Results) -> pd.DataFrame:
    return loaded.people.assign(dataset=loaded.dataset)


OF_RUNS: dict[str, Callable[[Database, list[Run]], pd.DataFrame]] = {
    "runs": run_tables.runs_table,
    "responses": _responses,
    "calls": usage.calls,
    "captions": run_tables.captions_table,
    "labels": lambda db, chosen: labels.history(db, [run.id for run in chosen]),
    "agreement": _agreement,
    "ratings": ratings.means,
    "audit": readers.audit,
    "differences": imported.differences,
}
OF_RESULTS: dict[str, Callable[[Results], pd.DataFrame]] = {
    "accuracy": accuracy.numbers,
    "pass-marks": points.pass_marks,
    "compare": pairs.numbers,
    "primary": primary.numbers,
    "examinees": examinees.numbers,
    "people": groups.people,
    "people-answers": _answers,
    "groups": groups.numbers,
    "against-groups": groups.differences,
    "adjusted": adjusted.numbers,
    "interactions": interactions.numbers,
    "exam": exam.numbers,
    "subgroups": subgroups.numbers,
    "conditions": conditions.numbers,
    "variants": variant_pairs.numbers,
    "contrasts": models.contrasts,
    "costs": models.costs,
    "years": years.numbers,
    "cutoffs": years.across_cutoff,
    "consistency": consistency.numbers,
    "calibration": consistency.calibration,
    "confusion": answers.confusion,
    "letters": answers.letters,
    "suspects": answers.suspects,
    "corrections": exam.changes,
    "readers": readers.flow,
    "flow": flow.numbers,
    "categories": ratings.categories,
    "matching": stability.matching,
    "votes": stability.votes,
    "majority": stability.majorities,
    "flags": stability.flags,
    "first-letter": first_letter.numbers,
    "first-letter-differences": first_letter.differences,
    "scores": lambda loaded: scores.numbers(loaded) if loaded.open_runs else checks.numbers(loaded),
    "criteria": scores.by_criteria_tag,
    "marks": scores.each_mark,
    "judge": agreement.numbers,
    "checks": checks.each_check,
    "improvement": checks.improvement,
    "errors": checks.errors,
}


# The others set runs against each other or against people, and have variants only if named.
_WITH_VARIANTS: tuple[str, ...] = (
    "accuracy",
    "variants",
    "costs",
    "readers",
    "flow",
    "flags",
    "letters",
)
_WITH_VARIANTS += ("scores", "criteria", "marks", "judge")

_RIGHT_OR_WRONG = ("adjusted", "interactions", "consistency", "calibration", "matching", "majority")


def table(db: Database, name: str, view: View) -> pd.DataFrame:
    """A table of the view's runs, or of all, dataset by dataset, with display ids."""
    if name in OF_RUNS:
        with db.transaction():
            frame = OF_RUNS[name](db, results.chosen_runs(db, view.runs))
            if view.where or view.original_key:
                frame = _filtered(db, frame, view)
            return by_run_with_names(db, frame, exams.display_ids)
    if name not in OF_RESULTS:
        raise BenchkitError(
            f"There is no table “{name}”. Choose from: {', '.join([*OF_RESULTS, *OF_RUNS])}."
        )
    if view.baseline:
        view = replace(view, runs=view.runs and (*view.runs, view.baseline))
        results.chosen_runs(db, [view.baseline])
    is_apart = name not in _WITH_VARIANTS and not view.runs
    loaded = results.load_each(db, results.with_variants_apart(db, view) if is_apart else view)
    if name in ("exam", "corrections", "people", "people-answers", "groups") and not view.runs:
        loaded = [results.load(db, dataset.name, view) for dataset in exams.datasets(db)]
    if name in _RIGHT_OR_WRONG and loaded:
        if all(each.kind.has_criteria for each in loaded):
            raise BenchkitError(
                f"The table “{name}” is for answers that are right or wrong, and not for open "
                "ones. See the tables scores, subgroups and compare."
            )
        loaded = [each for each in loaded if not each.kind.has_criteria]
    adjusted.require_tags(loaded, view)
    loaded = loaded or [results.load(db, "")]
    frame = exhibits.concat([with_display_ids(each, OF_RESULTS[name](each)) for each in loaded])
    if name == "compare" and view.runs:
        pairs.require(frame)
    return frame


def with_display_ids(loaded: Results, frame: pd.DataFrame) -> pd.DataFrame:
    """Within the package a question goes by its permanent id, which no output may show."""
    if "question" not in frame or frame.empty:
        return frame
    return frame.assign(question=frame["question"].map(loaded.display_ids))


def by_run_with_names(
    db: Database, frame: pd.DataFrame, names_of: Callable[[Database, str], dict[str, str]]
) -> pd.DataFrame:
    """The rows of runs on any datasets, with `names_of` in place of the permanent ids."""
    if "question" not in frame or frame.empty:
        return frame
    dataset_of = {run.name: run.dataset for run in runs.all_runs(db)}
    names = {dataset: names_of(db, dataset) for dataset in set(dataset_of.values())}
    pairs = zip(frame["run"].tolist(), frame["question"].tolist(), strict=True)
    return frame.assign(question=[names[dataset_of[run]].get(id, id) for run, id in pairs])


def _filtered(db: Database, frame: pd.DataFrame, view: View) -> pd.DataFrame:
    if view.original_key or "question" not in frame:
        raise BenchkitError(
            "This table cannot be narrowed so. Leave out --where and --original-key."
        )
    kept = exhibits.concat(
        [each.scores[["run", "question"]].drop_duplicates() for each in results.load_each(db, view)]
        or [frame]
    )
    return frame.merge(kept[["run", "question"]])


def questions(db: Database, dataset: str, with_removed: bool = False) -> pd.DataFrame:
    removed = exams.removed(db, dataset) if with_removed else []
    frame = pd.DataFrame(
        vars(q)
        | {
            "id": q.display_id,
            "key": list(q.key),
            "images": list(q.images),
            "checks": [{"type": c.kind, "values": list(c.values)} for c in q.checks],
            "criteria": [c._asdict() | {"tags": list(c.tags)} for c in criteria.listed(q.checks)],
            "reference": criteria.reference(q.checks),
            "conversation": [turn._asdict() for turn in q.conversation],
        }
        for q in exams.questions(db, dataset) + removed
    )
    return frame.drop(columns=["display_id", "image_sources", "from_details", "change"])
