"""The class page, and the class for programs."""

import asyncio
from functools import cache
from typing import Any

import msgspec
from fastapi import APIRouter, Request, Response, WebSocket
from starlette.responses import RedirectResponse

from rightseat.runtime.console.access import SignedIn
from rightseat.runtime.console.board import Board
from rightseat.runtime.console.context import Context
from rightseat.runtime.console.pages import render
from rightseat.runtime.console.sockets import converse
from rightseat.runtime.console.watcher import Unanswered

_COALESCE = 0.005  # s between two pushes to one browser
_PATIENCE = 30.0  # s

router = APIRouter(tags=["class"])
_board = cache(Board)


@router.get("/", include_in_schema=False)
def page(request: Request, console: Context, person: SignedIn) -> Response:
    if not person.instructor:
        return RedirectResponse("/cockpit", 303)
    return render(request, "class.html", tasks=list(console.tasks), listen=console.settings.listen)


@router.get("/api/class")
async def whole_class(console: Context) -> list[dict[str, Any]]:
    """Every trainee who is under way, stands by or finished today, by their need."""
    board = _board(console)
    try:
        async with board.viewed(), asyncio.timeout(_PATIENCE):
            await board.complete.wait()
            return sorted(board.rows.values(), key=lambda row: (-row["need"], row["trainee"]))
    except TimeoutError:
        raise Unanswered("The server is not answering.") from None


@router.websocket("/api/class/live")
async def live_class(socket: WebSocket, console: Context) -> None:
    board = _board(console)

    async def push() -> None:
        async with board.viewed() as viewer:
            while await viewer.woken.wait():
                news = board.status | {"rows": viewer.take(board.rows)}
                await socket.send_text(msgspec.json.encode(news).decode())
                await asyncio.sleep(_COALESCE)

    await converse(socket, push)
