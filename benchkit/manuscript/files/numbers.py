"""The files of unrounded numbers, for a statistician. They hold every number of the text."""

import platform
from importlib.metadata import version

import pandas as pd

from benchkit.analysis import exhibits, tables, writers
from benchkit.analysis.results import View
from benchkit.core.version import __version__
from benchkit.manuscript.draft import Draft
from benchkit.manuscript.report import Report

# These are computed whole. The others are the rows of their tables, which the text draws on.
_WHOLE = ("accuracy", "compare", "subgroups", "flow", "categories", "variants")
_OF_TABLES: tuple[str, ...] = (
    "primary",
    "examinees",
    "people",
    "groups",
    "against groups",
    "adjusted",
)
_OF_TABLES += ("interactions", "conditions", "contrasts", "cutoffs", "costs", "calibration")
_OF_TABLES += ("pass marks", "original key", "agreement", "audit", "ratings", "improvement")
_OF_TABLES += ("scores", "errors", "criteria", "judge")
_NOTES = {
    "n": "Responses, whatever their outcome. In a comparison: questions that both models answered.",
    "accuracy": "Correct responses over n; with repeats, the mean over questions.",
    "ci_low, ci_high": "The 95% confidence interval, by the method in the column “interval”.",
    "2op": "Several options were chosen, the key among them.",
    "eop": "An answer outside the options.",
    "nop": "No option was chosen.",
    "filtered": "Those of “nop” that the service's filter blocked, and the model did not decline.",
    "error": "The response was empty or unintelligible, or the model would not describe the image.",
    "pending": "The response waits for a reviewer. Until then it is in n, and not correct.",
    "missing": "Responses that the model has still to get. They are not in n.",
    "lowest, highest": "Where accuracy can end, once no response is pending or missing.",
    "cut_off": "Responses, or the image descriptions before them, that reached the length limit.",
    "older_wording": "Responses to a question that was since reworded or removed. They are in n.",
    "fewer_repeats": "Questions that were asked less often than “repeats”.",
    "points, points_possible": "Points earned, and those of the questions that the model answered.",
    "left_out": "Questions that only one of the two models answered.",
    "only_a, only_b": "Questions on which that model did better than the other.",
    "difference": "Accuracy of A minus accuracy of B; for a variant, its own minus the plain one.",
    "alone": "A variant's accuracy on all of its “alone_n” questions, paired or not.",
    "named_removed": "Responses that gave the removed answer in place of an option.",
    "mentioned_removed": "Responses that named the removed answer, and chose a wrong option.",
    "p": "Two-sided, by the method in the column “test”. Not adjusted for multiple comparisons.",
    "p_holm": "With Holm's correction, over the “family_size” comparisons.",
    "rho": "Spearman's correlation of a model's score with the share of examinees who were right.",
    "same_error": "The share of “errors” that were the examinees' commonest wrong option.",
    "majority": "The accuracy of a group's commonest answers. A tie is wrong.",
    "detectable": "The smallest difference that the test would find with 80% power.",
}


def files(draft: Draft) -> dict[str, bytes]:
    reports = draft.reports
    frames = {"runs": tables.table(reports[0].results.db, "runs", View(draft.run_names))}
    for name in (*_WHOLE, *_OF_TABLES):
        frame = exhibits.concat([_frame(report, name) for report in reports])
        if len(frame) or name in _WHOLE[:3]:
            frames[name.replace(" ", "-")] = frame
    frames["counts"] = pd.DataFrame(
        [(r.results.dataset, *item) for r in reports for item in r.counts.items()],
        columns=["dataset", "meaning", "value"],
    )
    notes = pd.DataFrame(
        [*_NOTES.items(), ("software", _software())], columns=["column", "meaning"]
    )
    return {
        "numbers/results.xlsx": writers.to_xlsx(frames | {"notes": notes}),
        **{f"numbers/{name}.csv": writers.csv_file(frame) for name, frame in frames.items()},
    }


def _frame(report: Report, name: str) -> pd.DataFrame:
    if name in _WHOLE or (name == "scores" and report.results.kind.has_criteria):
        return tables.OF_RESULTS[name](report.results)
    return pd.DataFrame(list(report.rows(name)))


def _software() -> str:
    names = ("DuckDB", "NumPy", "SciPy", "pandas", "statsmodels")
    libraries = ", ".join(f"{name} {version(name)}" for name in names)
    return f"benchkit {__version__} (Python {platform.python_version()}, {libraries})"
