"""Whom a name in the plan stands for: a run, a group of people, or the examinees."""

from dataclasses import dataclass
from typing import Literal

from benchkit.core.records import Run
from benchkit.store import Database, participants, run_names, runs
from benchkit.store.analysis_plans import Pair, PlanVersion
from benchkit.store.participants import EXAMINEES


@dataclass(frozen=True)
class Side:
    kind: Literal["run", "group", "examinees"]
    name: str  # as the study has it now
    run: Run | None = None
    people: frozenset[str] = frozenset()
    former_names: frozenset[str] = frozenset()  # those that still stand for its run

    def had_results(self, version: PlanVersion) -> bool:
        if self.run:
            return not version.runs_seen.isdisjoint(
                {self.run.id, self.run.name, *self.former_names}
            )
        return not version.people_seen.isdisjoint(self.people)


class Sides:
    """Those that there are on one dataset."""

    def __init__(self, db: Database, dataset: str) -> None:
        self.runs = [run for run in runs.all_runs(db) if run.dataset == dataset]
        ids, present = {run.id for run in self.runs}, {run.name for run in self.runs}
        self.former_names = {
            name: id for name, id in run_names.former(db) if id in ids and name not in present
        }
        self.groups = {
            str(group): frozenset(people)
            for group, people in participants.scores(db, dataset).groupby("group")["person"]
        }

    def of(self, pair: Pair) -> tuple[Side, Side] | None:
        """None unless each name stands for just one, and one of the two is a run."""
        a, b = map(self.named, pair)
        is_clear = len(a) == len(b) == 1 and a != b
        return (a[0], b[0]) if is_clear and (a[0].run or b[0].run) else None

    def named(self, name: str) -> list[Side]:
        """A run is known by its name, a name that it had, or else by its model."""
        plain = folded(name)
        of_runs = [(run, self._side(run)) for run in self.runs]
        by_precedence = (
            [side for run, side in of_runs if run.name == name],
            [Side("group", g, people=p) for g, p in self.groups.items() if folded(g) == plain],
            [Side("examinees", EXAMINEES)] if plain == EXAMINEES else [],
            [side for _, side in of_runs if name in side.former_names],
            [side for run, side in of_runs if folded(run.name) == plain],
            [side for _, side in of_runs if plain in map(folded, side.former_names)],
            [
                side
                for run, side in of_runs
                if plain in (folded(str(run.model)), folded(run.model.short_name))
                and not run.variant
            ],
        )
        return next(filter(None, by_precedence), [])

    def _side(self, run: Run) -> Side:
        former = frozenset(name for name, id in self.former_names.items() if id == run.id)
        return Side("run", run.name, run, former_names=former)


def folded(name: str) -> str:
    return " ".join(name.casefold().split())
