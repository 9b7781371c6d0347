"""A table or a figure as a reader sees it, on the page and in the manuscript alike."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

Row = Mapping[str, Any]
Columns = Mapping[str, str | Callable[[Row], str]]  # by heading: a field, or how to word the row
Chart = Callable[[], dict[str, Any]]  # gives a chart in Vega-Lite

_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    caption: str
    cells: pd.DataFrame  # of text
    notes: Sequence[str] = ()
    rows: Sequence[Row] = field(default=(), repr=False)  # the numbers, which lead to the replies
    fixed_columns: int = 0  # where it has a column for each run: the columns before those
    heading_rows: Sequence[int] = ()  # the rows of `cells` that head a group, and `rows` lacks

    def row_at(self, position: int) -> Row | None:
        """The numbers behind a row of the cells."""
        at = position - sum(heading < position for heading in self.heading_rows)
        return None if position in self.heading_rows or at >= len(self.rows) else self.rows[at]


@dataclass(frozen=True, eq=False)
class Figure:
    name: str
    caption: str
    chart: Chart
    notes: Sequence[str] = ()


Exhibit = Table | Figure


def printable(text: str) -> str:
    """The text with � for each control character, and for all else that XML cannot hold."""
    return _UNPRINTABLE.sub("\ufffd", text)


def records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    """With None for what is missing. `to_dict` is slow on the many small, wide frames here."""
    cells, names = frame.to_numpy(dtype=object, copy=True), list(frame.columns)
    cells[pd.isna(cells)] = None
    rows = ([c.item() if isinstance(c, np.generic) else c for c in row] for row in cells.tolist())
    return [dict(zip(names, row, strict=True)) for row in rows]


def concat(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The frames' rows together. Empty frames are left out, since they would change the dtypes."""
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)


def table(
    name: str, caption: str, frame: pd.DataFrame, columns: Columns, notes: Sequence[str] = ()
) -> Table:
    rows = records(frame)
    cells = [
        [_cell_text(row[c]) if isinstance(c, str) else c(row) for c in columns.values()]
        for row in rows
    ]
    unique = [note for note in dict.fromkeys(notes) if note]
    return Table(
        name, caption, pd.DataFrame(cells, columns=list(columns), dtype=object), unique, rows
    )


def with_headings(shown: Table, heading_of: Callable[[Row], str]) -> Table:
    """With a row of its own above each group of rows. An empty heading gets none."""
    cells: list[list[str]] = []
    positions, last = [], ""
    for row, texts in zip(shown.rows, shown.cells.to_numpy().tolist(), strict=True):
        if (heading := heading_of(row)) and heading != last:
            positions.append(len(cells))
            cells.append([heading, *[""] * (len(texts) - 1)])
        cells.append(texts)
        last = heading
    frame = pd.DataFrame(cells, columns=shown.cells.columns, dtype=object)
    return replace(shown, cells=frame, heading_rows=positions)


def _cell_text(value: Any) -> str:
    if isinstance(value, int | float):
        return f"{value:,.0f}" if value == round(value) else f"{value:g}"
    return ", ".join(value) if isinstance(value, list) else "–" if value in (None, "") else value


def named_methods(frame: pd.DataFrame, column: str) -> str:
    return ", or ".join(dict.fromkeys(filter(None, frame[column].dropna()))) or "none yet"
