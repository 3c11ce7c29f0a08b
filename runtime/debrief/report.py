"""The debrief as one HTML file: the view that the console has, with all that it needs inside."""

import base64
import gzip
import re
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import jinja2
import msgspec
import numpy as np

from rightseat.runtime.debrief import words
from rightseat.runtime.debrief.lanes import PICKS, Lanes

POINTS = 1_000_000  # in all lanes together; past it, the busiest are thinned
_DIGITS = 7  # significant ones
_CONSOLE = Path(__file__).parents[1] / "console"
_IMPORT = re.compile(r'^((?:import|export) [^;]*?")([./][^"]+\.js)"', re.MULTILINE)


def render(view: dict[str, Any], lanes: Lanes, *, alone: bool) -> str:
    """`alone` says that the data folder, and so any overrule, was not at hand."""
    styles = "".join(_file(path).read_text("utf-8") for path in ("console.css", "review/view.css"))
    inside = {"styles": styles, "modules": _modules("review/report.js"), "lanes": _packed(lanes)}
    template = _templates().get_template("review/report.html")
    return template.render(view=view, words=words, inside=inside, alone=alone)


@cache
def _templates() -> jinja2.Environment:
    own = jinja2.FileSystemLoader(_CONSOLE / "review" / "templates")
    return jinja2.Environment(
        loader=jinja2.PrefixLoader({"review": own}),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _file(path: str) -> Path:
    """The file that the console serves under /static/."""
    name = path.removeprefix("review/")
    return _CONSOLE / ("review" if name != path else "") / "static" / name


def _modules(entry: str) -> dict[str, str]:
    """An import map with a script and all that it imports, each as a data URL."""
    found: dict[str, str] = {}

    def add(path: str) -> str:
        if path not in found:
            found[path] = ""
            source = _IMPORT.sub(
                lambda match: f'{match[1]}{add(_resolve(path, match[2]))}"',
                _file(path).read_text("utf-8"),
            )
            found[path] = (
                f"data:text/javascript;base64,{base64.b64encode(source.encode()).decode()}"
            )
        return path

    add(entry)
    return found


def _resolve(importer: str, specifier: str) -> str:
    return urljoin(f"/static/{importer}", specifier).removeprefix("/static/")


def _packed(lanes: Lanes) -> dict[str, Any]:
    """Gzipped JSON, in which a lane's times are steps in µs."""
    sizes, columns = [len(lanes[lane.name].times) for lane in lanes.shown], POINTS
    while columns > 1 and sum(min(size, PICKS * columns) for size in sizes) > POINTS:
        columns = columns * 9 // 10
    packed = {}
    for lane in lanes.shown:
        times, values = lanes[lane.name].thinned(columns)
        scale = 10.0 ** np.clip(_DIGITS - 1 - np.floor(np.log10(abs(values) + 1e-300)), 0, 300)
        steps = np.diff(times // 1000, prepend=0)
        packed[lane.name] = steps.tolist(), (np.round(values * scale) / scale).tolist()
    body = gzip.compress(msgspec.json.encode(packed), compresslevel=3, mtime=0)
    exact = all(size <= PICKS * columns for size in sizes)
    return {"exact": exact, "body": base64.b64encode(body).decode()}
