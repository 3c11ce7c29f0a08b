"""From transitions to a machine: split, plan, and split again on what the plan has made of them.

At first only rewards and the end of the task tell outcomes apart, which is Jean's "goal" and "not
goal". Each plan gives the states values, so the next round can split on which states follow. Every
round grows its tree afresh, and a split that no longer passes the test is gone.

Rounds work on imagined transitions, which reuse real ones, so their splits are provisional. Real
transitions alone decide which features may be cut at all, and which states survive merging.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rightseat.agents.errors import InputError
from rightseat.agents.explorer.experience import Signature, Transitions
from rightseat.agents.explorer.imagining import Imagined, imagine
from rightseat.agents.explorer.machine import Machine
from rightseat.agents.explorer.merging import merge
from rightseat.agents.explorer.planning import DISCOUNT, END, Dynamics, plan, tally
from rightseat.agents.explorer.relevance import relevant
from rightseat.agents.explorer.splitting import Floats, Growth, Ints, grow, lay_out, locate

ALPHA = 0.01
MOST_STATES = 4096
TRIFLE = 1e-4  # of the range of outcomes
CAUTION = 0.5  # standard errors taken off each reward, which keeps a plan on familiar ground
ROUNDS = 3
ROUNDS_FROM_NOTHING = 30


class Draft(NamedTuple):
    """A machine before merging, with imagined dynamics, and what is still in doubt about it."""

    machine: Machine
    growth: Growth
    spread: Floats  # by state: the standard deviation of its outcomes, given the action
    span: float  # the range of all outcomes


def learn(signature: Signature, seen: Transitions) -> Machine:
    """The machine that recorded transitions support."""
    actions = len(signature.actions)
    if not len(seen.action):
        raise InputError("There are no transitions to learn from. Record at least one step.")
    if seen.before.shape[1] != 2 * len(signature.sensors):
        raise InputError(
            f"The transitions have {seen.before.shape[1] // 2} sensors, but "
            f"{len(signature.sensors)} are named. Give one name for each column."
        )
    if seen.action.min() < 0 or seen.action.max() >= actions:
        raise InputError(f"{actions} actions are named, so number them from 0 to {actions - 1}.")
    usable = relevant(seen, actions)
    drafts = refine(signature, imagine(seen, usable), usable, (), ROUNDS_FROM_NOTHING)
    return merge(drafts[-1].machine, seen)


def refine(
    signature: Signature, imagined: Imagined, usable: Ints, earlier: Sequence[Machine], rounds: int
) -> list[Draft]:
    """The last few drafts of some rounds of splitting on `usable` features, and of planning."""
    all_ways, actions = imagined.transitions, len(signature.actions)
    sample = lay_out(all_ways.before, usable, all_ways.action, actions)
    worth = np.mean([machine.worth(all_ways) for machine in earlier] or [all_ways.reward], axis=0)
    drafts: list[Draft] = []
    for _ in range(rounds):
        span = float(max(np.ptp(worth), 1e-6 * np.abs(worth).max(), 1e-12))
        growth = grow(sample, worth[None], np.array([TRIFLE * span]), ALPHA, MOST_STATES)
        tree, shape = growth.tree, (len(growth.rival), actions)
        state = np.tile(locate(tree, imagined.moments), len(imagined.tried))
        successor = np.where(all_ways.ended, END, locate(tree, all_ways.after))
        dynamics = tally(shape, state, all_ways.action, all_ways.reward, successor)
        means = _by_pair(worth, state, all_ways.action, dynamics)
        residual = worth - means[state, all_ways.action]
        spread = np.sqrt(np.bincount(state, residual**2) / dynamics.tries.sum(axis=1))
        caution = CAUTION * spread[:, None] / np.sqrt(np.maximum(dynamics.tries, 1))
        value = plan(dynamics, -caution, means.max(axis=1), 1e-4 * span).max(axis=1)
        # Values that step at old borders would only draw the same borders again, so blend them.
        latest = all_ways.reward + DISCOUNT * np.where(all_ways.ended, 0.0, value[successor])
        worth = (worth + latest) / 2
        means = _by_pair(worth, state, all_ways.action, dynamics)
        machine = Machine(signature, tree, dynamics, means.argmax(axis=1), value)
        drafts = [*drafts[1 - ROUNDS :], Draft(machine, growth, spread, span)]
    return drafts


def _by_pair(worth: Floats, state: Ints, action: Ints, dynamics: Dynamics) -> Floats:
    """The mean for each state and action, or minus infinity if it was never tried."""
    tries = dynamics.tries
    total = np.bincount(state * tries.shape[1] + action, worth, tries.size).reshape(tries.shape)
    return np.where(tries > 0, total / np.maximum(tries, 1), -np.inf)
