"""The bus: typed messages between the agents, and the client that simulators connect with."""

from importlib import import_module
from typing import TYPE_CHECKING

from rightseat.bus.seat import Advice, Request, Start

if TYPE_CHECKING:
    from rightseat.bus.client import Attempt, BusError, Connection, connect
else:

    def __getattr__(name: str) -> object:
        """The commands that read files need the messages, and should not wait for ZeroMQ."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.client"), name)


__all__ = ["Advice", "Attempt", "BusError", "Connection", "Request", "Start", "connect"]
