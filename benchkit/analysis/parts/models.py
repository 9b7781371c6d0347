"""The models: what they are, and accuracy against their size, ancestry, cost and time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from enum import Enum
from itertools import permutations
from typing import NamedTuple

import pandas as pd

from benchkit.analysis import exhibits, ranking, run_tables, wording
from benchkit.analysis.exhibits import Columns, Exhibit, Figure, Row, Table
from benchkit.analysis.figures import charts, scatter
from benchkit.analysis.parts import accuracy, pairs
from benchkit.analysis.results import Results
from benchkit.core.records import Run
from benchkit.core.settings import SETTINGS, Settings
from benchkit.core.text import counted, sentences
from benchkit.store import manuscript_choices, runs

_NOTHING_SET = Settings("", "")
_DASH_NOTE, _DATES_NOTE = "A dash marks what is not known.", "Dates are in UTC."
_RESOURCES = {  # by field: what accuracy is set against, and its axis
    "size": ("size", "Parameters, billions"),
    "cost_per_100": ("cost", "US dollars for 100 responses"),
    "seconds_per_reply": ("response time", "Seconds a response"),
}
ENVIRONMENTS = {
    "api": "API",
    "server": "Own server",
    "laptop": "Own computer",
    "web": "Web chat",
    "imported": "Imported",
}


class Contrast(Enum):
    ACCESS = "Web against API"
    QUANTIZATION = "Quantized against full"
    FINE_TUNING = "Fine-tuned against base"


class ModelUse(NamedTuple):
    model: str  # with its version
    days: list[str]  # the first and the last; empty where they are not known


def table(results: Results) -> Table:
    frame = run_tables.runs_table(results.db, results.runs)
    used = uses(results, exhibits.records(frame))
    frame = frame.set_index("run", drop=False).loc[by_family(results)]
    origins = {run.name: run.origin for run in results.runs}
    typed = manuscript_choices.blanks(results.db)
    columns: Columns = {
        "Model": "run",
        "Model and version": lambda row: used[row["run"]].model,
        "Dates of use": lambda row: (
            date_range(used[row["run"]].days)
            or row["dates"]
            or typed.get(manuscript_choices.DATES, "–")
        ),
        "Training cut-off": "cutoff",
        "Access": lambda row: (
            row["access"]
            or (row["environment"] == "imported" and typed.get(manuscript_choices.ACCESS))
            or ENVIRONMENTS[row["environment"]]
        ),
        "Size, precision": lambda row: (
            ", ".join(filter(None, (row["parameters"], row["quantization"]))) or "–"
        ),
        "Settings": lambda row: settings(row, origins[row["run"]]),
    }
    notes = [_DASH_NOTE, _DATES_NOTE]
    if "called" in origins.values():
        scope = "For the models that benchkit called, a" if len(set(origins.values())) > 1 else "A"
        notes.append(f"{scope} setting that is not named was left to the model's own default.")
    notes += [
        f"{run}: {note}" for run, note in zip(frame["run"], frame["notes"], strict=True) if note
    ]
    number = counted(len({run.model for run in results.runs}), "language model")
    caption = f"Characteristics and settings of the {number}"
    shown = exhibits.table("models", caption, frame, columns, notes)
    cells = shown.cells
    is_empty = (cells == "–").all() | cells.eq(cells["Model"], axis=0).all()
    cells = cells.drop(columns=[name for name in cells.columns[1:] if is_empty[name]])
    if not (cells == "–").any(axis=None):
        notes.remove(_DASH_NOTE)
    if not any(use.days for use in used.values()):
        notes.remove(_DATES_NOTE)
    shown = replace(shown, cells=cells, notes=notes)
    return exhibits.with_headings(shown, lambda row: ranking.heading(results, row["run"]))


def by_family(results: Results) -> list[str]:
    """The runs as the authors chose; or else with each family together, in order of release."""
    if ranking.has_chosen_order(results):
        return results.ranked
    facts = results.facts
    families = list(dict.fromkeys(facts[name].family for name in results.names))
    return sorted(
        results.names, key=lambda name: (families.index(facts[name].family), facts[name].released)
    )


def uses(results: Results, rows: Iterable[Row]) -> dict[str, ModelUse]:
    """Which model each run used, and when. `rows` are from the table of runs."""
    versions, ids = runs.versions(results.db), {run.name: run.id for run in results.runs}
    return {
        row["run"]: _use(row, versions.get(ids[row["run"]], []), results.facts[row["run"]].version)
        for row in rows
    }


def _use(row: Row, starts: Sequence[Mapping[str, str]], typed_version: str) -> ModelUse:
    stated = {name: value for start in reversed(starts) for name, value in start.items()}
    # A model from a folder is named without the path, which may hold a person's name.
    reported = row["reported_model"].split(", ") if row["reported_model"] else [row["model"]]
    paths = (each.replace("\\", "/") for each in reported)
    names = (each.rpartition("/")[2] if each.count("/") > 1 else each for each in paths)
    model = " or ".join(names)
    if version := typed_version or stated.get("version") or stated.get("revision", "")[:7]:
        model += f" ({version})"
    days = [row[name][:10] for name in ("first_call", "last_call") if row[name]]
    if not days and (day := stated.get("date of use")):
        days = [day]
    return ModelUse(model, days)


def date_range(days: Sequence[str]) -> str:
    return " to ".join(dict.fromkeys((min(days), max(days)))) if days else ""


def settings(row: Row, origin: str) -> str:
    if origin == "imported":
        return "–"
    parts = settings_in_words(row, dict.fromkeys(["prompt", *SETTINGS]))
    if row["documents"]:
        parts.append(f"documents as {row['documents_as']}")
    if row["not_applied"]:
        parts.append(f"not applied: {', '.join(row['not_applied']).replace('_', ' ')}")
    if origin == "pasted":
        parts.append("pasted, so other settings are not known")
    return "; ".join(parts)


def settings_in_words(row: Row, names: Iterable[str]) -> list[str]:
    """The named settings that a row of the table of runs does not leave at the default."""
    parts: list[str] = []
    for setting in (SETTINGS[name] for name in names if SETTINGS[name].reported_as):
        value = row[setting.name]
        if setting.name == "option":
            parts += value or []
        elif value not in (None, getattr(_NOTHING_SET, setting.name)):
            if setting.name == "max_tokens" and row["plus_input"]:
                value = f"input + {value}"
            shown = f"{value:g}" if isinstance(value, float) else value
            parts.append(setting.reported_as.format(shown))
    return parts


def contrasts(results: Results) -> pd.DataFrame:
    def paired(among: Results, contrast: Contrast) -> list[tuple[str, str]]:
        ordered = permutations(among.runs, 2)
        return [(a.name, b.name) for a, b in ordered if _contrast(among, a, b) is contrast]

    frames = [
        pairs.compared(
            results, paired(results, contrast), family=paired(results.with_every_run, contrast)
        ).assign(contrast=contrast.value)
        for contrast in Contrast
    ]
    return exhibits.concat(frames)


def _contrast(results: Results, a: Run, b: Run) -> Contrast | None:
    first, second = results.facts[a.name], results.facts[b.name]
    if a.variant != b.variant:
        return None
    if first.condition != second.condition and first.condition and second.condition:
        return None
    if first.underlying == second.underlying and (a.environment, b.environment) == ("web", "api"):
        return Contrast.ACCESS  # a chat has no settings to match
    if (
        a.settings
        and b.settings
        and replace(a.settings, max_tokens=b.settings.max_tokens) != b.settings
    ):
        return None
    if (
        first.underlying == second.underlying
        and first.is_quantized
        and second.quantization
        and not second.is_quantized
    ):
        return Contrast.QUANTIZATION
    is_tuned = first.tuned_from == second.underlying != first.underlying
    return Contrast.FINE_TUNING if is_tuned and first.is_quantized == second.is_quantized else None


def costs(results: Results) -> pd.DataFrame:
    columns = [
        "run",
        "calls",
        "input_tokens",
        "output_tokens",
        "reasoning_tokens",
        "cost",
        "seconds",
        "replies",
    ]
    frame = run_tables.runs_table(results.db, results.runs)[columns]
    frame = frame.merge(accuracy.numbers(results)[["run", "accuracy", "ci_low", "ci_high", "note"]])
    return frame.assign(
        cost_per_100=100 * frame["cost"] / frame["replies"],
        seconds_per_reply=frame["seconds"] / frame["replies"],
    )


def _figures(results: Results, spent: pd.DataFrame) -> list[Figure]:
    """A panel for each of size, cost and time in which the runs differ."""
    frame = ranking.in_order(results, spent[spent["run"].isin(ranking.read_runs(results))])
    facts = [results.facts[run] for run in frame["run"]]
    sizes = [(f.billions or 0.0) if f.condition in ("", "none") else 0.0 for f in facts]
    frame = frame.assign(size=sizes)
    parts = {field: frame[frame[field].astype(float) > 0] for field in _RESOURCES}
    parts = {f: own for f, own in parts.items() if len(own) and own[f].max() >= 1.1 * own[f].min()}
    if not parts:
        return []
    markers = {
        run: replace(results.markers[run], is_hollow=results.facts[run].is_quantized)
        for run in frame["run"]
        if any(run in set(own["run"]) for own in parts.values())
    }
    names = [_RESOURCES[field][0] for field in parts]
    titles, panels = charts.lettered([name.capitalize() for name in names]), []
    for title, (field, own) in zip(titles, parts.items(), strict=True):
        points = [
            (row[field], replace(ranking.mark_of(results, row), marker=markers[row["run"]]))
            for row in exhibits.records(own)
        ]
        panels.append(scatter.Scatter(title, _RESOURCES[field][1], results.measure_title, points))
    note = sentences(
        len(names) > 1
        and "; ".join(f"{t[0]}, against {name}" for t, name in zip(titles, names, strict=True))
        + ".",
        "The horizontal scale is logarithmic. Lines are 95% confidence intervals (CI).",
        any(each.is_hollow for each in markers.values()) and "A hollow point is a quantized model.",
    )
    notes = [note, ranking.not_drawn_note(results), *results.notes(markers)]
    scope = ranking.scope(results, markers)
    caption = f"{results.measure_title} of {scope}, against {wording.joined(names)}"
    return charts.figures("size cost time", caption, scatter.draw(panels, markers), notes)


def exhibits_of(results: Results) -> list[Exhibit]:
    shown: list[Exhibit] = []
    if len(frame := contrasts(results)):
        leading = {"Contrast": "contrast", **pairs.name_columns(results)}
        shown.append(
            pairs.table(
                results,
                "contrasts",
                f"Differences in {results.measure} by access, quantization and fine-tuning, among "
                + ranking.scope(results, [*frame["run_a"], *frame["run_b"]]),
                frame,
                leading,
                correction_note="Holm's correction is over all of a kind of contrast on this exam."
                if frame["family_size"].max() > 1
                else "Not adjusted for multiple comparisons.",
            )
        )
    every = costs(results)
    if len(spent := every[every["calls"].notna()]):
        columns: Columns = {
            "Model": lambda row: ranking.label(results, row["run"]),
            f"{results.measure_title}, % (95% CI)": lambda row: ranking.accuracy_cell(results, row),
            "Calls": "calls",
            "Tokens in": "input_tokens",
            "Tokens out": "output_tokens",
            "Cost": lambda row: wording.cost(row["cost"]),
            "Seconds a response": lambda row: wording.number(row["seconds_per_reply"], 1),
        }
        note = (
            "Over all of a model's calls, including reasoning, second attempts and image "
            "descriptions. Cost is in US dollars."
        )
        caption = f"Cost and response time of {ranking.scope(results, spent['run'])}"
        notes = [note, ranking.unread_note(results, spent["run"], has_range=True)]
        notes += results.notes(spent["run"])
        shown.append(exhibits.table("costs", caption, spent, columns, notes))
    return [*shown, *_figures(results, every)]
