"""benchkit run, and benchkit install-local."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from benchkit.cli import setting_flags
from benchkit.cli.common import has_terminal, option, study, tell
from benchkit.core.text import counted, dollars
from benchkit.providers.services import SERVICES

if TYPE_CHECKING:
    from benchkit.runner import CostEstimate, Job, Plan
    from benchkit.runner.background import BackgroundTask
    from benchkit.store import Database


BaseUrl = Annotated[str | None, setting_flags.option("base_url")]
Concurrency = Annotated[int | None, setting_flags.option("concurrency")]
Price = Annotated[str | None, setting_flags.option("price")]
MaxCost = Annotated[float | None, setting_flags.option("max_cost")]
BatchApi = Annotated[bool, setting_flags.option("batch_api")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show calls, cost and hosts.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask before sending the exam.")]


@setting_flags.with_every_setting
def run(
    context: typer.Context,
    dataset: str,
    model: Annotated[
        list[str], option("PROVIDER/MODEL", f"Providers: {', '.join(SERVICES)}, local.")
    ],
    document: Annotated[
        list[str] | None, option("[VALUE=]FILE", "A reference. Repeatable.")
    ] = None,
    keep_last_page: Annotated[
        bool, typer.Option("--keep-last-page", help="It holds no answer key.")
    ] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    **settings: Any,
) -> None:
    """Run models on a dataset. The same command again resumes.

    Give --model, --prompt, --condition, --temperature or --variant several times to run every
    combination.
    """
    from benchkit import runner
    from benchkit.fhir import validators
    from benchkit.tasks import documents, kinds

    db = study(context)
    axes = [settings.pop(axis) or () for axis in ("prompt", "condition", "temperature", "variant")]
    given = {name: value for name, value in settings.items() if value is not None}
    given["price"] = setting_flags.parse_price(settings["price"])
    given["documents"] = documents.from_files(
        db, dataset, document or (), settings["joined_by"], keep_last_page
    )
    plans = runner.plan_all(db, runner.grid(runner.RunSpec(dataset, "", **given), model, *axes))
    if confirm_start(plans, [runner.estimate(db, plan) for plan in plans], dry_run, yes):
        if kinds.of_dataset(db, dataset).validates and not validators.installed():
            install_fhir_command()
        jobs = runner.start(db, plans)
        try:
            show_progress(jobs)
        finally:
            _report(db, jobs)


def confirm_start(
    plans: Sequence["Plan"], estimates: Sequence["CostEstimate"], dry_run: bool, yes: bool
) -> bool:
    """Say what will be sent where, and make ready. Returns whether to go on."""
    from benchkit import runner

    for note in dict.fromkeys(note for plan in plans for note in (*plan.notes, *plan.money_notes)):
        tell(note)
    say = print if dry_run else tell
    for estimate in estimates if 1 < len(estimates) <= 12 else []:
        say(f"“{estimate.run}”: {counted(estimate.calls, 'call')}")
    say("\n".join(runner.summary(estimates)))
    if dry_run:
        return False
    if any(each.host and each.calls for each in estimates) and not yes and has_terminal():
        typer.confirm("Start?", default=True, abort=True, err=True)
    if any(plan.has_work and plan.uses_batches for plan in plans):
        tell(
            "Once a batch is sent, you may close this window, or the computer: the same command "
            "collects it. Ctrl-C cancels it, and keeps what is done."
        )
    if any(plan.todo and plan.run.model.provider == "local" for plan in plans):
        install_local(quiet=True)
    return True


def _report(db: "Database", jobs: Sequence["Job"]) -> None:
    from benchkit import runner

    states = {state.run.id: state for state in runner.progress_of_runs(db)}
    for job in jobs:
        state = states[job.plan.run.id]
        for departure in state.deviations:
            tell(f"“{state.run.name}”: {departure}")
        cost = f" It has cost {dollars(state.cost)}." if state.cost else ""
        line = (
            f"“{state.run.name}” has {counted(state.done, 'reply', 'replies')}, {job.done:,} new."
        )
        (tell if job.shortfall() else print)(line + cost)
        if state.in_batches:
            tell(
                f"A batch of {counted(state.in_batches, 'request')} may still go on at the service."
            )
        if state.missing and not job.shortfall():
            tell(f"It still lacks {state.missing:,} that an earlier command asked for.")


def in_background(db: "Database", name: str, work: Callable[["BackgroundTask"], str]) -> str:
    """Do the work in a thread and show its progress. Ctrl-C stops it."""
    from benchkit.runner import background

    task, last_line = background.start(db.path, name, work), ""

    def tick() -> None:
        nonlocal last_line
        tenths = 10 * task.done // max(task.total, 1)
        line = f"{task.stage or name}: {tenths * 10}% of {task.total:,}"
        if task.total and line != last_line:
            tell(last_line := line)

    try:
        return background.wait(task, tick, tell)
    except KeyboardInterrupt:
        tell("Stopped. The same command again resumes.")
        raise typer.Exit(130) from None


def install_local_command() -> None:
    """Install what local/ models need."""
    install_local(quiet=False)


def install_fhir_command() -> None:
    """Install what FHIR tasks need."""
    from benchkit.providers import local_setup

    local_setup.install_extra("fhir", tell)


def install_local(quiet: bool) -> None:
    from benchkit.providers import local_setup

    if not local_setup.installed():
        local_setup.check()
        tell(local_setup.size_notice())
        if has_terminal():
            typer.confirm("Install them now?", default=True, abort=True, err=True)
        local_setup.install(tell)
    if not quiet:
        tell("Local models are ready to run.")


def show_progress(jobs: Sequence["Job"]) -> None:
    from rich import progress
    from rich.console import Console

    from benchkit import runner

    console, total, last_done = Console(stderr=True), sum(len(job.plan.todo) for job in jobs), 0
    columns = [
        progress.TextColumn("{task.description}", markup=False),
        *progress.Progress.get_default_columns()[1:],
        progress.MofNCompleteColumn(),
    ]
    with progress.Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        tasks = [bar.add_task("", total=len(job.plan.todo)) for job in jobs]

        told: dict[progress.TaskID, str] = {}

        def tick() -> None:
            nonlocal last_done
            for task, job in zip(tasks, jobs, strict=True):
                words = ": ".join(filter(None, (job.plan.run.name, job.activity)))
                bar.update(task, completed=job.done, description=words)
                if job.plan.uses_batches and job.activity and not console.is_terminal:
                    if told.get(task) != words:
                        tell(words)
                    told[task] = words
            done = sum(job.done for job in jobs)
            if not console.is_terminal and done - last_done >= max(total / 10, 1):
                tell(f"{(last_done := done):,} of {total:,}")

        try:
            runner.wait(jobs, tick, tell)
        except KeyboardInterrupt:
            tell("Stopped. The same command again resumes.")
            raise typer.Exit(130) from None
        finally:
            tick()
