"""Scripted trainees for the crossing. Each has at most one bad habit, and drops it when told."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from rightseat.bus import Advice
from rightseat.scenarios.crossing.world import HARDEST_BRAKING, KMH, NO_CAR, Observation


@dataclass(frozen=True)
class Habits:
    over_limit: float = -2.0  # km/h
    headway: float = 2.5  # s
    indicates: bool = True
    at_crossing: Literal["waits", "stops short", "creeps", "never stops", "pulls out"] = "waits"
    braking: float = 2.0  # m/s², for a crossing


HABITS = {
    "careful": Habits(),
    "cautious": Habits(at_crossing="stops short"),
    "creeper": Habits(at_crossing="creeps"),
    "speeder": Habits(over_limit=12),
    "tailgater": Habits(headway=0.5),
    "forgetful": Habits(indicates=False),
    "barger": Habits(at_crossing="never stops"),
    "impatient": Habits(at_crossing="pulls out"),
}
_LESSONS: dict[str, dict[str, Any]] = {
    "speeding": {"over_limit": Habits.over_limit},
    "following": {"headway": Habits.headway},
    "signal": {"indicates": True},
    "give-way": {"at_crossing": "waits"},
}


class ScriptedTrainee:
    def __init__(self, habits: Habits, rate: float) -> None:
        self.habits, self._period = habits, 1 / rate
        self._impatient = False

    def hear(self, advice: Advice) -> None:
        self.habits = replace(self.habits, **_LESSONS.get(advice.rule, {}))

    def act(self, seen: Observation, info: dict[str, Any]) -> tuple[float, float]:
        habits, speed, distance = self.habits, seen["Speed"] / KMH, seen["Distance"]
        wanted = ((30 if info["school_ahead"] else seen["Limit"]) + habits.over_limit) / KMH
        if info["turn_ahead"] and distance < 40:
            wanted = min(wanted, 20 / KMH)
        if seen["Gap"] < NO_CAR:
            wanted = min(wanted, max(seen["Gap"] - 2, 0) / max(habits.headway, 0.8 * self._period))
        acceleration = max((wanted - speed) / max(self._period, 0.4), -3.0)
        if seen["Traffic"] == "right" and distance > -0.4:
            acceleration = min(acceleration, self._give_way(speed, distance))
        else:
            self._impatient = False
        return acceleration, float(habits.indicates and info["turn_ahead"] and distance < 70)

    def _give_way(self, speed: float, distance: float) -> float:
        """The most acceleration that this trainee's way of giving way allows."""
        style = self.habits.at_crossing
        self._impatient |= style == "pulls out" and distance < 12 and speed < 0.5
        if style == "never stops" or self._impatient:
            return float("inf")
        room = distance - {"waits": 0.0, "stops short": 6.0, "creeps": 5.0, "pulls out": 9.0}[style]
        if style == "creeps" and speed < 2.5 and room < 2:
            return (0.6 - speed) / max(self._period, 0.4)
        if room < 0.05:
            return HARDEST_BRAKING
        needed = speed**2 / (2 * room)
        ahead = room - (speed + 2.5 * self._period) * self._period  # after one more tick
        if ahead > 0 and (speed + 2.5 * self._period) ** 2 / (2 * ahead) < self.habits.braking:
            return float("inf")
        return -needed
