"""The desk, made off the event loop when it is first needed, or else soon after the start."""

import asyncio
from typing import TYPE_CHECKING

from rightseat.runtime.console.context import Console

if TYPE_CHECKING:
    from rightseat.runtime.console.review.desk import Desk

_QUIET = 3.0  # s that are left to the first pages
_desks: "dict[Console, asyncio.Future[Desk]]" = {}


async def desk(console: Console) -> "Desk":
    def make() -> "Desk":
        from rightseat.runtime.console.review.desk import Desk

        return Desk(console)

    if console not in _desks:
        _desks[console] = asyncio.ensure_future(asyncio.to_thread(make))
    return await asyncio.shield(_desks[console])


async def warm_up(console: Console) -> None:
    await asyncio.sleep(_QUIET)
    await desk(console)
