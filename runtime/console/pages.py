"""Templates, static files and error pages.

A package's `templates/x.html` is "PACKAGE/x.html", and its `static/x.js` is
`/static/PACKAGE/x.js`. Pages may hold no inline script or style, nor a `style` attribute: pass data
as `<script type="application/json" id="…">{{ data|tojson }}</script>`, and send forms as JSON.
"""

import base64
import hashlib
import mimetypes
from http import HTTPStatus
from pathlib import Path

import jinja2
from fastapi import APIRouter, Request
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.staticfiles import StaticFiles

from rightseat.runtime.console.access import SignedIn

FOLDER = Path(__file__).parent
PACKAGES = ("review", "bench", "school")
_NAVIGATION = {
    "instructor": {
        "/": "Class",
        "/attempts": "Attempts",
        "/trainees": "Trainees",
        "/bench": "Rule bench",
        "/platforms": "Platforms",
        "/people": "People",
        "/cockpit": "Cockpit",
    },
    "trainee": {"/cockpit": "Cockpit", "/attempts": "My attempts"},
}
_STATIC = {
    name: StaticFiles(directory=FOLDER / name / "static", check_dir=False)
    for name in ("", *PACKAGES)
}
mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise

router = APIRouter(include_in_schema=False)
templates = jinja2.Environment(
    loader=jinja2.ChoiceLoader(
        [
            jinja2.FileSystemLoader(FOLDER / "templates"),
            jinja2.PrefixLoader(
                {name: jinja2.FileSystemLoader(FOLDER / name / "templates") for name in PACKAGES}
            ),
        ]
    ),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(request: HTTPConnection, template: str, /, **values: object) -> HTMLResponse:
    """A page. Its template also gets `person`, and should extend "base.html"."""
    person, served = request.state.person, request.app.state.paths
    links = _NAVIGATION[person.role] if person else {}
    shared = {
        "person": person,
        "navigation": {path: words for path, words in links.items() if path in served},
        "section": "/" + request.scope["path"].split("/")[1],
    }
    return HTMLResponse(templates.get_template(template).render(shared | values))


def problem(request: HTTPConnection, status: int, detail: str) -> Response:
    """An error as a page for a browser, and as `{"detail": …}` for a program."""
    response: Response
    if "text/html" not in request.headers.get("accept", ""):
        response = JSONResponse({"detail": detail})
    elif request.state.person:
        response = render(request, "problem.html", title=HTTPStatus(status).phrase, detail=detail)
    else:  # static files need a token too, so this page brings its own style
        style = (FOLDER / "static" / "door.css").read_text("utf-8")
        digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
        page = templates.get_template("door.html").render(style=style, detail=detail, status=status)
        allowed = f"style-src 'sha256-{digest}'; img-src data:; form-action 'self'"
        policy = f"default-src 'none'; {allowed}; frame-ancestors 'none'"
        response = HTMLResponse(page, headers={"content-security-policy": policy})
    response.status_code = status
    if status == 401:
        response.headers["www-authenticate"] = "Bearer"
    return response


@router.get("/static/{path:path}")
async def static(path: str, request: Request, _: SignedIn) -> Response:
    package, _slash, rest = path.partition("/")
    files, name = (_STATIC[package], rest) if package in PACKAGES else (_STATIC[""], path)
    response = await files.get_response(name, request.scope)
    response.headers["cache-control"] = "private, no-cache"
    return response
