"""The process table: each agent's subscriptions, and how it is paced."""

from typing import NamedTuple

import msgspec

from rightseat.bus.sockets import Address


class Process(NamedTuple):
    topics: tuple[str, ...]
    pause: float  # s between two batches under load, which makes the batches larger and fewer


AGENTS = {
    "sim": Process(("interventions", "receipts", "results"), 0.002),
    "cog": Process(("restores", "frames"), 0),
    "tutor": Process(("restores", "assessments", "broadcasts"), 0),
    "workspace": Process(("coalitions",), 0),
    "recorder": Process(
        ("frames", "inquiries", "assessments", "events", "broadcasts", "interventions", "charts"),
        0.02,
    ),
}
PROCESSES = ("hub", *AGENTS, "memory")  # the last consolidates episodes, and is not on the bus
EXPLORER = "explorer"  # a further process, for tasks that ask for it. It is not on the roll.


class Settings(msgspec.Struct, frozen=True):
    """What the supervisor tells each process."""

    tasks: list[str]  # XML
    listen: str
    data: str
    bus: Address
    quiet: bool
