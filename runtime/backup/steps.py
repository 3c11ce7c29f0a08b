"""What a copy holds, and the steps that bring it up to date."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

JOURNAL = "journal.sqlite"
IDENTITY = "identity"  # of a folder, so that no other folder's copy is taken for its own
UNFINISHED = "unfinished"  # marks a copy that still lacks older files
ORIGIN = "backup-of"  # holds the identity of the folder that a backup was taken from
INDEX = "index.sqlite"
_LEFT_OUT = {JOURNAL, IDENTITY, UNFINISHED, ORIGIN, INDEX, "server.json", "lock"}
_SCRATCH = (".part", ".lock", "/lock", "-wal", "-shm", "-journal")


class Held(NamedTuple):
    tail: int  # the highest id in each of the journal's tables
    parts: int
    files: dict[str, int]  # the stamp of each


class Rows(NamedTuple):
    table: str
    rows: list[tuple[Any, ...]]


class Seal(NamedTuple):
    """Drop what the journal no longer holds, and commit the rows before this."""

    first: int | None  # the id at which the tail starts, unless it is empty
    joined: list[int] | None  # the id of each attempt's first part, if that has changed
    checkpoint: tuple[Any, ...] | None  # if it has changed


class Piece(NamedTuple):
    name: str
    offset: int
    data: bytes
    stamp: int | None  # with a file's last piece


class Removal(NamedTuple):
    name: str


Step = Rows | Seal | Piece | Removal


def stamps(folder: Path) -> dict[str, int]:
    """When each file that is worth copying last changed, in ns."""
    times = dict(_walk(folder, ""))
    return {
        name: max(changed, times.get(f"{name}-wal", 0))
        for name, changed in times.items()
        if name not in _LEFT_OUT and not name.endswith(_SCRATCH)
    }


def _walk(folder: Path, prefix: str) -> Iterator[tuple[str, int]]:
    for entry in os.scandir(folder):
        with suppress(FileNotFoundError):  # the server is at work
            if entry.is_dir():
                yield from _walk(Path(entry), f"{prefix}{entry.name}/")
            elif entry.is_file():
                yield prefix + entry.name, entry.stat().st_mtime_ns
