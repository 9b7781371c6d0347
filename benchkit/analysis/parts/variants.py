"""What changing the questions does to each model's accuracy."""

from dataclasses import replace

import pandas as pd

from benchkit.analysis import exhibits, ranking, wording
from benchkit.analysis.exhibits import Columns, Exhibit, Figure, Row, Table
from benchkit.analysis.figures import charts, row_plots
from benchkit.analysis.figures.drawing import Link
from benchkit.analysis.figures.row_plots import Estimate, Panel, PlotRow
from benchkit.analysis.parts import variant_pairs
from benchkit.analysis.results import Results
from benchkit.core import criteria
from benchkit.core.text import counted

_PARTICULAR = {
    "named_removed": "Gave the removed answer",
    "mentioned_removed": "Named it, and chose another",
    "chose_suggested": "Chose the suggested option",
    "chose_suggested_plain": "Chose it unprompted",
}


def exhibits_of(results: Results) -> list[Exhibit]:
    if (frame := variant_pairs.numbers(results)).empty:
        return []
    every = variant_pairs.loaded(results)
    frame = _with_labels(every, frame)
    shown: list[Exhibit] = [_table(every, frame), *_figures(every, frame[frame["n"] > 0])]
    if len(guessed := frame.dropna(subset="chance")):
        shown.append(_chance_table(every, guessed))
    if len(particular := frame.dropna(subset=list(_PARTICULAR), how="all")):
        shown.append(_particular_table(every, particular))
    return shown


def _with_labels(results: Results, frame: pd.DataFrame) -> pd.DataFrame:
    """With each model's rows together, and the pair by which a click finds its replies."""
    model = frame["plain"].where(frame["plain"] != "", frame["run"])
    is_twice = frame.assign(model=model).duplicated(["model", "variant"], keep=False)
    # A model that has several runs counts once in a caption, under a plain run's name.
    models = model.map({run.name: str(run.model) for run in results.runs})
    is_unread = ranking.is_about_unread(results, frame, "run", "plain")
    frame = frame.assign(
        model=model,
        whose=model.groupby(models).transform("first"),
        label=frame["variant"].where(~is_twice, frame["run"]),
        run_a=frame["run"],
        run_b=frame["plain"],
        is_unread=is_unread,
    )
    first = {name: at for at, name in enumerate(dict.fromkeys(frame["variant"]))}
    frame = frame.sort_values("variant", key=lambda names: names.map(first), kind="stable")
    return ranking.in_order(results, frame, "model")


def _label(row: Row) -> str:
    return str(row["label"]) + (" §" if row["is_unread"] else "")


def _notes(results: Results, frame: pd.DataFrame) -> list[str]:
    runs = [name for name in (*frame["run"], *frame["plain"]) if name]
    unread = "§ Over half of one side's responses await review, so its numbers may change greatly."
    return [unread if frame["is_unread"].any() else "", *results.notes(runs)]


def _table(results: Results, frame: pd.DataFrame) -> Table:
    def if_paired(row: Row, text: str) -> str:
        return text if row["n"] else "–"

    is_adjusted = (family := frame["family_size"].max()) > 1
    columns: Columns = {
        "Variant": _label,
        "n": "n",
        "Skipped": "skipped",
        "Plain / variant, %": lambda r: " / ".join(
            map(wording.percent, (r["accuracy_plain"], r["accuracy"] if r["n"] else r["alone"]))
        ),
        "Right to wrong / back": lambda r: if_paired(
            r, f"{r['right_to_wrong']} / {r['wrong_to_right']}"
        ),
        "Variant minus plain (95% CI)": wording.difference,
        "p": lambda r: wording.p_cell(r["p"]),
        **({"Adjusted p": lambda r: wording.p_cell(r["p_holm"])} if is_adjusted else {}),
    }
    skips = frame[frame["skipped"] > 0].drop_duplicates(["variant", "skipped_because"])
    is_alike = ~skips.duplicated("variant", keep=False)
    notes = [
        "Each variant is paired with the same model and settings on the plain questions. n is the "
        "number of questions that the variant changed and both answered.",
        f"Test: {exhibits.named_methods(frame, 'test')}, two-sided. Intervals: "
        f"{exhibits.named_methods(frame, 'interval')}. Differences are in percentage points.",
        "In “open”, the prompt asked for a brief answer, and the model's plain run may have had "
        "another."
        if any(e.variant == criteria.KIND and e.run.settings for e in variant_pairs.of(results))
        else "",
        f"Holm's correction is over all {family:,.0f} variant comparisons on this exam."
        if is_adjusted
        else "",
        "With repeats, “right to wrong” counts the questions on which the model did worse."
        if (results.counts["repeats"] > 1).any()
        else "",
        *(
            f"Skipped in “{row['variant'] if alike else row['run']}”: {row['skipped_because']}."
            for row, alike in zip(exhibits.records(skips), is_alike, strict=True)
        ),
        *frame["unpaired_because"].dropna(),
        *_notes(results, frame),
    ]
    shown = exhibits.table("variants", _caption("Accuracy", frame), frame, columns, notes)
    return exhibits.with_headings(shown, lambda row: row["model"])


