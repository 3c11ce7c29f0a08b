"""The console as an ASGI application: its routers behind the gate, and its errors."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import Response

from rightseat.agents.errors import InputError
from rightseat.runtime.console import (
    bench,
    class_page,
    cockpit,
    metrics,
    orders,
    pages,
    people,
    review,
    school,
)
from rightseat.runtime.console.context import Console, background
from rightseat.runtime.console.gate import Gate, route_table
from rightseat.runtime.console.watcher import Refused, Unanswered

BODY_BYTES = 1 << 20  # unless a route gives its own `max_body_size`
_STATUS = {InputError: 400, Refused: 409, Unanswered: 503}


def build(console: Console, hosts: set[str]) -> FastAPI:
    app = assemble()
    app.state.console = console
    app.add_middleware(Gate, console, hosts, route_table(app.routes))
    return app


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """The gate is no dependency, so FastAPI cannot see that every route needs a token."""
        described = super().openapi()
        bearer = {"token": {"type": "http", "scheme": "bearer"}}
        described.setdefault("components", {}).setdefault("securitySchemes", {}).update(bearer)
        return described | {"security": [{"token": []}]}


def assemble() -> FastAPI:
    """The routes, without the gate."""
    app = _App(
        title="Rightseat",
        version=version("rightseat"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # those two pages load their scripts from the internet
        redoc_url=None,
        redirect_slashes=False,
        max_body_size=BODY_BYTES,
        telemetry={"auto_configure": False},
        lifespan=background(lambda console: console.watcher.run()),
    )
    for part in (pages, people, orders, class_page, cockpit, review, bench, school, metrics):
        app.include_router(part.router)
    for kind in (HTTPException, RequestValidationError, *_STATUS):
        app.add_exception_handler(kind, _explain)
    return app


async def _explain(request: HTTPConnection, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = pages.problem(request, error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, RequestValidationError):  # FastAPI's own answer would echo the input
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][1:] or first["loc"]))[:200]
        return pages.problem(
            request, 422, f"{place.encode(errors='replace').decode()}: {first['msg']}."
        )
    status = next(code for kind, code in _STATUS.items() if isinstance(error, kind))
    return pages.problem(request, status, str(error))
