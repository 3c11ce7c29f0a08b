"""A learned state machine.

Its parts are Jean's schemas. A state's conditions on the features are a *static* schema, the
outcomes of one action in one state a *dynamic* schema, and a state's planned action an *action*
schema.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rightseat.agents.explorer.experience import Signature, Transitions
from rightseat.agents.explorer.planning import DISCOUNT, END, Dynamics, tally
from rightseat.agents.explorer.splitting import Growth
from rightseat.agents.explorer.tree import Floats, Ints, Tree, locate, walk


@dataclass(frozen=True, slots=True, eq=False)
class Machine:
    signature: Signature
    tree: Tree
    dynamics: Dynamics
    policy: Ints  # by state: the planned action
    value: Floats  # by state: the discounted return of following the plan

    @property
    def states(self) -> int:
        return len(self.policy)

    def state(self, features: Floats) -> int:
        return walk(*self.tree, features)

    def act(self, features: Floats) -> int:
        return int(self.policy[self.state(features)])

    def worth(self, seen: Transitions) -> Floats:
        """Each transition's reward, plus the discounted value of where it led."""
        onward = np.where(seen.ended, 0.0, self.value[locate(self.tree, seen.after)])
        return seen.reward + DISCOUNT * onward

    def outcomes(self, state: int, action: int) -> dict[int, float]:
        """The chance of each next state, or of END. Empty if the action was never tried there."""
        dynamics, pair = self.dynamics, state * len(self.signature.actions) + action
        edges = range(dynamics.first[pair], dynamics.first[pair + 1])
        tries = int(dynamics.tries[state, action])
        return {int(dynamics.successor[edge]): int(dynamics.times[edge]) / tries for edge in edges}


class Draft(NamedTuple):
    """A machine before merging, and what is still in doubt about it."""

    machine: Machine
    growth: Growth
    spread: Floats  # by state: the standard deviation of its outcomes, given the action
    span: float  # the range of all outcomes


def span_of(worth: Floats) -> float:
    """The range, but never quite nothing."""
    return float(max(np.ptp(worth), 1e-6 * np.abs(worth).max(), 1e-12))


def by_pair(worth: Floats, state: Ints, action: Ints, shape: tuple[int, ...]) -> Floats:
    """The mean for each state and action, or minus infinity if it was never tried."""
    pair, pairs = state * shape[1] + action, shape[0] * shape[1]
    tries, total = np.bincount(pair, minlength=pairs), np.bincount(pair, worth, pairs)
    return np.where(tries > 0, total / np.maximum(tries, 1), -np.inf).reshape(shape)


def observe(tree: Tree, shape: tuple[int, int], seen: Transitions) -> Dynamics:
    """Count transitions between the tree's states."""
    successor = np.where(seen.ended, END, locate(tree, seen.after))
    return tally(shape, locate(tree, seen.before), seen.action, seen.reward, successor)
