"""The arm for the explorer: it grapples the payload by choosing a controller every five seconds.

The controllers fly the tip and work the snares, and know nothing of the order in which to do so.
Each step costs 1, the capture earns 100, and a collision costs as much.
"""

import math
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from rightseat.scenarios.canadarm.world import CRADLE, FIXTURE, Canadarm

CONTROLLERS = ("traverse", "lower", "raise", "close snares", "open snares")
SENSORS = ("Offset", "Height", "Clearance", "Aligned", "Snares")  # the first two from the fixture
_TICKS = 5  # of a second each, in one step
_SPEED, _CEILING = 0.4, 5.0  # m/s, and m above the fixture
_PRIZE = 100.0
_LONGEST = 60  # steps


class ControlledArm(gym.Env[NDArray[np.float64], Any]):
    metadata = {"render_modes": [], "sensors": SENSORS, "actions": CONTROLLERS}  # noqa: RUF012

    def __init__(self) -> None:
        self._station = Canadarm(1, ["grapple"])
        self._console = {"mode": 1, "brakes": 0, "rigid": 0}
        self._cameras = {"monitors": [0, 1, 2], "aims": np.zeros((3, 2))}
        self.action_space = gym.spaces.Discrete(len(CONTROLLERS))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (len(SENSORS),), np.float64)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float64], dict[str, Any]]:
        super().reset(seed=seed)
        self._seen, self._info = self._station.reset(seed=seed)
        self._steps = 0
        return self._sense(), self._info

    def step(self, action: int) -> tuple[NDArray[np.float64], float, bool, bool, dict[str, Any]]:
        name, fixture, tip = CONTROLLERS[action], CRADLE + FIXTURE, self._info["tip"]
        snares = {"close snares": True, "open snares": False}.get(name, self._seen["Snares"])
        goal = {
            "traverse": (*fixture[:2], tip[2]),
            "lower": (*tip[:2], fixture[2]),
            "raise": (*tip[:2], fixture[2] + _CEILING),
        }.get(name, tuple(tip))
        for _ in range(_TICKS):
            way = goal - self._info["tip"]
            velocity, (x, y, _) = way / max(math.hypot(*way) / _SPEED, 1), self._info["pointing"]
            hands = {"twist": np.array([*velocity, -y / 2, x / 2, 0]), "snares": snares}
            self._seen, *_, self._info = self._station.step(self._console | self._cameras | hands)
            outcome = -1 if self._seen["Collision"] else int(self._seen["Held"])
            if outcome or math.hypot(*way) < 0.01:
                break
        self._steps += 1
        cut = self._steps >= _LONGEST
        return self._sense(), _PRIZE * outcome - 1, bool(outcome), cut, self._info

    def _sense(self) -> NDArray[np.float64]:
        x, y, height = self._info["tip"] - CRADLE - FIXTURE
        seen = self._seen | {"Offset": math.hypot(x, y), "Height": height}
        return np.array([seen[name] for name in SENSORS], np.float64)
