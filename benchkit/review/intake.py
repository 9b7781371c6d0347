"""Save reviewers' labels, from the page or from a packet. One that arrives twice counts once."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from benchkit.core import key_text, shuffling
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Label, Rubric, now
from benchkit.core.text import counted, storable
from benchkit.review import marking, reviewers, rubrics, variant_checks
from benchkit.store import Database, replies
from benchkit.store.review import identical, labels
from benchkit.store.variants.checks import VariantCheck
from benchkit.tasks import checking

FILE_KIND = "benchkit labels"
_LABELS = TypeAdapter(list[Label])
_NAMES = TypeAdapter(list[str])
_RUBRICS = TypeAdapter(list[Rubric])
_Item = TypeVar("_Item")
_EFFECTS = {
    "undone": "Taken back by the reviewer",
    "replaced": "Kept as history, since the same reviewer has a later label",
    "outranked": "Not deciding, since a correction, an adjudication or a group does",
    "disputed": "In disagreement with another reviewer, so open until someone settles it",
    "waits": "Waiting for another reviewer",
    "lapsed": "Not counted, since the key or the checks have changed",
    "reply replaced": "Not counted, since the reply has been replaced",
}


@dataclass(frozen=True)
class LabelIntake:
    new: tuple[str, ...]  # the ids of the labels that were added
    known: int
    orphaned: int  # their replies have been deleted
    checks: tuple[VariantCheck, ...] = ()  # those of changed questions that were added


def summary(db: Database, intake: LabelIntake) -> str:
    """Whose labels were added, and what they did."""
    rows = [row for row in labels.effects(db, intake.new) if row.effect != "undoes"]
    effects = Counter(row.effect for row in rows)
    names = ", ".join(dict.fromkeys(row.reviewer for row in rows))
    notes = effects["note"]
    added = counted(len(rows) - notes, "label") + (
        f" and {counted(notes, 'note')}" if notes else ""
    )
    parts = [f"Added {added} by {names}." if names else f"Added {added}."]
    if intake.checks:
        parts = [*(parts if intake.new else []), variant_checks.summary(db, intake.checks)]
    if shared := [row.replies for row in rows if row.replies > 1 and row.effect == "decides"]:
        parts.append(f"Of these, {len(shared):,} settled {sum(shared):,} identical replies.")
    parts += [f"{words}: {effects[name]:,}." for name, words in _EFFECTS.items() if effects[name]]
    if len(intake.new) - len(rows) > effects["undone"]:
        parts.append("The reviewer also took back labels that the study had.")
    if intake.known:
        parts.append(f"In the study already: {intake.known:,}.")
    if intake.orphaned:
        parts.append(f"Left out, since their replies have been deleted: {intake.orphaned:,}.")
    return " ".join(parts)


def parsed(sent: Any) -> list[Label]:
    """Parse labels as a review desk writes them."""
    # A time in the future, from a clock that is wrong, would outlast every later label.
    return [
        replace(label, created_at=min(label.created_at.astimezone(UTC).replace(tzinfo=None), now()))
        for label in _validated(_LABELS, sent)
    ]


def outdated_rubric(db: Database, shown: Any) -> str:
    """The name of a rubric that a card showed, and that has since been given another meaning.

    That can happen on the page, to one that had no rating yet. A packet's rubrics keep theirs.
    """
    stored = (each for each in _validated(_RUBRICS, shown) if each != variant_checks.RUBRIC)
    changed = (each for each in stored if not rubrics.still_means(db, each))
    return next((each.name for each in changed), "")


def _validated(adapter: TypeAdapter[list[_Item]], sent: Any) -> list[_Item]:
    try:
        return adapter.validate_json(storable(json.dumps(sent, ensure_ascii=False)))
    except ValidationError as error:
        place = " ".join(map(str, error.errors()[0]["loc"]))
        raise BenchkitError(
            f"The labels are damaged (at: {place or 'the top'}). Have the reviewer save them again."
        ) from None


def save_file(db: Database, name: str, data: bytes) -> LabelIntake:
    try:
        sent = json.loads(data)
    except (ValueError, RecursionError):
        sent = None
    if not isinstance(sent, dict) or sent.get("kind") != FILE_KIND:
        raise BenchkitError(
            f"{name} is not a labels file, or is damaged. The reviewer gets one with “Save my "
            "labels” in the packet."
        )
    if sent.get("study") != db.id:
        raise BenchkitError(
            f"{name} holds labels for another study. Open the study that its packet came from."
        )
    names = _validated(_NAMES, sent.get("earlier_names", []))
    with db.transaction():
        identical.gather(db)  # replies may have come while the packet was out
        return save(db, parsed(sent.get("labels")), names)


def save(db: Database, sent: Sequence[Label], earlier_names: Sequence[str] = ()) -> LabelIntake:
    """Save all the labels or none. Their letters are those that the reviewer was shown."""
    with db.transaction():
        total = len(sent)
        sent, checked = variant_checks.save(db, sent, earlier_names)
        heirs = identical.heirs(db, [label.response_id for label in sent])
        sent = [
            replace(label, response_id=heirs.get(label.response_id, label.response_id))
            for label in sent
        ]
        answered = replies.by_id(db, [label.response_id for label in sent])
        kept = {label.id: label for label in sent if label.response_id in answered}
        stored = labels.stored(db, list(kept))
        rubrics.bring_back(db, (name for id in kept.keys() - stored for name in kept[id].ratings))
        known = rubrics.of(db)
        names = dict.fromkeys(label.reviewer for label in kept.values())
        records = {name: reviewers.signer(db, name, earlier_names).id for name in names}
        new = []
        for label in (label for id, label in kept.items() if id not in stored):
            response, question = answered[label.response_id]
            is_outdated = label.checks_hash not in ("", checking.checks_hash(question.checks))
            valid = _checked(label, response.option_order, known)
            new.append(labels.SignedLabel(valid, records[label.reviewer], is_outdated))
        labels.add(db, new)
    orphaned = sum(label.response_id not in answered for label in sent)
    known_before = total - len(new) - len(checked) - orphaned
    return LabelIntake(tuple(each.label.id for each in new), known_before, orphaned, tuple(checked))


def _checked(label: Label, order: Sequence[str], known: dict[str, Rubric]) -> Label:
    names_options = label.verdict in ("picked", "wrong", "several")
    # "wrong" and "several" hold the full key that was in view.
    letters = label.picked if label.verdict == "picked" else key_text.letters(label.picked)
    if bool(label.picked) != names_options or not set(letters) <= set(order):
        raise BenchkitError(f"Choose among the options {', '.join(sorted(order))}.")
    if label.verdict in ("passed", "failed") and order:
        raise BenchkitError("Say which option the reply chose.")
    if label.verdict == "open":
        raise BenchkitError("The labels are damaged. Have the reviewer save them again.")
    for name, value in label.ratings.items():
        if marking.is_mark(name, value):
            continue
        rubric = known.get(name)
        if not rubric or not (value is None or rubric.lowest <= value <= rubric.highest):
            raise BenchkitError(f"This study has no rubric “{name}” with the rating {value}.")
    return replace(label, picked=shuffling.to_exam(set(label.picked), order))
