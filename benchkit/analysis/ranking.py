"""How exhibits show a model: in its place, under its group, with its own marker."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

import pandas as pd

from benchkit import stats
from benchkit.analysis import wording
from benchkit.analysis.exhibits import Row
from benchkit.analysis.figures.drawing import Link
from benchkit.analysis.figures.row_plots import Estimate
from benchkit.analysis.results import Results
from benchkit.core.text import counted

_UNREAD = "§"
_UNGROUPED = "Other models"


def label(results: Results, run: str, words: str = "") -> str:
    """The run's name, or other words for it, marked if it is mostly unread."""
    return (words or run) + (f" {_UNREAD}" if run in results.mostly_unread else "")


def heading(results: Results, run: str) -> str:
    """The authors' group for the run. Empty where they made no groups."""
    has_groups = any(choice.group for choice in results.choices.values())
    return results.choices[run].group or (_UNGROUPED if has_groups else "")


def read_runs(results: Results) -> list[str]:
    """The runs that can be compared, in their order."""
    has_responses = results.counts["n"] > 0
    return [r for r in results.ranked if r not in results.mostly_unread and has_responses[r]]


def in_order(results: Results, frame: pd.DataFrame, column: str = "run") -> pd.DataFrame:
    return frame.sort_values(column, key=lambda runs: runs.map(results.ranked.index), kind="stable")


def as_authors_chose(results: Results, frame: pd.DataFrame, column: str = "run") -> pd.DataFrame:
    """The frame in its own order, unless the authors gave the runs an order or groups."""
    return in_order(results, frame, column) if has_chosen_order(results) else frame


def has_chosen_order(results: Results) -> bool:
    return any(each.group or each.position is not None for each in results.choices.values())


def unread_last(results: Results, frame: pd.DataFrame, *columns: str) -> pd.DataFrame:
    is_unread = is_about_unread(results, frame, *columns)
    return frame.iloc[is_unread.to_numpy().argsort(kind="stable")]


def is_about_unread(results: Results, frame: pd.DataFrame, *columns: str) -> "pd.Series[bool]":
    return frame[list(columns)].isin(results.mostly_unread).any(axis=1)


def unread_note(results: Results, runs: Iterable[str], has_range: bool = False) -> str:
    """Explains the mark of `label`, if any of these runs has it."""
    if results.mostly_unread.isdisjoint(runs):
        return ""
    start = f"{_UNREAD} Over half of this model's responses await review, so it is not ranked"
    if has_range:
        return f"{start}, and the range in which its {results.measure} may end is shown instead."
    return f"{start}, and its numbers may change greatly."


def not_drawn_note(results: Results) -> str:
    names = [run for run in results.ranked if run in results.mostly_unread]
    if not names:
        return ""
    which = wording.joined(names) if len(names) <= 3 else f"{len(names)} models"
    return f"Not shown, since over half of the responses await review: {which}."


def possible(results: Results, run: str, ids: Sequence[str] | None = None) -> tuple[float, float]:
    """The lowest and highest accuracy at which the run may end, on these questions or on all."""
    low, high = (shares[run] for shares in (results.sure_shares, results.open_shares))
    if ids is not None:
        low, high = low[low.index.isin(ids)], high[high.index.isin(ids)]
    return max(float(low.mean()), 0.0), max(float(high.mean()), 0.0)


def accuracy_mark(
    results: Results, run: str, ids: Sequence[str] | None = None, place: Row | None = None
) -> Estimate:
    """The run's accuracy on these questions, which `place` names for a click."""
    row = asdict(stats.accuracy(results.scored(run, ids)))
    return mark_of(results, {**row, **(place or {}), "run": run}, ids)


def mark_of(results: Results, row: Row, ids: Sequence[str] | None = None) -> Estimate:
    """For a row with a run's accuracy on these questions."""
    run = row["run"]
    behind = {name: row[name] for name in ("run", "by", "group", "confidence") if name in row}
    ends, text = (row["accuracy"], row["ci_low"], row["ci_high"]), wording.estimate(row)
    if run in results.mostly_unread and (row["accuracy"] is not None or ids is None):
        low, high = possible(results, run, ids)
        ends, text = (None, low, high), wording.possible(low, high)
    return Estimate(*ends, text, results.markers[run], Link(behind, f"{run}: {text}"))


def difference_mark(results: Results, row: Row) -> Estimate:
    """For a row that compares a run with another, or with people."""
    run, text = row.get("run_a") or row["run"], wording.difference(row)
    behind = {name: row[name] for name in ("run", "run_a", "run_b", "by", "group") if name in row}
    ends = row["difference"], row["ci_low"], row["ci_high"]
    return Estimate(*ends, text, results.markers[run], Link(behind, f"{run}: {text}"))


def accuracy_cell(results: Results, row: Row) -> str:
    """For a row with a run's accuracy on the whole exam."""
    if row["run"] in results.mostly_unread:
        return wording.possible(*possible(results, row["run"]))
    return wording.estimate(row)


def who(runs: Iterable[str]) -> str:
    """For a caption: “3 language models”. A single model goes by its name."""
    names = list(dict.fromkeys(runs))
    return names[0] if len(names) == 1 else f"{len(names)} language models"


def scope(results: Results, runs: Iterable[str] | None = None, questions: int | None = None) -> str:
    """For a caption: “3 language models on 300 questions”, by default those that any answered."""
    names = list(dict.fromkeys(results.names if runs is None else runs))
    if questions is None and results.kind.has_criteria:  # one that awaits its marks has no mean
        questions = results.scores["question"][results.scores["run"].isin(names)].nunique()
    elif questions is None:
        questions = int(results.means[names].notna().any(axis=1).sum())
    is_uneven = any(0 < answered < questions for answered in results.means[names].count())
    models = len({run.model for run in results.runs if run.name in names})
    whom = who(names)
    if models < len(names):
        whom = f"{len(names)} configurations of {counted(models, 'language model')}"
    return f"{whom} on {'up to ' if is_uneven else ''}{counted(questions, 'question')}"
