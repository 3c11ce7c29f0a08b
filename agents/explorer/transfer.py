"""Borrowing from another task.

What is carried is a machine, and for each of its dynamic schemas (one action in one state) a few of
the transitions behind it. Each schema is a hypothesis about the new task, refuted when the
explorer's own transitions turn out differently there. Its examples are then no longer counted. They
may still be right in part, so `imagining` tests them again, one effect at a time.

A schema is tried too seldom to catch every error, so each action is also tested over all states. It
is *mistaken* if the source's account of another action foretells its effects better.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rightseat.agents.explorer.experience import Transitions, join
from rightseat.agents.explorer.machine import Machine
from rightseat.agents.explorer.tree import LEAF, Floats, Ints, locate

MOST_EXAMPLES = 4000
EXAMPLES_OF_A_SCHEMA = (3, 60)  # the least and the most room for each
FEWEST_TRIES = 4  # before a schema counts as tested
REFUTING_G = 6.63  # p < 0.01 with one degree of freedom
LEVELS = 8  # quantiles of a sensor's changes
MOST_MISTAKEN = 0.5  # of the actions; with so many, the whole source goes
LEAST_GAIN = 0.15  # nats a step that the other accounts must gain, for that to matter
LEEWAY = 0.3  # the share by which a sensor's mean change may differ


@dataclass(frozen=True, slots=True, eq=False)
class Knowledge:
    """What one task has to offer another."""

    machine: Machine
    examples: Transitions


class Verdicts(NamedTuple):
    """By schema, numbered `state × actions + action`."""

    tested: NDArray[np.bool_]
    refuted: NDArray[np.bool_]
    held: NDArray[np.bool_]


def summarise(machine: Machine, seen: Transitions) -> Knowledge:
    """Keep examples of each schema, spread evenly over its history."""
    schema = _schema(machine, seen)
    room = np.clip(MOST_EXAMPLES // len(np.unique(schema)), *EXAMPLES_OF_A_SCHEMA)
    order = np.argsort(schema, kind="stable")
    runs = np.split(order, np.flatnonzero(np.diff(schema[order])) + 1)
    rows = [run[np.linspace(0, len(run) - 1, min(room, len(run))).astype(int)] for run in runs]
    return Knowledge(machine, seen.take(np.sort(np.concatenate(rows))))


def judge(borrowed: Knowledge, own: Transitions) -> Verdicts:
    """Test each schema: does it change the sensors as it did, and turn out as well as it did?"""
    machine, both = borrowed.machine, join([borrowed.examples, own])
    here = np.arange(len(both.action)) >= len(borrowed.examples.action)
    group, groups = 2 * _schema(machine, both) + here, 2 * machine.dynamics.tries.size
    cut_on = machine.tree.feature[machine.tree.feature != LEAF] % len(machine.signature.sensors)
    refuted = _differ(group, groups, machine.worth(both), 0.0)
    fits = np.zeros((len(machine.signature.actions),) * 2)
    for sensor in np.unique(cut_on).tolist():
        change = both.change(sensor)
        refuted |= _differ(group, groups, change, LEEWAY)
        fits += _fits(machine, group // 2, here, change)
    gain = fits.max(axis=1) - fits.diagonal()
    mistaken = 2 * gain > REFUTING_G
    misleads = mistaken.mean() >= MOST_MISTAKEN and gain.sum() > LEAST_GAIN * len(own.action)
    tries = np.bincount(group, minlength=groups).reshape(-1, 2)
    tested = refuted | (tries >= FEWEST_TRIES).all(axis=1)
    return Verdicts(tested, refuted, ~refuted & (tries[:, 0] > 0) & (not misleads))


def _fits(machine: Machine, schema: Ints, here: NDArray[np.bool_], change: Floats) -> Floats:
    """The log likelihood of each action's changes here (rows), as each action's there (columns)."""
    edges = np.unique(np.quantile(change[~here], np.arange(1, LEVELS) / LEVELS))
    level = np.searchsorted(edges, change, "left") + np.searchsorted(edges, change, "right")
    states, actions = machine.dynamics.tries.shape
    counts = np.zeros((2, states * actions, 2 * len(edges) + 1))
    np.add.at(counts, (here.astype(np.int64), schema, level), 1)
    theirs, ours = counts.reshape(2, states, actions, -1)
    # An action with few examples is expected to do what the state's others do.
    usual = theirs.sum(axis=1, keepdims=True) + 1 / theirs.shape[2]
    usual /= usual.sum(axis=2, keepdims=True)
    chance = (theirs + usual) / (theirs.sum(axis=2, keepdims=True) + 1)
    return np.asarray(np.einsum("sal,sbl->ab", ours, np.log(chance + usual)))


def _differ(group: Ints, groups: int, outcome: Floats, leeway: float) -> NDArray[np.bool_]:
    """By schema, a G test of falling above its mean: there (group 2 × schema) against here."""
    tries = np.bincount(group, minlength=groups).reshape(-1, 2)
    totals = np.bincount(group, outcome, groups).reshape(-1, 2)
    means = totals / np.maximum(tries, 1)
    pooled = (totals.sum(axis=1) / np.maximum(tries.sum(axis=1), 1))[group // 2]
    above = outcome > pooled + 1e-9 * np.abs(pooled)
    table = np.bincount(2 * group + above, minlength=2 * groups).reshape(-1, 2, 2)
    margins = table.sum(axis=2, keepdims=True) * table.sum(axis=1, keepdims=True)
    ratio = table * table.sum(axis=(1, 2), keepdims=True) / np.maximum(margins, 1)
    g = 2 * (table * np.log(np.where(table, ratio, 1))).sum(axis=(1, 2))
    return np.asarray(
        (g > REFUTING_G) & (np.ptp(means, axis=1) > leeway * np.abs(means).max(axis=1))
    )


def surviving(borrowed: Knowledge, own: Transitions) -> Transitions:
    """The examples of the schemas that still hold."""
    held = judge(borrowed, own).held
    return borrowed.examples.take(held[_schema(borrowed.machine, borrowed.examples)])


def _schema(machine: Machine, seen: Transitions) -> Ints:
    return locate(machine.tree, seen.before) * len(machine.signature.actions) + seen.action
