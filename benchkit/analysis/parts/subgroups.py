"""Accuracy by topic, tag, length, difficulty and images."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import pandas as pd

from benchkit import stats
from benchkit.analysis import exhibits, ranking, reference, wording
from benchkit.analysis.exhibits import Exhibit, Figure, Row, Table
from benchkit.analysis.figures import charts, grids, row_plots
from benchkit.analysis.figures.drawing import Drawing, Link
from benchkit.analysis.figures.row_plots import Estimate, Panel, PlotRow
from benchkit.analysis.results import Results
from benchkit.core.text import sentences
from benchkit.store.exam import grouping

_COLUMNS = [
    "by",
    "group",
    "run",
    "questions",
    "accuracy",
    "ci_low",
    "ci_high",
    "interval",
    "small",
    "note",
]
MOST_MODELS = 3  # that one forest plot shows side by side
_MOST_GROUPINGS, _MOST_LINES = 4, 50  # in the paper's figure
SMALL_NOTE = f"† Fewer than {grouping.SMALL} questions."

Subgroup = tuple[str, str]  # a grouping and one of its groups


def numbers(results: Results, groupings: grouping.Groupings | None = None) -> pd.DataFrame:
    rows = []
    notes = {name: " ".join(results.notes([name])) for name in results.names}
    for by, groups in (results.groupings if groupings is None else groupings).items():
        for group, ids in groups.items():
            for run, scored in results.scored_each(ids).items():
                n = int(scored.means.count())
                estimate = asdict(stats.accuracy(scored, normal=results.view.as_published))
                labels = {"by": by, "group": group, "run": run, "questions": n, "note": notes[run]}
                rows.append(labels | estimate | {"small": n < grouping.SMALL})
    return pd.DataFrame(rows, columns=_COLUMNS)


def table(results: Results, name: str, caption: str, frame: pd.DataFrame, note: str = "") -> Table:
    """A row for each group, and a column for each run."""
    wide: dict[tuple[str, str], dict[str, Any]] = {}
    for row in exhibits.records(frame):
        entry = wide.setdefault(
            (row["by"], row["group"]), {"by": row["by"], "group": row["group"], "n": 0, "cells": {}}
        )
        entry["n"], entry["cells"][row["run"]] = max(entry["n"], row["questions"]), row

    def cell(row: Row, run: str) -> str:
        entry = row["cells"][run]
        fewer = f" [{entry['questions']}]" if 0 < entry["questions"] < row["n"] else ""
        ids = results.groupings.get(row["by"], {}).get(row["group"])
        text = ranking.mark_of(results, entry, ids).text if ids else wording.estimate(entry)
        return text + fewer + (" †" if entry["small"] and entry["questions"] else "")

    runs = list(ranking.in_order(results, frame)["run"].unique())
    columns: dict[str, Any] = {"Subgroup": "group", "n": "n"}
    for run in runs:  # which may have the name of another column
        label = ranking.label(results, run)
        columns[f"{label} " if label in columns else label] = partial(cell, run=run)
    notes = [
        note,
        f"{results.measure_title} in % (95% CI: "
        f"{exhibits.named_methods(frame, 'interval')}). n is the number of questions, and stands "
        "in brackets for a model that answered fewer. A question may be in several subgroups, or "
        "in none.",
        SMALL_NOTE if frame["small"].any() else "",
        ranking.unread_note(results, runs, has_range=True),
        *results.notes(runs),
    ]
    shown = exhibits.table(name, caption, pd.DataFrame(list(wide.values())), columns, notes)
    if frame["by"].nunique() > 1:
        shown = exhibits.with_headings(shown, lambda row: title(row["by"], results))
    return replace(shown, fixed_columns=2)


def title(by: str, results: Results | None = None) -> str:
    """A grouping's heading. A name that the authors gave it stays as they wrote it."""
    return by if results and results.tag_of.get(by, by) != by else wording.tag_title(by)


def most_telling(results: Results, groupings: grouping.Groupings) -> list[str]:
    """The groupings that one page has room for. The results have no say, or it would be fishing.

    First come the plan's, then the exam's own tags, images and difficulty, and last the length.
    """
    planned = {tag.casefold() for tag in results.plan.plan.adjusted_for}
    derived = [grouping.KIND, grouping.DIFFICULTY, grouping.LENGTH]
    tags = [by for by in groupings if results.tag_of[by] not in derived]
    # Tags whose subgroups are mostly large enough to say something go first.
    tags.sort(key=lambda by: _is_mostly_small(groupings[by]))
    of_derived = [by for name in derived for by in groupings if results.tag_of[by] == name]
    ordered = [*tags[:2], *of_derived[:-1], *tags[2:], *of_derived[-1:]]
    ordered.sort(key=lambda by: planned.isdisjoint({by.casefold(), results.tag_of[by].casefold()}))
    chosen: list[str] = []
    for by in ordered:
        lines = sum(len(groupings[each]) + 1 for each in (*chosen, by))
        if len(chosen) < _MOST_GROUPINGS and lines <= _MOST_LINES:
            chosen.append(by)
    return chosen


def _is_mostly_small(groups: Mapping[str, Sequence[str]]) -> bool:
    return 2 * sum(len(ids) < grouping.SMALL for ids in groups.values()) > len(groups)


def label(group: str, questions: int) -> str:
    return f"{group} †" if questions < grouping.SMALL else group


def _is_in_panels(subgroups: int, runs: int) -> bool:
    return runs > 1 and subgroups * runs > _MOST_LINES


