"""Opening one of the Recorder's SQLite files, with its format checked."""

import sqlite3
from pathlib import Path

from rightseat.agents.errors import InputError


def connect(path: Path | None, schema: str, version: int) -> sqlite3.Connection:
    """A commit is on disk when it returns. Without a path the database is temporary."""
    try:
        database = sqlite3.connect(path or "", timeout=30)
        [found] = database.execute("PRAGMA user_version").fetchone()
        if found > version:
            raise InputError(f"{path}: written by a newer Rightseat. Upgrade to open it.")
        if path:
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
        if not found:
            database.executescript(
                f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {version}; COMMIT;"
            )
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: {error}. Restore the file, or choose another --data.") from None
    return database
