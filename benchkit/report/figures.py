"""Figures, in Altair."""

import altair as alt
import pandas as pd

from benchkit.report import wording

# Okabe and Ito's colours, which people with colour blindness can tell apart.
_COLOURS = ["#0072B2", "#E69F00", "#CC79A7", "#009E73", "#56B4E9", "#D55E00", "#BDC3C9"]


def outcome_chart(accuracy: pd.DataFrame) -> alt.Chart:
    """A bar for each run, split by outcome."""
    names = list(wording.OUTCOMES.values())
    bars = accuracy[accuracy["n"] > 0].rename(columns=wording.OUTCOMES)
    bars = bars.melt(["run", "n"], names, "Outcome", "Replies")
    bars["Share"] = bars["Replies"] / bars["n"]
    bars["place"] = bars["Outcome"].map(names.index)
    chart: alt.Chart = (
        alt.Chart(bars, height=alt.Step(30))
        .mark_bar(stroke="white", strokeWidth=0.5)
        .encode(
            x=alt.X("Share:Q", title="Share of replies")
            .axis(format="%", tickCount=5)
            .scale(domain=[0, 1]),
            y=alt.Y("run:N", title=None, sort=list(accuracy["run"])).axis(
                labelLimit=280, labelOverlap=False
            ),
            color=alt.Color("Outcome:N", title=None)
            .scale(domain=names, range=_COLOURS)
            .legend(orient="top"),
            order="place:Q",
            tooltip=[
                alt.Tooltip("run:N", title="Run"),
                "Outcome:N",
                "Replies:Q",
                alt.Tooltip("Share:Q", format=".1%"),
            ],
        )
    )
    return chart
