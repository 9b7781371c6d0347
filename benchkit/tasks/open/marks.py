"""Each open answer with all its marks: which mark decides, and the score that they come to.

The first of these that a criterion has decides it:

1. the latest correction, made with the model in view;
2. the latest adjudication;
3. the mark of most of its reviewers. If they are split, it waits for one of the above;
4. the mark of the run's judge.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from benchkit.core import criteria, shuffling
from benchkit.core.criteria import Criterion, Mark
from benchkit.core.records import Check, Outcome, Question, Response, Run
from benchkit.importing.replies.columns.column_contents import normalised_label
from benchkit.store import Database, imported, replies
from benchkit.store.exam import corrections
from benchkit.store.review import marks as stored
from benchkit.store.review import reviewers
from benchkit.store.review.marks import JudgesMark, PersonsMark
from benchkit.tasks import kinds
from benchkit.tasks.tidy import after_thinking

FILES_VERDICTS = "the imported verdicts"  # which stand as a judge's
_VERDICTS: dict[str, Mark] = {"correct": "met", "incorrect": "not met"}


@dataclass(frozen=True)
class Item:
    """One criterion of one reply."""

    criterion: Criterion
    by_judges: Mapping[str, JudgesMark]
    by_people: Sequence[PersonsMark]
    judge: str  # the one in force
    reviewers_needed: int

    @property
    def judges_mark(self) -> Mark | None:
        return self.by_judges[self.judge].mark if self.judge in self.by_judges else None

    @cached_property
    def blind(self) -> dict[str, Mark]:
        """By reviewer."""
        return {each.reviewer: each.mark for each in self.by_people if each.is_blind}

    @property
    def _votes(self) -> list[Mark]:
        """Each person's latest."""
        return list({each.person: each.mark for each in self.by_people}.values())

    @cached_property
    def peoples_mark(self) -> Mark | None:
        for mode in ("unblinded", "adjudication"):
            if own := [each.mark for each in self.by_people if each.mode == mode]:
                return own[-1]
        # Where a judge has spoken, one person is enough to outrank it.
        is_enough = self.judges_mark or len(self._votes) >= self.reviewers_needed
        return majority(self._votes) if is_enough else None

    @property
    def is_disputed(self) -> bool:
        return not self.peoples_mark and len(self._votes) > 1 and not majority(self._votes)

    @property
    def mark(self) -> Mark | None:
        return self.peoples_mark if self.by_people else self.judges_mark


def majority(votes: Sequence[Mark]) -> Mark | None:
    return next((mark for mark, n in Counter(votes).items() if 2 * n > len(votes)), None)


@dataclass(frozen=True)
class MarkedReply:
    run: Run
    response: Response
    question: Question
    judge: str
    items: Sequence[Item] = field(repr=False)

    @cached_property
    def text(self) -> str:
        """Empty where there is nothing to mark."""
        return (
            "" if self.response.flag == "filtered" else after_thinking(self.response.text).strip()
        )

    def score_by(self, mark_of: Callable[[Item], Mark | None]) -> float | None:
        """None while a criterion with points lacks its mark."""
        low, high = self.bounds_by(mark_of)
        return low if low == high else None

    def bounds_by(self, mark_of: Callable[[Item], Mark | None]) -> tuple[float, float]:
        """The points met over the positive points possible, at the least and at the most."""
        points = [(item.criterion.points, mark_of(item)) for item in self.items]
        if not self.text or not (possible := sum(max(p, 0) for p, _ in points)):
            return 0.0, 0.0
        met = sum(p for p, mark in points if mark == "met")
        unmarked = [p for p, mark in points if mark is None]
        harm, gain = sum(min(p, 0) for p in unmarked), sum(max(p, 0) for p in unmarked)
        return round((met + harm) / possible, 12), round((met + gain) / possible, 12)

    @cached_property
    def score(self) -> float | None:
        return self.score_by(lambda item: item.mark)

    @property
    def outcome(self) -> Outcome:
        """It is correct if it has all the points."""
        if not self.text:
            return "nop" if self.response.flag in ("refused", "filtered") else "error"
        return "pending" if self.score is None else "correct" if self.score == 1 else "incorrect"

    @property
    def read_by(self) -> str:
        if not self.text:
            return "rules"
        if any(item.peoples_mark for item in self.items):
            return "person"
        return "imported" if self.judge == FILES_VERDICTS else "model"


