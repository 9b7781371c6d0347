"""The command line. Commands import the library when they run, so that --help is quick."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from benchkit.cli import (
    app,
    batches,
    captions,
    choices,
    designs,
    documents,
    imports,
    participants,
    plan,
    replies,
    results,
    review,
    rubrics,
    run,
    safekeeping,
    variants,
)
from benchkit.core.errors import BenchkitError
from benchkit.core.version import __version__

_TAKES_RUNS = {"allow_extra_args": True}

cli = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # it can print local variables, and so an API key
)
cli.command("app")(app.start)
cli.command("demo")(app.demo)
cli.command("import", cls=imports.WithSeveralDetails)(imports.import_exam)
cli.command("questions")(results.questions)
cli.command("template")(imports.template)
cli.command("run")(run.run)
cli.command("variants")(variants.variants)
cli.command("batches")(batches.batches)
cli.command("document")(documents.document)
cli.command("prompts")(choices.prompts)
cli.command("privacy")(choices.privacy)
cli.command("install-local")(run.install_local_command)
cli.command("install-fhir")(run.install_fhir_command)
cli.command("design")(designs.design)
cli.command("reproduce")(designs.reproduce)
cli.command("import-responses")(replies.import_responses)
cli.command("rename")(replies.rename)
cli.command("count", context_settings=_TAKES_RUNS)(replies.count)
cli.command("read", context_settings=_TAKES_RUNS)(review.read)
cli.command("captions")(captions.captions)
cli.command("review")(review.arrange)
cli.command("rubrics")(rubrics.rubrics)
cli.command("packet", context_settings=_TAKES_RUNS)(review.packet)
cli.command("import-labels")(review.import_labels)
cli.command("participants")(participants.participants)
cli.command("exam")(choices.exam)
cli.command("backup")(safekeeping.backup)
cli.command("recover")(safekeeping.recover)
cli.command("delete")(safekeeping.delete)
cli.command("model")(choices.model)
cli.command("plan", cls=plan.WithPairs)(plan.plan)
cli.command("table", context_settings=_TAKES_RUNS)(results.table)
cli.command("export", context_settings=_TAKES_RUNS)(results.export)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"benchkit {__version__}")
        raise typer.Exit


@cli.callback()
def _study(
    context: typer.Context,
    db: Annotated[
        Path | None,
        typer.Option(
            envvar="BENCHKIT_DB",
            metavar="FILE",
            help="The study. Default: the one open in the app.",
        ),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show it.")
    ] = False,
) -> None:
    """Find out how well language and vision models answer a clinical exam."""
    context.obj = db


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows is not UTF-8 by default
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    try:
        cli(prog_name="benchkit")
    except BenchkitError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(
            f"{error.filename or 'A file'}: {error.strerror}. Check its name, your rights to it, "
            "and the free space."
        )
