"""Making a data folder's index again from its recordings, even while a server adds to both."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from rightseat.agents.errors import InputError
from rightseat.agents.recorder import archive, recording


class Rebuilt(NamedTuple):
    attempts: int
    skipped: list[str]  # a message for each file that could not be read


def rebuild(folder: Path, advance: Callable[[Path], None] = lambda _: None) -> Rebuilt:
    """A missing or damaged index is replaced. `advance` is told of each file that has been read.

    What the index knows of a recording that cannot be read is kept, as it may be the last copy.
    """
    recordings = folder / "recordings"
    if not recordings.is_dir():
        raise InputError(f"{folder}: nothing has been recorded here. Check --data.")
    _discard_if_damaged(folder / "index.sqlite")
    with closing(archive.connect(folder)) as index:
        # Temporary tables hide those of the same name, and filling them locks nobody out.
        for table in ("attempts", "moments"):
            index.execute(f"CREATE TEMP TABLE {table} AS SELECT * FROM main.{table} WHERE false")
        skipped = []
        for path in sorted(recordings.glob("*.mcap")):
            try:
                _enter(index, path)
            except InputError as error:
                skipped.append(str(error))
            advance(path)
        index.commit()
        with index:
            index.execute("BEGIN IMMEDIATE")
            index.execute("CREATE TEMP TABLE present (id TEXT PRIMARY KEY)")
            present = ([path.stem] for path in recordings.glob("*.mcap"))
            index.executemany("INSERT INTO present VALUES (?)", present)
            for statement in _SWAP:
                index.execute(statement)
        return Rebuilt(index.execute("SELECT count(*) FROM main.attempts").fetchone()[0], skipped)


_SWAP = (
    "DELETE FROM temp.attempts WHERE id NOT IN present",
    "DELETE FROM main.attempts WHERE id NOT IN present OR id IN (SELECT id FROM temp.attempts)",
    "DELETE FROM main.moments WHERE attempt NOT IN (SELECT id FROM main.attempts)",
    "DELETE FROM main.lessons",
    "INSERT INTO main.attempts SELECT * FROM temp.attempts ORDER BY started, id",
    """
    INSERT INTO main.moments SELECT m.* FROM temp.moments AS m
    JOIN temp.attempts ON attempt = id ORDER BY started, id, m.rowid
    """,
)


def _enter(index: sqlite3.Connection, path: Path) -> None:
    moments = []
    for record in recording.read(path):
        match record:
            case recording.Attempt():
                header = record
            case recording.Memory():
                moments.append(record.moment)
            case recording.Outcome():
                result = record.result
    if header.id != path.stem:
        raise InputError(f"{path}: holds another attempt. Rename it {header.id}.mcap.")
    if not {"trainee", "task", "passed"} <= set(result):
        raise recording.damaged(path)
    archive.enter(index, header.id, header.started, result, moments)


def _discard_if_damaged(path: Path) -> None:
    try:
        with closing(sqlite3.connect(path, timeout=30)) as index:
            sound = index.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",)
    except sqlite3.OperationalError as error:  # locked or out of reach, which is not damage
        raise InputError(f"{path}: {error}. Check the folder, and try again.") from None
    except sqlite3.DatabaseError:
        sound = False
    for suffix in () if sound else ("-wal", "-shm", ""):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
