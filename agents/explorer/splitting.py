"""Experimental State Splitting: cut a state on the feature that best predicts what comes next.

Within a state, each transition's outcome is "better" or "worse" than its action's mean there. A
cut is scored by how far it lowers the entropy of that outcome given the action, which is the G
statistic, and is made only if G is significant after allowing for every cut that was tried. Unlike
a test on variances, this one is not misled by rare or huge rewards.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rightseat.agents.kernel import kernel, lean_kernel

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

LEAF = -1
RIVALS = 2
ROWS_OF_A_VALUE = 4  # on average, for a feature to count as discrete
TREND_DISCOUNT = 0.5  # a trend often mirrors a sensor, and the sensor is the plainer reason


class Tree(NamedTuple):
    """Node 0 is the root. A reading below the threshold goes to `below`, others to `below + 1`."""

    feature: Ints  # LEAF at a leaf
    threshold: Floats
    below: Ints  # at a leaf, its state


class Sample(NamedTuple):
    """Transitions laid out for scanning."""

    columns: Floats  # (features, transitions)
    weight: Floats  # by feature: the share of its evidence that counts
    number: Ints  # by feature: what the tree calls it
    order: NDArray[np.int32]  # like columns: transitions by ascending value of each feature
    action: Ints
    actions: int
    n_log_n: Floats  # by n


class Growth(NamedTuple):
    tree: Tree
    explained: Floats  # by feature: the squared error in the first outcome that its cuts removed
    rival: Ints  # (states, RIVALS): the features of the best cuts that are still undecided
    rival_at: Floats  # and their thresholds, infinite where there is none


def lay_out(features: Floats, usable: Ints, action: Ints, actions: int) -> Sample:
    """Prepare the usable columns of `features`, which holds the sensors and then their trends."""
    # With nothing to cut on, one constant column stands in.
    columns = features.T[usable] if len(usable) else np.zeros((1, len(action)))
    columns, usable = (
        np.ascontiguousarray(columns),
        usable if len(usable) else np.zeros(1, np.int64),
    )
    weight = np.where(2 * usable < features.shape[1], 1.0, TREND_DISCOUNT)
    n = np.arange(len(action) + 1.0)
    order = np.argsort(columns, axis=1).astype(np.int32)
    return Sample(columns, weight, usable, order, action, actions, n * np.log(np.maximum(n, 1)))


@lean_kernel
def walk(feature: Ints, threshold: Floats, below: Ints, moment: Floats) -> int:
    """One moment's state. The tree comes in parts, as passing it whole takes ten times as long."""
    node = 0
    while feature[node] != LEAF:
        node = below[node] + (moment[feature[node]] >= threshold[node])
    return int(below[node])


@kernel
def locate(tree: Tree, features: Floats) -> Ints:
    """The state of each row."""
    states = np.empty(len(features), np.int64)
    for row in range(len(features)):
        states[row] = walk(tree.feature, tree.threshold, tree.below, features[row])
    return states


