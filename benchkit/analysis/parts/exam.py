"""The exam itself, and what was corrected in it."""

import re
from dataclasses import replace

import pandas as pd

from benchkit import stats
from benchkit.analysis import exhibits, ranking, wording
from benchkit.analysis import results as loading
from benchkit.analysis.exhibits import Columns, Exhibit, Row, Table
from benchkit.analysis.parts import accuracy, subgroups
from benchkit.analysis.parts.open_answers import scores
from benchkit.analysis.results import Results
from benchkit.core.text import counted, sentences
from benchkit.store import outcomes
from benchkit.store.exam import corrections, exams, grouping
from benchkit.tasks import scoring

USUAL_DISCORDANCE = 0.2
_CREDITED = "Credited to all"


def numbers(results: Results) -> pd.DataFrame:
    everything = (
        {"": {"All questions": list(results.questions.index)}} if len(results.questions) else {}
    )
    rows = []
    for by, groups in (everything | results.groupings).items():
        for group, ids in groups.items():
            questions = results.questions.loc[ids]
            human = questions["human_correct"].mean() if by else results.marks.examinees
            lengths = questions["length"].quantile([0.5, 0.25, 0.75])
            rows.append(
                (
                    results.dataset,
                    by,
                    group,
                    len(questions),
                    len(questions) / len(results.questions),
                    *lengths,
                    int((questions["images"] > 0).sum()),
                    human,
                )
            )
    columns = [
        "dataset",
        "by",
        "group",
        "questions",
        "share",
        "length",
        "length_q1",
        "length_q3",
        "with_images",
        "human_correct",
    ]
    return pd.DataFrame(rows, columns=columns)


def table(results: Results) -> Table:
    frame, has_text = numbers(results), results.questions["length"].any()
    columns: Columns = {
        "Subgroup": "group",
        "Questions, n (%)": lambda r: f"{r['questions']:,} ({wording.percent(r['share'])})",
        **({"Length, median (IQR)": _length} if has_text else {}),
        **({"With images": "with_images"} if frame["with_images"].any() else {}),
        **(
            {"Examinees correct, %": lambda r: wording.percent(r["human_correct"])}
            if frame["human_correct"].notna().any()
            else {}
        ),
    }
    length = "Length is in tokens, estimated as one for each four bytes of the question"
    length += "." if results.kind.has_criteria else " and its options."
    difficulty = "Difficulty is by the share of examinees who were right."
    notes = [
        sentences(
            has_text and length, grouping.DIFFICULTY in results.stored_groupings and difficulty
        ),
        power(results),
        *results.left_out,
    ]
    caption = f"Characteristics of the {counted(len(results.questions), 'exam question')}"
    shown = exhibits.table("exam", caption, frame, columns, notes)
    return exhibits.with_headings(shown, lambda r: r["by"] and subgroups.title(r["by"], results))


def _length(row: Row) -> str:
    return f"{row['length']:.0f} ({row['length_q1']:.0f}–{row['length_q3']:.0f})"


def power(results: Results) -> str:
    if results.kind.has_criteria:  # it assumes answers that are right or wrong
        return ""
    n = len(results.questions)
    if (smallest := stats.detectable(n, USUAL_DISCORDANCE)) is None:
        return "These questions are too few to detect any difference between two models."
    return (
        f"Between two models, {n:,} questions detect a difference of {wording.percent(smallest)} "
        f"points with 80% power at the two-sided 5% level, {assumption(smallest)}."
    )


def assumption(detectable: float) -> str:
    """What a detectable difference rests on. It cannot exceed the share on which two differ."""
    if detectable > USUAL_DISCORDANCE:
        return "if every question on which they differ favours the same one"
    return "if just one of the two is right on a fifth of the questions"


def changes(results: Results) -> pd.DataFrame:
    db, dataset = results.db, results.dataset
    reasons, excluded = corrections.key_reasons(db, dataset), corrections.excluded(db, dataset)
    keys, in_order = outcomes.changed_keys(db, dataset), results.display_ids
    rows = [
        (dataset, id, "Key {} to {}".format(*keys[id]), reasons.get(id, ""))
        for id in in_order
        if id in keys
    ]
    checks = scoring.corrected_checks(db, dataset)
    change = "Criteria corrected" if results.kind.has_criteria else "Checks corrected"
    rows += [(dataset, id, change, "") for id in in_order if id in checks]
    counting = exams.measures(db, dataset).index  # not a removed question that has no reply
    rows += [(dataset, id, "Excluded", excluded[id]) for id in counting if id in excluded]
    credited = corrections.credited(db, dataset)
    rows += [(dataset, id, _CREDITED, credited[id]) for id in counting if id in credited]
    return pd.DataFrame(rows, columns=["dataset", "question", "change", "reason"])


def change_in_words(row: Row) -> str:
    return re.sub("^Key ", "Correct answer revised from ", row["change"])


def change_exhibits(results: Results) -> list[Exhibit]:
    if (frame := changes(results)).empty:
        return []
    note = "A correction without a reason came with a later import."
    if results.kind.has_criteria:
        note = "Criteria were corrected by an edit or a later import, after a model had answered."
    key = "criteria were" if results.kind.has_criteria else "correct answer was"
    excluded = "excluded or credited" if (frame["change"] == _CREDITED).any() else "excluded"
    shown: list[Exhibit] = [
        exhibits.table(
            "corrections",
            f"Exam questions that were {excluded}, or whose {key} revised",
            frame,
            {
                "Question": lambda row: results.display_name(row["question"]),
                "Change": change_in_words,
                "Reason": "reason",
            },
            [note] if (frame["reason"] == "").any() else [],
        )
    ]
    if not results.view.original_key:
        original = loading.load(
            results.db, results.dataset, replace(results.view, original_key=True)
        )
        is_open = results.kind.has_criteria
        shown.append(
            (scores.table if is_open else accuracy.table)(
                original,
                "original key",
                f"{results.measure_title} of {ranking.scope(original)}, by the exam's "
                f"original {'criteria' if is_open else 'answers'} and "
                f"with no question {excluded}",
            )
        )
    return shown
