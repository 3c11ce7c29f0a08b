"""A table's rows as blocks of ticks, read a few megabytes at a time."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO

import charset_normalizer
import numpy as np
import polars as pl

from rightseat.agents.errors import InputError, suggest
from rightseat.agents.sim import values
from rightseat.agents.sim.clock import TickClock
from rightseat.agents.sim.playback import Block
from rightseat.agents.sim.table import header
from rightseat.agents.sim.table.numbers import CellError, Numbers
from rightseat.agents.task import units
from rightseat.agents.task.logic.arena import Floats
from rightseat.agents.task.model import Task, Variable

FILE_BYTES = 100 * 10**9
LINE_CHARACTERS = 1_000_000
_HEAD_BYTES, _CHUNK_CHARACTERS = 1 << 18, 1 << 22
_EXCESS = "\0"  # the name of one more column than the header has
_FILLER = ',;\t|" \n\x1a'  # what a blank row can hold


class Table:
    """One attempt. `trainee` is known once the first block has been read."""

    def __init__(self, path: Path, task: Task) -> None:
        if task.clock is None:
            raise InputError(
                f"{path}: the task does not say when a row happens. "
                'Add <time from="column" unit="s"/> or <time rate="Hz"/> to it.'
            )
        self._path, self._task, self._time = path, task, task.clock.column
        self._clock = TickClock(task.clock.nanoseconds)
        self._driver: str | None = None
        numbers = [v.column for v in task.inputs if v.kind == "number" and v.column]
        self._numeric = list(dict.fromkeys([*filter(None, [self._time]), *numbers]))
        words = [v.column for v in task.inputs if v.column] + [task.trainee_column]
        self._wanted = list(dict.fromkeys([*self._numeric, *filter(None, words)]))

    @property
    def trainee(self) -> str:
        if self._task.trainee_file_name is None:
            return self._driver or self._path.stem
        pattern = re.escape(self._task.trainee_file_name).replace(r"\*", ".*")
        if match := re.fullmatch(pattern.replace(r"\{trainee\}", "(.+?)"), self._path.name):
            return match[1]
        raise InputError(f"{self._path}: rename it to match {self._task.trainee_file_name!r}.")

    def blocks(self, progress: Callable[[int], None] = lambda _: None) -> Iterator[Block]:
        """`progress` is told how many more bytes have been read."""
        try:
            with self._open() as file:
                head = [*filter(None, (self._line(file) for _ in range(header.LINES + 100)))]
                name = str(self._path)
                self._header = header.find(name, head, self._wanted, self._numeric, self._time)
                self._numbers = Numbers(self._header.separator)
                self._conversions = self._convert_units()
                line = self._header.lines + 1
                for text in self._chunks(file, "".join(head[self._header.lines :])):
                    data = text.encode()
                    breaks = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
                    blank = data.startswith(b"\n") or bool((np.diff(breaks) == 1).any())
                    yield self._block(data, line, blank)
                    line += len(breaks)
                    progress(len(data))
        except OSError as error:
            raise InputError(f"{self._path}: {error.strerror}. Check the path.") from None
        if not self._clock.ticks:
            raise InputError(f"{self._path}: the table has a header but no rows.")

    def _open(self) -> TextIO:
        if self._path.stat().st_size > FILE_BYTES:
            raise InputError(f"{self._path}: a table may be at most {FILE_BYTES:,} bytes.")
        with self._path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        head = head if len(head) < _HEAD_BYTES else head[: head.rfind(b"\n")]
        encodings = ["utf_8", "utf_16", "cp1252"]
        text = charset_normalizer.from_bytes(head, cp_isolation=encodings, threshold=1).best()
        if text is None or "\0" in str(text):
            raise InputError(f"{self._path}: this is not a text table. Save it as CSV, in UTF-8.")
        return self._path.open(encoding=text.encoding.replace("_8", "_8_sig"), errors="replace")

    def _line(self, file: TextIO) -> str:
        if len(line := file.readline(LINE_CHARACTERS)) == LINE_CHARACTERS:
            raise InputError(
                f"{self._path}: a line may have {LINE_CHARACTERS:,} characters at most."
            )
        return line

    def _chunks(self, file: TextIO, text: str) -> Iterator[str]:
        """Whole rows, without the blank ones that spreadsheets leave at the end."""
        self._first_chunk = True
        while True:
            for _ in range(1000):  # a quoted cell may span lines
                if not ('"' in text and text.count('"') % 2 and (line := self._line(file))):
                    break
                text += line
            if not (following := file.read(_CHUNK_CHARACTERS) + self._line(file)).strip(_FILLER):
                if not file.read(1):
                    end = text.find("\n", len(text.rstrip(_FILLER)))
                    if text.strip(_FILLER):
                        yield text if end < 0 else text[:end]
                    return
                raise InputError(f"{self._path}: megabytes of blank rows. Remove them.")
            yield text
            text, self._first_chunk = following, False

    def _convert_units(self) -> dict[str, units.Conversion]:
        """Where the file names a unit, it is believed."""
        conversions = {}
        declared = {v.name: (v.column, v.unit) for v in self._task.inputs if v.unit}
        for name, (column, unit) in (declared | {"": (self._time, "ns")}).items():
            given = self._header.columns[column].unit if column else None
            if given and unit and units.is_unit(given):
                try:
                    conversions[name] = units.convert(units.parse(given), units.parse(unit))
                except units.UnitError as error:
                    raise InputError(
                        f"{self._path}: column {column!r} is in {given}, and {error}. "
                        "Check the task's unit, or which column it reads."
                    ) from None
        if "" in conversions:
            self._clock = TickClock(conversions[""].factor)
        return conversions

    def _block(self, text: bytes, first_line: int, blank_lines: bool) -> Block:
        lines: Sequence[int] = range(first_line, first_line + len(text) + 1)
        if self._header.separator == " ":
            text = re.sub(rb"(?m)^ +| +$| (?= )", b"", text)
        if self._header.width > 1 and blank_lines:
            rows = text.split(b"\n")
            lines = [number for number, row in enumerate(rows, first_line) if row]
            text = b"\n".join(filter(None, rows))
        try:
            words, numbers = self._parse(text)
            columns = {v.name: self._column(v, words, numbers) for v in self._task.inputs}
            ticks = pl.DataFrame(columns).to_numpy(order="c").reshape(len(words), len(columns))
            if column := self._task.trainee_column:
                self._note_trainee(words[column])
            if self._time is None:
                return Block(self._clock.count(len(ticks)), ticks)
            return self._timed(numbers[self._time], ticks)
        except CellError as error:
            place = "" if error.column == _EXCESS else f"column {error.column!r}: "
            raise InputError(f"{self._path}:{lines[error.row]}: {place}{error}") from None
        except pl.exceptions.PolarsError:
            raise InputError(
                f"{self._path}:{first_line}: from here on the rows cannot be told apart. "
                "Look for a quotation mark that is not closed."
            ) from None

    def _parse(self, text: bytes) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The wanted columns as text, and the numeric ones as numbers."""
        separator, columns = self._header.separator, self._header.columns
        names = [f"{n}" for n in range(self._header.width + 1)]
        data = separator.join(names).encode() + b"\n" + text
        picks = {want: names[column.position] for want, column in columns.items()}
        picks[_EXCESS] = names[-1]
        comma = self._numbers.mark == ","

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

        # The first rows settle the decimal mark. After them, plain numbers can be read directly.
        words = numbers = None
        only_numbers = len(self._wanted) - len(self._numeric) == len(self._word_columns)
        if not self._first_chunk and only_numbers and not (comma and b"." in text):
            with suppress(pl.exceptions.PolarsError):
                words = numbers = read(self._numeric)
        if words is None or numbers is None:
            words = read([])
            numbers = self._numbers.read(words.select(map(pl.nth, range(len(self._numeric)))))
        if (excess := words[_EXCESS].str.strip_chars().str.len_bytes() > 0).any():
            mend = "Quote cells that hold the separator, or name every column."
            raise CellError(_EXCESS, excess.arg_true()[0], f"more cells than the header. {mend}")
        return words, numbers

    @property
    def _word_columns(self) -> set[str | None]:
        words = {v.column for v in self._task.inputs if v.kind != "number"}
        return (words | {self._task.trainee_column}) - {None}

    def _column(self, variable: Variable, words: pl.DataFrame, numbers: pl.DataFrame) -> pl.Series:
        assert variable.column is not None
        if variable.kind == "number":
            column = numbers[variable.column]
            factor, offset = self._conversions.get(variable.name, (1, 0))
            return column if (factor, offset) == (1, 0) else column * factor + offset
        cells = words[variable.column].fill_null("")
        codes = {}
        for word in cells.unique(maintain_order=True):
            codes[word] = float(values.code(variable, word))
            if codes[word] == values.UNREADABLE:
                mend = suggest(word, variable.values or values.words(variable))
                message = f"{word[:60]!r} is not a value of {variable.name}. {mend}"
                raise CellError(variable.column, (cells == word).arg_true()[0], message)
        return cells.replace_strict(codes, return_dtype=pl.Float64)

    def _note_trainee(self, cells: pl.Series) -> None:
        for name in cells.drop_nulls().unique(maintain_order=True):
            self._driver = self._driver or name.strip()
            if name.strip() not in ("", self._driver):
                message = f"{name[:60]!r} follows {self._driver!r}. Give each trainee a file."
                raise CellError(cells.name, (cells == name).arg_true()[0], message)

    def _timed(self, column: pl.Series, ticks: Floats) -> Block:
        readings = column.to_numpy()
        rows = np.arange(len(readings))
        if (untimed := np.isnan(readings)).any():
            if (lost := untimed & ~np.isnan(ticks).all(axis=1)).any():
                mend = "the row has values but no time. Fill it in, or remove the row."
                raise CellError(column.name, int(lost.argmax()), mend)
            readings, ticks, rows = readings[~untimed], ticks[~untimed], rows[~untimed]
        if fault := self._clock.fault(readings):
            raise CellError(column.name, int(rows[fault[0]]), fault[1])
        return Block(self._clock.read(readings), ticks)
