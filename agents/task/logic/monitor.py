"""The monitor: the value of every formula that is known on its own tick.

The graph becomes a table of instructions that one kernel interprets, so a new task compiles
nothing. The kernel takes a *batch* of ticks from any number of attempts and runs each instruction
down the whole batch, which pays for interpreting once a batch and lets the loops vectorise.
"""

import math

import numpy as np

from rightseat.agents.kernel import inline, lean_kernel
from rightseat.agents.task.logic import past, windows
from rightseat.agents.task.logic.arena import Arena, Floats, Ints, Truths, as_float, growth
from rightseat.agents.task.logic.graph import TRUE, UNKNOWN, WINDOWS, Graph, Node, Op

BATCH = 1024  # ticks at most
_PITCH = BATCH + 72  # keeps the rows from landing in the same cache sets

_TRANSPOSED = 64  # ticks at a time, which stay in the fastest cache

SLOT, START, STOP = range(3)  # a *run* is one attempt's consecutive rows of a batch
_OP, _OUT, _A, _B, _CELLS, _HAS_RING, _LOW, _HIGH, _CONSTANTS = range(9)
_STATE = {
    Op.LIMIT: 4,
    Op.HOLD: 4,
    Op.PROFILE: 1,
    Op.PREV: 1,
    Op.PREV_NUMBER: 2,
    Op.FOR: 2,
    Op.SINCE: past.SINCE_CELLS,
}


class Monitor:
    """After a step, `numbers[row[node]]` or `truths[row[node]]` holds a node's values."""

    def __init__(self, graph: Graph, spare_truths: int = 0) -> None:
        self.arena = Arena()
        self.row: dict[int, int] = {}
        self._cells: dict[int, int] = {}
        present = [(i, node) for i, node in enumerate(graph.nodes) if not node.future]
        columns = sum(node.op == Op.COLUMN for _, node in present)
        numbers, truths, code = columns, 0, []
        for index, node in present:
            if node.op == Op.COLUMN:
                self.row[index] = node.low
            elif node.op < Op.TRUTH:
                self.row[index], numbers = numbers, numbers + 1
            else:
                self.row[index], truths = truths, truths + 1
            if node.op not in (Op.COLUMN, Op.NUMBER, Op.TRUTH):
                code.append(self._instruction(index, node))
        self._code = np.array(code, np.int64).reshape(-1, _CONSTANTS + 3)
        self._profiles = {
            index: self._cells[source]
            for index, node in present
            for source in (index, *node.args[:1])
            if graph[source].op == Op.PROFILE
        }
        self.first_spare = truths
        self.numbers: Floats = np.zeros((numbers, _PITCH))
        self.truths: Truths = np.zeros((truths + spare_truths, _PITCH), np.uint8)
        for index, node in present:
            if node.op == Op.NUMBER:
                self.numbers[self.row[index]] = node.constants[0]
        self.truths[self.row[graph.true]] = TRUE

    def step(self, runs: Ints, times: Ints, values: Floats) -> None:
        """Advance by a batch: `times[tick]` in ns, and `values[tick, input]`."""
        arena = self.arena
        while needed := _step(
            self._code, arena.state, arena.pool, self.numbers, self.truths, runs, times, values
        ):
            arena.make_room(needed)

    def set_profile(self, slot: int, node: int, value: float) -> None:
        """Give one of the trainee's constants. `node` is the variable's, even if it is a truth."""
        self.arena.state[slot, self._profiles[node]] = np.float64(value).view(np.int64)

    def forget(self, row: int) -> None:
        """Make everything but the constants unknown on one row."""
        ops, outs = self._code[:, _OP], self._code[:, _OUT]
        self.truths[outs[ops > Op.TRUTH], row] = UNKNOWN
        self.numbers[outs[ops < Op.TRUTH], row] = math.nan

    def losses(self, slot: int, guard: int) -> tuple[int, int]:
        """How many of a variable's values were missing, and how many rejected."""
        cells = self.arena.state[slot, self._cells[guard] :]
        return int(cells[past.MISSING]), int(cells[past.REJECTED])

    def _instruction(self, index: int, node: Node) -> list[int]:
        size = windows.WINDOW_CELLS if node.op in WINDOWS else _STATE.get(node.op, 0)
        ring = node.op in WINDOWS or (node.op == Op.SINCE and node.low > 0)
        self._cells[index] = self.arena.cells(size, ring=ring)
        a, b = self.row[node.args[0]], self.row[node.args[-1]]
        constants = np.array([*node.constants, 0, 0, 0][:3], np.float64).view(np.int64)
        places = self.row[index], a, b, self._cells[index]
        return [node.op, *places, ring, node.low, node.high, *constants]


@inline
def _finite(x: float) -> float:
    return x if math.isfinite(x) else math.nan


