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


def private_address(folder: Path) -> Address:
    """Sockets in a private folder keep other users out. Without them, loopback has to do."""
    if zmq.has("ipc"):
        return Address(f"ipc://{folder}/in", f"ipc://{folder}/out")
    return Address(free_endpoint(), free_endpoint())


def serve(address: Address) -> None:
    inbound, outbound = open_socket(zmq.SUB), open_socket(zmq.PUB)
    # Taking everything means that no publisher has to wait for a subscription to reach it.
    inbound.subscribe(b"")
    for end, endpoint in zip((inbound, outbound), address, strict=True):
        end.hwm = QUEUE
        end.bind(endpoint)
    zmq.proxy(inbound, outbound)
