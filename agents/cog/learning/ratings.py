"""Ratings as they come, as rated ticks: moved earlier by their lateness, and spread out."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from rightseat.agents.cog.learning.history import History
from rightseat.agents.cog.learning.likelihood import Samples
from rightseat.agents.task.logic.arena import Ints

MOST = 60_000  # rated ticks that are learned from; beyond it they are thinned evenly
_SPREAD = 30  # ticks at most that stand for one stretch or attempt
_OWN = 0.25  # what a trainee's own rating counts for
_SAME_MOMENT = 10**9  # ns


class Placed(NamedTuple):
    """One subject's ratings, each with the first and last tick that it is about."""

    attempts: Ints
    first: Ints
    last: Ints
    values: Ints
    assessors: Ints
    own: Ints
    names: list[str]  # of the assessors


def place(history: History, subject: str, late: int) -> Placed:
    """`late` is in ns, for the ratings of moments and stretches that do not give their own."""
    parts, names = [np.empty((6, 0), np.int64)], dict[str, int]()
    for index, attempt in enumerate(history.attempts):
        for ratings in attempt.ratings:
            if ratings.subject == subject:
                shift = late if ratings.late is None else ratings.late
                ticks = np.searchsorted(attempt.times, ratings.bounds - shift, "right") - 1
                if ratings.whole:
                    ticks[:] = [[0], [len(attempt.times) - 1]]
                fill = np.ones(len(ratings.values), np.int64)
                who = names.setdefault(ratings.assessor, len(names)) * fill
                first, last = history.starts[index] + np.maximum(ticks, 0)
                parts.append(
                    np.array([index * fill, first, last, ratings.values, who, ratings.own * fill])
                )
    table = np.hstack(parts)
    attempts, first, last, values, assessors, own = table[
        :, np.lexsort((table[1], table[4], table[0]))
    ]
    return Placed(attempts, first, last, values, assessors, own, list(names))


def spread(placed: Placed) -> tuple[Samples, Ints]:
    """The rated ticks, and which rating each is from. `rows` is left as the ticks."""
    counts = np.minimum(placed.last - placed.first + 1, _SPREAD)
    kept = np.arange(0, len(counts), -(-int(counts.sum()) // MOST) or 1)
    source = np.repeat(kept, counts[kept])
    nth = np.arange(len(source)) - np.repeat(np.cumsum(counts[kept]) - counts[kept], counts[kept])
    length = (placed.last - placed.first + 1)[source]
    ticks = placed.first[source] + (2 * nth + 1) * length // (2 * counts[source])
    # A long rating says more than a moment's, but far less than one for each of its ticks.
    weights = np.where(placed.own[source], _OWN, 1) / np.sqrt(counts[source])
    return Samples(ticks, ticks, placed.values[source], weights, placed.assessors[source]), source


def shared_moments(history: History, placed: Placed) -> list[tuple[str, str, Ints, Ints]]:
    """For each two assessors, what each said where both rated the same time."""
    clock = history.times[placed.last] + placed.attempts * (history.longest + 3 * _SAME_MOMENT)
    found = []
    for one, other in combinations(range(min(len(placed.names), 12)), 2):
        mine, theirs = (np.flatnonzero(placed.assessors == who) for who in (one, other))
        theirs = theirs[np.argsort(clock[theirs])]
        middles = clock[theirs][:-1] + np.diff(clock[theirs]) // 2
        nearest = theirs[np.searchsorted(middles, clock[mine])]
        close = np.abs(clock[nearest] - clock[mine]) <= _SAME_MOMENT
        if close.any():
            said = placed.values[mine[close]], placed.values[nearest[close]]
            found.append((placed.names[one], placed.names[other], *said))
    return found
