"""Taking some attempts' ticks out of a frame."""

from itertools import compress

import numpy as np

from rightseat.bus import messages as m


def select(frame: m.Frame, runs: list[bool]) -> m.Frame:
    rows = np.repeat(runs, frame.counts)
    attempts, counts, ends = (
        list(compress(c, runs)) for c in (frame.attempts, frame.counts, frame.ends)
    )
    times, values = (
        np.frombuffer(c, np.uint8).reshape(len(rows), len(c) // len(rows))
        for c in (frame.times, frame.values)
    )
    return m.Frame(attempts, counts, ends, bytearray(times[rows]), bytearray(values[rows]))
