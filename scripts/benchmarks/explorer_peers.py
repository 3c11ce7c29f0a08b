"""The explorer's peers: tabular Q-learning for transfer, and DQN for control."""

import time
from collections import defaultdict
from copy import deepcopy
from statistics import fmean

import gymnasium as gym
import numpy as np

from rightseat.runtime.exploring import episodes, protocol
from rightseat.runtime.exploring.worlds import build

# RL Zoo's tuned settings, and the steps that it allows.
_SHARED = {"learning_starts": 1000, "policy_kwargs": {"net_arch": [256, 256]}, "device": "cpu"}
ZOO = {
    "MountainCar-v0": (
        120_000,
        {
            "learning_rate": 4e-3,
            "batch_size": 128,
            "buffer_size": 10_000,
            "gamma": 0.98,
            "target_update_interval": 600,
            "train_freq": 16,
            "gradient_steps": 8,
            "exploration_fraction": 0.2,
            "exploration_final_eps": 0.07,
        },
    ),
    "CartPole-v1": (
        50_000,
        {
            "learning_rate": 2.3e-3,
            "batch_size": 64,
            "buffer_size": 100_000,
            "gamma": 0.99,
            "target_update_interval": 10,
            "train_freq": 256,
            "gradient_steps": 128,
            "exploration_fraction": 0.16,
            "exploration_final_eps": 0.04,
        },
    ),
}


def dqn(name, seed):
    """The final network's mean return on the explorer's test episodes, and seconds to train it."""
    import torch
    from stable_baselines3 import DQN

    torch.set_num_threads(1)
    steps, settings = ZOO[name]
    began = time.process_time()
    model = DQN("MlpPolicy", gym.make(name), seed=seed, **_SHARED, **settings).learn(steps)
    seconds = time.process_time() - began

    class Greedy:
        def act(self, features):
            return int(model.predict(features[: len(features) // 2], deterministic=True)[0])

    return fmean(episodes.examine(build(f"gym:{name}"), Greedy(), seed, 100)), seconds


class Table:
    """Action values over the four pursuit sensors that matter, with distance in steps of 50 m."""

    def __init__(self):
        # Every reward is negative, so starting at zero is optimistic.
        self.values = defaultdict(lambda: [0.0] * 4)

    def row(self, readings):
        distance, contact, fleeing, opponent = readings[:4].tolist()
        return self.values[distance // 50, contact, fleeing, opponent]

    def act(self, features):
        row = self.row(features)
        return row.index(max(row))


class QLearner:
    RATE, EPSILON, DISCOUNT = 0.5, 0.05, 0.99

    def __init__(self, seed, table=None):
        self.random = np.random.default_rng(seed)
        self.table = deepcopy(table) if table else Table()

    def begin(self, readings):
        self.row, self.pending = self.table.row(readings), None

    def act(self):
        if self.pending:
            self.update(max(self.row))
        best = [action for action, value in enumerate(self.row) if value == max(self.row)]
        choices = range(4) if self.random.random() < self.EPSILON else best
        return choices[int(self.random.random() * len(choices))]

    def observe(self, action, reward, readings):
        self.pending, self.row = (self.row, action, reward), self.table.row(readings)

    def finish(self, ended, whole=True):
        self.update(0.0 if ended else max(self.row))

    def update(self, onward):
        row, action, reward = self.pending
        row[action] += self.RATE * (reward + self.DISCOUNT * onward - row[action])

    def champion(self):
        return self.table


def q_learning(source, target, replications, seed):
    """The transfer protocol, with the source's table copied."""
    alone, after = [], []
    for number in range(replications):
        first = protocol.replication_seed(seed, number, source=True)
        second = protocol.replication_seed(seed, number)
        protocol.learning_curve(build(source), taught := QLearner(first), first)
        alone.append(protocol.learning_curve(build(target), QLearner(second), second))
        after.append(protocol.learning_curve(build(target), QLearner(second, taught.table), second))
    return protocol.compare(alone, after, seed)
