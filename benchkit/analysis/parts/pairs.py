"""Runs compared question by question."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields, replace
from itertools import combinations

import pandas as pd

from benchkit import stats
from benchkit.analysis import exhibits, ranking, reference, wording
from benchkit.analysis.exhibits import Columns, Exhibit, Figure, Table
from benchkit.analysis.figures import chart_labels, charts, row_plots
from benchkit.analysis.figures.row_plots import Panel, PlotRow
from benchkit.analysis.plan import primary
from benchkit.analysis.results import Results
from benchkit.core.errors import BenchkitError
from benchkit.core.text import sentences
from benchkit.store.analysis_plans import Pair

_COLUMNS = ["run_a", "run_b", *(f.name for f in fields(stats.Comparison)), "p_holm", "note"]
_COLUMNS += ["family_size"]
MOST_FOR_ALL_PAIRS = 8  # runs; with more, a reader is shown each against one
_LONGEST_IN_PAIR = 175  # pixels for each name


def compared(
    results: Results,
    pairs: Iterable[Pair],
    questions: Sequence[str] | None = None,
    family: Iterable[Pair] = (),
) -> pd.DataFrame:
    """Holm's correction is over the pairs, and those of `family`, which may be out of view."""
    rows = []
    for a, b in pairs:
        sides = results.scored(a, questions), results.scored(b, questions)
        if test := stats.compare(*sides, _test(results, a, b)):
            rows.append(
                {"run_a": a, "run_b": b, **asdict(test), "note": " ".join(results.notes([a, b]))}
            )
    frame = pd.DataFrame(rows, columns=_COLUMNS)
    if frame.empty or results.view.as_published:
        return frame
    p_holm = stats.holm_by_key(_with_family(results, frame, family, questions))
    return frame.assign(p_holm=list(p_holm.values())[: len(frame)], family_size=len(p_holm))


def _with_family(
    results: Results,
    frame: pd.DataFrame,
    family: Iterable[Pair],
    questions: Sequence[str] | None = None,
) -> dict[Pair, float | None]:
    """The p of each of the frame's pairs, and then of the rest of their family."""
    p_values = {(a, b): p for a, b, p in frame[["run_a", "run_b", "p"]].to_numpy()}
    if not (unseen := [(a, b) for a, b in family if not {(a, b), (b, a)} & p_values.keys()]):
        return p_values
    every, test = results.with_every_run, _test(results, *unseen[0])
    scored = every.scored_each(every.means.index if questions is None else questions)
    # Chi-square is refused for a run with repeats, but one that is out of view must not stop it.
    return p_values | {
        (a, b): stats.p_value(scored[a], scored[b], test)
        for a, b in unseen
        if test != "chi-square" or not (scored[a].repeated or scored[b].repeated)
    }


def _test(results: Results, a: str, b: str) -> str:
    if not results.view.as_published:
        return "mcnemar" if results.view.test == "cochran-q" else results.view.test
    first, second = (results.runs[results.names.index(name)] for name in (a, b))
    prompts = {run.settings and run.settings.instruction for run in (first, second)}
    return "wilcoxon" if first.model == second.model and len(prompts) > 1 else "paired-t"


def numbers(results: Results, against: str = "") -> pd.DataFrame:
    """All pairs, or each run against the user's baseline, or else against `against`.

    The plan's pairs are a family of their own. Unless the user has named a baseline, the others'
    family is all pairs, since a reference that the results picked could have been any run.
    """
    if results.view.test == "cochran-q":
        return _cochran(results)
    baseline = results.view.baseline if results.view.baseline in results.names else ""
    shown, family = _pairs(results, baseline or against), _pairs(results.with_every_run, baseline)
    frame = compared(results, shown)
    if frame.empty or results.view.as_published:
        return frame.assign(family="exploratory")
    tested = list(zip(frame["run_a"], frame["run_b"], strict=True))
    corrected = primary.corrected(results, _with_family(results, frame, family))
    columns = pd.DataFrame([corrected[pair] for pair in tested])
    return frame.assign(**{name: columns[name] for name in columns.columns})


def _pairs(results: Results, against: str) -> list[Pair]:
    if against:
        return [(name, against) for name in results.names if name != against]
    return list(combinations(results.names, 2))


def _cochran(results: Results) -> pd.DataFrame:
    columns = ["dataset", "runs", "n", "statistic", "df", "p", "test", "left_out", "note"]
    if len(results.runs) < 2:
        return pd.DataFrame(columns=columns)
    q = stats.cochran_q([results.scored(name) for name in results.names])
    left_out = int(results.means.notna().any(axis=1).sum()) - q.n
    note = " ".join(results.notes(results.names))
    row = [results.dataset, results.names, *q, "Cochran's Q", left_out, note]
    return pd.DataFrame([row] if q.n else [], columns=columns)


def name_columns(results: Results) -> Columns:
    return {
        "Model A": lambda row: ranking.label(results, row["run_a"]),
        "Model B": lambda row: ranking.label(results, row["run_b"]),
    }


