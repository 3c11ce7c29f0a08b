"""Which columns are the signals that the library's rules need, going by their names."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from rightseat.agents.task import units
from rightseat.runtime.starter.columns import Column


class Role(NamedTuple):
    unit: str | None  # that is guessed when the source gives none; None for a truth
    names: tuple[str, ...]  # patterns of `Column.plain`, the likeliest first


_CAR = "(vehicle|veh|car|ego|ground|gps|obd)"
_UNIT = r"( (kmh|km h|kph|mph|mps|m s|ms|m|g|deg|rpm|mps2|m s2))?"
ROLES = {
    "speed": Role(
        "km/h",
        (
            rf"({_CAR} )?(speed|velocity|vitesse|geschwindigkeit)( (instantaneous|obd|gps))?",
            r"vehiclespeed(instantaneous)?|gpsspeed",
            r"(speed|spd|vel|v)( (\d|front|rear|x))?|.* twist linear x|.* speed",
        ),
    ),
    "limit": Role("km/h", (r"(speed )?limit|max speed",)),
    "rpm": Role("rpm", (r"(engine ?)?rpm|engine speed",)),
    "gap": Role("m", (r"gap|(lead|leader|following) (gap|distance)|distance to lead",)),
    "lateral": Role("m/s^2", (r"(lat|lateral) ?(acc|accel|acceleration|g)", r"gps lat acc")),
    "offset": Role("m", (r"(lane|lateral) (offset|position|deviation)",)),
    "distance": Role("m", (r"distance( to (line|stop line|crossing|intersection))?",)),
    "turning": Role(None, (r"turning",)),
    "indicator": Role(None, (r"indicator|blinker|turn signal",)),
    "lat": Role("deg", (r"(.* )?(latitude|lat)",)),
    "lon": Role("deg", (r"(.* )?(longitude|lon|lng|long)",)),
    "x": Role("m", (r"((.* )?(pos|position) )?x",)),
    "y": Role("m", (r"((.* )?(pos|position) )?y",)),
}
_NOT_THE_CARS = (
    r"\b(average|avg|mean|max|min|wind|air|engine|fan|turbo|target|set|vertical)\b.*speed"
)
_SUFFIXES = {"km h": "km/h", "m s": "m/s", "m s2": "m/s^2", "mps2": "m/s^2", "millis": "ms"}
_SUFFIXES |= {"seconds": "s", "secs": "s"}


def find(columns: Iterable[Column]) -> dict[str, Column]:
    """A sensor that reads 0 throughout is taken to be unplugged."""
    found, columns = {}, list(columns)
    for role, (unit, names) in ROLES.items():
        fitting = [c for c in columns if _fits(c, unit) and not re.search(_NOT_THE_CARS, c.plain)]
        if role in ("speed", "rpm", "lateral"):
            fitting = [c for c in fitting if c.low or c.high or c.name == "Speed"]
        matches = (
            c for name in names for c in fitting if re.fullmatch(f"({name}){_UNIT}", c.plain)
        )
        if column := next(matches, None):
            found[role] = column
    return found


def unit_in_name(column: Column, like: str) -> str | None:
    """As in speed_mph or time_ms."""
    words = column.plain.split()
    for ending in (" ".join(words[-2:]), words[-1]):
        unit = _SUFFIXES.get(ending, ending)
        if (len(words) > 1 or ending in _SUFFIXES) and " " not in unit and units.fits(unit, like):
            return unit
    return None


def guess_unit(role: str, column: Column) -> str | None:
    if (unit := ROLES[role].unit) is None:
        return None
    if role in ("speed", "limit") and column.plain.endswith(" ms"):
        return "m/s"
    small = role == "lateral" and max(-column.low, column.high) < 1.5
    return unit_in_name(column, unit) or ("g" if small else unit)


def _fits(column: Column, unit: str | None) -> bool:
    if unit is None:
        return column.truths or (column.kind == "number" and {column.low, column.high} <= {0, 1})
    known = column.unit is not None and units.is_unit(column.unit)
    return column.kind == "number" and (not known or units.fits(column.unit or "", unit))
