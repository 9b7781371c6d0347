"""Which options the models choose, and the questions on which they agree against the key."""

from collections.abc import Iterator
from dataclasses import replace
from string import ascii_uppercase as LETTERS

import pandas as pd

from benchkit.analysis import exhibits, ranking, wording
from benchkit.analysis.exhibits import Columns, Exhibit, Figure
from benchkit.analysis.figures import charts, grids
from benchkit.analysis.figures.drawing import Drawing, Link
from benchkit.analysis.results import Results
from benchkit.core import key_text
from benchkit.core.text import sentences

_MOST_PANELS = 6
_MOST_KEY_ROWS = 36  # over all panels
_MOST_CELLS = 4_000  # beyond which drawing takes seconds
_MOST_LETTERS = 10  # across one table


def _in_run_order(results: Results, frame: pd.DataFrame) -> pd.DataFrame:
    return frame.sort_values(
        "run", key=lambda runs: runs.map(results.names.index), kind="stable", ignore_index=True
    )


def confusion(results: Results) -> pd.DataFrame:
    return _in_run_order(
        results, results.scores.groupby(["run", "key", "answer"]).size().reset_index(name="n")
    )


def letters(results: Results) -> pd.DataFrame:
    """How often each letter, as shown, was chosen and keyed, among replies that chose one."""
    single = results.scores[(results.scores["picked_at"] > 0) & (results.scores["key_at"] > 0)]
    chosen, keyed = (
        single.groupby(["run", name]).size().rename_axis(["run", "picked_at"])
        for name in ("picked_at", "key_at")
    )
    frame = (
        pd.DataFrame({"chosen": chosen, "keyed": keyed})
        .fillna(0)
        .astype(int)
        .sort_index()
        .reset_index()
    )
    frame = frame.assign(
        letter=[LETTERS[at - 1] for at in frame["picked_at"]],
        n=frame.groupby("run")["chosen"].transform("sum"),
    )
    return _in_run_order(results, frame)


def suspects(results: Results) -> pd.DataFrame:
    """Each model has one vote, however many runs and repeats it has."""
    read = results.scores[
        ~results.scores["answer"].isin(["unsure", "wrong"]) & ~results.scores["older_wording"]
    ]
    read = read[read["run"].isin([run.name for run in results.runs if not run.variant])]
    models = read["run"].map({name: facts.underlying for name, facts in results.facts.items()})
    counts = (
        read.assign(model=models)
        .groupby(["question", "key", "model", "answer"])
        .size()
        .reset_index(name="n")
    )
    votes = counts[counts["n"] > counts.groupby(["question", "model"])["n"].transform("sum") / 2]
    frame = votes.groupby(["question", "key", "answer"]).size().reset_index(name="agreeing")
    frame["models"] = (
        frame["question"].map(counts.groupby("question")["model"].nunique()).astype(int)
    )
    is_right = list(map(key_text.accepts, frame["key"], frame["answer"]))
    is_wrong = ~pd.Series(is_right, frame.index, bool) & ~frame["answer"].isin(wording.NO_OPTION)
    is_wrong &= frame["key"] != ""
    frame = frame[is_wrong & (frame["agreeing"] > 1) & (frame["agreeing"] > frame["models"] / 2)]
    frame = frame.assign(
        share=frame["agreeing"] / frame["models"],
        human_correct=frame["question"].map(results.questions["human_correct"]),
    )
    return frame.sort_values(["share", "question"], ascending=[False, True], ignore_index=True)


def suspect_exhibits(results: Results) -> list[Exhibit]:
    if (frame := suspects(results)).empty:
        return []
    columns: Columns = {
        "Question": lambda row: results.display_name(row["question"]),
        "Correct option": "key",
        "Most models chose": "answer",
        "Models": lambda row: f"{row['agreeing']} of {row['models']}",
    }
    if frame["human_correct"].notna().any():
        columns = {**columns, "Examinees correct, %": lambda r: wording.percent(r["human_correct"])}
    note = (
        "More than half of the models, and at least two, chose the same wrong option. That may be "
        "an error in the exam, or a hard question."
    )
    return [
        exhibits.table(
            "suspects",
            "Questions on which most models chose the same wrong option",
            frame,
            columns,
            [note, *results.notes(results.names)],
        )
    ]


