"""Runs whose replies are pasted from a web chat."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from benchkit import runner
from benchkit.core import shuffling
from benchkit.core.errors import BenchkitError, Outdated
from benchkit.core.records import Answer, Call, Model, Question, Reply, Response, Run
from benchkit.core.settings import Settings
from benchkit.importing.table import as_text, quoted
from benchkit.providers import privacy
from benchkit.runner.plans import selection
from benchkit.store import Database, replies, runs
from benchkit.store.exam import exams
from benchkit.store.replies import Asked
from benchkit.store.variants import changed_questions
from benchkit.tasks import documents, variants
from benchkit.tasks.choice import batches
from benchkit.tasks.reader import ReplyReader


def begin(
    db: Database,
    dataset: str,
    model: str,
    settings: Settings,
    environment: str,
    details: Mapping[str, str],
    where: Sequence[str] = (),
) -> Run:
    """A run whose replies will be pasted. `details` holds the model's version and the date."""
    if not (model := as_text(model)):
        raise BenchkitError("Enter the model's name, as the chat shows it.")
    if environment == "web" and privacy.of(db).local_only:
        raise privacy.refusal("a web chat")
    questions = selection.chosen(db, runner.RunSpec(dataset, model, where=where))
    runner.check_questions(dataset, questions, settings.condition)
    varied = variants.for_run(db, dataset, settings, questions)
    varied.require_any(dataset)
    questions = [question for question in questions if question.id not in varied.skipped]
    documents.check_joined(db, dataset, settings, [question.id for question in questions])
    with db.transaction():
        for other in runs.all_runs(db):
            if (other.dataset, other.model, other.settings) == (
                dataset,
                Model("", model),
                settings,
            ) and runs.missing(db, other):
                raise BenchkitError(
                    f"“{other.name}” is under way with these settings. Choose it above."
                )
        name = runs.unused_name(
            db, ", ".join(filter(None, (f"{model} ({environment})", settings.variant)))
        )
        run = Run(name, dataset, Model("", model), settings, environment)
        runs.add(db, run)
        runs.plan(db, run, [(question.id, 1) for question in questions])
        runs.note_start(db, run, details)
    return run


def questions_of(db: Database, run: Run) -> list[Question]:
    """The exam's questions that the run's variant fits, or that have a reply; not yet changed."""
    assert run.settings is not None
    every = exams.questions(db, run.dataset)
    skipped = variants.for_run(db, run.dataset, run.settings, every).skipped.keys()
    if dropped := skipped & {id for id, _ in runs.missing(db, run)}:  # a correction or a check
        runs.unplan(db, run, dropped)
    unasked = skipped - {id for id, _ in runs.answered(db, run)}
    return [question for question in every if question.id not in unasked]


def as_asked(db: Database, run: Run, versions: Mapping[str, int]) -> dict[str, Question]:
    """These versions as the run's prompts have them. A reply stays with the wording that it had."""
    if not run.settings or not run.settings.variant:
        return exams.in_versions(db, run.dataset, versions)
    # Each version's own key, since a correction must not change a prompt that has been copied.
    stored = exams.all_versions(db, run.dataset, list(versions))
    wanted = [each for each in stored if each.version == versions[each.id]]
    variant = variants.named(db, run.dataset, run.settings.variant)
    asked = variants.apply(variant, run.dataset, wanted, run.settings.variant_seed).changed
    answered = [r.id for r in replies.responses(db, run) if versions.get(r.question) == r.version]
    return asked | {question.id: question for _, question in replies.by_id(db, answered).values()}


def revision(db: Database, run: Run, ids: Collection[str]) -> int:
    """A number that grows with each reply to these questions, or correction; 0 before any."""
    return sum(r.revision for r in replies.responses(db, run) if r.question in ids)


def paste(db: Database, run: Run, question: Question, text: str, seen: int = 0) -> None:
    """`question` is in the wording that the model was given, and `seen` the revision in view.

    A correction takes the earlier reply's place in the results; the study keeps both.
    """
    if not (text := as_text(text)):
        raise BenchkitError("The reply is empty. Paste it first.")
    with db.transaction():
        earlier = next((r for r in replies.responses(db, run) if r.question == question.id), None)
        pasted = text, question.version, question.change_id
        if earlier and (earlier.text, earlier.version, earlier.change_id) == pasted:
            return
        if earlier and earlier.revision != seen:
            raise Outdated("The reply to this question", f"it is now {quoted(earlier.text)}")
        order = shuffling.order(question, run.settings.shuffle if run.settings else None, 1)
        response = Response(run.id, question.id, question.version, 1, text, order)
        response = replace(response, revision=seen + 1, change_id=question.change_id)
        changed_questions.keep(db, run.dataset, [question])
        replies.save(db, [], [ReplyReader(db, run).read(response, question)])


def tables(db: Database, run: Run) -> dict[Asked, str]:
    """The latest reply to each answered prompt, by the prompt's questions."""
    texts = {call.question: call.reply.text for call in replies.calls(db, run)}
    return {asked: texts[asked[0][0]] for asked in replies.asked_together(db, run)}


def paste_table(
    db: Database, run: Run, questions: Sequence[Question], text: str, seen: int = 0
) -> list[str]:
    """Save a reply to many questions, as `paste` does for one. Returns its warnings.

    In a correction, the answers that stay the same keep their labels.
    """
    if not (text := as_text(text)):
        raise BenchkitError("The reply is empty. Paste it first.")
    first, reply = questions[0], Reply(text, "finished", "", None, None, "")
    calls, answers = batches.read(
        run, questions, Call(run.id, "pasted", first.id, first.version, 1, "", reply, 0), ""
    )
    if all(answer.response.flag == "no_row" for answer in answers):
        raise BenchkitError(
            "No table of numbers and answers was found in it. Copy the whole reply again."
        )
    with db.transaction():
        asked = tuple((question.id, question.version) for question in questions)
        saved, current = tables(db, run).get(asked), revision(db, run, dict(asked))
        if current and saved is None:
            raise BenchkitError(
                "Some of these questions were answered in another prompt, as in another tab. "
                "Discard this reply, and go on with the next prompt."
            )
        if saved is not None and saved != text and current != seen:
            raise Outdated("The reply to this prompt", f"it is now {quoted(saved)}")
        if saved != text:
            changed_questions.keep(db, run.dataset, questions)
            replies.save(db, calls, _changed(answers, replies.responses(db, run)))
    faults = {"no_row": "has no row", "two_rows": "has more than one row"}
    flagged = [
        f"Question {n} {faults[a.response.flag]}, and waits for review."
        for n, a in enumerate(answers, start=1)
        if a.response.flag in faults
    ]
    return flagged + [
        f"These numbers were not asked, and are left out: {numbers}."
        for numbers in calls[0].quirks.values()
    ]


def _changed(answers: Sequence[Answer], stored: Sequence[Response]) -> list[Answer]:
    earlier, changed = {response.question: response for response in stored}, []
    for answer in answers:
        new, old = answer.response, earlier.get(answer.response.question)
        if old is None:
            changed.append(answer)
        elif (old.text, old.flag) != (new.text, new.flag):
            changed.append(replace(answer, response=replace(new, revision=old.revision + 1)))
    return changed
