"""Per-tick bookkeeping that is too frequent for Python: stretches, and time at each verdict."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rightseat.agents.cog.inference import Verdicts
from rightseat.agents.cog.product import Singles
from rightseat.agents.kernel import lean_kernel
from rightseat.agents.task.logic.arena import Arena, Ints, Truths
from rightseat.agents.task.logic.graph import FALSE, TRUE, UNKNOWN
from rightseat.agents.task.logic.monitor import BATCH, SLOT, START, STOP

_OPEN, _STANDING, _START, _END, _AROSE, _WATCH_CELLS = range(6)
_TICKS, _LAST_TIME, _OUT_OF_CONDITIONS, _LAST_VERDICTS = range(4)


class Watch(NamedTuple):
    """Something that forms stretches: a rule's unit while it is not outvoted, or a bare truth."""

    truth: int  # the row of its condition
    merge: int
    unit: int = -1
    construct: int = 0
    value: int = 0


class Edge(NamedTuple):
    row: int
    opens: int  # or 0 when the stretch closes
    watch: int
    start: int
    end: int


class Stretches:
    def __init__(self, watches: Sequence[Watch]) -> None:
        self.arena = Arena()
        self.arena.cells(_WATCH_CELLS * len(watches))
        self._watches = np.array(watches, np.int64).reshape(-1, len(Watch._fields))
        self._edges = np.empty((2 * BATCH * len(watches), len(Edge._fields)), np.int64)

    def step(
        self, runs: Ints, times: Ints, truths: Truths, drives: Singles, verdicts: Verdicts
    ) -> list[Edge]:
        count = _follow(
            self._watches, self.arena.state, runs, times, truths, drives, verdicts, self._edges
        )
        return [Edge(*edge) for edge in self._edges[:count].tolist()] if count else []

    def finish(self, slot: int) -> tuple[list[Edge], list[int]]:
        """The stretches that are still open, and the watches whose condition ever held."""
        cells = list(enumerate(self.arena.state[slot].reshape(-1, _WATCH_CELLS).tolist()))
        edges = [Edge(0, 0, watch, c[_START], c[_END]) for watch, c in cells if c[_OPEN]]
        return edges, [watch for watch, c in cells if c[_AROSE]]


class Dwell:
    """How long each construct has had each value. A verdict lasts until the next tick."""

    def __init__(self, constructs: int, values: int, active: int, conditions: int) -> None:
        """`active` and `conditions` are rows of truths."""
        self.arena = Arena()
        self.arena.cells(_LAST_VERDICTS + constructs * (values + 2))
        self._constructs, self._values = constructs, values
        self._active, self._conditions = active, conditions

    def step(self, runs: Ints, times: Ints, truths: Truths, verdicts: Verdicts) -> None:
        active, conditions = truths[self._active], truths[self._conditions]
        _dwell(self.arena.state, self._values, runs, times, active, conditions, verdicts)

    def ticks(self, slot: int) -> int:
        return int(self.arena.state[slot, _TICKS])

    def duration(self, slot: int) -> int:
        return int(self.arena.state[slot, _LAST_TIME])

    def in_conditions(self, slot: int) -> bool:
        return not self.arena.state[slot, _OUT_OF_CONDITIONS]

    def times(self, slot: int, construct: int) -> list[int]:
        first = _LAST_VERDICTS + self._constructs + construct * (self._values + 1) + 1
        return list(self.arena.state[slot, first : first + self._values].tolist())


@lean_kernel
def _follow(
    watches: Ints,
    state: Ints,
    runs: Ints,
    times: Ints,
    truths: Truths,
    drives: Singles,
    verdicts: Verdicts,
    edges: Ints,
) -> int:
    count = 0
    for watch in range(len(watches)):
        truth, merge, unit = truths[watches[watch, 0]], watches[watch, 1], watches[watch, 2]
        construct, value = watches[watch, 3], watches[watch, 4]
        for run in range(len(runs)):
            cells = state[runs[run, SLOT]][_WATCH_CELLS * watch :]
            is_open, standing, end = cells[_OPEN] != 0, cells[_STANDING] != 0, cells[_END]
            arose = cells[_AROSE] != 0
            for row in range(np.uint64(runs[run, START]), np.uint64(runs[run, STOP])):
                now, on = times[row], truth[row] == TRUE
                arose |= on
                if unit >= 0:
                    on = (drives[row, unit] > 0) & (verdicts[row, construct] == value)
                standing &= on | (truth[row] == UNKNOWN)  # unknown does not end a stretch
                if is_open & (not standing) & (now - end >= merge):
                    edges[count, 0], edges[count, 1], edges[count, 2] = row, 0, watch
                    edges[count, 3], edges[count, 4] = cells[_START], end
                    count, is_open = count + 1, False
                if on & (not is_open):
                    edges[count, 0], edges[count, 1], edges[count, 2] = row, 1, watch
                    count, is_open, cells[_START] = count + 1, True, now
                standing |= on
                end = max(end, now * on)
            cells[_OPEN], cells[_STANDING], cells[_END] = is_open, standing, end
            cells[_AROSE] = arose
    return count


@lean_kernel
def _dwell(
    state: Ints,
    values: int,
    runs: Ints,
    times: Ints,
    active: Truths,
    conditions: Truths,
    verdicts: Verdicts,
) -> None:
    constructs = verdicts.shape[1]
    for run in range(len(runs)):
        cells = state[runs[run, SLOT]]
        cells[_TICKS] += runs[run, STOP] - runs[run, START]
        last, spent = cells[_LAST_VERDICTS:], cells[_LAST_VERDICTS + constructs :]
        for row in range(runs[run, START], runs[run, STOP]):
            for construct in range(constructs):
                # A verdict is kept plus one, so that bin 0 takes the time that does not count.
                spent[construct * (values + 1) + last[construct]] += times[row] - cells[_LAST_TIME]
                last[construct] = (verdicts[row, construct] + 1) * (active[row] == TRUE)
            cells[_LAST_TIME] = times[row]
            cells[_OUT_OF_CONDITIONS] |= conditions[row] == FALSE
