"""What each action does in each state, counted from transitions, and the plan that follows."""

from typing import NamedTuple

import numpy as np

from rightseat.agents.explorer.tree import Floats, Ints
from rightseat.agents.kernel import kernel

END = -1  # the successor of a transition that ends the task
DISCOUNT = 0.99
MOST_SWEEPS = 1000


class Dynamics(NamedTuple):
    """Pair `state × actions + action` owns the edges from `first[pair]` up to `first[pair + 1]`."""

    tries: Ints  # (states, actions)
    reward: Floats  # (states, actions): the mean
    first: Ints
    successor: Ints  # by edge: a state, or END
    times: Ints  # by edge


def tally(
    shape: tuple[int, int], state: Ints, action: Ints, reward: Floats, successor: Ints
) -> Dynamics:
    states, actions = shape
    pair = state * actions + action
    tries = np.bincount(pair, minlength=states * actions)
    mean = np.bincount(pair, reward, states * actions) / np.maximum(tries, 1)
    edge, count = np.unique(pair * (states + 1) + successor - END, return_counts=True)
    first = np.searchsorted(edge, np.arange(states * actions + 1) * (states + 1))
    return Dynamics(
        tries.reshape(shape), mean.reshape(shape), first, edge % (states + 1) + END, count
    )


@kernel
def plan(
    dynamics: Dynamics, bonus: Floats, guess: Floats, tolerance: float, untried: float
) -> Floats:
    """The discounted return of each tried action, by value iteration from a guess for each state.

    `bonus` is added to the rewards. An action that was never tried is worth `untried`.
    """
    states, actions = dynamics.tries.shape
    value = guess.copy()
    returns = np.zeros((states, actions))
    for _ in range(MOST_SWEEPS):
        change = 0.0
        for state in range(states):
            best = -np.inf
            for action in range(actions):
                pair, tries = state * actions + action, dynamics.tries[state, action]
                if tries == 0:
                    returns[state, action] = untried
                    best = max(best, untried)
                    continue
                onward, stays = 0.0, 0.0
                for edge in range(dynamics.first[pair], dynamics.first[pair + 1]):
                    if dynamics.successor[edge] == state:
                        stays = DISCOUNT * dynamics.times[edge] / tries
                    elif dynamics.successor[edge] != END:
                        onward += dynamics.times[edge] * value[dynamics.successor[edge]]
                leaving = dynamics.reward[state, action] + bonus[state, action]
                leaving += DISCOUNT * onward / tries
                returns[state, action] = leaving + stays * value[state]
                # Solving the state's own loop at once saves most of the sweeps.
                best = max(best, leaving / (1 - stays))
            if best > -np.inf:
                change = max(change, abs(best - value[state]))
                value[state] = best
        if change <= tolerance:
            break
    return returns
