"""The rule language evaluated straight from its definitions, and random formulas to try it on.

A formula is a nested tuple. A truth is True, False or None for unknown; a number is a float or
None. Nothing here is imported from the product.
"""

import math
from fractions import Fraction
from functools import cache

INF = math.inf
CONNECTIVES = ("not", "and", "or", "->")


def negation(p):
    return None if p is None else not p


def all_of(truths):
    truths = list(truths)
    return False if False in truths else None if None in truths else True


def any_of(truths):
    return negation(all_of(map(negation, truths)))


def hold(times, samples, stale):
    """A missing sample keeps the last one until it is more than `stale` old."""
    held = []
    for i, now in enumerate(times):
        seen = [j for j in range(i + 1) if samples[j] is not None]
        held.append(samples[seen[-1]] if seen and now - times[seen[-1]] <= stale else None)
    return held


def statistic(name, values):
    if not values or None in values:
        return None
    exact = [Fraction(value) for value in values]
    mean = sum(exact) / len(exact)
    return {
        "mean": float(mean),
        "std": math.sqrt(sum((value - mean) ** 2 for value in exact) / len(exact)),
        "min": min(values),
        "max": max(values),
        "change": values[-1] - values[0],
    }[name]


STRICT = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "/": lambda a, b: a / b if b else None,
    "abs": abs,
    "count": lambda *truths: float(sum(truths)),
    ">": lambda a, b: a > b,
    ">=": lambda a, b: a >= b,
    "<": lambda a, b: a < b,
    "<=": lambda a, b: a <= b,
    "=": lambda a, b: a == b,
    "!=": lambda a, b: a != b,
}


def evaluator(times, signals, situations=None, beyond=None):
    """`value(formula, tick)` on a trace. `beyond` is the truth of whatever follows the trace.

    `situations[tick]` numbers the situation that a tick is in, or is None.
    """

    def back(i, low, high):
        return [j for j in range(i + 1) if low <= times[i] - times[j] <= high]

    def until(p, q, i, low, high):
        options = []
        for j in range(i, len(times)):
            age = times[j] - times[i]
            left = situations[i] is None or situations[j] != situations[i]
            if age > high or (high == INF and left):
                return any_of(options)
            if age >= low:
                options.append(all_of([value(q, j), *(value(p, k) for k in range(i, j))]))
            if age == high:
                return any_of(options)
        return any_of([*options, all_of([beyond, *(value(p, k) for k in range(i, len(times)))])])

    @cache
    def value(formula, i):
        match formula:
            case str(name):
                return signals[name][i]
            case bool() | float():
                return formula
            case (op, *args) if op in STRICT:
                args = [value(arg, i) for arg in args]
                return None if None in args else STRICT[op](*args)
            case ("not", p):
                return negation(value(p, i))
            case ("and", p, q):
                return all_of([value(p, i), value(q, i)])
            case ("or", p, q):
                return any_of([value(p, i), value(q, i)])
            case ("->", p, q):
                return any_of([negation(value(p, i)), value(q, i)])
            case ("prev", p):
                return value(p, i - 1) if i else False
            case ("once", low, high, p):
                return any_of(value(p, j) for j in back(i, low, high))
            case ("historically", low, high, p):
                return all_of(value(p, j) for j in back(i, low, high))
            case ("since", low, high, p, q):
                return any_of(
                    all_of([value(q, j), *(value(p, k) for k in range(j + 1, i + 1))])
                    for j in back(i, low, high)
                )
            case ("for", length, p):
                return any_of(
                    all_of(value(p, k) for k in range(j, i + 1)) for j in back(i, length, INF)
                )
            case ("next", p):
                return value(p, i + 1) if i + 1 < len(times) else beyond
            case ("until", low, high, p, q):
                return until(p, q, i, low, high)
            case ("eventually", low, high, p):
                return until(True, p, i, low, high)
            case ("always", low, high, p):
                return negation(until(True, ("not", p), i, low, high))
            case (name, low, high, x):
                return statistic(name, [value(x, j) for j in back(i, low, high)])

    return value


def number_situations(when):
    """Unknown neither starts nor ends a situation."""
    numbers, current, count = [], None, 0
    for truth in when:
        if truth is True and current is None:
            current, count = count, count + 1
        elif truth is False:
            current = None
        numbers.append(current)
    return numbers


