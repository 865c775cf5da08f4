"""One SQLite file of runs and of the entries that they use. Entries are only ever added."""

import errno
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

from .._base.errors import InputError
from .._base.values import checksum
from .entry import Entry
from .record import Run

APPLICATION_ID = 0x53444C42
FORMAT_VERSION = 1
LOCK_SECONDS = 600
# SQLite is deaf to Ctrl-C while it waits for a lock, so it waits this long at a time.
ATTEMPT_SECONDS = 0.2
SILENT_SECONDS = 1.0
PROBE_SECONDS = 10

# What SQLite makes of a lock that the disk refuses with ENOSYS, EOPNOTSUPP or EPERM. ENOLCK it takes for a busy store.
_LOCK_FAILURES = (
    sqlite3.SQLITE_IOERR_LOCK,
    sqlite3.SQLITE_IOERR_RDLOCK,
    sqlite3.SQLITE_IOERR_UNLOCK,
    sqlite3.SQLITE_IOERR_CHECKRESERVEDLOCK,
    sqlite3.SQLITE_PERM,
)
# Locks a file's first byte, which SQLite never does, and exits with the errno.
_LOCK_PROBE = """
import fcntl, sys
try:
    fcntl.lockf(open(sys.argv[1], "rb"), fcntl.LOCK_SH | fcntl.LOCK_NB, 1)
except OSError as error:
    sys.exit(error.errno)
"""

