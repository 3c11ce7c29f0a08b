"""CURVE, which encrypts a ZeroMQ connection and proves who is at each end. Keys are Z85 text."""

import atexit
from collections.abc import Callable
from types import SimpleNamespace
from typing import NamedTuple, Self

import zmq

from rightseat.bus.sockets import Socket


class Pair(NamedTuple):
    public: str
    secret: str

    @classmethod
    def new(cls) -> Self:
        return cls(*(key.decode() for key in zmq.curve_keypair()))


def guard(socket: Socket, own: Pair, knows: Callable[[str], bool]) -> None:
    """Admit only peers whose public key is known. It is then each message's `User-Id`.

    A process can guard one socket. `knows` is called on another thread.
    """
    from zmq.auth.thread import ThreadAuthenticator

    keeper = ThreadAuthenticator(socket.context)
    keeper.start()
    atexit.register(keeper.stop)  # which also keeps it from being collected
    keeper.configure_curve_callback(
        "rightseat", SimpleNamespace(callback=lambda _, key: knows(key.decode()))
    )
    socket.zap_domain = b"rightseat"
    socket.curve_secretkey, socket.curve_server = own.secret.encode(), True


def present(socket: Socket, own: Pair, server: str) -> None:
    """Talk only to the server that holds the secret of this public key."""
    socket.curve_publickey, socket.curve_secretkey = own.public.encode(), own.secret.encode()
    socket.curve_serverkey = server.encode()
