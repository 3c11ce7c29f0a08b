"""The wanted cells of a table's rows, read a few megabytes at a time."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from rightseat.agents.errors import InputError
from rightseat.agents.sim.table import header
from rightseat.agents.sim.table.numbers import CellError, Numbers, may_be_grouped
from rightseat.agents.sim.table.text import Text

LINE_BYTES = 1_000_000
CHUNK_BYTES = 1 << 23
_CACHED_BYTES = 1 << 17
_FEWEST_LINES = 10
_EXCESS = "\0"  # the name of one more column than the header has
_FILLER = b',;\t|" \n\x1a'  # what a blank row can hold


class Rows(NamedTuple):
    words: pl.DataFrame  # the columns that are not only numbers, as text
    numbers: pl.DataFrame
    lines: Sequence[int]
    size: int  # bytes


class RowReader:
    def __init__(self, path: Path, text: Text, notes: dict[str, int | str]) -> None:
        self._path, self._text, self._notes = path, text, notes
        self._ended = False  # whether the latest chunk is the last
        lines = b"".join(self._top())
        self.head = [f"{line}\n" for line in self._clean(lines).decode().split("\n")]
        self._cut = bool(lines) and not lines.endswith((b"\n", b"\r"))
        if not self._cut:
            self.head.pop()

    def read(self, top: header.Header, numeric: Sequence[str], words: bool) -> Iterator[Rows]:
        """With `words`, some of the numeric columns are wanted as text as well."""
        self._header, self._numeric, self._also_words = top, numeric, words
        self.numbers = Numbers(top.separator)
        line = top.lines + self._text.first_line
        for number, text in enumerate(self._chunks("".join(self.head[top.lines :]).encode())):
            breaks, blank = _line_breaks(text)
            yield self._rows(text, line, blank, first=number == 0)
            line += breaks

    def placed(self, error: CellError, lines: Sequence[int]) -> InputError:
        place = "" if error.column == _EXCESS else f"column {error.column!r}: "
        return InputError(f"{self._path}:{lines[error.row]}: {place}{error}")

    def _line(self) -> bytes:
        if len(line := self._text.file.readline(LINE_BYTES)) == LINE_BYTES:
            raise InputError(f"{self._path}: a line may have {LINE_BYTES:,} bytes at most.")
        return line

    def _top(self) -> Iterator[bytes]:
        """The lines that the header is looked for in, and some rows under it."""
        for count in range(header.LINES + 100):
            if count >= _FEWEST_LINES and self._text.file.tell() > LINE_BYTES:
                return
            yield self._line()

    def _chunk(self) -> bytes:
        """Its end is found first, since adding the rest of a line would copy it all."""
        file = self._text.file
        start = file.tell()
        file.seek(CHUNK_BYTES, os.SEEK_CUR)
        size = CHUNK_BYTES + len(self._line())
        file.seek(start)
        return file.read(size)

    def _clean(self, text: bytes) -> bytes:
        if not text.isascii():
            text = text.decode(self._text.encoding, "replace").encode()
        return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text

    def _chunks(self, text: bytes) -> Iterator[bytes]:
        """Whole rows, without the blank ones that spreadsheets leave at the end."""
        file = self._text.file
        while True:
            if b'"' in text and text.count(b'"') % 2:  # a quoted cell may span lines
                for _ in range(1000):
                    text += (line := self._clean(self._line()))
                    if not line or line.count(b'"') % 2:
                        break
            following = self._clean(self._chunk())
            if not following[:4096].strip(_FILLER) and not following.strip(_FILLER):
                if file.read(1):
                    raise InputError(f"{self._path}: megabytes of blank rows. Remove them.")
                self._ended = True
                if last := self._end(text):
                    yield last
                return
            yield text
            text, self._cut = following, not following.endswith(b"\n")

    def _end(self, text: bytes) -> bytes:
        if not (filled := len(text.rstrip(_FILLER))):
            return b""
        end = text.find(b"\n", filled)
        *before, last = (text := text if end < 0 else text[:end]).rsplit(b"\n", 2)
        mark = self._header.separator.encode()
        cut = self._cut and mark != b" " and b'"' not in last and not self._header.width < 2
        if (
            cut
            and before
            and last.count(mark) < min(before[-1].count(mark), self._header.width - 1)
        ):
            self._notes["truncated"] = "the last row is cut short, and was skipped"
            return text[: -len(last) - 1]
        return text

    def _rows(self, text: bytes, first_line: int, blank_lines: bool, first: bool) -> Rows:
        size = len(text)
        lines: Sequence[int] = range(first_line, first_line + size + 1)
        if self._header.separator == " ":
            text = re.sub(rb"(?m)^ +| +$| (?= )", b"", text)
        if self._header.width > 1 and (blank_lines or (first and b" \n" in text)):
            rows = [row if row.strip(b" ") else b"" for row in text.split(b"\n")]
            lines = [number for number, row in enumerate(rows, first_line) if row]
            text = b"\n".join(filter(None, rows))
        try:
            return Rows(*self._parse(text, first), lines, size)
        except CellError as error:
            raise self.placed(error, lines) from None
        except pl.exceptions.PolarsError:
            raise InputError(
                f"{self._path}:{first_line}: from here on the rows cannot be told apart. "
                "Look for a quotation mark that is not closed."
            ) from None

    def _parse(self, text: bytes, first: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
        separator, columns = self._header.separator, self._header.columns
        names = [f"{n}" for n in range(self._header.width + 1)]
        data = separator.join(names).encode() + b"\n" + text
        picks = {want: names[column.position] for want, column in columns.items()}
        picks[_EXCESS] = names[-1]
        comma = self.numbers.mark == ","

        def read(floats: Sequence[str]) -> pl.DataFrame:
            schema = dict.fromkeys(names, pl.String) | {picks[n]: pl.Float64 for n in floats}
            scan = pl.scan_csv(
                data,
                separator=separator,
                schema=schema,
                decimal_comma=comma and bool(floats),
                truncate_ragged_lines=True,
            )
            return scan.select(pl.col(n).alias(want) for want, n in picks.items()).collect()

        # The first rows settle the decimal mark. After them, or if no others follow, plain numbers
        # can be read directly.
        words = numbers = None
        if (not first or self._ended) and not self._also_words and not (comma and b"." in text):
            with suppress(pl.exceptions.PolarsError):
                words = numbers = read(self._numeric)
        if first and numbers is not None and any(may_be_grouped(numbers[n]) for n in self._numeric):
            numbers = None
        if words is None or numbers is None:
            words = read([])
            numbers = self.numbers.read(pl.DataFrame([words[name] for name in self._numeric]))
        excess = words[_EXCESS]
        if excess.count() and (excess := excess.str.strip_chars().str.len_bytes() > 0).any():
            mend = "Quote cells that hold the separator, or name every column."
            raise CellError(_EXCESS, excess.arg_true()[0], f"more cells than the header. {mend}")
        return words, numbers


def _line_breaks(text: bytes) -> tuple[int, bool]:
    """How many there are, and whether any line is empty. Parts that fit the cache are quicker."""
    cells, count, blank = np.frombuffer(text, np.uint8), 0, text.startswith(b"\n")
    for first in range(0, len(text), _CACHED_BYTES):
        breaks = cells[first : first + _CACHED_BYTES + 1] == ord("\n")
        count += int(np.count_nonzero(breaks[:_CACHED_BYTES]))
        blank = blank or bool((breaks[1:] & breaks[:-1]).any())
    return count, blank
