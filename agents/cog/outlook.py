"""Where each construct's final score is heading, and the moments that moved it most."""

import math
from collections.abc import Sequence

import numpy as np

from rightseat.agents.cog.inference import Verdicts
from rightseat.agents.cog.product import Singles
from rightseat.agents.kernel import lean_kernel
from rightseat.agents.task.logic.arena import Arena, Floats, Ints, Truths
from rightseat.agents.task.logic.graph import TRUE
from rightseat.agents.task.logic.monitor import BATCH, SLOT, START, STOP

FEATURES = 8
_MOMENTS = 3  # kept for each construct
_SPAN = 2.0  # s over which one moment's move is measured
_RECENT, _LATELY = 5.0, 40.0  # s
# A construct's cells, as floats. Values run from −½ for the worst to ½ for the best.
_TIME, _VALUE, _COUNTS, _SUM, _SEEN, _SHORT, _LONG, _MARK_TIME, _MARK, _MOVES = range(10)
_CELLS = _MOVES + 2 * _MOMENTS


class Forecaster:
    """After a step, `outlooks[row, construct]`, and the `features[row, construct]` behind them."""

    def __init__(self, weights: Floats, sizes: Sequence[int], duration: int, active: int) -> None:
        """`weights` is [construct, feature], NaN for no outlook. `active` is a row of truths."""
        self.arena = Arena()
        self.arena.cells(_CELLS * len(sizes))
        self.features = np.zeros((BATCH, len(sizes), FEATURES))
        self.outlooks: Singles = np.zeros((BATCH, len(sizes)), np.float32)
        self._weights, self._sizes = weights.reshape(-1, FEATURES), np.array(sizes, np.int64)
        self._duration, self._active = duration / 1e9, active

    def step(self, runs: Ints, times: Ints, truths: Truths, verdicts: Verdicts) -> None:
        state, active = self.arena.state.view(np.float64), truths[self._active]
        _describe(state, self._sizes, self._duration, runs, times, active, verdicts, self.features)
        _forecast(state, self._weights, runs, times, self.features, self.outlooks)

    def moments(self, slot: int) -> list[tuple[float, int, float]]:
        """Seconds, construct and move, in order of time."""
        cells = self.arena.state[slot].view(np.float64).reshape(-1, _CELLS)[:, _MOVES:]
        pairs = enumerate(cells.reshape(len(cells), _MOMENTS, 2).tolist())
        return sorted(
            (time, c, move) for c, moves in pairs for time, move in moves if abs(move) >= 0.005
        )


@lean_kernel
def _describe(
    state: Floats,
    sizes: Ints,
    duration: float,
    runs: Ints,
    times: Ints,
    active: Truths,
    verdicts: Verdicts,
    features: Floats,
) -> None:
    for run in range(len(runs)):
        for construct in range(len(sizes)):
            cells = state[runs[run, SLOT]][_CELLS * construct :]
            for row in range(runs[run, START], runs[run, STOP]):
                now, verdict = times[row] / 1e9, verdicts[row, construct]
                lasted = (now - cells[_TIME]) * cells[_COUNTS]
                cells[_SUM] += lasted * cells[_VALUE]
                cells[_SEEN] += lasted
                cells[_SHORT] += (cells[_VALUE] - cells[_SHORT]) * lasted / (lasted + _RECENT)
                cells[_LONG] += (cells[_VALUE] - cells[_LONG]) * lasted / (lasted + _LATELY)
                cells[_TIME], cells[_COUNTS] = now, verdict >= 0 and active[row] == TRUE
                cells[_VALUE] = (verdict / (sizes[construct] - 1) - 0.5) * cells[_COUNTS]
                done, mean = min(now / duration, 1.0), cells[_SUM] / max(cells[_SEEN], 1e-9)
                out, left = features[row, construct], 1 - done
                out[0], out[1], out[2], out[3] = done, left, done * mean, left * done * mean
                out[4], out[5] = left * cells[_VALUE], left * cells[_SHORT]
                out[6], out[7] = left * cells[_LONG], left * done


@lean_kernel
def _forecast(
    state: Floats, weights: Floats, runs: Ints, times: Ints, features: Floats, outlooks: Singles
) -> None:
    for run in range(len(runs)):
        for construct in range(len(weights)):
            cells = state[runs[run, SLOT]][_CELLS * construct :]
            for row in range(runs[run, START], runs[run, STOP]):
                value, now = 0.0, times[row] / 1e9
                for feature in range(FEATURES):
                    value += weights[construct, feature] * features[row, construct, feature]
                value = value if math.isnan(value) else min(max(value, 0.0), 1.0)
                outlooks[row, construct] = value
                if now - cells[_MARK_TIME] >= _SPAN or now == 0:
                    least = _MOVES
                    for at in range(_MOVES, _CELLS, 2):
                        least = at if abs(cells[at + 1]) < abs(cells[least + 1]) else least
                    if now and abs(value - cells[_MARK]) > abs(cells[least + 1]):
                        cells[least], cells[least + 1] = cells[_MARK_TIME], value - cells[_MARK]
                    cells[_MARK_TIME], cells[_MARK] = now, value
