"""What the other actions would have done.

Counted naively, each action is judged at the places within a state where it happened to be tried,
and that difference can swamp the actions' own. So every action is judged at the same moments. State
splitting first finds the regions in which an action has one kind of effect. The effect that it had
at a similar moment in the region is then applied to this one (relative transitions).
"""

from typing import NamedTuple

import numpy as np

from rightseat.agents.explorer.experience import UNKNOWN, Transitions
from rightseat.agents.explorer.grid import Scales, cells, measure
from rightseat.agents.explorer.splitting import Floats, Ints, grow, lay_out, locate
from rightseat.agents.kernel import kernel

ALPHA = 0.01
TRIFLE = 0.02  # of an effect's standard deviation
MOST_REGIONS = 1024
CANDIDATES = 4  # moments compared in the search for a similar one
FINE_GRID = 64
FEWEST_MOMENTS = 3000
SHARE_OF_MOMENTS = 0.5
FEWEST_OF_A_CELL = 4


class Imagined(NamedTuple):
    moments: Floats  # (moments, features)
    tried: Ints  # the actions that were ever taken
    transitions: Transitions  # every moment with the first of them, then with the second, …


def imagine(seen: Transitions, usable: Ints) -> Imagined:
    """Every tried action at a spread of the moments seen, judging by the `usable` features."""
    scales, tried = measure(seen, usable), np.unique(seen.action)
    rows = _spread_out(cells(seen.before, scales, FINE_GRID))
    moments = seen.before[rows]
    changes = map(seen.change, np.flatnonzero(scales.weight).tolist())
    effects = np.array([seen.reward, seen.ended, *changes])
    donors = []
    for action in tried:
        takers = np.flatnonzero(seen.action == action)
        before, own = seen.before[takers], np.ascontiguousarray(effects[:, takers])
        sample = lay_out(before, usable, np.zeros_like(takers), 1)
        trifle = TRIFLE * own.std(axis=1) + 1e-9 * np.abs(own).max(axis=1)
        tree = grow(sample, own, trifle, ALPHA, MOST_REGIONS).tree
        region = locate(tree, before)
        order = np.argsort(region, kind="stable")
        first = np.searchsorted(region[order], np.arange(region.max() + 2))
        similar = find_donors(moments, locate(tree, moments), before[order], first, scales.weight)
        donors.append(np.where(seen.action[rows] == action, rows, takers[order[similar]]))
    lent, before = seen.take(np.concatenate(donors)), np.tile(moments, (len(tried), 1))
    return Imagined(
        moments, tried, lent._replace(before=before, after=replay(before, lent, scales))
    )


def _spread_out(cell: Ints) -> Ints:
    """Rows that take only so many moments from each cell, evenly spaced through its history."""
    count = np.bincount(cell)
    wanted = min(len(cell), max(FEWEST_MOMENTS, SHARE_OF_MOMENTS * len(cell)))
    room = float(FEWEST_OF_A_CELL)
    while np.minimum(count, int(room)).sum() < wanted:
        room *= 1.2
    order = np.argsort(cell, kind="stable")
    size = count[cell[order]]
    rank = np.arange(len(cell)) - (np.cumsum(count) - count)[cell[order]]
    return np.sort(order[rank * int(room) % size < int(room)])


@kernel
def find_donors(moments: Floats, region: Ints, takers: Floats, first: Ints, weight: Floats) -> Ints:
    """For each moment, a similar row of `takers`, in which each region has a run from `first`."""
    donors = np.zeros(len(moments), np.int64)
    turn = np.zeros(len(first), np.int64)
    for moment in range(len(moments)):
        own = region[moment]
        start, size = first[own], first[own + 1] - first[own]
        # The window moves on by one, so that equally similar donors get equal turns.
        turn[own] += 1
        nearest = np.inf
        for place in range(turn[own], turn[own] + min(CANDIDATES, size)):
            donor, distance = start + place % size, 0.0
            for sensor in range(len(weight)):
                distance += weight[sensor] * (moments[moment, sensor] - takers[donor, sensor]) ** 2
            if distance < nearest:
                donors[moment], nearest = donor, distance
    return donors


@kernel
def replay(before: Floats, donors: Transitions, scales: Scales) -> Floats:
    """The features after each moment, had it changed as the same row of `donors` did."""
    sensors = len(scales.weight)
    after = np.empty_like(before)
    for row in range(len(before)):
        for sensor in range(sensors):
            own = before[row, sensor]
            was, became = donors.before[row, sensor], donors.after[row, sensor]
            if was == became:
                became = own
            elif max(abs(own), abs(was), abs(became)) < UNKNOWN:
                became = min(max(became + (own - was), scales.low[sensor]), scales.high[sensor])
            after[row, sensor], after[row, sensors + sensor] = became, became - own
    return after
