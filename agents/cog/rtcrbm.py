"""Training the RTCRBM's free units, and filling in what is unknown from what is known.

    v = σ(steepness · x)      a(t) = v · up + r(t−1) · recurrent + hidden_bias      r(t) = σ(a(t))

The discriminative term of the loss is the cross-entropy of the ratings, where a value
y has the total offset[y] + desire_bias[y] + Σ softplus(a + desires[y]) (Larochelle and Bengio
2008). The generative one is contrastive divergence: the free energy of v less that of its
reconstruction. A third term, where units were hidden from the network on purpose, is the
cross-entropy of its guess at them, which teaches it to infer what is unknown. All are carried back
through r (Sutskever, Hinton and Taylor 2008).
"""

import math
from typing import NamedTuple

import numpy as np

from rightseat.agents.cog.hidden import sigmoid
from rightseat.agents.cog.model.model import Machine
from rightseat.agents.cog.product import DENSE, Singles, accumulate, aligned
from rightseat.agents.kernel import kernel, lean_kernel
from rightseat.agents.task.logic.arena import Ints


class Weights(NamedTuple):
    """Views of one flat array. The visible layer is padded to a multiple of `DENSE`."""

    up: Singles  # [visible, hidden]
    recurrent: Singles  # [hidden before, hidden]
    desires: Singles  # [value, hidden]
    hidden_bias: Singles
    visible_bias: Singles
    steepness: Singles  # [visible]
    desire_bias: Singles  # [value]


class Batch(NamedTuple):
    """Some sequences side by side: row = step × sequences + sequence."""

    x: Singles  # [row, visible], NaN where unknown
    labels: Ints  # [row]
    emphasis: Singles  # [row], 0 where there is no rating
    offsets: Singles  # [row, value]
    sequences: int
    withheld: Singles = np.zeros((0, 0), np.float32)  # [row, visible]: v where x hides it, or NaN


class Work(NamedTuple):
    """Arrays with a row for each row of a batch. `r` has one more step, of zeros, before them."""

    v: Singles
    echo: Singles  # the reconstruction of v
    a: Singles
    context: Singles  # a without v's part
    r: Singles
    noise: Singles  # uniform, to sample the hidden units with
    delta: Singles
    spare: Singles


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


def workspace(rows: int, sequences: int, w: Weights) -> Work:
    visible, hidden = w.up.shape
    wide = [aligned(rows + sequences * (name == "r"), hidden) for name in Work._fields[2:]]
    return Work(aligned(rows, visible), aligned(rows, visible), *wide)


class Trainer:
    """Adam. `generative` weighs contrastive divergence against the ratings."""

    def __init__(self, visible: int, hidden: int, values: int, rng: np.random.Generator) -> None:
        self.flat, self.weights = allocate(visible, hidden, values)
        self.weights.up[:visible] = rng.normal(0, 3 / math.sqrt(visible), (visible, hidden))
        self.weights.recurrent[:] = rng.normal(0, 0.01, (hidden, hidden))
        self.weights.desires[:] = rng.normal(0, 0.1, (values, hidden))
        self.weights.steepness[:], self._visible = 1, visible
        _shift_biases(self.weights, np.float32(-0.5))
        self._slope, self.gradient = allocate(visible, hidden, values)
        self._moments, self._steps = np.zeros((2, len(self.flat)), np.float32), 0
        self._rng, self._work = rng, workspace(0, 0, self.weights)

    def step(self, batch: Batch, rate: float, generative: float) -> None:
        self.differentiate(batch, generative)
        self._steps += 1
        unbiased = rate * math.sqrt(1 - 0.99**self._steps) / (1 - 0.9**self._steps)
        # The step is taken as if units ran from −½ to ½. Otherwise every weight acts on the biases.
        _shift_biases(self.weights, np.float32(0.5))
        _centre(self.gradient, self._visible)
        _adam(self.flat, self._slope, self._moments, np.float32(unbiased))
        _shift_biases(self.weights, np.float32(-0.5))

    def differentiate(self, batch: Batch, generative: float) -> Work:
        """Leave the gradient of the batch's summed loss in `gradient`."""
        if (len(self._work.a), len(self._work.r)) != (len(batch.x), len(batch.x) + batch.sequences):
            self._work = workspace(len(batch.x), batch.sequences, self.weights)
        self._slope[:] = 0
        self._rng.random(dtype=np.float32, out=self._work.noise)
        forward(self.weights, batch, self._work)
        _backward(self.weights, batch, self._work, np.float32(generative), self.gradient)
        return self._work


@lean_kernel
def _squash(a: Singles, out: Singles) -> None:
    for row in range(len(a)):
        for j in range(a.shape[1]):
            out[row, j] = sigmoid(a[row, j])


@lean_kernel
def _add(out: Singles, keep: np.float32, other: Singles) -> None:
    """out = keep · out + other, where `other` may be one row for all."""
    for row in range(len(out)):
        source = other[min(row, len(other) - 1)]
        for j in range(out.shape[1]):
            out[row, j] = keep * out[row, j] + source[j]


@kernel
def forward(w: Weights, batch: Batch, work: Work) -> None:
    x, n, one, zero = batch.x, batch.sequences, np.float32(1), np.float32(0)
    for row in range(len(x)):
        for i in range(x.shape[1]):
            work.v[row, i] = sigmoid(zero if math.isnan(x[row, i]) else w.steepness[i] * x[row, i])
    work.a[:] = 0
    accumulate(work.v, w.up, work.a)
    _add(work.context, zero, w.hidden_bias.reshape((1, -1)))
    for first in range(0, len(x), n):
        a, context = work.a[first : first + n], work.context[first : first + n]
        accumulate(work.r[first : first + n], w.recurrent, context)
        _add(a, one, context)
        _squash(a, work.r[first + n : first + 2 * n])


