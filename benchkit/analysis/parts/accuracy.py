"""Each run's accuracy, and what became of its replies."""

from dataclasses import asdict
from functools import partial
from typing import Any

import pandas as pd

from benchkit import stats
from benchkit.analysis import exhibits, ranking, wording
from benchkit.analysis.exhibits import Exhibit, Figure, Row
from benchkit.analysis.figures import axes, charts, row_plots, style
from benchkit.analysis.figures.drawing import Link
from benchkit.analysis.figures.row_plots import Bar, Panel, PlotRow, Segment
from benchkit.analysis.parts import points
from benchkit.analysis.results import Results, count_notes
from benchkit.core.records import OUTCOMES
from benchkit.core.text import counted, sentences
from benchkit.store import usage

_COLUMNS = ["run", "dataset", "n", "questions", "accuracy", "ci_low", "ci_high", "interval"]
_COLUMNS += [*OUTCOMES, "missing", "lowest", "highest", "to_examinees", "to_pass_mark", "cut_off"]
_COLUMNS += ["captions_failed", "captions_disputed", "older_wording"]
_COLUMNS += ["repeats", "fewer_repeats", "filtered", "note", "points", "points_possible"]
_COLUMNS += ["not_asked"]
_COLOURS = {  # each of its own lightness, for greyscale
    "correct": style.SLATE,
    "incorrect": "#d3d9df",
    "2op": "#b0568f",
    "eop": "#f0b849",
    "nop": "#5aa7d6",
    "filtered": "#7a5230",
    "error": "#000000",
    "pending": "#ffffff",
}
_NO_ANSWER = ["2op", "eop", "nop", "error"]


def numbers(results: Results) -> pd.DataFrame:
    rows = []
    for name, counts in zip(results.names, exhibits.records(results.counts), strict=True):
        scored = results.scored(name)
        estimate = stats.accuracy(scored)
        marks = {
            "to_examinees": _examinees_mean(results, scored),
            "to_pass_mark": results.marks.pass_mark,
        }
        distances = {
            field: None if mark is None or estimate.accuracy is None else estimate.accuracy - mark
            for field, mark in marks.items()
        }
        labels = {"run": name, "dataset": results.dataset, "note": " ".join(results.notes([name]))}
        rows.append(counts | asdict(estimate) | distances | labels | points.of_run(results, name))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _examinees_mean(results: Results, scored: stats.Scored) -> float | None:
    """The examinees' mean on the questions that this run answered."""
    shares = results.questions["human_correct"].reindex(scored.means.dropna().index)
    if len(shares) < len(results.questions):
        return float(shares.mean()) if shares.notna().any() else None
    return results.marks.examinees


def table(results: Results, name: str = "accuracy", caption: str = "") -> exhibits.Table:
    frame = ranking.in_order(results, numbers(results))

    def star(row: Row) -> str:
        return " *" if row["pending"] or row["missing"] else ""

    def accuracy(row: Row) -> str:
        is_unread = row["run"] in results.mostly_unread
        return ranking.accuracy_cell(results, row) + ("" if is_unread else star(row))

    def distance(row: Row, field: str) -> str:
        return wording.percent(None if row["run"] in results.mostly_unread else row[field])

    columns: dict[str, Any] = {
        "Model": lambda row: ranking.label(results, row["run"]),
        "Correct / responses": lambda row: f"{row['correct']:,} / {row['n']:,}",
        "Accuracy, % (95% CI)": accuracy,
    }
    if frame[_NO_ANSWER].to_numpy().any():
        columns["No valid answer"] = lambda row: f"{sum(row[each] for each in _NO_ANSWER):,}"
    if frame["pending"].any():
        columns[wording.OUTCOMES["pending"]] = "pending"
    if results.has_points:
        columns["Points"] = lambda row: points.in_words(row) + star(row)
    for field, heading in (
        ("to_examinees", "Against examinees, points"),
        ("to_pass_mark", "Against pass mark, points"),
    ):
        # With the examinees' share of each question, a table of its own compares them properly.
        is_paired = field == "to_examinees" and results.questions["human_correct"].notna().any()
        if frame[field].notna().any() and not is_paired:
            columns[heading] = partial(distance, field=field)
    notes = [
        sentences(
            "Accuracy is correct responses over all responses.",
            (frame["repeats"] > 1).any() and "With repeats, it is the mean over questions.",
            f"Intervals: {exhibits.named_methods(frame, 'interval')}.",
        ),
        "A question with several right options counts only if all, and no others, were chosen."
        if (results.questions["keys"] > 1).any()
        else "",
        "Where a question accepts either of several options, any one of them is correct."
        if results.questions["either"].any()
        else "",
        _no_answer_note(frame),
        _marks_note(results),
        points.note(results),
        "* Not final." if frame["pending"].any() or frame["missing"].any() else "",
        ranking.unread_note(results, results.names, has_range=True),
        *results.notes(results.names),
    ]
    troubles = {
        "cut_off": "Responses or image descriptions that reached the length limit",
        "captions_failed": "Unusable because the model would not describe the image",
    }
    notes += count_notes(results, frame, troubles)
    notes += [f"{run}: {words}." for run, words in other_models(results).items()]
    caption = caption or f"Accuracy of {ranking.scope(results)}"
    shown = exhibits.table(name, caption, frame, columns, notes)
    return exhibits.with_headings(shown, lambda row: ranking.heading(results, row["run"]))


