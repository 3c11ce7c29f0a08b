"""From transitions to a machine: split, plan, and split again on what the plan has made of them.

At first only rewards and the end of the task tell outcomes apart, which is Jean's "goal" and "not
goal". Each plan gives the states values, so the next round can split on which states follow. Every
round grows its tree afresh, and a split that no longer passes the test is gone.

Rounds work on imagined transitions, which reuse real ones, so their splits are provisional. Real
transitions alone decide which features may be cut at all, and which states survive merging.
"""

from collections.abc import Sequence

import numpy as np

from rightseat.agents.errors import InputError
from rightseat.agents.explorer.experience import Signature, Transitions
from rightseat.agents.explorer.imagining import Imagined, imagine
from rightseat.agents.explorer.machine import Draft, Machine, by_pair, span_of
from rightseat.agents.explorer.merging import merge
from rightseat.agents.explorer.planning import DISCOUNT, END, plan, tally
from rightseat.agents.explorer.relevance import relevant
from rightseat.agents.explorer.splitting import grow, lay_out
from rightseat.agents.explorer.tabulating import tabulate
from rightseat.agents.explorer.tree import Ints, locate

ALPHA = 1e-4  # strict, since imagined transitions reuse real ones
MOST_STATES = 4096
TRIFLE = 1e-4  # of the range of outcomes
CAUTION = 0.5  # standard errors taken off each reward, which keeps a plan on familiar ground
ROUNDS = 3
ROUNDS_FROM_NOTHING = 30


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
    if table := tabulate(signature, seen, usable):
        return merge(table.machine, seen)
    drafts = refine(signature, imagine(seen, usable), usable, (), ROUNDS_FROM_NOTHING)
    return merge(drafts[-1].machine, seen)


def refine(
    signature: Signature, imagined: Imagined, usable: Ints, earlier: Sequence[Machine], rounds: int
) -> list[Draft]:
    """The last few drafts of some rounds of splitting on `usable` features, and of planning."""
    all_ways, actions = imagined.transitions, len(signature.actions)
    sample = lay_out(imagined.moments, usable, np.zeros(len(imagined.moments), np.int64), 1)
    worth = np.mean([machine.worth(all_ways) for machine in earlier] or [all_ways.reward], axis=0)
    drafts: list[Draft] = []
    for _ in range(rounds):
        span = span_of(worth)
        # A few imagined moments would not show a rare effect, so its chance is an outcome itself.
        outcomes = np.vstack((worth.reshape(len(imagined.tried), -1), imagined.chances))
        trifle = np.append(np.full(len(imagined.tried), TRIFLE * span), 1e-6)
        growth = grow(sample, outcomes, trifle, ALPHA, MOST_STATES)
        tree, shape = growth.tree, (len(growth.rival), actions)
        state = np.tile(growth.state, len(imagined.tried))
        successor = np.where(all_ways.ended, END, locate(tree, all_ways.after))
        dynamics = tally(shape, state, all_ways.action, all_ways.reward, successor)
        means = by_pair(worth, state, all_ways.action, shape)
        residual = worth - means[state, all_ways.action]
        spread = np.sqrt(np.bincount(state, residual**2) / dynamics.tries.sum(axis=1))
        caution = CAUTION * spread[:, None] / np.sqrt(np.maximum(dynamics.tries, 1))
        value = plan(dynamics, -caution, means.max(axis=1), 1e-4 * span, -np.inf).max(axis=1)
        # Values that step at old borders would only draw the same borders again, so blend them.
        latest = all_ways.reward + DISCOUNT * np.where(all_ways.ended, 0.0, value[successor])
        worth = (worth + latest) / 2
        means = by_pair(worth, state, all_ways.action, shape)
        machine = Machine(signature, tree, dynamics, means.argmax(axis=1), value)
        drafts = [*drafts[1 - ROUNDS :], Draft(machine, growth, spread, span)]
    return drafts
