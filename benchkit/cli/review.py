"""benchkit read, review, packet and import-labels."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from benchkit.cli import imports, run, setting_flags
from benchkit.cli.common import (
    Runs,
    flag,
    has_terminal,
    named_runs,
    option,
    refuse_flags,
    study,
    tell,
)
from benchkit.core.errors import BenchkitError
from benchkit.core.text import counted, sentences

if TYPE_CHECKING:
    from benchkit.core.records import Run
    from benchkit.review.reading_again import Preview
    from benchkit.store import Database

_MOST_LISTED = 20


def read(
    context: typer.Context,
    runs: Runs = None,
    extractor: Annotated[
        str | None, option("PROVIDER/MODEL", "Reads what the rules pass on.")
    ] = None,
    judge: Annotated[
        str | None,
        option("PROVIDER/MODEL", "Marks open answers; “none” undoes that. Else as --extractor."),
    ] = None,
    base_url: run.BaseUrl = None,
    concurrency: run.Concurrency = None,
    price: run.Price = None,
    max_cost: run.MaxCost = None,
    batch_api: Annotated[
        bool, flag("--batch-api", "Judge open answers at half the price.")
    ] = False,
    only_marked: Annotated[
        bool, flag("--only-marked", "Only test the judge, on the criteria that people have marked.")
    ] = False,
    dry_run: Annotated[
        bool, flag("--dry-run", "Only show what would change, and any calls, cost and hosts.")
    ] = False,
    yes: Annotated[bool, flag("--yes", "Do not ask before changing readings or sending.")] = False,
) -> None:
    """Read the replies again, or have a model judge them.

    The tested models are not called, and no person is overruled.
    """
    from benchkit import providers
    from benchkit.analysis import results
    from benchkit.runner import auxiliary_calls, extracting, judging
    from benchkit.runner.plans import planning
    from benchkit.tasks.open import marks

    if judge and extractor and judge != extractor:
        raise BenchkitError("Give --judge and --extractor in two commands, one after the other.")
    db = study(context)
    chosen = results.chosen_runs(db, named_runs(context, runs))
    _read_again(db, chosen, dry_run, asks=not yes and has_terminal())
    if not judge:
        refuse_flags(
            "reading, but only with --judge", **{"batch-api": batch_api, "only-marked": only_marked}
        )
    if not (name := judge or extractor):
        return
    if judge == "none":
        return print("Nothing was changed." if dry_run else judging.use_no_judge(db, chosen))
    model = providers.parse_model(name, base_url)
    limits = auxiliary_calls.limits(
        db, model, concurrency, setting_flags.parse_price(price), max_cost
    )
    judged = judging.plan(db, model, chosen if judge else [], only_marked)
    if (batch_api or only_marked) and not judged.runs:
        raise BenchkitError("--batch-api and --only-marked are for open answers. Leave them out.")
    planning.check_limits(db, model, of_judge := replace(limits, batch_api=batch_api))
    is_reading = not judged.runs or bool(extractor)
    open_runs = marks.open_runs(db, chosen)
    others = [each for each in chosen if each not in open_runs]
    estimates = []
    if is_reading:
        estimates.append(auxiliary_calls.estimate(model, limits, extracting.due(db, model, others)))
    if judged.runs:
        estimates.append(judging.estimate(db, judged, of_judge))
    for note in (
        *judging.notes(db, judged, of_judge),
        *auxiliary_calls.money_notes(db, model, limits),
    ):
        tell(note)
    if not run.confirm_start([], estimates, dry_run, yes):
        return
    if model.provider == "local" and any(each.calls for each in estimates):
        run.install_local(quiet=True)
    if is_reading:
        work = partial(extracting.read_with_model, db, model, limits, others)
        print(run.in_background(db, "Reading", work))
    if judged.runs:
        print(
            run.in_background(db, "Judging", partial(judging.judge_replies, db, judged, of_judge))
        )


def _read_again(db: "Database", chosen: list["Run"], dry_run: bool, asks: bool) -> None:
    from benchkit.review import reading_again

    while True:
        plan = reading_again.preview(db, chosen)
        if dry_run or plan.changes or plan.confirmed:
            _print_preview(db, plan, None if dry_run else _MOST_LISTED)
        if dry_run:
            return
        if asks and plan.changes and not typer.confirm("Apply this?", err=True):
            print("No reading was changed.")
            return
        try:
            reading_again.apply(db, plan)
        except reading_again.OutdatedPreview:  # a script must not fail because somebody reviews
            tell("The study has changed meanwhile, so the replies are read once more.")
        else:
            print(f"The rules changed {counted(len(plan.changes), 'reading')}.")
            return


def _print_preview(db: "Database", plan: "Preview", most: int | None) -> None:
    from benchkit.review import reading_again
    from benchkit.store.exam import exams

    print(plan.summary())
    for run_, changed, before, after in plan.effects:
        print(
            f"“{run_.name}”: {counted(changed, 'reading')}; correct {before.correct:,} to "
            f"{after.correct:,}; waiting {before.waiting:,} to {after.waiting:,}"
        )
    listed = reading_again.listed(db, plan)
    names = {each: exams.display_names(db, each) for each in {e.run.dataset for e in plan.effects}}
    if listed:
        print(f"The replies are listed below. {reading_again.NOT_FOR_REVIEWERS}")
    for run_, response, old, new in listed[:most]:
        question = names[run_.dataset].get(response.question, response.question)
        print(f"  “{run_.name}”, question {question}, repeat {response.repeat}: {old}, then {new}")
    if most and len(listed) > most:
        print(f"  and {len(listed) - most:,} more, which --dry-run lists")
    if hidden := len(plan.changes) - len(listed):
        print(f"Not listed, since an audit has yet to check them: {hidden:,}.")


def arrange(
    context: typer.Context,
    reviewers: Annotated[int | None, option("N", "How many label each waiting reply.")] = None,
    audit: Annotated[int | None, option("N", "Draw so many machine readings to check.")] = None,
    mark_sample: Annotated[
        int | None, option("N", "Draw so many open answers of each run, to test the judge.")
    ] = None,
    seed: Annotated[int | None, option("N", "Of the audit's draw, or of a sample.")] = None,
    show_unusable: Annotated[
        bool, flag("--unusable", "Show a sample of the replies that only loop or are gibberish.")
    ] = False,
    confirm_unusable: Annotated[
        str | None, option("CODE", "Mark them all as unusable. --unusable prints the code.")
    ] = None,
    undo_unusable: Annotated[
        bool, flag("--undo-unusable", "Take the latest such confirmation back.")
    ] = False,
    reviewer: Annotated[str, option("NAME", "Who confirms them, or takes that back.")] = "",
) -> None:
    """Arrange the review, and show what waits for it."""
    from benchkit.review import marking, queues, setup, unusable
    from benchkit.store.review import label_groups

    if (confirm_unusable is not None or undo_unusable) and not reviewer.strip():
        raise BenchkitError("Each label is kept under its reviewer's name. Add --reviewer NAME.")
    db, done = study(context), []
    with db.transaction():
        if mark_sample is not None:
            done.append(marking.draw_sample(db, mark_sample, seed))
        seed = seed or 0
        if undo_unusable:
            groups = label_groups.in_force(db)
            unusable.undo(db, reviewer, groups[-1].id if groups else "")
            done.append(
                f"Took back the group of {counted(groups[-1].replies, 'reply', 'replies')}."
            )
        if confirm_unusable is not None:
            number = unusable.confirm(db, reviewer, confirm_unusable, seed)
            done.append(f"Marked {counted(number, 'reply', 'replies')} as unusable.")
        if reviewers is not None:
            setup.set_reviewers_needed(db, reviewers)
        if audit is not None:
            setup.draw_audit(db, audit, seed)
    if show_unusable:
        return _print_sample(db, seed)
    sizes = queues.sizes(db)
    print(*done, f"Reviewers for each reply: {setup.reviewers_needed(db)}", sep="\n")
    print(*(f"{task}: {sizes[task]:,}" for task in ("waiting", "disagreements", "audit")), sep="\n")
    for part, number in marking.sizes(db).items() if marking.applies(db) else ():
        print(f"open answers to mark, {part}: {number:,}")
    if sizes["waiting cards"] < sizes["waiting"]:
        number = sizes["waiting cards"]
        print(f"Some waiting replies are identical, so they make {counted(number, 'card')}.")
    if (offered := unusable.offer(db)).cards:
        print(f"{unusable.describe(offered)}. See a sample with: benchkit review --unusable")


def _print_sample(db: "Database", seed: int) -> None:
    from benchkit.review import unusable

    offered = unusable.offer(db, seed)
    if not offered.cards:
        print("No waiting reply seems only to loop or be gibberish.")
        return
    for number, card in enumerate(unusable.sample_cards(db, offered), start=1):
        options = [f"{letter}. {option}" for letter, option in card["options"].items()]
        lines = [f"--- {number} of {len(offered.sample)}", card["question"], *options]
        lines += ["", f"{card['about']}:", card["reply"], ""]
        # Gibberish may hold characters that a terminal would obey.
        print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", "\n".join(lines)))
    print(
        f"{unusable.describe(offered)}. If none in this sample makes a choice, mark them all:\n"
        f"benchkit review --confirm-unusable {offered.code} --seed {seed} --reviewer NAME"
    )


def packet(
    context: typer.Context,
    out: Annotated[Path, option("FILE", "The HTML file to write.")],
    reviewer: Annotated[
        str,
        typer.Option(
            "--reviewer",
            "--participant",
            metavar="NAME",
            help="Fills in their name, and leaves out what a reviewer has labelled.",
        ),
    ] = "",
    task: Annotated[
        Literal["waiting", "disagreements", "audit", "rating", "sit", "variants", "criteria"],
        typer.Option(
            help="Which replies to review; or sit, for people to sit the exam; or variants, to "
            "check changed questions; or criteria, to mark open answers."
        ),
    ] = "waiting",
    part: Annotated[
        Literal["waiting", "sample", "disagreements", "all"] | None,
        typer.Option(help="Of criteria: which replies. Default: a sample, if one was drawn."),
    ] = None,
    runs: Runs = None,
    rubric: Annotated[list[str] | None, option("NAME", "Also rate by this. Repeatable.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="At most so many cards or questions.")
    ] = None,
    in_parts: Annotated[
        bool, typer.Option("--in-parts", help="Write several files, each small enough for mail.")
    ] = False,
    dataset: Annotated[str, option("NAME", "The exam, if the study has several.")] = "",
    variant: Annotated[str, option("NAME", "The variant whose questions are checked.")] = "",
    group: Annotated[str, option("NAME", "To sit: such as residents. Else people type it.")] = "",
    where: Annotated[
        list[str] | None, option("TAG=VALUE", "To sit: only these questions. Repeatable.")
    ] = None,
    sample: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="To sit: a random sample of this size.")
    ] = None,
    seed: Annotated[
        int | None, option("N", "To sit: of the sample and the order. Default: 0.")
    ] = None,
    confidence: Annotated[bool, flag("--confidence", "To sit: ask how sure they are.")] = False,
) -> None:
    """Write a file in which a physician reviews replies, or sits the exam, offline."""
    from benchkit.analysis import writers
    from benchkit.datasets import sitting_questions
    from benchkit.review import marking, packet, queues
    from benchkit.review.sitting import packet as sitting_packet
    from benchkit.store.review import marks
    from benchkit.tasks import variants

    db, run_names = study(context), named_runs(context, runs)
    if (task == "variants") != bool(variant):
        raise BenchkitError("Give --task variants together with --variant NAME.")
    if task == "sit":
        refuse_flags("--task sit", runs=run_names, rubric=rubric)
        dataset = dataset or sitting_questions.only_dataset(db)
        sitting = sitting_packet.Sitting(dataset, group, reviewer, seed or 0, confidence)
        questions = sitting_questions.chosen(db, dataset, where or (), sample, limit, sitting.seed)
        pages = sitting_packet.make(db, sitting, questions, in_parts)
        tell(f"The packet has {counted(len(questions), 'question')} of “{dataset}”, and no key.")
    else:
        refuse_flags(
            "a review, but only with --task sit",
            dataset=not variant and dataset,
            group=group,
            where=where,
            sample=sample,
            seed=seed,
            confidence=confidence,
        )
        queue = queues.Queue(task, reviewer.strip(), run_names, rubrics=tuple(rubric or ()))
        if task == "criteria":
            refuse_flags("--task criteria", rubric=rubric)
            queue = replace(queue, part=part or ("sample" if marks.sample(db) else "waiting"))
            tell(f"The packet has: {marking.PARTS[queue.part].lower()}.")
        else:
            refuse_flags("this task, but only with --task criteria", part=part)
        if variant:
            refuse_flags("--task variants", runs=run_names, rubric=rubric)
            dataset = dataset or sitting_questions.only_dataset(db)
            queue = replace(
                queue, dataset=dataset, variant=variants.exact_name(db, dataset, variant)
            )
        pages = packet.make(db, queue, limit, in_parts)
        if variant or queues.scope(db, queue).shows_key:
            tell(sentences("This packet holds the key.", queues.held_back(db, queue)))
    print(*writers.write_files(out.parent, packet.file_names(out.name, pages)), sep="\n")
    if warning := packet.size_warning(max(map(len, pages))):
        tell(warning if in_parts else f"{warning} Write it in parts (--in-parts).")


def import_labels(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    dataset: Annotated[str, option("NAME", "Of a table of marks. It may be a new one.")] = "",
    skip_bad_rows: imports.SkipBadRows = False,
) -> None:
    """Import the labels or answers that came back from a packet, or a table of marks."""
    from benchkit.datasets import mark_import

    db = study(context)
    try:
        contents = [(file.name, file.read_bytes()) for file in files]
    except OSError as error:
        raise BenchkitError(f"{error.filename}: {error.strerror}. Check its name.") from None
    print(*mark_import.save_any(db, contents, dataset, skip_bad_rows), sep="\n")
