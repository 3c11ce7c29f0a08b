"""Paths and data frames, as files for the one reader that the commands use."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

import polars as pl

from rightseat.agents.errors import InputError
from rightseat.agents.task.model import Task


@runtime_checkable
class Pandas(Protocol):
    @property
    def index(self) -> Any: ...

    def to_csv(self, *args: Any, **kwargs: Any) -> Any: ...


StrPath: TypeAlias = str | os.PathLike[str]
Frame: TypeAlias = pl.DataFrame | pl.LazyFrame | Pandas
Inputs: TypeAlias = StrPath | Frame | Iterable[StrPath | Frame] | Mapping[str, Frame]
_NAME = re.compile(r"(?!\.\.?$)[^/\\\x00]+")


@contextmanager
def as_files(given: Inputs, task: Task | None) -> Iterator[list[Path]]:
    """A frame's key stands for its file's name. Without a task, frames are of no use."""
    named: list[tuple[str, object]]
    if isinstance(given, Mapping):
        named = [(str(name), frame) for name, frame in given.items()]
    elif isinstance(given, str | pl.DataFrame | Pandas) or not isinstance(given, Iterable):
        named = [("1", given)]
    else:
        named = [(str(number), one) for number, one in enumerate(given, 1)]
    if not named:
        raise InputError("there is nothing to read. Give at least one path or data frame.")
    with tempfile.TemporaryDirectory(prefix="rightseat-") as folder:
        paths, labels = [], {}
        for name, one in named:
            if isinstance(one, str | os.PathLike) and not isinstance(given, Mapping):
                paths.append(Path(one).expanduser())
            elif task and isinstance(one, pl.DataFrame | pl.LazyFrame | Pandas):
                paths.append(_write(one, name, Path(folder), task))
                labels[str(paths[-1])] = f"data frame {name!r}"
            else:
                wanted = "paths, data frames, or data frames by name" if task else "recordings"
                raise InputError(f"input {name} is a {type(one).__name__}. Give {wanted}.")
        try:
            yield paths
        except InputError as error:
            message = str(error)
            for path in sorted(labels, key=len, reverse=True):
                message = message.replace(path, labels[path])
            raise InputError(message) from None


def _write(frame: Frame, name: str, folder: Path, task: Task) -> Path:
    mend = 'Choose another name, or keep it in a column that <trainee from="…"/> names.'
    if not _NAME.fullmatch(name):
        raise InputError(f"data frame {name!r}: the name could not be a file's. {mend}")
    path = folder / (name if task.trainee_file_name else f"{name}.frame")
    try:
        with path.open("xb") as file:
            if isinstance(frame, Pandas):
                frame.to_csv(file, index=any(frame.index.names))
            else:
                frame.lazy().collect().write_parquet(file, compression="uncompressed")
    except OSError as error:
        raise InputError(f"data frame {name!r}: {error.strerror}. {mend}") from None
    except pl.exceptions.PolarsError as error:
        raise InputError(f"data frame {name!r}: {error}. Keep to numbers and text.") from None
    return path
