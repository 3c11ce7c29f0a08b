import itertools

import numpy as np
import pytest

from rightseat.agents.cog import rtcrbm
from rightseat.agents.cog.learning import training
from rightseat.agents.cog.product import accumulate


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def slow_loss(w, batch, generative, echo):
    """The summed loss in double precision, with the reconstruction held still."""
    v = sigmoid(np.nan_to_num(batch.x * w.steepness))
    r, loss = np.zeros((batch.sequences, len(w.hidden_bias))), 0.0
    for first in range(0, len(v), batch.sequences):
        rows = slice(first, first + batch.sequences)
        context = r @ w.recurrent + w.hidden_bias
        a = v[rows] @ w.up + context
        totals = (
            np.logaddexp(0, a[:, None] + w.desires).sum(2) + w.desire_bias + batch.offsets[rows]
        )
        chosen = totals[np.arange(len(a)), batch.labels[rows]]
        loss += batch.emphasis[rows] @ (np.logaddexp.reduce(totals, 1) - chosen)
        for sign, seen in ((1, v[rows]), (-1, echo[rows])):
            energy = -seen @ w.visible_bias - np.logaddexp(0, seen @ w.up + context).sum(1)
            loss += generative * sign * energy.sum()
        r, withheld = sigmoid(a), batch.withheld[rows]
        guess = r @ w.up.T + w.visible_bias
        loss += np.nansum(np.logaddexp(0, guess) - withheld * guess)
    return loss


@pytest.mark.parametrize(
    ("sequences", "generative"), [(1, 0.0), (9, 0.0), (1, 0.7), (9, 0.7), (50, 0.7)]
)
def test_gradients_match_finite_differences(sequences, generative):
    rng, rows = np.random.default_rng(sequences), 6 * sequences
    trainer = training.Trainer(32, 64, 3, rng)
    trainer.flat[:] += rng.normal(0, 0.25, len(trainer.flat))
    x = np.where(rng.random((rows, 32)) < 0.1, np.nan, rng.normal(size=(rows, 32))).astype("f4")
    emphasis = (rng.random(rows) * (np.arange(rows) % 3 > 0)).astype("f4")
    offsets = rng.normal(size=(rows, 3)).astype("f4")
    withheld = np.where(np.isnan(x), rng.random(x.shape), np.nan).astype("f4")
    batch = training.Batch(x, rng.integers(0, 3, rows), emphasis, offsets, sequences, withheld)
    trainer.differentiate(batch, generative)
    echo = trainer.states.v.astype(float) + trainer.work.drift
    exact = rtcrbm.Weights(*(part.astype(float) for part in trainer.weights))
    for name, part, slope in zip(exact._fields, exact, trainer.gradient, strict=True):
        if name == "steepness" and generative:
            continue  # it leaves out v's own free energy on purpose
        for at in rng.integers(0, part.size, 8):
            ends = []
            for nudge in (1e-5, -2e-5):
                part.flat[at] += nudge
                ends.append(slow_loss(exact, batch, generative, echo))
            part.flat[at] += 1e-5
            assert slope.flat[at] == pytest.approx(
                (ends[0] - ends[1]) / 2e-5, abs=1e-3, rel=2e-3
            ), name


def exact_log_likelihood(w, sequence):
    """For four binary visible units, summing over all sixteen states. The others stay at ½."""
    states = np.full((16, 32), 0.5)
    states[:, :4] = list(itertools.product([0, 1], repeat=4))
    r, total = np.zeros(32), 0.0
    for state in sequence:
        a = states @ w.up + r @ w.recurrent + w.hidden_bias
        goodness = states @ w.visible_bias + np.logaddexp(0, a).sum(1)
        total += goodness[state] - np.logaddexp.reduce(goodness)
        r = sigmoid(a[state])
    return total / len(sequence)


def test_contrastive_divergence_raises_the_exact_likelihood_beyond_what_frequencies_give():
    sequence = [0b1100, 0b0110, 0b0011, 0b1001] * 6
    x = np.full((24, 32), np.nan, "f4")
    x[:, :4] = [[30 if state >> 3 - bit & 1 else -30 for bit in range(4)] for state in sequence]
    batch = training.Batch(x, np.zeros(24, int), np.zeros(24, "f4"), np.zeros((24, 2), "f4"), 1)
    trainer, scores = training.Trainer(4, 32, 2, np.random.default_rng(0)), []
    for _ in range(3):
        scores.append(exact_log_likelihood(trainer.weights, sequence))
        for _ in range(150):
            trainer.step(batch, 0.01, 1)
    assert scores[0] < scores[1] and scores[0] < -2.5 and scores[2] > np.log(1 / 4)


@pytest.mark.parametrize(("rows", "depth", "width"), [(1, 7, 160), (19, 300, 32), (8, 128, 128)])
def test_the_dense_product_equals_numpys(rows, depth, width):
    rng = np.random.default_rng(0)
    x, w, start = (rng.random(s, "f4") for s in ((rows, depth), (depth, width), (rows, width)))
    for turn, layout in enumerate((x, np.asfortranarray(x))):
        accumulate(layout, w, out := start.copy(), turn)
        np.testing.assert_allclose(out, start + x @ w, rtol=1e-5)
