"""Read SPMF's sequence format: a sequence a line, -1 after each itemset, -2 at the end."""

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes
from numpy.typing import NDArray

from rightseat.agents.errors import InputError
from rightseat.agents.tutor.mining.database import Database

MAX_MB = 256  # of text, in all files together
END_ITEMSET, END_SEQUENCE = -1, -2
GZIP_MAGIC = b"\x1f\x8b"

_FORM = "An SPMF file has one sequence a line, as in '1 4 -1 3 -1 -2'."
_TOKEN = r"(?:[0-9]{1,18}+|-[12])"
_SEQUENCE = re.compile(rf"(?:{_TOKEN} )*+-2")
_COMMENT = re.compile(r"[#%@].*")


def read_spmf(paths: Iterable[Path]) -> Database[int]:
    """One database of all the sequences in these files, each plain or gzipped."""
    tokens = np.concatenate(list(_each_file(paths)))
    is_item = tokens >= 0
    # -2 also ends an itemset whose own -1 was left out.
    ends_itemset = tokens == END_ITEMSET
    ends_itemset[1:] |= (tokens[1:] == END_SEQUENCE) & is_item[:-1]
    first_entry = np.cumsum(is_item, dtype=np.int32)[ends_itemset]
    first_time = np.cumsum(ends_itemset, dtype=np.int32)[tokens == END_SEQUENCE]
    entries = tokens[is_item]
    del tokens, is_item, ends_itemset  # makes room for the index
    items = np.unique(entries)
    return Database(
        items.tolist(),
        np.searchsorted(items, entries),
        np.insert(first_entry, 0, 0),
        np.insert(first_time, 0, 0),
    )


def _each_file(paths: Iterable[Path]) -> Iterator[NDArray[np.int64]]:
    room = MAX_MB * 2**20
    for path in paths:
        data = _read(path, room)
        room -= len(data)
        yield _tokens(path, data)


def _read(path: Path, room: int) -> bytes:
    try:
        with path.open("rb") as file:
            zipped = file.peek(2).startswith(GZIP_MAGIC)
            data = gzip.GzipFile(fileobj=file).read(room + 1) if zipped else file.read(room + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: the gzip data is damaged ({error}). Copy it again.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of an SPMF file.") from None
    if len(data) > room:
        raise InputError(f"{path}: the input passes the limit of {MAX_MB} MB. Mine a sample of it.")
    return data


def _tokens(path: Path, data: bytes) -> NDArray[np.int64]:
    text = from_bytes(data).best()
    if text is None:
        raise InputError(f"{path}: this is neither text nor gzipped text. {_FORM}")
    lines = []
    for number, raw in enumerate(str(text).splitlines(), 1):
        if line := " ".join(_COMMENT.sub("", raw).split()):
            if not _SEQUENCE.fullmatch(line):
                raise InputError(f"{path}, line {number}: {_fault(line)}")
            lines.append(line)
    if not lines:
        raise InputError(f"{path}: there is no sequence in it. {_FORM}")
    return np.fromstring(" ".join(lines), np.int64, sep=" ")


def _fault(line: str) -> str:
    word = next((word for word in line.split() if not re.fullmatch(_TOKEN, word)), None)
    if word is None:
        return f"the sequence does not end with -2. {_FORM}"
    if re.fullmatch(r"<[0-9]+>", word):
        return f"{word} is a time stamp. Remove them: a window counts itemsets."
    return f"{word[:40]!r} is not -1, -2 or an item (a whole number of up to 18 digits). {_FORM}"
