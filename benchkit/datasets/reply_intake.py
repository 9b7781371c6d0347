"""What an import of replies would do, in numbers and in words."""

from dataclasses import dataclass, field

from benchkit.core.records import Answer, Question, Run
from benchkit.core.text import counted, sentences
from benchkit.importing.table import Problem
from benchkit.store.imported import Origin


@dataclass
class RunIntake:
    """What one run gets. The numbers count replies, but for the last."""

    run: Run
    is_new: bool
    added: int = 0
    replaced: int = 0
    relabelled: int = 0
    removed: int = 0
    known: int = 0
    differing: int = 0  # of which the file says otherwise than benchkit's own reading
    not_asked: int = 0  # questions


@dataclass
class ReplyIntake:
    """What saving some replies would do."""

    runs: list[RunIntake] = field(default_factory=list)
    responses: list[Answer] = field(default_factory=list)  # new ones
    readings: list[Answer] = field(default_factory=list)  # further ones, in order
    origins: dict[str, Origin] = field(default_factory=dict)  # these two by response
    withdrawn: dict[str, bool] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    changed_questions: list[Question] = field(default_factory=list)  # of a variant

    def total(self, name: str) -> int:
        return sum(getattr(each, name) for each in self.runs)

    @property
    def changes_something(self) -> bool:
        return any(map(self.total, ("added", "replaced", "relabelled", "removed")))

    def report(self) -> str:
        """What saving has done."""
        if self.total("added") or not (self.total("replaced") or self.total("removed")):
            return f"Added {self.summary()}"
        relabelled = self.total("relabelled")
        return sentences(
            self._corrections(),
            relabelled and f"With a corrected label or reading: {relabelled:,}.",
            f"Unchanged: {self.total('known'):,}.",
        )

    def summary(self) -> str:
        number = counted(self.total("added"), "reply", "replies")
        text = f"{number} for {counted(sum(each.added > 0 for each in self.runs), 'run')}"
        if relabelled := self.total("relabelled"):
            text += f", and {relabelled:,} whose label or reading is corrected"
        if known := self.total("known"):
            text += f"; {known:,} more were in the study already"
        return sentences(f"{text}.", self._corrections())

    def _corrections(self) -> str:
        lacking = [f"{each.run.name} ({each.not_asked:,})" for each in self.runs if each.not_asked]
        return sentences(
            (replaced := self.total("replaced"))
            and f"Replies that were replaced by another text: {replaced:,}.",
            (removed := self.total("removed"))
            and f"Taken out of the results, since the corrected file lacks them: {removed:,}.",
            lacking and f"Questions with no reply count as not asked: {', '.join(lacking)}.",
        )
