"""Agents wired together in one thread, with no bus between them."""

from collections import deque
from collections.abc import Iterator, Mapping

from rightseat.agents.agent import Agent
from rightseat.bus import messages as m
from rightseat.bus.topics import TOPIC_OF
from rightseat.runtime.processes.table import AGENTS


class Circuit:
    def __init__(self, agents: Mapping[str, Agent]) -> None:
        """Each agent hears the topics that the process table gives for its name."""
        self._subscribers = {
            kind: [agent for name, agent in agents.items() if topic in AGENTS[name].topics]
            for kind, topic in TOPIC_OF.items()
        }

    def answers(self, message: m.Message) -> Iterator[m.Message]:
        """All that follows from a message, in the order that the hub would deliver it."""
        queue = deque[m.Message]()
        while True:
            for agent in self._subscribers[type(message)]:
                queue.extend(agent.handle(message))
            if not queue:
                return
            yield (message := queue.popleft())
