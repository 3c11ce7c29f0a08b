"""Choosing what to try.

Each state has two rival cuts, the best that the evidence does not yet support. They divide it into
four cells, and only trials in the cells where they disagree can decide between them. An experiment
plans its way to the states whose outcomes are most in doubt, and there prefers the action least
tried in the present cell.
"""

from itertools import combinations

import numpy as np

from rightseat.agents.explorer.experience import Transitions
from rightseat.agents.explorer.grid import cells, measure
from rightseat.agents.explorer.imagining import Imagined
from rightseat.agents.explorer.learning import Draft
from rightseat.agents.explorer.planning import plan
from rightseat.agents.explorer.splitting import RIVALS, Floats, Ints, locate

OPTIMISM = 0.3  # standard errors added to each action's reward
SURPRISE = 0.03  # of the range of outcomes, for an untried action; it fades as 1/n
LEAST_DOUBT = 0.01  # of that range: a state that has never varied still may
MOST_PAIRS = 32
NOVELTY_LEVELS = 12  # at least, along each sensor
END_TICKS = 10  # an end is a place that is never left, so its novelty counts this many times
_SIDES = 2 ** np.arange(RIVALS)


class Experiments:
    def __init__(self, draft: Draft, own: Transitions) -> None:
        """Only the explorer's `own` transitions settle doubts: borrowed ones are hearsay."""
        machine, growth = draft.machine, draft.growth
        self._machine, self._growth = machine, growth
        self._doubt = OPTIMISM * (draft.spread + LEAST_DOUBT * draft.span)
        state = locate(machine.tree, own.before)
        sides = np.take_along_axis(own.before, growth.rival[state], 1) >= growth.rival_at[state]
        self._tries = np.zeros((machine.states, 2**RIVALS, len(machine.signature.actions)))
        np.add.at(self._tries, (state, sides @ _SIDES, own.action), 1)
        tries = self._tries.sum(axis=1)
        bonus = self._doubt[:, None] / np.sqrt(tries + 0.25) + SURPRISE * draft.span / (tries + 1)
        returns = plan(machine.dynamics, bonus, machine.value, 1e-3 * draft.span)
        self._returns = np.where(np.isfinite(returns), returns, returns.max() + draft.span)

    def act(self, features: Floats) -> int:
        state = self._machine.state(features)
        sides = features[self._growth.rival[state]] >= self._growth.rival_at[state]
        tries = self._tries[state, sides @ _SIDES]
        action = int((self._returns[state] + self._doubt[state] / np.sqrt(tries + 1)).argmax())
        tries[action] += 1
        return action


def reward_novelty(imagined: Imagined, own: Transitions, sensors: Ints) -> Imagined:
    """The same transitions, rewarded only for arriving where those sensors have seldom been.

    Sensors are taken two at a time. With all at once, nearly every place would be new.
    """
    all_ways, visited = imagined.transitions, len(own.after)
    places, scales = np.concatenate((own.after, all_ways.after)), measure(own, sensors)
    pairs = list(combinations(sensors, min(len(sensors), 2)))
    novelty = np.zeros(len(all_ways.after))
    for pair in pairs[:: len(pairs) // MOST_PAIRS + 1]:
        weight = np.isin(np.arange(len(scales.weight)), pair) * scales.weight
        cell = cells(places, scales._replace(weight=weight), NOVELTY_LEVELS)
        visits = np.bincount(cell[:visited], minlength=cell.max() + 1)
        novelty += 1 / np.sqrt(1 + visits[cell[visited:]])
    reward = np.where(all_ways.ended, END_TICKS * novelty, novelty)
    return imagined._replace(transitions=all_ways._replace(reward=reward))
