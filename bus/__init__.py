"""The bus: typed messages between the agents, and the client that simulators connect with."""

from rightseat.bus.client import Attempt, BusError, Connection, connect
from rightseat.bus.seat import Advice

__all__ = ["Advice", "Attempt", "BusError", "Connection", "connect"]
