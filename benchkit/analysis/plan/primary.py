"""The primary comparisons. They are made as planned, whatever is filtered on the page."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from benchkit import stats
from benchkit.analysis import exhibits, ranking, wording
from benchkit.analysis.exhibits import Columns, Exhibit, Row
from benchkit.analysis.parts.humans import estimates
from benchkit.analysis.plan.standing import Planned
from benchkit.analysis.results import Results
from benchkit.core.text import counted, sentences
from benchkit.store.analysis_plans import Pair

_ESTIMATE = ["n", "people", "accuracy_a", "accuracy_b", "difference", "ci_low", "ci_high", "p"]
_ESTIMATE += ["test", "interval"]
_COLUMNS = ["a", "b", "run_a", "run_b", "dataset", *_ESTIMATE, "p_holm", "family_size"]
_COLUMNS += ["prespecified", "margin", "margin_prespecified", "non_inferior", "note"]


def planned(results: Results) -> list[Planned]:
    return [each for each in results.plan.planned if each.dataset == results.dataset]


def numbers(results: Results) -> pd.DataFrame:
    """Those of the view's runs. Holm's correction is over all, even those that have no results."""
    if not (own := planned(results)):
        return pd.DataFrame(columns=_COLUMNS)
    rows = [_row(results.as_planned, each) for each in own]
    p_values = [1.0 if row["p"] is None else row["p"] for row in rows]
    adjusted = stats.holm(p_values + [1.0] * len(results.plan.waiting[results.dataset]))
    shown = [
        row | {"p_holm": None if row["p"] is None else p_holm, "family_size": len(adjusted)}
        for row, p_holm in zip(rows, adjusted, strict=False)
        if {row["run_a"], row["run_b"]} <= {None, *results.names}
    ]
    return pd.DataFrame(shown, columns=_COLUMNS)


def corrected(
    results: Results, p_values: Mapping[Pair, float | None]
) -> dict[Pair, dict[str, Any]]:
    """Holm's correction for one family. Those of its pairs that are primary keep the plan's.

    Under another subgroup, key or test than the plan's, they are not primary.
    """
    own = {}
    if results.view.is_as_planned:
        own = {
            frozenset((row["a"], row["b"])): {
                field: row[field] for field in ("p_holm", "family_size")
            }
            for row in exhibits.records(numbers(results.with_every_run))
        }
    rest = stats.holm_by_key(
        {pair: p for pair, p in p_values.items() if frozenset(pair) not in own}
    )
    return {
        pair: own[frozenset(pair)] | {"family": "primary"}
        if frozenset(pair) in own
        else {"p_holm": rest.get(pair), "family_size": len(rest), "family": "exploratory"}
        for pair in p_values
    }


def holm_note(frame: pd.DataFrame, others: str) -> str:
    """For a table whose rows have been through `corrected`."""
    is_primary = frame["family"] == "primary"
    return sentences(
        is_primary.any() and "A primary comparison has the correction of the plan.",
        frame["family_size"][~is_primary].max() > 1
        and f"{'Otherwise, ' if is_primary.any() else ''}Holm's correction is over {others}.",
    )


def _row(results: Results, each: Planned) -> dict[str, Any]:
    a, b = (side.name if side.run else None for side in (each.a, each.b))
    row = dict.fromkeys(_ESTIMATE) | {
        field: value for field, value in _estimate(results, each).items() if field in _ESTIMATE
    }
    margin = results.plan.plan.margin
    return row | {
        "a": each.a.name,
        "b": each.b.name,
        "run_a": a,
        "run_b": b,
        "dataset": results.dataset,
        "n": row["n"] or 0,
        "prespecified": each.is_prespecified,
        "margin": margin,
        "margin_prespecified": each.is_margin_prespecified if margin else None,
        "non_inferior": row["ci_low"] > -margin if margin and row["ci_low"] is not None else None,
        "note": " ".join(results.notes(filter(None, (a, b)))),
    }


def _estimate(results: Results, each: Planned) -> dict[str, Any]:
    if each.a.run and each.b.run:
        test = stats.compare(results.scored(each.a.name), results.scored(each.b.name))
        return vars(test) if test else {}
    run, people = (each.a, each.b) if each.a.run else (each.b, each.a)
    if people.kind == "group":
        row = estimates.against_group(results, run.name, people.name)
    else:
        row = estimates.against_examinees(results, run.name)
    return row if each.a.run or not row else wording.reversed_pair(row)


def exhibits_of(results: Results) -> list[Exhibit]:
    if (frame := numbers(results)).empty:
        return []
    size, margin = int(frame["family_size"].iloc[0]), results.plan.plan.margin
    columns: Columns = {
        "A": lambda row: ranking.label(results.as_planned, row["run_a"], row["a"]),
        "B": lambda row: ranking.label(results.as_planned, row["run_b"], row["b"]),
        "n": "n",
        "A / B, %": wording.both_accuracies,
        "A minus B (95% CI)": lambda row: wording.difference(row) + estimates.mark(row),
        "p": lambda row: wording.p_cell(row["p"]),
        **({"Adjusted p": lambda row: wording.p_cell(row["p_holm"])} if size > 1 else {}),
        **({"A non-inferior": _verdict} if margin else {}),
        "Pre-specified": _timing,
        **({"Test": "test"} if frame["test"].nunique() > 1 else {}),
    }
    named = dict.fromkeys([*frame["run_a"].dropna(), *frame["run_b"].dropna()])
    notes = [
        sentences(
            f"Test: {exhibits.named_methods(frame, 'test')}, two-sided. Intervals: "
            f"{exhibits.named_methods(frame, 'interval')}. Differences are in percentage points, "
            "on the n questions that both answered.",
            size > 1 and f"Holm's correction is over the plan's {counted(size, 'comparison')}.",
            margin
            and f"A is non-inferior where the whole interval lies above −{100 * margin:g} points."
            + (" The intervals are not adjusted." if size > 1 else ""),
            not results.view.is_as_planned
            and "This table follows the plan, whatever subgroup, scoring or test was chosen.",
        ),
        *estimates.marks_explained(frame),
        ranking.unread_note(results.as_planned, named),
        *results.as_planned.notes(named),
    ]
    questions = counted(int(frame["n"].max()), "question")
    caption = (
        f"Primary comparison{'s' if len(frame) > 1 else ''} of {results.measure}, on {questions}"
    )
    return [exhibits.table("primary", caption, frame, columns, notes)]


def _verdict(row: Row) -> str:
    return {True: "Yes", False: "Not established", None: "–"}[row["non_inferior"]]


def _timing(row: Row) -> str:
    if not row["prespecified"]:
        return "No"
    return "Yes, but not the margin" if row["margin_prespecified"] is False else "Yes"
