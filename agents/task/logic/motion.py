"""Rates of change, speeds and distances, built from the graph's arithmetic.

Being formulas, they mean the same for every source, live or recorded. Latitude and longitude are
laid on the plane that touches the WGS 84 ellipsoid between the two points, which is good to 0.1%
within 100 km.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rightseat.agents.task import units
from rightseat.agents.task.logic import quantities
from rightseat.agents.task.logic.graph import Graph, Op
from rightseat.agents.task.logic.quantities import Number

_EQUATOR, _ECCENTRICITY_SQUARED = 6_378_137.0, 6.69437999014e-3  # m, and WGS 84's e²


class Place(NamedTuple):
    """A point that may move, a circle around one, or a fixed outline."""

    axes: tuple[int, ...]  # x, y and perhaps z in metres, or longitude and latitude in degrees
    geodetic: bool
    radius: float = 0.0  # m
    outline: tuple[tuple[float, float], ...] = ()  # corners, on the first two axes


class _Sum:
    """A node with Python's operators, so that geometry can be written as geometry."""

    def __init__(self, graph: Graph, node: int) -> None:
        self.graph, self.node = graph, node

    def do(self, op: Op, *others: "_Sum | float", high: int = 0) -> "_Sum":
        nodes = [x.node if isinstance(x, _Sum) else self.graph.number(x) for x in others]
        return _Sum(self.graph, self.graph.add(op, self.node, *nodes, high=high))

    def __add__(self, other: "_Sum | float") -> "_Sum":
        return self.do(Op.ADD, other)

    def __sub__(self, other: "_Sum | float") -> "_Sum":
        return self.do(Op.SUBTRACT, other)

    def __mul__(self, other: "_Sum | float") -> "_Sum":
        return self.do(Op.MULTIPLY, other)

    def __truediv__(self, other: "_Sum | float") -> "_Sum":
        return self.do(Op.DIVIDE, other)

    def above(self, other: "_Sum | float") -> "_Sum":
        """1 or 0."""
        return self.do(Op.ABOVE, other).do(Op.AS_NUMBER)

    def positive(self) -> "_Sum":
        return (self + self.do(Op.ABS)) / 2

    def step(self, span: int) -> "_Sum":
        """The change since the last tick that is at least `span` ns old."""
        before = self.do(Op.PREV_NUMBER)
        return self - before + before.do(Op.CHANGE, high=max(span - 1, 0))


def rate(graph: Graph, number: Number, span: int) -> Number:
    step = Number(_Sum(graph, number.node).step(span).node, number.unit, scale=number.scale)
    seconds = Number(_seconds(graph, span).node, units.parse("s"))
    return quantities.combine(graph, Op.DIVIDE, step, seconds)._replace(difference=True)


def hypot(graph: Graph, sides: list[Number]) -> Number:
    unit = next((side.unit for side in sides if side.unit is not None), None)
    same = [side if unit is None else quantities.express(graph, side, unit) for side in sides]
    return Number(_length([_Sum(graph, side.node) for side in same]).node, unit)


def speed(graph: Graph, place: Place, span: int) -> Number:
    axes = [_Sum(graph, axis) for axis in place.axes]
    steps = [axis.step(span) for axis in axes]
    steps = _metres(steps, axes[1] - steps[1] / 2) if place.geodetic else steps
    return Number((_length(steps) / _seconds(graph, span)).node, units.parse("m/s"))


def distance(graph: Graph, first: Place, second: Place) -> Number:
    """From edge to edge, and 0 where they overlap. At most one of them is an outline."""
    point, other = (second, first) if first.outline else (first, second)
    here = [_Sum(graph, axis) for axis in point.axes]

    def offset(there: Sequence[_Sum | float]) -> list[_Sum]:
        steps = [a - b for a, b in zip(here, there, strict=False)]
        return _metres(steps, (here[1] + there[1]) / 2) if point.geodetic else steps

    if other.outline:
        apart = _from_outline([offset(corner) for corner in other.outline])
    else:
        apart = _length(offset([_Sum(graph, axis) for axis in other.axes]))
    radii = point.radius + other.radius
    return Number(((apart - radii).positive() if radii else apart).node, units.parse("m"))


def _seconds(graph: Graph, span: int) -> _Sum:
    return _Sum(graph, graph.add(Op.TIME, graph.true)).step(span) / 1e9


def _length(sides: list[_Sum]) -> _Sum:
    return sum((side * side for side in sides[1:]), sides[0] * sides[0]).do(Op.SQRT)


def _metres(steps: list[_Sum], latitude: _Sum) -> list[_Sum]:
    """Steps in longitude and latitude as metres east and north."""
    east, north = steps
    east = east - (east.above(180) - (east * -1).above(180)) * 360
    cosine = (latitude * (math.pi / 180)).do(Op.COS)
    squash = (cosine * cosine - 1) * _ECCENTRICITY_SQUARED + 1
    root, degree = squash.do(Op.SQRT), math.radians(_EQUATOR)
    meridian = degree * (1 - _ECCENTRICITY_SQUARED)
    return [east * cosine * degree / root, north * meridian / (squash * root)]


def _from_outline(corners: list[list[_Sum]]) -> _Sum:
    """The distance from the origin to a polygon: a ray from inside crosses it an odd number of
    times."""
    gaps, crossings = [], []
    for (ax, ay), (bx, by) in zip(corners, [*corners[1:], corners[0]], strict=True):
        dx, dy = bx - ax, by - ay
        along = (ax * dx + ay * dy) / (dx * dx + dy * dy) * -1
        along = along.positive() - (along - 1).positive()
        gaps.append(_length([ax + dx * along, ay + dy * along]))
        straddles = (ay.above(0) - by.above(0)).do(Op.ABS)
        crossings.append(straddles * ((ax * dy - ay * dx) * dy).above(0))
    nearest, inside = gaps[0], crossings[0]
    for gap, crossing in zip(gaps[1:], crossings[1:], strict=True):
        nearest, inside = nearest - (nearest - gap).positive(), (inside - crossing).do(Op.ABS)
    return nearest * (inside - 1).do(Op.ABS)
