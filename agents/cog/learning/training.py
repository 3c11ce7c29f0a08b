"""The gradient of the RTCRBM's loss, and the steps down it.

The discriminative term is the cross-entropy of the ratings. The generative one is contrastive
divergence: the free energy of v less that of its reconstruction. A third term, where units were
hidden from the network on purpose, is the cross-entropy of its guess at them, which teaches it to
infer what is unknown. All are carried back through r (Sutskever, Hinton and Taylor 2008).
"""

import math
from typing import NamedTuple

import numpy as np

from rightseat.agents.cog import rtcrbm
from rightseat.agents.cog.hidden import sigmoid
from rightseat.agents.cog.product import FORWARDS, Singles, accumulate, aligned
from rightseat.agents.cog.rtcrbm import States, Weights, guess, rows_at_once, totals, transpose
from rightseat.agents.kernel import inline, kernel, lean_kernel
from rightseat.agents.task.logic.arena import Ints


class Batch(NamedTuple):
    """Some sequences side by side: row = step × sequences + sequence."""

    x: Singles  # [row, visible], NaN where unknown
    labels: Ints  # [row]
    emphasis: Singles  # [row], 0 where there is no rating
    offsets: Singles  # [row, value]
    sequences: int
    withheld: Singles = np.zeros((0, 0), np.float32)  # [row, visible]: v where x hides it, or NaN


class Work(NamedTuple):
    drift: Singles  # [row, visible]: the reconstruction of v, less v
    delta: Singles  # [row at once, hidden]: the loss's slope in a
    spare: Singles  # the same shape
    carried: Singles  # [sequence, hidden]: the slope in r that later steps give
    down: Singles  # `up`, transposed
    back: Singles  # `recurrent`, transposed


class Trainer:
    """Adam. `generative` weighs contrastive divergence against the ratings."""

    def __init__(self, visible: int, hidden: int, values: int, rng: np.random.Generator) -> None:
        self.flat, self.weights = rtcrbm.allocate(visible, hidden, values)
        self.weights.up[:visible] = rng.normal(0, 3 / math.sqrt(visible), (visible, hidden))
        self.weights.recurrent[:] = rng.normal(0, 0.01, (hidden, hidden))
        self.weights.desires[:] = rng.normal(0, 0.1, (values, hidden))
        self.weights.steepness[:], self._visible = 1, visible
        _shift_biases(self.weights, np.float32(-0.5))
        self._slope, self.gradient = rtcrbm.allocate(visible, hidden, values)
        self._moments, self._steps = np.zeros((2, len(self.flat)), np.float32), 0
        self._rng = rng
        self._make_room(0, 1)

    def step(self, batch: Batch, rate: float, generative: float) -> None:
        self.differentiate(batch, generative)
        self._steps += 1
        unbiased = rate * math.sqrt(1 - 0.99**self._steps) / (1 - 0.9**self._steps)
        # The step is taken as if units ran from −½ to ½. Otherwise every weight acts on the biases.
        _shift_biases(self.weights, np.float32(0.5))
        _centre(self.gradient, self._visible)
        _adam(self.flat, self._slope, self._moments, np.float32(unbiased))
        _shift_biases(self.weights, np.float32(-0.5))

    def differentiate(self, batch: Batch, generative: float) -> None:
        """Leave the gradient of the batch's summed loss in `gradient`."""
        if (len(self.work.drift), len(self.work.carried)) != (len(batch.x), batch.sequences):
            self._make_room(len(batch.x), batch.sequences)
        self._slope[:] = 0
        rtcrbm.forward(self.weights, batch.x, self.states)
        dice, alpha = self._rng.bit_generator.random_raw() >> 32, np.float32(generative)
        _backward(self.weights, batch, self.states, self.work, dice, alpha, self.gradient)

    def _make_room(self, rows: int, sequences: int) -> None:
        (visible, hidden), block = self.weights.up.shape, rows_at_once(sequences)
        shapes = [(rows, visible), (block, hidden), (block, hidden), (sequences, hidden)]
        shapes += [(hidden, visible), (hidden, hidden)]
        self.states = rtcrbm.states_for(rows, sequences, self.weights)
        self.work = Work(*(aligned(*shape) for shape in shapes))