@kernel
def totals(w: Weights, a: Singles) -> Singles:
    """What one row's hidden units add to each value."""
    out = w.desire_bias.copy()
    for value in range(len(out)):
        for j in range(len(a)):
            energy = a[j] + w.desires[value, j]
            out[value] += max(energy, 0) + math.log1p(math.exp(-abs(energy)))
    return out


@kernel
def _guess(w: Weights, down: Singles, hidden: Singles, out: Singles) -> None:
    _add(out, np.float32(0), w.visible_bias.reshape((1, -1)))
    accumulate(hidden, down, out)
    _squash(out, out)


@kernel
def _transposed(matrix: Singles) -> Singles:
    out = np.empty((matrix.shape[1], matrix.shape[0]), np.float32)
    for first in range(0, len(matrix), 16):  # a cache line of `out` at a time
        for j in range(len(out)):
            line = out[j][first:]
            for i in range(16):
                line[i] = matrix[np.uint64(first + i), j]
    return out


@kernel
def _discriminate(w: Weights, batch: Batch, work: Work, slope: Weights) -> None:
    work.delta[:] = 0
    for row in np.flatnonzero(batch.emphasis):
        odds = totals(w, work.a[row]) + batch.offsets[row]
        odds = np.exp(odds - odds.max())
        for value in range(len(odds)):
            error = batch.emphasis[row] * (odds[value] / odds.sum() - (value == batch.labels[row]))
            slope.desire_bias[value] += error
            for j in range(work.a.shape[1]):
                part = np.float32(error) * sigmoid(work.a[row, j] + w.desires[value, j])
                work.delta[row, j] += part
                slope.desires[value, j] += part


@kernel
def _backward(w: Weights, batch: Batch, work: Work, alpha: np.float32, slope: Weights) -> None:
    x, n, rows, hidden = batch.x, batch.sequences, len(batch.x), len(w.hidden_bias)
    v, echo, delta, spare, r = work.v, work.echo, work.delta, work.spare, work.r[n:]
    down, back = _transposed(w.up), _transposed(w.recurrent)
    _discriminate(w, batch, work, slope)
    if len(batch.withheld):
        _guess(w, down, r, echo)
        for row in range(rows):
            for i in range(x.shape[1]):
                error = echo[row, i] - batch.withheld[row, i]
                echo[row, i] = 0 if math.isnan(error) else error
                slope.visible_bias[i] += echo[row, i]
        accumulate(echo.T, r, slope.up)
        spare[:] = 0
        accumulate(echo, w.up, spare)
        for row in range(rows):
            for j in range(hidden):
                delta[row, j] += spare[row, j] * r[row, j] * (np.float32(1) - r[row, j])

    for row in range(rows):
        for j in range(hidden):
            spare[row, j] = work.noise[row, j] < r[row, j]
    _guess(w, down, spare, echo)
    for row in range(rows):
        for i in range(
            x.shape[1]
        ):  # an unknown unit is its own reconstruction, and teaches nothing
            echo[row, i] = v[row, i] if math.isnan(x[row, i]) else echo[row, i]
            slope.visible_bias[i] += alpha * (echo[row, i] - v[row, i])
    negative = work.context
    accumulate(echo, w.up, negative)

    # `delta` becomes the loss's slope in `context`, and `spare` its slope in v's part of `a`.
    carried = np.zeros((n, hidden), np.float32)
    for first in range(rows - n, -1, -n):
        for k in range(n):
            row = first + k
            for j in range(hidden):
                negative[row, j] = alpha * sigmoid(negative[row, j])
            for j in range(hidden):
                through = carried[k, j] * r[row, j] * (np.float32(1) - r[row, j])
                spare[row, j] = delta[row, j] + through - alpha * r[row, j]
            for j in range(hidden):
                delta[row, j], carried[k, j] = spare[row, j] + negative[row, j], 0
                slope.hidden_bias[j] += delta[row, j]
        accumulate(delta[first : first + n], back, carried)
    accumulate(work.r[:rows].T, delta, slope.recurrent)
    accumulate(v.T, spare, slope.up)
    accumulate(echo.T, negative, slope.up)

    # Steepness leaves out v's own free energy, which would fall if v showed nothing.
    if batch.emphasis.any():
        for row in range(rows):
            for j in range(hidden):
                spare[row, j] += alpha * r[row, j]
        pull = np.zeros_like(v)
        accumulate(spare, down, pull)
        for row in range(rows):
            for i in range(x.shape[1]):
                shown = np.float32(0) if math.isnan(x[row, i]) else x[row, i]
                slope.steepness[i] += pull[row, i] * shown * v[row, i] * (np.float32(1) - v[row, i])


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


@kernel
def complete(w: Weights, v: Singles, periods: Ints, state: Singles) -> Singles:
    """The network's guess at every visible unit, with those of `v` clamped and unknown at ½.

    `periods` numbers the period of the row before, and then each row's. `state` carries r of the
    period before, and the latest r.
    """
    r = np.zeros((len(v), state.shape[1]), np.float32)
    _add(r, np.float32(0), w.hidden_bias.reshape((1, -1)))
    accumulate(v, w.up, r)
    for row in range(len(v)):
        if periods[row + 1] != periods[row]:
            _add(state[:1], np.float32(0), state[1:])
        accumulate(state[:1], w.recurrent, r[row : row + 1])
        _squash(r[row : row + 1], r[row : row + 1])
        _add(state[1:], np.float32(0), r[row : row + 1])
    guesses = np.zeros_like(v)
    _guess(w, _transposed(w.up), r, guesses)
    return guesses
