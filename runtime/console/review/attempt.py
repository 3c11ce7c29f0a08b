"""One attempt, live or recorded: its page, its story as data, and its report."""

import asyncio
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from fastapi import APIRouter, HTTPException, Query, Request, Response, WebSocket
from fastapi.responses import HTMLResponse
from starlette.websockets import WebSocketDisconnect

from rightseat.runtime.console.access import AttemptReader, Instructor
from rightseat.runtime.console.context import Console, Context, background
from rightseat.runtime.console.pages import render, templates
from rightseat.runtime.console.review import opening
from rightseat.runtime.debrief import marks, words

if TYPE_CHECKING:
    from rightseat.runtime.console.review.desk import Desk
    from rightseat.runtime.debrief.following import Following
    from rightseat.runtime.debrief.story import Story

Seconds = Annotated[float, Query(allow_inf_nan=False)]
_COLUMNS = 1000
_BEAT = 0.03  # s between looks for news of a live attempt
_STILL = 1.0  # s without any, after which it may have ended unheard
router = APIRouter(lifespan=background(opening.warm_up))


@router.get("/live/{attempt}", include_in_schema=False)
@router.get("/attempts/{attempt}", include_in_schema=False)
async def page(request: Request, attempt: str, person: AttemptReader, console: Context) -> Response:
    desk = await opening.desk(console)
    async with desk.open(attempt, person) as opened:
        return await opened.read(
            lambda story: render(request, "review/attempt.html", view=desk.view(story), words=words)
        )


@router.get("/api/attempts/{attempt}")
def result(attempt: str, person: AttemptReader, console: Context) -> Response:
    """A recorded attempt's result as it now stands, and what instructors have added to it."""
    if not (found := console.archive.find(attempt)):
        raise HTTPException(404, "No such attempt is on record.")
    made = [m for m in marks.of(console.data, [attempt]) if person.instructor or not m.withdrawn]
    return _json(marks.standing(console.data, found) | {"id": attempt, "marks": made})


@router.get("/api/attempts/{attempt}/story")
async def story(attempt: str, person: AttemptReader, console: Context) -> Response:
    """Its lanes, its rules, each thing that happened in words, and the trainee's progress."""
    desk = await opening.desk(console)
    async with desk.open(attempt, person) as opened:
        return await opened.read(lambda story: _json(desk.view(story)))


@router.get("/api/attempts/{attempt}/lanes")
async def lanes(
    attempt: str,
    person: AttemptReader,
    console: Context,
    start: Seconds = 0,
    end: Seconds = 1e12,
    columns: Annotated[int, Query(ge=1, le=10_000)] = _COLUMNS,
    only: Annotated[list[str] | None, Query(description="Signals and beliefs.")] = None,
) -> Response:
    """The changes in each lane. Unless `exact`, a busy lane has only each column's extremes."""
    if end < start:
        raise HTTPException(400, "The end comes before the start. Swap the two.")
    async with (await opening.desk(console)).open(attempt, person) as opened:
        return await opened.read(lambda s: _json(s.lanes.window(start, end, columns, only or ())))


@router.get("/api/attempts/{attempt}/report")
async def report(attempt: str, _: AttemptReader, console: Context) -> Response:
    """The file that `rightseat report` writes."""
    desk = await opening.desk(console)
    if not (told := await asyncio.to_thread(desk.recorded, attempt)):
        raise HTTPException(404, "No such attempt is on record.")
    name = re.sub(r"\W+", "-", f"debrief {told.joined.trainee[:60]} {attempt[:8]}", flags=re.ASCII)
    headers = {"content-disposition": f'attachment; filename="{name}.html"'}
    return HTMLResponse(await asyncio.to_thread(desk.report, told), headers=headers)


@router.websocket("/api/attempts/{attempt}/live")
async def live(socket: WebSocket, attempt: str, person: Instructor, console: Context) -> None:
    """An update waits until the last has been sent, so a slow browser only gets fewer."""
    desk = await opening.desk(console)
    await socket.accept()
    gone = asyncio.ensure_future(_until_closed(socket))
    with suppress(WebSocketDisconnect):
        try:
            async with desk.open(attempt, person) as opened:
                updates, still = _Updates(desk), _STILL
                while (following := opened.following) and not following.ended:
                    if still >= _STILL and await _recorded(console, attempt):
                        break
                    if still >= _STILL or following.behind or updates.lag(following):
                        await socket.send_text(await opened.read(updates.next))
                        still = 0.0
                    if (await asyncio.wait([gone], timeout=_BEAT))[0]:
                        return
                    still += _BEAT
            await socket.send_json({"ended": True})
        except HTTPException as error:  # the page tries again, unless the attempt is unknown
            await socket.send_json({"ended": error.status_code == 404})
        finally:
            gone.cancel()
        await socket.close()


class _Updates:
    """What one browser has been sent of a live attempt."""

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk
        self._end: float | None = None
        self._ticks = 0
        self._version: tuple[int, ...] | None = None
        self._entries: dict[str, object] = {}

    def lag(self, following: "Following") -> bool:
        """Whether another browser's update has taken the story further."""
        story = following.story
        return not story or (story.ticks, story.version) != (self._ticks, self._version)

    def next(self, story: "Story") -> str:
        now = story.lanes.end / 1e9
        since = now if self._end is None else self._end
        update: dict[str, Any] = {"window": story.lanes.window(since, now, _COLUMNS)}
        if story.version != self._version:
            entries = {entry.key: entry for entry in self._desk.view(story)["entries"]}
            template = templates.get_template("review/entries.html")
            changed = [entry for key, entry in entries.items() if entry != self._entries.get(key)]
            update["put"] = template.render(entries=changed, words=words, marking=False)
            update["keys"], self._entries = list(entries), entries
        self._end, self._ticks, self._version = now, story.ticks, story.version
        return msgspec.json.encode(update).decode()


async def _recorded(console: Console, attempt: str) -> bool:
    return bool(await asyncio.to_thread(lambda: console.archive.find(attempt)))


async def _until_closed(socket: WebSocket) -> None:
    while (await socket.receive())["type"] != "websocket.disconnect":
        pass


def _json(value: object) -> Response:
    """NaN becomes null."""
    return Response(msgspec.json.encode(value), media_type="application/json")
