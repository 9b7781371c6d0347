"""Replies that benchkit did not call for: from a file, or pasted from a web chat."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase as LETTERS

from benchkit import runner
from benchkit.importing.responses import Saved
from benchkit.importing.table import Problem, as_text, quoted, refuse_problems
from benchkit.reading import UNSURE, read_answer, read_response
from benchkit.store import Database, exams, replies, runs
from benchkit.types import (
    Answer,
    BenchkitError,
    Model,
    Question,
    Rating,
    Reading,
    Response,
    Run,
    Settings,
    Verdict,
    counted,
)

IMPORTED = "imported"  # an environment, and the reader of labels that came in a file
_NO_OPTION: dict[str, Verdict] = {
    "eop": "outside",
    "nop": "none",
    "noa": "unusable",
    "error": "unusable",
}
_VERDICTS = ("correct", "incorrect", "2op")


@dataclass
class Intake:
    """What saving some replies would add."""

    new_runs: list[Run] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    added: Counter[str] = field(default_factory=Counter)  # by run name
    known: int = 0
    problems: list[Problem] = field(default_factory=list)

    def summary(self) -> str:
        number = counted(len(self.answers), "reply", "replies")
        text = f"{number} for {counted(len(self.added), 'run')}"
        return text + (f"; {self.known:,} more were in the study already." if self.known else ".")


def prepare(
    db: Database, dataset: str, saved: Sequence[Saved], number_base: int | None = None
) -> Intake:
    intake = Intake()
    questions = {question.id: question for question in exams.questions(db, dataset)}
    stored = {run.name: run for run in runs.all_runs(db)}
    by_run: dict[str, list[Saved]] = {}
    for reply in saved:
        by_run.setdefault(reply.run, []).append(reply)
    for name, own in by_run.items():
        run = stored.get(name) or Run(name, dataset, Model("", name), None, IMPORTED)
        if run.dataset != dataset or run.environment != IMPORTED:
            cause = f"The study has another run named “{name}”."
            intake.problems.append(Problem("error", own[0].place, cause, "Rename it in the file."))
            continue
        if number_base is None and _may_count_from_zero(own, questions):
            cause = f"The replies of “{name}” are numbers, and one of them is 0."
            fix = "Say whether they count the options from 0 or from 1 (--key-base)."
            intake.problems.append(Problem("error", own[0].place, cause, fix))
        if name not in stored:
            intake.new_runs.append(run)
        texts = {(r.question, r.repeat): r.text for r in replies.responses(db, run)}
        for reply in own:
            before = texts.get((reply.question, reply.repeat))
            if before is None:
                texts[reply.question, reply.repeat] = reply.text
                answer = _answer(
                    run, reply, questions[reply.question], number_base, intake.problems
                )
                intake.answers.append(answer)
                intake.added[name] += 1
            elif before == reply.text:
                intake.known += 1
            else:
                cause = f"“{name}” already has another reply to question {reply.question}."
                fix = "Give this one its own repeat number, or another run name."
                intake.problems.append(Problem("bad row", reply.place, cause, fix))
    return intake


def save(
    db: Database,
    dataset: str,
    saved: Sequence[Saved],
    problems: Sequence[Problem] = (),
    skip_bad_rows: bool = False,
    number_base: int | None = None,
) -> Intake:
    """All or nothing. `problems` are those that reading the file has found."""
    with db.transaction():
        intake = prepare(db, dataset, saved, number_base)
        intake.problems[:0] = problems
        refuse_problems(intake.problems, skip_bad_rows)
        for run in intake.new_runs:
            runs.add(db, run)
        replies.save(db, [], intake.answers)
    return intake


def begin_chat(
    db: Database,
    dataset: str,
    model: str,
    settings: Settings,
    environment: str,
    details: Mapping[str, str],
) -> Run:
    """A run whose replies will be pasted. `details` holds the model's version and the date."""
    if not (model := as_text(model)):
        raise BenchkitError("Enter the model's name, as the chat shows it.")
    questions = exams.questions(db, dataset)
    runner.check_questions(dataset, questions, settings.condition)
    with db.transaction():
        name = runs.free_name(db, f"{model} ({environment})")
        run = Run(name, dataset, Model("", model), settings, environment)
        runs.add(db, run)
        runs.plan(db, run, [(question.id, 1) for question in questions])
        runs.begin_sitting(db, run, details)
    return run


def paste(db: Database, run: Run, question: Question, text: str, correcting: bool = False) -> None:
    """A correction takes the earlier reply's place in the results; the study keeps both."""
    if not (text := as_text(text)):
        raise BenchkitError("The reply is empty. Paste it first.")
    with db.transaction():
        earlier = [r for r in replies.responses(db, run) if r.question == question.id]
        if earlier and earlier[0].text == text:
            return
        if earlier and not correcting:
            raise BenchkitError(
                f"Question {question.id} got a reply in another tab. Reload to see it."
            )
        revision = earlier[0].revision + 1 if earlier else 1
        order = tuple(question.options)
        response = Response(
            run.id, question.id, question.version, 1, text, order, revision=revision
        )
        replies.save(db, [], [read_response(response, question.options, wanted_json=False)])


def _may_count_from_zero(own: list[Saved], questions: Mapping[str, Question]) -> bool:
    zero = any(r.text == "0" and "0" not in questions[r.question].options.values() for r in own)
    return zero and sum(reply.text.isdecimal() for reply in own) > len(own) / 2


def _answer(
    run: Run, saved: Saved, question: Question, number_base: int | None, problems: list[Problem]
) -> Answer:
    def read(text: str) -> Reading:
        if number_base is None or not text.isdecimal() or len(text) > 2:
            return read_answer(text, question.options)
        letter = dict(enumerate(LETTERS, start=number_base)).get(int(text), "")
        return Reading("picked", (letter,), words=text) if letter in question.options else UNSURE

    order = tuple(question.options)
    response = Response(run.id, question.id, question.version, saved.repeat, saved.text, order)
    label = saved.label.casefold()
    stated = read(saved.answer).picked if saved.answer else ()
    if label in _NO_OPTION:
        return Answer(response, _by_person(_NO_OPTION[label], (), saved))
    if label and label not in _VERDICTS:
        cause = f"“{run.name}” has the label {quoted(saved.label)}, which is not known."
        problems.append(Problem("warning", saved.place, cause, "It waits for review."))
        return Answer(response, UNSURE)
    if not label:
        if saved.answer:  # an extractor's word, which nobody has confirmed
            return Answer(
                response, Reading("picked", stated, "model", saved.answer) if stated else UNSURE
            )
        return Answer(response, read(saved.text))
    chosen = stated or read(saved.text).picked
    fits = (chosen == question.key) == (label == "correct") and (label != "2op" or len(chosen) > 1)
    if chosen and fits:
        return Answer(response, _by_person("picked", chosen, saved))
    if stated:
        cause = (
            f"“{run.name}” answers {'+'.join(stated)}, which does not fit its label {saved.label}."
        )
        problems.append(Problem("warning", saved.place, cause, "It waits for review."))
        return Answer(response, UNSURE)
    return Answer(response, UNSURE, (Rating("verdict", label, IMPORTED),))


def _by_person(verdict: Verdict, picked: tuple[str, ...], saved: Saved) -> Reading:
    return Reading(verdict, picked, "person", saved.label, IMPORTED, blind=False)
