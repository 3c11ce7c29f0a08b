"""How well held-out verdicts agree with the ratings."""

import numpy as np

from rightseat.agents.task.logic.arena import Floats, Ints

_DRAWS = 1000
_FEWEST_GROUPS = 12  # for a bootstrap to mean anything


def confusion(rated: Ints, verdicts: Ints, size: int) -> Ints:
    return np.bincount(rated * size + verdicts, minlength=size * size).reshape(size, size)


def kappa(table: Ints | Floats) -> Floats:
    """Cohen's κ of a confusion table, or of each in a stack. 0 where it is undefined."""
    total = table.sum((-1, -2))
    chance = (table.sum(-1) * table.sum(-2)).sum(-1) / np.maximum(total, 1)
    beyond = np.trace(table, axis1=-1, axis2=-2) - chance
    return np.asarray(beyond / np.maximum(total - chance, 1e-9))


def interval(rated: Ints, verdicts: Ints, groups: Ints, size: int) -> tuple[float, float]:
    """95%, from resampling whole groups. With few, each is first cut into consecutive parts."""
    distinct = np.unique(groups)
    parts = -(-_FEWEST_GROUPS // len(distinct))
    chunks = [c for g in distinct for c in np.array_split(np.flatnonzero(groups == g), parts)]
    tables = np.array([confusion(rated[chunk], verdicts[chunk], size) for chunk in chunks])
    counts = np.random.default_rng(0).multinomial(
        len(chunks), [1 / len(chunks)] * len(chunks), _DRAWS
    )
    low, high = np.percentile(kappa(np.tensordot(counts, tables, 1)), [2.5, 97.5])
    return float(low), float(high)


def calibration(rated: Ints, chances: Floats) -> list[tuple[float, float, int]]:
    """By bands of confidence in the likeliest value: how confident, how often right, how many."""
    confidence, right = chances.max(0), chances.argmax(0) == rated
    bands = np.digitize(confidence, [0.6, 0.7, 0.8, 0.9, 0.97])
    inside = [bands == band for band in np.unique(bands)]
    return [(float(confidence[at].mean()), float(right[at].mean()), int(at.sum())) for at in inside]
