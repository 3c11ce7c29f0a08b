"""A seat's socket, and why the server would not have it."""

import secrets
from os import PathLike

import zmq
from zmq.utils.monitor import recv_monitor_message

from rightseat.bus import curve, key
from rightseat.bus.sockets import Socket, has_message, open_socket

_REFUSALS: dict[int, str] = {
    zmq.EVENT_HANDSHAKE_FAILED_AUTH: "does not know this key. Was it revoked, or another server's?",
    zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL: "and this seat do not agree on using a key. Check `key=`.",
}


class Line:
    def __init__(self, endpoint: str, key_file: str | PathLike[str] | None) -> None:
        """Raises ZMQError if the endpoint is no address."""
        own = None if key_file is None else key.read(key_file)
        self.socket = socket = open_socket(zmq.DEALER)
        socket.immediate = True  # while disconnected, ticks wait in the spool instead
        socket.ipv6, self._keyed = "[" in endpoint, own is not None
        if own:
            curve.present(socket, curve.Pair(own.public, own.secret), own.server)
            socket.routing_id, socket.probe_router = b"s" + secrets.token_bytes(16), True
            # A machine that has lost power closes no connection.
            socket.tcp_maxrt, socket.connect_timeout, socket.handshake_ivl = 5000, 2000, 10_000
        address = f"inproc://line-{secrets.token_hex(8)}"
        self._monitor: Socket | None = socket.get_monitor_socket(sum(_REFUSALS), address)
        self._refusal: str | None = None
        try:
            socket.connect(endpoint)
        except zmq.ZMQError:
            self.close()
            raise

    def refusal(self) -> str | None:
        if self._monitor is not None and has_message(self._monitor):
            self._refusal = _REFUSALS[recv_monitor_message(self._monitor)["event"]]
        return self._refusal

    def answered(self) -> None:
        """Only a key can be refused later, and watching takes two more descriptors."""
        if not self._keyed:
            self._unwatch()

    def close(self) -> None:
        self._unwatch()
        self.socket.close()

    def _unwatch(self) -> None:
        if self._monitor is not None:
            self.socket.disable_monitor()
            self._monitor.close(linger=0)
        self._monitor = None
