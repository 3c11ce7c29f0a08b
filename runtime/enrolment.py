"""What is looked up as an attempt starts: the model in force, and the trainee's profile."""

import csv
import math
from functools import cached_property, lru_cache
from pathlib import Path

import charset_normalizer

from rightseat.agents.cog.model import editing, storage
from rightseat.agents.errors import InputError, suggest
from rightseat.agents.recorder.archive import Archive
from rightseat.agents.sim import values
from rightseat.agents.task.model import Task, Variable
from rightseat.bus.messages import Enrolment
from rightseat.runtime.learning.shelf import Shelf

_SCORE = "score:"


def read_model(path: Path) -> bytes:
    return storage.read(path)


class Registrar:
    def __init__(self, data: Path | None, model: Path | None = None, profiles: Path | None = None):
        """Unless they are given, the model and the profiles are those of the data folder."""
        self._data, self._model, self._profiles = data, model, profiles

    def enrol(self, task: Task, trainee: str) -> Enrolment:
        model = None
        if self._model:
            model = read_model(self._model)
        elif self._data:
            model = Shelf(self._data, task).in_force()
        if model:
            editing.checked(task, model, str(self._model or "the model in force"))
        return Enrolment(model, self.profile(task, trainee))

    def profile(self, task: Task, trainee: str) -> dict[str, float]:
        found = {v.name: self._fact(v, trainee) for v in task.variables if v.profile is not None}
        return {name: value for name, value in found.items() if not math.isnan(value)}

    @cached_property
    def _archive(self) -> Archive | None:
        return Archive(self._data) if self._data else None

    def _fact(self, variable: Variable, trainee: str) -> float:
        name = variable.profile or variable.name
        if name.startswith(_SCORE):
            archive = self._archive
            score = archive.latest_score(trainee, name.removeprefix(_SCORE)) if archive else None
            return values.MISSING if score is None else score
        path = self._profiles or (self._data and self._data / "profiles.csv")
        if not path or not path.is_file():
            if self._profiles:
                raise InputError(f"{path}: no such file. Check --profiles.")
            return values.MISSING
        columns, rows = _read_profiles(path, path.stat().st_mtime_ns)
        if name not in columns:
            raise InputError(f"{path}:1: no column {name!r}. {suggest(name, columns)}")
        cell = rows.get(trainee, {}).get(name, "")
        if (value := _code(variable, cell)) == values.UNREADABLE:
            raise InputError(f"{path}: {trainee}'s {name} cannot be {cell!r}. Mend or empty it.")
        return value


def _code(variable: Variable, cell: str) -> float:
    if variable.kind != "number" or cell.casefold() in values.BLANKS:
        return values.MISSING if variable.kind == "number" else values.code(variable, cell)
    whole, comma, fraction = cell.partition(",")
    try:  # three digits after a comma could be thousands
        return float(f"{whole}.{fraction}" if comma and len(fraction) != 3 else cell)
    except ValueError:
        return values.UNREADABLE


@lru_cache(maxsize=1)
def _read_profiles(path: Path, _modified: int) -> tuple[list[str], dict[str, dict[str, str]]]:
    """The first column names the trainee."""
    text = str(
        charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    )
    lines = [line for line in text.removeprefix("\ufeff").splitlines() if line.strip(",;\t ")]
    separator = max(",;\t", key=(lines or [""])[0].count)
    columns, *rows = [
        [c.strip() for c in row] for row in csv.reader(lines, delimiter=separator)
    ] or [[]]
    profiles = {row[0]: dict(zip(columns, row, strict=False)) for row in rows}
    if len(profiles) < len(rows) or any(any(row[len(columns) :]) for row in rows):
        raise InputError(f"{path}: give each trainee one row, with no more cells than the header.")
    return columns, profiles
