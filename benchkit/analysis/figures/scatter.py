"""Accuracy against a size, a cost or a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchkit.analysis.figures import axes
from benchkit.analysis.figures.drawing import Drawing
from benchkit.analysis.figures.row_plots import Estimate
from benchkit.analysis.figures.style import COLUMN_WIDTH, GAP, PAGE_WIDTH

_LEFT, _TOP, _HEIGHT = 40, 22, 210  # pixels beside, above and of a plot


@dataclass(frozen=True)
class Scatter:
    title: str
    axis_title: str
    measure: str
    points: Sequence[tuple[float, Estimate]]


def draw(panels: Sequence[Scatter], legend: axes.Legend) -> Iterator[Drawing]:
    """The panels side by side, each on a log scale, above their one legend."""
    drawing = Drawing(COLUMN_WIDTH if len(panels) == 1 and len(legend) <= 12 else PAGE_WIDTH)
    width = (drawing.width + GAP) / len(panels) - GAP
    for at, panel in enumerate(panels):
        drawing.place(_panel(panel, width), at * (width + GAP), 0)
    drawing.place(axes.legend(legend, drawing.width), 0, drawing.height)
    yield drawing


def _panel(panel: Scatter, width: float) -> Drawing:
    bottom = _TOP + _HEIGHT
    drawing = Drawing(width, bottom + axes.HEIGHT)
    across = axes.fitted("log", [x for x, _ in panel.points], width - _LEFT - 8)
    up = axes.fitted("share", (), _HEIGHT)
    axes.draw_below(drawing, across, _LEFT, _TOP, bottom)
    axes.draw_beside(drawing, up, _LEFT, _LEFT + across.length, bottom)
    drawing.text(0, 7, panel.title, bold=True)
    drawing.text(6, _TOP + _HEIGHT / 2, f"{panel.measure}, % (95% CI)", "center", upright=True)
    drawing.text(_LEFT + across.length / 2, drawing.height - 8, panel.axis_title, "center")
    for value, each in panel.points:
        x = _LEFT + across.at(value)
        if each.low is not None and each.high is not None:
            ends = (x, bottom - up.at(each.low)), (x, bottom - up.at(each.high))
            drawing.line(*ends, each.marker.colour, width=0.8)
        if each.value is not None:
            drawing.point(x, bottom - up.at(each.value), each.marker, each.link)
    return drawing