def text(formula):
    """The formula in the rule language, with every bracket written out. Times are in ms."""

    def span(low, high):
        return "" if (low, high) == (0, INF) else f"[{low}ms, {high}{'ms' * (high != INF)}]"

    match formula:
        case bool():
            return str(formula).lower()
        case str() | float():
            return f"({formula})"
        case ("abs" | "count" as name, *args):
            return f"{name}({', '.join(map(text, args))})"
        case ("for", length, p):
            return f"({text(p)} for {length}ms)"
        case (op, p):
            return f"({op} {text(p)})"
        case (op, p, q):
            return f"({text(p)} {op} {text(q)})"
        case ("mean" | "std" | "min" | "max" | "change" as name, low, high, x):
            return f"{name}{span(low, high) or '[inf]'}({text(x)})"
        case (op, low, high, p):
            return f"({op}{span(low, high)} {text(p)})"
        case (op, low, high, p, q):
            return f"({text(p)} {op}{span(low, high)} {text(q)})"


def random_bounds(rng):
    low = rng.choice([0, 0, 0, 100, 200, 350])
    return low, rng.choice([low, low + 100, low + 300, low + 750, INF])


def random_number(rng, depth):
    kind = rng.choice(["signal", "signal", "constant"] if depth <= 0 else ["op", "window", "other"])
    if kind == "signal":
        return rng.choice("xy")
    if kind == "constant":
        return float(rng.randint(-2, 2))
    inner = random_number(rng, depth - rng.randint(1, 2))
    if kind == "op":
        return rng.choice("+-*/"), inner, random_number(rng, depth - 2)
    if kind == "window":
        return rng.choice(["mean", "min", "max", "change"]), *random_bounds(rng), inner
    return rng.choice([("abs", inner), ("count", random_past(rng, depth - 1), rng.choice("pq"))])


def random_past(rng, depth):
    if depth <= 0:
        atom = (rng.choice([">", ">=", "<", "<=", "=", "!="]), rng.choice("xy"), 0.0)
        return rng.choice(["p", "q", "p", "q", atom, atom, rng.random() < 0.5])
    p = random_past(rng, depth - rng.randint(1, 2))
    q = p if rng.random() < 0.1 else random_past(rng, depth - rng.randint(1, 3))
    op = rng.choice(
        [*CONNECTIVES, "prev", "once", "historically", "since", "since", "for", "compare", "std"]
    )
    if op == "compare":
        compare = rng.choice([">", ">=", "<", "<=", "=", "!="])
        return compare, random_number(rng, depth - 1), random_number(rng, depth - 3)
    if op == "std":  # compared with what no square root of these samples can equal
        return ">", ("std", *random_bounds(rng), rng.choice("xy")), 0.70001
    return build(rng, op, p, q)


def random_future(rng, depth):
    if depth <= 0:
        return random_past(rng, rng.randint(0, 1))
    p, q = random_future(rng, depth - 1), random_future(rng, depth - rng.randint(1, 3))
    p, q = (p, q) if rng.random() < 0.7 else (q, p)
    op = rng.choice([*CONNECTIVES, "next", "eventually", "always", "always", "until", "until"])
    return build(rng, op, p, q)


def build(rng, op, p, q):
    if op in ("not", "prev", "next"):
        return op, p
    if op == "for":
        return op, rng.choice([0, 100, 300, 450]), p
    if op in ("and", "or", "->"):
        return op, p, q
    return (op, *random_bounds(rng), *([p, q] if op in ("since", "until") else [p]))


def random_trace(rng, ticks):
    """Times in ms on an irregular clock, and samples with gaps."""
    times = [0]
    for _ in range(ticks - 1):
        times.append(times[-1] + rng.choice([100, 100, 100, 50, 50, 10, 250, 0, 900]))
    missing, calm = rng.choice([0, 0.1, 0.3]), rng.choice([0, 0.6, 0.85])
    samples = {}
    for name in "xypq":
        value, samples[name] = None, []
        for _ in times:
            if value is None or rng.random() > calm:
                value = float(rng.randint(-2, 2)) if name in "xy" else rng.random() < 0.6
            samples[name].append(None if rng.random() < missing else value)
    return times, samples
