"""The crossing as a Gymnasium environment: one car on a straight urban road.

The road passes unmarked crossings, a school zone and a slow car. The driver chooses an
acceleration and whether to indicate. Observations are the task's variables, by name.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium import spaces

KMH = 3.6
NO_CAR = 200.0  # m, the gap when nothing is ahead
HARDEST_BRAKING, BEST_ACCELERATION = -8.0, 2.5  # m/s²
_CROSSING_WIDTH = 7.0
_SIGHT = 60.0  # m before the line, where the other road comes into view
_PAST = 20.0  # m beyond the line, where the next crossing takes over
_ARRIVES, _CLEARS = 7.5, 9.0  # s for a vehicle to reach and to leave the crossing, once near
_SLOW_CAR_SPEED = 36 / KMH

Observation = dict[str, Any]


class Junction(NamedTuple):
    line: float  # m along the road
    traffic: str = "none"
    turn: bool = False


@dataclass(frozen=True)
class Route:
    junctions: tuple[Junction, ...] = (
        Junction(220, "right"),
        Junction(480, "left", turn=True),
        Junction(1380, "right"),
    )
    school: tuple[float, float] = (560, 680)  # limited to 30 km/h, and elsewhere to 50
    slow_car: tuple[float, float] = (760, 1230)  # where it pulls out ahead, and turns off
    length: float = 1480
    weather: str = "good"
    hour: float = 10.0


class Crossing(gym.Env[Observation, np.ndarray]):
    """An action is [acceleration in m/s², indicator]. `info` adds what the driver can see ahead."""

    events: ClassVar = {"traffic-right": "Traffic from the right"}  # that `inject` takes

    def __init__(self, rate: float = 10, route: Route = Route()) -> None:
        self.rate, self.route = rate, route
        self.action_space = spaces.Box(
            np.array([HARDEST_BRAKING, 0]), np.array([BEST_ACCELERATION, 1]), dtype=np.float64
        )
        number = spaces.Box(-np.inf, np.inf, (), np.float64)
        self.observation_space = spaces.Dict(
            dict.fromkeys(("Speed", "Limit", "Distance", "Gap", "Hour"), number)
            | dict.fromkeys(("Turning", "Indicator", "Collision"), spaces.Discrete(2))
            | dict.fromkeys(("Traffic", "Area", "Weather"), spaces.Text(10))
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._ticks, self._position, self._speed = 0, -self.np_random.uniform(0, 20), 0.0
        self._junctions, self._length = list(self.route.junctions), self.route.length
        self._near_since: dict[Junction, float] = {}
        self._slow_car: float | None = None
        self._indicator = self._collision = False
        return self._observe()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        period = 1 / self.rate
        grip = 0.6 if self.route.weather == "bad" else 1.0
        acceleration = min(max(float(action[0]), HARDEST_BRAKING * grip), BEST_ACCELERATION)
        moving = period if acceleration >= 0 else min(period, self._speed / -acceleration)
        advance = self._speed * moving + acceleration * moving**2 / 2
        self._speed = max(self._speed + acceleration * period, 0.0)
        self._position += advance
        self._ticks += 1
        self._indicator = bool(action[1] > 0.5)
        if self._slow_car is not None:
            self._slow_car += _SLOW_CAR_SPEED * period
        elif self._position >= self.route.slow_car[0]:
            self._slow_car = self._position + 45
        observation, info = self._observe()
        done = self._collision or self._position >= self._length
        return (
            observation,
            advance - 1000 * self._collision,
            done,
            self._ticks > 900 * self.rate,
            info,
        )

    def inject(self, event: str) -> None:
        """Bring a vehicle from the right, at the first place where the driver can still stop.

        That is a crossing of the route if one is near, and otherwise a new one.
        """
        if event not in self.events:
            raise ValueError(f"choose an event from {list(self.events)}")
        earliest = self._position + max(_SIGHT, self._speed**2 / 7 + self._speed)
        line, turn = earliest, False
        for junction in list(self._junctions):
            if junction.line < earliest or junction.traffic == "right":
                near = abs(junction.line - line) < _SIGHT + _PAST
                line = junction.line + _SIGHT + _PAST if near else line
            elif junction.line < line + _SIGHT + _PAST:
                self._junctions.remove(junction)
                line, turn = junction.line, junction.turn
                break
        self._junctions = sorted([*self._junctions, Junction(line, "right", turn)])
        self._length = max(self._length, line + 2 * _PAST)

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        route, now, position = self.route, self._ticks / self.rate, self._position
        ahead = (j for j in self._junctions if position < j.line + _PAST)
        junction = next(ahead, Junction(self._length + 100))
        distance = junction.line - position
        # The other vehicle times its approach by ours, so that every driver meets it.
        if distance < 12:
            self._near_since.setdefault(junction, now)
        waited = now - self._near_since.get(junction, math.inf)
        traffic = junction.traffic if distance < _SIGHT and waited < _CLEARS else "none"
        gap = NO_CAR
        if self._slow_car is not None and self._slow_car < route.slow_car[1]:
            gap = min(self._slow_car - position, NO_CAR)
        in_its_path = -_CROSSING_WIDTH < distance < -2 and traffic == "right" and waited > _ARRIVES
        self._collision = in_its_path or gap <= 0
        in_school = route.school[0] <= position < route.school[1]
        observation = {
            "Speed": self._speed * KMH,
            "Limit": 30.0 if in_school else 50.0,
            "Distance": distance,
            "Traffic": traffic,
            "Gap": gap,
            "Turning": junction.turn and -15 < distance <= 0,
            "Indicator": self._indicator,
            "Collision": self._collision,
            "Area": "urban",
            "Weather": route.weather,
            "Hour": route.hour + now / 3600,
        }
        info = {
            "time": now,
            "position": position,
            "waited": waited,  # s since the other vehicle began its approach
            "turn_ahead": junction.turn and distance > -15,
            "school_ahead": route.school[0] - 60 <= position < route.school[1],
        }
        return observation, info
