"""Scripted operators for the arm. Each has at most one bad habit.

A script is a generator that sets the console and yields once a tick. An operator stops an approach
by what the monitors show, so one who cannot see the gap really does come too near.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rightseat.bus import Advice
from rightseat.scenarios.canadarm.arm import CAMERAS, RATE, Vector
from rightseat.scenarios.canadarm.world import (
    BERTH,
    CRADLE,
    DOWN,
    FIXTURE,
    SITES,
    Canadarm,
    Observation,
)

Script = Iterator[None]
_CRUISE, _ALOFT = 0.4, 6.5  # m/s, and the height in metres at which the tip travels
_BY_FEEL = 0.3  # m above a site, where an operator who cannot see it comes to a stop
_BLIND_CAMERAS = [CAMERAS.index(name) for name in ("keel", "aft", "nadir")]


@dataclass(frozen=True)
class Habits:
    cameras_first: bool = True
    blind_at: tuple[int, ...] = ()  # the sites for which it chooses cameras that show nothing
    standoff: float = 1.3  # m
    creep: float = 0.12  # m/s near structure
    overreaches: bool = False
    winds_up: bool = False
    rigidizes: bool = True


HABITS = {
    "careful": Habits(),
    "hasty": Habits(cameras_first=False),
    "blind": Habits(blind_at=(0, 1, 3, 4)),
    "close": Habits(standoff=0.7),
    "fast": Habits(creep=_CRUISE),
    "overreacher": Habits(overreaches=True),
    "winder": Habits(winds_up=True),
    "snatcher": Habits(rigidizes=False),
}
_LESSONS: dict[str, dict[str, Any]] = {
    "start.cameras.skipped": {"cameras_first": True},
    "clearance": {"standoff": Habits.standoff},
    "slow-down": {"creep": Habits.creep},
}


def _about_cameras(text: str) -> bool:
    return any(word in text.casefold() for word in ("camera", "view", "monitor"))


class ScriptedOperator:
    def __init__(self, habits: Habits, world: Canadarm) -> None:
        """It looks at the world's arm only to choose and aim cameras, as if at a model of it."""
        self._habits, self._arm, self._rate = habits, world.arm, world.rate
        self._console: dict[str, Any] = {"mode": 1, "brakes": 1, "joints": np.zeros(7)}
        self._console |= {
            "twist": np.zeros(6),
            "monitors": _BLIND_CAMERAS,
            "aims": np.zeros((3, 2)),
        }
        self._watching = self._blind = False
        self._script = self._sortie()

    def hear(self, advice: Advice) -> str | None:
        """Any advice about cameras or the view makes it choose better ones, for this approach.

        Asked what went wrong, it owns up to its cameras if they were to blame.
        """
        self._habits = replace(self._habits, **_LESSONS.get(advice.rule, {}))
        self._blind &= not _about_cameras(f"{advice.rule} {advice.text}")
        owned = [option for option, words in advice.options.items() if _about_cameras(words)]
        return owned[0] if owned and self._habits.blind_at else None

    def act(self, seen: Observation, info: dict[str, Any]) -> dict[str, Any]:
        self._seen, self._info = seen, info
        self._console |= {"snares": seen["Snares"], "rigid": seen["Rigid"], "twist": np.zeros(6)}
        next(self._script, None)
        if self._watching and not seen["Views"]:
            self._set_cameras()
        return dict(self._console)

    def _sortie(self) -> Script:
        scripts = {"inspect": self._inspect, "grapple": self._grapple, "move": self._move}
        yield from self._start()
        if self._habits.overreaches:
            yield from self._go(np.array([17, 0, _ALOFT]), lambda: self._seen["Dexterity"] < 0.03)
        if self._habits.winds_up:
            yield from self._wind_up()
        for exercise in self._info["exercises"]:
            yield from scripts[exercise]()

    def _start(self) -> Script:
        """Apply the brakes, set the cameras, and release the brakes."""
        self._console["brakes"], self._watching = 1, False
        yield from self._pause()
        if self._habits.cameras_first:
            self._set_cameras()
            yield from self._pause()
        self._console["brakes"] = 0
        yield from self._pause()
        self._watching = True

    def _set_cameras(self) -> None:
        arm, point = self._arm, self._info["closest"]
        best = sorted(range(len(CAMERAS)), key=lambda camera: not arm.unobstructed(camera, point))
        chosen = _BLIND_CAMERAS if self._blind else best[:3]
        self._console |= {
            "monitors": chosen,
            "aims": np.array([arm.bearing(c, point) for c in chosen]),
        }

    def _inspect(self) -> Script:
        def near_enough() -> bool:
            return bool(self._seen["Views"] and self._seen["Clearance"] < self._habits.standoff)

        for number, site in enumerate(SITES):
            yield from self._over(site)
            self._blind = number in self._habits.blind_at
            yield from self._start()
            yield from self._go(site - DOWN * _BY_FEEL, near_enough)
            self._blind = False  # by now it knows, and looks for a better view to back away by
            yield from self._pause()
            yield from self._over(site)

    def _grapple(self) -> Script:
        yield from self._over(CRADLE)
        yield from self._start()
        yield from self._go(CRADLE + FIXTURE)
        self._console["snares"] = True
        yield from self._pause()
        self._console["rigid"] = self._habits.rigidizes
        yield from self._pause()

    def _move(self) -> Script:
        for place in (self._info["tip"], SITES[2], BERTH):
            yield from self._over(place)
        yield from self._start()
        yield from self._go(BERTH + FIXTURE)
        self._console |= {"snares": False, "rigid": False}
        yield

    def _wind_up(self) -> Script:
        """Roll the wrist against its stop in joint mode, and back."""
        for way, until in ((1, 1), (-1, 100)):  # degrees from the stop
            self._console |= {"mode": 0, "joints": np.eye(7)[6] * RATE * way}
            while way * (self._seen["JointMargin"] - until) > 0:
                yield
        self._console["mode"] = 1

    def _over(self, place: Vector) -> Script:
        return self._go(np.array([*place[:2], _ALOFT]))

    def _go(self, goal: Vector, enough: Callable[[], bool] = lambda: False) -> Script:
        while (left := math.dist(goal, self._info["tip"])) > 0.03 and not enough():
            speed = self._habits.creep if self._seen["Clearance"] < 2.2 else _CRUISE
            velocity = (goal - self._info["tip"]) / left * min(speed, left * min(self._rate / 2, 2))
            x, y, _ = self._info["pointing"]
            self._console["twist"] = np.array([*velocity, -y / 2, x / 2, 0])  # turn to face down
            yield

    def _pause(self) -> Script:
        for _ in range(math.ceil(self._rate)):
            yield
