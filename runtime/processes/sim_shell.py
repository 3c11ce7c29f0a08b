"""The SimAgent's shell, which also owns the socket that simulators connect to."""

import time
from collections.abc import Callable
from typing import Literal

import msgspec
import zmq

from rightseat.agents.errors import InputError
from rightseat.agents.sim.agent import SimAgent
from rightseat.bus import messages as m
from rightseat.bus.port import Heard, Port
from rightseat.bus.sockets import Socket, open_socket
from rightseat.runtime.processes.shell import Shell

_BYTES_A_TURN = 1 << 19
_CUT_OFF_BYTES = 64 << 20  # ZeroMQ drops the connection rather than read a message this large


class SimShell(Shell):
    def __init__(
        self,
        agent: SimAgent,
        port: Port,
        endpoint: str,
        guide: Callable[[m.Joined], m.Joined] | None = None,
    ) -> None:
        """`guide` pins the explorer's machine in an attempt's task, before anyone hears of it."""
        super().__init__(agent, port)
        self._sim, self._guide = agent, guide
        self._seats = seats = open_socket(zmq.ROUTER)
        seats.backlog, seats.maxmsgsize, seats.ipv6 = 4096, _CUT_OFF_BYTES, "[" in endpoint
        try:
            seats.bind(endpoint)
        except zmq.ZMQError as error:
            reason = zmq.strerror(error.errno or 0)
            raise InputError(f"cannot listen on {endpoint}: {reason}. Change --listen.") from None

    def turn(self) -> bool:
        sim = self._sim
        sim.now = time.monotonic()
        super().turn()
        if not self.port.epoch:
            sim.resumed = False
        size = self._read_seats() if sim.accepting else 0
        published = sim.flush()
        if guide := self._guide:
            published = [guide(p) if type(p) is m.Joined else p for p in published]
        self.port.publish(published)
        for identity, replies in sim.replies.items():
            if replies:
                self._seats.send(identity, zmq.SNDMORE)
                self._seats.send(msgspec.msgpack.encode(replies))
        sim.replies.clear()
        # A simulator in lock-step is waiting, and a backlog needs no help to grow.
        return 0 < size < _BYTES_A_TURN and not any(type(p) is m.SyncAsked for p in published)

    def hear(self, heard: Heard) -> None:
        if isinstance(heard.message, m.Roll):
            self._sim.resumed = False
        super().hear(heard)

    def sockets(self) -> list[Socket]:
        return [self.port.socket, self._seats] if self._sim.accepting else [self.port.socket]

    def status(self) -> Literal["starting", "running", "stopped"]:
        return "stopped" if self._sim.stopped else "running" if self._sim.resumed else "starting"

    def _read_seats(self) -> int:
        receive, option, size = self._seats.recv, self._seats.get, 0
        now, more = int(zmq.NOBLOCK), zmq.RCVMORE
        try:
            while size < _BYTES_A_TURN:
                identity, data = receive(now), receive(now)
                size += len(data) + 16
                if option(more):
                    self._seats.recv_multipart()
                    self._sim.refuse(identity, "a message must be a single ZeroMQ frame")
                else:
                    self._sim.hear(identity, data)
        except zmq.Again:
            pass
        return size
