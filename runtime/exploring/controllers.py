"""Named controllers: a few ways to act, which make a world with any action space a discrete one.

A controller is a fixed action, or a function from the observation to an action.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from pkgutil import resolve_name
from typing import Any

import gymnasium as gym
import numpy as np

from rightseat.agents.errors import InputError

Controller = Callable[[Any], Any]


class Controlled(gym.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: gym.Env[Any, Any], controllers: Mapping[str, object]) -> None:
        super().__init__(env)
        self._controllers = [_controller(name, how, env) for name, how in controllers.items()]
        self.action_space = gym.spaces.Discrete(len(controllers))
        self.metadata = env.metadata | {"actions": tuple(controllers)}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._seen, info = self.env.reset(seed=seed, options=options)
        return self._seen, info

    def step(self, action: Any) -> Any:
        outcome = self.env.step(self._controllers[action](self._seen))
        self._seen = outcome[0]
        return outcome


def named(options: Sequence[str]) -> dict[str, str]:
    """The controllers that `--controller NAME=HOW` gives."""
    found: dict[str, str] = {}
    for option in options:
        name, _, how = (part.strip() for part in option.partition("="))
        if not name or not how or name in found:
            raise InputError(f"--controller {option}: give each its own name, as in left=-2.")
        found[name] = how
    return found


def _controller(name: str, how: object, env: gym.Env[Any, Any]) -> Controller:
    """As text, a controller is `module:function`, or an action's numbers with commas between."""
    space = env.action_space
    try:
        if isinstance(how, str):
            how = resolve_name(how) if ":" in how else json.loads(f"[{how}]")
        if callable(how):
            return how
        action = how if space.shape is None else np.asarray(how).reshape(space.shape)
        if isinstance(action, np.ndarray):
            exact = isinstance(space, gym.spaces.Box) or not (action % 1).any()
            action = action.astype(space.dtype)[()] if exact else None
        if action is not None and space.contains(action):
            return lambda _: action
    except (ImportError, AttributeError, TypeError, ValueError):
        pass
    raise InputError(
        f"The controller {name!r} is neither an action in {space} nor a function that can be "
        "imported. Write the action's numbers with commas between, or module:function."
    )
