"""Accuracy by exam year against each model's training cut-off, as a check for contamination."""

import re
from collections.abc import Iterator
from dataclasses import replace
from math import ceil

import pandas as pd

from benchkit import stats
from benchkit.analysis import exhibits, ranking, wording
from benchkit.analysis.exhibits import Columns, Exhibit
from benchkit.analysis.figures import charts, row_plots
from benchkit.analysis.figures.drawing import Drawing
from benchkit.analysis.figures.row_plots import Estimate, Panel, PlotRow
from benchkit.analysis.parts import subgroups
from benchkit.analysis.results import Results
from benchkit.importing import names
from benchkit.store.exam import grouping

_SIDES = {-1: "Before its cut-off", 0: "Year of its cut-off", 1: "After its cut-off"}
_MOST_PANELS = 5  # years across the page


def _years(results: Results) -> grouping.Groupings:
    """The text-only questions, grouped by exam year."""
    by = next((by for by in results.groupings if names.is_year(results.tag_of[by])), None)
    text_only = set(
        results.stored_groupings.get(grouping.KIND, {}).get(
            grouping.TEXT, results.questions.index[results.questions["images"] == 0]
        )
    )
    years = {
        year: ids
        for year, ids in results.groupings.get(by or "", {}).items()
        if re.fullmatch(r"\d{4}", year)
    }
    return grouping.within({by: years}, text_only) if by else {}


def numbers(results: Results) -> pd.DataFrame:
    frame = subgroups.numbers(results, _years(results))
    cutoffs = [results.facts[run].cutoff for run in frame["run"]]
    sides = [
        _SIDES[(year > cut[:4]) - (year < cut[:4])] if cut else "Cut-off not known"
        for year, cut in zip(frame["group"], cutoffs, strict=True)
    ]
    return frame.assign(cutoff=cutoffs, side=sides)


def across_cutoff(results: Results) -> pd.DataFrame:
    """The exam's runs are one family for Holm's correction, also those out of view."""
    every = results.with_every_run
    years, rows = next(iter(_years(every).values()), {}), []
    for run, facts in every.facts.items():
        if not facts.cutoff:
            continue
        before = every.scored(
            run, [i for year, ids in years.items() if year < facts.cutoff[:4] for i in ids]
        )
        after = every.scored(
            run, [i for year, ids in years.items() if year > facts.cutoff[:4] for i in ids]
        )
        if before.means.count() and after.means.count():
            counts = before.means.count(), after.means.count()
            rows.append((run, facts.cutoff, *counts, *stats.compare_groups(before, after)))
    columns = ["run", "cutoff", "n_before", "n_after", "difference", "ci_low", "ci_high", "p"]
    frame = pd.DataFrame(rows, columns=[*columns, "test"])
    frame = frame.assign(p_holm=stats.holm(list(frame["p"])))
    return frame[frame["run"].isin(results.names)].reset_index(drop=True)


def _drawings(results: Results, frame: pd.DataFrame) -> Iterator[Drawing]:
    """A row for each run, and a panel for each year."""
    marks = {}
    for row in exhibits.records(frame[frame["questions"] > 0]):
        mark = ranking.mark_of(results, row)
        marker = replace(mark.marker, is_hollow=row["side"] == _SIDES[1])
        text = wording.percent(row["accuracy"])
        marks[row["run"], row["group"]] = replace(mark, marker=marker, text=text)
    sizes = frame.groupby("group", sort=False)["questions"].max()
    years, runs = list(sizes.index), ranking.in_order(results, frame)["run"].unique()
    across = ceil(len(years) / ceil(len(years) / _MOST_PANELS))
    for own in (years[at : at + across] for at in range(0, len(years), across)):
        rows = [
            PlotRow(
                run,
                [[marks.get((run, year), Estimate(None))] for year in own],
                ranking.heading(results, run),
            )
            for run in runs
        ]
        panels = [
            Panel(f"{results.measure_title}, %", f"{year} (n = {sizes[year]:,})") for year in own
        ]
        yield from row_plots.draw(rows, panels, is_wide=True)


def exhibits_of(results: Results) -> list[Exhibit]:
    if not (frame := numbers(results))["questions"].any():
        return []
    questions = int(frame.groupby("group")["questions"].max().sum())
    drawn = frame[
        frame["run"].isin({*frame["run"][frame["questions"] > 0]} - results.mostly_unread)
    ]
    note = "Text-only questions, n of each year. Lines are 95% confidence intervals."
    if (drawn["side"] == _SIDES[1]).any():
        note += " A hollow point is a year after that of the model's training cut-off."
    notes = [note, ranking.not_drawn_note(results), *results.notes(drawn["run"])]
    scope = ranking.scope(results, drawn["run"], questions)
    caption = f"{results.measure_title} of {scope}, by exam year"
    shown: list[Exhibit] = []
    if len(drawn):
        shown += charts.figures("years", caption, _drawings(results, drawn), notes)
    if len(tested := across_cutoff(results)):
        columns: Columns = {
            "Model": "run",
            "Cut-off": "cutoff",
            "Questions before": "n_before",
            "Questions after": "n_after",
            "Before minus after (95% CI)": wording.difference,
            "p": lambda row: wording.p_cell(row["p"]),
            "Adjusted p": lambda row: wording.p_cell(row["p_holm"]),
        }
        note = (
            f"Test: {exhibits.named_methods(tested, 'test')}, on text-only questions; those of "
            "the cut-off's own year are left out. Years also differ in difficulty, so a "
            "difference is no proof of contamination. Holm's correction is over all the models on "
            "this exam."
        )
        shown.append(
            exhibits.table(
                "cutoffs",
                f"{results.measure_title} of "
                f"{ranking.scope(results, tested['run'], questions)}, on exam years before and "
                "after the training cut-off",
                tested,
                columns,
                [note, *results.notes(tested["run"])],
            )
        )
    return shown
