"""Units as people write them on dashboards and in logs, and conversions between them."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from rightseat.agents.errors import suggest

if TYPE_CHECKING:
    import pint

# Whole spellings that mean something else to a physicist: gram, coulomb, farad, yarn count.
_DASHBOARD = {"g": "gravity", "G": "gravity", "C": "degC", "F": "degF", "Nm": "N*m", "RPM": "rpm"}
_IN_ANY_CASE = {name: name for name in ("km/h", "mph", "rpm", "m/s", "sec", "deg", "psi", "bar")}
_IN_ANY_CASE |= {"kmh": "km/h", "kph": "km/h", "km/hr": "km/h", "kmph": "km/h", "kts": "knot"}
_IN_ANY_CASE |= {"1/min": "rpm", "m/s/s": "m/s^2", "deg c": "degC", "deg f": "degF", "kpa": "kPa"}
_COMMON = ("km/h", "m/s", "mph", "m/s^2", "m", "km", "s", "ms", "deg", "deg/s", "rpm", "%", "kPa")
_SHAPE = re.compile(r"(?:[*/·]?(?:[^\W\d]|[°%])+(?:(?:\^|\*\*)?-?\d)?){1,8}+")


class UnitError(ValueError):
    """A unit is unknown, or cannot be converted to another."""


class Conversion(NamedTuple):
    factor: float
    offset: float


@cache
def _registry() -> "pint.UnitRegistry[Any]":
    import pint

    # Loaded this way, pint works a unit out when it is first used, not all of them at the start.
    registry: pint.UnitRegistry[Any] = pint.UnitRegistry(None)
    registry.load_definitions(Path(pint.__file__).with_name("default_en.txt"))
    registry.define("hundred_km = 100 km")
    return registry


@cache
def parse(text: str) -> "pint.Unit":
    import pint

    spelled = _DASHBOARD.get(text) or _IN_ANY_CASE.get(text.casefold(), text)
    spelled = spelled.replace("100km", "hundred_km").replace(" ", "")
    # pint evaluates arithmetic, so only what looks like a unit may reach it.
    if len(spelled) <= 40 and _SHAPE.fullmatch(spelled.removeprefix("1")):
        try:
            return _registry().parse_units(re.sub(r"(?<=[^\W\d])(\d)", r"^\1", spelled))
        except (pint.PintError, ValueError, TypeError, KeyError, AssertionError):
            pass
    raise UnitError(f"unknown unit {text!r}. {suggest(text, _COMMON)}")


def is_unit(text: str) -> bool:
    try:
        parse(text)
    except UnitError:
        return False
    return True


def fits(text: str, like: str) -> bool:
    """Whether the first is a unit that can be converted to the second."""
    try:
        convert(parse(text), parse(like))
    except UnitError:
        return False
    return True


def spell(unit: "pint.Unit") -> str:
    return f"{unit:~C}" or "a plain ratio"


def convert(source: "pint.Unit", target: "pint.Unit", *, derived: bool = False) -> Conversion:
    """What turns a number in `source` into one in `target`.

    pint counts an angle as a plain number, which suits `Speed * YawRate` but would turn rpm into
    Hz with a stray 2π. So an angle may vanish only from a unit that arithmetic `derived`.
    """
    if source == target:
        return Conversion(1.0, 0.0)
    if source.dimensionality != target.dimensionality or not (
        derived or _has_angle(source) == _has_angle(target)
    ):
        raise UnitError(f"{spell(source)} cannot be converted to {spell(target)}")
    zero, one = (_registry().convert(x, source, target) for x in (0.0, 1.0))
    return Conversion(tidy(one - zero), tidy(zero))


def tidy(number: float) -> float:
    """Drop a conversion's rounding noise, so that 36 km/h is exactly 10 m/s."""
    return float(f"{number:.13g}")


def _has_angle(unit: "pint.Unit") -> bool:
    return "radian" in str(_registry().get_root_units(unit)[1])
