"""What the prose has to go by for one dataset: its results, its exhibits, and their places."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from benchkit.analysis import reference
from benchkit.analysis.exhibits import Exhibit, Row, Table
from benchkit.analysis.results import Results
from benchkit.core.text import counted
from benchkit.manuscript import document
from benchkit.store.manuscript_choices import Place
from benchkit.tasks.task_kind import Analysis


def name_of(exhibit: Exhibit) -> str:
    """As in "table accuracy"."""
    return f"{'table' if isinstance(exhibit, Table) else 'figure'} {exhibit.name}"


def key_of(scope: str, name: str) -> str:
    """That under which an exhibit's place is stored. `scope` is its dataset or its protocol."""
    return f"{scope}: {name}"


@dataclass(frozen=True, eq=False)
class Report:
    results: Results
    exhibits: Mapping[str, Exhibit]  # by name_of
    by_analysis: Mapping[Analysis, Sequence[str]]
    places: Mapping[str, Place]  # by key_of
    counts: dict[str, float] = field(default_factory=dict)  # what the text counts, for numbers/

    def key(self, name: str) -> str:
        return key_of(self.results.dataset, name)

    def has(self, name: str) -> bool:
        """Whether this exhibit is in the paper or the supplement."""
        return self.places.get(self.key(name), "neither") != "neither"

    def rows(self, name: str) -> Sequence[Row]:
        """The numbers of a table, wherever it is placed. Rows that are headings have none."""
        table = self.exhibits.get(f"table {name}")
        return [row for row in table.rows if row] if isinstance(table, Table) else ()

    def reported_rows(self, name: str) -> Sequence[Row]:
        """None, where the authors have left out both the table and the figure of that name."""
        return self.rows(name) if self.has(f"table {name}") or self.has(f"figure {name}") else ()

    def cite(self, *names: str) -> str:
        """As in " (Table 1 and Figure 2)"; empty where none of them is shown."""
        keys = [self.key(name) for name in names if self.has(name)]
        return f" ({document.exhibits(*keys)})" if keys else ""

    def count(self, meaning: str, number: float, noun: str = "", plural: str = "") -> str:
        """A number that stands in no table, as text. It is noted for the file of numbers."""
        self.counts[meaning] = number
        return (
            counted(int(number), noun, plural) if noun else f"{number:,.0f}" if number else "none"
        )

    @cached_property
    def ranked(self) -> list[Row]:
        """The accuracies that can be set in order, the best first."""
        rows = self.tested(
            row for row in self.rows("accuracy") if row.get("n") and row["accuracy"] is not None
        )
        most = max((row["questions"] for row in rows), default=0)
        return sorted((r for r in rows if 2 * r["questions"] >= most), key=lambda r: -r["accuracy"])

    @cached_property
    def reference(self) -> reference.Reference | None:
        return reference.of(self.results)

    def tested(self, rows: Iterable[Row]) -> list[Row]:
        """The rows without a run that is mostly unread, whose numbers say nothing of the model."""
        unread = self.results.mostly_unread
        return [r for r in rows if unread.isdisjoint(map(r.get, ("run", "run_a", "run_b")))]
