"""Join states that turned out alike.

A tree must cut all the way across a state, so it leaves pieces that nothing tells apart. Two states
are joined when they have the same plan, it leads to the same place or from one to the other, and no
action's outcome differs between them both significantly and by an amount that matters. What the
machine does is unchanged.
"""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from rightseat.agents.explorer.experience import Transitions
from rightseat.agents.explorer.machine import Machine, observe
from rightseat.agents.explorer.planning import END
from rightseat.agents.explorer.tree import LEAF, Floats, Ints, Tree, locate

STANDARD_ERRORS = 3.0
TRIFLE = 0.03  # of the range of the states' values


def merge(machine: Machine, seen: Transitions) -> Machine:
    """The machine with alike states joined, best state first, and its outcomes counted afresh."""
    shape = machine.dynamics.tries.shape
    pair, worth = locate(machine.tree, seen.before) * shape[1] + seen.action, machine.worth(seen)
    centred = worth - worth.mean()
    sums = [np.bincount(pair, centred**power, shape[0] * shape[1]) for power in range(3)]
    moments = np.stack(sums, axis=1).reshape(*shape, 3)
    visits = np.maximum(moments[:, :, 0].sum(axis=1), 1)
    trifle = TRIFLE * float(np.ptp(machine.value))
    group = np.arange(machine.states)
    for one, other in _neighbours(machine):
        keep, drop = group[one], group[other]
        if keep != drop and not _differ(moments[keep], moments[drop], trifle):
            moments[keep] += moments[drop]
            group[group == drop] = keep
    kept, group = np.unique(group, return_inverse=True)
    value = np.bincount(group, machine.value * visits) / np.bincount(group, visits)
    ranked = np.argsort(-value, kind="stable")
    tree = relabel(machine.tree, np.argsort(ranked)[group])
    dynamics = observe(tree, (len(kept), shape[1]), seen)
    return Machine(machine.signature, tree, dynamics, machine.policy[kept[ranked]], value[ranked])


def _neighbours(machine: Machine) -> list[tuple[int, int]]:
    """Pairs with one plan and a common destination, closest in value first."""
    bound_for: dict[tuple[int, int], list[int]] = defaultdict(list)
    for state in np.argsort(machine.value, kind="stable").tolist():
        action = int(machine.policy[state])
        for place in {state, *(machine.outcomes(state, action) or [END])}:
            bound_for[place, action].append(state)
    pairs = {pair for states in bound_for.values() for pair in pairwise(states)}
    return sorted(pairs, key=lambda pair: (machine.value[pair[1]] - machine.value[pair[0]], pair))


def _differ(one: Floats, other: Floats, trifle: float) -> bool:
    """Each argument holds, by action, the count, sum and sum of squares of its outcomes."""
    shared = (one[:, 0] > 0) & (other[:, 0] > 0)
    if not shared.any():
        return True
    (n, total, squares), (m, other_total, other_squares) = one[shared].T, other[shared].T
    error = squares - total**2 / n + other_squares - other_total**2 / m
    variance = np.maximum(error, 0) / np.maximum(n + m - 2, 1) * (1 / n + 1 / m)
    gap = np.abs(total / n - other_total / m)
    return bool((gap > np.maximum(STANDARD_ERRORS * np.sqrt(variance), trifle)).any())


def relabel(old: Tree, label: Ints) -> Tree:
    """Give the leaves new states, and remove the cuts that have one state on both sides."""
    feature, below = old.feature.copy(), old.below.copy()
    for node in reversed(range(len(feature))):
        child = below[node]
        if feature[node] == LEAF:
            below[node] = label[child]
        elif feature[child] == feature[child + 1] == LEAF and below[child] == below[child + 1]:
            feature[node], below[node] = LEAF, below[child]
    kept = [0]
    for node in kept:
        if feature[node] != LEAF:
            kept += [below[node], below[node] + 1]
            below[node] = len(kept) - 2
    return Tree(feature[kept], np.where(feature == LEAF, 0.0, old.threshold)[kept], below[kept])
