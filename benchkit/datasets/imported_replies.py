"""What replies that came in a file add to a study, or change in it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase as LETTERS

from benchkit.core import criteria, shuffling
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Answer, Model, Question, Reading, Response, Run
from benchkit.core.settings import Slot
from benchkit.core.text import group_key
from benchkit.datasets import imported_runs
from benchkit.datasets.reply_intake import ReplyIntake, RunIntake
from benchkit.importing.replies import reply_numbers
from benchkit.importing.replies.columns.column_contents import normalised_label
from benchkit.importing.replies.matching import BadRow
from benchkit.importing.replies.responses import FileReply
from benchkit.importing.table import Problem, quoted
from benchkit.store import Database, imported, replies, runs
from benchkit.store.exam import exams
from benchkit.store.imported import FileReading, Origin
from benchkit.store.review import identical, machine_readings
from benchkit.store.variants import changed_questions
from benchkit.tasks import file_readings, variants
from benchkit.tasks.choice.reading import UNSURE, read_answer
from benchkit.tasks.file_readings import IMPORTED, Count
from benchkit.tasks.reader import ReplyReader


@dataclass(frozen=True)
class SaveOptions:
    number_base: int | None = None  # the number of the first option
    replace: bool = False
    count: Count | None = None  # None leaves each run's as it is
    variant: str = ""  # "open", where they answered a multiple-choice exam without its options


def prepare(
    db: Database, dataset: str, from_file: Sequence[FileReply], options: SaveOptions
) -> ReplyIntake:
    intake = ReplyIntake()
    questions = {question.id: question for question in exams.questions(db, dataset)}
    stored = {run.name: run for run in runs.all_runs(db)}
    groups = runs.group_keys(db)
    by_run: dict[str, list[FileReply]] = {}
    if options.variant:
        questions, from_file = _without_options(db, dataset, from_file, options.variant, intake)
    for reply in from_file:
        by_run.setdefault(reply.run, []).append(reply)
    for model, rows in by_run.items():
        known = _variant_run(db, dataset, model, options.variant)
        name = known.name if known else ", ".join(filter(None, (model, options.variant)))
        new = Run(name, dataset, Model("", model), None, IMPORTED, imported_as=options.variant)
        run = stored.get(name) or new
        is_group = group_key(name) in groups
        if (
            is_group
            or run.dataset != dataset
            or (run.environment, run.variant) != (IMPORTED, options.variant)
        ):
            other = "a group of participants" if is_group else "another run"
            cause = f"The study has {other} named “{name}”."
            fix = "Give this one another name (--run NAME), or rename it in the file."
            intake.problems.append(Problem("error", rows[0].place, cause, fix))
            continue
        intake.runs.append(RunIntake(run, name not in stored))
        _RunImport(db, intake, questions, options).add(rows)
    if options.replace and intake.runs and all(each.is_new for each in intake.runs):
        cause = f"Nothing is replaced, since the study has no run “{intake.runs[0].run.name}”."
        fix = "To correct a run of another name, say which (--run NAME)."
        intake.problems.append(Problem("warning", from_file[0].file, cause, fix))
    return intake


def _variant_run(db: Database, dataset: str, model: str, variant: str) -> Run | None:
    """A variant's model has a name of its plain run, by which the two are paired."""
    for run in runs.all_runs(db) if variant else ():
        names = [run.name, run.model.name, *(r.name for r in runs.ever_named(db, run.model.name))]
        if (run.dataset, run.imported_as) == (dataset, variant) and model in names:
            return run
    return None


