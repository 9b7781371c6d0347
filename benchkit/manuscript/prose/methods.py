"""The Methods. Each sentence rests on what the study file shows; the rest is a blank."""

import platform
from importlib.metadata import version

from benchkit.analysis import exhibits, wording
from benchkit.analysis.parts import exam, points
from benchkit.analysis.parts.humans import estimates
from benchkit.core.text import sentences
from benchkit.core.version import __version__
from benchkit.manuscript.document import Block, Heading, blank, sources
from benchkit.manuscript.prose import (
    methods_asking,
    methods_people,
    methods_plan,
    methods_reading,
    methods_review,
    methods_statistics,
    open_answers,
    variants,
)
from benchkit.manuscript.report import Report
from benchkit.store.exam import mend_records, pass_marks, set_aside

# The exhibits that the Methods cite, wherever the study has them.
CITED = ["table exam", "figure flow", "table corrections", "table models"]
CITED += ["table agreement", "table audit"]


def of(report: Report) -> list[Block]:
    return [
        Heading("Questions"),
        questions(report),
        Heading("Models and prompts"),
        *methods_asking.paragraphs(report, models(report)),
        Heading("Scoring of responses"),
        "" if report.results.kind.has_criteria else methods_reading.paragraph(report),
        *methods_review.paragraphs(report),
        *variants.methods(report),
        *open_answers.methods(report),
        *methods_people.section(report, people(report)),
        Heading("Statistical analysis"),
        methods_statistics.paragraph(report),
        methods_plan.paragraph(report),
        methods_people.statistics(report),
        methods_plan.adjusted_analysis(report),
    ]


def models(report: Report) -> str:
    """As in "5 language models in 11 configurations"."""
    runs = report.results.runs
    number = report.count("models", len({run.model for run in runs}), "language model")
    if report.results.unit == "model":
        return number
    return f"{number} in {report.count('configurations', len(runs), 'configuration')}"


def people(report: Report) -> str:
    return report.count(
        "participants", report.results.people["person"].nunique(), "person", "people"
    )


def questions_from(report: Report) -> str:
    results = report.results
    noun = "multiple-choice question" if results.kind.has_options else "question"
    noun = "open question" if results.kind.has_criteria else noun
    number = report.count("questions", len(results.questions), noun)
    return f"{number} from {blank(f'name, source and language of the exam “{results.dataset}”')}"


def questions(report: Report) -> str:
    results, count = report.results, report.count
    asked, marks = results.questions, results.marks
    options = dict.fromkeys(
        count(f"{end} options", number)
        for end, number in (("fewest", asked["options"].min()), ("most", asked["options"].max()))
    )
    with_images, several = int((asked["images"] > 0).sum()), int((asked["keys"] > 1).sum())
    illustrated = (
        "all" if with_images == len(asked) else count("questions with images", with_images)
    )
    report.counts.update({"pass mark": marks.pass_mark or 0, "points": asked["points"].sum()})
    return sentences(
        f"We used {questions_from(report)}{report.cite('table exam')}, "
        f"{blank(f'licence or permission for “{results.dataset}”')}.",
        blank(f"whether and since when the questions of “{results.dataset}” are public") + ".",
        (removed := int(asked["is_removed"].sum()))
        and f"These include {count('removed questions', removed)} that we removed from the exam "
        "after models had answered.",
        not results.kind.can_be_asked
        and "Of each, we had only whether the responses were right, and not its options.",
        asked["options"].any()
        and f"The questions had {' to '.join(options)} options"
        + (f", and {illustrated} included images." if with_images else "."),
        report.reported_rows("examinees")
        and f"For {count('questions with a share of examinees', len(estimates.shares(results)))} "
        "of the questions, we could use the share of examinees who were right "
        f"({blank(f'who the examinees of “{results.dataset}” were, and how many')}).",
        several
        and f"For {count('questions with several correct options', several)} with several correct "
        "options, only the exact set was correct.",
        (either := int(asked["either"].sum()))
        and f"For {count('questions with alternative answers', either)} that accept either of "
        "several options, any one was correct.",
        results.kind.has_criteria and open_answers.about_the_criteria(report),
        _mends(report),
        _set_aside(report),
        results.has_points
        and f"The questions were worth {points.written(asked['points'].sum())} points in all.",
        marks.pass_mark is not None and f"The pass mark was {marks.pass_mark:.1%}.",
        *(
            f"The pass mark for {pass_marks.printed_part(results.db, results.dataset, mark)} was "
            f"{mark.amount}."
            for mark in pass_marks.of(results.db, results.dataset)
        ),
        *(_as_sentence(note) for note in results.left_out if not note.startswith("Credited")),
        corrections(report),
    )


def _as_sentence(note: str) -> str:
    """A table's note on the questions that it leaves out, in the voice of the Methods."""
    return note.replace("Left out:", "We left out", 1).replace("Only the", "We report only the", 1)


def _mends(report: Report) -> str:
    counts = mend_records.counts_of(report.results.db, report.results.dataset)
    done = [
        f"{verb} {report.count(f'questions that we {verb}', number, 'question')}"
        for verb, number in counts.items()
        if number
    ]
    return f"After the exam was read from its file, we {wording.joined(done)}." if done else ""


def _set_aside(report: Report) -> str:
    if not (items := set_aside.of(report.results.db, report.results.dataset)):
        return ""
    worth = report.counts["points set aside"] = sum(item.points or 0 for item in items)
    number = report.count("items set aside", len(items), "item")
    detail = f", worth {points.written(worth)} of the exam's points" if worth else ""
    return f"We set aside {number} that asked for a number{detail}."


def corrections(report: Report) -> str:
    results = report.results
    if not (changed := exhibits.records(exam.changes(results))):
        return ""
    listed = []
    for row in changed:
        name, change = results.display_name(row["question"]), exam.change_in_words(row)
        reason = (row["reason"] or "").rstrip(".") or blank(f"why question {name} was changed")
        listed.append(f"question {name} ({change[0].lower()}{change[1:]}: {reason})")
    number = report.count("changed questions", len(listed), "question")
    return sentences(
        f"The scoring was amended for {wording.joined(listed) if len(listed) < 6 else number}"
        f"{report.cite('table corrections')}.",
        report.has("table original key")
        and "Since such changes can favour the models, we also give the results without them.",
    )


def software(with_statsmodels: bool) -> str:
    libraries = [f"SciPy {version('scipy')}{sources('scipy')}"]
    if with_statsmodels:
        libraries.append(f"statsmodels {version('statsmodels')}{sources('statsmodels')}")
    return f"benchkit {__version__}, with Python {platform.python_version()}" + (
        f", {wording.joined(libraries)}" if libraries[1:] else f" and {libraries[0]}"
    )
