"""benchkit questions, table and export."""

import gc
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from benchkit.cli.common import Runs, flag, named_runs, option, study, tell

if TYPE_CHECKING:
    import pandas as pd

    from benchkit.analysis.exhibits import Table
    from benchkit.analysis.results import View
    from benchkit.runner.background import BackgroundTask
    from benchkit.store import Database

_CTRL_C_IN_DUCKDB = "Query interrupted"

Format = Annotated[Literal["text", "json", "csv"], typer.Option(help="text is rounded and cut.")]
Where = Annotated[list[str] | None, option("TAG=VALUE", "Only this subgroup. Repeatable.")]
Test = Annotated[
    str,
    option(
        "NAME", "mcnemar, paired-t, chi-square, wilcoxon, bootstrap, cochran-q or as-published."
    ),
]
Baseline = Annotated[str, option("RUN", "Compare each run with this one, not all pairs.")]
Adjust = Annotated[
    list[str] | None, option("TAG", "For the adjusted analysis. Repeatable. Default: the plan's.")
]
WithTuning = Annotated[bool, flag("--with-tuning", "Keep the questions of a settings search.")]


def questions(context: typer.Context, name: str, format: Format = "text") -> None:
    """Print a dataset's questions."""
    from benchkit.analysis import tables

    frame = tables.questions(study(context), name)
    print_frame(frame[["id", "stem", "key"]] if format == "text" else frame, format)


def table(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="Such as accuracy, compare, subgroups or responses.")],
    runs: Runs = None,
    where: Where = None,
    test: Test = "mcnemar",
    baseline: Baseline = "",
    original_key: Annotated[
        bool, flag("--original-key", "As before any correction or exclusion.")
    ] = False,
    with_tuning: WithTuning = False,
    adjust: Adjust = None,
    format: Format = "text",
) -> None:
    """Print a table of results."""
    from benchkit.analysis import results, tables
    from benchkit.analysis.parts import accuracy
    from benchkit.analysis.parts.open_answers import scores
    from benchkit.store.runs import present_name

    db = study(context)
    view = results.View(
        named_runs(context, runs),
        tuple(where or ()),
        test,
        present_name(db, baseline),
        original_key,
        with_tuning,
        tuple(adjust or ()),
    )
    if name == "accuracy" and format == "text" and (loaded := results.load_each(db, view)):
        for each in loaded:
            made = scores.table if each.kind.has_criteria else accuracy.table
            print_table(made(each, caption=f"{each.measure_title} on {each.dataset}"))
    elif format == "text" and (readable := _readable(db, name, view)):
        for shown in readable:
            print_table(shown)
    else:
        print_frame(tables.table(db, name, view), format)


def _readable(db: "Database", name: str, view: "View") -> list["Table"]:
    """As the Statistics page shows them, where a frame has too many columns for a terminal."""
    from benchkit.analysis import exhibits, results
    from benchkit.analysis.parts import variants
    from benchkit.analysis.parts.open_answers import agreement, scores

    if name == "scores":
        loaded = results.load_each(db, view)
        is_open = all(each.kind.has_criteria for each in loaded)
        return [scores.table(each) for each in loaded if is_open]
    if not (part := {"variants": variants.exhibits_of, "judge": agreement.exhibits_of}.get(name)):
        return []
    shown = (exhibit for each in results.load_each(db, view) for exhibit in part(each))
    return [each for each in shown if isinstance(each, exhibits.Table)]


def export(
    context: typer.Context,
    out: Annotated[Path, option("DIR", "The folder.")],
    runs: Runs = None,
    where: Where = None,
    test: Test = "mcnemar",
    baseline: Baseline = "",
    with_tuning: WithTuning = False,
    adjust: Adjust = None,
    figures: Annotated[
        str | None,
        option("png,svg,pdf,tiff", "Default: png and svg, and pdf for the paper's own figures."),
    ] = None,
) -> None:
    """Write the manuscript package: the Word files, tables, figures and data."""
    _tune_process()
    from benchkit.analysis import results
    from benchkit.manuscript import export
    from benchkit.runner.background import BackgroundTask
    from benchkit.store.runs import present_name

    db = study(context)
    view = results.View(
        named_runs(context, runs),
        tuple(where or ()),
        test,
        present_name(db, baseline),
        with_tuning=with_tuning,
        adjust=tuple(adjust or ()),
    )
    problems: list[str] = []
    try:
        with _progress_bar(task := BackgroundTask()):
            written = export.write(db, view, out, problems.append, task, figures)
    except (KeyboardInterrupt, RuntimeError) as error:
        if isinstance(error, RuntimeError) and str(error) != _CTRL_C_IN_DUCKDB:
            raise
        tell("The export was stopped.")
        raise typer.Exit(130) from None
    print(*written, sep="\n", flush=True)
    for problem in problems:  # below the long list of files, where it is seen
        tell(f"Warning: {problem}")
    tell("The folder “confidential” holds the exam's text and the replies. Do not submit it.")


def _tune_process() -> None:
    """Call it before the libraries are imported. A library must not do this to its caller."""
    gc.set_threshold(50_000)  # or the collector walks their many objects again and again
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # its own keeps what is freed


def _progress_bar(task: "BackgroundTask") -> AbstractContextManager[object]:
    """Drawn from a thread of its own, so that Ctrl-C reaches the work at once."""
    if not sys.stderr.isatty():
        return nullcontext()

    from rich.console import Console
    from rich.live import Live
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(*Progress.get_default_columns()[:3], console=console)
    line = bar.add_task("")

    def updated() -> Progress:
        bar.update(line, description=f"{task.stage:24}", completed=task.done, total=task.total or 1)
        return bar

    return Live(console=console, get_renderable=updated, transient=True)


def print_table(table: "Table") -> None:
    print(table.caption, table.cells.to_string(index=False), *table.notes, "", sep="\n")


def print_frame(frame: "pd.DataFrame", format: str) -> None:
    from benchkit.analysis import writers

    if format == "json":
        print(writers.to_json(frame))
    elif format == "csv":
        print(writers.to_csv(frame), end="")
    elif frame.empty:
        print("There is nothing in this table yet.")
    elif len(frame) == 1:
        print(frame.T.to_string(header=False, max_colwidth=100))
    else:
        rounded = "{:.4f}".format
        print(frame.to_string(index=False, max_colwidth=60, float_format=rounded, na_rep=""))