def _without_options(
    db: Database, dataset: str, from_file: Sequence[FileReply], variant: str, intake: ReplyIntake
) -> tuple[dict[str, Question], list[FileReply]]:
    """The questions as open ones, and the replies to those that can be asked so."""
    if variants.exact_name(db, dataset, variant) != criteria.KIND:
        raise BenchkitError(
            f"Of the variants, only replies to “{criteria.KIND}” can be imported, since a file "
            "does not show how a question was changed. Paste the others."
        )
    varied = variants.of_exam(db, dataset, variant)
    intake.changed_questions = list(varied.changed.values())
    if unfit := [reply for reply in from_file if reply.question in varied.skipped]:
        why = variants.reasons(varied.skipped[id] for id in {reply.question for reply in unfit})
        cause = f"Left out: the replies to questions that need their options ({why})."
        intake.problems.append(Problem("warning", unfit[0].place, cause, ""))
    kept = [reply for reply in from_file if reply.question in varied.changed]
    # A short answer may have been taken for an option's words.
    return varied.changed, [
        replace(r, text=r.text or r.answer or "", answer=None, option_order=()) for r in kept
    ]


def store(db: Database, intake: ReplyIntake, options: SaveOptions) -> None:
    with db.transaction():
        for each in intake.runs:
            if each.is_new:
                runs.add(db, each.run)
            changed_questions.keep(db, each.run.dataset, intake.changed_questions)
        replies.save(db, [], intake.responses)
        replies.reread(db, intake.readings)
        imported.add(db, intake.origins)
        if intake.withdrawn:
            replies.withdraw(db, intake.withdrawn)
        if options.count:
            imported_runs.choose_count(db, [each.run for each in intake.runs], options.count)
        identical.gather(db)  # a reply that has been labelled for another run need not wait