@kernel
def _backward(
    w: Weights, batch: Batch, states: States, work: Work,
    dice: int, alpha: np.float32, slope: Weights,
) -> None:  # fmt: skip
    n, rows = batch.sequences, len(batch.x)
    transpose(w.up, work.down)
    transpose(w.recurrent, work.back)
    work.carried.fill(0)
    rated = batch.emphasis.any()
    for start in range((rows - 1) // len(work.delta) * len(work.delta), -1, -len(work.delta)):
        stop = min(start + len(work.delta), rows)
        x, v, a = batch.x[start:stop], states.v[start:stop], states.a[start:stop]
        r, drift = states.r[start + n : stop + n], work.drift[start:stop]
        delta, spare = work.delta[: len(x)], work.spare[: len(x)]
        delta.fill(0)
        for row in range(start, stop):
            if batch.emphasis[row]:
                _discriminate(w, batch, row, states.a[row], delta[row - start], slope)
        if len(batch.withheld):
            guess(w, work.down, r, drift)
            _infer(w, batch.withheld[start:stop], r, drift, spare, delta, slope)

        _sample(r, dice + start * r.shape[1], spare)
        guess(w, work.down, spare, drift)
        _subtract(x, v, alpha, drift, slope.visible_bias)
        accumulate(drift, w.up, a, FORWARDS)  # a is now the reconstruction's
        for first in range(len(x) - n, -1, -n):
            step = slice(first, first + n)
            _carry(r[step], a[step], alpha, work.carried, delta[step], slope.hidden_bias)
            accumulate(delta[step], work.back, work.carried, first // n)
        accumulate(states.r[start:stop].T, delta, slope.recurrent, FORWARDS)
        accumulate(v.T, delta, slope.up, FORWARDS)
        accumulate(drift.T, a, slope.up, FORWARDS)
        if rated:
            _steepen(x, v, r, a, alpha, delta, work.down, slope.steepness)


@kernel
def _discriminate(
    w: Weights, batch: Batch, row: int, a: Singles, delta: Singles, slope: Weights
) -> None:
    odds, top, total = totals(w, a), -math.inf, 0.0
    for value in range(len(odds)):
        odds[value] += batch.offsets[row, value]
        top = max(top, odds[value])
    for value in range(len(odds)):
        total += math.exp(odds[value] - top)
    for value in range(len(odds)):
        chance = math.exp(odds[value] - top) / total
        error = np.float32(batch.emphasis[row] * (chance - (value == batch.labels[row])))
        slope.desire_bias[value] += error
        for j in range(len(a)):
            part = error * sigmoid(a[j] + w.desires[value, j])
            delta[j] += part
            slope.desires[value, j] += part


@lean_kernel
def _infer(
    w: Weights, withheld: Singles, r: Singles, guesses: Singles,
    spare: Singles, delta: Singles, slope: Weights,
) -> None:  # fmt: skip
    for row in range(len(r)):
        for i in range(guesses.shape[1]):
            error = guesses[row, i] - withheld[row, i]
            guesses[row, i] = 0 if math.isnan(error) else error
            slope.visible_bias[i] += guesses[row, i]
    accumulate(guesses.T, r, slope.up, FORWARDS)
    spare.fill(0)
    accumulate(guesses, w.up, spare, FORWARDS)
    for row in range(len(r)):
        for j in range(r.shape[1]):
            delta[row, j] += spare[row, j] * r[row, j] * (np.float32(1) - r[row, j])


@inline
def _uniform(count: int) -> np.float32:
    """A counter through MurmurHash3's finaliser. Unlike a generator's draws, these vectorise."""
    u = np.uint32
    bits = u(u(u(count) ^ u(count) >> u(16)) * u(0x85EBCA6B))
    bits = u(u(bits ^ bits >> u(13)) * u(0xC2B2AE35))
    return np.float32(np.int32(bits >> u(8))) * np.float32(2**-24)


@lean_kernel
def _sample(r: Singles, dice: int, out: Singles) -> None:
    for row in range(len(r)):
        for j in range(r.shape[1]):
            out[row, j] = _uniform(dice + row * r.shape[1] + j) < r[row, j]


@lean_kernel
def _subtract(x: Singles, v: Singles, alpha: np.float32, drift: Singles, bias: Singles) -> None:
    """An unknown unit is its own reconstruction, and teaches nothing."""
    for row in range(len(x)):
        for i in range(x.shape[1]):
            moved = drift[row, i] - v[row, i]
            drift[row, i] = moved = np.float32(0) if math.isnan(x[row, i]) else moved
            bias[i] += alpha * moved


@lean_kernel
def _carry(
    r: Singles, a: Singles, alpha: np.float32, carried: Singles, delta: Singles, bias: Singles
) -> None:
    """Complete one step's `delta`, and leave in `a` the reconstruction's part of it."""
    for k in range(len(r)):
        for j in range(r.shape[1]):
            negative, now = alpha * sigmoid(a[k, j]), r[k, j]
            total = delta[k, j] + now * (carried[k, j] * (np.float32(1) - now) - alpha) + negative
            a[k, j], delta[k, j], carried[k, j] = negative, total, 0
            bias[j] += total


@kernel
def _steepen(
    x: Singles, v: Singles, r: Singles, negative: Singles,
    alpha: np.float32, delta: Singles, down: Singles, slope: Singles,
) -> None:  # fmt: skip
    """This leaves out v's own free energy, which would fall if v showed nothing."""
    for row in range(len(x)):
        for j in range(r.shape[1]):
            delta[row, j] += alpha * r[row, j] - negative[row, j]
    pull = np.zeros_like(v)
    accumulate(delta, down, pull, FORWARDS)
    for row in range(len(x)):
        for i in range(x.shape[1]):
            shown = np.float32(0) if math.isnan(x[row, i]) else x[row, i]
            slope[i] += pull[row, i] * shown * v[row, i] * (np.float32(1) - v[row, i])


@lean_kernel
def _shift_biases(w: Weights, by: np.float32) -> None:
    for matrix in (w.up, w.recurrent):
        for i in range(len(matrix)):
            for j in range(matrix.shape[1]):
                w.hidden_bias[j] += by * matrix[i, j]
    for i in range(len(w.up)):
        total = np.float32(0)
        for j in range(w.up.shape[1]):
            total += w.up[i, j]
        w.visible_bias[i] += by * total


@lean_kernel
def _centre(slope: Weights, visible: int) -> None:
    half = np.float32(0.5)
    for i in range(len(slope.up)):
        for j in range(slope.up.shape[1]):
            shared = half * (slope.hidden_bias[j] + slope.visible_bias[i])
            slope.up[i, j] = (slope.up[i, j] - shared) * (i < visible)
    for i in range(len(slope.recurrent)):
        for j in range(len(slope.recurrent)):
            slope.recurrent[i, j] -= half * slope.hidden_bias[j]


@lean_kernel
def _adam(flat: Singles, slope: Singles, moments: Singles, rate: np.float32) -> None:
    f, mean, square = np.float32, moments[0], moments[1]
    for i in range(len(flat)):
        mean[i] = f(0.9) * mean[i] + f(0.1) * slope[i] + f(1e-20)  # never a slow denormal
        square[i] = f(0.99) * square[i] + f(0.01) * slope[i] * slope[i] + f(1e-12)
        flat[i] -= rate * mean[i] / np.sqrt(square[i])
