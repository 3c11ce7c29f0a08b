"""The definition of a sequential rule, tried on every pair of sides."""

from fractions import Fraction
from itertools import combinations


def subsets(items):
    for size in range(1, len(items) + 1):
        yield from combinations(sorted(items), size)


def stretches(sequence, window):
    width = window or len(sequence)
    return [sequence[start : start + width] for start in range(len(sequence))]


def union(itemsets):
    return {item for itemset in itemsets for item in itemset}


def fits(items, side):
    return (
        (side.max_size is None or len(items) <= side.max_size)
        and all(item in items for item in side.required)
        and not any(item in side.forbidden for item in items)
        and (side.allowed is None or set(items) <= {*side.allowed, *side.required})
    )


def brute_force(sequences, query):
    """(left, right, support, support of the left side) for each rule, in the miner's order."""
    items = union(union(sequence) for sequence in sequences)
    parts = [stretches(sequence, query.window) for sequence in sequences]
    wholes = [[union(part) for part in own] for own in parts]
    cuts = [
        [(union(part[:cut]), union(part[cut:])) for part in own for cut in range(len(part))]
        for own in parts
    ]
    rules = []
    for left in subsets(items):
        if not fits(left, query.left):
            continue
        base = sum(any(whole.issuperset(left) for whole in own) for own in wholes)
        rests = [[after for before, after in own if before.issuperset(left)] for own in cuts]
        for right in subsets(items - set(left)):
            support = sum(any(after.issuperset(right) for after in own) for own in rests)
            if (
                support
                and fits(right, query.right)
                and Fraction(support, len(sequences)) >= Fraction(str(query.min_support))
                and Fraction(support, base) >= Fraction(str(query.min_confidence))
            ):
                rules.append((left, right, support, base))
    rules.sort()
    if query.top:
        rules.sort(key=lambda rule: (-rule[2], len(rule[0] + rule[1]), -Fraction(*rule[2:])))
    return rules[: query.top]
