"""The firing example: a shot wins half the time, for a reason hidden among irrelevant sensors."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from rightseat.scenarios.pursuit.world import HIT_STILL

REACH = 200.0
FARTHEST = 320.0  # so that 4 in 5 within reach is 1 in 2 overall
IRRELEVANT = 20
SENSORS = ("distance", *(f"noise {number + 1}" for number in range(IRRELEVANT)))


class Firing(gym.Env[NDArray[np.float64], Any]):
    """One decision an episode. With `blind`, no sensor has any bearing on the outcome."""

    metadata = {"render_modes": [], "sensors": SENSORS, "actions": ("hold", "fire")}  # noqa: RUF012

    def __init__(self, blind: bool = False) -> None:
        self.blind = blind
        self.action_space = gym.spaces.Discrete(2)
        self.observation_space = gym.spaces.Box(0, FARTHEST, (len(SENSORS),), np.float64)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float64], dict[str, Any]]:
        super().reset(seed=seed)
        self._readings = self.np_random.uniform(0, FARTHEST, len(SENSORS))
        return self._readings.copy(), {}

    def step(self, action: int) -> tuple[NDArray[np.float64], float, bool, bool, dict[str, Any]]:
        distance = self.np_random.uniform(0, FARTHEST) if self.blind else self._readings[0]
        won = action == 1 and distance < REACH and self.np_random.random() < HIT_STILL
        return self._readings.copy(), float(won), True, False, {}
