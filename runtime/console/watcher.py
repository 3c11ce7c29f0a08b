"""The console's ear on the bus, and its voice. It hears only the topics that someone listens to.

Use it from the event loop alone: in `async def` routes and in background jobs. The bus makes up no
loss to a watcher, and after a recovery it repeats what came since the last checkpoint.
"""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import structlog

from rightseat.bus import messages as m
from rightseat.bus.orders import Deed
from rightseat.bus.port import Port
from rightseat.bus.sockets import Address
from rightseat.bus.topics import TOPIC_OF
from rightseat.runtime.processes.shell import BEAT, readable
from rightseat.runtime.processes.table import CONSOLE

Listener = Callable[[m.Message], None]
_GATHER = 0.005  # s between two drains of a busy bus
_REPEAT, _PATIENCE = 0.25, 15.0  # s between repeats of a request, and for all of them
_log = structlog.get_logger()


class Refused(Exception):
    """The SimAgent would not obey. The message says why, in words for the instructor."""


class Unanswered(Exception):
    """The SimAgent did not reply in time."""


class Watcher:
    def __init__(self, address: Address) -> None:
        self._port = Port(CONSOLE, address, ["replies"], member=False)
        self._listeners: dict[str, list[Listener]] = defaultdict(list)
        self._waiting: dict[str, asyncio.Future[m.Reply]] = {}

    async def run(self) -> NoReturn:
        while True:
            await readable([self._port.socket], BEAT)
            for _, _, message in self._port.drain():
                self._tell(message)
            await asyncio.sleep(_GATHER)

    @contextmanager
    def listen(self, topics: Iterable[str], listener: Listener) -> Iterator[None]:
        """While the block runs, `listener` gets these topics' messages. It must not wait."""
        topics = set(topics)
        for topic in topics:
            self._listeners[topic].append(listener)
            self._port.socket.subscribe(f"{topic}\0")  # which ZeroMQ counts
        try:
            yield
        finally:
            for topic in topics:
                self._listeners[topic].remove(listener)
                self._port.socket.unsubscribe(f"{topic}\0")

    async def roster(self, only: str | None = None) -> m.Roster:
        """The attempts under way, or `only` the one of that id, and the seats that stand by."""
        reply = await self._ask(m.Census(secrets.token_hex(8), only))
        assert isinstance(reply, m.Roster)
        return reply

    async def find(self, attempt: str) -> m.Presence | None:
        """The attempt of that id, if it is under way, with all that the tutor has said in it."""
        return next(iter((await self.roster(attempt)).attempts), None)

    def poll(self, attempts: list[int]) -> None:
        """Ask for these attempts' `Progress`, which comes on the topic of that name."""
        self._port.publish([m.Poll(attempts)])

    async def order(self, attempt: str, by: str, deed: Deed) -> None:
        """Returns once the order has taken effect and is on disk."""
        await self._command(m.Order(secrets.token_hex(8), attempt, by, deed))

    async def start(self, trainee: str, task: str) -> None:
        """Ask the seat that stands by for a trainee to start an attempt."""
        await self._command(m.Summons(secrets.token_hex(8), trainee, task))

    async def _command(self, request: m.Order | m.Summons) -> None:
        reply = await self._ask(request)
        if isinstance(reply, m.Obeyed) and reply.refusal:
            raise Refused(reply.refusal)

    async def _ask(self, request: m.Order | m.Summons | m.Census) -> m.Reply:
        self._waiting[request.key] = reply = asyncio.Future[m.Reply]()
        try:
            for _ in range(round(_PATIENCE / _REPEAT)):
                self._port.publish([request])
                with suppress(TimeoutError):
                    return await asyncio.wait_for(asyncio.shield(reply), _REPEAT)
        finally:
            del self._waiting[request.key]
        raise Unanswered("The server is not answering. See whether it did it before you try again.")

    def _tell(self, message: m.Message) -> None:
        if isinstance(message, m.Reply):
            reply = self._waiting.get(message.key)
            if reply and not reply.done():
                reply.set_result(message)
        for listener in self._listeners[TOPIC_OF[type(message)]]:
            try:
                listener(message)
            except Exception:  # one page's fault must not deafen the others
                _log.exception("a listener failed")
