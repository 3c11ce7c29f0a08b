"""Writing a file so that it appears whole or not at all, and having a folder to oneself."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rightseat.agents.errors import InputError


@contextmanager
def replacing(path: Path, *, secret: bool = False) -> Iterator[BinaryIO]:
    """Until the block ends without an error, whatever was at `path` stays as it was."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        draft = target.with_name(f".{target.name}.part")
        try:
            draft.touch(mode=0o600 if secret else 0o666)
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            settle(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be written. {error.strerror}.") from None


def settle(draft: Path, target: Path) -> None:
    """Rename a file so that the new name outlasts a power cut, where the system can promise it."""
    draft.replace(target)
    with suppress(OSError):
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def locked(folder: Path) -> AbstractContextManager[object]:
    """Make the folder if need be, and keep other processes from locking it."""
    import filelock

    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return filelock.FileLock(folder / "lock").acquire(blocking=False)
    except filelock.Timeout:
        message = "another Rightseat is using this folder. Stop it, or choose another."
        raise InputError(f"{folder}: {message}") from None
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Choose another folder.") from None
