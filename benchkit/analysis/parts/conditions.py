"""What a model gains from the images, its own description of them, or a hint."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from benchkit import stats
from benchkit.analysis import exhibits, ranking, wording
from benchkit.analysis.exhibits import Columns, Exhibit, Figure
from benchkit.analysis.figures import charts, grids, row_plots
from benchkit.analysis.figures.row_plots import Estimate, Panel, PlotRow
from benchkit.analysis.parts import pairs, subgroups
from benchkit.analysis.results import Results
from benchkit.core.records import Run
from benchkit.core.settings import CONDITIONS
from benchkit.core.text import counted
from benchkit.store.exam import grouping

_LABELS = {"none": "Text only", "image": "Image", "caption": "Own description", "hint": "Hint"}


def with_baseline(results: Results) -> list[tuple[str, str]]:
    """Each run under an image condition, with the text-only run that is otherwise the same."""

    def key(run: Run) -> object:
        if run.settings is None:
            return results.facts[run.name].underlying
        return run.model, run.environment, replace(run.settings, condition="none")

    condition = {name: facts.condition for name, facts in results.facts.items()}
    plain = {key(run): run.name for run in reversed(results.runs) if condition[run.name] == "none"}
    return [
        (run.name, plain[key(run)])
        for run in results.runs
        if condition[run.name] in CONDITIONS[1:] and key(run) in plain
    ]


def _image_questions(results: Results) -> list[str]:
    return list(
        results.questions.index[(results.questions["images"] > 0) | results.questions["has_hint"]]
    )


def numbers(results: Results, by: Sequence[str] | None = None) -> pd.DataFrame:
    """Each condition against text only, on the image questions: overall, then by subgroup."""
    image_ids, paired = _image_questions(results), with_baseline(results)
    groupings = grouping.within(results.groupings, set(image_ids))
    parts = [("", "All", image_ids)]
    parts += [
        (name, *group)
        for name in groupings
        if by is None or name in by
        for group in groupings[name].items()
    ]
    family = with_baseline(results.with_every_run) if paired else []
    frames = [
        pairs.compared(results, paired, ids, family).assign(by=name, group=group)
        for name, group, ids in parts
    ]
    frame = exhibits.concat(frames)
    frame = frame.assign(
        condition=[results.facts[run].condition for run in frame["run_a"]],
        small=frame["n"] < grouping.SMALL,
    )
    if results.view.as_published:  # whose methods name one test, and whose figure another
        ids = {(name, group): members for name, group, members in parts}
        frame["p_chi_square"] = [
            _chi_square(results, a, b, ids[name, group])
            for a, b, name, group in frame[["run_a", "run_b", "by", "group"]].to_numpy()
        ]
    return frame


def _chi_square(results: Results, a: str, b: str, ids: Sequence[str]) -> float | None:
    sides = results.scored(a, ids), results.scored(b, ids)
    test = None if any(side.repeated for side in sides) else stats.compare(*sides, "chi-square")
    return test.p if test else None


def exhibits_of(results: Results, by: Sequence[str] | None = None) -> list[Exhibit]:
    if not with_baseline(results) or (frame := numbers(results, by)).empty:
        return []
    overall = frame[frame["by"] == ""].assign(by=grouping.KIND, group=grouping.IMAGE)
    leading: Columns = {
        "Model (A)": lambda row: ranking.label(results, row["run_a"]),
        "Given": lambda row: _LABELS[row["condition"]],
    }
    trailing: Columns = (
        {"Chi-square": lambda row: wording.p_cell(row["p_chi_square"])}
        if "p_chi_square" in frame
        else {}
    )
    note = (
        "B is the same model with the same settings, given the text only. Only questions with "
        "images are counted."
    )
    scope = _scope(results, overall)
    caption = f"{results.measure_title} under each image condition against text only, {scope}"
    parts = frame[(frame["by"] != "") & ~ranking.is_about_unread(results, frame, "run_a", "run_b")]
    if by is None:
        groupings = grouping.within(results.groupings, set(_image_questions(results)))
        parts = parts[parts["by"].isin(subgroups.most_telling(results, groupings))]
    return [
        pairs.table(results, "conditions", caption, overall, leading, trailing, note),
        *_figures(results, overall),
        *(_subgroup_figures(results, parts, scope) if len(parts) else []),
    ]


def _scope(results: Results, overall: pd.DataFrame) -> str:
    answered = results.means[list(overall["run_a"])].notna().any(axis=1)
    questions = int(answered.index[answered].isin(_image_questions(results)).sum())
    return f"for {ranking.who(overall['run_b'])} on {counted(questions, 'question')} with images"


def _figures(results: Results, overall: pd.DataFrame) -> list[Figure]:
    ids, place = _image_questions(results), {"by": grouping.KIND, "group": grouping.IMAGE}
    p_field = "p" if results.view.as_published else "p_holm"

    def plot_row(run: str, text_only: str, change: Estimate) -> PlotRow:
        mark = ranking.accuracy_mark(results, run, ids, place)
        given = ranking.label(results, run, _LABELS[results.facts[run].condition])
        return PlotRow(given, [[mark], [change]], text_only, link=mark.link)

    rows = []
    for text_only, own in ranking.in_order(results, overall, "run_b").groupby("run_b", sort=False):
        rows.append(plot_row(str(text_only), str(text_only), Estimate(None, text="Reference")))
        compared = exhibits.records(own)
        for row in sorted(compared, key=lambda row: list(_LABELS).index(row["condition"])):
            change = ranking.difference_mark(results, row)
            change = replace(
                change,
                text=f"{change.text}; "
                f"{'adj. ' if p_field == 'p_holm' else ''}{wording.p_value(row[p_field])}",
            )
            if results.mostly_unread & {row["run_a"], row["run_b"]}:
                change = Estimate(None, text="–")
            rows.append(plot_row(row["run_a"], row["run_b"], change))
    panels = [
        Panel(f"{results.measure_title}, % (95% CI)", f"A. {results.measure_title}"),
        Panel("Percentage points (95% CI)", "B. Change from text only", "difference"),
    ]
    runs = [*overall["run_a"], *overall["run_b"]]
    notes = [
        f"A, {results.measure} under each condition, with its 95% confidence interval (CI). B, the "
        "paired change from the same model given the text only. Test: "
        + exhibits.named_methods(overall, "test")
        + ("." if p_field == "p" else ", with Holm's correction."),
        ranking.unread_note(results, runs, has_range=True),
        *results.notes(runs),
    ]
    caption = f"{results.measure_title} by image condition, {_scope(results, overall)}"
    return charts.figures("conditions", caption, row_plots.draw(rows, panels), notes)


def _subgroup_figures(results: Results, frame: pd.DataFrame, scope: str) -> list[Figure]:
    runs = list(ranking.in_order(results, frame, "run_a")["run_a"].unique())
    marks: dict[subgroups.Subgroup, dict[str, Estimate]] = {}
    sizes: dict[subgroups.Subgroup, int] = {}
    for row in exhibits.records(frame):
        place = row["by"], row["group"]
        marks.setdefault(place, {})[row["run_a"]] = ranking.difference_mark(results, row)
        sizes[place] = max(sizes.get(place, 0), row["n"])
    if len(runs) <= subgroups.MOST_MODELS:
        panel = Panel("Change, points (95% CI)", scale="difference")
        drawings = subgroups.forest(results, marks, sizes, runs, panel)
        note = "Lines are 95% confidence intervals (CI). n is the number of questions."
    else:
        cells = {place: {run: _cell(own[run]) for run in own} for place, own in marks.items()}
        drawings = subgroups.grid(results, cells, sizes, runs)
        note = "Darker is a larger change either way. n is the number of questions."
    notes = [
        f"Changes are in percentage points. {note}",
        subgroups.SMALL_NOTE if min(sizes.values()) < grouping.SMALL else "",
        ranking.not_drawn_note(results),
        *results.notes([*frame["run_a"], *frame["run_b"]]),
    ]
    caption = f"Change in {results.measure} from text only by subgroup, {scope}"
    return charts.figures("conditions by subgroup", caption, drawings, notes)


def _cell(change: Estimate) -> grids.Cell:
    value = change.value or 0
    return grids.Cell(abs(value), wording.number(100 * value, 0), change.link)
