"""Slow, obvious twins of the explorer's kernels. They share no code with them."""

import math
from collections import Counter

import numpy as np


def walk(tree, row):
    node = 0
    while tree.feature[node] >= 0:
        node = tree.below[node] + (0 if row[tree.feature[node]] < tree.threshold[node] else 1)
    return tree.below[node]


def chi_square_tail(statistic, freedom):
    x = np.linspace(statistic, statistic + 400, 400_001)
    density = x ** (freedom / 2 - 1) * np.exp(-x / 2) / 2 ** (freedom / 2) / math.gamma(freedom / 2)
    return np.trapezoid(density, x)


def entropy(given, outcome):
    """Of the outcome given something, in nats, summed over the rows."""
    joint, margin = Counter(zip(given, outcome, strict=True)), Counter(given)
    return -sum(n * math.log(n / margin[key]) for (key, _), n in joint.items())


def better(action, worth):
    return [worth[row] > worth[action == action[row]].mean() for row in range(len(worth))]


def best_cut(features, action, worth):
    """G, the feature, and the rows below the cut that lowers the entropy most."""
    outcome, found = better(action, worth), []
    for feature, values in enumerate(features.T):
        for at in np.unique(values)[1:]:
            after = entropy(list(zip(action, values < at, strict=True)), outcome)
            found.append((2 * (entropy(list(action), outcome) - after), feature, values < at))
    return max(found, key=lambda cut: cut[0])


def all_values_g(values, action, worth):
    outcome = better(action, worth)
    apart = list(zip(action, values, strict=True))
    return 2 * (entropy(list(action), outcome) - entropy(apart, outcome))


def returns(shape, state, action, reward, successor, discount):
    """Value iteration over the raw transitions. A successor of -1 is the end."""
    table = np.zeros(shape)
    for _ in range(1500):
        value = np.append(table.max(axis=1), 0.0)
        target = reward + discount * value[successor]
        for pair in np.ndindex(shape):
            own = target[(state == pair[0]) & (action == pair[1])]
            table[pair] = own.mean() if len(own) else -np.inf
    return table


def donors(places, region, theirs, their_region, ascending, stride, candidates):
    found, turns = [], Counter()
    for place, own in zip(places, region, strict=True):
        turns[own] += 1
        ranked = [row for row in ascending if their_region[row] == own]
        window = np.roll(ranked, -int(turns[own] * stride % 1 * len(ranked)))[:candidates]
        found.append(min(window, key=lambda row: math.dist(theirs[row], place)))
    return found
