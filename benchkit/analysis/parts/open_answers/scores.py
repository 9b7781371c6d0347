"""Each run's score, with its contradictions and the length of its replies beside it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from statistics import fmean
from typing import Any

import pandas as pd

from benchkit import stats
from benchkit.analysis import exhibits, ranking, wording
from benchkit.analysis.exhibits import Columns, Exhibit, Figure, Row, Table
from benchkit.analysis.figures import charts, row_plots
from benchkit.analysis.figures.drawing import Link
from benchkit.analysis.figures.row_plots import Estimate, Panel, PlotRow
from benchkit.analysis.parts.open_answers import correction
from benchkit.analysis.results import Results, count_notes
from benchkit.core.text import sentences
from benchkit.store.exam import grouping
from benchkit.tasks.open.marks import MarkedReply

_COLUMNS = ["run", "dataset", "judge", "n", "questions", "score", "ci_low", "ci_high", "interval"]
_COLUMNS += ["pending", "missing", "lowest", "highest", "repeats", "empty", "cut_off"]
_COLUMNS += [
    "scored",
    "contradictions",
    "contradicting",
    "harmful",
    "words",
    "words_q1",
    "words_q3",
]
_COLUMNS += [*correction.COLUMNS, "note"]
_BY_TAG = ["tag", "run", "questions", "criteria", "met", "contradicted", "score", "ci_low"]
_BY_TAG += ["ci_high", "interval", "harmful_criteria", "harmful_met"]
_MOST_TAGS = 30  # in the table that a reader sees
DEFINITION = (
    "A response scores the points that it met over the positive points possible. A model's score "
    "is the mean over questions, cut to 0 and 100%."
)


def _by_run(results: Results) -> dict[str, list[MarkedReply]]:
    by_run = defaultdict(list)
    for reply in results.marked:
        by_run[reply.run.name].append(reply)
    return {name: by_run[name] for name in results.names if name in results.open_runs}


def numbers(results: Results) -> pd.DataFrame:
    rows = []
    for name, replies in _by_run(results).items():
        counts, estimate = results.counts.loc[name].to_dict(), stats.accuracy(results.scored(name))
        row: dict[Any, Any] = counts | asdict(estimate) | {"score": estimate.accuracy}
        row |= {"run": name, "dataset": results.dataset, "note": " ".join(results.notes([name]))}
        rows.append(row | _beside(replies) | correction.of_run(results.db, replies))
    frame = pd.DataFrame(rows, columns=_COLUMNS)
    return frame.astype(dict.fromkeys(["n", "questions", "pending", "missing", "repeats"], int))


def _beside(replies: Sequence[MarkedReply]) -> dict[str, Any]:
    scored = [reply for reply in replies if reply.score is not None]
    # To contradict a harmful statement is no fault.
    wrong = [
        sum(item.mark == "contradicted" and item.criterion.points >= 0 for item in reply.items)
        for reply in scored
    ]
    harms = [[i.mark == "met" for i in reply.items if i.criterion.points < 0] for reply in scored]
    lengths = pd.Series([len(reply.text.split()) for reply in replies if reply.text], dtype=float)
    return {
        "scored": len({reply.question.id for reply in scored}),
        "harmful": fmean(map(any, harms)) if any(harms) else None,
        "judge": next((reply.judge for reply in replies), ""),
        "empty": sum(not reply.text for reply in replies),
        "contradictions": sum(wrong),
        "contradicting": fmean(map(bool, wrong)) if wrong else None,
        **dict(
            zip(("words", "words_q1", "words_q3"), lengths.quantile([0.5, 0.25, 0.75]), strict=True)
        ),
    }


def by_criteria_tag(results: Results) -> pd.DataFrame:
    """The score over a tag's criteria alone, on the questions where those have positive points."""
    rows = []
    for name, replies in _by_run(results).items():
        for tag in sorted({t for r in replies for item in r.items for t in item.criterion.tags}):
            own = [
                replace(reply, items=items)
                for reply in replies
                if (items := [item for item in reply.items if tag in item.criterion.tags])
            ]
            rows.append({"tag": tag, "run": name} | _of_tag(own))
    return pd.DataFrame(rows, columns=_BY_TAG).sort_values("tag", kind="stable", ignore_index=True)


