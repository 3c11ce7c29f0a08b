"""A unit hunts an opponent that flees when it sights the unit.

The opponent sees a runner from farther away than a crawler, hears every shot, outruns the unit,
and is hard to hit on the move. So the way to win is to search, run while still unseen, crawl into
range, and then keep it pinned down. Distances are in metres and speeds in metres a tick.
"""

import cmath
import math
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

ACTIONS = ("search", "run", "crawl", "fire")
SEARCH, RUN, CRAWL, FIRE = range(4)
SENSORS = ("distance", "contact", "fleeing", "opponent strength", "strength", "bearing", "cover")

TRIAL_TICKS = 100
SPEED = (20.0, 100.0, 50.0, 0.0)  # by action
NOTICED_WITHIN = (300.0, 400.0, 100.0, 800.0)  # by action; a shot is heard, the rest are seen
CLOSEST = 40.0
HORIZON = 2000.0  # what the distance sensor reads without contact
LOST_BEYOND = 800.0  # contact with a fleeing opponent
FLIGHT_SPEED = 120.0
ALARM_TICKS = 6
PINNED_TICKS = 3
HIT_STILL, HIT_FLEEING = 0.8, 0.05
HITS_TO_WIN = 3
WOUNDS_TO_LOSE = 20
RETURN_FIRE_HIT = 0.2
RIDGE_SPACING = 400.0


@dataclass(frozen=True, slots=True)
class Scenario:
    start: tuple[float, float]  # the range of starting distances
    contact: float = 0.0  # the chance of starting in contact
    tether: float = math.inf  # how far the opponent can move from its post
    patrol: float = 0.0  # its speed while it suspects nothing
    find: float = 0.7  # the chance that a tick of searching makes contact
    reach: float = 200.0  # the unit's firing range
    return_fire: float = 250.0  # the opponent's
    ridges: bool = False  # high ground slows the unit, hides it, and breaks contact
    dug_in: bool = False  # the opponent never flees, and sees anything in its range


SCENARIOS = {
    "close": Scenario(start=(110, 190), contact=1.0, tether=60),
    "restrained": Scenario(start=(210, 800), contact=0.5, tether=60),
    "mobile": Scenario(start=(600, 900), patrol=15),
    "mountains": Scenario(start=(600, 900), patrol=15, find=0.4, ridges=True),
    "entrenched": Scenario(start=(600, 900), tether=0, reach=100, return_fire=500, dug_in=True),
}


class Pursuit(gym.Env[NDArray[np.float64], Any]):
    """Each tick costs 1. A beaten unit also pays for the rest of the trial.

    `info` gives `time` (ticks to win, or the whole trial) and `strength` (from 1 down to 0).
    """

    metadata = {"render_modes": [], "sensors": SENSORS, "actions": ACTIONS}  # noqa: RUF012

    def __init__(self, scenario: str = "mobile") -> None:
        self.scenario = SCENARIOS[scenario]
        self.action_space = gym.spaces.Discrete(len(ACTIONS))
        self.observation_space = gym.spaces.Box(
            np.array([0, 0, 0, 0, 0, -180, 0.0]),
            np.array([HORIZON, 1, 1, 1, 1, 180, 1.0]),
            dtype=np.float64,
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float64], dict[str, Any]]:
        super().reset(seed=seed)
        random = self.np_random
        # Places and directions are complex numbers.
        self._post = complex(*random.uniform(0, RIDGE_SPACING, 2))
        self._opponent = self._post
        self._unit = self._post + random.uniform(*self.scenario.start) * self._any_direction()
        self._heading = self._any_direction()
        self._course = self._any_direction()
        self._contact = bool(random.random() < self.scenario.contact)
        self._tick = self._alarm = self._pinned = self._hits = self._wounds = 0
        return self._sense(), self._measure()

    def step(self, action: int) -> tuple[NDArray[np.float64], float, bool, bool, dict[str, Any]]:
        self._tick += 1
        self._move_unit(action)
        if action == FIRE:
            self._fire()
        won = self._hits == HITS_TO_WIN
        if not won:
            self._react(action)
        beaten = self._wounds == WOUNDS_TO_LOSE
        cost = 1.0 + (TRIAL_TICKS - self._tick if beaten else 0)
        ended = won or beaten
        return self._sense(), -cost, ended, not ended and self._tick >= TRIAL_TICKS, self._measure()

    @property
    def _distance(self) -> float:
        return abs(self._opponent - self._unit)

    @property
    def _fleeing(self) -> bool:
        return self._alarm > 0 and self._pinned == 0 and not self.scenario.dug_in

    @property
    def _in_cover(self) -> bool:
        return self.scenario.ridges and self._unit.real % RIDGE_SPACING < RIDGE_SPACING / 3

    def _any_direction(self) -> complex:
        return cmath.rect(1, self.np_random.uniform(-math.pi, math.pi))

    def _towards_opponent(self) -> complex:
        return cmath.rect(1, cmath.phase(self._opponent - self._unit))

    def _move_unit(self, action: int) -> None:
        if action == SEARCH and self.np_random.random() < self.scenario.find:
            self._contact = True
        stride = SPEED[action] * (0.5 if self._in_cover else 1.0)
        if self._contact:
            self._heading = self._towards_opponent()
            stride = min(stride, max(self._distance - CLOSEST, 0.0))
        self._unit += stride * self._heading

    def _fire(self) -> None:
        chance = HIT_FLEEING if self._fleeing else HIT_STILL
        in_range = self._contact and self._distance < self.scenario.reach
        if in_range and self.np_random.random() < chance:
            self._hits += 1
            self._pinned = PINNED_TICKS

    def _react(self, action: int) -> None:
        scenario, random = self.scenario, self.np_random
        noticed_within = NOTICED_WITHIN[action] * (0.5 if self._in_cover else 1.0)
        if self._distance < (scenario.return_fire if scenario.dug_in else noticed_within):
            self._alarm = ALARM_TICKS
        else:
            self._alarm = max(self._alarm - 1, 0)
        self._pinned = max(self._pinned - 1, 0)
        if self._pinned:
            return
        if self._alarm and self._distance < scenario.return_fire:
            self._wounds += random.random() < RETURN_FIRE_HIT
        if self._fleeing:
            self._opponent += FLIGHT_SPEED * self._towards_opponent()
        else:
            self._opponent += scenario.patrol * self._course
        if (strayed := abs(self._opponent - self._post)) > scenario.tether:
            self._opponent = self._post + (self._opponent - self._post) * scenario.tether / strayed
        escaped = self._fleeing and self._distance > LOST_BEYOND
        if escaped or (self._in_cover and random.random() < 0.1):
            self._contact = False

    def _sense(self) -> NDArray[np.float64]:
        return np.array(
            [
                min(self._distance, HORIZON) if self._contact else HORIZON,
                self._contact,
                self._contact and self._fleeing,
                1 - self._hits / HITS_TO_WIN,
                1 - self._wounds / WOUNDS_TO_LOSE,
                math.degrees(cmath.phase(self._heading)),
                self._in_cover,
            ]
        )

    def _measure(self) -> dict[str, Any]:
        return {
            "time": self._tick if self._hits == HITS_TO_WIN else TRIAL_TICKS,
            "strength": 1 - self._wounds / WOUNDS_TO_LOSE,
        }
