"""Gymnasium environments as the explorer meets them: named sensors and numbered actions."""

import math
import warnings
import zlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from rightseat.agents.errors import InputError, suggest
from rightseat.agents.explorer.experience import MOST_ACTIONS, MOST_SENSORS, Signature
from rightseat.agents.explorer.tree import Floats
from rightseat.runtime.exploring.controllers import Controlled
from rightseat.scenarios.crossing.controllers import ControlledCrossing
from rightseat.scenarios.pursuit.firing import Firing
from rightseat.scenarios.pursuit.world import SCENARIOS, Pursuit

LONGEST_EPISODE = 1000  # steps, for a world that sets no limit of its own


def _arm() -> gym.Env[Any, Any]:
    from rightseat.scenarios.canadarm.controllers import ControlledArm  # which needs MuJoCo

    return ControlledArm()


BUILT_IN: dict[str, Callable[[], gym.Env[Any, Any]]] = {
    **{name: partial(Pursuit, name) for name in SCENARIOS},
    "firing": Firing,
    "noise": partial(Firing, blind=True),
    "crossing": ControlledCrossing,
    "canadarm": _arm,
}

# Gymnasium's own worlds do not name their sensors and actions. These are for display only.
_NAMES = {
    "CartPole": (("position", "velocity", "angle", "spin"), ("left", "right")),
    "MountainCar": (("position", "velocity"), ("left", "coast", "right")),
    "FrozenLake": (("cell",), ("left", "down", "right", "up")),
    "MountainCarContinuous": (("position", "velocity"), ()),
    "Pendulum": (("cosine", "sine", "spin"), ()),
    "Blackjack": (("hand", "dealer", "usable ace"), ("stick", "hit")),
}
_ARRAYS = (spaces.Box, spaces.MultiDiscrete, spaces.MultiBinary)


class World:
    """An environment may name things in its `metadata`, under `sensors` and `actions`."""

    def __init__(self, name: str, env: gym.Env[Any, Any]) -> None:
        self.name, self._env = name, env
        choices = env.action_space
        if not isinstance(choices, spaces.Discrete) or choices.n > MOST_ACTIONS:
            raise InputError(
                f"{name}: the action space is {_brief(choices)}. Name at most {MOST_ACTIONS} "
                "controllers, each as --controller NAME=NUMBERS or NAME=module:function."
            )
        sensors = self._sensors(env.observation_space, "")
        if not 0 < len(sensors) <= MOST_SENSORS:
            raise self._too_many(len(sensors))
        named = _NAMES.get(env.spec.name if env.spec else "", ((), ()))
        actions = [f"action {choices.start + number}" for number in range(choices.n)]
        self.signature = Signature(
            _rename(sensors, env.metadata.get("sensors", named[0])),
            _rename(actions, env.metadata.get("actions", named[1])),
        )
        self._space, self._first_action = env.observation_space, int(choices.start)
        self._limit = (env.spec and env.spec.max_episode_steps) or LONGEST_EPISODE
        self._steps = 0
        self.info: dict[str, Any] = {}  # from the latest step

    def reset(self, seed: int) -> Floats:
        self._steps = 0
        return self._read(self._env.reset(seed=seed)[0])

    def step(self, action: int) -> tuple[Floats, float, bool, bool]:
        """The readings, the reward, whether the task ended, and whether the episode is over."""
        observation, reward, ended, cut, self.info = self._env.step(self._first_action + action)
        self._steps += 1
        over = ended or cut or self._steps >= self._limit
        return self._read(observation), float(reward), bool(ended), bool(over)

    def close(self) -> None:
        self._env.close()

    def _read(self, observation: Any) -> Floats:
        readings = _flatten(self._space, observation)
        if len(readings) != len(self.signature.sensors):
            raise InputError(
                f"{self.name}: an observation has {len(readings)} values, but its space has "
                f"{len(self.signature.sensors)}. Make the two agree."
            )
        return readings

    def _sensors(self, space: spaces.Space[Any], label: str) -> list[str]:
        if isinstance(space, spaces.Discrete):
            return [label or "sensor"]
        if isinstance(space, _ARRAYS):
            if (size := math.prod(space.shape)) > MOST_SENSORS:
                raise self._too_many(size)
            stem = label or "sensor"
            return [stem] if size == 1 else [f"{stem} {index}" for index in range(size)]
        if isinstance(space, spaces.Dict):
            parts = [(f"{label} {key}".strip(), part) for key, part in space.items()]
        elif isinstance(space, spaces.Tuple):
            parts = [(f"{label or 'sensor'} {index}", part) for index, part in enumerate(space)]
        else:
            raise InputError(
                f"{self.name}: the observation space holds {_brief(space)}. Wrap the world so that "
                "it gives Box, Discrete, MultiDiscrete or MultiBinary, or a Tuple or Dict of them."
            )
        return [sensor for name, part in parts for sensor in self._sensors(part, name)]

    def _too_many(self, sensors: int) -> InputError:
        return InputError(
            f"{self.name}: the observation space has {sensors:,} values. Wrap the world so that it "
            f"gives from 1 to {MOST_SENSORS} sensors."
        )


def build(name: str, controllers: Mapping[str, str] | None = None) -> World:
    """A built-in world, or `gym:ID`. With `controllers` it is another, and gets its own name."""
    env = _make(name)
    if controllers:
        name += f"-{zlib.crc32(repr(dict(controllers)).encode()):08x}"
    chosen = controllers or env.metadata.get("controllers")
    return World(name, Controlled(env, chosen) if chosen else env)


def _make(name: str) -> gym.Env[Any, Any]:
    if name in BUILT_IN:
        return BUILT_IN[name]()
    if not name.startswith("gym:"):
        hint = suggest(name, [f"gym:{name}"] if name in gym.registry else BUILT_IN)
        raise InputError(f"No built-in world is called {name!r}. {hint} Gymnasium's are gym:ID.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return gym.make(name.removeprefix("gym:"), disable_env_checker=True)
    except (gym.error.Error, ImportError, TypeError, ValueError) as error:
        raise InputError(f"{name}: Gymnasium cannot make this world. {error}") from None


def _flatten(space: spaces.Space[Any], observation: Any) -> Floats:
    # Unlike Gymnasium's own, this keeps a discrete value as one number.
    if type(observation) is np.ndarray or not isinstance(space, spaces.Dict | spaces.Tuple):
        return np.asarray(observation, np.float64).ravel()
    parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
    return np.concatenate([_flatten(part, observation[key]) for key, part in parts])


def _rename(plain: list[str], given: Any) -> tuple[str, ...]:
    fits = isinstance(given, list | tuple) and len(given) == len(plain)
    return tuple(map(str, given if fits else plain))


def _brief(space: spaces.Space[Any]) -> str:
    return text if len(text := str(space)) <= 60 else f"a {type(space).__name__}"