@kernel
def chi_square_tail(statistic: float, freedom: int) -> float:
    """The chance of a chi-square value at least this large."""
    half = max(statistic, 1e-12) / 2
    tail = math.erfc(math.sqrt(half)) if freedom % 2 else 0.0
    power = 0.5 * (freedom % 2)
    for _ in range(freedom // 2):
        tail += math.exp(power * math.log(half) - half - math.lgamma(power + 1))
        power += 1
    return tail


@kernel
def round_between(low: float, high: float) -> float:
    """A short decimal near the middle of the gap, above `low` and at most `high`."""
    if high - low > 1e12:
        return high
    scale = 10.0 ** math.ceil(-math.log10(high - low) + 0.01)
    middle = math.floor((low + high) / 2 * scale + 0.5) / scale
    return middle if low < middle <= high else high


@kernel
def _classify(
    sample: Sample, rows: NDArray[np.int32], worth: Floats, trifle: float, kind: NDArray[np.int32]
) -> tuple[Ints, float]:
    """Set each row's kind to 2 × action + better. Return their counts, and the squared error."""
    mean, tries = np.zeros(sample.actions), np.zeros(sample.actions)
    for row in rows:
        mean[sample.action[row]] += worth[row]
        tries[sample.action[row]] += 1
    for action in range(sample.actions):
        mean[action] /= max(tries[action], 1.0)
    spread, error = np.zeros(sample.actions), 0.0
    for row in rows:
        action = sample.action[row]
        spread[action] = max(spread[action], abs(worth[row] - mean[action]))
        error += (worth[row] - mean[action]) ** 2
    total = np.zeros(2 * sample.actions, np.int64)
    for row in rows:
        action = sample.action[row]
        kind[row] = 2 * action + (spread[action] > trifle and worth[row] > mean[action])
        total[kind[row]] += 1
    return total, error


@kernel
def _best_cut(
    values: Floats, rows: NDArray[np.int32], kind: NDArray[np.int32], total: Ints, table: Floats
) -> tuple[float, int, int]:
    """The highest G along one feature, the number of rows below that cut, and the cuts tried."""
    passed = np.zeros(len(total), np.int64)
    gain = best = 0.0
    place = cuts = 0
    for position in range(len(rows) - 1):
        own = kind[rows[position]]
        left, right = passed[own], total[own] - passed[own]
        all_left = left + passed[own ^ 1]
        all_right = right + total[own ^ 1] - passed[own ^ 1]
        gain += table[left + 1] - table[left] + table[right - 1] - table[right]
        gain -= table[all_left + 1] - table[all_left] + table[all_right - 1] - table[all_right]
        passed[own] += 1
        if values[rows[position]] < values[rows[position + 1]]:
            cuts += 1
            if gain > best:
                best, place = gain, position + 1
    return 2 * best, place, cuts


@kernel
def _test_values(
    values: Floats, rows: NDArray[np.int32], kind: NDArray[np.int32], total: Ints, table: Floats
) -> tuple[float, int]:
    """The p of telling all of a feature's values apart, and the most even place to cut them.

    The codes of a discrete sensor may be in no useful order, so that no single cut shows anything.
    """
    run = np.zeros(len(total), np.int64)
    gain, freedom, place = 0.0, 0, 0
    for position in range(len(rows)):
        run[kind[rows[position]]] += 1
        if position + 1 < len(rows):
            if values[rows[position]] == values[rows[position + 1]]:
                continue
            if abs(2 * (position + 1) - len(rows)) < abs(2 * place - len(rows)):
                place = position + 1
        for worse in range(0, len(total), 2):
            both = run[worse] + run[worse + 1]
            gain += table[run[worse]] + table[run[worse + 1]] - table[both]
            freedom += both > 0 and total[worse] > 0 and total[worse + 1] > 0
            run[worse] = run[worse + 1] = 0
    for worse in range(0, len(total), 2):
        gain -= (
            table[total[worse]] + table[total[worse + 1]] - table[total[worse] + total[worse + 1]]
        )
        freedom -= total[worse] > 0 and total[worse + 1] > 0
    # With few rows for each value G runs above chi-square, by a factor of 2 ln 2 at the most.
    return chi_square_tail(gain / math.log(2), freedom) if freedom > 0 else 1.0, place


@kernel
def _partition(order: NDArray[np.int32], start: int, end: int, cut: Floats, at: float) -> None:
    """Move the rows below the threshold to the front of the span, keeping every order."""
    spare = np.empty(end - start, np.int32)
    for feature in range(len(order)):
        front, back = start, 0
        for position in range(start, end):
            row = order[feature, position]
            below = cut[row] < at
            order[feature, front] = spare[back] = row
            front += below
            back += 1 - below
        for position in range(back):
            order[feature, front + position] = spare[position]


@kernel
def _weigh_cuts(
    sample: Sample, rows: NDArray[np.int32], kind: NDArray[np.int32], total: Ints, alpha: float
) -> tuple[float, float, int, int, Floats, Ints]:
    """The best cut's G and p, the two best features, and each feature's threshold and place."""
    features, size = rows.shape
    score, at, places = np.zeros(features), np.zeros(features), np.zeros(features, np.int64)
    best = runner_up = varying = freedom = 0
    tries, discrete = 0.0, np.zeros(features, np.bool_)
    for action in range(sample.actions):
        freedom += total[2 * action] > 0 and total[2 * action + 1] > 0
    for feature in range(features):
        at[feature] = np.inf
        ranked, values = rows[feature], sample.columns[feature]
        if freedom == 0 or values[ranked[0]] == values[ranked[-1]]:
            continue
        varying += 1
        g, place, cuts = _best_cut(values, ranked, kind, total, sample.n_log_n)
        discrete[feature] = 1 < cuts < size // ROWS_OF_A_VALUE
        if place == 0:
            continue
        score[feature], places[feature] = g * sample.weight[feature], place
        at[feature] = round_between(values[ranked[place - 1]], values[ranked[place]])
        if score[feature] > score[best] or best == feature:
            best, runner_up = feature, best
            # Neighbouring cuts are nearly one test, so a long scan counts as about G·ln(n) tests.
            tries = max(1.0, min(cuts, g * math.log(size)))
        elif score[feature] > score[runner_up] or runner_up == best:
            runner_up = feature
    p = varying * tries * chi_square_tail(score[best], freedom) if tries else 1.0
    for feature in range(features):
        if p >= alpha and discrete[feature]:
            ranked, values = rows[feature], sample.columns[feature]
            whole, place = _test_values(values, ranked, kind, total, sample.n_log_n)
            if varying * whole < alpha:
                best, p, places[feature] = feature, varying * whole, place
                at[feature] = round_between(values[ranked[place - 1]], values[ranked[place]])
    return score[best], p, best, runner_up, at, places


@kernel
def grow(sample: Sample, outcomes: Floats, trifle: Floats, alpha: float, most: int) -> Growth:
    """Split from one state, breadth first, until no cut has p < alpha or there are `most` states.

    Each row of `outcomes` measures the transitions in one way, in which differences up to its
    `trifle` count for nothing. A state is cut for the sake of the one that gains most.
    """
    features, size = sample.columns.shape
    alpha /= len(outcomes)
    order = sample.order.copy()
    feature, below = np.zeros(2 * most, np.int64), np.zeros(2 * most, np.int64)
    first, last = np.zeros(2 * most, np.int64), np.zeros(2 * most, np.int64)
    rival, rival_at = np.zeros((most, RIVALS), np.int64), np.zeros((most, RIVALS))
    threshold, explained = np.zeros(2 * most), np.zeros(features)
    made_by = np.zeros(2 * most, np.int64)
    kind = np.empty(size, np.int32)
    last[0] = size
    node, nodes, states = 0, 1, 0
    while node < nodes:
        start, end = first[node], last[node]
        total, error = _classify(sample, order[0, start:end], outcomes[0], trifle[0], kind)
        cuts = _weigh_cuts(sample, order[:, start:end], kind, total, alpha)
        for other in range(1, len(outcomes)):
            total, _ = _classify(sample, order[0, start:end], outcomes[other], trifle[other], kind)
            theirs = _weigh_cuts(sample, order[:, start:end], kind, total, alpha)
            if (theirs[1] < alpha, theirs[0]) > (cuts[1] < alpha, cuts[0]):
                cuts = theirs
        _, p, best, runner_up, at, places = cuts
        if node:
            explained[made_by[node]] -= error
        if p < alpha and nodes + 2 < 2 * most:
            _partition(order, start, end, sample.columns[best], at[best])
            feature[node], threshold[node], below[node] = sample.number[best], at[best], nodes
            first[nodes], last[nodes] = start, start + places[best]
            first[nodes + 1], last[nodes + 1] = start + places[best], end
            made_by[nodes] = made_by[nodes + 1] = best
            explained[best] += error
            nodes += 2
        else:
            feature[node], below[node] = LEAF, states
            rival[states, 0], rival_at[states, 0] = sample.number[best], at[best]
            rival[states, 1], rival_at[states, 1] = sample.number[runner_up], at[runner_up]
            states += 1
        node += 1
    tree = Tree(feature[:nodes], threshold[:nodes], below[:nodes])
    return Growth(tree, explained, rival[:states], rival_at[:states])
