"""A physician checks changed questions on the review desk, and leaves out those that are unfair.

The desk knows replies and rubrics. So a changed question stands in a reply's place, and the check
is a rating by a rubric of two categories.
"""

from collections.abc import Sequence
from dataclasses import asdict
from difflib import SequenceMatcher
from typing import Any

from benchkit.core import key_text
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Category, Label, Question, Rubric
from benchkit.core.settings import SHUFFLED
from benchkit.core.text import counted, sentences
from benchkit.review import reviewers
from benchkit.store import Database, runs
from benchkit.store.exam import corrections, exams
from benchkit.store.review.review_queues import Queue
from benchkit.store.variants import changed_questions, checks
from benchkit.store.variants.checks import Said, VariantCheck
from benchkit.tasks import variants

_KEEP, _LEAVE_OUT = 1, 2
RUBRIC = Rubric(
    "The changed question",
    "Is the key still the one best answer?",
    _KEEP,
    _LEAVE_OUT,
    (
        Category("Keep", "It is, and the question is as fair as it was."),
        Category("Leave out", "Another option is now as good, or the change has spoilt it."),
    ),
    ordered=False,
)
_MOST_EDITS = 40  # with more, the card shows the original whole


def offered(db: Database) -> list[tuple[str, str]]:
    """The datasets and variants that can be checked; first those that have been run."""
    asked = [(run.dataset, run.variant) for run in runs.all_runs(db) if run.variant]
    datasets = [each.name for each in exams.datasets(db) if variants.apply_to(db, each.name)]
    every = [(dataset, name) for dataset in datasets for name in variants.names(db, dataset)]
    return [each for each in dict.fromkeys(asked + every) if each[1] != SHUFFLED]


def _all_ids(db: Database, dataset: str, variant: str) -> list[str]:
    with db.transaction():
        changed_questions.keep(db, dataset, variants.current(db, dataset, variant))
        ids = variants.still_relevant(db, dataset, variant)
        stored, excluded = changed_questions.by_id(db, ids), corrections.excluded(db, dataset)
    return [id for id in ids if stored[id].question not in excluded]


def _own(db: Database, queue: Queue, person: str) -> list[Said]:
    said = checks.in_force(db, queue.dataset, queue.variant)
    return [each for each in said if person and each.person == person]


def ids(db: Database, queue: Queue, person: str) -> list[str]:
    done = {each.change_id for each in _own(db, queue, person)}
    return [id for id in _all_ids(db, queue.dataset, queue.variant) if id not in done]


def finished(db: Database, queue: Queue, person: str, among: Sequence[str]) -> set[str]:
    return {each.change_id for each in _own(db, queue, person)} & set(among)


def undoable(db: Database, queue: Queue, person: str) -> list[dict[str, Any]]:
    return [
        {"id": each.id, "response_id": each.change_id, "note": each.note, "doubtful": False}
        for each in _own(db, queue, person)
    ]


def heading() -> dict[str, Any]:
    own = {"asksChoice": False, "showsKey": True, "checksVariant": True}
    return own | {"rubrics": [asdict(RUBRIC)]}


def cards(db: Database, queue: Queue, ids: Sequence[str]) -> list[dict[str, Any]]:
    stored = changed_questions.by_id(db, ids)
    originals = exams.as_answered(db, [(c.dataset, c.question, c.version) for c in stored.values()])
    names, built = exams.display_names(db, queue.dataset), []
    for each in (stored[id] for id in ids if id in stored):
        original = originals[each.dataset, each.question, each.version]
        changed = each.over(original)
        edits = differences(original, changed)
        built.append(
            {
                "id": each.id,
                "title": f"Question {names[each.question]}, as the model gets it",
                "question": "\n\n".join(filter(None, (changed.context, changed.stem))),
                "options": changed.options,
                "key": changed.key,
                "either": changed.either,
                "images": changed.images,
                "about": "What was changed" if edits else "The question in the exam",
                "reply": "\n".join(edits) or written(original),
                "expected": [],
                "others": [],
                "replies": 1,
                "checksHash": "",
            }
        )
    return built


