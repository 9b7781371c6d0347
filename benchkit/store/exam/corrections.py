"""What the researcher changes about an exam within benchkit: keys, exclusions, credits and so on.

Questions are given by their permanent ids. `seen` is what the user had in view: where the study
holds something else by now, the change is refused, so that a stale tab overwrites nothing.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from benchkit.core import criteria, key_text
from benchkit.core.criteria import Criterion
from benchkit.core.errors import BenchkitError, Outdated
from benchkit.core.records import Check, Edit, FieldValue, History, ScoringKey
from benchkit.core.text import some, storable
from benchkit.importing import names
from benchkit.importing.exams import points
from benchkit.importing.exams.details import tag_values
from benchkit.importing.table import as_text
from benchkit.importing.updates import merging, scoring
from benchkit.store import Database, study_settings
from benchkit.store.exam import descriptions, exams, histories

Description = Literal["caption", "hint"]


@dataclass(frozen=True)
class ExamMarks:
    """An exam's pass mark and its examinees' mean, as shares from 0 to 1."""

    pass_mark: float | None = None
    examinees: float | None = None  # their mean, where the questions do not carry it
    examinees_sd: float | None = None  # of their scores, by which a percentile can be given


def marks(db: Database, dataset: str) -> ExamMarks:
    return ExamMarks(**study_settings.of_kind(db, "exam").get(dataset, {}))


def set_marks(db: Database, dataset: str, **percents: float | None) -> None:
    exams.require(db, dataset)
    if any(value is not None and not 1 < value <= 100 for value in percents.values()):
        raise BenchkitError("Give a pass mark, a mean or an SD in percent, above 1 and up to 100.")
    shares = {name: value and value / 100 for name, value in percents.items()}
    if shares:
        study_settings.put(db, "exam", dataset, vars(marks(db, dataset)) | shares)


def permanent_id(db: Database, dataset: str, typed: str) -> str:
    """The permanent id of the question with this id or name, also one that has left the exam."""
    exams.require(db, dataset)
    for lookup in (exams.display_ids, exams.display_names):
        for id, label in lookup(db, dataset).items():
            if label == typed.strip():
                return id
    raise BenchkitError(
        f"“{dataset}” has no question “{typed}”. Give its id as the latest file has it "
        f"(benchkit questions lists them)."
    )


def excluded(db: Database, dataset: str) -> dict[str, str]:
    """The reason for each exclusion, by question."""
    return study_settings.within(db, "excluded", dataset)


def exclude(db: Database, dataset: str, id: str, reason: str) -> None:
    with db.transaction():
        _require_history(db, dataset, id)
        study_settings.put_within(db, "excluded", dataset, {id: _require_reason(reason)})


def include(db: Database, dataset: str, id: str) -> None:
    with db.transaction():
        _require_history(db, dataset, id)
        study_settings.put_within(db, "excluded", dataset, {id: None})


def credited(db: Database, dataset: str) -> dict[str, str]:
    """By question, why it is credited to all. An exclusion outranks a credit."""
    left_out = excluded(db, dataset)
    reasons = study_settings.within(db, "credited", dataset)
    return {id: reason for id, reason in reasons.items() if id not in left_out}


def credit(db: Database, dataset: str, id: str, reason: str) -> None:
    """Count every reply to a question as correct."""
    with db.transaction():
        history = _require_history(db, dataset, id)
        name = history.latest.display_id
        if not history.latest.options:
            raise BenchkitError(
                f"Question {name} has no options, and only multiple-choice questions can be "
                "credited to all. Exclude it, or correct its checks."
            )
        if history.is_excluded:
            raise BenchkitError(
                f"Question {name} is excluded, so a credit would not count. Include it first "
                "(--include)."
            )
        study_settings.put_within(db, "credited", dataset, {id: _require_reason(reason)})


def uncredit(db: Database, dataset: str, id: str) -> None:
    with db.transaction():
        _require_history(db, dataset, id)
        study_settings.put_within(db, "credited", dataset, {id: None})


def key_reasons(db: Database, dataset: str) -> dict[str, str]:
    """By question, why its key was corrected."""
    edits = histories.edits(db, dataset)
    return {
        id: question_edits["key"].reason
        for id, question_edits in edits.items()
        if "key" in question_edits
    }


def correct_key(
    db: Database, dataset: str, id: str, letters: str, reason: str, seen: int | None = None
) -> None:
    """Correct a question's key. `seen` is a version of the question."""
    with db.transaction():
        history = _require_history(db, dataset, id)
        question, name = history.latest, history.latest.display_id
        if question.kind == criteria.KIND:
            raise BenchkitError(
                f"Question {name} is open, and has no key. Correct its criteria on the Import "
                "page, or import a corrected file."
            )
        seen_version = next((v for v in history.versions if v.version == seen), question)
        if (seen_version.wording, seen_version.full_key) != (question.wording, question.full_key):
            raise Outdated(
                f"Question {name}", f"its key is now {key_text.write(question.full_key)}"
            )
        key = list(key_text.parse(letters))
        if not key or not set(key_text.letters(key)) <= set(question.options):
            raise BenchkitError(
                f"The key of {name} must be among: {', '.join(question.options)}. Write AB where "
                "both are needed, and “A or B” where either is right."
            )
        if key == list(question.full_key):
            raise BenchkitError(f"That is the key of {name} already. Choose another.")
        _save(db, dataset, [(history, {"key": key})], _require_reason(reason))


