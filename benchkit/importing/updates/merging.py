"""Keep what a person set in benchkit over a file that does not know of it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from benchkit.core import criteria
from benchkit.core.records import Check, Edit, FieldValue, History, Question
from benchkit.importing import names
from benchkit.importing.exams import points
from benchkit.importing.updates import likeness

DESCRIPTIONS = ("hint", "caption")


@dataclass(frozen=True)
class Clash:
    """A field in which the file differs from what the study would keep."""

    field: str  # key, criteria, hint, caption, images, what a details file gave, or "tag: NAME"
    in_study: str  # in words, as is the next
    in_file: str
    must_ask: bool = False  # the file brings something new, so neither is plainly right
    can_keep: bool = True
    is_detail: bool = False  # a details file gave it, which this import lacks


@dataclass
class Merged:
    question: Question
    edits: dict[str, Edit | None] = field(default_factory=dict)  # those that change; None drops
    clashes: list[Clash] = field(default_factory=list)


def value_of(question: Question, name: str) -> FieldValue:
    if name.startswith(names.TAG_PREFIX):
        return question.tags.get(name.removeprefix(names.TAG_PREFIX), "")
    if name == "key":
        return list(question.full_key)
    if name == "criteria":  # with the reference answer
        return json.dumps(question.checks)
    value = getattr(question, name)
    return "" if value is None else str(value)


def with_value(question: Question, name: str, value: FieldValue) -> Question:
    if name.startswith(names.TAG_PREFIX):
        tag = name.removeprefix(names.TAG_PREFIX)
        tags = {each: values for each, values in {**question.tags, tag: value}.items() if values}
        return replace(question, tags=tags, points=points.after_tag(question, tag, value))
    if name == "key":
        return question.with_key(value)
    if name == "criteria":
        return replace(
            question, checks=tuple(Check(k, tuple(v)) for k, v in json.loads(str(value)))
        )
    change: dict[str, Any] = {name: value}
    return replace(question, **change)


def in_words(question: Question, name: str) -> str:
    value = value_of(question, name)
    if name == "key":
        between = " or " if question.either else " + "
        return between.join(f"{letter}. {question.options[letter]}" for letter in question.key)
    if name == "criteria":
        return "; ".join(map(criteria.in_words, criteria.scored_by(question.checks)))
    return value if isinstance(value, str) else "; ".join(value)


def merge(
    history: History, incoming: Question, absent: frozenset[str], is_dropped: Callable[[str], bool]
) -> Merged:
    """Keep the study's edits in a question of the file. The `absent` fields have no column."""
    merged = Merged(incoming)
    for name in dict.fromkeys([*history.edits, *(n for n in DESCRIPTIONS if n in absent)]):
        edit = history.edits.get(name)
        if name == "key" and edit:
            new_edit = _merge_key(merged, history.latest, edit, is_dropped(name))
        else:
            new_edit = _merge_text(merged, history.latest, name, edit, is_dropped(name))
        if new_edit != edit:
            merged.edits[name] = new_edit
    return merged


def keep_details(
    merged: Merged, history: History, present: frozenset[str], is_dropped: Callable[[str], bool]
) -> None:
    """Keep what a details file once gave, unless it is among the fields `present` this time."""
    old = history.latest
    for name in old.from_details:
        is_given = name in present or value_of(merged.question, name)
        if is_given or name in history.edits or not value_of(old, name):
            continue
        merged.clashes.append(Clash(name, in_words(old, name), "", is_detail=True))
        if is_dropped(name):
            continue
        question = merged.question
        if name.startswith(names.TAG_PREFIX):
            question = with_value(question, name, value_of(old, name))
            if (
                points.tag_of(old) == name.removeprefix(names.TAG_PREFIX)
                and question.points is None
            ):
                question = replace(question, points=old.points)
        else:
            question = replace(question, **{name: getattr(old, name)})
        merged.question = replace(question, from_details=(*question.from_details, name))


def _merge_key(merged: Merged, old: Question, edit: Edit, is_dropped: bool) -> Edit | None:
    incoming = merged.question
    letters = likeness.option_letters(old, incoming, in_place=True)
    corrected = likeness.relettered(old.full_key, letters)
    replaced: list[FieldValue] = [
        list(key) for old_key in edit.replaced if (key := likeness.relettered(old_key, letters))
    ]
    if corrected == incoming.full_key:
        return replace(edit, replaced=tuple(replaced), in_file=True)
    if edit.in_file:  # the file had taken the correction over, and now changes it
        return None
    # A correction was made for that wording and that option, and may not fit others.
    still_fits = likeness.difference(old, incoming) != "negation" and likeness.relettered(
        old.full_key, likeness.option_letters(old, incoming)
    )
    is_known = list(incoming.full_key) in replaced
    must_ask = not (is_known and still_fits)
    # The study's key is shown in the file's letters.
    in_study = incoming.with_key(corrected) if corrected and still_fits else old
    merged.clashes.append(
        Clash(
            "key",
            in_words(in_study, "key"),
            in_words(incoming, "key"),
            must_ask,
            corrected is not None,
        )
    )
    if is_dropped or corrected is None:
        return None
    merged.question = incoming.with_key(corrected)
    return replace(
        edit, replaced=tuple(replaced if is_known else [*replaced, list(incoming.full_key)])
    )


def _merge_text(
    merged: Merged, old: Question, name: str, edit: Edit | None, is_dropped: bool
) -> Edit | None:
    study_value, file_value = value_of(old, name), value_of(merged.question, name)
    is_new = bool(edit and file_value and file_value not in edit.replaced)
    if edit and (file_value == study_value or (is_new and edit.in_file)):
        return replace(edit, in_file=True)
    if file_value == study_value:
        return None
    merged.clashes.append(Clash(name, in_words(old, name), in_words(merged.question, name), is_new))
    if is_dropped:
        return None
    merged.question = with_value(merged.question, name, study_value)
    replaced = (*edit.replaced, file_value) if edit and is_new else edit.replaced if edit else ()
    return edit and replace(edit, replaced=replaced, in_file=False)
