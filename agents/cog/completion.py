"""A model's guess at what is unknown on a tick. The trace shows it; no grade uses it."""

import numpy as np

from rightseat.agents.cog import rtcrbm
from rightseat.agents.cog.inference import Senses
from rightseat.agents.cog.model.literals import Term, signals
from rightseat.agents.cog.model.overlay import Grader
from rightseat.agents.task.logic.arena import Floats, Ints
from rightseat.agents.task.logic.monitor import Monitor


class Completion:
    """Follows one attempt."""

    def __init__(self, grader: Grader, monitor: Monitor) -> None:
        self._machine, size, visible = grader.machines[0]
        self._weights, self._monitor = rtcrbm.weights_of(self._machine, size), monitor
        self._rows = [monitor.row[unit.origin] for unit in visible]
        self._senses, self._signals = Senses(visible, self._rows), signals(grader.task)
        self._state, self._period = np.zeros((2, self._machine.hidden), np.float32), -1

    def step(self, times: Ints) -> dict[str, Floats]:
        """By name: a number, or the chance of a truth, and NaN where the signal is known."""
        n = len(times)
        v = np.full((n, len(self._weights.up)), 0.5, np.float32)
        self._senses.perceive(self._monitor, n, v)
        unknown = np.isnan(self._monitor.numbers[self._rows, :n]).T
        periods = np.append(self._period, times // self._machine.period)
        v = rtcrbm.complete(self._weights, v, periods, self._state)
        self._period, guesses = int(periods[-1]), {}
        for i, unit in enumerate(self._machine.units):
            term = unit.source
            if isinstance(term, Term) and not self._signals[term.name].values:
                seen = np.where(unknown[:, i], v[:, i].astype(float), np.nan)
                number = unit.centre + np.log(seen / np.maximum(1 - seen, 1e-7)) / unit.steepness
                guesses[term.name] = number if self._signals[term.name].kind == "number" else seen
        return guesses