def open_runs(db: Database, runs: Sequence[Run]) -> list[Run]:
    is_open = {name: kinds.of_dataset(db, name).has_criteria for name in {r.dataset for r in runs}}
    return [run for run in runs if is_open[run.dataset] or run.variant == criteria.KIND]


def load(
    db: Database,
    runs: Sequence[Run],
    checks_of: Callable[[Run, Question], tuple[Check, ...]] = lambda run, question: question.checks,
    only: Collection[str] | None = None,
) -> list[MarkedReply]:
    """The replies of those runs that have open answers. `checks_of` may give earlier criteria."""
    if not (runs := open_runs(db, runs)):
        return []
    ids = [run.id for run in runs]
    by_judges: dict[tuple[str, str], dict[str, JudgesMark]] = defaultdict(dict)
    by_people: dict[tuple[str, str], list[PersonsMark]] = defaultdict(list)
    with db.transaction():
        for judged in stored.of_judges(db, ids, only):
            by_judges[judged.response_id, judged.criterion][judged.judge] = judged
        for given in stored.of_people(db, ids):
            by_people[given.response_id, given.criterion].append(given)
        in_force, needed, marked = stored.judges_in_force(db), reviewers.needed(db), []
        for run in runs:
            if not (own := replies.ids_of(db, run, only)):
                continue
            answered, verdicts = replies.by_id(db, own), _verdicts(db, run)
            judge = in_force.get(run.id) or (FILES_VERDICTS if verdicts else "")
            for id in own:
                response, question = answered[id]
                question = replace(question, checks=checks_of(run, question))
                scored_by = criteria.scored_by(question.checks)
                if len(scored_by) == 1 and id in verdicts:  # of a whole reply, so of no part
                    said = JudgesMark(id, scored_by[0].id, FILES_VERDICTS, verdicts[id], "", "")
                    by_judges[id, said.criterion][FILES_VERDICTS] = said
                items = [
                    Item(
                        c,
                        by_judges.get((id, c.id), {}),
                        by_people.get((id, c.id), ()),
                        judge,
                        needed,
                    )
                    for c in scored_by
                ]
                marked.append(MarkedReply(run, response, question, judge, items))
    return marked


def _verdicts(db: Database, run: Run) -> dict[str, Mark]:
    origins = imported.origins(db, run) if run.origin == "imported" else {}
    labels = {id: normalised_label(each.reading.label or "") for id, each in origins.items()}
    return {id: _VERDICTS[label] for id, label in labels.items() if label in _VERDICTS}


def sampled(db: Database, marked: Sequence[MarkedReply]) -> list[MarkedReply]:
    """The seeded sample: of each run so many questions, each with one of its replies.

    It is worked out and not stored, so that it stays a random one when a run grows. All runs have
    the same order of questions, and a larger sample holds a smaller one.
    """
    if not (sample := stored.sample(db)):
        return []
    excluded = {name: corrections.excluded(db, name) for name in {r.run.dataset for r in marked}}
    by_run: dict[str, dict[str, dict[str, MarkedReply]]] = defaultdict(lambda: defaultdict(dict))
    for reply in marked:
        if reply.question.id not in excluded[reply.run.dataset]:
            by_run[reply.run.id][reply.question.id][str(reply.response.repeat)] = reply
    return [
        own[id][shuffling.seeded_order(own[id], sample.seed, id)[0]]
        for own in by_run.values()
        for id in shuffling.seeded_order(own, sample.seed, "marking")[: sample.size]
    ]
