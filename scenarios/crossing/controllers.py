"""The crossing for the explorer: each second, it chooses one of four ways to drive.

The controllers work the pedals, and know nothing of when each is right. A step earns the metres
driven, less what the task would call a fault. Barging in at a crossing ends the drive.
"""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from rightseat.scenarios.crossing.trainees import Habits, ScriptedTrainee
from rightseat.scenarios.crossing.world import KMH, Crossing

CONTROLLERS = {
    "drive on": Habits(at_crossing="never stops", headway=0.5),
    "hurry": Habits(at_crossing="never stops", headway=0.5, over_limit=12),
    "drop back": Habits(at_crossing="never stops"),
    "give way": Habits(headway=0.5, braking=0.5),
}
SENSORS = ("Speed", "Limit", "Distance", "Traffic", "Gap")
_TRAFFIC = ("none", "left", "right")
_RATE = 4  # ticks of the road in one step
_MINOR, _MAJOR = 30.0, 1000.0  # in metres: for each second of a fault, and for one that ends it
_LONGEST = 300  # steps


class ControlledCrossing(gym.Env[NDArray[np.float64], Any]):
    metadata = {"render_modes": [], "sensors": SENSORS, "actions": tuple(CONTROLLERS)}  # noqa: RUF012

    def __init__(self) -> None:
        self._road = Crossing(_RATE)
        self._drivers = [ScriptedTrainee(habits, _RATE) for habits in CONTROLLERS.values()]
        self.action_space = gym.spaces.Discrete(len(CONTROLLERS))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (len(SENSORS),), np.float64)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float64], dict[str, Any]]:
        super().reset(seed=seed)
        self._seen, self._info = self._road.reset(seed=seed)
        return self._sense(), self._info

    def step(self, action: int) -> tuple[NDArray[np.float64], float, bool, bool, dict[str, Any]]:
        total = 0.0
        for _ in range(_RATE):
            before, pedals = self._seen, self._drivers[action].act(self._seen, self._info)
            seen, metres, ended, _, self._info = self._road.step(pedals)
            barged = seen["Traffic"] == "right" and seen["Distance"] <= -0.5 < before["Distance"]
            speeding = seen["Speed"] > seen["Limit"] + 3
            close = seen["Speed"] > 15 and seen["Gap"] < 1.2 * seen["Speed"] / KMH
            total += metres - _MINOR * (speeding + close) / _RATE - _MAJOR * barged
            self._seen, ended = seen, ended or barged
            if ended:
                break
        return self._sense(), total, ended, self._info["time"] >= _LONGEST, self._info

    def _sense(self) -> NDArray[np.float64]:
        seen = self._seen | {"Traffic": _TRAFFIC.index(self._seen["Traffic"])}
        return np.array([seen[name] for name in SENSORS], np.float64)
