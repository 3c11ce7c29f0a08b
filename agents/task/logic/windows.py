"""Statistics over a sliding window, at a cost that does not depend on its length.

The window is a queue made of two stacks (Tangwongsan, Hirzel and Schneider 2017). The older part
holds the summary of each of its suffixes, and the newer part one running summary. Nothing is ever
subtracted, so rounding does not build up, and an unknown value counts for exactly as long as it
is in the window.

A summary is two floats: a sum and its rounding error, a mean and its squared deviations, the
first and last value, or an extreme.
"""

import math

import numpy as np

from rightseat.agents.kernel import inline, kernel, lean_kernel
from rightseat.agents.task.logic.arena import (
    HEAD,
    RING,
    TAIL,
    Floats,
    Ints,
    as_cell,
    as_float,
    entry,
    push,
)
from rightseat.agents.task.logic.graph import FOREVER, Op

# Entries [HEAD, SPLIT) are the older part, [SPLIT, ENTERED) the newer, and the rest are still too
# recent for a window with a lower bound.
SPLIT, ENTERED, NEWER_A, NEWER_B = range(RING, RING + 4)
WINDOW_CELLS = 4
_TIME, _VALUE, _A, _B = range(4)


@inline
def _single(op: int, x: float) -> tuple[float, float]:
    return x, x if op == Op.CHANGE else 0.0


@inline
def _merge(
    op: int, n: int, older: tuple[float, float], m: int, newer: tuple[float, float]
) -> tuple[float, float]:
    """The summary of `n` older values followed by `m` newer ones."""
    if n == 0 or m == 0:
        return newer if n == 0 else older
    a, b = older[0], newer[0]
    if op == Op.MEAN:
        total = a + b
        part = total - a
        return total, older[1] + newer[1] + ((a - (total - part)) + (b - part))
    if op == Op.STD:
        share = m / (n + m)
        return a + (b - a) * share, older[1] + newer[1] + (b - a) * (b - a) * n * share
    if math.isnan(a) or math.isnan(b):
        return math.nan, math.nan
    if op == Op.CHANGE:
        return a, newer[1]
    return (min(a, b) if op == Op.MIN else max(a, b)), 0.0


@inline
def _statistic(op: int, n: int, summary: tuple[float, float]) -> float:
    a, b = summary
    if n == 0:
        return math.nan
    if op == Op.MEAN:
        # Dividing in two exact halves makes the mean of equal values that very value.
        rough = np.float64(np.float32(a / n)) if abs(a) < 1e38 else a / n
        value = float(rough + ((a - rough * n) + b) / n)
    elif op == Op.STD:
        value = math.sqrt(b / n) + 0.0 * a
    else:
        value = b - a if op == Op.CHANGE else a
    return value if math.isfinite(value) else math.nan


@lean_kernel
def slide(
    op: int, low: int, high: int, times: Ints, x: Floats, out: Floats, cells: Ints, pool: Ints
) -> None:
    newer = as_float(cells[NEWER_A]), as_float(cells[NEWER_B])
    split, entered = cells[SPLIT], cells[ENTERED]
    for i in range(len(times)):
        now = times[i]
        at = push(cells, pool)
        pool[at, _TIME], pool[at, _VALUE] = now, as_cell(x[i])
        while entered < cells[TAIL] and now - pool[entry(cells, entered), _TIME] >= low:
            value = as_float(pool[entry(cells, entered), _VALUE])
            newer = _merge(op, entered - split, newer, 1, _single(op, value))
            entered += 1
        head = entered if high == FOREVER else cells[HEAD]
        while head < entered and now - pool[entry(cells, head), _TIME] > high:
            if head == split:
                suffix = 0.0, 0.0
                for index in range(entered - 1, head, -1):
                    at = entry(cells, index)
                    single = _single(op, as_float(pool[at, _VALUE]))
                    suffix = _merge(op, 1, single, entered - 1 - index, suffix)
                    pool[at, _A], pool[at, _B] = as_cell(suffix[0]), as_cell(suffix[1])
                split = entered
            head += 1
        cells[HEAD] = head
        n, m, at = max(split - head, 0), entered - split, entry(cells, head)
        whole = _merge(op, n, (as_float(pool[at, _A]), as_float(pool[at, _B])), m, newer)
        out[i] = _statistic(op, n + m, whole)
    cells[NEWER_A], cells[NEWER_B] = as_cell(newer[0]), as_cell(newer[1])
    cells[SPLIT], cells[ENTERED] = split, entered


@inline
def _node(op: int, x: Floats, tree: Floats, index: int) -> tuple[float, float]:
    return _single(op, x[index - len(x)]) if index >= len(x) else (tree[index, 0], tree[index, 1])


@kernel
def summarise(op: int, x: Floats) -> Floats:
    """A tree for `look_up`, in which node n sums up 2n and 2n + 1, and `x` follows the nodes."""
    tree, count, stop = np.empty((len(x), 2)), 1, len(x)
    while stop > 1:
        for index in range((stop + 1) // 2, stop):
            older, newer = _node(op, x, tree, 2 * index), _node(op, x, tree, 2 * index + 1)
            tree[index, 0], tree[index, 1] = _merge(op, count, older, count, newer)
        count, stop = 2 * count, (stop + 1) // 2
    return tree


@kernel
def look_up(op: int, x: Floats, tree: Floats, firsts: Ints, lasts: Ints) -> Floats:
    """The statistic of any windows of a finished signal, each in logarithmic time."""
    out = np.empty(len(firsts))
    for i in range(len(out)):
        left, right, count = firsts[i] + len(x), lasts[i] + 1 + len(x), 1
        n, m, older, newer = 0, 0, (0.0, 0.0), (0.0, 0.0)
        while left < right:
            if left & 1:
                older, n = _merge(op, n, older, count, _node(op, x, tree, left)), n + count
            if right & 1:
                newer, m = _merge(op, count, _node(op, x, tree, right - 1), m, newer), m + count
            left, right, count = (left + 1) >> 1, right >> 1, 2 * count
        out[i] = _statistic(op, n + m, _merge(op, n, older, m, newer))
    return out
