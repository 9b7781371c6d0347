"""Variants: seeded changes made to a question when it is asked. The exam stays as it is."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from benchkit.core import criteria
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Change, OwnVariant, Question
from benchkit.core.settings import PLAIN, SHUFFLED, Settings
from benchkit.core.text import counted
from benchkit.store import Database, runs
from benchkit.store.exam import exams
from benchkit.store.variants import changed_questions, checks
from benchkit.store.variants import own as stored
from benchkit.tasks import kinds
from benchkit.tasks.variants import library, own
from benchkit.tasks.variants.library import Unfit, Variant

LEFT_OUT = "a change that was found unfair when checked"
# The settings that speak of options, as they are for a question that has none.
WITHOUT_OPTIONS: dict[str, Any] = {
    "prompt": "brief",
    "instruction": kinds.KINDS[criteria.KIND].prompts["brief"].text,
    "output": "text",
    "shuffle": None,
    "batch": 1,
    "letters": True,
}


@dataclass(frozen=True)
class Varied:
    """What a variant makes of some questions. Both are by their ids."""

    variant: str = ""
    changed: dict[str, Question] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # each with its reason
    source: OwnVariant | None = None  # where it is the user's

    def summary(self) -> str:
        total = counted(len(self.changed) + len(self.skipped), "question")
        fits = f"“{self.variant}” fits {len(self.changed):,} of {total}."
        return f"{fits} It skips {reasons(self.skipped.values())}." if self.skipped else fits

    def require_any(self, dataset: str) -> None:
        if self.skipped and not self.changed:
            raise BenchkitError(
                f"{self.summary()} Choose another variant, or other questions of “{dataset}”."
            )


def reasons(skipped: Iterable[str]) -> str:
    return "; ".join(f"{n:,} with {reason}" for reason, n in Counter(skipped).most_common())


def apply_to(db: Database, dataset: str) -> bool:
    """Whether the dataset's kind of task has variants."""
    return "variant" in kinds.of_dataset(db, dataset).own_settings


def names(db: Database, dataset: str) -> list[str]:
    built_in = [each.name for each in library.BUILT_IN]
    return list(dict.fromkeys([*built_in, *stored.kinds(db, dataset)]))


def named(db: Database, dataset: str, name: str) -> Variant:
    # The user's own win, so that a later release's new variant cannot replace one of them.
    name = exact_name(db, dataset, name)
    if source := stored.load(db, dataset, name):
        return own.variant(source)
    return next(each for each in library.BUILT_IN if each.name == name)


def exact_name(db: Database, dataset: str, typed: str) -> str:
    exams.require(db, dataset)
    if not apply_to(db, dataset):
        raise BenchkitError(
            f"Variants are for multiple-choice questions, and “{dataset}” has none. Ask it as it "
            "is (without --variant)."
        )
    known = names(db, dataset)
    if name := next((each for each in known if each.casefold() == typed.strip().casefold()), ""):
        return name
    raise BenchkitError(
        f"“{dataset}” has no variant “{typed}”. Choose from: {', '.join(known)}. Or add one of "
        "your own, under “Variants” on the Run page (benchkit variants)."
    )


def settings(
    db: Database, dataset: str, name: str, seed: int, shuffle: int | None
) -> dict[str, Any]:
    """The settings that a variant's name comes to. A seed that changes nothing makes no new run."""
    plain = {"variant": "", "variant_seed": 0}
    if name.strip().casefold() in ("", PLAIN):
        return plain
    variant = named(db, dataset, name)
    own = {"variant": variant.name, "variant_seed": seed if variant.is_seeded else 0}
    if variant.name == SHUFFLED:
        return own | {"shuffle": seed if shuffle is None else shuffle}
    return own | (WITHOUT_OPTIONS if variant.name == criteria.KIND else {})


def apply(variant: Variant, dataset: str, questions: Iterable[Question], seed: int) -> Varied:
    varied = Varied(variant.name)
    for question in questions:
        try:
            new = variant.change(question, seed)
        except Unfit as reason:
            varied.skipped[question.id] = str(reason)
            continue
        both = [dataset, variant.name, question.id, question.wording, new.wording, new.hint]
        both += [criteria.reference(new.checks)] if new.checks else []
        id = hashlib.sha256(json.dumps(both).encode()).hexdigest()[:32]
        change = replace(new.change or Change(), variant=variant.name, id=id)
        varied.changed[question.id] = replace(new, change=change)
    return varied


def checked(db: Database, varied: Varied) -> Varied:
    """Without the questions that a check has left out."""
    left_out = checks.left_out(db)
    unfair = {id: LEFT_OUT for id, each in varied.changed.items() if each.change_id in left_out}
    kept = {id: each for id, each in varied.changed.items() if id not in unfair}
    return replace(varied, changed=kept, skipped=varied.skipped | unfair)


def current(db: Database, dataset: str, name: str) -> list[Question]:
    """The changed questions under each seed that a run has used, or else under the first."""
    used = (run.settings for run in runs.all_runs(db) if run.dataset == dataset)
    seeds = {each.variant_seed for each in used if each and each.variant == name} or {0}
    return [q for seed in sorted(seeds) for q in of_exam(db, dataset, name, seed).changed.values()]


def still_relevant(db: Database, dataset: str, name: str) -> list[str]:
    """The ids of the changes that would be asked now, or whose replies count; those first."""
    keys = {question.id: list(question.full_key) for question in exams.questions(db, dataset)}
    ids = changed_questions.answered(db, dataset, name)
    answered = changed_questions.by_id(db, ids)
    counting = [id for id in ids if answered[id].holds_under(keys.get(answered[id].question))]
    return list(dict.fromkeys([*counting, *(q.change_id for q in current(db, dataset, name))]))


def checks_of(db: Database, dataset: str, name: str) -> list[checks.Said]:
    """Without those of a wording that a correction of the exam has done away with."""
    if not (said := checks.in_force(db, dataset, name)):
        return []
    relevant = set(still_relevant(db, dataset, name))
    return [each for each in said if each.change_id in relevant]


def of_exam(db: Database, dataset: str, name: str, seed: int = 0) -> Varied:
    """What the variant makes of all the dataset's questions, before any check."""
    return apply(named(db, dataset, name), dataset, exams.questions(db, dataset), seed)


def for_run(
    db: Database, dataset: str, asked: Settings, chosen: Sequence[exams.Outline | Question]
) -> Varied:
    """Empty for a run without a variant."""
    if not asked.variant:
        return Varied()
    versions: Mapping[str, int] = {each.id: each.version for each in chosen}
    with db.transaction():
        by_id = exams.in_versions(db, dataset, versions)
        variant, source = named(db, dataset, asked.variant), stored.load(db, dataset, asked.variant)
        varied = apply(variant, dataset, (by_id[id] for id in versions), asked.variant_seed)
        return checked(db, replace(varied, source=source))


def require_unchanged(db: Database, dataset: str, varied: Varied) -> None:
    if varied.source and varied.source != stored.load(db, dataset, varied.variant):
        raise BenchkitError(
            f"The variant “{varied.variant}” was changed meanwhile, as in another tab. Look at it, "
            "and start again."
        )
