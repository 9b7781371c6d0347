"""What the commands share."""

import sys
from typing import TYPE_CHECKING

import typer

from benchkit import places

if TYPE_CHECKING:
    from benchkit.store import Database


def tell(text: object) -> None:
    """Progress and warnings, kept apart from the results."""
    print(text, file=sys.stderr, flush=True)


def study(context: typer.Context, create: bool = False) -> "Database":
    from benchkit.store import open_database

    path = context.obj
    if path is None:
        path = next(iter(places.recent_studies()), places.study_path("My study"))
        tell(f"Study: {path}")
    return open_database(path, create=create)
