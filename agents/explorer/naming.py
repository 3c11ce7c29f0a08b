"""Names for states, made of their conditions, as in `distance < 200 and fleeing = 0`."""

import math

import numpy as np

from rightseat.agents.explorer.experience import UNKNOWN
from rightseat.agents.explorer.machine import Machine
from rightseat.agents.explorer.tree import LEAF, Floats, Tree, locate

Box = dict[int, tuple[float, float]]  # by feature: from this value, up to but not including that
ANY = (-math.inf, math.inf)
MOST_LEVELS = 12  # a feature with no more values than this, or whole ones only, is named by them


def boxes(tree: Tree, states: int) -> list[list[Box]]:
    """Each state's static schema: the boxes of feature space that make it up."""
    found: list[list[Box]] = [[] for _ in range(states)]
    pending: list[tuple[int, Box]] = [(0, {})]
    while pending:
        node, box = pending.pop()
        feature, below = int(tree.feature[node]), int(tree.below[node])
        if feature == LEAF:
            _add(found[below], box)
        else:
            (low, high), at = box.get(feature, ANY), float(tree.threshold[node])
            pending += [
                (below + 1, box | {feature: (at, high)}),
                (below, box | {feature: (low, at)}),
            ]
    return found


def state_names(machine: Machine, moments: Floats) -> list[str]:
    """Name each state after the one of its boxes that holds most of the `moments`."""
    labels = machine.signature.features
    levels = [_levels(column) for column in moments.T]
    state, names = locate(machine.tree, moments), []
    for number, parts in enumerate(boxes(machine.tree, machine.states)):
        own = moments[state == number]
        box = parts[int(np.argmax([count_inside(part, own) for part in parts]))]
        terms = [_term(labels[one], *box[one], levels[one]) for one in sorted(box)]
        names.append(
            " and ".join(terms or ["always"]) + f" (or {len(parts) - 1} more)" * (len(parts) > 1)
        )
    return names


def _add(parts: list[Box], box: Box) -> None:
    """Add a box, fused with any that it extends along one feature."""
    for other in parts:
        differing = [one for one in box | other if box.get(one, ANY) != other.get(one, ANY)]
        if len(differing) == 1:
            feature = differing[0]
            lower, upper = sorted((box.get(feature, ANY), other.get(feature, ANY)))
            if lower[1] == upper[0]:
                parts.remove(other)
                fused = box | {feature: (lower[0], upper[1])}
                _add(parts, {one: span for one, span in fused.items() if span != ANY})
                return
    parts.append(box)


def count_inside(box: Box, moments: Floats) -> int:
    inside = np.ones(len(moments), np.bool_)
    for feature, (low, high) in box.items():
        inside &= (low <= moments[:, feature]) & (moments[:, feature] < high)
    return int(inside.sum())


def _levels(values: Floats) -> Floats:
    levels = np.unique(values)
    return levels if len(levels) <= MOST_LEVELS or not (levels % 1).any() else levels[:0]


def _term(label: str, low: float, high: float, levels: Floats) -> str:
    if low > UNKNOWN / 2:
        return f"{label} unknown"
    if low == -math.inf and UNKNOWN / 2 < high < math.inf:
        return f"{label} known"
    inside = levels[(low <= levels) & (levels < high)]
    if len(inside) == 1:
        return f"{label} = {inside[0]:.4g}"
    if high > UNKNOWN / 2:
        return f"{label} ≥ {low:.4g}"
    return f"{label} < {high:.4g}" if low == -math.inf else f"{low:.4g} ≤ {label} < {high:.4g}"