def set_criteria(
    db: Database,
    dataset: str,
    typed: Mapping[str, tuple[Sequence[Criterion], str]],
    seen: Mapping[str, tuple[Check, ...]] | None = None,
) -> int:
    """Give questions new criteria and a reference answer. Returns how many changed."""
    with db.transaction():
        changed, stored = [], histories.load(db, dataset, list(typed))
        for id, (listed, reference) in typed.items():
            history = stored.get(id) or _require_history(db, dataset, id)
            listed = [each._replace(text=as_text(each.text)) for each in listed]
            checks, name = criteria.as_checks(listed, as_text(reference)), history.latest.display_id
            if seen and history.latest.checks not in (seen[id], checks):
                raise Outdated(f"Question {name}", "it has other criteria now")
            if problem := criteria.problem_with(listed, as_text(reference)):
                raise BenchkitError(f"Question {name}: {' '.join(problem)}")
            if checks != history.latest.checks:
                changed.append((history, dict[str, FieldValue](criteria=json.dumps(checks))))
        _save(db, dataset, changed)
    return len(changed)


def set_points_by_tag(db: Database, dataset: str, tag: str, worth: float) -> int:
    """Give these points to each criterion with this tag. Returns how many questions changed."""
    with db.transaction():
        questions = exams.questions(db, dataset)
        known = {t for q in questions for each in criteria.listed(q.checks) for t in each.tags}
        if not (own := {each for each in known if names.plain(each) == names.plain(tag)}):
            has = f"They have: {some(sorted(known))}" if known else "They have no tags."
            raise BenchkitError(f"No criterion of “{dataset}” has the tag “{tag}”. {has}")
        now = [c.points for q in questions for c in criteria.listed(q.checks) if own & {*c.tags}]
        if worth and min(now) < 0 < max(now):
            raise BenchkitError(
                f"Some criteria with the tag “{tag}” earn points and others do harm, so they "
                "cannot all have the same. Edit them one by one, or import a corrected file."
            )
        typed = {
            q.id: (
                [
                    c._replace(points=worth) if own & {*c.tags} else c
                    for c in criteria.listed(q.checks)
                ],
                criteria.reference(q.checks),
            )
            for q in questions
        }
        return set_criteria(db, dataset, typed)


def set_tags(db: Database, dataset: str, typed: Mapping[str, Mapping[str, str]]) -> int:
    """Set tags by question and name, with ; between values. Returns how many questions changed."""
    with db.transaction():
        changed = []
        for id, history in histories.load(db, dataset, [id for id in typed if typed[id]]).items():
            tags, values = history.latest.tags, dict[str, FieldValue]()
            for name, text in typed[id].items():
                parts = tag_values(storable(text))
                value = parts[0] if len(parts) == 1 else parts or ""
                if value != tags.get(name, ""):
                    points.check_typed(history.latest, name, text)
                    values[names.TAG_PREFIX + name] = value
            if values:
                changed.append((history, values))
        _save(db, dataset, changed)
    return len(changed)


def describe(
    db: Database,
    dataset: str,
    id: str,
    field: Description,
    text: str,
    author: str,
    agreed: bool,
    seen: str | None = None,
) -> None:
    """Keep an author's draft of a caption or hint. An agreed text also becomes the question's."""
    if not author.strip():
        raise BenchkitError("Each draft is kept under its author's name. Enter yours.")
    text = as_text(text)
    with db.transaction():
        history = _require_history(db, dataset, id)
        stored = getattr(history.latest, field)
        if agreed and seen not in (None, stored) and text != stored:
            raise Outdated(f"The agreed {field}", f"it is now “{stored}”")
        descriptions.add(db, dataset, id, field, text, as_text(author), agreed)
        if agreed:
            _save(db, dataset, [(history, {field: text})])


def _save(
    db: Database,
    dataset: str,
    changed: list[tuple[History, dict[str, FieldValue]]],
    reason: str = "",
) -> None:
    """A new version of each question, with these fields marked as a person's."""
    versions, edits, keys = {}, {}, dict[tuple[str, int], ScoringKey]()
    for history, values in changed:
        old = history.latest
        new = replace(old, version=old.version + 1)
        for name, value in values.items():
            new = merging.with_value(new, name, value)
            replaced = history.edits.get(name, Edit()).replaced
            edits[old.id, name] = Edit((*replaced, merging.value_of(old, name)), reason)
        versions[old.id] = new
        scoring_keys = scoring.keys_after(history, new, is_typed="key" in values)
        keys |= {(old.id, version): key for version, key in scoring_keys.items()}
    if versions:
        exams.save_edited(db, dataset, versions)
        histories.save_edits(db, dataset, edits)
        histories.save_scoring_keys(db, dataset, keys)


def _require_history(db: Database, dataset: str, id: str) -> History:
    if not (history := histories.load(db, dataset, [id]).get(id)):
        raise BenchkitError(f"“{dataset}” no longer has this question. Reload the page.")
    return history


def _require_reason(reason: str) -> str:
    if not reason.strip():
        raise BenchkitError("The methods will state why. Give a reason (--reason).")
    return storable(reason).strip()
