"""What a simulator sends or a file holds for a variable, as the number that a frame carries."""

import math
import struct
import unicodedata
from collections.abc import Mapping

from rightseat.agents.errors import InputError
from rightseat.agents.task import units
from rightseat.agents.task.model import Task, Variable

MISSING, UNREADABLE = math.nan, math.inf
BLANKS = ("", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none")
TRUTHS = {"false": 0, "no": 0, "off": 0, "0": 0, "true": 1, "yes": 1, "on": 1, "1": 1}
# As spreadsheets write them in German, French, Spanish and Italian.
TRUTHS |= {"falsch": 0, "faux": 0, "falso": 0, "wahr": 1, "vrai": 1, "verdadero": 1, "vero": 1}


def spell(word: str) -> str:
    """A task lists values with spaces between, so '_' stands for a space or comma inside one."""
    return "_".join(unicodedata.normalize("NFKC", word).casefold().replace(", ", " ").split())


def words(variable: Variable) -> dict[str, int]:
    """How a variable that is not a number may be spelled, in lower case."""
    return {spell(v): i for i, v in enumerate(variable.values)} if variable.values else TRUTHS


def code(variable: Variable, value: object) -> float:
    if value is None or value != value:
        return MISSING
    if variable.kind == "number":
        return float(value) if isinstance(value, int | float) else UNREADABLE
    word, known = spell(str(value)), words(variable)
    for spelling in (word, word.replace(",", ".").rstrip("0").removesuffix(".")):
        if spelling in known and (spelling == word or "." in word.replace(",", ".")):
            return known[spelling]
    return MISSING if word in BLANKS else UNREADABLE


def conversion(source: str, column: str, given: str, unit: str) -> units.Conversion:
    try:
        return units.convert(units.parse(given), units.parse(unit))
    except units.UnitError as error:
        raise InputError(
            f"{source}: {column!r} is in {given}, and {error}. "
            "Check the task's unit, or which column it reads."
        ) from None


def to_task_unit(
    source: str, variable: Variable, given: str | None, notes: dict[str, int | str]
) -> units.Conversion:
    """Where a source names a unit, it is believed."""
    if given and variable.unit and given != variable.unit:
        if units.is_unit(given):
            return conversion(source, variable.column or "", given, variable.unit)
        notes[f"unknown unit of {variable.name}"] = f"{given[:40]!r}, taken as {variable.unit}"
    return units.Conversion(1, 0)


def count(notes: dict[str, int | str], what: str, times: int = 1) -> None:
    if times:
        notes[what] = int(notes.get(what, 0)) + times


def guesses(task: Task) -> dict[str, int | str]:
    """The notes that a result owes to the guesses marked in its task."""
    notes: dict[str, int | str] = {}
    if "" in task.guesses:
        timed = task.clock and task.clock.column
        notes["guessed unit of time" if timed else "guessed rate"] = task.guesses[""]
    if listed := ", ".join(f"{name} in {unit}" for name, unit in task.guesses.items() if name):
        notes["guessed units"] = listed if len(listed) < 200 else f"{listed[:199]}…"
    return notes


class RowEncoder:
    """A live tick's values as one row of a frame. Names that the task lacks are passed over."""

    def __init__(self, task: Task) -> None:
        self._inputs = inputs = task.inputs
        self._names = [variable.name for variable in inputs]
        self._aliases = [
            (i, v.column) for i, v in enumerate(inputs) if v.column not in (None, *self._names)
        ]
        self._pack = struct.Struct(f"<{len(inputs)}d").pack
        self._usual = [
            (i, {value: code(v, value) for value in (MISSING, *(v.values or (False, True)))})
            for i, v in enumerate(inputs)
            if v.kind != "number"
        ]

    def encode(self, values: Mapping[str, object]) -> tuple[bytes, str | None]:
        """The row, and what was wrong with it if anything."""
        row = [values.get(name, MISSING) for name in self._names]
        for i, alias in self._aliases:
            row[i] = values.get(alias or "", row[i])
        try:
            codes = row.copy()
            for i, usual in self._usual:
                codes[i] = usual[row[i]]
            return self._pack(*codes), None
        except (KeyError, TypeError, struct.error):
            numbers = [code(v, value) for v, value in zip(self._inputs, row, strict=True)]
        wrong = None
        if UNREADABLE in numbers:
            i = numbers.index(UNREADABLE)
            wrong = f"{self._names[i]} cannot be {repr(row[i])[:40]}, so it is unknown"
        return self._pack(*numbers), wrong
