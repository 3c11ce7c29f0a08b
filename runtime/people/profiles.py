"""One trainee's rows in a data folder's `profiles.csv`."""

import csv
from codecs import BOM_UTF8
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rightseat.agents.errors import InputError
from rightseat.agents.files import replacing
from rightseat.agents.recorder.listing import fold
from rightseat.agents.sim.table import header


class Profile:
    def __init__(self, data: Path, trainee: str, columns: Iterable[str] = ()) -> None:
        """`columns` are the headings other than `Trainee` under which tasks look for the name."""
        self._path, self._kept = data / "profiles.csv", list[str]()
        self.rows: list[dict[str, str]] = []
        if not self._path.is_file() or not self._path.stat().st_size:
            return
        from rightseat.agents.sim.table import text  # which loads Polars

        with text.opened(self._path, None, {}) as table:
            raw = table.file.read()
        plain = table.encoding == "utf_8_sig" and not raw.startswith(BOM_UTF8)
        self._encoding = "utf_8" if plain else table.encoding
        lines = [x.decode(self._encoding, "surrogateescape") for x in raw.splitlines(keepends=True)]
        if fold(trainee).replace('"', "") in fold("".join(lines)).replace('"', ""):
            self._sort(lines, fold(trainee), ["Trainee", *columns])

    def remove(self) -> None:
        """Every other line stays as it was written."""
        if self.rows:
            with replacing(self._path) as file:
                file.write("".join(self._kept).encode(self._encoding, "surrogateescape"))

    def _sort(self, lines: list[str], name: str, columns: list[str]) -> None:
        top = self._header([line.rstrip("\r\n") for line in lines[: header.LINES]], columns)
        [(position, _)] = top.columns.values()
        rows = (header.cells_of(line.rstrip("\r\n"), top.separator) for line in lines[: top.lines])
        headings = max(rows, key=lambda row: sum(map(bool, row)))
        self._kept, start = lines[: top.lines], top.lines
        reader = csv.reader(lines[start:], delimiter=top.separator, skipinitialspace=True)
        try:
            for row in reader:
                end = top.lines + reader.line_num
                if position < len(row) and fold(row[position].strip()) == name:
                    self.rows.append(dict(zip(headings, row, strict=False)))
                else:
                    self._kept += lines[start:end]
                start = end
        except csv.Error as error:
            raise InputError(f"{self._path}:{start + 1}: {error}. Mend this line.") from None

    def _header(self, lines: list[str], columns: list[str]) -> header.Header:
        for column in columns:
            with suppress(InputError):
                return header.find(str(self._path), lines, [column], [], None)
        raise InputError(f"{self._path}: no one column is headed Trainee. Head the names so.")
