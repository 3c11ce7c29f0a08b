"""A source's clock readings as whole nanoseconds from the attempt's first tick."""

import math

import numpy as np

from rightseat.agents.task.logic.arena import Floats, Ints
from rightseat.bus import seat


class TickClock:
    def __init__(self, nanoseconds: float) -> None:
        """`nanoseconds` are in one unit of the readings."""
        self.ticks = 0
        self._unit = nanoseconds
        self._origin = self._latest = -math.inf

    @property
    def origin(self) -> float:
        """The first reading, in ns."""
        return self._origin * self._unit

    def past_midnight(self, readings: Floats, day: float) -> Floats:
        """Times of day as a clock that runs on. Only a fall of most of a day is a midnight."""
        before = self._latest if self.ticks else readings[0]
        days = before // day if readings[0] < day else 0
        falls = np.diff(readings, prepend=before - days * day) < -0.75 * day
        later: Floats = readings + (days + np.cumsum(falls)) * day
        return later

    def fault(self, readings: Floats) -> tuple[int, str] | None:
        """The first of the next readings that cannot be a tick's time, and why."""
        if not len(readings):
            return None
        origin = self._origin if self.ticks else readings[0]
        before = np.concatenate([[self._latest], readings[:-1]])
        with np.errstate(invalid="ignore", over="ignore"):
            wrong = (readings < before) | ~((readings - origin) * self._unit < seat.LONGEST_ATTEMPT)
        if not wrong[row := int(wrong.argmax())]:
            return None
        if readings[row] < before[row]:
            return row, (
                f"the clock runs backwards, from {before[row]:.15g} to {readings[row]:.15g}. "
                "Sort the rows, or split the file where a new attempt begins. "
                'If a column tells trainees apart, name it with <trainee from="…"/>.'
            )
        return row, f"{readings[row]:.15g} is years after the first tick. Check the clock's unit."

    def read(self, readings: Floats) -> Ints:
        if not len(readings):
            return np.zeros(0, np.int64)
        self._origin = self._origin if self.ticks else readings[0]
        self._latest, self.ticks = readings[-1], self.ticks + len(readings)
        # A spreadsheet keeps 15 digits of its day numbers, which is about 10 µs.
        grain = 10**5 if self._unit > 8e13 else seat.grain(self._origin * self._unit)
        return np.rint((readings - self._origin) * (self._unit / grain)).astype(np.int64) * grain

    def count(self, ticks: int) -> Ints:
        """Times for a source without a clock, whose ticks are one unit apart."""
        return self.read(np.arange(self.ticks, self.ticks + ticks, dtype=np.float64))
