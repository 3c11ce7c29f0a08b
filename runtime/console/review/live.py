"""The updates of an attempt's page while the attempt is under way.

An entry is sent as soon as it is known, and mere ticks only so often. An update waits until the
last has been sent, so a slow browser only gets fewer.
"""

import asyncio
import math
import time
from typing import TYPE_CHECKING, Any

import msgspec
from fastapi import APIRouter, HTTPException, WebSocket

from rightseat.runtime.console.access import Instructor
from rightseat.runtime.console.assets import templates
from rightseat.runtime.console.context import Context
from rightseat.runtime.console.review import opening
from rightseat.runtime.console.sockets import converse

if TYPE_CHECKING:
    from rightseat.runtime.console.review.stories import LiveStory, Stories
    from rightseat.runtime.debrief.entries import Entry
    from rightseat.runtime.debrief.story import Story

_COLUMNS = 1000
_PACE = 0.05  # s between two updates that bring only ticks
_STILL = 1.0  # s without news, after which the attempt may have ended unheard
router = APIRouter()


@router.websocket("/api/attempts/{attempt}/live")
async def live(socket: WebSocket, attempt: str, person: Instructor, console: Context) -> None:
    stories = await opening.stories(console)
    from rightseat.runtime.console.review.stories import LiveStory

    async def follow(opened: LiveStory) -> None:
        updates = _Updates(stories, opened)
        while not opened.following.ended:
            news = opened.news
            if update := await opened.read(updates.next):
                await socket.send_text(update)
            patience = _PACE if opened.following.behind or not update else _STILL
            try:
                await asyncio.wait_for(news.wait(), patience)
            except TimeoutError:
                if await asyncio.to_thread(lambda: console.archive.find(attempt)):
                    return

    async def push() -> None:
        try:
            async with stories.open(attempt, person) as opened:
                if isinstance(opened, LiveStory):
                    await follow(opened)
            await socket.send_json({"ended": True})
        except HTTPException as error:  # the page tries again, unless the attempt is unknown
            await socket.send_json({"ended": error.status_code == 404})
        await socket.close()

    await converse(socket, push)


class _Updates:
    """What one browser has been sent."""

    def __init__(self, stories: "Stories", opened: "LiveStory") -> None:
        self._stories, self._opened = stories, opened
        self._end: float | None = None
        self._sent = -math.inf
        self._version: tuple[int, ...] = ()
        self._entries: dict[str, Entry] = {}

    def next(self, story: "Story") -> str | None:
        """None while it is too soon."""
        version, now = (*story.version, self._opened.marked), story.lanes.end / 1e9
        if version == self._version and time.monotonic() - self._sent < _PACE:
            return None
        since = now if self._end is None else self._end
        update: dict[str, Any] = {"window": story.lanes.window(since, now, _COLUMNS)}
        if version != self._version:
            entries = {entry.key: entry for entry in self._stories.entries(story)}
            changed = [entry for key, entry in entries.items() if entry != self._entries.get(key)]
            template = templates.get_template("review/entries.html")
            update["markup"] = template.render(entries=changed, marking=True)
            update["keys"], self._entries = list(entries), entries
        self._end, self._sent, self._version = now, time.monotonic(), version
        return msgspec.json.encode(update).decode()
