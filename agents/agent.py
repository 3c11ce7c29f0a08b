"""What every agent is: messages in, messages out, with no socket, clock or randomness."""

from collections.abc import Iterable
from typing import Protocol

from rightseat.bus.messages import Message


class Agent(Protocol):
    def handle(self, message: Message) -> Iterable[Message]: ...
