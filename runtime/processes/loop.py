"""The shell that runs all the agents in one loop, for files, replay and tests."""

import secrets
import time
from collections import deque
from collections.abc import Callable, Iterable
from itertools import count

from rightseat.agents.agent import Agent
from rightseat.agents.cog.agent import CogAgent
from rightseat.agents.recorder.agent import Recorder
from rightseat.agents.recorder.archive import Archive
from rightseat.agents.recorder.journal import Journal
from rightseat.agents.recorder.result import Result
from rightseat.agents.sim.playback import Block, frames
from rightseat.agents.task.model import Task
from rightseat.agents.tutor.agent import Tutor
from rightseat.agents.workspace.agent import Workspace
from rightseat.bus import messages as m
from rightseat.bus.topics import TOPIC_OF
from rightseat.runtime.processes.table import AGENTS


class Loop:
    def __init__(
        self,
        archive: Archive | None = None,
        cog: CogAgent | None = None,
        watch: Callable[[m.Message], None] | None = None,
    ) -> None:
        agents: dict[str, Agent] = {
            "cog": cog or CogAgent(),
            "tutor": Tutor(),
            "workspace": Workspace(),
            "recorder": Recorder(Journal(None), archive),
        }
        self._subscribers = {
            kind: [agent for name, agent in agents.items() if topic in AGENTS[name].topics]
            for kind, topic in TOPIC_OF.items()
        }
        self._watch, self._recording = watch, archive is not None
        self._numbers = count()

    def publish(self, message: m.Message) -> list[Result]:
        """Deliver a message and all that follows from it, in the order that the hub would."""
        results, queue = [], deque([message])
        while queue:
            message = queue.popleft()
            if self._watch:
                self._watch(message)
            if isinstance(message, m.Result) and message.result:
                results.append(message.result)
            for agent in self._subscribers[type(message)]:
                queue.extend(agent.handle(message))
        return results

    def assess(
        self,
        task: Task,
        trainee: str,
        source: str,
        blocks: Iterable[Block],
        enrolment: m.Enrolment = m.Enrolment(),
        ending: Callable[[], tuple[m.Ending, dict[str, int | str]]] = lambda: ("normal", {}),
    ) -> Result:
        """Run one attempt. `ending` says how it ended, with the source's notes, once
        the blocks have run out."""
        attempt = next(self._numbers)
        self.publish(
            m.Joined(
                attempt, secrets.token_hex(10), trainee, task.xml, time.time(), source, enrolment
            )
        )
        for message in frames(attempt, blocks):
            # Checkpoints are what moves ticks out of memory, so without a recording none is needed.
            if self._recording or isinstance(message, m.Frame):
                self.publish(message)
        [result] = self.publish(m.Finished(attempt, *ending()))
        return result
