"""Serving one WebSocket, in both directions at once."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect


async def converse(
    socket: WebSocket,
    speak: Callable[[], Awaitable[object]],
    hear: Callable[[str], object] = lambda _: None,
) -> None:
    """Run `speak` until it ends or the browser goes, and give `hear` each text that comes."""

    async def listen() -> None:
        while (message := await socket.receive())["type"] == "websocket.receive":
            hear(message.get("text") or "")
            await asyncio.sleep(0)  # a flood must not keep other browsers waiting

    await socket.accept()
    jobs = [asyncio.ensure_future(speak()), asyncio.ensure_future(listen())]
    try:
        done, _ = await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
        with suppress(WebSocketDisconnect):
            done.pop().result()
    finally:
        for job in jobs:
            job.cancel()
        await asyncio.wait(jobs)