_SCHEMA = (
    "CREATE TABLE runs (id TEXT PRIMARY KEY, started TEXT NOT NULL, record TEXT NOT NULL, checksum TEXT NOT NULL)",
    "CREATE TABLE entries (id TEXT PRIMARY KEY, key TEXT NOT NULL, header TEXT NOT NULL, data BLOB NOT NULL)",
    "CREATE INDEX entries_by_key ON entries (key)",
    "CREATE TABLE uses (run TEXT NOT NULL, slot TEXT NOT NULL, entry TEXT NOT NULL, UNIQUE (run, slot, entry))",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class Shelf(NamedTuple):
    """Where a job's entry is kept: under a key for any run to find, and in a slot for this run's reports."""

    key: str
    slot: str


class StoredEntry(NamedTuple):
    # The checksum of its key and content.
    id: str
    entry: Entry


class Store:
    """`path` None keeps everything in memory."""

    def __init__(self, path: str | Path | None, *, create: bool) -> None:
        self.path = None if path is None else Path(path)
        if self.path and not create and not self.path.is_file():
            raise InputError(f"There is no store {self.path}. Run a study first, or name another with --store.")
        # SQLite would take a file shorter than its header for an empty database, and overwrite it.
        if self.path and self.path.is_file() and 0 < self.path.stat().st_size < 100:
            raise self._foreign()
        with self._guard():
            self._db = sqlite3.connect(self.path or ":memory:", timeout=ATTEMPT_SECONDS, isolation_level=None)
        try:
            self._open(create)
        except BaseException:
            self._db.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._db.close()

    def _open(self, create: bool) -> None:
        with self._guard():
            self._execute("PRAGMA trusted_schema = OFF")
            if create and self._is_blank():
                with self._transaction():
                    # Another run may have been quicker.
                    if self._is_blank():
                        for statement in _SCHEMA:
                            self._execute(statement)
            if self._pragma("application_id") != APPLICATION_ID:
                raise self._foreign()
            version = self._pragma("user_version")
            if version != FORMAT_VERSION:
                raise InputError(
                    f"The store {self.path} has format {version}, and this saddlebench reads format "
                    f"{FORMAT_VERSION}. Upgrade saddlebench for a newer format. The file is unchanged."
                )
            if self._pragma("quick_check(1)") != "ok":
                raise self._damaged("its pages are inconsistent")
            self._execute("SELECT 1 FROM runs, entries, uses LIMIT 0")

    def _pragma(self, name: str) -> object:
        return self._execute(f"PRAGMA {name}").fetchone()[0]

    def _is_blank(self) -> bool:
        return self._pragma("application_id") == 0 and self._pragma("schema_version") == 0

    def save_run(self, run: Run) -> None:
        with self._transaction():
            self._put_run(run)

    def _put_run(self, run: Run) -> None:
        record = run.model_dump_json()
        self._execute("REPLACE INTO runs VALUES (?, ?, ?, ?)", (run.id, run.started, record, checksum(record)))

    def runs(self) -> list[Run]:
        """Oldest first."""
        with self._guard():
            rows = self._execute("SELECT record, checksum FROM runs ORDER BY started, id").fetchall()
            if any(checksum(record) != expected for record, expected in rows):
                raise self._damaged("a run fails its checksum")
            return [Run.model_validate_json(record) for record, _ in rows]

    def add(self, run: str, entries: Iterable[tuple[Shelf, Entry]]) -> None:
        """Keep entries as part of that run. They share one commit, which costs more than writing a small one."""
        with self._transaction():
            for (key, slot), entry in entries:
                header, data = entry.encode()
                name = checksum(key, header, data)
                self._execute("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?)", (name, key, header, data))
                self._execute("INSERT OR IGNORE INTO uses VALUES (?, ?, ?)", (run, slot, name))

    def link(self, run: str, uses: Iterable[tuple[str, str]]) -> None:
        """Make stored entries part of a run, given as (slot, entry id)."""
        with self._transaction():
            self._db.executemany("INSERT OR IGNORE INTO uses VALUES (?, ?, ?)", ((run, *use) for use in uses))

    def find(self, key: str) -> Iterator[StoredEntry]:
        """The entries under a key, newest first."""
        with self._guard():
            names = self._execute("SELECT id FROM entries WHERE key = ? ORDER BY rowid DESC", (key,)).fetchall()
        return (StoredEntry(name, self._entry(name)) for (name,) in names)

    def used(self, run: str, slot: str) -> Iterator[Entry]:
        """A run's entries in one slot, in the order in which it took them."""
        with self._guard():
            query = "SELECT entry FROM uses WHERE run = ? AND slot = ? ORDER BY rowid"
            names = self._execute(query, (run, slot)).fetchall()
        return (self._entry(name) for (name,) in names)

    def _entry(self, name: str) -> Entry:
        with self._guard():
            row = self._execute("SELECT key, header, data FROM entries WHERE id = ?", (name,)).fetchone()
            if row is None or checksum(*row) != name:
                raise self._damaged("a result fails its checksum")
            return Entry.decode(*row[1:])

    def absorb(self, others: list["Store"]) -> tuple[int, int]:
        """Add all that the others hold, or nothing. Returns the numbers of new runs and of new entries."""
        known = {run.id: run for run in self.runs()}
        runs_before, entries = len(known), 0
        with self._transaction():
            for other in others:
                for run in other.runs():
                    if run.id not in known or _progress(run) > _progress(known[run.id]):
                        known[run.id] = run
                        self._put_run(run)
                for name, *content in other._rows("SELECT id, key, header, data FROM entries ORDER BY rowid"):
                    if checksum(*content) != name:
                        raise other._damaged("a result fails its checksum")
                    added = self._execute("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?)", (name, *content))
                    entries += added.rowcount
                uses = other._rows("SELECT run, slot, entry FROM uses ORDER BY rowid")
                self._db.executemany("INSERT OR IGNORE INTO uses VALUES (?, ?, ?)", uses)
        return len(known) - runs_before, entries

    def _rows(self, query: str) -> Iterator[tuple[str, ...]]:
        with self._guard():
            yield from self._execute(query)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._guard(), self._db:
            self._execute("BEGIN IMMEDIATE")
            yield
            self._execute("COMMIT")

    def _execute(self, statement: str, values: tuple[Any, ...] = ()) -> sqlite3.Cursor:
        started, told = time.monotonic(), False
        while True:
            try:
                return self._db.execute(statement, values)
            except sqlite3.OperationalError as error:
                waited = time.monotonic() - started
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or waited > LOCK_SECONDS:
                    raise
            if waited > SILENT_SECONDS and not told:
                if self.path and _has_no_locks(self.path):
                    raise self._lockless()
                told = True
                print(f"Waiting for another program to unlock the store {self.path}. Ctrl-C stops.", file=sys.stderr)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        """Say what a failure of SQLite means for the user."""
        try:
            yield
        except sqlite3.Error as error:
            extended_code = getattr(error, "sqlite_errorcode", 0)
            if extended_code in _LOCK_FAILURES:
                raise self._lockless() from None
            code = extended_code & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from None
            causes = {
                sqlite3.SQLITE_FULL: "the disk is full. Free some space",
                sqlite3.SQLITE_IOERR: "a write failed; the disk may be full. Free some space",
                sqlite3.SQLITE_CANTOPEN: "it cannot be opened. See that its folder exists, is writable and has space",
                sqlite3.SQLITE_READONLY: "it is read-only. Make it writable",
                sqlite3.SQLITE_BUSY: "another program keeps it locked. Close that",
            }
            if code not in causes:
                raise self._damaged(str(error)) from None
            raise InputError(
                f"Cannot use the store {self.path}: {causes[code]}, and repeat the command. What it holds is intact."
            ) from None
        except (ValueError, KeyError, TypeError):
            raise self._damaged("a record cannot be read") from None

    def _lockless(self) -> InputError:
        return InputError(
            f"Cannot use the store {self.path}: its disk lacks working file locks, as some network disks do. "
            "Name a file on a local disk with --store, and copy the store there if it holds results."
        )

    def _foreign(self) -> InputError:
        return InputError(f"{self.path} is not a saddlebench store, and is unchanged. Name another with --store.")

    def _damaged(self, cause: str) -> InputError:
        return InputError(f"The store {self.path} is damaged ({cause}). Restore a copy, or name another with --store.")


def _has_no_locks(path: Path) -> bool:
    """Another process tries one, since closing the file in this one would release SQLite's own locks."""
    command = [sys.executable, "-I", "-S", "-c", _LOCK_PROBE, str(path)]
    try:
        return subprocess.run(command, capture_output=True, timeout=PROBE_SECONDS).returncode == errno.ENOLCK
    except (OSError, subprocess.TimeoutExpired):
        return False


def _progress(run: Run) -> tuple[bool, int]:
    """Two copies of a store may hold one run at different stages."""
    return run.finished, sum(cell.key is not None for cell in run.cells)