def forest(
    results: Results,
    marks: Mapping[Subgroup, Mapping[str, Estimate]],
    sizes: Mapping[Subgroup, int],
    runs: Sequence[str],
    panel: Panel,
) -> Iterator[Drawing]:
    """A row for each subgroup, in which each run has a line; of many subgroups, a panel."""
    names = [ranking.label(results, run) for run in runs]
    in_panels = _is_in_panels(len(marks), len(runs))
    rows = []
    for (by, group), own in marks.items():
        each = [own.get(run, Estimate(None, text="–")) for run in runs]
        cells, n = [[mark] for mark in each] if in_panels else [each], sizes[by, group]
        link = Link({"by": by, "group": group, "runs": list(runs)}, group)
        rows.append(PlotRow(label(group, n), cells, title(by, results), f"{n:,}", link))
    if in_panels:
        return row_plots.draw(rows, [replace(panel, title=t) for t in charts.lettered(names)])
    legend = {name: results.markers[run] for name, run in zip(names, runs, strict=True)}
    return row_plots.draw(rows, [panel], legend if len(runs) > 1 else None)


def exhibits_of(results: Results, only: Sequence[str] = ()) -> list[Exhibit]:
    frame = numbers(results, {by: results.groupings[by] for by in only or results.groupings})
    if not frame["questions"].any():
        return []
    caption = f"{results.measure_title} of {ranking.scope(results)}, by subgroup"
    answered = frame[frame["questions"] > 0]
    return [
        table(results, "subgroups", caption, frame),
        *_forest_figures(results, answered, only or most_telling(results, results.groupings)),
        *(_grid_figures(results, answered) if len(results.runs) > MOST_MODELS else []),
    ]


def _best_first(results: Results, frame: pd.DataFrame, shown: Sequence[str]) -> pd.DataFrame:
    """Groupings as in `shown`. Groups that have an order of their own, as years do, keep it."""
    parts = []
    for by in shown:
        part = frame[frame["by"] == by]
        stored = results.stored_groupings[results.tag_of[by]]
        if results.tag_of[by] != grouping.KIND and not _has_own_order(list(stored)):
            mean = part.groupby("group")["accuracy"].transform("mean").astype(float)
            part = part.iloc[(-mean.to_numpy()).argsort(kind="stable")]
        parts.append(part)
    return exhibits.concat(parts)


def _has_own_order(groups: Sequence[str]) -> bool:
    return all(len(name) == 1 or any(map(str.isdigit, name)) for name in groups)


def _forest_figures(results: Results, frame: pd.DataFrame, shown: Sequence[str]) -> list[Figure]:
    runs, reason = results.ranked, ""
    if len(runs) > MOST_MODELS:
        if not (best := reference.best(results)):
            return []
        runs, reason = [best], "Only the best model is shown."
    frame = frame[frame["run"].isin(runs) & frame["by"].isin(shown)]
    if frame.empty:
        return []
    marks: dict[Subgroup, dict[str, Estimate]] = {}
    sizes: dict[Subgroup, int] = {}
    for row in exhibits.records(_best_first(results, frame, shown)):
        by, group = place = row["by"], row["group"]
        ids = results.groupings[by][group]
        marks.setdefault(place, {})[row["run"]] = ranking.mark_of(results, row, ids)
        sizes[place] = max(sizes.get(place, 0), row["questions"])
    notes = [
        sentences(
            f"Points show {results.measure}, and lines its 95% confidence interval (CI). n is the "
            "number of questions. Subgroups are exploratory.",
            _is_in_panels(len(marks), len(runs)) and "Each lettered panel is one model.",
            reason,
        ),
        SMALL_NOTE if min(sizes.values()) < grouping.SMALL else "",
        ranking.unread_note(results, runs, has_range=True),
        *results.notes(runs),
    ]
    drawings = forest(results, marks, sizes, runs, Panel(f"{results.measure_title}, % (95% CI)"))
    caption = f"{results.measure_title} of {ranking.scope(results, runs)}, by subgroup"
    return charts.figures("subgroups", caption, drawings, notes)


def grid(
    results: Results,
    cells: Mapping[Subgroup, Mapping[str, grids.Cell]],
    sizes: Mapping[Subgroup, int],
    runs: Sequence[str],
) -> Iterator[Drawing]:
    rows = [
        grids.GridRow(f"{label(group, n)} (n = {n:,})", cells[by, group], title(by, results))
        for (by, group), n in sizes.items()
    ]
    return grids.draw(rows, runs)


def _grid_figures(results: Results, frame: pd.DataFrame) -> list[Figure]:
    runs = ranking.read_runs(results)
    if (frame := frame[frame["run"].isin(runs)]).empty:
        return []
    cells: dict[Subgroup, dict[str, grids.Cell]] = {}
    sizes: dict[Subgroup, int] = {}
    for row in exhibits.records(_best_first(results, frame, list(frame["by"].unique()))):
        place, link = (row["by"], row["group"]), ranking.mark_of(results, row).link
        cell = grids.Cell(row["accuracy"], f"{100 * row['accuracy']:.0f}", link)
        cells.setdefault(place, {})[row["run"]] = cell
        sizes[place] = max(sizes.get(place, 0), row["questions"])
    notes = [
        f"{results.measure_title} in %; darker is higher. n is the most questions that a "
        "model answered, and a white cell has none. The table of subgroups has the confidence "
        "intervals.",
        SMALL_NOTE if min(sizes.values()) < grouping.SMALL else "",
        ranking.not_drawn_note(results),
        *results.notes(runs),
    ]
    caption = f"{results.measure_title} of {ranking.scope(results, runs)}, by model and subgroup"
    return charts.figures("subgroups by model", caption, grid(results, cells, sizes, runs), notes)
