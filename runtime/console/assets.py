"""Templates and static files, for the console's pages and for the offline report.

A package's `templates/x.html` is "PACKAGE/x.html", and its `static/x.js` is
`/static/PACKAGE/x.js`. Pages may hold no inline script or style, nor a `style` attribute: pass data
as `<script type="application/json" id="…">{{ data|tojson }}</script>`, and send forms as JSON.
"""

from pathlib import Path

import jinja2

from rightseat.runtime.debrief import words

_FOLDER = Path(__file__).parent
_PACKAGES = ("review", "bench", "school")

templates = jinja2.Environment(
    loader=jinja2.ChoiceLoader(
        [
            jinja2.FileSystemLoader(_FOLDER / "templates"),
            jinja2.PrefixLoader(
                {name: jinja2.FileSystemLoader(_FOLDER / name / "templates") for name in _PACKAGES}
            ),
        ]
    ),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals["words"] = words


def locate(path: str) -> tuple[Path, str]:
    """The folder that serves a path under /static/, and the rest of the path."""
    package, _, rest = path.partition("/")
    if package in _PACKAGES:
        return _FOLDER / package / "static", rest
    return _FOLDER / "static", path


def text(path: str) -> str:
    """Of one of the console's own static files. Never give it a path from a request."""
    return Path(*locate(path)).read_text("utf-8")
