"""benchkit run, and benchkit install-local."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from benchkit import prompts
from benchkit.cli.common import study, tell
from benchkit.types import Condition, Output, counted

if TYPE_CHECKING:
    from benchkit.runner import Job


def run(
    context: typer.Context,
    dataset: str,
    model: Annotated[
        str,
        typer.Option(metavar="PROVIDER/MODEL", help="Providers: openai, anthropic, ollama, local."),
    ],
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The server's address.")
    ] = None,
    name: Annotated[str | None, typer.Option(metavar="RUN", help="Default: the model's.")] = None,
    prompt: Annotated[str, typer.Option(help=f"{', '.join(prompts.PROMPTS)}.")] = prompts.DEFAULT,
    specialty: Annotated[str, typer.Option(help="For the specialist prompt.")] = "medicine",
    condition: Annotated[Condition, typer.Option(help="What it gets of the images.")] = "none",
    output: Annotated[Output, typer.Option(help="The form of the reply.")] = "text",
    temperature: Annotated[float | None, typer.Option(help="Default: the model's own.")] = None,
    max_tokens: Annotated[int | None, typer.Option(help="The longest reply.")] = None,
    seed: Annotated[int | None, typer.Option(help="Each further repeat adds 1 to it.")] = None,
    repeats: Annotated[int, typer.Option(help="How often each question is asked.")] = 1,
    concurrency: Annotated[int | None, typer.Option(help="Questions asked at once.")] = None,
    limit: Annotated[int | None, typer.Option(help="Only the first so many questions.")] = None,
    only_with_images: Annotated[
        bool, typer.Option("--only-with-images", help="Only questions with an image or a hint.")
    ] = False,
) -> None:
    """Run a model on a dataset. The same command again resumes."""
    from benchkit import runner
    from benchkit.providers import local_setup

    db = study(context)
    plan = runner.plan(db, runner.Wish(**context.params))
    for note in plan.notes:
        tell(note)
    if plan.todo:
        if plan.run.model.provider == "local" and not local_setup.installed():
            install_local()
        where = plan.run.model.base_url or "this computer"
        tell(
            f"Asking {plan.run.model} at {where} for {counted(len(plan.todo), 'reply', 'replies')}."
        )
    (job,) = runner.start(db, [plan])
    try:
        _watch(job)
    except KeyboardInterrupt:
        tell(f"Stopped, with {job.done:,} more saved. The same command again resumes.")
        raise typer.Exit(130) from None
    (state,) = (s for s in runner.progress(db) if s.run.id == job.plan.run.id)
    print(f"“{state.run.name}” has {counted(state.done, 'reply', 'replies')}, {job.done:,} new.")
    if state.missing:
        tell(f"It still lacks {state.missing:,} that an earlier command asked for.")


def install_local() -> None:
    """Install what local/ models need."""
    from benchkit.providers import local_setup

    if not local_setup.installed():
        tell(local_setup.size_notice())
        if sys.stdin and sys.stdin.isatty():
            typer.confirm("Install them now?", default=True, abort=True, err=True)
        local_setup.install(tell)
    tell("Local models are ready to run.")


def _watch(job: "Job") -> None:
    from rich import progress
    from rich.console import Console

    console, total, told = Console(stderr=True), len(job.plan.todo), 0
    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=total)

        def tick() -> None:
            nonlocal told
            bar.update(task, completed=job.done, description=job.activity)
            if not console.is_terminal and job.done - told >= max(total / 10, 1):
                tell(f"{(told := job.done):,} of {total:,}")

        job.wait(tick)
        bar.update(task, completed=job.done)