def _of_tag(replies: Sequence[MarkedReply]) -> dict[str, Any]:
    scores = [
        (reply.question.id, reply.score)
        for reply in replies
        if reply.score is not None and any(item.criterion.points > 0 for item in reply.items)
    ]
    means = pd.DataFrame(scores, columns=["question", "score"]).groupby("question")["score"].mean()
    estimate = stats.accuracy(stats.Scored(means.astype(float), True))
    marks = [
        (item.criterion.points < 0, item.mark if reply.text else "not met")
        for reply in replies
        for item in reply.items
    ]
    given, harms = ([m for harms, m in marks if m and harms == side] for side in (False, True))
    return asdict(estimate) | {
        "questions": len(means),
        "score": estimate.accuracy,
        "criteria": len(given),
        "met": given.count("met"),
        "contradicted": given.count("contradicted"),
        "harmful_criteria": len(harms),
        "harmful_met": harms.count("met"),
    }


def each_mark(results: Results) -> pd.DataFrame:
    return marks_of(results.marked)


def marks_of(replies: Sequence[MarkedReply]) -> pd.DataFrame:
    rows = [
        {
            "run": reply.run.name,
            "question": reply.question.id,
            "repeat": reply.response.repeat,
            "criterion": item.criterion.text,
            "points": item.criterion.points,
            "mark": item.mark,
            "marked_by": "person" if item.peoples_mark else "judge" if item.mark else None,
            "judge": reply.judge,
            "judges_mark": item.judges_mark,
            "quote": said.quote if said else "",
            "failure": said.failure if said else "",
            "blind_marks": [f"{name}: {mark}" for name, mark in item.blind.items()],
        }
        for reply in replies
        for item in reply.items
        for said in [item.by_judges.get(reply.judge)]
    ]
    return pd.DataFrame(rows, columns=None if rows else ["run", "question", "criterion", "mark"])


def table(results: Results, name: str = "accuracy", caption: str = "") -> Table:
    """Its name and its field are those of the table of accuracy, whose place it takes."""
    frame = ranking.in_order(results, numbers(results))
    frame = frame.assign(accuracy=frame["score"])
    is_corrected, has_harms = (frame[each].notna().any() for each in ("corrected", "harmful"))

    def score(row: Row) -> str:
        is_open = (row["pending"] or row["missing"]) and row["run"] not in results.mostly_unread
        return ranking.accuracy_cell(results, row) + (" *" if is_open else "")

    columns: Columns = {
        "Model": lambda row: ranking.label(results, row["run"]),
        "Responses": "n",
        "Score, % (95% CI)": score,
        **({"Corrected, % (95% CI)": _corrected} if is_corrected else {}),
        **({"Await marks": "pending"} if frame["pending"].any() else {}),
        **({"Did harm, %": _harmful} if has_harms else {}),
        "With a contradiction, %": lambda row: wording.percent(row["contradicting"]),
        "Words, median (IQR)": _length,
    }
    notes = [
        f"{DEFINITION} Intervals: {exhibits.named_methods(frame, 'interval')}. Longer responses "
        "tend to meet more criteria.",
        "A response did harm if it met a criterion with negative points." if has_harms else "",
        correction.note(frame),
        "* Not final." if frame["pending"].any() or frame["missing"].any() else "",
        ranking.unread_note(results, results.names, has_range=True),
        *results.notes(results.names),
    ]
    troubles = {
        "empty": "Responses that were empty or blocked, and so met no criterion",
        "cut_off": "Responses that reached the length limit, and were marked as they stood",
    }
    notes += count_notes(results, frame, troubles)
    shown = exhibits.table(
        name, caption or f"Score of {ranking.scope(results)}", frame, columns, notes
    )
    return exhibits.with_headings(shown, lambda row: ranking.heading(results, row["run"]))


