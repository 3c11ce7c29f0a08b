"""Turn the surroundings of one item, the root, into bitmaps.

A *row* is a stretch that a rule may lie in: a whole sequence, or one placing of the window. Within
a row, X ⇒ Y holds exactly if each x first occurs before each y last occurs. So with one bitmap of
rows for each pair (x, y), the rows of any rule are the AND of its pairs. Only rows that hold the
root, and only items that are frequent around it, get bits.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rightseat.agents.kernel import inline, kernel
from rightseat.agents.tutor.mining.database import Index, Ints
from rightseat.agents.tutor.mining.prefetch import look_ahead

Words = NDArray[np.uint64]

WORD = 64
NEVER = np.iinfo(np.int32).max
# The first two columns of a table: rows that hold x at all, and rows in which the required right
# side follows it. Each further column adds one optional y to the required ones.
PRESENT, REQUIRED, OPTIONAL = 0, 1, 2


class Root(NamedTuple):
    times: Ints  # where it occurs
    window: int


class Tally(NamedTuple):
    support: Ints  # [code]
    last_sequence: Ints  # [code]


class Candidates(NamedTuple):
    codes: Ints  # the required ones first
    required: int
    max_size: int


class Tile(NamedTuple):
    """When each candidate occurs in 64 rows. All other items share a last, unread slot."""

    slot: Ints  # [code]
    time: Ints  # [slot, row]
    required: int


class Table(NamedTuple):
    bits: Words  # [x, column, word]; x = 0 stands for all the required left items together
    ends: Words  # [word] marks the last row of each sequence
    grouped: bool  # whether some sequence has several rows


@inline
def _tally(index: Index, tally: Tally, sequence: int, start: int, stop: int) -> None:
    # Unsigned subscripts spare the check for negative ones, which doubles the cost of these scans.
    for entry in range(np.uint32(index.first_entry[start]), np.uint32(index.first_entry[stop])):
        code = np.uint32(index.code[entry])
        tally.support[code] += tally.last_sequence[code] != sequence
        tally.last_sequence[code] = sequence


@kernel
def survey(index: Index, root: Root, goal: Ints, beside: Tally, after: Tally) -> None:
    """Count the sequences in which each item could join the root's side, or follow the root.

    `goal` holds the times of an item that must follow, or is empty.
    """
    beside_done = after_done = next_goal = 0
    for occurrence in range(len(root.times)):
        look_ahead(index, root.times, occurrence, root.window, root.window)
        time = root.times[occurrence]
        sequence = index.sequence[time]
        stop = min(time + root.window, index.first_time[sequence + 1])
        if len(goal):
            while next_goal < len(goal) and goal[next_goal] <= time:
                next_goal += 1
            if next_goal == len(goal) or goal[next_goal] >= stop:
                continue
        # The left side leaves the window's last itemset to the right side.
        start = max(time - root.window + 2, index.first_time[sequence])
        _tally(index, beside, sequence, max(start, beside_done), stop - 1)
        _tally(index, after, sequence, max(time + 1, after_done), stop)
        beside_done, after_done = stop - 1, stop


@kernel
def place_rows(index: Index, root: Root, left: Tile, starts: Ints) -> int:
    """Write the first time of each row that holds the root, and give their number.

    A window need only start at a left candidate, and need never run past its sequence's end.
    """
    rows, done, previous = 0, 0, -1
    for occurrence in range(len(root.times)):
        look_ahead(index, root.times, occurrence, root.window, 0)
        time = root.times[occurrence]
        sequence = index.sequence[time]
        begin = index.first_time[sequence]
        latest = max(begin, index.first_time[sequence + 1] - root.window)
        start = max(time - root.window + 1, begin, done)
        for entry in range(index.first_entry[start], index.first_entry[time + 1]):
            if previous == latest:
                break
            row = min(index.time[entry], latest)
            if row != previous and left.slot[index.code[entry]] < len(left.time) - 1:
                starts[rows] = row
                rows += 1
                previous = row
        done = time + 1
    return rows


@inline
def _earlier(left: Tile, x: int, right: Tile, y: int) -> np.uint64:
    word = np.uint64(0)
    for row in range(WORD):
        word |= np.uint64(left.time[x, row] < right.time[y, row]) << np.uint64(row)
    return word


@inline
def _clear(tile: Tile, time: int) -> None:
    for slot in range(len(tile.time)):
        for row in range(WORD):
            tile.time[slot, row] = time


@inline
def _compare(left: Tile, right: Tile, bits: Words, word: int) -> None:
    spare = len(right.time) - 1
    for row in range(WORD):
        right.time[spare, row] = NEVER
        for x in range(left.required - 1):
            left.time[x + 1, row] = max(left.time[x, row], left.time[x + 1, row])
    for x in range(len(bits)):
        slot = x + left.required - 1
        rows = bits[x, PRESENT, word] = _earlier(left, slot, right, spare)
        for y in range(right.required):
            rows &= _earlier(left, slot, right, y)
        rows = bits[x, REQUIRED, word] = rows & bits[0, REQUIRED, word] if x else rows
        for y in range(right.required, spare if rows else 0):
            bits[x, OPTIONAL + y - right.required, word] = rows & _earlier(left, slot, right, y)


@kernel
def fill(index: Index, window: int, starts: Ints, left: Tile, right: Tile, table: Table) -> None:
    """Set the bits of a table of zeros."""
    for word in range(len(table.ends)):
        _clear(left, NEVER)
        _clear(right, -1)
        for bit in range(min(WORD, len(starts) - word * WORD)):
            row = word * WORD + bit
            look_ahead(index, starts, row, 0, window)
            sequence = index.sequence[starts[row]]
            stop = min(starts[row] + window, index.first_time[sequence + 1])
            if row + 1 == len(starts) or index.sequence[starts[row + 1]] != sequence:
                table.ends[word] |= np.uint64(1) << np.uint64(bit)
            first, end = index.first_entry[starts[row]], index.first_entry[stop]
            for entry in range(np.uint32(first), np.uint32(end)):
                right.time[np.uint32(right.slot[np.uint32(index.code[entry])]), bit] = index.time[
                    entry
                ]
                back = np.uint32(first + end - 1 - entry)
                left.time[np.uint32(left.slot[np.uint32(index.code[back])]), bit] = index.time[back]
        _compare(left, right, table.bits, word)