class _RunImport:
    """Holds the replies that a file has for the intake's last run against those that it has."""

    def __init__(
        self,
        db: Database,
        intake: ReplyIntake,
        questions: Mapping[str, Question],
        options: SaveOptions,
    ) -> None:
        self.intake, self.tally, self.questions = intake, intake.runs[-1], questions
        self.options, self.run = options, intake.runs[-1].run
        self.count = options.count or imported_runs.count_of(db, self.run)
        self.before = {(r.question, r.repeat): r for r in replies.responses(db, self.run)}
        self.current = dict(self.before)
        self.revisions: dict[Slot, list[Response]] = {}
        for response in replies.all_revisions(db, self.run):
            self.revisions.setdefault((response.question, response.repeat), []).append(response)
        # A stored reply is read against the options as they stood when it came.
        self.answered = replies.by_id(db, [r.id for own in self.revisions.values() for r in own])
        self.origins, self.own = imported.origins(db, self.run), imported.own_readings(db, self.run)
        self.verdicts = machine_readings.verdicts(db, self.run.id)
        self.reader = ReplyReader(db, self.run)
        self.base: int | None = None
        self.base_problem: Problem | None = None

    def add(self, from_file: list[FileReply]) -> None:
        self._find_base(from_file)
        first_of: dict[Slot, FileReply] = {}
        for reply in from_file:
            first = first_of.setdefault(reply.slot, reply)
            if first is reply:
                self._add(reply)
            elif (first.text, first.answer, first.label) != (reply.text, reply.answer, reply.label):
                self._refuse(
                    reply,
                    f"See {first.place}. To keep both, say which column holds the run or the "
                    "repeat (--column NAME=repeat).",
                )
        if self.options.replace:
            self._remove_lacking(set(first_of), from_file[0].file)
        self.tally.not_asked = len(self.questions.keys() - {id for id, _ in self.current})

    def _find_base(self, from_file: list[FileReply]) -> None:
        try:
            self.base = reply_numbers.base(from_file, self.questions, self.options.number_base)
        except BadRow as bad:
            # The file's numbers matter little where they only stand beside the whole replies.
            is_aside = all(r.answer is not None and self._count(r) == "benchkit" for r in from_file)
            self.base_problem = Problem(
                "warning" if is_aside else "error", from_file[0].place, *bad.args
            )

    def _count(self, reply: FileReply) -> Count:
        return self.count or ("file" if reply.is_reviewed else "benchkit")

    def _refuse(self, reply: FileReply, fix: str) -> None:
        id = self.questions[reply.question].display_id
        cause = f"“{self.run.name}” already has another reply to question {id}."
        self.intake.problems.append(Problem("bad row", reply.place, cause, fix))

    def _add(self, reply: FileReply) -> None:
        before, revisions = self.current.get(reply.slot), self.revisions.get(reply.slot, [])
        alike = [r for r in (*revisions, before) if r and self._is_same(r, reply)]
        response = alike[-1] if alike else None
        is_other = before is not None and (response != before or self._has_other_verdict(reply))
        if is_other and not self.options.replace:
            return self._refuse(
                reply,
                "If this file corrects it, have it replaced (--replace). To keep both, give this "
                "run another name (--run NAME).",
            )
        question = self.questions[reply.question]
        if not question.key and not question.checks and not self._has_verdict(reply, question):
            return None
        if response:
            question = self.answered[response.id][1]
            reply = reply if reply.text == response.text else replace(reply, answer=None)
            changed = self._read(reply, response, question, is_new=False)
        else:
            revision = max((each.revision for each in revisions), default=0) + 1
            order = reply.option_order or tuple(question.options)
            response = Response(
                self.run.id,
                question.id,
                question.version,
                reply.slot[1],
                reply.text,
                order,
                flag=reply.flag,
                revision=revision,
                change_id=question.change_id,
            )
            changed = self._read(reply, response, question, is_new=True)
        if response == before:
            self.tally.relabelled += changed
            self.tally.known += not changed
            return None
        self.tally.added += not before
        self.tally.replaced += bool(before)
        self.current[reply.slot] = response
        # An earlier text comes back with its labels, when those after it are withdrawn.
        if response in revisions:
            self.intake.withdrawn |= {
                each.id: each != response
                for each in revisions
                if each.revision >= response.revision
            }
        return None

    def _is_same(self, stored: Response, reply: FileReply) -> bool:
        question = self.questions[reply.question]
        is_reordered = reply.option_order not in ((), stored.option_order)
        # Earlier releases kept only the letter of some replies.
        is_letter_only = stored.text == reply.answer and self._origin(stored).file == ""
        return (stored.text == reply.text or is_letter_only) and not (
            is_reordered and stored.version == question.version
        )

    def _has_other_verdict(self, reply: FileReply) -> bool:
        """Only the review tool's labels are overwritten unasked, as they are made for that."""
        said = self._origin(self.current[reply.slot]).reading
        written = (said.label or "", reply.label or "")
        is_changed = len({*map(normalised_label, written)}) > 1
        return is_changed and not reply.text and not reply.is_reviewed

    def _has_verdict(self, reply: FileReply, question: Question) -> bool:
        if reply.label and file_readings.is_known_label(FileReading(label=reply.label), question):
            return True
        cause = (
            f"The verdict of “{self.run.name}” is {quoted(reply.label)}."
            if reply.label
            else f"“{self.run.name}” has no verdict, and the question has no options to read it by."
        )
        fix = "Enter 1 for right or 0 for wrong."
        self.intake.problems.append(Problem("bad row", reply.place, cause, fix))
        return False

    def _origin(self, response: Response) -> Origin:
        return self.origins.get(response.id, Origin("", ""))

    def _read(self, reply: FileReply, response: Response, question: Question, is_new: bool) -> bool:
        """Note the reply's readings, and return whether they change anything."""
        origin, stored_own = self._origin(response), self.own.get(response.id)
        before = origin.reading
        is_recounted = self.options.number_base is not None and (
            reply_numbers.number(reply.text) is not None
        )
        by_number = self._by_number(response.text, response) if is_new or is_recounted else None
        if by_number:
            own = Answer(response, by_number)
        else:
            own = file_readings.own_answer(before, stored_own, response, question, self.reader)
        said = self._file_reading(reply, response, question, before)
        count = "file" if before.counts and not self.count else self._count(reply)
        said = replace(said, counts=file_readings.counts(said, own, question, count))
        is_reread = is_recounted and own.reading.picked != (stored_own or UNSURE).picked
        changed = is_reread or _gist(said) != _gist(before) or self._has_lapsed(said, response)
        if is_new or changed:
            self._report(reply, said, question)
        if is_new:
            first, *further = file_readings.answers(said, own, question, is_new)
            self.intake.responses.append(first)
            self.intake.readings += further
        elif changed and (is_reread or said.counts or before.counts):
            self.intake.readings += file_readings.answers(said, own, question, is_new)
        now = Origin(reply.file, reply.name_in_file, said)
        if now != origin and reply.text == response.text:
            self.intake.origins[response.id] = now
        is_readable = bool(response.text and (question.options or question.checks))
        self.tally.differing += is_readable and file_readings.differ(said, own.reading, question)
        return changed

    def _has_lapsed(self, said: FileReading, response: Response) -> bool:
        """Whether a label was given under checks that have changed since."""
        verdict = file_readings.verdict_on_checks(said)
        is_in_force = verdict in self.verdicts.get(response.id, [])
        return said.counts and not response.option_order and verdict.sure and not is_in_force

    def _report(self, reply: FileReply, said: FileReading, question: Question) -> None:
        problems, name = self.intake.problems, self.run.name
        if self.base_problem and self.base_problem not in problems:
            problems.append(self.base_problem)
        if said.counts and not file_readings.is_known_label(said, question):
            cause = f"“{name}” has the label {quoted(said.label)}, which is not known."
        elif said.counts and file_readings.contradicts_itself(said):
            letters = "+".join(said.picked)
            cause = f"“{name}” answers {letters}, which does not fit its label {said.label}."
        else:
            return
        problems.append(Problem("warning", reply.place, cause, "It waits for review."))

    def _file_reading(
        self, reply: FileReply, response: Response, question: Question, before: FileReading
    ) -> FileReading:
        """Where the file has no column for the answer or the label, the stored one stands."""
        answer = before.answer if reply.answer is None else reply.answer
        label = before.label if reply.label is None else reply.label
        said = replace(before, answer=answer, label=label)
        if (answer or "", label or "") != (before.answer or "", before.label or ""):
            said = replace(said, key=question.full_key)
        if answer != before.answer or self.options.number_base is not None:
            said = replace(said, picked=self._picked(answer or "", response, question))
        return said

    def _picked(self, answer: str, response: Response, question: Question) -> tuple[str, ...]:
        if not (answer and question.options):
            return ()
        if by_number := self._by_number(answer, response):
            return by_number.picked
        shown = shuffling.shown_options(question.options, response.option_order)
        # "AC" and "['a', 'c']" are several letters in a column that holds nothing else.
        letters = re.sub(r"[\s,'\"\[\]]", "", answer).upper()
        is_list = answer.isupper() or answer.startswith("[")
        if is_list and letters and list(letters) == sorted(set(letters) & shown.keys()):
            return shuffling.to_exam(letters, response.option_order)
        return shuffling.to_exam(read_answer(answer, shown).picked, response.option_order)

    def _by_number(self, text: str, response: Response) -> Reading | None:
        """What a bare number chose, where the file's way of counting says so."""
        number, order = reply_numbers.number(text), response.option_order
        if number is None or not order or (self.base is None and not self.base_problem):
            return None
        letter = "" if self.base is None else dict(enumerate(LETTERS, self.base)).get(number, "")
        if letter not in order:
            return UNSURE
        return Reading("picked", shuffling.to_exam([letter], order), words=text)

    def _remove_lacking(self, given: set[Slot], place: str) -> None:
        """A corrected file stands for the whole of each earlier file whose replies it has."""
        file_of = {slot: self._origin(response).file for slot, response in self.before.items()}
        sizes = Counter(file_of.values())
        again = Counter(file_of[slot] for slot in given & file_of.keys())
        for slot, file in file_of.items():
            if slot not in given and 2 * again[file] >= sizes[file]:
                self.intake.withdrawn |= {each.id: True for each in self.revisions[slot]}
                self.tally.removed += 1
                del self.current[slot]
        if kept := sum(sizes[f] - again[f] for f in again if 2 * again[f] < sizes[f]):
            cause = (
                f"It has under half of the replies that “{self.run.name}” got from the earlier "
                f"file, so the other {kept:,} stay."
            )
            fix = "To be rid of them, delete the run and import this file again."
            self.intake.problems.append(Problem("warning", place, cause, fix))


def _gist(said: FileReading) -> tuple[object, ...]:
    label = normalised_label(said.label or "")
    return said.answer or "", label, said.picked, said.counts