def letter_exhibits(results: Results, name: str = "letters", caption: str = "") -> list[Exhibit]:
    if (frame := letters(results)).empty:
        return []
    wide = pd.DataFrame(
        [
            {
                "run": run,
                "n": part["n"].iloc[0],
                "by_letter": {
                    letter: (c, k)
                    for letter, c, k in part[["letter", "chosen", "keyed"]].to_numpy()
                },
            }
            for run, part in frame.groupby("run", sort=False)
        ]
    )
    columns = {"Model": "run", "n": "n"} | {
        letter: lambda row, letter=letter: " / ".join(
            f"{100 * count / row['n']:.0f}" for count in row["by_letter"].get(letter, (0, 0))
        )
        for letter in LETTERS[: frame["picked_at"].max()]
    }
    note = (
        "Chosen / correct, in % of the n responses that chose one option of a question with one "
        "correct option. Letters are as the model was shown them."
    )
    caption = caption or f"Option letters chosen by {ranking.scope(results, wide['run'])}"
    table = exhibits.table(name, caption, wide, columns, [note, *results.notes(wide["run"])])
    return [replace(table, fixed_columns=2) if frame["picked_at"].max() > _MOST_LETTERS else table]


def confusion_figures(results: Results, name: str = "confusion") -> list[Figure]:
    frame = ranking.in_order(results, confusion(results))
    several = {each: "Several" for each in {*frame["answer"], *frame["key"]} if "+" in each}
    frame = frame.assign(
        column=frame["answer"].replace(wording.NO_OPTION | several),
        row="Correct: " + frame["key"].replace(dict.fromkeys(several, "several")),
    )
    runs = list(frame["run"].unique())
    is_pooled = len(runs) > _MOST_PANELS or len(runs) * frame["row"].nunique() > _MOST_KEY_ROWS
    frame = frame.assign(run="") if is_pooled else frame
    frame = frame.groupby(["run", "row", "column"], sort=False, as_index=False).agg(
        n=("n", "sum"), key=("key", "first"), answer=("answer", "first")
    )
    # A cell that pools several answers or keys leads to the replies of them all.
    frame.loc[frame["answer"].isin([*several, "several"]), "answer"] = None
    frame.loc[frame["key"].isin(several), "key"] = None
    frame["share"] = frame["n"] / frame.groupby(["run", "row"])["n"].transform("sum")
    scope = ", over all models" if is_pooled else ", in a panel for each model"
    note = f"Numbers of responses{scope}. The shade is the share of the responses in its row."
    caption = f"Options chosen by {ranking.scope(results, runs)}, against the correct option"
    return charts.figures(name, caption, _confusion_grids(frame), [note, *results.notes(runs)])


def _confusion_grids(frame: pd.DataFrame) -> Iterator[Drawing]:
    columns = sorted(frame["column"].unique(), key=lambda name: (len(name), name))
    runs = list(frame["run"].unique())
    for run, title in zip(runs, charts.lettered(runs), strict=True):
        cells: dict[str, dict[str, grids.Cell]] = {name: {} for name in sorted(set(frame["row"]))}
        for row in exhibits.records(frame[frame["run"] == run]):
            link = Link({name: row[name] for name in ("run", "key", "answer")})
            cells[row["row"]][row["column"]] = grids.Cell(row["share"], f"{row['n']:,}", link)
        rows = [grids.GridRow(label, own) for label, own in cells.items()]
        yield from grids.draw(rows, columns, title, "Option chosen")


def _heat_map(results: Results) -> list[Figure]:
    means = results.means.dropna(how="all")
    hardest_last = means.loc[means.mean(axis=1).sort_values(ascending=False, kind="stable").index]
    step = (means.size - 1) // _MOST_CELLS + 1
    shown, names = hardest_last[::step], results.display_ids
    rows = [
        grids.GridRow(
            ranking.label(results, run),
            {
                id: grids.Cell(share, link=Link({"run": run, "question": id}, names.get(id, "")))
                for id, share in zip(shown.index, shown[run], strict=True)
                if pd.notna(share)
            },
        )
        for run in results.ranked
    ]
    note = sentences(
        step > 1 and f"One question in {step} is shown.",
        (results.counts["repeats"] > 1).any() and "With repeats, the shade is the share correct.",
        shown.isna().any(axis=None) and "A white cell was not asked.",
    )
    notes = [note, ranking.unread_note(results, results.names), *results.notes(results.names)]
    drawings = grids.strips(rows, list(shown.index), "Questions, from easiest to hardest")
    caption = f"Correct responses of {ranking.scope(results)}, question by question"
    return charts.figures("heat map", caption, drawings, notes)


def exhibits_of(results: Results) -> list[Exhibit]:
    if results.scores.empty:
        return []
    return [*letter_exhibits(results), *confusion_figures(results), *_heat_map(results)]
