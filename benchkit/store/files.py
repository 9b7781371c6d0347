"""Create a study file, or connect to one after making sure that it is ours to write to."""

from pathlib import Path

import duckdb

from benchkit.store import schema
from benchkit.types import BenchkitError

# DuckDB would otherwise fetch extensions from the internet by itself.
_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


def create(path: Path) -> None:
    """Build it under another name first: a crash must not leave half a study."""
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    Path(f"{draft}.wal").unlink(missing_ok=True)
    with duckdb.connect(draft, config=_CONFIG) as con:
        schema.migrate(con)
    draft.replace(path)


def check_header(path: Path) -> None:
    """Never call this with a connection open: on Linux, closing the file drops DuckDB's lock."""
    if not path.exists():
        raise BenchkitError(f"There is no study at {path}. Check the name and the folder.")
    if not path.is_file():
        raise _no_study(path)
    try:
        with path.open("rb") as file:
            header = file.read(12)
    except PermissionError:
        return  # Windows says so while another process has its turn; connecting will tell
    # DuckDB itself would open a CSV or SQLite file as if it were a database.
    if header[8:] != b"DUCK":
        raise _no_study(path)


def connect(path: Path, *, look_first: bool) -> duckdb.DuckDBPyConnection:
    if look_first:  # read-only, since merely opening for writing can change a file
        with duckdb.connect(path, read_only=True, config=_CONFIG) as con:
            _check_version(path, con)
    con = duckdb.connect(path, config=_CONFIG)
    try:
        _check_version(path, con)
        schema.migrate(con)
        con.execute("SET enable_progress_bar = false")  # it would print among the results
    except BaseException:
        con.close()
        raise
    return con


def _check_version(path: Path, con: duckdb.DuckDBPyConnection) -> None:
    version = schema.format_version(con)
    if not version:
        raise _no_study(path)
    if version > len(schema.MIGRATIONS):
        raise BenchkitError(
            f"{path} was written by a newer benchkit (format {version}; this one reads up to "
            f"{len(schema.MIGRATIONS)}). Update benchkit to open it. The file was not changed."
        )


def _no_study(path: Path) -> BenchkitError:
    return BenchkitError(
        f"{path} is not a benchkit study. Choose a .duckdb file that benchkit made, or a new "
        "name. The file was not changed."
    )