def _no_answer_note(counts: pd.DataFrame) -> str:
    totals = _shown_counts(counts)[[*_NO_ANSWER, "filtered"]].sum()
    kinds = [f"{wording.SHOWN_OUTCOMES[str(k)].lower()} ({n:,})" for k, n in totals.items() if n]
    return f"No valid answer, which counts as not correct: {', '.join(kinds)}." if kinds else ""


def other_models(results: Results) -> dict[str, str]:
    """By run, where its server named another model than the one that was asked for."""
    quirks = usage.quirks(results.db)
    return {
        run.name: f"in {counted(use.calls, 'call')}, the server named "
        f"{wording.joined(use.messages)} as the model, and not {run.model.short_name}"
        for run in results.runs
        if (use := quirks.get(run.id, {}).get("other_model"))
    }


def _shown_counts(counts: pd.DataFrame) -> pd.DataFrame:
    return counts.assign(nop=counts["nop"] - counts["filtered"])[list(wording.SHOWN_OUTCOMES)]


def _marks_note(results: Results) -> str:
    marks = {
        "the examinees' mean": results.marks.examinees,
        "the pass mark": results.marks.pass_mark,
    }
    parts = [
        f"{name} is {wording.percent(mark)}%" for name, mark in marks.items() if mark is not None
    ]
    return f"For comparison, {wording.joined(parts)}." if parts else ""


def exhibits_of(results: Results) -> list[Exhibit]:
    return [table(results), *([] if results.scores.empty else _figures(results))]


def _figures(results: Results) -> list[Figure]:
    counts = _shown_counts(results.counts)
    colours = {outcome: colour for outcome, colour in _COLOURS.items() if counts[outcome].any()}
    questions = results.counts["questions"]
    is_uneven = questions.nunique() > 1

    def segment(run: str, outcome: str) -> Segment:
        count = int(counts[outcome][run])
        tip = f"{run}: {wording.SHOWN_OUTCOMES[outcome].lower()}, {counted(count, 'response')}"
        return Segment(count, colours[outcome], Link({"run": run, "outcome": outcome}, tip))

    rows = [
        PlotRow(
            ranking.label(results, run),
            [[ranking.accuracy_mark(results, run)], [Bar([segment(run, o) for o in colours])]],
            ranking.heading(results, run),
            f"{questions[run]:,}" if is_uneven else "",
            Link({"run": run}, run),
        )
        for run in results.ranked
    ]
    rules = {
        f"{name} ({wording.percent(value)}%)": axes.Rule(value, dash)
        for name, value, dash in (
            ("Examinees' mean", results.marks.examinees, (4, 3)),
            ("Pass mark", results.marks.pass_mark, ()),
        )
        if value is not None
    }
    panels = [
        Panel("Accuracy, % (95% CI)", "A. Accuracy", rules=list(rules.values())),
        Panel("Responses, %", "B. Outcomes"),
    ]
    fills = {wording.SHOWN_OUTCOMES[each]: fill for each, fill in colours.items()}
    legend: axes.Legend = {**rules, **fills}
    notes = [
        "A, the share of each model's responses that were correct, with its 95% confidence "
        "interval (CI). B, the outcomes of all its responses, in percent."
        + (" n is the number of questions that the model answered." if is_uneven else ""),
        ranking.unread_note(results, results.names, has_range=True),
        *results.notes(results.names),
    ]
    caption = f"Accuracy and response outcomes of {ranking.scope(results)}"
    return charts.figures("accuracy", caption, row_plots.draw(rows, panels, legend), notes)
