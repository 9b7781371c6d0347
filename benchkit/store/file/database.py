"""One connection to a study, shared by this process's threads and lent to other processes.

DuckDB admits one process at a time, and connecting is too slow to do for every call. So a process
keeps its connection, with the `owner` lock, until it falls idle or another process asks for a turn
by holding the `waiter` lock. The system frees both locks when their process dies.
"""

import atexit
import re
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
from filelock import BaseFileLock, FileLock, Timeout

from benchkit.core import paths
from benchkit.core.errors import BenchkitError
from benchkit.core.records import new_id
from benchkit.core.text import storable
from benchkit.store.file import backups, files, wal

MIN_HOLD_TIME = 0.1  # seconds; with less, two busy processes do nothing but reconnect
IDLE_TIMEOUT = 2.0
LOCK_TIMEOUT = 120.0
POLL_INTERVAL = 0.02
_WRITES = re.compile(r"\s*(?:INSERT|UPDATE|DELETE)\b")

Parameters = Sequence[Any] | Mapping[str, Any]
Rows = Sequence[Mapping[str, Any]]


def is_held(lock: BaseFileLock) -> bool:
    try:
        with lock.acquire(blocking=False):
            return False
    except Timeout:
        return True


def _to_arrow(rows: Rows) -> pa.Table:
    try:
        return pa.Table.from_pylist(rows)
    except UnicodeEncodeError:  # one odd reply must not fail all that is saved with it
        return pa.Table.from_pylist([{k: _storable(v) for k, v in row.items()} for row in rows])


def _storable(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_storable(item) for item in value]
    return storable(value) if isinstance(value, str) else value


