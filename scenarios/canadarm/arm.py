"""The arm's geometry on MuJoCo: where it is, how near the station, and what a camera can see.

It is kinematic: the joints follow their commanded rates exactly, and nothing is rendered.
"""

import math
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rightseat.agents.errors import InputError

try:
    import mujoco
except ImportError:
    raise InputError(
        "the arm needs MuJoCo. In Rightseat's folder, run: pip install '.[arm]'"
    ) from None

Vector = NDArray[np.float64]
CAMERAS = ("port", "starboard", "forward", "elbow", "wrist", "keel", "aft", "nadir")
LIMIT, RATE = math.radians(270), math.radians(4)  # of every joint, the latter a second
HALF_VIEW = math.radians(20)
_BOOM = 7.61164  # m, which puts the Jacobian's rows for position on a par with those for angle
_DAMPING = 0.02
_FAR = 30.0  # m, beyond any distance on the station


class Approach(NamedTuple):
    clearance: float  # m
    point: Vector  # halfway across the gap


class Arm:
    def __init__(self) -> None:
        model = mujoco.MjModel.from_xml_string((files(__package__) / "station.xml").read_text())
        self._model, self._data = model, mujoco.MjData(model)
        self._structure, self._links = (
            np.flatnonzero(model.geom_group == g).tolist() for g in (1, 2)
        )
        self._payload, self._tip = model.geom("payload").id, model.site("tip").id
        self._cameras = [model.site(f"camera-{name}").id for name in CAMERAS]
        self.jacobian = np.zeros((6, 7))  # of the tip: m/s and rad/s, by rad/s of each joint

    def place(self, joints: Vector, payload: Vector) -> None:
        model, data = self._model, self._data
        data.qpos[:], data.mocap_pos[0] = joints, payload
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_jacSite(model, data, self.jacobian[:3], self.jacobian[3:], self._tip)

    @property
    def tip(self) -> Vector:
        return np.array(self._data.site_xpos[self._tip])

    @property
    def pointing(self) -> Vector:
        """The way that the end effector faces."""
        return -np.array(self._data.site_xmat[self._tip][2::3])

    def dexterity(self) -> float:
        """The Jacobian's smallest singular value, which is 0 in a singularity."""
        return float(np.linalg.svd(self._scaled(self.jacobian), compute_uv=False)[-1])

    def joint_rates(self, twist: Vector) -> Vector:
        """The least joint motion that gives the tip a velocity, damped near a singularity."""
        jacobian = self._scaled(self.jacobian)
        square = jacobian @ jacobian.T + _DAMPING**2 * np.eye(6)
        rates: Vector = jacobian.T @ np.linalg.solve(square, self._scaled(twist))
        return rates

    def closest(self, laden: bool) -> Approach:
        """The closest approach to the station of the arm, and of the payload if it is held."""
        nearest, ends, line = _FAR, np.zeros(6), np.zeros(6)
        for link in [*reversed(self._links), *[self._payload] * laden]:
            for part in self._structure:
                apart = mujoco.mj_geomDistance(self._model, self._data, link, part, nearest, line)
                if apart < nearest:
                    nearest, ends = max(apart, 1e-9), line.copy()
        return Approach(round(nearest, 6), (ends[:3] + ends[3:]) / 2)

    def bearing(self, camera: int, point: Vector) -> Vector:
        """The pan and tilt that aim a camera at a point."""
        site = self._cameras[camera]
        x, y, z = (point - self._data.site_xpos[site]) @ self._data.site_xmat[site].reshape(3, 3)
        return np.array([math.atan2(y, x), math.atan2(z, math.hypot(x, y))])

    def unobstructed(self, camera: int, point: Vector) -> bool:
        eye = self._data.site_xpos[self._cameras[camera]]
        distance = math.dist(point, eye)
        ray, hit = (point - eye) / distance, np.zeros(1, np.int32)
        blocked = mujoco.mj_ray(self._model, self._data, eye, ray, None, 1, -1, hit)
        return not 0 <= blocked < distance

    def sees(self, camera: int, aim: Vector, point: Vector) -> bool:
        (pan, tilt), (wanted_pan, wanted_tilt) = aim, self.bearing(camera, point)
        level = math.cos(tilt) * math.cos(wanted_tilt) * math.cos(pan - wanted_pan)
        cosine = math.sin(tilt) * math.sin(wanted_tilt) + level
        return cosine >= math.cos(HALF_VIEW) and self.unobstructed(camera, point)

    @staticmethod
    def _scaled(rows: Vector) -> Vector:
        return np.concatenate([rows[:3] / _BOOM, rows[3:]])
