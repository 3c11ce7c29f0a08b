"""Dead reckoning, by the standard's nine algorithms, and the view from the ground."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rightseat.agents.sim.sources.dis.pdus import FROZEN, EntityState

if TYPE_CHECKING:
    from rightseat.agents.task.logic.arena import Floats

_ROTATING, _ACCELERATING, _IN_BODY_AXES = (3, 4, 7, 8), (4, 5, 8, 9), (6, 7, 8, 9)
# Gauss-Legendre points and weights on [0, 1]
_STEPS = [(0.5, 4 / 9), (0.5 - 0.15**0.5, 5 / 18), (0.5 + 0.15**0.5, 5 / 18)]


class Pose(NamedTuple):
    position: "Floats"
    velocity: "Floats"
    axes: "Floats"  # columns: forward, right and down


def pose(state: EntityState, after: float) -> Pose:
    """Where an entity is, so many seconds after a state. All is in geocentric axes."""
    s, algorithm = state, state.algorithm
    position, velocity = np.array([s.x, s.y, s.z], float), np.array([s.vx, s.vy, s.vz])
    axes, in_body = _axes(s.psi, s.theta, s.phi), algorithm in _IN_BODY_AXES
    if not after or not 2 <= algorithm <= 9 or s.appearance & FROZEN:
        return Pose(position, axes @ velocity if in_body else velocity, axes)
    push = np.array([s.ax, s.ay, s.az]) * (algorithm in _ACCELERATING)
    spin = np.array([s.wx, s.wy, s.wz]) * (algorithm in _ROTATING)
    turned = axes @ _turn(spin * after)
    if not in_body:
        position += velocity * after + push * after**2 / 2
        return Pose(position, velocity + push * after, turned)
    pieces = min(math.ceil(float(np.linalg.norm(spin)) * abs(after) * 2) + 1, 32)
    for piece in range(pieces):
        for point, weight in _STEPS:
            t = (piece + point) * after / pieces
            position += axes @ _turn(spin * t) @ (velocity + push * t) * weight * after / pieces
    return Pose(position, turned @ (velocity + push * after), turned)


def ground(position: "Floats") -> tuple[float, float, float] | None:
    """Latitude, longitude and height; None for simulators that send flat coordinates."""
    import pymap3d

    if not 6.3e6 < math.hypot(*position) < 1e8:
        return None
    latitude, longitude, height = pymap3d.ecef2geodetic(*position)
    return float(latitude), float(longitude), float(height)


def horizon(latitude: float, longitude: float) -> "Floats":
    """Rows: north, east and down at a place."""
    return _axes(math.radians(longitude), -math.radians(latitude + 90), 0).T


def _axes(psi: float, theta: float, phi: float) -> "Floats":
    (a, b), (c, d), (e, f) = ((math.cos(angle), math.sin(angle)) for angle in (psi, theta, phi))
    return np.array(
        [
            [c * a, f * d * a - e * b, e * d * a + f * b],
            [c * b, f * d * b + e * a, e * d * b - f * a],
            [-d, f * c, e * c],
        ]
    )


def _turn(rotation: "Floats") -> "Floats":
    """Rodrigues' formula."""
    if not (angle := math.hypot(*rotation)):
        return np.eye(3)
    x, y, z = rotation / angle
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    turn: Floats = np.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross
    return turn
