"""Opening one of a data folder's SQLite files, and bringing its format up to date."""

import sqlite3
from pathlib import Path

from rightseat.agents.errors import InputError


def connect(path: Path | None, *versions: str, page: int = 4096) -> sqlite3.Connection:
    """Each of `versions` is the statements that make that format from the one before it.

    A commit is on disk when it returns. Without a path the database is temporary.
    """
    try:
        database = sqlite3.connect(path or "", timeout=30)
        if (found := _version(database)) > len(versions):
            raise InputError(f"{path}: written by a newer Rightseat. Upgrade to open it.")
        if path:
            database.execute(f"PRAGMA page_size = {page}")  # of a new file
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
        if found < len(versions):
            with database:
                database.execute("BEGIN IMMEDIATE")  # another process may have been quicker
                for statement in ";".join(versions[_version(database) :]).split(";"):
                    database.execute(statement)
                database.execute(f"PRAGMA user_version = {len(versions)}")
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: {error}. Restore the file, or choose another --data.") from None
    return database


def scrub(database: sqlite3.Connection) -> None:
    """Leave nothing of deleted rows in the file's spare room or in its write-ahead log."""
    database.execute("VACUUM")
    busy, *_ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if busy:
        path = database.execute("PRAGMA database_list").fetchone()[2]
        raise InputError(f"{path}: another program is reading it. Close that, and erase again.")


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