@inline
def _calculate(op: int, n: int, x: Floats, y: Floats, out: Floats) -> None:
    if op == Op.ADD:
        for i in range(n):
            out[i] = _finite(x[i] + y[i])
    elif op == Op.SUBTRACT:
        for i in range(n):
            out[i] = _finite(x[i] - y[i])
    elif op == Op.MULTIPLY:
        for i in range(n):
            out[i] = _finite(x[i] * y[i])
    elif op == Op.DIVIDE:
        for i in range(n):
            out[i] = _finite(x[i] / y[i])
    elif op == Op.SQRT:
        for i in range(n):
            out[i] = np.sqrt(x[i])
    elif op == Op.COS:
        for i in range(n):
            out[i] = math.cos(x[i])
    else:
        for i in range(n):
            out[i] = abs(x[i])


@inline
def _compare(op: int, n: int, x: Floats, y: Floats, out: Truths) -> None:
    # With NaN on either side a comparison and its opposite both fail, which gives unknown.
    if op == Op.ABOVE:
        for i in range(n):
            out[i] = TRUE if x[i] > y[i] else (not x[i] <= y[i])
    elif op == Op.AT_LEAST:
        for i in range(n):
            out[i] = TRUE if x[i] >= y[i] else (not x[i] < y[i])
    else:
        for i in range(n):
            out[i] = TRUE if x[i] == y[i] else not (x[i] < y[i]) | (x[i] > y[i])


@inline
def _connect(op: int, n: int, p: Truths, q: Truths, out: Truths) -> None:
    if op == Op.AND:
        for i in range(n):
            out[i] = p[i] & q[i]
    elif op == Op.OR:
        for i in range(n):
            out[i] = p[i] | q[i]
    else:
        for i in range(n):
            out[i] = UNKNOWN if p[i] == UNKNOWN else p[i] ^ TRUE


@lean_kernel
def _step(
    code: Ints,
    state: Ints,
    pool: Ints,
    numbers: Floats,
    truths: Truths,
    runs: Ints,
    times: Ints,
    values: Floats,
) -> int:
    """Gives 0 or, with nothing changed, how many entries the pool must first have free."""
    n, needed = len(times), 0
    for line in range(len(code)):
        for run in range(len(runs) * code[line, _HAS_RING]):
            cells = state[runs[run, SLOT]][code[line, _CELLS] :]
            needed += growth(cells, runs[run, STOP] - runs[run, START])
    if pool[0, 0] + needed > len(pool):
        return needed
    for first in range(0, n, _TRANSPOSED):
        for column in range(values.shape[1]):
            source, target = values[first:], numbers[column][first:]
            for i in range(min(_TRANSPOSED, n - first)):
                target[i] = source[i, column]
    for line in range(len(code)):
        op, out, a, b = code[line, _OP], code[line, _OUT], code[line, _A], code[line, _B]
        if Op.ABOVE <= op <= Op.EQUAL:
            _compare(op, n, numbers[a], numbers[b], truths[out])
        elif Op.NOT <= op <= Op.OR:
            _connect(op, n, truths[a], truths[b], truths[out])
        elif Op.ADD <= op <= Op.ABS or op <= Op.COS:
            _calculate(op, n, numbers[a], numbers[b], numbers[out])
        elif op == Op.TIME:
            for i in range(n):
                numbers[out, i] = times[i]
        elif op == Op.AS_NUMBER:
            for i in range(n):
                numbers[out, i] = math.nan if truths[a, i] == UNKNOWN else truths[a, i] >> 1
        else:
            for run in range(len(runs)):
                cells = state[runs[run, SLOT]][code[line, _CELLS] :]
                rows = slice(runs[run, START], runs[run, STOP])
                if op > Op.TRUTH:
                    _remember_truths(code[line], rows, times[rows], truths, cells, pool)
                else:
                    _remember_numbers(code[line], rows, times[rows], numbers, cells, pool)
    return 0


@inline
def _remember_truths(
    line: Ints, rows: slice, times: Ints, truths: Truths, cells: Ints, pool: Ints
) -> None:
    p, q, out = truths[line[_A]][rows], truths[line[_B]][rows], truths[line[_OUT]][rows]
    if line[_OP] == Op.PREV:
        past.prev(p, out, cells)
    elif line[_OP] == Op.FOR:
        past.held_for(line[_LOW], times, p, out, cells)
    else:
        past.since(line[_LOW:], times, p, q, out, cells, pool)


@inline
def _remember_numbers(
    line: Ints, rows: slice, times: Ints, numbers: Floats, cells: Ints, pool: Ints
) -> None:
    x, out = numbers[line[_A]][rows], numbers[line[_OUT]][rows]
    if line[_OP] == Op.PROFILE:
        out[:] = as_float(cells[0])
    elif line[_OP] == Op.HOLD:
        past.hold(line[_HIGH], as_float(line[_CONSTANTS]), times, x, out, cells)
    elif line[_OP] == Op.LIMIT:
        past.limit(line[_CONSTANTS:], times, x, out, cells)
    elif line[_OP] == Op.PREV_NUMBER:
        past.prev_number(x, out, cells)
    else:
        windows.slide(line[_OP], line[_LOW], line[_HIGH], times, x, out, cells, pool)
