"""What the user asked for becomes a run, new or resumed, and the list of what is left to ask."""

from dataclasses import dataclass, replace
from typing import Any, get_args

from benchkit import prompts, providers
from benchkit.store import Database, exams, runs
from benchkit.types import (
    UNFETCHED,
    BenchkitError,
    Condition,
    Output,
    Question,
    Request,
    Run,
    Settings,
    counted,
    storable,
)

AT_ONCE = "questions at once"  # noted with each start, for the next one


@dataclass(frozen=True)
class Wish:
    """A run as the user describes it; None is the default."""

    dataset: str
    model: str
    base_url: str | None = None
    name: str | None = None
    prompt: str = prompts.DEFAULT
    specialty: str = "medicine"
    condition: Condition = "none"
    output: Output = "text"
    temperature: float | None = None
    max_tokens: int | None = None
    seed: int | None = None
    repeats: int = 1
    concurrency: int | None = None
    limit: int | None = None
    only_with_images: bool = False


@dataclass(frozen=True)
class Plan:
    run: Run
    settings: Settings
    is_new: bool
    questions: dict[str, Question]
    todo: list[runs.Slot]
    concurrency: int
    notes: tuple[str, ...] = ()


def plan(db: Database, wish: Wish) -> Plan:
    """Changes nothing in the study, and sends nothing."""
    _check_numbers(wish)
    model = providers.parse_model(wish.model, wish.base_url)
    settings = Settings(
        prompt=wish.prompt,
        instruction=prompts.instruction(wish.prompt, wish.specialty),
        condition=wish.condition,
        output=wish.output,
        temperature=wish.temperature,
        max_tokens=wish.max_tokens or providers.default_max_tokens(model),
        seed=wish.seed,
    )
    notes = []
    if model.provider == "anthropic" and wish.seed is not None:
        notes.append("Anthropic's models take no seed, so none is sent or recorded.")
        settings = replace(settings, seed=None)
    questions = exams.questions(db, wish.dataset)
    if wish.only_with_images:
        questions = [q for q in questions if q.images or q.hint]
    questions = questions[: wish.limit]
    check_questions(wish.dataset, questions, settings.condition)
    if settings.condition == "none" and (shown := sum(bool(q.images) for q in questions)):
        notes.append(
            f"Text only: the model will not see the images of {counted(shown, 'question')}."
        )
    name = storable(wish.name or "").strip()
    wanted = Run(name, wish.dataset, model, settings, providers.environment(model))
    run = _existing(db, wanted)
    done = runs.answered(db, run) if run else set()
    slots = [(q.id, repeat) for repeat in range(1, wish.repeats + 1) for q in questions]
    return Plan(
        run=run or replace(wanted, name=name or _fresh_name(db, wanted, settings)),
        settings=settings,
        is_new=run is None,
        questions={question.id: question for question in questions},
        todo=[slot for slot in slots if slot not in done],
        concurrency=wish.concurrency or providers.default_concurrency(model),
        notes=tuple(notes),
    )


def plan_resume(db: Database, run: Run) -> Plan:
    if run.settings is None or not run.model.provider:
        raise BenchkitError(f"The replies of “{run.name}” were made elsewhere. Add the rest there.")
    todo = runs.missing(db, run)
    ids = {id for id, _ in todo}
    questions = {q.id: q for q in exams.questions(db, run.dataset) if q.id in ids}
    if todo:
        check_questions(run.dataset, list(questions.values()), run.settings.condition, whole=False)
    last = next((int(v[AT_ONCE]) for v in runs.versions(db, run)[::-1] if AT_ONCE in v), None)
    concurrency = last or providers.default_concurrency(run.model)
    return Plan(run, run.settings, False, questions, todo, concurrency)


def preview(db: Database, plan: Plan, question: Question) -> list[Request]:
    """The requests for one question, in the order in which they would be sent."""
    images = exams.images(db, question.images)
    if plan.settings.condition == "caption" and images:
        stand_in = "[the model's reply to the first request]"
        return [
            prompts.caption_request(plan.settings, 1, images),
            prompts.answer_request(question, plan.settings, model_caption=stand_in),
        ]
    return [prompts.answer_request(question, plan.settings, images=images)]


def _check_numbers(wish: Wish) -> None:
    for name in ("max_tokens", "repeats", "concurrency", "limit"):
        if (value := getattr(wish, name)) is not None and not 1 <= value <= 1_000_000:
            raise BenchkitError(f"The setting {name} is {value}. It must be from 1 to 1,000,000.")
    if wish.temperature is not None and not 0 <= wish.temperature <= 2:
        raise BenchkitError(f"The temperature is {wish.temperature}. It must be from 0 to 2.")
    if wish.seed is not None and not 0 <= wish.seed < 2**31:
        raise BenchkitError(f"The seed is {wish.seed}. It must be from 0 to {2**31 - 1}.")
    for value, allowed in ((wish.condition, get_args(Condition)), (wish.output, get_args(Output))):
        if value not in allowed:
            raise BenchkitError(f"“{value}” is not one of: {', '.join(allowed)}.")


def check_questions(
    dataset: str, questions: list[Question], condition: Condition, whole: bool = True
) -> None:
    """A run must not carry the name of a condition that its questions were not asked under."""
    if not questions:
        raise BenchkitError(f"No question of “{dataset}” has an image. Ask all of its questions.")
    if condition == "none":
        return
    if condition == "hint":
        lacking = [q.id for q in questions if (q.images or UNFETCHED in q.tags) and not q.hint]
        cause, fix = "an image but no hint", "Write the hints on the Import page."
    else:
        lacking = [q.id for q in questions if UNFETCHED in q.tags]
        cause, fix = "images that were not fetched", "Import again, and have them fetched."
    if lacking:
        raise BenchkitError(
            f"“{dataset}” has {counted(len(lacking), 'question')} with {cause} "
            f"({', '.join(lacking[:5])}{', …' if len(lacking) > 5 else ''}). {fix}"
        )
    if whole and not any(q.hint if condition == "hint" else q.images for q in questions):
        raise BenchkitError(
            f"None of the chosen questions of “{dataset}” has "
            f"{'a hint' if condition == 'hint' else 'an image'}. Run them as text only "
            "(--condition none), or choose the questions with images (--only-with-images)."
        )


def _described(run: Run) -> dict[str, Any]:
    where = {"dataset": run.dataset, "model": str(run.model), "server": run.model.base_url}
    return where | (vars(run.settings) if run.settings else {})


def _existing(db: Database, wanted: Run) -> Run | None:
    """The run of that name, or without a name the one with the same settings."""
    stored = runs.all_runs(db)
    if not wanted.name:
        return next((run for run in stored if _described(run) == _described(wanted)), None)
    run = next((run for run in stored if run.name == wanted.name), None)
    if run and (before := _described(run)) != (after := _described(wanted)):
        changed = "\n".join(
            f"  {name}: was {before.get(name)!r}, now {value!r}"
            for name, value in after.items()
            if before.get(name) != value
        )
        raise BenchkitError(
            f"The run “{run.name}” was started with other settings:\n{changed}\n"
            "Resume it with the same ones, or give this run another name."
        )
    return run


def _fresh_name(db: Database, run: Run, settings: Settings) -> str:
    name = run.model.name.replace("\\", "/").rpartition("/")[2].removesuffix(":latest")
    if settings.condition != "none":
        name += f" + {settings.condition}"
    return runs.free_name(db, name)
