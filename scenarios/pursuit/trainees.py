"""Scripted trainees for the pursuit: each has its own guess at the distances, and sometimes slips.

One who has been told what to do mostly does it, until told something else. The numbers are
assumptions, not measurements of people. They are the yardstick for the hints, so do not tune them.
"""

import random

import numpy as np
from numpy.typing import NDArray

from rightseat.bus import Advice
from rightseat.scenarios.pursuit.world import ACTIONS, CRAWL, FIRE, RUN, SEARCH

_CRAWLS_FROM, _FIRES_FROM = (200, 700), (100, 300)  # m
_SLIPS = 0.05  # the chance of a random action on any tick, told or not
_HEEDS = 0.9  # the chance of taking a hint up


class ScriptedHunter:
    """Its guesses and its slips do not depend on what it is told."""

    def __init__(self, seed: int) -> None:
        self._fate, self._whim = random.Random(seed), random.Random(-1 - seed)
        self._crawls_from = self._fate.uniform(*_CRAWLS_FROM)
        self._fires_from = self._fate.uniform(*_FIRES_FROM)
        self._told: int | None = None

    def hear(self, advice: Advice) -> None:
        """A hint is understood by the action that its words begin with."""
        for action, name in enumerate(ACTIONS):
            if advice.text.casefold().startswith(name):
                self._told = action if self._whim.random() < _HEEDS else None

    def act(self, readings: NDArray[np.float64]) -> int:
        distance, contact = readings[:2]
        slips, slip = self._fate.random() < _SLIPS, self._fate.randrange(len(ACTIONS))
        if slips:
            return slip
        if self._told is not None:
            return self._told
        if not contact:
            return SEARCH
        return (
            FIRE if distance < self._fires_from else CRAWL if distance < self._crawls_from else RUN
        )
