"""Even grids over the sensors that matter, for telling crowded places from rare ones."""

from typing import NamedTuple

import numpy as np

from rightseat.agents.explorer.experience import UNKNOWN, Transitions
from rightseat.agents.explorer.tree import Floats, Ints

FEWEST_CELLS = 512


class Scales(NamedTuple):
    """By sensor, over its known readings."""

    low: Floats
    high: Floats
    weight: Floats  # one over the variance, or 0 for a sensor that is constant or does not matter


def measure(seen: Transitions, usable: Ints) -> Scales:
    sensors = seen.before.shape[1] // 2
    low, high, weight = np.full(sensors, -UNKNOWN), np.full(sensors, UNKNOWN), np.zeros(sensors)
    for sensor in np.unique(usable % sensors):
        values = np.concatenate((seen.before[:, sensor], seen.after[:, sensor]))
        values = values[np.abs(values) < UNKNOWN]
        if len(values) and values.var() > 1e-200:
            low[sensor], high[sensor], weight[sensor] = values.min(), values.max(), 1 / values.var()
    return Scales(low, high, weight)


def cells(features: Floats, scales: Scales, levels: int) -> Ints:
    """Number the occupied cells from 0, and give each row's.

    Each sensor has `levels`, or more if the sensors are few, and the unknown is one of its own.
    """
    sensors = np.flatnonzero(scales.weight)
    levels = max(levels, round(FEWEST_CELLS ** (1 / max(len(sensors), 1))))
    cell = np.zeros(len(features), np.int64)
    for sensor in sensors:
        low, high = scales.low[sensor], scales.high[sensor]
        level = np.clip((features[:, sensor] - low) / (high - low) * (levels - 0.5), 0, levels)
        cell = cell * (levels + 1) + level.astype(np.int64)
        cell = np.cumsum(np.bincount(cell) > 0)[cell] - 1
    return cell
