"""The RTCRBM's free units: their states on some ticks, and filling in what is unknown.

    v = σ(steepness · x)      a(t) = v · up + r(t−1) · recurrent + hidden_bias      r(t) = σ(a(t))

A value y of the construct has the total offset[y] + desire_bias[y] + Σ softplus(a + desires[y])
(Larochelle and Bengio 2008).
"""

import math
from typing import NamedTuple

import numpy as np

from rightseat.agents.cog.hidden import sigmoid
from rightseat.agents.cog.model.model import Machine
from rightseat.agents.cog.product import DENSE, FORWARDS, Singles, accumulate, aligned
from rightseat.agents.kernel import kernel, lean_kernel
from rightseat.agents.task.logic.arena import Ints

_CACHED_ROWS = 128


class Weights(NamedTuple):
    """Views of one flat array. The visible layer is padded to a multiple of `DENSE`."""

    up: Singles  # [visible, hidden]
    recurrent: Singles  # [hidden before, hidden]
    desires: Singles  # [value, hidden]
    hidden_bias: Singles
    visible_bias: Singles
    steepness: Singles  # [visible]
    desire_bias: Singles  # [value]


class States(NamedTuple):
    """Some sequences side by side: row = step × sequences + sequence."""

    v: Singles
    a: Singles
    r: Singles  # with one more step, of zeros, before the others


def padded(visible: int) -> int:
    return visible + -visible % DENSE


def allocate(visible: int, hidden: int, values: int) -> tuple[Singles, Weights]:
    shapes = [(padded(visible), hidden), (hidden, hidden), (values, hidden), (hidden,)]
    shapes += [(padded(visible),), (padded(visible),), (values,)]
    sizes = [math.prod(shape) for shape in shapes]
    flat = aligned(1, sum(sizes))[0]
    parts = np.split(flat, np.cumsum(sizes)[:-1])
    return flat, Weights(*(part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)))


def weights_of(machine: Machine, values: int) -> Weights:
    flat, weights = allocate(len(machine.units), machine.hidden, values)
    flat[:] = np.frombuffer(machine.weights, "<f4").reshape(flat.shape)
    if not np.isfinite(flat).all():
        raise ValueError("weights that are not numbers")
    return weights


def states_for(rows: int, sequences: int, w: Weights) -> States:
    visible, hidden = w.up.shape
    return States(aligned(rows, visible), aligned(rows, hidden), aligned(rows + sequences, hidden))


@lean_kernel
def rows_at_once(sequences: int) -> int:
    """Whole steps, few enough to stay in the cache from one pass over them to the next."""
    return sequences * max(_CACHED_ROWS // sequences, 1)


@lean_kernel
def _squash(a: Singles, out: Singles) -> None:
    for row in range(len(a)):
        for j in range(a.shape[1]):
            out[row, j] = sigmoid(a[row, j])


@lean_kernel
def _fill(out: Singles, line: Singles) -> None:
    for row in range(len(out)):
        for j in range(len(line)):
            out[row, j] = line[j]


@lean_kernel
def forward(w: Weights, x: Singles, states: States) -> None:
    """`x` is [row, visible], with NaN where it is unknown."""
    v, a, r = states
    n = len(r) - len(a)
    for start in range(0, len(x), rows_at_once(n)):
        stop = min(start + rows_at_once(n), len(x))
        for row in range(start, stop):
            shown, seen = x[row], v[row]
            for i in range(len(shown)):
                drive = w.steepness[i] * shown[i]
                seen[i] = sigmoid(np.float32(0) if math.isnan(drive) else drive)
        _fill(a[start:stop], w.hidden_bias)
        accumulate(v[start:stop], w.up, a[start:stop], FORWARDS)
        for first in range(start, stop, n):
            accumulate(r[first : first + n], w.recurrent, a[first : first + n], first // n)
            _squash(a[first : first + n], r[first + n : first + 2 * n])


@kernel
def totals(w: Weights, a: Singles) -> Singles:
    """What one row's hidden units add to each value."""
    out = w.desire_bias.copy()
    for value in range(len(out)):
        for j in range(len(a)):
            energy = a[j] + w.desires[value, j]
            out[value] += max(energy, 0) + math.log1p(math.exp(-abs(energy)))
    return out


@lean_kernel
def guess(w: Weights, down: Singles, hidden: Singles, out: Singles) -> None:
    """The visible units, from the hidden ones. `down` is `up` transposed."""
    _fill(out, w.visible_bias)
    accumulate(hidden, down, out, FORWARDS)
    for row in range(len(out)):  # `_squash` would not vectorise in place
        for i in range(out.shape[1]):
            out[row, i] = sigmoid(out[row, i])


@lean_kernel
def transpose(matrix: Singles, out: Singles) -> None:
    for first in range(0, len(matrix), 16):  # a cache line of `out` at a time
        for j in range(len(out)):
            line = out[j][first:]
            for i in range(16):
                line[i] = matrix[np.uint64(first + i), j]


@kernel
def complete(w: Weights, v: Singles, periods: Ints, state: Singles) -> Singles:
    """The network's guess at every visible unit, with those of `v` clamped and unknown at ½.

    `periods` numbers the period of the row before, and then each row's. `state` carries r of the
    period before, and the latest r.
    """
    r, guesses = np.empty((len(v), state.shape[1]), np.float32), np.empty_like(v)
    _fill(r, w.hidden_bias)
    accumulate(v, w.up, r, FORWARDS)
    for row in range(len(v)):
        if periods[row + 1] != periods[row]:
            _fill(state[:1], state[1])
        accumulate(state[:1], w.recurrent, r[row : row + 1], FORWARDS)
        _squash(r[row : row + 1], state[1:])
        _fill(r[row : row + 1], state[1])
    down = np.empty(w.up.shape[::-1], np.float32)
    transpose(w.up, down)
    guess(w, down, r, guesses)
    return guesses
