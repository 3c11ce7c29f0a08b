"""Recordings whose right machine is known."""

import numpy as np

from rightseat.agents.explorer.experience import Signature, Transitions, join, recorded


def shots(readings, reward):
    """One-step episodes of a single action."""
    features = np.hstack((readings, np.zeros_like(readings)))
    rows, sensors = readings.shape
    signature = Signature(tuple(f"s{number}" for number in range(sensors)), ("fire",))
    seen = Transitions(features, np.zeros(rows, int), reward * 1.0, features, np.ones(rows, bool))
    return signature, seen


def firing(seed, rows=600, reach=200):
    random = np.random.default_rng(seed)
    readings = random.uniform(0, 320, (rows, 21))
    return shots(readings, (readings[:, 7] < reach) & (random.random(rows) < 0.8))


def corridor(seed, episodes=60, flipped=False):
    """A random walk over cells 0 to 5, which ends at 5, beside a sensor that only drifts."""
    random, parts = np.random.default_rng(seed), []
    for _ in range(episodes):
        rows, actions = [[random.integers(5), random.normal()]], []
        while rows[-1][0] < 5 and len(actions) < 40:
            actions.append(random.integers(2))
            step = 1 if actions[-1] != flipped else -1
            rows.append([max(rows[-1][0] + step, 0), rows[-1][1] + random.normal(0, 0.05)])
        parts.append(recorded(rows, actions, [-1] * len(actions), ended=rows[-1][0] == 5))
    return Signature(("cell", "drift"), ("left", "right")), join(parts)
