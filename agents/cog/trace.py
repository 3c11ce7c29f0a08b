"""The trace: one CSV row a tick, with every variable, belief, rule and verdict."""

from typing import BinaryIO

import numpy as np
import polars as pl

from rightseat.agents.cog.assessor import Assessor
from rightseat.agents.cog.completion import Completion
from rightseat.agents.task.logic.arena import Ints, Truths
from rightseat.agents.task.logic.graph import TRUE, UNKNOWN
from rightseat.agents.task.model import Signal

_BITS = pl.Series([0, None, None, 1], dtype=pl.Int8)  # by the two bits of a truth


class Trace:
    """An observer for CogAgent. Setting `trainee` adds a column that tells attempts apart."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._headed = False
        self._completion: Completion | None = None
        self.trainee: str | None = None

    def __call__(self, assessor: Assessor, times: Ints) -> None:
        task, monitor, n = assessor.task, assessor.monitor, len(times)

        def column(signal: Signal) -> pl.Series:
            if signal.kind in ("bool", "event"):
                return _bits(monitor.truths[monitor.row[signal.node], :n])
            numbers = pl.Series(monitor.numbers[monitor.row[signal.node], :n], nan_to_null=True)
            return (
                _words(signal.values).gather(numbers.cast(pl.Int32)) if signal.values else numbers
            )

        signals = (*task.variables, *task.beliefs, *task.intentions, *task.derivations)
        columns = {signal.name: column(signal) for signal in signals}
        for index, rule in enumerate(task.rules):
            if rule.obligation is None:
                columns[rule.id] = _bits(monitor.truths[monitor.row[rule.situation], :n])
            else:
                row = assessor.obligations.held(assessor.obliged.index(index))
                held, broken = monitor.truths[row : row + 2, :n] == TRUE
                columns[rule.id] = _bits(np.where(held | broken, TRUE * ~broken, UNKNOWN))
        for index, construct in enumerate(task.constructs):
            verdicts = assessor.inference.verdicts[:n, index]
            columns[construct.name] = _words((*construct.values, None)).gather(verdicts)
        columns |= self._from_model(assessor, times)
        first = {"time": pl.Series(times / 1e9)}
        if self.trainee is not None:
            first = {"trainee": _words((self.trainee,)).gather([0] * n), **first}
        # A variable may itself be called "time".
        named = {f"{name}_" if name in first else name: cells for name, cells in columns.items()}
        pl.DataFrame(first | named).write_csv(self._file, include_header=not self._headed)
        self._headed = True

    def _from_model(self, assessor: Assessor, times: Ints) -> dict[str, pl.Series]:
        grader, found = assessor.grader, {}
        if assessor.forecaster and grader.outlook:
            for index, construct in enumerate(grader.task.constructs):
                if construct.name in grader.outlook.weights:
                    outlooks = assessor.forecaster.outlooks[: len(times), index].astype(float)
                    found[f"{construct.name}.outlook"] = outlooks
        if grader.machines:
            if self._completion is None or assessor.dwell.ticks(0) == len(times):
                self._completion = Completion(grader, assessor.monitor)
            found |= {f"{name}.inferred": x for name, x in self._completion.step(times).items()}
        return {name: pl.Series(x.round(4), nan_to_null=True) for name, x in found.items()}


def _bits(truths: Truths) -> pl.Series:
    return _BITS.gather(truths)


def _words(words: tuple[str | None, ...]) -> pl.Series:
    """A leading apostrophe stops a spreadsheet from running a word as a formula."""
    series = pl.Series(words, dtype=pl.String)
    risky = series.str.contains(r"^[-+=@\t\r]") & series.cast(pl.Float64, strict=False).is_null()
    return ("'" + series).zip_with(risky.fill_null(False), series)
