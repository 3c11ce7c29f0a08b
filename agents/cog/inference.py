"""From the monitor's beliefs, through the hidden layer, to a verdict on each construct.

The verdict is the desire with the least free energy. A written rule enters at zero temperature,
where it adds half its penalty if it is satisfied and nothing otherwise, which is exactly penalty
logic. A learned unit enters at temperature one. Hard rules outrank both. Nothing is sampled.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rightseat.agents.cog.hidden import HiddenLayer, sigmoid
from rightseat.agents.cog.network import HARD, LEARNED, Network, Visible
from rightseat.agents.cog.product import Singles
from rightseat.agents.kernel import lean_kernel
from rightseat.agents.task.logic.arena import Floats, Ints, Truths
from rightseat.agents.task.logic.monitor import BATCH, Monitor

Verdicts = NDArray[np.int8]
NO_VERDICT = -1
_CONTINUOUS, _FUZZY = 1, 2
_TIE = 1e-12  # so that penalties of 0.1 and 0.2 tie with one of 0.3


class _Votes(NamedTuple):
    starts: Ints  # [construct + 1], into units
    units: Ints  # the hidden units, by construct
    kind: Ints  # [hidden]
    penalty: Floats  # [hidden]
    desires: Floats  # [hidden, value]
    concludes: Ints  # [hidden]: the value that it favours most
    bias: Floats  # [construct, value], −inf past a construct's last value


class Senses:
    """Sets the belief and intention units from some rows of a monitor. Unknown is ½."""

    def __init__(self, units: Sequence[Visible], rows: list[int]) -> None:
        kinds = [{"number": _CONTINUOUS, "fuzzy": _FUZZY}.get(unit.source, 0) for unit in units]
        self._rows = np.array([rows, kinds], np.int64)
        self._curves = np.array([[u.centre for u in units], [u.steepness for u in units]], float)

    def perceive(self, monitor: Monitor, n: int, inputs: Singles) -> None:
        _perceive(self._rows, self._curves, monitor.numbers, monitor.truths, n, inputs)


class Inference:
    """After a step, `verdicts[row, construct]`, and `fired(row, unit)` for the reasons."""

    def __init__(
        self, network: Network, sizes: list[int], monitor: Monitor, row: Callable[[Visible], int]
    ) -> None:
        """`sizes` counts each construct's values, and `row` finds a unit in the monitor."""
        self.hidden = HiddenLayer(network)
        self.verdicts: Verdicts = np.zeros((BATCH, len(sizes)), np.int8)
        self._monitor = monitor
        self._senses = Senses(network.visible, [row(unit) for unit in network.visible])
        real = np.arange(network.desires.shape[1]) < np.array(sizes, np.int64)[:, None]
        self.concludes = np.where(real[network.construct], network.desires, -math.inf).argmax(1)
        self._votes = _Votes(
            np.searchsorted(np.sort(network.construct), np.arange(len(sizes) + 1)),
            np.argsort(network.construct, kind="stable"),
            network.kind,
            network.penalty,
            network.desires,
            self.concludes,
            np.where(real, network.desire_bias, -math.inf),
        )
        self._totals = np.zeros((network.desires.shape[1] + 1, BATCH))

    def step(self, runs: Ints, times: Ints) -> None:
        hidden, n = self.hidden, len(times)
        self._senses.perceive(self._monitor, n, hidden.inputs)
        hidden.step(runs, times)
        _decide(self._votes, hidden.drives, n, self._totals, self.verdicts)

    def fired(self, row: int, unit: int) -> bool:
        return bool(self.hidden.drives[row, unit] > 0)


@lean_kernel
def fuzzy_edge(apart: float) -> float:
    """How far "beyond the tolerance" holds, so many tolerances apart: a Gaussian edge, ½ at one."""
    return 0.5 if math.isnan(apart) else 1 - math.exp(-math.log(2) * max(apart, 0.0) ** 2)


@lean_kernel
def _perceive(
    rows: Ints, curves: Floats, numbers: Floats, truths: Truths, n: int, inputs: Singles
) -> None:
    for unit in range(rows.shape[1]):
        row, kind, centre, steepness = (
            rows[0, unit],
            rows[1, unit],
            curves[0, unit],
            curves[1, unit],
        )
        if kind == _FUZZY:
            for i in range(n):
                inputs[i, unit] = fuzzy_edge(numbers[row, i])
        elif kind != _CONTINUOUS:
            truth = truths[row]
            for i in range(n):
                inputs[i, unit] = np.float32((truth[i] + 1) >> 1) * np.float32(0.5)
        else:
            for i in range(n):
                x = steepness * (numbers[row, i] - centre)
                inputs[i, unit] = 0.5 if math.isnan(x) else sigmoid(np.float32(x))


@lean_kernel
def _decide(votes: _Votes, drives: Singles, n: int, totals: Floats, verdicts: Verdicts) -> None:
    values = votes.bias.shape[1]
    worst_hard = totals[values]
    for construct in range(len(votes.bias)):
        worst_hard[:n] = values
        for value in range(values):
            totals[value][:n] = votes.bias[construct, value]
        for unit in votes.units[votes.starts[construct] : votes.starts[construct + 1]]:
            if votes.kind[unit] == HARD:
                for i in range(n):
                    said = votes.concludes[unit] if drives[i, unit] > 0 else values
                    worst_hard[i] = min(worst_hard[i], said)
                continue
            for value in range(values):
                total, penalty, desire = (
                    totals[value],
                    votes.penalty[unit],
                    votes.desires[unit, value],
                )
                if votes.kind[unit] == LEARNED:
                    for i in range(n):
                        energy = penalty * (drives[i, unit] + desire)
                        total[i] += max(energy, 0.0) + math.log1p(math.exp(-abs(energy)))
                else:
                    for i in range(n):
                        total[i] += penalty * max(drives[i, unit] + desire, 0.0)
        for i in range(n):
            best, top, second = 0, totals[0, i], -math.inf
            for value in range(1, values):
                second = max(second, min(top, totals[value, i]))
                best = value if totals[value, i] > top else best
                top = max(top, totals[value, i])
            best = best if top - second > _TIE * abs(top) else NO_VERDICT
            verdicts[i, construct] = int(worst_hard[i]) if worst_hard[i] < values else best
