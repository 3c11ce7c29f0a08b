"""The little that ZeroMQ's sockets need everywhere."""

from typing import NamedTuple, TypeAlias, cast

import zmq

Socket: TypeAlias = "zmq.Socket[bytes]"
_READABLE = int(zmq.POLLIN)


class Address(NamedTuple):
    """The hub's two ends."""

    publish: str
    subscribe: str


def open_socket(kind: int) -> Socket:
    context: zmq.Context[Socket] = zmq.Context.instance()
    context.set(zmq.MAX_SOCKETS, 16384)
    socket = context.socket(kind)
    socket.linger = 0
    return socket


def has_message(socket: Socket) -> bool:
    """Ask this before waiting on a socket's descriptor, which signals only a change."""
    return bool(cast(int, socket.get(zmq.EVENTS)) & _READABLE)