def table(
    results: Results,
    name: str,
    caption: str,
    frame: pd.DataFrame,
    leading: Columns | None = None,
    trailing: Columns | None = None,
    note: str = "",
    correction_note: str = "",
) -> Table:
    is_adjusted = (family := frame["family_size"].max()) > 1
    columns = {
        **(leading or name_columns(results)),
        "n": "n",
        "A / B, %": wording.both_accuracies,
        "Only A / only B": lambda r: f"{r['only_a']:,} / {r['only_b']:,}",
        "A minus B (95% CI)": wording.difference,
        "p": lambda r: wording.p_cell(r["p"]),
        **({"Adjusted p": lambda r: wording.p_cell(r["p_holm"])} if is_adjusted else {}),
        **({"Test": "test"} if frame["test"].nunique() > 1 else {}),
        **(trailing or {}),
    }
    smallest = frame["detectable"].dropna()
    span = (
        "–".join(dict.fromkeys(map(wording.percent, (smallest.min(), smallest.max()))))
        if len(smallest)
        else ""
    )
    is_borderline = (frame["p"] < 0.05) != ((frame["ci_low"] > 0) | (frame["ci_high"] < 0))
    correction = "Not adjusted for multiple comparisons." if len(frame) > 1 else ""
    if is_adjusted and family > len(frame):
        correction = (
            f"Holm's correction is over all {family:,.0f} such comparisons on this exam, of which "
            f"{len(frame):,} {'is' if len(frame) == 1 else 'are'} shown."
        )
    elif is_adjusted:
        correction = f"Holm's correction is over these {len(frame)} comparisons."
    notes = [
        note,
        f"Test: {exhibits.named_methods(frame, 'test')}, two-sided. Intervals: "
        f"{exhibits.named_methods(frame, 'interval')}. Differences are in percentage points. "
        "n is the number of questions that both models answered"
        + (
            f"; up to {frame['left_out'].max():,} that only one answered are left out."
            if frame["left_out"].any()
            else "."
        ),
        "“Only A” counts the questions on which A did better than B.",
        correction_note or correction,
        "The smallest difference that these questions would detect, with 80% power at the 5% "
        f"level, is {span} points, given how far the models disagreed."
        if span
        else "",
        "Near the 5% level, the interval and the test can disagree, as their methods differ."
        if is_borderline.any()
        else "",
        ranking.unread_note(results, [*frame["run_a"], *frame["run_b"]]),
        *results.notes([*frame["run_a"], *frame["run_b"]]),
    ]
    return exhibits.table(name, caption, frame, columns, notes)


def exhibits_of(results: Results) -> list[Exhibit]:
    view, passed_over = results.view, ""
    has_reference = view.baseline in results.names or len(results.runs) > MOST_FOR_ALL_PAIRS
    if view.baseline in results.mostly_unread:
        passed_over = f"{view.baseline} cannot be the reference while it is mostly unread."
        results = replace(results, view=replace(view, baseline=""))
    baseline, reason = (has_reference and reference.of(results)) or ("", "")
    frame = numbers(results, baseline)
    if "family" in frame:  # the primary ones have a table of their own
        frame = frame[frame["family"] != "primary"]
    if frame.empty:
        return []
    if view.test == "cochran-q":
        columns: Columns = {
            "Models": "runs",
            "n": "n",
            "Q": lambda r: wording.number(r["statistic"]),
            "df": "df",
            "p": lambda r: wording.p_cell(r["p"]),
        }
        note = (
            f"Cochran's Q, on the n questions that all models answered; {frame['left_out'][0]:,} "
            "others are left out."
        )
        return [
            exhibits.table(
                "compare",
                f"Overall test of a difference in {results.measure} among {ranking.scope(results)}",
                frame,
                columns,
                [note, *results.notes(results.names)],
            )
        ]
    if baseline:
        frame = frame.sort_values("difference", ascending=False, kind="stable")
    drawn = frame[~ranking.is_about_unread(results, frame, "run_a", "run_b")]
    scope = ranking.scope(results, [*drawn["run_a"], *drawn["run_b"]])
    caption = f"Paired differences in {results.measure} among {scope}"
    caption += f", each against {baseline}" if baseline else ""
    note = sentences("These comparisons are exploratory.", passed_over, reason)
    if drawn.empty:
        return []
    if not baseline:  # the better of two first, so that the signs agree with the text
        rows = exhibits.records(drawn)
        drawn = pd.DataFrame([wording.reversed_pair(r) if r["difference"] < 0 else r for r in rows])
    leading: Columns | None = {"Model (A)": "run_a"} if baseline else None
    about = sentences(baseline and f"B is {baseline}.", note, ranking.not_drawn_note(results))
    return [
        table(results, "compare", caption, drawn, leading, note=about),
        *(_figures(results, drawn, baseline, note) if len(drawn) > 1 else []),
    ]


def _figures(results: Results, frame: pd.DataFrame, baseline: str, note: str) -> list[Figure]:
    runs = [*frame["run_a"], *frame["run_b"]]
    frame = frame.sort_values("difference", ascending=False, kind="stable")
    if baseline:
        frame = ranking.as_authors_chose(results, frame, "run_a")
    # Each name is shortened by itself, or the cut in the middle would take the minus sign.
    short, rows = chart_labels.of(runs, _LONGEST_IN_PAIR), []
    for row in exhibits.records(frame):
        a, b, mark = row["run_a"], row["run_b"], ranking.difference_mark(results, row)
        label = a if baseline else f"{short[a]} − {short[b]}"
        heading = ranking.heading(results, a) if baseline else ""
        rows.append(PlotRow(label, [[mark]], heading, link=mark.link))
    drawings = row_plots.draw(rows, [Panel("Difference, points (95% CI)", scale="difference")])
    caption = f"Paired differences in {results.measure} among {ranking.scope(results, runs)}"
    caption += f", each against {baseline}" if baseline else ""
    key = "Differences are in percentage points, with unadjusted 95% confidence intervals (CI)."
    notes = [sentences(key, note), ranking.not_drawn_note(results), *results.notes(runs)]
    return charts.figures("differences", caption, drawings, notes)


def require(frame: pd.DataFrame) -> None:
    if frame.empty:
        raise BenchkitError(
            "A comparison needs two different runs that have answered the same questions of one "
            "dataset. Choose two such runs."
        )
