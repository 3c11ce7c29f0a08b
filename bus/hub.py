"""The hub: passes each published message to the ports that subscribe to its topic."""

import socket
from pathlib import Path

import zmq

from rightseat.bus.port import QUEUE
from rightseat.bus.sockets import Address, open_socket


def free_endpoint() -> str:
    """A loopback port that nothing is listening on."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def private_endpoint(path: Path) -> str:
    """A socket in a private folder keeps other users out. Without one, loopback has to do."""
    return f"ipc://{path}" if zmq.has("ipc") else free_endpoint()


def private_address(folder: Path) -> Address:
    return Address(private_endpoint(folder / "in"), private_endpoint(folder / "out"))


def serve(address: Address) -> None:
    inbound, outbound = open_socket(zmq.SUB), open_socket(zmq.PUB)
    # Taking everything means that no publisher has to wait for a subscription to reach it.
    inbound.subscribe(b"")
    for end, endpoint in zip((inbound, outbound), address, strict=True):
        end.hwm = QUEUE
        end.bind(endpoint)
    zmq.proxy(inbound, outbound)
