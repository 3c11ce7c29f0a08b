from statistics import fmean

import gymnasium as gym
import pytest
from gymnasium import spaces

from rightseat.agents.errors import InputError
from rightseat.agents.explorer import formats
from rightseat.agents.explorer.explorer import Explorer
from rightseat.runtime.exploring import episodes, resuming
from rightseat.runtime.exploring.worlds import LONGEST_EPISODE, World, build


class Endless(gym.Env):
    """Pays for action 6, senses at random, and counts its steps."""

    def __init__(self, observations, actions=None):
        self.observation_space = observations
        self.action_space = actions or spaces.Discrete(2, start=5)
        self.steps = 0
        observations.seed(0)

    def reset(self, *, seed=None, options=None):
        return self.observation_space.sample(), {}

    def step(self, action):
        self.steps += 1
        return self.observation_space.sample(), action == 6, False, False, {}


def explored(world, steps):
    explorer = Explorer.fresh(world.signature, 0)
    episodes.run(world, explorer, steps, 0)
    return explorer


@pytest.mark.parametrize(
    ("name", "steps", "least"),
    [
        ("gym:MountainCar-v0", 20_000, -150),
        ("gym:CartPole-v1", 6000, 200),
        ("entrenched", 3000, -20),
    ],
)
def test_worlds_are_learned_and_merging_keeps_the_plan(name, steps, least):
    world = build(name)
    explorer = explored(world, steps)
    merged, champion = explorer.knowledge().machine, explorer.champion()
    returns = list(episodes.examine(world, merged, 0, 10))
    assert fmean(returns) > least
    assert returns == list(episodes.examine(world, champion, 0, 10))
    assert merged.states < champion.states


def test_a_world_of_packed_codes_is_learned():
    world = build("gym:Taxi-v4")
    assert fmean(episodes.examine(world, explored(world, 25_000).knowledge().machine, 0, 20)) > 5


def test_nested_spaces_an_endless_world_and_an_exact_budget():
    pair = spaces.Tuple([spaces.Discrete(3), spaces.MultiBinary(2)])
    env = Endless(spaces.Dict({"lamp": pair, "speed": spaces.Box(0, 1)}))
    world = World("endless", env)
    assert world.signature.sensors == ("lamp 0", "lamp 1 0", "lamp 1 1", "speed")
    machine = explored(world, 1234).knowledge().machine
    assert env.steps == 1234
    assert machine.states == 1
    assert list(episodes.examine(world, machine, 0, 1)) == [LONGEST_EPISODE]


@pytest.mark.parametrize(
    ("observations", "actions", "message"),
    [
        (spaces.Discrete(2), spaces.Box(0, 1), "action space is Box"),
        (spaces.Discrete(2), spaces.Discrete(1000), "at most 64"),
        (spaces.Tuple([spaces.Text(5)]), None, "holds a Text"),
        (spaces.Box(0, 1, (96, 96, 3)), None, "27,648 values"),
    ],
)
def test_unsupported_spaces_are_refused(observations, actions, message):
    with pytest.raises(InputError, match=message):
        World("odd", Endless(observations, actions))


@pytest.mark.parametrize("borrow", [[], ["all"]])
def test_an_interrupted_run_ends_as_an_unbroken_one(tmp_path, borrow):
    close, world = explored(build("close"), 800).knowledge(), build("restrained")

    def run(data, report=lambda steps: None):
        resuming.repository(data).store("close", close)
        explorer, checkpoint, _ = resuming.start(world, 2500, 3, data, borrow)
        began = explorer.steps
        episodes.run(world, explorer, 2500, 3, checkpoint, report)
        return began, explorer.memory.returns, formats.encode_knowledge(explorer.knowledge())

    def interrupt(steps):
        if steps > 1200:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "broken", interrupt)
    resumed, unbroken = run(tmp_path / "broken"), run(tmp_path / "whole")
    assert resumed[0] > 1200
    assert resumed[1:] == unbroken[1:]
    with pytest.raises(InputError, match="already taken"):
        resuming.start(world, 1000, 3, tmp_path / "whole", borrow)
