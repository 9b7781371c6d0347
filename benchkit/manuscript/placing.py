"""Which exhibits go in the paper by default, and the numbers that they get."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from benchkit.analysis import wording
from benchkit.analysis.exhibits import Exhibit, Table
from benchkit.store.manuscript_choices import Place

MOST_IN_PAPER = 7
# In order of need, each with the fewest and the most rows at which a table earns its place.
_FOR_THE_PAPER = {
    "table accuracy": (1, 60),
    "figure accuracy": None,
    "figure flow": None,
    "table judge": (1, 20),
    "table primary": (2, 20),
    "figure people": None,
    "figure conditions": None,
    "figure variants": None,
    "figure examinees": None,
    "table scores": (1, 20),
    "figure adjusted": None,
    "table exam": (3, 32),
    "figure subgroups": None,
    "table compare": (2, 15),
}


def defaults(named: Mapping[str, tuple[str, Exhibit]]) -> dict[str, Place]:
    """`named` has each exhibit's name and itself, by its key."""
    order = list(_FOR_THE_PAPER)
    suited = [key for key, (name, exhibit) in named.items() if _suits(name, exhibit)]
    chosen = sorted(suited, key=lambda key: order.index(named[key][0]))[:MOST_IN_PAPER]
    return {key: "paper" if key in chosen else "supplement" for key in named}


def _suits(name: str, exhibit: Exhibit) -> bool:
    if isinstance(exhibit, Table) and (sizes := _FOR_THE_PAPER.get(name)):
        return sizes[0] <= len(exhibit.cells) <= sizes[1]
    return name in _FOR_THE_PAPER


def labels(
    cited: Iterable[str], exhibits: Mapping[str, Exhibit], places: Mapping[str, Place]
) -> dict[str, str]:
    """By key, such as "Table 1" and "Figure S2", in the order of citation."""
    numbered: dict[str, str] = {}
    counts: dict[str, int] = {}
    for key in dict.fromkeys(cited):
        series = "Table " if isinstance(exhibits[key], Table) else "Figure "
        series += "S" if places[key] == "supplement" else ""
        counts[series] = counts.get(series, 0) + 1
        numbered[key] = f"{series}{counts[series]}"
    return numbered


def in_words(cited: Sequence[str]) -> str:
    """As in "Table 1, Figure 2 and Figures S3 and S5"."""
    series: dict[tuple[bool, str], list[int]] = {}
    for label in dict.fromkeys(cited):
        kind, number = label.split()
        series.setdefault((number[0] == "S", kind), []).append(int(re.sub(r"\D", "", number)))
    parts = []
    for (is_supplement, kind), numbers in sorted(series.items(), key=lambda item: item[0][0]):
        spans = ranges(numbers, "S" if is_supplement else "")
        parts.append(f"{kind}{'s' if numbers[1:] else ''} {wording.joined(spans)}")
    return "; ".join(parts) if any(" and " in part for part in parts) else wording.joined(parts)


def ranges(numbers: Iterable[int], prefix: str = "") -> list[str]:
    """Three or more in a row become a range."""
    spans = []
    for _, pairs in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        row = [f"{prefix}{number}" for _, number in pairs]
        spans += [f"{row[0]}–{row[-1]}"] if len(row) > 2 else row
    return spans