def written(question: Question) -> str:
    options = "\n".join(f"{letter}. {text}" for letter, text in question.options.items())
    key = f"Key: {key_text.write(question.full_key)}"
    return "\n\n".join(filter(None, (question.context, question.stem, options, key)))


def differences(original: Question, changed: Question) -> list[str]:
    """Each edit on a line; or none, where the question was rewritten."""
    before, after = (f"{q.context} {q.stem}".split() for q in (original, changed))
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    lines = [
        f"{' '.join(before[a:b])} → {' '.join(after[c:d])}"
        if a < b
        else " ".join(["+", *after[c:d]])
        for edit, a, b, c, d in matcher.get_opcodes()
        if edit != "equal"
    ]
    lines += [
        f"Option {letter}: {text} → {changed.options.get(letter)}"
        for letter, text in original.options.items()
        if text != changed.options.get(letter)
    ]
    kept = sum(block.size for block in matcher.get_matching_blocks())
    has_own_key = changed.change and changed.change.has_own_key
    return [] if has_own_key or 2 * kept < len(before) or len(lines) > _MOST_EDITS else lines


def save(
    db: Database, sent: Sequence[Label], earlier_names: Sequence[str]
) -> tuple[list[Label], list[VariantCheck]]:
    """Save those of the labels that are checks. Returns the others, and the new checks."""
    known = changed_questions.by_id(db, [label.response_id for label in sent])
    given = [label for label in sent if label.response_id in known]
    if any(label.ratings.get(RUBRIC.name) not in (None, _KEEP, _LEAVE_OUT) for label in given):
        raise BenchkitError("A check is damaged. Have the reviewer save the labels again.")
    names = dict.fromkeys(label.reviewer for label in given)
    signers = {name: reviewers.signer(db, name, earlier_names).id for name in names}
    made = [
        VariantCheck(
            label.response_id,
            signers[label.reviewer],
            label.ratings[RUBRIC.name] == _KEEP if label.ratings.get(RUBRIC.name) else None,
            label.note,
            label.undoes,
            label.id,
            label.created_at,
        )
        for label in given
    ]
    others = [label for label in sent if label.response_id not in known]
    return others, checks.add(db, made) if made else []


def summary(db: Database, new: Sequence[VariantCheck]) -> str:
    undone = {each.undoes for each in new}
    given = [each for each in new if each.is_fair is not None and each.id not in undone]
    unfair = sum(not each.is_fair for each in given)
    stored = changed_questions.by_id(db, [each.change_id for each in given]).values()
    known = {
        (d, v) for d, v in {(e.dataset, e.variant) for e in stored} if v in variants.names(db, d)
    }
    relevant = {id for each in known for id in variants.still_relevant(db, *each)}
    outdated = sum(each.change_id not in relevant for each in given)
    return sentences(
        f"Added {counted(len(given), 'check')} of changed questions; {unfair:,} to leave out.",
        outdated
        and f"Not counted, since the question or its key was corrected since: {outdated:,}.",
    )


def decide(
    db: Database, dataset: str, variant: str, questions: Sequence[str], is_fair: bool, reviewer: str
) -> None:
    """A check without the desk, of every wording that these questions have in the variant."""
    if not reviewer.strip():
        raise BenchkitError("Each check is kept under its reviewer's name. Give one (--reviewer).")
    with db.transaction():
        stored = changed_questions.by_id(db, _all_ids(db, dataset, variant)).values()
        if lacking := set(questions) - {each.question for each in stored}:
            name = exams.display_names(db, dataset)[min(lacking)]
            raise BenchkitError(f"“{variant}” does not change question {name}. Choose another.")
        person = reviewers.add(db, reviewer).id
        chosen = [each.id for each in stored if each.question in questions]
        checks.add(db, [VariantCheck(id, person, is_fair) for id in chosen])


def standing(db: Database, dataset: str, variant: str) -> str:
    said = variants.checks_of(db, dataset, variant)
    checked = {each.question for each in said if each.person}
    unfair = {each.question for each in said if not each.is_fair}
    if not said:
        return "Nobody has checked its changed questions."
    return f"Checked: {counted(len(checked), 'question')}. Left out: {len(unfair):,}."
