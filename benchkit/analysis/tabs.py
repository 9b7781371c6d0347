"""The tables and figures of each analysis, which has a tab on the page."""

from collections.abc import Callable

from benchkit.analysis.exhibits import Exhibit
from benchkit.analysis.parts import (
    accuracy,
    adjusted,
    answers,
    checks,
    conditions,
    consistency,
    exam,
    flow,
    interactions,
    models,
    pairs,
    points,
    readers,
    subgroups,
    variant_pairs,
    variants,
    years,
)
from benchkit.analysis.parts.humans import examinees, groups
from benchkit.analysis.parts.open_answers import agreement, scores
from benchkit.analysis.plan import primary
from benchkit.analysis.results import Results
from benchkit.core import criteria
from benchkit.tasks.task_kind import Analysis

Part = Callable[[Results], list[Exhibit]]

_PARTS: dict[Analysis, Part] = {
    Analysis.CHECKS: checks.exhibits_of,
    Analysis.SCORE: scores.exhibits_of,
    Analysis.JUDGE: lambda results: agreement.exhibits_of(variant_pairs.with_open_answers(results)),
    Analysis.ACCURACY: lambda results: accuracy.exhibits_of(results) + points.exhibits_of(results),
    Analysis.COMPARE: lambda results: primary.exhibits_of(results) + pairs.exhibits_of(results),
    Analysis.PEOPLE: lambda results: groups.exhibits_of(results) + examinees.exhibits_of(results),
    Analysis.SUBGROUPS: lambda results: (
        subgroups.exhibits_of(results)
        + (
            []
            if results.kind.has_criteria
            else adjusted.exhibits_of(results) + interactions.exhibits_of(results)
        )
    ),
    Analysis.IMAGES: conditions.exhibits_of,
    Analysis.VARIANTS: variants.exhibits_of,
    Analysis.MODELS: lambda results: models.exhibits_of(results) + years.exhibits_of(results),
    Analysis.CONSISTENCY: consistency.exhibits_of,
    Analysis.OPTIONS: answers.exhibits_of,
    Analysis.REPLIES: lambda results: (
        ([] if results.kind.has_criteria else flow.exhibits_of(results))
        + readers.exhibits_of(results)
    ),
    Analysis.EXAM: lambda results: (
        answers.suspect_exhibits(results) + exam.change_exhibits(results)
    ),
}


def of(results: Results) -> dict[Analysis, Part]:
    """The analyses that apply to the dataset's kind of task."""
    has_people = len(results.people) or results.questions["human_correct"].notna().any()
    varied = variant_pairs.of(results)
    applies = {
        Analysis.PEOPLE: has_people,
        Analysis.VARIANTS: varied,
        Analysis.JUDGE: results.kind.has_criteria or criteria.KIND in {v.variant for v in varied},
    }
    return {name: _PARTS[name] for name in results.kind.analyses if applies.get(name, True)}


def all_exhibits(results: Results) -> list[Exhibit]:
    shown = [exhibit for part in of(results).values() for exhibit in part(results)]
    shown.sort(key=lambda exhibit: exhibit.name != "primary")
    return [models.table(results), exam.table(results), *shown]