class _RollBack(Exception):
    pass


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.locks = path.with_name(f".{path.name}.locks")
        self._owner = self.lock("owner")
        self._waiter = self.lock("waiter")
        self._mutex = threading.RLock()
        self._con: duckdb.DuckDBPyConnection | None = None
        self.id = ""  # the study's own, known once it has been opened
        self.notices: list[str] = []  # of what was found on opening it, for the user
        self._in_transaction = self._has_written = self._is_marked = False
        self._acquired_at = self._used_at = 0.0

    def lock(self, name: str) -> BaseFileLock:
        return FileLock(self.locks / name, thread_local=False)

    def rows(self, sql: str, parameters: Parameters = (), **tables: Rows) -> list[dict[str, Any]]:
        """Run a query. `tables` are lent to it through Arrow, as long parameters are slow."""
        assert not _WRITES.match(sql), "only Database.write renews the revision"
        return self._execute(sql, parameters, tables)

    def has_rows(self, table: str) -> bool:
        """Worth asking first, since a query of the outcomes is slow to plan even over no rows."""
        return bool(self.rows(f"SELECT 1 FROM {table} LIMIT 1"))

    def write(self, sql: str, parameters: Parameters = (), **tables: Rows) -> int:
        """The one way to change a study. Returns the number of rows that it touched."""
        with self.transaction():
            (result,) = self._execute(sql, parameters, tables)
            self._has_written |= result["Count"] > 0
        return int(result["Count"])

    def _execute(
        self, sql: str, parameters: Parameters, tables: Mapping[str, Rows]
    ) -> list[dict[str, Any]]:
        with self._connection() as con:
            for name, rows in tables.items():
                con.register(name, _to_arrow(rows))
            result = con.execute(sql, parameters)
            names = [column[0] for column in result.description]
            records = [dict(zip(names, row, strict=True)) for row in result.fetchall()]
            for name in tables:
                con.unregister(name)
            return records

    def stream(self, sql: str, parameters: Parameters = ()) -> Iterator[tuple[Any, ...]]:
        """The rows of a long result. Read them all, with no other query in between."""
        assert not _WRITES.match(sql), "only Database.write renews the revision"
        with self._connection() as con:
            result = con.execute(sql, parameters)
            while rows := result.fetchmany(1000):
                yield from rows

    def frame(self, sql: str, parameters: Parameters = ()) -> pd.DataFrame:
        with self._connection() as con:
            return con.execute(sql, parameters).df()

    def arrow_frame(self, sql: str, parameters: Parameters = ()) -> pd.DataFrame:
        """A data frame for many rows of text, which then never become Python's strings."""
        with self._connection() as con:
            table: pa.Table = con.sql(sql, params=parameters or None).to_arrow_table()
            frame: pd.DataFrame = table.to_pandas()
            return frame

    def revision(self) -> str:
        """A token for the study's contents: each write, in any process, renews it.

        It is random and no counter, so that a restored backup cannot come to an earlier value
        with other contents. Whatever is cached or offered for download is keyed on it.
        """
        return str(self.rows("SELECT token FROM revision")[0]["token"])

    def insert(self, table: str, rows: Rows) -> None:
        """Insert rows through Arrow, which is some forty times as quick as row by row."""
        if rows:
            self.write(f"INSERT INTO {table} BY NAME SELECT * FROM incoming", incoming=rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, with nobody else in between, and on disk when the block ends."""
        with self._connection() as con:
            if self._in_transaction:
                yield
                return
            con.begin()
            self._in_transaction, self._has_written = True, False
            try:
                yield
                if self._has_written:
                    con.execute("UPDATE revision SET token = ?", [new_id()])
            except BaseException:
                with suppress(duckdb.Error):  # the first error is the one to tell
                    con.rollback()
                raise
            finally:
                self._in_transaction = False
            con.commit()
            if self._has_written:
                self._keep_marked(con)

    @contextmanager
    def rolled_back(self) -> Iterator[None]:
        """What is written in this block holds only within it, as a dry run needs."""
        with suppress(_RollBack), self.transaction():
            yield
            raise _RollBack

    def _keep_marked(self, con: duckdb.DuckDBPyConnection) -> None:
        with suppress(duckdb.Error):  # the rows are committed; the next use meets the fault again
            if not self._is_marked:
                self._is_marked = True
                wal.mark(con, self.path)
            wal.renew(con, self.path)

    def back_up(self, target: Path | None = None) -> Path:
        """Write a backup. That is safe during a run, which waits for it."""
        with self._closed_file():
            target = target or files.backup_path(self.path, f"{datetime.now():%Y-%m-%d %H.%M}")
            if target.exists():
                raise BenchkitError(
                    f"{target} exists, and a backup replaces nothing. Choose another name."
                )
            try:
                backups.write(self.path, target)
            except (OSError, duckdb.Error) as error:
                raise BenchkitError(
                    f"The backup could not be written to {target}: {str(error).splitlines()[0]}\n"
                    "Check the free space, or choose another folder."
                ) from None
        return target

    @contextmanager
    def _closed_file(self) -> Iterator[None]:
        """The file is whole and closed, and no other thread or process can open it."""
        with self._connection() as con:
            assert not self._in_transaction, "closing would roll it back"
            self._unmark(con)
            con.execute("CHECKPOINT")  # closing does that too, but is silent when it fails
            with self._owner:  # the lock counts its holders, so it outlasts the release
                self.release()
                yield

    def release(self) -> None:
        """Let go of the file. The next use takes it again."""
        with self._mutex:
            if self._con is not None:
                con, self._con = self._con, None
                try:
                    with con:
                        self._unmark(con)
                finally:
                    self._owner.release()

    def _unmark(self, con: duckdb.DuckDBPyConnection) -> None:
        if self._is_marked:
            wal.unmark(con)
            self._is_marked = False

    def go_on_without_lost_rows(self) -> None:
        """Open a study that was refused with `wal.RowsMissing`, and accept the loss."""
        with self._connection(accept_loss=True):
            self.release()

    @contextmanager
    def _connection(
        self, *, create: bool = False, accept_loss: bool = False
    ) -> Iterator[duckdb.DuckDBPyConnection]:
        with self._mutex:
            try:
                # Checked here too, since busy threads may never leave the watcher the mutex.
                if self._con is not None and not self._in_transaction and self._has_waiter():
                    self.release()
                yield self._con or self._acquire(create, accept_loss)
            except (duckdb.OperationalError, duckdb.FatalException) as error:
                if not self._in_transaction:  # after a full disk, only a new connection works
                    with suppress(duckdb.Error):
                        self.release()
                raise self._unusable_error(error) from error
            finally:
                self._used_at = time.monotonic()

    def _has_waiter(self) -> bool:
        return time.monotonic() - self._acquired_at > MIN_HOLD_TIME and is_held(self._waiter)

    def _acquire(self, create: bool, accept_loss: bool) -> duckdb.DuckDBPyConnection:
        try:
            if self.path.exists() or not create:
                files.check_header(self.path)
            self.locks.mkdir(parents=True, exist_ok=True)
            with self._waiter.acquire(timeout=LOCK_TIMEOUT, poll_interval=POLL_INTERVAL):
                self._owner.acquire(timeout=LOCK_TIMEOUT, poll_interval=POLL_INTERVAL)
            try:
                if create and not self.path.exists():
                    files.create(self.path)
                self._con = self._connect(accept_loss)
            except BaseException:
                self._owner.release()
                raise
        except Timeout:
            raise BenchkitError(
                f"Another benchkit has kept {self.path} busy for {LOCK_TIMEOUT:.0f} seconds. "
                "Let it finish or close it, then try again."
            ) from None
        except (OSError, duckdb.Error) as error:
            raise self._unusable_error(error) from error
        self._acquired_at = time.monotonic()
        threading.Thread(
            target=self._release_when_idle, args=[self._acquired_at], daemon=True
        ).start()
        return self._con

    def _connect(self, accept_loss: bool) -> duckdb.DuckDBPyConnection:
        if not self.id or wal.file_of(self.path).exists():  # the first time, or after a crash
            self.notices += wal.reconcile(self.path)
            with files.open_for_reading(self.path) as con:
                files.check(self.path, con)
                if not accept_loss:
                    wal.refuse_if_lost(con, self.path)
        had_wal = wal.file_of(self.path).exists()
        with ExitStack() as on_failure:
            con = on_failure.enter_context(files.connect(self.path))
            if (name := wal.marked_name(con)) and not (had_wal or accept_loss):
                self.id = ""  # another file has taken its place, and gets a first look
                raise wal.RowsMissing(self.path, name)
            self.id = con.execute("SELECT id FROM benchkit_study").fetchall()[0][0]
            self._is_marked = bool(name)
            on_failure.pop_all()
        if self._is_marked:
            self._keep_marked(con)
        return con

    def _release_when_idle(self, acquired_at: float) -> None:
        """Release the file once it is idle or wanted.

        It must not hold the connection: a daemon that frees one as Python ends aborts it.
        """
        while True:
            time.sleep(POLL_INTERVAL)
            with self._mutex:
                if self._con is None or self._acquired_at != acquired_at:
                    return
                if time.monotonic() - self._used_at > IDLE_TIMEOUT or self._has_waiter():
                    with suppress(duckdb.Error):  # the rows are in the .wal file either way
                        self.release()

    def _unusable_error(self, error: Exception) -> BenchkitError:
        return BenchkitError(
            f"The study {self.path} cannot be used: {str(error).splitlines()[0]}\n"
            "Check that no other program has it open, that you may write to its folder and that "
            "the disk has room. If the file is damaged, go back to a copy."
        )


_databases: dict[Path, Database] = {}


def unopened(path: str | Path) -> Database:
    resolved = paths.typed_path(path).resolve()
    return _databases.setdefault(resolved, Database(resolved))


def shared(path: str | Path, *, create: bool = False) -> Database:
    db = unopened(path)
    with db._connection(create=create):
        return db


@atexit.register
def _release_all() -> None:
    # Closing folds the .wal file into the study, which can then be copied on its own.
    for db in list(_databases.values()):
        with suppress(duckdb.Error):
            db.release()