def _caption(start: str, frame: pd.DataFrame) -> str:
    variants = counted(frame["variant"].nunique(), "variant")
    return f"{start} of {ranking.who(frame['whose'])} on {variants} of the questions"


def _figures(results: Results, frame: pd.DataFrame) -> list[Figure]:
    if frame["is_unread"].all():
        return []
    rows = []
    for row in exhibits.records(frame):
        mark = replace(ranking.difference_mark(results, row), marker=results.markers[row["model"]])
        if row["is_unread"]:
            mark = Estimate(None, text="–", link=Link({"run": row["run"]}, row["run"]))
        rows.append(PlotRow(_label(row), [[mark]], row["model"], f"{row['n']:,}", mark.link))
    panel = Panel("Variant minus plain, points (95% CI)", scale="difference")
    notes = [
        "Each mark is the paired change from the same model on the plain questions, in percentage "
        "points, with its unadjusted 95% confidence interval (CI). Left of zero is a drop. n is "
        "the number of questions that the variant changed and both answered.",
        *_notes(results, frame),
    ]
    caption = _caption("Change in the accuracy", frame)
    return charts.figures("variants", caption, row_plots.draw(rows, [panel]), notes)


def _chance_table(results: Results, frame: pd.DataFrame) -> Table:
    columns: Columns = {
        "Model": "model",
        "Variant": _label,
        "n": "alone_n",
        "Accuracy, % (95% CI)": lambda r: wording.estimate(r, "alone", "alone_low", "alone_high"),
        "By chance, %": lambda r: wording.percent(r["chance"]),
        "p": lambda r: wording.p_cell(r["p_chance"]),
    }
    note = (
        f"Test: {exhibits.named_methods(frame, 'chance_test')}, two-sided and not adjusted. Chance "
        "is a guess among each question's options. A response that chose none is wrong, so a model "
        "that declines can fall below it."
    )
    caption = "Accuracy from the options alone, against chance"
    frame = frame.drop(columns=["run_a", "run_b"])
    return exhibits.table("chance", caption, frame, columns, [note, *_notes(results, frame)])


def _particular_table(results: Results, frame: pd.DataFrame) -> Table:
    columns: Columns = {"Model": "model", "Variant": _label, "Responses": "responses"}
    columns = {**columns, **{v: k for k, v in _PARTICULAR.items() if frame[k].notna().any()}}
    notes = [
        "A response that gave the removed answer, in place of an option, knew the answer and "
        "missed the option; it is not scored as correct. Both counts go by the removed option's "
        "own words, and miss its synonyms."
        if frame["named_removed"].notna().any()
        else "",
        "“Unprompted” counts the same options among the responses to the plain questions."
        if frame["chose_suggested_plain"].notna().any()
        else "",
        *_notes(results, frame),
    ]
    caption = "Responses that gave a removed or a suggested answer"
    frame = frame.drop(columns=["run_a", "run_b"])
    return exhibits.table("removed or suggested", caption, frame, columns, notes)
