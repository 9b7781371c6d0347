"""The title page and the structured abstract."""

from collections.abc import Sequence

from benchkit.analysis import wording
from benchkit.core.text import sentences
from benchkit.manuscript.document import Block, Heading, Labelled, blank
from benchkit.manuscript.prose import (
    blanks,
    findings_accuracy,
    findings_people,
    findings_secondary,
    methods,
    open_answers,
    variants,
)
from benchkit.manuscript.report import Report
from benchkit.store import manuscript_choices


def title_page(reports: Sequence[Report]) -> list[Block]:
    typed = manuscript_choices.blanks(reports[0].results.db).get(blanks.TITLE)
    return [
        Heading(typed or _title(reports), 0),
        blank("authors"),
        blank("affiliations"),
        Labelled("Corresponding author", blank("corresponding author")),
    ]


def _title(reports: Sequence[Report]) -> str:
    models = {
        run.model: run.name if report.results.unit == "model" else run.model.short_name
        for report in reports
        for run in report.results.runs
    }
    who = wording.joined([*models.values()]) if len(models) < 3 else "large language models"
    what = _task(reports)
    has_people = any(len(report.results.people) for report in reports)
    design = "a comparative evaluation" if len(models) > 1 or has_people else "an evaluation"
    return (
        f"{'Performance' if _are_open(reports) else 'Accuracy'} of "
        f"{who}{', and of human participants,' if has_people else ''} on {what}: {design}"
    )


def blocks(reports: Sequence[Report]) -> list[Block]:
    def start(report: Report) -> str:
        return f"{report.results.dataset}:" if len(reports) > 1 else ""

    return [
        Labelled("Background", blank("background")),
        Labelled("Objective", _objective(reports)),
        Labelled(
            "Methods",
            sentences(
                *map(_methods, reports),
                f"The main outcome was {_outcome(reports)}, with a 95% confidence interval (CI).",
            ),
        ),
        Labelled("Results", sentences(*(sentences(start(r), _results(r)) for r in reports))),
        Labelled("Conclusions", blank("conclusions")),
    ]


def _objective(reports: Sequence[Report]) -> str:
    results = [report.results for report in reports]
    who = "language models" if sum(len(each.runs) for each in results) > 1 else "a language model"
    aims = [
        f"measure the {'performance' if _are_open(reports) else 'accuracy'} of {who} on "
        f"{_task(reports)}"
    ]
    if any(len(r.results.people) or r.reported_rows("examinees") for r in reports):
        aims.append("to compare it with that of people")
    if any(report.reported_rows("conditions") for report in reports):
        aims.append("to assess how it depends on the way in which images are given")
    if any(report.reported_rows("variants") for report in reports):
        aims.append("to test whether it holds when the questions are changed")
    return f"To {wording.joined(aims)}."


def _are_open(reports: Sequence[Report]) -> bool:
    return any(report.results.kind.has_criteria for report in reports)


def _outcome(reports: Sequence[Report]) -> str:
    score = "the score, which is the share of the criteria's points that a response met"
    return " or ".join(dict.fromkeys(score if _are_open([r]) else "accuracy" for r in reports))


def _task(reports: Sequence[Report]) -> str:
    if all(report.results.kind.has_criteria for report in reports):
        return "open medical questions"
    return "clinical tasks" if reports[0].results.kind.checks else "medical examination questions"


def _methods(report: Report) -> str:
    results = report.results
    planned = [f"{r['a']} versus {r['b']}" for r in report.rows("primary") if r["prespecified"]]
    others = (
        [f"{methods.people(report)} who answered the same questions"] if len(results.people) else []
    )
    others += ["the exam's own examinees"] if report.reported_rows("examinees") else []
    return sentences(
        f"In this cross-sectional study, we evaluated {methods.models(report)} on "
        f"{methods.questions_from(report)}.",
        others and f"The comparators were {wording.joined(others)}.",
        planned and f"We pre-specified {wording.joined(planned)} as primary.",
    )


def _results(report: Report) -> str:
    best = report.ranked[:1]
    return sentences(
        findings_accuracy.primary(report, is_brief=True),
        findings_accuracy.ranking(report, is_brief=True),
        findings_accuracy.not_ranked(report, is_brief=True),
        open_answers.corrected(report),
        open_answers.judge(report, is_brief=True),
        findings_secondary.images(report, is_brief=True),
        variants.findings(report, is_brief=True),
        findings_people.groups(report, is_brief=True),
        findings_people.examinees(report, is_brief=True),
        not best
        and "Too few responses have been read to give "
        f"{'a score' if _are_open([report]) else 'an accuracy'}.",
        findings_accuracy.provisional(report),
    )
