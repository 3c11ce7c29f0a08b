"""The operators that remember: each takes one attempt's next ticks and that attempt's cells.

Times count from the attempt's first tick. A cell that holds a time holds it plus one, so that the
zero of a fresh slot means "never".
"""

import math

from rightseat.agents.kernel import inline
from rightseat.agents.task.logic.arena import (
    HEAD,
    RING,
    TAIL,
    Floats,
    Ints,
    Truths,
    as_cell,
    as_float,
    entry,
    push,
)
from rightseat.agents.task.logic.graph import POSSIBLY, SURELY

MISSING, REJECTED = 2, 3  # cells of `hold` that count values


@inline
def limit(bounds: Ints, times: Ints, x: Floats, out: Floats, cells: Ints) -> None:
    """Reject a value out of range, or too far from both the last good one and the one before it.

    The first test lets the signal return after a spike, and the second carries it over a splice.
    """
    lowest, highest = as_float(bounds[0]), as_float(bounds[1])
    rate = as_float(bounds[2]) * 1e-9 * (1 + 1e-12)  # a ns, and not a rounding error short
    good_time, good = cells[0], as_float(cells[1])
    last_time, last = cells[2], as_float(cells[3])
    for i in range(len(times)):
        now, value = times[i] + 1, x[i]
        out[i] = value if math.isnan(value) else math.inf
        if lowest <= value <= highest and math.isfinite(value):
            if (
                good_time == 0
                or rate == math.inf
                or abs(value - good) <= rate * (now - good_time)
                or abs(value - last) <= rate * (now - last_time)
            ):
                out[i], good_time, good = value, now, value
            last_time, last = now, value
    cells[0], cells[1], cells[2], cells[3] = good_time, as_cell(good), last_time, as_cell(last)


@inline
def hold(stale: int, default: float, times: Ints, x: Floats, out: Floats, cells: Ints) -> None:
    expires, held = cells[0], as_float(cells[1])
    for i in range(len(times)):
        value = x[i]
        if math.isfinite(value):
            expires, held = times[i] + stale + 1, value
        elif math.isnan(value):
            cells[MISSING] += 1
            value = held if times[i] < expires else default
        else:
            cells[REJECTED] += 1
            expires, value = 0, math.nan
        out[i] = value
    cells[0], cells[1] = expires, as_cell(held)


@inline
def prev(p: Truths, out: Truths, cells: Ints) -> None:
    out[0] = cells[0]
    for i in range(len(p) - 1):
        out[i + 1] = p[i]
    cells[0] = p[len(p) - 1]


@inline
def prev_number(x: Floats, out: Floats, cells: Ints) -> None:
    out[0] = as_float(cells[0]) if cells[1] else math.nan
    for i in range(len(x) - 1):
        out[i + 1] = x[i]
    cells[0], cells[1] = as_cell(x[len(x) - 1]), 1


@inline
def held_for(duration: int, times: Ints, p: Truths, out: Truths, cells: Ints) -> None:
    possibly, surely = cells[0], cells[1]  # when the current run of p will be long enough
    for i in range(len(times)):
        now, due = times[i] + 1, times[i] + 1 + duration
        possibly = (possibly if possibly else due) * (p[i] & POSSIBLY)
        surely = (surely if surely else due) * (p[i] >> 1)
        out[i] = p[i] & ((now >= possibly) * POSSIBLY | (now >= surely) * SURELY)
    cells[0], cells[1] = possibly, surely


@inline
def _pick(bit: int, one: int, zero: int) -> int:
    """Choose without a branch, which a noisy signal would make the processor mispredict."""
    return zero ^ ((one ^ zero) & -bit)


@inline
def since(high: int, times: Ints, p: Truths, q: Truths, out: Truths, cells: Ints) -> None:
    """`p since[0, high] q`, for which only the latest q matters."""
    possibly, surely = cells[0], cells[1]  # when that q leaves the window
    for i in range(len(times)):
        now, expires = times[i], times[i] + high + 1
        possibly = _pick(q[i] & POSSIBLY, expires, _pick(p[i] & POSSIBLY, possibly, 0))
        surely = _pick(q[i] >> 1, expires, _pick(p[i] >> 1, surely, 0))
        out[i] = (now < possibly) * POSSIBLY | (now < surely) * SURELY
    cells[0], cells[1] = possibly, surely


@inline
def since_delayed(
    bounds: Ints, times: Ints, p: Truths, q: Truths, out: Truths, cells: Ints, pool: Ints
) -> None:
    """`p since[low, high] q`: ticks wait in a ring until they are `low` old."""
    low, high = bounds[0], bounds[1]
    possibly, surely = cells[RING], cells[RING + 1]
    possibly_from, surely_from = cells[RING + 2], cells[RING + 3]  # the entry where p last failed
    for i in range(len(times)):
        now, index = times[i], cells[TAIL]
        at = push(cells, pool)
        pool[at, 0], pool[at, 1] = now, q[i]
        may, sure = p[i] & POSSIBLY, p[i] >> 1
        possibly, possibly_from = _pick(may, possibly, 0), _pick(may, possibly_from, index)
        surely, surely_from = _pick(sure, surely, 0), _pick(sure, surely_from, index)
        head = cells[HEAD]
        while now - pool[entry(cells, head), 0] >= low:
            expires, then = pool[entry(cells, head), 0] + high + 1, pool[entry(cells, head), 1]
            possibly = _pick(then & (head >= possibly_from), expires, possibly)
            surely = _pick(then >> 1 & (head >= surely_from), expires, surely)
            head += 1
        cells[HEAD] = head
        out[i] = (now < possibly) * POSSIBLY | (now < surely) * SURELY
    cells[RING], cells[RING + 1] = possibly, surely
    cells[RING + 2], cells[RING + 3] = possibly_from, surely_from
