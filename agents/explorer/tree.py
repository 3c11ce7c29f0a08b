"""The tree of cuts that says which state a moment is in."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rightseat.agents.kernel import inline, kernel, lean_kernel

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

LEAF = -1


class Tree(NamedTuple):
    """Node 0 is the root. A reading below the threshold goes to `below`, others to `below + 1`."""

    feature: Ints  # LEAF at a leaf
    threshold: Floats
    below: Ints  # at a leaf, its state


@inline
def _descend(feature: Ints, threshold: Floats, below: Ints, features: Floats, row: int) -> int:
    node = np.uint64(0)
    while feature[node] != LEAF:
        node = np.uint64(below[node] + (features[row, np.uint64(feature[node])] >= threshold[node]))
    return int(below[node])


@lean_kernel
def walk(feature: Ints, threshold: Floats, below: Ints, moment: Floats) -> int:
    """One moment's state. The tree comes in parts, as passing it whole takes ten times as long."""
    return _descend(feature, threshold, below, moment[None], 0)


@kernel
def locate(tree: Tree, features: Floats) -> Ints:
    """The state of each row."""
    states = np.empty(len(features), np.int64)
    for row in range(len(features)):
        states[row] = _descend(tree.feature, tree.threshold, tree.below, features, row)
    return states
