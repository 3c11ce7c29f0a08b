"""What kernels remember about each attempt: a row of integers, and queues that grow on demand.

An attempt has a *slot*, its row in `state`. A fresh row is all zeros. A *ring* is a queue of
four-cell entries: four cells of the row describe it, and its entries lie in the shared `pool`.
Entries keep the index that they were pushed with, so other cells can point at them. A full ring
moves to twice the space at the end of the pool, and the next attempt in that slot inherits it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rightseat.agents.kernel import inline, lean_kernel

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Truths = NDArray[np.uint8]

BASE, CAPACITY, HEAD, TAIL = range(4)
RING = 4  # cells that describe a ring
_SMALLEST = 4  # entries


class Arena:
    def __init__(self) -> None:
        self._kept: list[int] = []  # for each cell, 1 if it outlives an attempt
        self._rings: list[int] = []  # where each starts in a row
        self.empty()

    def empty(self) -> None:
        self.state: Ints = np.zeros((0, 0), np.int64)
        self.pool: Ints = np.ones((1, 4), np.int64)  # pool[0, 0] is the first free entry

    def cells(self, count: int, *, ring: bool = False) -> int:
        """Lay out a ring if asked, then `count` more cells, and return where they start."""
        start = len(self._kept)
        self._rings += [start] * ring
        self._kept += [1, 1, 0, 0] * ring + [0] * count
        return start

    def clear(self, slot: int) -> None:
        """Ready a slot for a new attempt."""
        if slot >= len(self.state):
            grown = np.zeros((2 * slot + 1, len(self._kept)), np.int64)
            if len(self.state):
                grown[: len(self.state)] = self.state
            self.state = grown
        self.state[slot] *= np.array(self._kept, np.int64)

    def make_room(self, entries: int) -> None:
        """Have so many entries free. Pages that are never written cost no memory."""
        used = int(self.pool[0, 0])
        grown = np.empty((2 * used + entries + entries // 4, 4), np.int64)
        grown[:used] = self.pool[:used]
        self.pool = grown

    def save(self) -> list[Any]:
        return [self.state, self.pool[: self.pool[0, 0]]]

    def adopt(self, saved: list[Any], slots: list[int]) -> None:
        """Append some slots of a saved arena, with their rings."""
        rows, rings = saved[0][slots], np.array(self._rings, np.int64)
        used, sizes = self.pool[0, 0], rows[:, rings + CAPACITY]
        bases = sizes.cumsum().reshape(sizes.shape) - sizes
        moved = np.repeat((rows[:, rings + BASE] - bases).ravel(), sizes.ravel())
        rows[:, rings + BASE] = used + bases
        self.state = np.concatenate([self.state, rows]) if len(self.state) else rows
        self.pool = np.concatenate([self.pool[:used], saved[1][moved + np.arange(len(moved))]])
        self.pool[0, 0] = len(self.pool)


@inline
def growth(cells: Ints, pushes: int) -> int:
    """The most entries that a ring can take from the pool in so many pushes."""
    taken, capacity = 0, cells[CAPACITY]
    while capacity < cells[TAIL] - cells[HEAD] + pushes:
        capacity = max(2 * capacity, _SMALLEST)
        taken += capacity
    return taken


@inline
def entry(cells: Ints, index: int) -> np.uint64:
    """Where a ring's entry lies in the pool. Unsigned, so that numba adds no wrap-around test."""
    return np.uint64(cells[BASE] + (index & (cells[CAPACITY] - 1)))


@inline
def push(cells: Ints, pool: Ints) -> np.uint64:
    if cells[TAIL] - cells[HEAD] == cells[CAPACITY]:
        _grow(cells, pool)
    cells[TAIL] += 1
    return entry(cells, cells[TAIL] - 1)


@lean_kernel
def _grow(cells: Ints, pool: Ints) -> None:
    base, capacity = pool[0, 0], max(2 * cells[CAPACITY], _SMALLEST)
    for index in range(cells[HEAD], cells[TAIL]):
        for cell in range(4):
            pool[base + (index & (capacity - 1)), cell] = pool[entry(cells, index), cell]
    pool[0, 0] += capacity
    cells[BASE], cells[CAPACITY] = base, capacity


@inline
def as_float(cell: int) -> float:
    return np.int64(cell).view(np.float64)


@inline
def as_cell(number: float) -> np.int64:
    return np.float64(number).view(np.int64)
