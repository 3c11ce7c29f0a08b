"""Signals that were logged apart, each at its own rate, as the ticks of one attempt.

There is a tick whenever any signal has a value, and the others are missing on it.
"""

from collections.abc import Iterator

import numpy as np

from rightseat.agents.sim import values
from rightseat.agents.sim.playback import Block
from rightseat.agents.sim.table.reader import Piece
from rightseat.agents.task.logic.arena import Floats, Ints
from rightseat.bus import seat

VALUES = 100_000_000  # in one attempt, all of which are held in memory
_BLOCK_CELLS = 1 << 20


class Merger:
    def __init__(self, width: int) -> None:
        self.size = 0
        self._signals: list[list[tuple[Ints, Floats]]] = [[] for _ in range(width)]
        self._origin: float | None = None

    def add(self, piece: Piece) -> None:
        self._origin = piece.origin if self._origin is None else self._origin
        grain = seat.grain(self._origin)
        times = piece.block.times + round((piece.origin - self._origin) / grain) * grain
        for i, column in zip(piece.inputs, piece.block.values.T, strict=False):
            if (held := ~np.isnan(column)).any():
                self._signals[i].append((times[held], column[held]))
                self.size += int(held.sum())

    def apart(self) -> bool:
        """Whether some signal begins over an hour after all that began before it have ended."""
        spans = sorted((s[0][0][0], s[-1][0][-1]) for s in self._signals if s)
        ends = np.maximum.accumulate([end for _, end in spans] or [0])
        return any(start - end > 3600e9 for (start, _), end in zip(spans[1:], ends, strict=False))

    def blocks(self, notes: dict[str, int | str]) -> Iterator[Block]:
        signals = {}
        for i, parts in enumerate(self._signals):
            if parts:
                times, column = (np.concatenate(side) for side in zip(*parts, strict=True))
                order = np.argsort(times, kind="stable")
                signals[i] = times[order], column[order]
                replaced = int((np.diff(signals[i][0]) == 0).sum())
                values.count(notes, "values replaced at the same time", replaced)
        every = np.unique(np.concatenate([t for t, _ in signals.values()] or [np.zeros(0, int)]))
        step = _BLOCK_CELLS // max(len(self._signals), 1)
        for first in range(0, len(every), step):
            now = every[first : first + step]
            ticks = np.full((len(now), len(self._signals)), np.nan)
            for i, (times, column) in signals.items():
                mine = slice(times.searchsorted(now[0]), times.searchsorted(now[-1], "right"))
                ticks[now.searchsorted(times[mine]), i] = column[mine]
            yield Block(now - every[0], ticks)
