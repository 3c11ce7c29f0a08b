from statistics import fmean

import gymnasium as gym
import numpy as np
import pytest

from rightseat.agents.errors import InputError
from rightseat.agents.explorer.explorer import Explorer
from rightseat.runtime.exploring import episodes
from rightseat.runtime.exploring.controllers import Controlled, named
from rightseat.runtime.exploring.worlds import build


def with_the_swing(observation):
    return np.sign(observation[1:] + 1e-9)


def returns(world, policy):
    return fmean(episodes.examine(world, policy, 0, 3))


class Always:
    def __init__(self, action):
        self.act = lambda _: action


@pytest.mark.parametrize(("name", "steps"), [("crossing", 12_000), ("canadarm", 3000)])
def test_the_explorer_finishes_what_no_one_controller_does(name, steps):
    if name == "canadarm":
        pytest.importorskip("mujoco")
    explorer = Explorer.fresh((world := build(name)).signature, 0)
    episodes.run(world, explorer, steps, 0)
    alone = max(returns(world, Always(a)) for a in range(len(world.signature.actions)))
    assert returns(world, explorer.champion()) > max(alone, 0) + 50


def test_controllers_are_numbers_or_functions():
    given = named(["left=-1", "swing = tests.runtime.exploring.test_controllers:with_the_swing"])
    world = build("gym:MountainCarContinuous-v0", given)
    assert world.signature.actions == ("left", "swing")
    assert returns(world, Always(0)) < 0 < returns(world, Always(1))
    assert world.name != build("gym:MountainCarContinuous-v0", given | {"left": "-0.5"}).name


def test_controllers_can_narrow_a_discrete_world():
    env = Controlled(gym.make("MountainCar-v0"), {"right": "2"})
    env.reset(seed=0)
    assert env.step(0)[0][1] > 0


@pytest.mark.parametrize("option", ["a=3", "a=1,1", "a=x", "a=no.such:thing", "a=NaN", "a", "=1"])
def test_a_bad_controller_is_refused(option):
    with pytest.raises(InputError, match="controller"):
        build("gym:Pendulum-v1", named([option]))
