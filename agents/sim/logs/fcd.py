"""SUMO's floating car data, as `--fcd-output` writes it. Each chosen vehicle is a trainee."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from lxml import etree

from rightseat.agents.errors import InputError
from rightseat.agents.sim import settings, traffic
from rightseat.agents.sim.logs import Log
from rightseat.agents.sim.sources import Report, Sample
from rightseat.agents.sim.sources.sumo import SIGNALS, SumoOptions
from rightseat.agents.task.model import Task

_NAMES = {"x": "X", "y": "Y", "z": "Z", "speed": "Speed", "angle": "Heading", "lane": "Lane"}
_NAMES |= {"acceleration": "Acceleration", "accelerationLat": "LateralAcceleration"}
_NAMES |= {"posLat": "LaneOffset", "edge": "Edge"}
_UNITS = dict.fromkeys(("X", "Y", "Z", "Gap", "LaneOffset", "pos", "odometer"), "m")
_UNITS |= dict.fromkeys(("Acceleration", "LateralAcceleration"), "m/s^2")
_UNITS |= {"Speed": "m/s", "Heading": "deg", "slope": "deg", "Indicator": "bool"}
_WORDS = ("lane", "edge", "type", "leaderID")


class Fcd(Log):
    def __init__(self, path: Path, task: Task) -> None:
        super().__init__(path, task)
        self.fields, self._options = _UNITS, settings.read(task, "sumo", SumoOptions)
        self._geodetic = False

    def reports(self) -> Iterator[Report]:
        seen: dict[str, None] = {}
        with self.path.open("rb") as file:
            events = etree.iterparse(file, ("end", "comment"), resolve_entities=False)
            try:
                for event, element in events:
                    if event == "comment":  # SUMO repeats its options in one
                        self._geodetic |= 'fcd-output.geo value="true"' in (element.text or "")
                    elif element.tag == "timestep":
                        seen |= dict.fromkeys(vehicle.get("id", "") for vehicle in element)
                        yield from self._step(element)
                        element.clear()
                        if (parent := element.getparent()) is not None:
                            del parent[: parent.index(element)]
            except etree.XMLSyntaxError as error:
                self.notes["truncated"] = f"the file is cut or damaged at line {error.lineno}"
        if not any(map(self._options.chooses, seen)):
            found = ", ".join(list(seen)[:20]) or self.notes.get("truncated", "none")
            raise InputError(
                f"{self.path}: no vehicle is {self._options.trainees!r}. Found: {found}."
            )

    def _step(self, step: etree._Element) -> Iterator[Report]:
        vehicles = {v.get("id", ""): self._fields(v) for v in step.iterchildren("vehicle")}
        time = self._number(step, "time")
        places = np.array([[f.get("X", math.nan), f.get("Y", math.nan)] for f in vehicles.values()])
        for (name, fields), place in zip(vehicles.items(), places, strict=True):
            if not self._options.chooses(name):
                continue
            if isinstance(own := fields.pop("leaderGap", None), float):
                fields["Gap"] = (
                    min(own, traffic.NO_CAR) if fields.get("leaderID") else traffic.NO_CAR
                )
            elif isinstance(heading := fields.get("Heading"), float) and "X" in fields:
                forward = np.array([np.sin(np.radians(heading)), np.cos(np.radians(heading))])
                fields["Gap"] = traffic.gap(place, forward, places, self._options.length)
            yield Sample(name, time, fields)

    def _fields(self, vehicle: etree._Element) -> dict[str, object]:
        names = _NAMES | ({"x": "Longitude", "y": "Latitude"} if self._geodetic else {})
        fields: dict[str, object] = {}
        for key, text in vehicle.items():
            if key == "signals":
                fields["Indicator"] = bool(int(self._number(vehicle, key)) & SIGNALS)
            elif key != "id":
                numeric = key not in _WORDS and (key in _NAMES or text.strip("-.0123456789") == "")
                fields[names.get(key, key)] = (
                    self._number(vehicle, key) if numeric and text else text
                )
        return fields

    def _number(self, element: etree._Element, key: str) -> float:
        """A time may be written as hours:minutes:seconds."""
        try:
            parts = [float(part) for part in element.get(key, "").split(":")]
        except ValueError:
            parts = [math.nan]
        number = sum(p * unit for p, unit in zip(parts[::-1], (1, 60, 3600, 86400), strict=False))
        if not math.isfinite(number):
            message = f"{key} cannot be {element.get(key)!r}. Write a number, with a point."
            raise InputError(f"{self.path}:{element.sourceline}: {message}")
        return number
