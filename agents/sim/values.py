"""What a simulator sends or a file holds for a variable, as the number that a frame carries."""

import math
import struct
from collections.abc import Mapping

from rightseat.agents.task.model import Task, Variable

MISSING, UNREADABLE = math.nan, math.inf
BLANKS = ("", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none")
_TRUTHS = {"false": 0, "no": 0, "off": 0, "0": 0, "true": 1, "yes": 1, "on": 1, "1": 1}


def words(variable: Variable) -> dict[str, int]:
    """How a variable that is not a number may be spelled, in lower case."""
    return {v.casefold(): i for i, v in enumerate(variable.values)} if variable.values else _TRUTHS


def code(variable: Variable, value: object) -> float:
    if value is None or value != value:
        return MISSING
    if variable.kind == "number":
        return float(value) if isinstance(value, int | float) else UNREADABLE
    word, known = str(value).strip().casefold(), words(variable)
    for spelling in (word, word.replace(",", ".").rstrip("0").removesuffix(".")):
        if spelling in known and (spelling == word or "." in word.replace(",", ".")):
            return known[spelling]
    return MISSING if word in BLANKS else UNREADABLE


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
