"""What one action does, learned one effect at a time.

For each effect, such as the change in one sensor, state splitting finds the regions in which it is
of one kind. It may cut on the effects before it, so those that go together stay together, while
each needs only the few cuts that bear on it. A moment at which the action was not taken borrows the
effect from a *donor*: a real transition of its region.
"""

from typing import NamedTuple

import numpy as np

from rightseat.agents.explorer.splitting import Rows, grow, lay_out
from rightseat.agents.explorer.tree import Floats, Ints, locate
from rightseat.agents.kernel import kernel

ALPHA = 0.01
TRIFLE = 0.02  # of an effect's standard deviation
MOST_REGIONS = 1024
CANDIDATES = 4  # donors compared in the search for a similar one
RARE = 0.15  # the share of a region's transitions, below which an effect is rare
# Irrational and unrelated, so that two effects' donors do not move in step.
_STRIDES = np.sqrt([2, 3, 5, 7, 11, 13, 19])


class Loan(NamedTuple):
    """By moment."""

    donor: Ints
    rare: Floats  # 1 where the effect is possible but rare


class Effects:
    def __init__(self, table: Floats, weight: Floats, places: Floats) -> None:
        """`table` has a row for each real transition: first its causes, then its effects.

        `weight` is the share of each column's evidence that counts. Transitions are similar when
        their rows of `places` are close.
        """
        rows, columns = table.shape
        sample = lay_out(table, np.arange(columns), np.zeros(rows, np.int64), 1)
        self._sample, self._places = sample._replace(weight=weight), places

    def lend(self, column: int, moments: Floats, places: Floats) -> Loan:
        """Donors of one effect, for `moments` whose rows are filled in up to its column."""
        sample = self._sample
        effect, ascending = sample.columns[column], sample.order[column]
        if effect[ascending[0]] == effect[ascending[-1]]:
            return Loan(np.zeros(len(moments), np.int64), np.zeros(len(moments)))
        known = sample._replace(columns=sample.columns[:column], order=sample.order[:column])
        trifle = TRIFLE * effect.std() + 1e-9 * np.abs(effect).max()
        growth = grow(known, effect[None], np.array([trifle]), ALPHA, MOST_REGIONS)
        region, stride = locate(growth.tree, moments), _STRIDES[column % len(_STRIDES)]
        share = np.bincount(growth.state, effect != 0) / np.bincount(growth.state)
        donor = find_donors(places, region, self._places, growth.state, ascending, stride)
        return Loan(donor, ((share > 0) & (share < RARE))[region].astype(np.float64))


@kernel
def find_donors(
    places: Floats, region: Ints, theirs: Floats, their_region: Ints, ascending: Rows, stride: float
) -> Ints:
    """For each of the `places`, a near one of `theirs` in the same region.

    A region's moments stride round its donors, which are `ascending` by effect. So any run of
    moments gets each effect in nearly its true share, which a random draw would not give.
    """
    size = np.bincount(their_region)
    first, filled = np.cumsum(size) - size, np.zeros_like(size)
    ranked = np.empty(len(ascending), np.int64)
    for row in ascending:
        ranked[first[their_region[row]] + filled[their_region[row]]] = row
        filled[their_region[row]] += 1
    donors, turn = np.zeros(len(places), np.int64), np.zeros(len(size))
    for moment in range(len(places)):
        own = region[moment]
        turn[own] += stride
        turn[own] -= int(turn[own])
        rank, nearest = int(turn[own] * size[own]), np.inf
        for _ in range(min(CANDIDATES, size[own])):
            donor, distance = ranked[first[own] + rank], 0.0
            for sensor in range(places.shape[1]):
                distance += (places[moment, sensor] - theirs[donor, sensor]) ** 2
            if distance < nearest:
                donors[moment], nearest = donor, distance
            rank = rank + 1 if rank + 1 < size[own] else 0
    return donors
