"""Match a second version of an exam, such as a translation, to the exam's own questions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from benchkit.core.errors import BenchkitError
from benchkit.core.records import OtherWording, Question
from benchkit.core.text import counted, some
from benchkit.importing.exams.exam import Exam

Matches = list[tuple[Question, Question]]  # the exam's, and the version's


def match(
    own: Sequence[Question], named: Mapping[str, str], other: Exam, by_order: bool
) -> tuple[dict[str, OtherWording], list[str]]:
    """The version's wordings by the exam's permanent ids, and what the user should know."""
    file, theirs = other.files[0], other.questions
    if by_order and len(theirs) != len(own):
        raise BenchkitError(
            f"{file} has {counted(len(theirs), 'question')} and the exam {len(own):,}, so they "
            "cannot be matched by their order. Give both files a column of ids."
        )
    matches = list(zip(own, theirs, strict=True)) if by_order else _by_id(own, theirs)
    if not (matches := matches or _by_original_stem(own, theirs)):
        raise BenchkitError(
            f"No question of {file} has an id of the exam's, such as "
            f"{some([q.display_id for q in own], 2)} Give it a column “id” with those; or, if both "
            "have the same questions in the same order, match them by that (--by-order)."
        )
    if all(a.stem == b.stem and a.options == b.options for a, b in matches):
        raise BenchkitError(
            f"{file} reads as the exam itself. If it holds both wordings, say which columns have "
            "the other stem and options (--column NAME=ROLE)."
        )
    wordings = {
        a.id: OtherWording(
            b.stem, b.context, b.options, list(b.full_key), b.hint, a.wording, list(a.full_key)
        )
        for a, b in matches
    }
    return wordings, _notes(matches, theirs, named)


def _by_id(own: Sequence[Question], theirs: Sequence[Question]) -> Matches:
    by_id = {question.display_id: question for question in own}
    return [(by_id[each.display_id], each) for each in theirs if each.display_id in by_id]


def _by_original_stem(own: Sequence[Question], theirs: Sequence[Question]) -> Matches:
    """For a file with both wordings in each row, where the exam's has become a tag."""
    waiting = defaultdict(list)
    for question in own:
        waiting[_words(question.stem)].append(question)
    matches = []
    for each in theirs:
        cells = ([value] if isinstance(value, str) else value for value in each.tags.values())
        stem = next((s for cell in cells if waiting.get(s := _words(" ".join(cell)))), None)
        if stem:  # of questions with the same stem, each row takes the next
            matches.append((waiting[stem].pop(0), each))
    return matches


def _words(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _notes(matches: Matches, theirs: Sequence[Question], named: Mapping[str, str]) -> list[str]:
    matched = {b.id for _, b in matches}
    doubts = {
        "Not in the exam, and left out": [q for q in theirs if q.id not in matched],
        "With another number of options or of right ones than in the exam, so check that they are "
        "the same questions": [
            a for a, b in matches if (len(a.options), len(a.key)) != (len(b.options), len(b.key))
        ],
        "With the exam's options, which the version does not reword": [
            a for a, b in matches if a.options == b.options
        ],
        "With a key at another letter than in the exam. Each is scored by the version's key": [
            a for a, b in matches if a.key != b.key
        ],
        "Without the exam's context, which is then given as it is": [
            a for a, b in matches if a.context and not b.context
        ],
    }
    return [
        f"{words}: {counted(len(questions), 'question')} "
        f"({some([named.get(q.id, q.display_id) for q in questions], 3)})."
        for words, questions in doubts.items()
        if questions
    ]
