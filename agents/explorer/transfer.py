"""Borrowing from another task.

What is carried is a machine, and for each of its dynamic schemas (one action in one state) a few of
the transitions behind it. Each schema is a hypothesis about the new task. Its examples are learned
from like the explorer's own, until the explorer's own turn out differently there. If most of the
tested schemas fail, the untested ones go too.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rightseat.agents.explorer.experience import Transitions
from rightseat.agents.explorer.machine import Machine
from rightseat.agents.explorer.splitting import Ints, locate

MOST_EXAMPLES = 4000
EXAMPLES_OF_A_SCHEMA = (3, 60)  # the least and the most room for each
FEWEST_TRIES = 4  # before a schema counts as tested
REFUTING_G = 6.63  # p < 0.01 with one degree of freedom
MOST_REFUTED = 0.5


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
    """Test each schema: are its outcomes better or worse here than where it came from?"""
    machine, schemas = borrowed.machine, borrowed.machine.dynamics.tries.size
    schema = np.concatenate([_schema(machine, seen) for seen in (borrowed.examples, own)])
    worth = np.concatenate([machine.worth(seen) for seen in (borrowed.examples, own)])
    here = np.arange(len(schema)) >= len(borrowed.examples.action)
    mean = np.bincount(schema, worth)[schema] / np.bincount(schema)[schema]
    better = worth > mean + 1e-9 * np.abs(mean)
    table = np.bincount(4 * schema + 2 * here + better, minlength=4 * schemas).reshape(-1, 2, 2)
    margins = table.sum(axis=2, keepdims=True) * table.sum(axis=1, keepdims=True)
    ratio = table * table.sum(axis=(1, 2), keepdims=True) / np.maximum(margins, 1)
    refuted = 2 * (table * np.log(np.where(table, ratio, 1))).sum(axis=(1, 2)) > REFUTING_G
    tested = refuted | (table.sum(axis=2) >= FEWEST_TRIES).all(axis=1)
    discredited = refuted.sum() > MOST_REFUTED * tested.sum()
    offered = table[:, 0].any(axis=1)
    return Verdicts(tested, refuted, ~refuted & (tested if discredited else offered))


def surviving(borrowed: Knowledge, own: Transitions) -> Transitions:
    """The examples of the schemas that still hold."""
    held = judge(borrowed, own).held
    return borrowed.examples.take(held[_schema(borrowed.machine, borrowed.examples)])


def _schema(machine: Machine, seen: Transitions) -> Ints:
    return locate(machine.tree, seen.before) * len(machine.signature.actions) + seen.action
