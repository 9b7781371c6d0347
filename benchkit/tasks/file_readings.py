"""What a file's own answer and verdict make of a reply, and whether they differ from ours."""

from dataclasses import replace
from typing import Literal, get_args

from benchkit.core import key_text
from benchkit.core.records import Answer, Question, Rating, Reading, Response, Verdict
from benchkit.importing.replies import reply_numbers
from benchkit.importing.replies.columns.column_contents import normalised_label
from benchkit.store.imported import FileReading
from benchkit.tasks.kinds import KINDS
from benchkit.tasks.reader import ReplyReader

# Whose reading counts, where a file has both the reply and its own answer or verdict.
Count = Literal["benchkit", "file", "file-if-unsure"]
COUNTS: tuple[Count, ...] = get_args(Count)

IMPORTED = "imported"  # an environment, and the reader of labels that came in a file
_NO_OPTION: dict[str, Verdict] = {
    "eop": "outside",
    "nop": "none",
    "noa": "unusable",
    "error": "unusable",
}
_WITHOUT_OPTIONS: dict[str, Verdict] = {"correct": "passed", "incorrect": "failed", **_NO_OPTION}
# A rating that holds "ANSWER|LABEL" while they count, which keeps other readers off the reply.
_IN_FORCE = "imported label"
# A file's answer is stored as that of a second model without a name.
_UNSETTLED = Reading("unsure", read_by="model")


def counts(said: FileReading, own: Answer, question: Question, count: Count) -> bool:
    response = own.response
    if KINDS[question.kind].has_criteria:  # a file's verdict then stands as a judge's mark
        return False
    is_all_there_is = not (response.text and (question.options or question.checks))
    return not said.is_empty and (
        is_all_there_is or count == "file" or (count == "file-if-unsure" and not own.reading.sure)
    )


def own_answer(
    said: FileReading,
    stored: Reading | None,
    response: Response,
    question: Question,
    reader: ReplyReader,
) -> Answer:
    """benchkit's own reading. Earlier releases stored none where the file's counted."""
    if stored and (stored.sure or not said.counts or reply_numbers.number(response.text)):
        return Answer(response, stored)
    return reader.read(response, question)


def is_known_label(said: FileReading, question: Question) -> bool:
    label = normalised_label(said.label or "")
    return label in ("", *_WITHOUT_OPTIONS) or (label == "2op" and bool(question.options))


def contradicts_itself(said: FileReading) -> bool:
    return bool(said.picked) and _has_verdict(said) and not _fits(said.picked, said)


def answers(said: FileReading, own: Answer, question: Question, is_new: bool) -> list[Answer]:
    """What to store, in order, so that the reading which counts is in force."""
    response = own.response
    cleared = Rating("verdict", "", IMPORTED), Rating(_IN_FORCE, "|", IMPORTED)
    taken_back = Answer(response, _by_person("unsure", (), ""), cleared)
    rows = [own] if is_new else [taken_back, own]
    if said.counts:
        theirs = _as_answer(said, response, question, own.reading)
        mark = Rating(_IN_FORCE, f"{said.answer or ''}|{said.label or ''}", IMPORTED)
        rows.append(replace(theirs, ratings=(*theirs.ratings, mark)))
    return rows


def verdict_on_checks(said: FileReading) -> Reading:
    """What a file's label says of a reply without options."""
    verdict = _WITHOUT_OPTIONS.get(normalised_label(said.label or ""))
    return _by_person(verdict, (), said.label or "") if verdict else _UNSETTLED


def _as_answer(said: FileReading, response: Response, question: Question, own: Reading) -> Answer:
    written = said.label or ""
    label = normalised_label(written)
    if not question.options:
        return Answer(response, verdict_on_checks(said) if label else own)
    if label in _NO_OPTION:
        return Answer(response, _by_person(_NO_OPTION[label], (), written))
    if not label and said.picked:  # an extractor's word, which nobody has confirmed
        return Answer(response, Reading("picked", said.picked, "model", said.answer or ""))
    if not _has_verdict(said) or contradicts_itself(said):
        return Answer(response, _UNSETTLED)
    if (chosen := said.picked or own.picked) and _fits(chosen, said):
        return Answer(response, _by_person("picked", chosen, written))
    verdict = Rating("verdict", f"{label} {''.join(said.key)}", IMPORTED)
    return Answer(response, _UNSETTLED, (verdict,))


def differ(said: FileReading, own: Reading, question: Question) -> bool:
    """Whether the file says something of a reply that benchkit's own reading does not."""
    label = normalised_label(said.label or "")
    if KINDS[question.kind].has_criteria:
        return False
    if said.is_empty:  # its authors' script found no answer, where ours may
        return said.answer == "" and bool(own.picked)
    if not own.sure or (said.answer and said.picked != own.picked):
        return True
    if label in _NO_OPTION:
        return own.verdict != _NO_OPTION[label]
    if not question.options:
        return bool(label) and (own.verdict == "passed") != (label == "correct")
    return _has_verdict(said) and not _fits(own.picked, replace(said, key=question.full_key))


def _has_verdict(said: FileReading) -> bool:
    return normalised_label(said.label or "") in ("correct", "incorrect", "2op")


def _fits(chosen: tuple[str, ...], said: FileReading) -> bool:
    label, letters = normalised_label(said.label or ""), key_text.letters(said.key)
    is_right = (
        chosen in [(k,) for k in letters] if key_text.EITHER in said.key else chosen == letters
    )
    return is_right == (label == "correct") and (label != "2op" or len(chosen) > 1)


def _by_person(verdict: Verdict, picked: tuple[str, ...], words: str) -> Reading:
    return Reading(verdict, picked, "person", words, IMPORTED)
