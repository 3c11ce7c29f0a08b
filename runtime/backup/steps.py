"""What a copy holds, and the steps that bring it up to date."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

JOURNAL = "journal.sqlite"
IDENTITY = "identity"  # of a folder, so that no other folder's copy is taken for its own
UNFINISHED = "unfinished"  # marks a copy that still lacks older files
ORIGIN = "backup-of"  # holds the identity of the folder that a backup was taken from
INDEX, RECORDINGS = "index.sqlite", "recordings/"
_LEFT_OUT = {JOURNAL, IDENTITY, UNFINISHED, ORIGIN, INDEX, "server.json", "lock"}
_SCRATCH = (".part", ".lock", "/lock", "-wal", "-shm", "-journal")


class Seen(NamedTuple):
    inode: int
    stamp: int  # ns, when it last changed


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


def stamps(folder: Path, known: Mapping[str, Seen] = {}) -> dict[str, Seen]:
    """Each file that is worth copying. What is `known` from before saves asking about most."""
    found = dict(_walk(folder, "", known))
    for name in [name for name in found if name.endswith("-wal")]:
        if (seen := found.get(name[:-4])) and found[name].stamp > seen.stamp:
            found[name[:-4]] = found[name]
    return {
        name: seen
        for name, seen in found.items()
        if name not in _LEFT_OUT and not name.endswith(_SCRATCH)
    }


def _walk(folder: Path, prefix: str, known: Mapping[str, Seen]) -> Iterator[tuple[str, Seen]]:
    for entry in os.scandir(folder):
        with suppress(FileNotFoundError):  # the server is at work
            if entry.is_dir():
                yield from _walk(Path(entry), f"{prefix}{entry.name}/", known)
            elif entry.is_file():
                seen = known.get(name := prefix + entry.name)
                # A recording can be replaced, but is never written in place.
                if not (seen and prefix == RECORDINGS and seen.inode == entry.inode()):
                    seen = Seen(entry.inode(), entry.stat().st_mtime_ns)
                yield name, seen
