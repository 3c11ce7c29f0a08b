"""What an unfinished job has done so far, kept in the user's cache until the job is finished.

A result is found again only by the same code, function and item, down to a file's last byte.
"""

import hashlib
import os
import pickle
import secrets
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import platformdirs

from rightseat.agents.errors import InputError
from rightseat.agents.files import replacing
from rightseat.runtime.batch.chunks import Function

_SAVE_EVERY = 1.0  # s
_KEPT = 7 * 86400  # s
_SOURCES = {".py", ".lark", ".xml", ".xsd"}


@cache
def fingerprint() -> str:
    """Of the code that grades. A version number would miss an install from another commit."""
    digest, root = hashlib.sha256(), Path(__file__).parents[2]
    for package in ("agents", "bus", "runtime", "scenarios"):
        for path in sorted(p for p in (root / package).rglob("*.*") if p.suffix in _SOURCES):
            digest.update(path.read_bytes().replace(b"\r", b""))
    return digest.hexdigest()


class Sealed(NamedTuple):
    content: bytes  # a digest of the item that it was worked out from
    result: Any


def sealed(function: Function, item: object) -> Sealed:
    """Digests are taken by whoever does the work, so that the caller need not read every file."""
    return Sealed(_digest(item), function(item))


def _digest(item: object) -> bytes:
    if not isinstance(item, Path):
        return hashlib.sha256(pickle.dumps(item)).digest()
    with suppress(OSError):
        if item.is_file():
            with item.open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()
    return secrets.token_bytes()  # never met again


def _name(item: object) -> bytes:
    return bytes(item) if isinstance(item, Path) else _digest(item)


class Memo:
    """The cache only saves time, so a job goes on where it cannot be read or written."""

    def __init__(self, function: Function) -> None:
        self._jobs = platformdirs.user_cache_path("rightseat") / "batch"
        job = hashlib.sha256(fingerprint().encode() + pickle.dumps(function))
        self._folder = self._jobs / job.hexdigest()
        self._unsaved: dict[bytes, msgspec.Raw] = {}
        self._saved = time.monotonic()

    def __enter__(self) -> Self:
        for folder in self._jobs.glob("*"):
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _KEPT:
                    shutil.rmtree(folder)
        return self

    def __exit__(self, unfinished: object, *_: object) -> None:
        if unfinished:
            self._save()
        else:
            shutil.rmtree(self._folder, ignore_errors=True)

    def recall(self, items: Sequence[object]) -> dict[int, Any]:
        """The results that still hold, by their items' places."""
        kept: dict[bytes, Sealed] = {}
        for part in sorted(self._folder.glob("*.msgpack")):
            with suppress(OSError, ValueError):
                kept |= msgspec.msgpack.decode(part.read_bytes(), type=dict[bytes, Sealed])
        return {
            place: found.result
            for place, item in enumerate(items if kept else ())
            if (found := kept.get(_name(item))) and found.content == _digest(item)
        }

    def keep(self, item: object, outcome: Sealed) -> Any:
        self._unsaved[_name(item)] = msgspec.Raw(msgspec.msgpack.encode(outcome))
        if time.monotonic() - self._saved > _SAVE_EVERY:
            self._save()
        return outcome.result

    def _save(self) -> None:
        unsaved, self._unsaved, self._saved = self._unsaved, {}, time.monotonic()
        if unsaved:
            with suppress(OSError, InputError):
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                with replacing(self._folder / f"{time.time_ns()}-{os.getpid()}.msgpack") as file:
                    file.write(msgspec.msgpack.encode(unsaved))
