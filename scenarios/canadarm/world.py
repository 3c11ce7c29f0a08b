"""The arm's workstation as a Gymnasium environment. Observations are the task's variables.

An episode is the chosen exercises, one after another: *inspect* five sites from close by,
*grapple* the payload, and *move* it to its berth and let go.
"""

import math
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from rightseat.scenarios.canadarm.arm import CAMERAS, LIMIT, RATE, Arm, Vector

Observation = dict[str, Any]
EXERCISES = ("inspect", "grapple", "move")
SITES = np.array([[9, -7, -0.4], [9, -4.2, -0.4], [9, 0, 2.5], [9, 4.2, -0.4], [9, 7, -0.4]])
CRADLE, BERTH = np.array([4, -8, 1.6]), np.array([4, 8, 1.6])  # the payload's centre in each
FIXTURE = np.array([0, 0, 0.7])  # from the payload's centre
DOWN = np.array([0, 0, -1.0])
PARKED = np.radians([9, -90, 73, 78, 152, -90, 0])
_INSPECTING = 1.6  # m from a site
_STANDOFF, _ALOFT = 1.35, 6.5  # m above a site, and a height that is clear of everything
_CAPTURE, _TILT = 0.1, 5.0  # m and degrees, within which the snares catch and a berth takes
_LONGEST = 1500  # s


class Canadarm(gym.Env[Observation, dict[str, Any]]):
    """An action holds the whole console. `joints` are rates in rad/s and `twist` is the tip's
    velocity in the station's axes; `mode` 0 uses the first and 1 the second. `monitors` choose
    three cameras, and `aims` pan and tilt them. `info` adds what the operator can work out.
    """

    def __init__(self, rate: float = 10, exercises: Sequence[str] = EXERCISES) -> None:
        if not exercises or not set(exercises) <= set(EXERCISES):
            raise ValueError(f"choose exercises from {EXERCISES}")
        self.rate, self._exercises, self.arm = rate, list(exercises), Arm()
        switch, number = spaces.Discrete(2), spaces.Box(-np.inf, np.inf, (), np.float64)
        self.action_space = spaces.Dict(
            {
                **dict.fromkeys(("mode", "brakes", "snares", "rigid"), switch),
                "joints": spaces.Box(-RATE, RATE, (7,), np.float64),
                "twist": spaces.Box(-1, 1, (6,), np.float64),
                "monitors": spaces.MultiDiscrete([len(CAMERAS)] * 3),
                "aims": spaces.Box(-math.pi, math.pi, (3, 2), np.float64),
            }
        )
        kinds = {bool: switch, str: spaces.Text(20), float: number}
        self.observation_space = spaces.Dict(
            {n: kinds[type(v)] for n, v in self.reset()[0].items()}
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._waiting, self._ticks, self._inspected = list(self._exercises), 0, set[int]()
        laden = "move" in self._waiting and "grapple" not in self._waiting
        self._joints = PARKED + self.np_random.uniform(-0.02, 0.02, 7)
        self._payload, self._rates = CRADLE.astype(float), np.zeros(7)
        self._brakes, self._snares, self._rigid, self._held = True, laden, laden, laden
        self._monitors, self._aims = [5, 6, 7], np.zeros((len(CAMERAS), 2))
        self._place()
        return self._observe(adjusted=False)

    def step(self, action: dict[str, Any]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        monitors, aims = [int(camera) for camera in action["monitors"]], self._aims.copy()
        aims[monitors] = action["aims"]
        adjusted = monitors != self._monitors or not np.array_equal(aims, self._aims)
        self._monitors, self._aims, self._brakes = monitors, aims, bool(action["brakes"])
        caught = not self._snares and self._aligned()
        self._snares, self._rigid = bool(action["snares"]), bool(action["rigid"])
        self._held = self._snares and (self._held or caught)
        self._move(self.arm.joint_rates(action["twist"]) if action["mode"] else action["joints"])
        self._ticks, before = self._ticks + 1, len(self._waiting)
        seen, info = self._observe(adjusted)
        reward = before - len(self._waiting) - 10 * seen["Collision"]
        over = seen["Collision"] or seen["Exercise"] == "none"
        return seen, reward, over, self._ticks > _LONGEST * self.rate, info

    @property
    def goal(self) -> Vector | None:
        """Where the tip should go next."""
        if not self._waiting:
            return None
        if self._waiting[0] != "inspect":
            return np.asarray((BERTH if self._held else self._payload) + FIXTURE)
        left = [site for i, site in enumerate(SITES) if i not in self._inspected]
        return left[0] - _STANDOFF * DOWN if left else np.array([*self.arm.tip[:2], _ALOFT])

    def _move(self, rates: Any) -> None:
        """Too fast a command is slowed as a whole, so that the tip keeps its direction."""
        rates = np.asarray(rates, float) * (not self._brakes)
        rates = rates / max(np.abs(rates).max() / RATE, 1)
        joints = np.clip(self._joints + rates / self.rate, -LIMIT, LIMIT)
        self._joints, self._rates = joints, (joints - self._joints) * self.rate
        self._place()

    def _place(self) -> None:
        self.arm.place(self._joints, self._payload)
        if self._held:
            self._payload = self.arm.tip - FIXTURE
            self.arm.place(self._joints, self._payload)

    def _aligned(self) -> bool:
        near = math.dist(self.arm.tip, self._payload + FIXTURE) < _CAPTURE
        return near and bool(self.arm.pointing @ DOWN > math.cos(math.radians(_TILT)))

    def _observe(self, adjusted: bool) -> tuple[Observation, dict[str, Any]]:
        arm, tip = self.arm, self.arm.tip
        clearance, point = arm.closest(self._held)
        self._inspected |= {i for i, site in enumerate(SITES) if math.dist(site, tip) < _INSPECTING}
        exercise = self._waiting[0] if self._waiting else "none"
        done = {
            "inspect": len(self._inspected) == len(SITES) and clearance > 2.5,
            "grapple": self._held,
            "move": not self._snares and math.dist(self._payload, BERTH) < _CAPTURE,
        }.get(exercise, False)
        self._waiting = self._waiting[done:]
        views = {camera for camera in self._monitors if arm.sees(camera, self._aims[camera], point)}
        seen = {
            "Exercise": exercise,
            "Done": bool(done),
            "Clearance": clearance,
            "Collision": clearance <= 0,
            "TipSpeed": math.hypot(*arm.jacobian[:3] @ self._rates),
            "JointSpeed": math.degrees(np.abs(self._rates).max()),
            "JointMargin": math.degrees(LIMIT - np.abs(self._joints).max()),
            "Dexterity": arm.dexterity(),
            "Views": float(len(views)),
            "CamerasAdjusted": adjusted,
            **{f"Monitor{i}": CAMERAS[camera] for i, camera in enumerate(self._monitors, 1)},
            "Brakes": self._brakes,
            "Aligned": self._aligned(),
            "Snares": self._snares,
            "Rigid": self._rigid,
            "Held": self._held,
            **{f"Joint{i}": math.degrees(angle) for i, angle in enumerate(self._joints, 1)},
        }
        info = {"time": self._ticks / self.rate, "tip": tip, "pointing": arm.pointing}
        return seen, info | {
            "closest": point,
            "payload": self._payload,
            "exercises": self._exercises,
        }
