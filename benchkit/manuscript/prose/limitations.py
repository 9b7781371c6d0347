"""The limitations that the study itself shows. The authors add those that it cannot know."""

from collections.abc import Sequence
from statistics import median

from benchkit import stats
from benchkit.analysis import wording
from benchkit.analysis.parts import exam
from benchkit.analysis.parts.humans import estimates
from benchkit.core.text import sentences
from benchkit.manuscript.document import sources
from benchkit.manuscript.prose import open_answers, variants
from benchkit.manuscript.report import Report

_COARSE = 0.05  # a detectable difference above which the exam is called small


def paragraph(reports: Sequence[Report]) -> str:
    """What does not hold for every dataset names those for which it does."""
    datasets: dict[str, list[str]] = {}
    for report in reports:
        for text in filter(None, _of(report)):
            datasets.setdefault(str(text), []).append(f"“{report.results.dataset}”")
    return sentences(
        *(
            text
            if len(names) == len(reports)
            else f"For {wording.joined(names)}: {text[0].lower()}{text[1:]}"
            for text, names in datasets.items()
        )
    )


def _of(report: Report) -> list[object]:
    results, counts = report.results, report.results.counts
    seen = [
        row["detectable"]
        for row in report.tested(report.rows("compare"))
        if row.get("detectable") and row["n"] == len(results.questions)
    ]
    usual = stats.detectable(len(results.questions), exam.USUAL_DISCORDANCE)
    smallest = median(seen) if seen else usual
    report.counts["detectable difference, as the models disagreed"] = smallest or 0
    by_machine = results.scores["read_by"].isin(["rules", "model"]) & (
        results.scores["outcome"] != "pending"
    )
    audited = any(row["n"] for row in report.rows("audit"))
    is_compared = len(results.runs) > 1 or len(results.people) > 0
    without_images = [
        run for run in results.runs if run.settings and run.settings.condition == "none"
    ]
    few = [row["group"] for row in report.rows("groups") if estimates.caveat(row)]
    return [
        results.kind.has_options
        and "Multiple-choice questions test the choice among given options, and accuracy on them "
        "does not show that a model is safe or useful in practice.",
        is_compared
        and (seen or not results.kind.has_criteria)
        and (smallest is None or smallest > _COARSE)
        and (
            f"With {len(results.questions):,} questions"
            f"{' and the observed discordance between models' if seen else ''}, power was below "
            f"80% for differences of under about {wording.percent(smallest)} percentage points"
            f"{'' if results.kind.has_criteria else sources('connor')}, so a result "
            "that is not significant does not show equivalence."
            if smallest
            else "The questions were too few to detect differences."
        ),
        is_compared
        and not any(row["prespecified"] for row in report.rows("primary"))
        and f"No comparison was planned in advance, and the {results.measure} of a model that was "
        "picked as the best tends to be overestimated.",
        "We cannot rule out that the models met these questions in training.",
        variants.limitation(report),
        *open_answers.limitations(report),
        counts["repeats"].max() == 1
        and "Each model answered each question once, so the intervals do not show how far its "
        "responses vary between attempts.",
        counts["questions"].nunique() > 1
        and (results.means.count(axis=1) > 1).any()
        and "The models did not all answer the same questions, so only the paired comparisons are "
        "like for like.",
        any(run.origin == "imported" for run in results.runs)
        and f"{'All' if all(run.origin == 'imported' for run in results.runs) else 'Some'} "
        "responses were collected beforehand, and their prompts and settings could not be verified "
        "from the files.",
        results.questions["images"].any()
        and without_images
        and "Models that were given the text only could not see the images on which some questions "
        "depend.",
        by_machine.any()
        and not (audited or results.kind.has_criteria)
        and "The automatic scoring of the responses was not audited in a sample.",
        report.rows("corrections")
        and "The scoring of at least one question was amended, which can favour the models.",
        few and f"Few people took part ({wording.joined(few)}), and they may not be typical.",
        report.rows("examinees")
        and "The examinees' results come from the exam itself, under other conditions than the "
        "models'.",
    ]
