"""Terms to graph nodes: look up names, check types, and reduce each operator to primitives."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from rightseat.agents.errors import suggest
from rightseat.agents.task import limits, units
from rightseat.agents.task.logic import motion, quantities
from rightseat.agents.task.logic.graph import FOREVER, Graph, Op
from rightseat.agents.task.logic.motion import Place
from rightseat.agents.task.logic.quantities import Number
from rightseat.agents.task.logic.syntax import FormulaError, Term


class Truth(NamedTuple):
    node: int


class Choice(NamedTuple):
    """One of a variable's ordered values, computed as its position."""

    node: int
    values: tuple[str, ...]


Meaning = Number | Truth | Choice

_ARITHMETIC = {"plus": Op.ADD, "minus": Op.SUBTRACT, "times": Op.MULTIPLY, "over": Op.DIVIDE}
_COMPARISONS = ("above", "at_least", "below", "at_most", "equal", "unequal")
_WINDOWS = ("mean", "std", "min", "max", "change")
_MOTION = ("rate", "hypot", "speed", "distance")
_PAST = ("prev", "once", "historically", "since", "for")


class Scope:
    """The names that formulas can use, and the graph that they are added to."""

    def __init__(self, graph: Graph, names: Mapping[str, Meaning]) -> None:
        self.graph = graph
        self.names = names
        self.places: dict[str, Place] = {}
        self._future_terms = 0

    def truth(self, term: Term) -> int:
        meaning = self.meaning(term)
        if not isinstance(meaning, Truth):
            example = f"= {meaning.values[0]}" if isinstance(meaning, Choice) else "above 0"
            raise FormulaError(
                f"{term.text!r} gives a value, where true or false is needed. "
                f"Compare it, as in '… {example}'.",
                term.offset,
            )
        return meaning.node

    def number(self, term: Term) -> Number:
        meaning = self.meaning(term)
        if not isinstance(meaning, Number):
            mend = "count(…) turns truths into a number."
            raise FormulaError(f"{term.text!r} does not give a number. {mend}", term.offset)
        return meaning

    def meaning(self, term: Term) -> Meaning:
        self._future_terms += term.future  # the monitor cannot share these
        if max(len(self.graph.nodes), self._future_terms) > limits.TERMS:
            raise FormulaError(f"the task has over {limits.TERMS:,} subformulas. Split it.")
        if term.future and term.op in (*_PAST, *_WINDOWS, *_MOTION, "count"):
            raise FormulaError(
                f"{term.text!r} cannot hold a future operator. Put the future operator outside.",
                term.offset,
            )
        try:
            return self._meaning(term)
        except units.UnitError as error:
            raise FormulaError(str(error), term.offset) from None

    def _meaning(self, term: Term) -> Meaning:
        if term.op in ("name", "quoted"):
            if term.text in self.places:
                message = f"{term.text} is a place. Use it in speed(…) or distance(…, …)."
                raise FormulaError(message, term.offset)
            if term.text not in self.names:
                mend = suggest(term.text, self.names)
                raise FormulaError(f"unknown name {term.text!r}. {mend}", term.offset)
            return self.names[term.text]
        if term.op == "prev":
            before = self.meaning(self._only(term))
            op = Op.PREV if isinstance(before, Truth) else Op.PREV_NUMBER
            return before._replace(node=self.graph.add(op, before.node))
        if term.op in _MOTION:
            return self._move(term)
        if term.op in _COMPARISONS:
            return Truth(self._compare(term))
        if term.op in ("number", "abs", "count", *_ARITHMETIC, *_WINDOWS):
            return self._calculate(term)
        return Truth(self._connect(term, [self.truth(arg) for arg in term.args]))

    def _connect(self, term: Term, args: list[int]) -> int:
        graph, (low, high) = self.graph, term.bounds
        negate = graph.negate
        match term.op:
            case "true":
                return graph.true
            case "false":
                return negate(graph.true)
            case "not":
                return negate(args[0])
            case "implies":
                return graph.add(Op.OR, negate(args[0]), args[1])
            case "once" | "eventually":
                op = Op.SINCE if term.op == "once" else Op.UNTIL
                return graph.add(op, graph.true, args[0], low=low, high=high)
            case "historically" | "always":
                op = Op.SINCE if term.op == "historically" else Op.UNTIL
                return negate(graph.add(op, graph.true, negate(args[0]), low=low, high=high))
            case "since" | "until" | "for":
                return graph.add(Op[term.op.upper()], *args, low=low, high=high)
        return graph.add(Op[term.op.upper()], *args)

    def _calculate(self, term: Term) -> Number:
        graph = self.graph
        if term.op == "number":
            return self._constant(term, float(term.text))
        if term.op == "minus" and len(term.args) == 1:
            if term.args[0].op == "number":
                return self._constant(term.args[0], -float(term.args[0].text))
            number = self.number(term.args[0])
            return number._replace(node=graph.add(Op.SUBTRACT, graph.number(0), number.node))
        if term.op in _ARITHMETIC:
            return quantities.combine(graph, _ARITHMETIC[term.op], *map(self.number, term.args))
        if term.op == "count":
            ones = [graph.add(Op.AS_NUMBER, self.truth(arg)) for arg in term.args]
            return Number(graph.join(Op.ADD, ones))
        number = self.number(self._only(term))
        if term.op == "abs":
            return number._replace(node=graph.add(Op.ABS, number.node))
        low, high = term.bounds
        spread = term.op in ("std", "change")
        return number._replace(
            node=graph.add(Op[term.op.upper()], number.node, low=low, high=high),
            difference=number.difference or spread,
            tolerance=0.0 if spread else number.tolerance,
        )

    def _move(self, term: Term) -> Number:
        if term.op == "hypot":
            return motion.hypot(self.graph, [self.number(arg) for arg in term.args])
        if term.bounds[0]:
            raise FormulaError(f"give one time, as in {term.op}[1s](…).", term.offset)
        span = 0 if term.bounds[1] == FOREVER else term.bounds[1]
        if term.op == "rate":
            return motion.rate(self.graph, self.number(self._only(term)), span)
        for arg in term.args:
            if arg.text not in self.places:
                mend = suggest(arg.text, self.places)
                raise FormulaError(f"unknown place {arg.text!r}. {mend}", arg.offset)
        places = [self.places[arg.text] for arg in term.args]
        match term.op, places:
            case "speed", [point] if point.axes:
                return motion.speed(self.graph, point, span)
            case "distance", [a, b] if a.geodetic == b.geodetic and (a.axes or b.axes):
                return motion.distance(self.graph, a, b)
        raise FormulaError(
            "write speed(point) or distance(point, place), both in x and y or both in lat and lon.",
            term.offset,
        )

    def _constant(self, term: Term, value: float) -> Number:
        if not math.isfinite(value):
            raise FormulaError(f"the number {term.text} is too large.", term.offset)
        if term.unit is None:
            return Number(self.graph.number(value), bare=value)
        try:
            return Number(self.graph.number(value), units.parse(term.unit))
        except units.UnitError as error:
            raise FormulaError(str(error), term.offset + len(term.text)) from None

    def _compare(self, term: Term) -> int:
        graph = self.graph
        left, right = self._sides(*term.args)
        if isinstance(left, Truth) and isinstance(right, Truth) and "equal" in term.op:
            both = graph.add(Op.AND, left.node, right.node)
            same = graph.add(Op.OR, both, graph.negate(graph.add(Op.OR, left.node, right.node)))
            if term.future:
                raise FormulaError("compare future operators with '->' instead.", term.offset)
            return same if term.op == "equal" else graph.negate(same)
        if isinstance(left, Number) and isinstance(right, Number):
            left, right = quantities.align(graph, left, right)
            if tolerance := max(left.tolerance, right.tolerance):
                return self._compare_loosely(term.op, left.node, right.node, tolerance)
        elif not (isinstance(left, Choice) and isinstance(right, Choice)) or left[1] != right[1]:
            raise FormulaError(
                f"the two sides of {term.text!r} cannot be compared. Compare a number with a "
                "number, and a variable that lists its values with one of them.",
                term.offset,
            )
        a, b = left.node, right.node
        if "equal" in term.op:
            same = graph.add(Op.EQUAL, a, b)
            return same if term.op == "equal" else graph.negate(same)
        op = Op.ABOVE if term.op in ("above", "below") else Op.AT_LEAST
        return graph.add(op, a, b) if term.op in ("above", "at_least") else graph.add(op, b, a)

    def _compare_loosely(self, op: str, a: int, b: int, tolerance: float) -> int:
        """`=` holds within the tolerance and `>` only beyond it. The others follow."""
        graph = self.graph
        a, b = (b, a) if op in ("below", "at_least") else (a, b)
        apart = graph.add(Op.DIVIDE, graph.add(Op.SUBTRACT, a, b), graph.number(tolerance))
        edge = graph.number(1 + 1e-9)  # 50.1 is within 0.1 of 50, though not as floats
        beyond = graph.add(Op.ABOVE, graph.add(Op.ABS, apart) if "equal" in op else apart, edge)
        graph.fuzzy[beyond] = graph[beyond].args[0]
        return beyond if op in ("above", "below", "unequal") else graph.negate(beyond)

    def _sides(self, left: Term, right: Term) -> tuple[Meaning, Meaning]:
        """A word beside a variable that lists its values is one of those values."""
        swap = (
            not left.args
            and left.text not in self.names
            and (bool(right.args) or right.text in self.names)
        )
        first, second = (right, left) if swap else (left, right)
        if swap and not right.args and not isinstance(self.names[right.text], Choice):
            return self.meaning(left), self.meaning(right)
        known = self.meaning(first)
        other: Meaning
        if isinstance(known, Choice) and not second.args and second.text in known.values:
            other = Choice(self.graph.number(known.values.index(second.text)), known.values)
        elif isinstance(known, Choice) and not second.args and second.text not in self.names:
            mend = suggest(second.text, known.values)
            raise FormulaError(
                f"{second.text!r} is not a value of {first.text}. {mend}", second.offset
            )
        else:
            other = self.meaning(second)
        return (other, known) if swap else (known, other)

    def _only(self, term: Term) -> Term:
        if len(term.args) != 1:
            raise FormulaError(f"{term.text} takes one argument.", term.offset)
        return term.args[0]
