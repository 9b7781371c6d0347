"""benchkit batches."""

from contextlib import suppress
from functools import partial
from typing import Annotated

import typer

from benchkit.cli.common import flag, has_terminal, option, study
from benchkit.cli.run import in_background, show_progress
from benchkit.core.errors import BenchkitError
from benchkit.core.text import counted


def batches(
    context: typer.Context,
    cancel: Annotated[str, option("RUN", "Cancel this run's batches, and keep what is done.")] = "",
    give_up: Annotated[str, option("RUN", "Forget this run's batches, which are lost.")] = "",
    yes: Annotated[bool, flag("--yes", "Do not ask.")] = False,
) -> None:
    """List the batches that are at a service's Batch API. Resuming a run collects its own."""
    from benchkit import runner
    from benchkit.runner import judging
    from benchkit.runner.background import Paused
    from benchkit.runner.batch_api import auxiliary_batches, giving_up
    from benchkit.store import api_batches, runs

    db = study(context)
    judges = auxiliary_batches.judges(db)
    if cancel == auxiliary_batches.NAME and judges:
        for model in judges:
            print(in_background(db, "Cancelling", partial(judging.cancel, db, model)))
    elif cancel:
        jobs = runner.start(db, [runner.plan_cancelling(db, runs.named(db, cancel))])
        with suppress(Paused):  # the run is left incomplete on purpose
            show_progress(jobs)
    if give_up:
        is_judge = give_up == auxiliary_batches.NAME and judges
        run = auxiliary_batches.stand_in(judges[0]) if is_judge else runs.named(db, give_up)
        warning = giving_up.warning(db, run)
        if not yes and not has_terminal():
            raise BenchkitError(f"{warning}\nNothing was changed. To go on, add --yes.")
        if not yes:
            typer.confirm(f"{warning}\nGive up?", abort=True, err=True)
        giving_up.give_up(db, run)
        print(f"Given up. Resume “{run.name}” to ask those questions again.")
    awaited = api_batches.awaited(db)
    names = {run.id: run.name for run in runs.all_runs(db)}
    lines = [
        f"“{names.get(batch.run_id, auxiliary_batches.NAME)}”: "
        f"{batch.remote_id or 'not confirmed'}, with {counted(batch.size, 'request')}, sent "
        f"{batch.created_at:%Y-%m-%d %H:%M} UTC"
        + ("" if batch.id in awaited else "; collected, but not yet deleted there")
        for batch in api_batches.all_batches(db)
    ]
    print("\n".join(lines) or "No batch is at a service.")
