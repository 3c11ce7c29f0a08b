"""The operators that remember: each takes one attempt's next ticks and that attempt's cells.

Times count from the attempt's first tick. A cell that holds a time holds it plus one, so that the
zero of a fresh slot means "never".
"""

import math

import numpy as np

from rightseat.agents.kernel import inline
from rightseat.agents.task.logic.arena import (
    BASE,
    CAPACITY,
    HEAD,
    RING,
    TAIL,
    Floats,
    Ints,
    Truths,
    as_cell,
    as_float,
    push,
)
from rightseat.agents.task.logic.graph import POSSIBLY, SURELY, TRUE, UNKNOWN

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
    whole = True
    for i in range(len(times)):  # this loop vectorises, and most batches need no other
        out[i] = x[i]
        whole &= math.isfinite(x[i])
    if whole:
        cells[0], cells[1] = times[len(x) - 1] + stale + 1, as_cell(x[len(x) - 1])
        return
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


# The cells of `since`: two for each bit of the truth, then the index after the last unknown tick.
# A ring comes before them when there is a lower bound.
SINCE_CELLS = 5
_MASKS = np.array([0, -1, -1, -1])
_EXPIRES, _FAILED, _KNOWN_FROM = 0, 1, 4


@inline
def since(
    bounds: Ints, times: Ints, p: Truths, q: Truths, out: Truths, cells: Ints, pool: Ints
) -> None:
    """`p since[low, high] q`. A q counts once it is `low` old, and until then waits in a ring."""
    low, high, n = bounds[0], bounds[1], len(times)
    own = cells[RING:] if low else cells
    first, head = (cells[TAIL], cells[HEAD]) if low else (0, 0)
    unknown = False
    for i in range(n):
        unknown |= (p[i] == UNKNOWN) | (q[i] == UNKNOWN)
        out[i] = 0
    # While nothing is unknown the two bits are the same, and one pass serves both.
    agree = own[_EXPIRES] == own[2 + _EXPIRES] and max(own[_FAILED], head) == max(
        own[2 + _FAILED], head
    )
    agree = agree and not unknown and own[_KNOWN_FROM] <= head
    for bit in range(POSSIBLY, POSSIBLY + 1 if agree else SURELY + 1):
        plane, truth = own[2 * bit - 2 :], TRUE if agree else bit
        if low:
            head = _since_delayed(low, high, bit, truth, times, p, q, out, plane, cells, pool)
        else:
            expires = plane[_EXPIRES]
            for i in range(n):
                # Masks from a table: the compiler would turn a choice into a branch.
                holds, renewed = _MASKS[bit & p[i]], _MASKS[bit & q[i]]
                expires = expires & (holds & ~renewed) | (times[i] + high + 1) & renewed
                out[i] |= truth * (times[i] < expires)
            plane[_EXPIRES] = expires
    if agree:
        own[2 + _EXPIRES], own[2 + _FAILED] = own[_EXPIRES], own[_FAILED]
    if low:
        own[_KNOWN_FROM] = first + n if unknown else own[_KNOWN_FROM]
        cells[HEAD], cells[TAIL] = head, max(head, first)
        for i in range(cells[TAIL] - first, n):
            at = push(cells, pool)
            pool[at, 0], pool[at, 1] = times[i], q[i]


@inline
def _since_delayed(
    low: int, high: int, bit: int, truth: int,
    times: Ints, p: Truths, q: Truths, out: Truths, plane: Ints, ring: Ints, pool: Ints,
) -> int:  # fmt: skip
    """One bit. Ticks are indexed as in the ring; returns the first that is not yet `low` old.

    Truths are multiplied in, because a noisy signal would make the processor mispredict a branch.
    """
    expires, failed, head, first = plane[_EXPIRES], plane[_FAILED], ring[HEAD], ring[TAIL]
    base, mask = ring[BASE], ring[CAPACITY] - 1
    for i in range(len(times)):
        now, holds = times[i], np.int64(p[i] & bit != 0)
        expires, failed = expires & -holds, max(failed, (first + i) & (holds - 1))
        while head < first:
            at = np.uint64(base + (head & mask))
            then, counts = pool[at, 0], pool[at, 1] & bit != 0
            if now - then < low:
                break
            expires = max(expires, (then + high + 1) * (counts & (head >= failed)))
            head += 1
        while head >= first and now - times[np.uint64(head - first)] >= low:
            then, counts = times[np.uint64(head - first)], q[np.uint64(head - first)] & bit != 0
            expires = max(expires, (then + high + 1) * (counts & (head >= failed)))
            head += 1
        out[i] |= truth * (now < expires)
    plane[_EXPIRES], plane[_FAILED] = expires, failed
    return head  # type: ignore[no-any-return]
