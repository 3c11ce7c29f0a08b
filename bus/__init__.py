"""The bus: typed messages between the agents, and the client that simulators connect with."""

from rightseat.bus.client import Attempt, BusError, Connection, connect
from rightseat.bus.seat import Advice, Request, Start

__all__ = ["Advice", "Attempt", "BusError", "Connection", "Request", "Start", "connect"]
