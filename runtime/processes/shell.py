"""The shell that runs an agent as a process: drain the bus, publish the answers, beat, wait."""

import asyncio
import time
from typing import Literal

import zmq

from rightseat.agents.agent import Agent
from rightseat.agents.errors import InputError
from rightseat.bus import messages as m
from rightseat.bus.port import Heard, Port
from rightseat.bus.sockets import Socket, has_message

BEAT = 0.1  # s


async def readable(sockets: list[Socket], patience: float) -> None:
    """Wait until one of the sockets may have a message, but for `patience` seconds at most."""
    if any(map(has_message, sockets)):
        return await asyncio.sleep(0)
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    descriptors = [socket.fileno() for socket in sockets]
    timer = loop.call_later(patience, ready.set)
    for descriptor in descriptors:
        loop.add_reader(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        timer.cancel()
        for descriptor in descriptors:
            loop.remove_reader(descriptor)


def listen(socket: Socket, endpoint: str, option: str) -> None:
    try:
        socket.bind(endpoint)
    except zmq.ZMQError as error:
        reason = zmq.strerror(error.errno or 0)
        raise InputError(f"cannot listen on {endpoint}: {reason}. Change {option}.") from None


class Shell:
    def __init__(self, agent: Agent, port: Port) -> None:
        self._agent, self.port = agent, port
        self._next_beat = 0.0

    async def run(self, pause: float) -> None:
        while True:
            if self.turn() and pause:
                await asyncio.sleep(pause)
            else:
                await readable(self.sockets(), max(self._next_beat - time.monotonic(), 0))

    def turn(self) -> bool:
        """Do all that is waiting. True if more is likely to gather during a pause."""
        busy = False
        for heard in self.port.drain():
            self.hear(heard)
            self._keep_time()
            busy = True
        self._keep_time()
        return busy

    def hear(self, heard: Heard) -> None:
        if isinstance(heard.message, m.Roll):
            self.port.enter(heard.epoch)
            self.beat()
        else:
            self.port.publish(self._agent.handle(heard.message))

    def sockets(self) -> list[Socket]:
        return [self.port.socket]

    def status(self) -> Literal["starting", "running", "stopped"]:
        return "running" if self.port.epoch else "starting"

    def beat(self) -> None:
        self.port.beat(self.status())

    def _keep_time(self) -> None:
        if time.monotonic() >= self._next_beat:
            self._next_beat = time.monotonic() + BEAT
            self.beat()