def _corrected(row: Row) -> str:
    return wording.estimate(row, "corrected", "corrected_low", "corrected_high")


def _harmful(row: Row) -> str:
    return wording.percent(row["harmful"])


def _length(row: Row) -> str:
    if row["words"] is None:
        return "–"
    return f"{row['words']:,.0f} ({row['words_q1']:,.0f}–{row['words_q3']:,.0f})"


def exhibits_of(results: Results) -> list[Exhibit]:
    shown: list[Exhibit] = [main := table(results)]
    if results.means.notna().any(axis=None):
        shown += _figures(results, main.rows)
    if _marked(frame := by_criteria_tag(results)).any():
        shown.append(_tags_table(results, frame))
    return shown


def _figures(results: Results, numbers: Sequence[Row]) -> list[Figure]:
    is_corrected = any(row["corrected"] is not None for row in numbers)
    rows = []
    for row in numbers:
        run, cells = row["run"], [[ranking.accuracy_mark(results, row["run"])]]
        if is_corrected:
            ends = row["corrected"], row["corrected_low"], row["corrected_high"]
            cells.append([Estimate(*ends, _corrected(row), results.markers[run])])
        label, heading = ranking.label(results, run), ranking.heading(results, run)
        rows.append(PlotRow(label, cells, heading, link=Link({"run": run}, run)))
    titles = ("A. As marked", "B. Corrected for the judge") if is_corrected else ("",)
    notes = [
        sentences(
            DEFINITION,
            "Lines are 95% confidence intervals (CI).",
            is_corrected and "B is corrected by a sample that people marked.",
        ),
        ranking.unread_note(results, results.names, has_range=True),
        *results.notes(results.names),
    ]
    drawings = row_plots.draw(rows, [Panel("Score, % (95% CI)", title) for title in titles])
    return charts.figures("accuracy", f"Score of {ranking.scope(results)}", drawings, notes)


def _met(met: int, marked: int) -> str:
    return f"{met:,} / {marked:,}" if marked else "–"


def _harmful_met(row: Row) -> str:
    return _met(row["harmful_met"], row["harmful_criteria"])


def _marked(frame: pd.DataFrame) -> "pd.Series[int]":
    return frame["criteria"] + frame["harmful_criteria"]


def _tags_table(results: Results, frame: pd.DataFrame) -> Table:
    sizes = _marked(frame).groupby(frame["tag"]).sum()
    frame = frame[frame["tag"].isin(sizes.nlargest(_MOST_TAGS).index) & (_marked(frame) > 0)]
    frame = ranking.in_order(results, frame).sort_values("tag", kind="stable")
    columns: Columns = {
        "Model": lambda row: ranking.label(results, row["run"]),
        "n": "questions",
        "Score, % (95% CI)": lambda row: (
            wording.estimate(row, "score") + (" †" if 0 < row["questions"] < grouping.SMALL else "")
        ),
        "Met / marked": lambda row: _met(row["met"], row["criteria"]),
        "Contradicted": "contradicted",
    }
    if frame["harmful_criteria"].any():
        columns = {**columns, "Harmful: met / marked": _harmful_met}
    notes = [
        "The score over a tag's criteria alone, on the n questions where some of those have "
        f"positive points. Intervals: {exhibits.named_methods(frame, 'interval')}.",
        f"Only the {_MOST_TAGS} commonest of {len(sizes):,} tags."
        if len(sizes) > _MOST_TAGS
        else "",
        f"† Fewer than {grouping.SMALL} questions."
        if frame["questions"].between(1, grouping.SMALL - 1).any()
        else "",
        ranking.unread_note(results, results.names),
        *results.notes(results.names),
    ]
    caption = f"Score of {ranking.scope(results)}, by the tags of the criteria"
    shown = exhibits.table("criteria", caption, frame, columns, notes)
    return exhibits.with_headings(shown, lambda row: row["tag"])
