"""A decoder's sockets. A thread only drains them, so that a slow moment loses no datagram."""

import queue
import selectors
import socket
import struct
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import lru_cache
from ipaddress import IPv4Address
from typing import Self

from rightseat.agents.errors import InputError
from rightseat.agents.sim import values
from rightseat.agents.sim.sources import Address, Decoder, Report

_QUEUE_BYTES, _OVERHEAD = 64 << 20, 256  # waiting to be decoded, and what each datagram adds
_LOST = "packets dropped by a full queue"
_UNLISTED = "packets from senders that are not listed"
_SO_MEMINFO, _MEMINFO = 55, struct.Struct("9I")  # Linux's; the last number counts drops


class Receiver:
    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._inbox: queue.SimpleQueue[tuple[bytes, Address, float]] = queue.SimpleQueue()
        self._put = self._taken = self._lost = self._counted = 0  # each has one writer
        self._unlisted = self._unlisted_counted = 0
        self._stranger = ""  # the latest sender that was not listed
        self._closing = False
        self.datagrams, self.example = 0, b""

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._sockets = [self._bind(stack, there) for there in self._decoder.addresses]
            thread = threading.Thread(target=self._drain, daemon=True)
            thread.start()
            stack.callback(thread.join)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        self._stack.close()

    def reports(self, stopping: Callable[[], bool]) -> Iterator[list[Report]]:
        """Often empty, so that the caller gets a turn. What has arrived is read before stopping."""
        last: int | None = None
        while last is None or self._taken < last:
            last = self._put if last is None and stopping() else last
            try:
                data, sender, arrived = self._inbox.get(timeout=0.02)
            except queue.Empty:
                self._count_losses()
                yield self._decoder.wait(time.monotonic())
                continue
            self._taken += len(data) + _OVERHEAD
            self.datagrams, self.example = self.datagrams + 1, data
            if self.datagrams % 64 == 0:
                self._count_losses()
            yield self._decoder.receive(data, sender, arrived)
        self._count_losses()

    def send(self, datagram: tuple[bytes, Address] | None) -> None:
        if datagram:
            try:
                self._sockets[0].sendto(*datagram)
            except OSError:
                self._decoder.drop("answers that could not be sent")

    def heard(self) -> str:
        """What was expected and what came instead, for a source that has given no tick."""
        where = " and ".join(f"{host}:{port}" for host, port in self._decoder.addresses)
        expected = f"expected {self._decoder.expects} on {where}"
        if self._stranger and not self.datagrams:
            return f"{expected}, and heard only {self._stranger}, which is not among its senders."
        if not self.datagrams:
            return f"{expected}, and heard nothing. Check where the simulator sends."
        return f"{expected}, and heard {self._decoder.describe(self.datagrams, self.example)}"

    def _bind(self, stack: ExitStack, there: Address) -> socket.socket:
        port, host = (
            stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)),
            IPv4Address(there[0]),
        )
        if not host.is_loopback and not self._decoder.options.senders:
            raise InputError(
                f"anyone who can reach {host}:{there[1]} could send ticks. "
                'List the simulators in <source>, as in senders="10.0.0.7 10.0.1.0/24".'
            )
        try:
            with suppress(OSError):
                port.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 8 << 20)
            if not host.is_loopback:  # other programs here may be in the same exercise
                port.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                port.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            # Windows cannot bind a group's address.
            port.bind(("", there[1]) if host.is_multicast and sys.platform == "win32" else there)
            if host.is_multicast:
                interface = IPv4Address(self._decoder.options.interface or 0).packed
                port.setsockopt(
                    socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, host.packed + interface
                )
                port.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, interface)
        except OSError as error:
            mend = 'Choose another address with listen="…" in <source>.'
            raise InputError(
                f"cannot listen on {host}:{there[1]}: {error.strerror}. {mend}"
            ) from None
        port.setblocking(False)
        return port

    def _drain(self) -> None:
        networks = self._decoder.options.networks
        listed = lru_cache(1024)(lambda host: any(IPv4Address(host) in n for n in networks))
        with selectors.DefaultSelector() as selector:
            for port in self._sockets:
                selector.register(port, selectors.EVENT_READ, port)
            while not self._closing:
                for key, _ in selector.select(0.05):
                    with suppress(OSError):  # it is empty, or on Windows an answer bounced
                        for _ in range(256):
                            data, sender = key.data.recvfrom(65536)
                            if not listed(sender[0]):
                                self._unlisted, self._stranger = self._unlisted + 1, sender[0]
                            elif self._put - self._taken > _QUEUE_BYTES:
                                self._lost += 1
                            else:
                                self._inbox.put((data, sender, time.monotonic()))
                                self._put += len(data) + _OVERHEAD

    def _count_losses(self) -> None:
        lost, unlisted = self._lost, self._unlisted
        if sys.platform == "linux":
            for port in self._sockets:
                with suppress(OSError, struct.error):
                    info = port.getsockopt(socket.SOL_SOCKET, _SO_MEMINFO, _MEMINFO.size)
                    lost += _MEMINFO.unpack(info)[-1]
        values.count(self._decoder.notes, _LOST, lost - self._counted)
        values.count(self._decoder.notes, _UNLISTED, unlisted - self._unlisted_counted)
        self._counted, self._unlisted_counted = lost, unlisted
