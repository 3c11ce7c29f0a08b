"""Opening one of a data folder's SQLite files, and bringing its format up to date."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rightseat.agents.errors import InputError


def connect(path: Path | None, *versions: str, page: int = 4096) -> sqlite3.Connection:
    """Each of `versions` is the statements that make that format from the one before it.

    A commit is on disk when it returns. Without a path the database is temporary.
    """
    with _explained(path):
        database = sqlite3.connect(path or "", timeout=30)
        found = _known_version(database, path, len(versions))
        if path:
            database.execute(f"PRAGMA page_size = {page}")  # of a new file
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
        if found < len(versions):
            with database:
                database.execute("BEGIN IMMEDIATE")  # another process may have been quicker
                for statement in ";".join(versions[_version(database) :]).split(";"):
                    database.execute(statement)
                database.execute(f"PRAGMA user_version = {len(versions)}")
    return database


def read(path: Path, *versions: str) -> sqlite3.Connection | None:
    """Open a file in whichever format it has, and change nothing. None if it holds nothing yet."""
    if not path.exists():
        return None
    # Even a reader makes a log beside the file, unless it is told that nobody can be writing.
    still = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    with _explained(path):
        address = f"{path.resolve().as_uri()}?{'immutable=1' if still else 'mode=rw'}"
        database = sqlite3.connect(address, timeout=30, uri=True)
        database.execute("PRAGMA query_only = ON")
        return database if _known_version(database, path, len(versions)) else None


def scrub(database: sqlite3.Connection) -> None:
    """Leave nothing of deleted rows in the file's spare room or in its write-ahead log."""
    database.execute("VACUUM")
    busy, *_ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if busy:
        path = database.execute("PRAGMA database_list").fetchone()[2]
        raise InputError(f"{path}: another program is reading it. Close that, and erase again.")


@contextmanager
def _explained(path: Path | None) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: {error}. Restore the file, or choose another --data.") from None


def _known_version(database: sqlite3.Connection, path: Path | None, latest: int) -> int:
    if (found := _version(database)) > latest:
        raise InputError(f"{path}: written by a newer Rightseat. Upgrade to open it.")
    return found


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
