"""benchkit prompts, privacy, exam and model: what the user sets for a study."""

import re
import shlex
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from benchkit.cli.common import flag, option, study, tell
from benchkit.core.errors import BenchkitError


def prompts(
    context: typer.Context,
    save: Annotated[str | None, typer.Option(metavar="NAME", help="Save your own.")] = None,
    text: Annotated[str | None, typer.Option(help="Its instruction.")] = None,
    file: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Or a text file that holds it.")
    ] = None,
) -> None:
    """List the prompts, or save one of your own. Past runs keep the wording that they used."""
    from benchkit.importing.formats import decoding
    from benchkit.store.exam import exams
    from benchkit.tasks import kinds, own_prompts
    from benchkit.tasks import prompts as library

    db = study(context)
    if save is None and text is None and file is None:
        in_use = {dataset.kind for dataset in exams.datasets(db)}
        for kind in (k for name, k in kinds.KINDS.items() if k.has_options or name in in_use):
            for name, prompt in library.library(kind, own_prompts.of(db)).items():
                print(f"{name}\n    {prompt.text or prompt.title}")
        return
    if save is None or (text is None) == (file is None):
        raise BenchkitError("To save a prompt, give --save NAME and either --text or --file.")
    if file:
        text, problems = decoding.decode(file.name, file.read_bytes(), None)
        for problem in problems:
            tell(f"Warning: {problem}")
    own_prompts.save(db, save, text or "")
    print(f"Saved. Use it with: --prompt {shlex.quote(save.strip())}")


def privacy(
    context: typer.Context,
    local_only: Annotated[
        bool | None, typer.Option("--local-only/--any-host", help="Where the exam may go.")
    ] = None,
    own_host: Annotated[
        list[str] | None, typer.Option(metavar="HOST", help="A server of your own, also allowed.")
    ] = None,
) -> None:
    """Show or set where this study's exam may be sent."""
    from benchkit.providers import privacy

    if own_host and not local_only:
        raise BenchkitError("--own-host goes with --local-only. Give both.")
    db = study(context, create=local_only is not None)
    print(privacy.of(db) if local_only is None else privacy.choose(db, local_only, own_host or ()))


def exam(
    context: typer.Context,
    dataset: str,
    pass_mark: Annotated[float | None, option("PERCENT", "The exam's pass mark.")] = None,
    pass_points: Annotated[float | None, option("N", "The pass mark, in points.")] = None,
    part: Annotated[
        list[str] | None,
        option("TAG=VALUE", "The questions that the pass mark is for. Repeatable."),
    ] = None,
    no_pass_mark: Annotated[
        bool, flag("--no-pass-mark", "Remove the exam's, or the part's.")
    ] = False,
    examinees: Annotated[float | None, option("PERCENT", "The examinees' mean score.")] = None,
    examinees_sd: Annotated[
        float | None, option("POINTS", "The SD of their scores, which gives percentiles.")
    ] = None,
    key: Annotated[
        list[str] | None, option("ID=LETTERS", "Correct a key: B, BD or “B or D”. Repeatable.")
    ] = None,
    exclude: Annotated[list[str] | None, option("ID", "Leave a question out. Repeatable.")] = None,
    include: Annotated[list[str] | None, option("ID", "Take it in again. Repeatable.")] = None,
    credit: Annotated[list[str] | None, option("ID", "Credit it to all. Repeatable.")] = None,
    uncredit: Annotated[list[str] | None, option("ID", "Undo that. Repeatable.")] = None,
    criteria_points: Annotated[
        list[str] | None, option("TAG=N", "The points of each criterion with this tag.")
    ] = None,
    reason: Annotated[str, option("TEXT", "Why, for the methods.")] = "",
) -> None:
    """Set an exam's pass mark, correct a key, exclude a question, or credit it to all."""
    from benchkit.store.exam import corrections, pass_marks

    where = tuple(part or ())
    given = (pass_mark is not None) + (pass_points is not None) + no_pass_mark
    if given > 1 or (where and not given):
        raise BenchkitError(
            "Give one of --pass-mark, --pass-points and --no-pass-mark, and with --part the "
            "questions that it is for."
        )
    db = study(context)
    marks = {"pass_mark": None if where else pass_mark, "examinees": examinees}
    marks["examinees_sd"] = examinees_sd
    with db.transaction():
        if no_pass_mark:
            pass_marks.remove(db, dataset, where)
            if not where:
                corrections.set_marks(db, dataset, pass_mark=None)
        elif pass_points is not None:
            pass_marks.put(db, dataset, pass_marks.PassMark(pass_points, "points", where))
        elif pass_mark is not None and where:
            pass_marks.put(db, dataset, pass_marks.PassMark(pass_mark, "percent", where))
        corrections.set_marks(db, dataset, **{k: v for k, v in marks.items() if v is not None})
        permanent_id = partial(corrections.permanent_id, db, dataset)
        for id, _, letters in (pair.rpartition("=") for pair in key or []):
            corrections.correct_key(
                db, dataset, permanent_id(id or letters), letters if id else "", reason
            )
        for tag, _, number in (pair.rpartition("=") for pair in criteria_points or []):
            if not re.fullmatch(r"[+-]?\d{1,9}(?:\.\d+)?", number):
                raise BenchkitError('Give --criteria-points as TAG=N, such as "nice to have=0.5".')
            corrections.set_points_by_tag(db, dataset, tag, float(number))
        for id in exclude or []:
            corrections.exclude(db, dataset, permanent_id(id), reason)
        for id in include or []:
            corrections.include(db, dataset, permanent_id(id))
        for id in credit or []:
            corrections.credit(db, dataset, permanent_id(id), reason)
        for id in uncredit or []:
            corrections.uncredit(db, dataset, permanent_id(id))
    if where or pass_points is not None:
        print("Saved. To see which runs pass: benchkit table pass-marks")
    else:
        print("Saved. To see the changed keys and exclusions: benchkit table corrections")


def model(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="MODEL", help="As in: benchkit table runs.")],
    facts: Annotated[
        list[str],
        typer.Argument(metavar="FACT=VALUE...", help="Such as cutoff=2024-05 or parameters=8B."),
    ],
) -> None:
    """Enter what the manuscript says of a model."""
    from benchkit.store import model_facts

    if wrong := [fact for fact in facts if "=" not in fact]:
        raise BenchkitError(f"“{wrong[0]}” needs the form FACT=VALUE, such as cutoff=2024-05.")
    model_facts.enter(study(context), name, dict(fact.split("=", 1) for fact in facts))
    print("Saved.")
