"""The Results. They state what was found, and leave its meaning to the authors."""

from collections.abc import Sequence

from benchkit.analysis.exhibits import Exhibit, Table
from benchkit.analysis.wording import percent
from benchkit.core.text import sentences
from benchkit.manuscript import document
from benchkit.manuscript.document import Block, Heading
from benchkit.manuscript.prose import findings_accuracy as main
from benchkit.manuscript.prose import findings_people as people
from benchkit.manuscript.prose import findings_secondary as secondary
from benchkit.manuscript.prose import methods, open_answers, phrases, variants
from benchkit.manuscript.report import Report
from benchkit.tasks.task_kind import Analysis

# What the exhibits of an analysis show, where no sentence has cited them.
_TOPICS = {
    Analysis.CHECKS: "the single checks",
    Analysis.ACCURACY: "accuracy",
    Analysis.SCORE: "the scores by criteria",
    Analysis.JUDGE: "the agreement on the criteria",
    Analysis.COMPARE: "the comparisons",
    Analysis.PEOPLE: "the comparisons with people",
    Analysis.SUBGROUPS: "all subgroups",
    Analysis.IMAGES: "the image conditions by subgroup",
    Analysis.VARIANTS: "the variants",
    Analysis.MODELS: "the results by the models' size, cost, speed or training cut-off",
    Analysis.CONSISTENCY: "consistency",
    Analysis.OPTIONS: "the options chosen and the results by question",
    Analysis.REPLIES: "the review",
    Analysis.EXAM: "the exam",
}


def of(report: Report) -> list[Block]:
    sections = {
        report.results.measure_title: [
            sentences(main.provisional(report), main.primary(report)),
            sentences(
                main.ranking(report),
                main.not_ranked(report),
                main.chance_and_non_answers(report),
                main.marks(report),
            ),
            sentences(main.differences(report), main.original_answers(report)),
            *(open_answers.findings(report) if report.results.kind.has_criteria else ()),
        ],
        "Comparison with people": [people.groups(report), people.examinees(report)],
        "Images": [secondary.images(report)],
        "Variants of the questions": [variants.findings(report)],
        "Agreement on the criteria": [open_answers.judge(report)],
        "Subgroups": [sentences(secondary.by_subgroup(report), secondary.adjusted(report))],
        "Other analyses": [
            sentences(
                secondary.checks(report), secondary.models(report), secondary.consistency(report)
            ),
            sentences(
                secondary.rated(report), secondary.letters(report), secondary.suspects(report)
            ),
        ],
    }
    written = [text for paragraphs in sections.values() for text in paragraphs]
    sections["Other analyses"].append(_not_yet_cited(report, written))
    blocks: list[Block] = []
    for heading, paragraphs in sections.items():
        if any(paragraphs):
            blocks += [Heading(heading), *filter(None, paragraphs)]
    return blocks


def _not_yet_cited(report: Report, written: Sequence[str]) -> str:
    cited = {key for text in written for keys in document.marks(text, "exhibits") for key in keys}
    cited |= {report.key(name) for name in methods.CITED}
    parts = [
        _TOPICS[analysis] + mention
        for analysis, names in report.by_analysis.items()
        if (mention := report.cite(*(name for name in names if report.key(name) not in cited)))
    ]
    return f"We also report {'; '.join(parts)}." if parts else ""


def of_protocol(exhibit: Exhibit, key: str) -> str:
    """A protocol's tables are of many shapes. Where one has accuracies, their range is given."""
    rows = exhibit.rows if isinstance(exhibit, Table) else ()
    values = [row["accuracy"] for row in rows if row.get("accuracy") is not None]
    ends = dict.fromkeys(f"{percent(pick(values))}%" for pick in (min, max) if values)
    topic = phrases.uncapitalized(exhibit.caption)
    finding = f", where accuracy was {' to '.join(ends)}" if ends else ""
    return f"{document.exhibits(key)} shows {topic}{finding}."
