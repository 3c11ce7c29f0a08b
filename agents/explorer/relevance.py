"""Which features are worth splitting on.

A sensor that merely drifts can entrench itself: once states differ by it, it predicts the next
state. So a feature is admitted only if it predicts the reward, the end of the task, or the change
in a sensor that is already admitted. Each of those questions is a small run of state splitting.
"""

import numpy as np

from rightseat.agents.explorer.experience import Transitions
from rightseat.agents.explorer.splitting import Floats, Ints, Sample, grow, lay_out

ALPHA = 1e-3
MOST_STATES = 24
LEAST_SHARE = 0.01  # of all that the cuts explain
MOST_ROWS = 3000  # for changes, which every transition shows; rewards may be rare


def relevant(seen: Transitions, actions: int) -> Ints:
    """The features on which the outcome of the task depends."""
    sensors = seen.before.shape[1] // 2
    whole = _lay_out(seen, actions)
    found = _predictors(whole, seen.reward) | _predictors(whole, seen.ended.astype(np.float64))
    few = _thin(seen)
    if len(few.action):
        sample, followed = _lay_out(few, actions), set[int]()
        while pending := {feature % sensors for feature in found} - followed:
            for sensor in pending:
                found |= _predictors(sample, few.change(sensor))
            followed |= pending
    return np.array(sorted(found), np.int64)


def responsive(seen: Transitions, actions: int) -> Ints:
    """The sensors whose changes follow from the action or from another sensor."""
    few, sensors = _thin(seen), seen.before.shape[1] // 2
    found = []
    if len(few.action):
        # The action stands in the place of the trends, as one column for each choice.
        columns = np.hstack((few.before[:, :sensors], np.eye(actions)[few.action]))
        sample = lay_out(columns, np.arange(sensors + actions), np.zeros_like(few.action), 1)
        sample.weight[:] = 1
        found = [one for one in range(sensors) if _predictors(sample, few.change(one)) - {one}]
    return np.array(found, np.int64)


def _lay_out(seen: Transitions, actions: int) -> Sample:
    return lay_out(seen.before, np.arange(seen.before.shape[1]), seen.action, actions)


def _thin(seen: Transitions) -> Transitions:
    rows = np.flatnonzero(~seen.ended)
    return seen.take(rows[:: len(rows) // MOST_ROWS + 1])


def _predictors(sample: Sample, outcome: Floats) -> set[int]:
    spread = float(outcome.std())
    if spread <= 1e-9 * np.abs(outcome).max():
        return set()
    explained = grow(sample, outcome[None], np.array([0.01 * spread]), ALPHA, MOST_STATES).explained
    return set(np.flatnonzero(explained > LEAST_SHARE * explained.sum()).tolist())
