"""The connection between the head and a shard.

Nothing is lost or reordered within one TCP connection, and each new connection counts as a new
shard, so nothing needs numbering. ZeroMQ's own heartbeats close a connection that has gone silent,
however busy the interpreter at either end is.
"""

from collections.abc import Iterator
from functools import reduce
from operator import or_

import msgspec

from rightseat.bus import messages as m
from rightseat.bus.sockets import Socket, open_socket
from rightseat.bus.topics import TOPIC_OF

_PIECE = 1 << 17  # bytes; a heartbeat cannot overtake a message, so none may be long
_FIRST, _LAST = 1, 2
_ANY = msgspec.msgpack.Decoder(tuple[str, list[reduce(or_, TOPIC_OF)]])  # type: ignore[misc]

Letter = tuple[str, list[m.Message]]  # an epoch, and messages that belong to it


def open_end(kind: int, endpoint: str) -> Socket:
    end = open_socket(kind)
    end.hwm, end.ipv6 = 0, "[" in endpoint  # checkpoints bound what is in flight
    end.heartbeat_ivl, end.heartbeat_timeout = 300, 1500
    end.handshake_ivl, end.connect_timeout = 3000, 1000
    return end


def pieces(letter: Letter) -> Iterator[bytes]:
    data = msgspec.msgpack.encode(letter)
    for start in range(0, len(data), _PIECE):
        flags = _FIRST * (start == 0) | _LAST * (start + _PIECE >= len(data))
        yield bytes([flags]) + data[start : start + _PIECE]


class Letterbox:
    def __init__(self) -> None:
        self._pieces: list[memoryview] = []

    def put(self, piece: bytes) -> Letter | None:
        """A letter whose start went down an earlier connection is passed over."""
        if piece[0] & _FIRST:
            self._pieces = []
        elif not self._pieces:
            return None
        self._pieces.append(memoryview(piece)[1:])
        if not piece[0] & _LAST:
            return None
        data, self._pieces = b"".join(self._pieces), []
        letter: Letter = _ANY.decode(data)
        return letter
