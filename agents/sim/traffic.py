"""The gap to the vehicle ahead, for sources that give everyone's position."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from rightseat.agents.task.logic.arena import Floats

NO_CAR = 200.0  # m, the gap when nothing is nearer
CAR_LENGTH = 5.0  # m
_HALF_LANE = 1.8  # m


def gap(position: "Floats", forward: "Floats", others: ArrayLike, length: float) -> float:
    """Bumper to bumper, to the nearest of `others` within half a lane of the line ahead."""
    apart = np.reshape(others, (-1, len(position))) - position
    ahead = apart @ forward
    in_lane = (ahead > 0) & ((apart**2).sum(axis=1) - ahead**2 < _HALF_LANE**2)
    return max(float((ahead[in_lane] - length).min(initial=NO_CAR)), 0.0)
