"""The shell that runs all the agents in one loop, for files, replay and tests."""

import secrets
import time
from collections.abc import Callable, Collection, Iterable
from functools import cache
from itertools import chain, count

from rightseat.agents.agent import Agent
from rightseat.agents.cog.agent import CogAgent
from rightseat.agents.recorder.agent import Recorder
from rightseat.agents.recorder.archive import Archive
from rightseat.agents.recorder.journal import Journal
from rightseat.agents.recorder.result import Result
from rightseat.agents.sim.playback import Block, frames
from rightseat.agents.task.model import Task
from rightseat.agents.tutor.agent import Tutor
from rightseat.agents.tutor.codelets.guest import Host, View
from rightseat.agents.workspace.agent import Workspace
from rightseat.bus import messages as m
from rightseat.runtime.processes.circuit import Circuit
from rightseat.runtime.tutoring.memory import Memory


@cache
def _guests() -> Host:
    from rightseat.runtime.tutoring.guests import Guests

    return Guests()


def _ask_guests(names: Collection[str], view: View) -> m.Bids:
    return _guests()(names, view)


class Loop:
    def __init__(
        self,
        archive: Archive | None = None,
        cog: CogAgent | None = None,
        watch: Callable[[m.Message], None] | None = None,
        host: Host = _ask_guests,
    ) -> None:
        """With an archive, attempts are recorded, and the tutor remembers those before them."""
        agents: dict[str, Agent] = {
            "cog": cog or CogAgent(),
            "tutor": Tutor(host),
            "workspace": Workspace(),
            "recorder": Recorder(Journal(None), archive),
        }
        self._circuit = Circuit(agents)
        self._watch, self._recording = watch, archive is not None
        self._numbers = count()
        self._memory = Memory(archive) if archive else None

    def publish(self, message: m.Message) -> list[Result]:
        """Deliver a message and all that follows from it."""
        results = []
        for said in chain([message], self._circuit.answers(message)):
            if self._watch:
                self._watch(said)
            if isinstance(said, m.Result) and said.result:
                results.append(said.result)
        return results

    def join(
        self, task: Task, trainee: str, source: str, enrolment: m.Enrolment = m.Enrolment()
    ) -> int:
        """Start an attempt, and return its number."""
        if self._memory:
            self._memory.consolidate(task)
            enrolment = self._memory.pin(task, trainee, enrolment)
        attempt, name = next(self._numbers), secrets.token_hex(10)
        joined = m.Joined(attempt, name, trainee, task.xml, time.time(), source, enrolment)
        self.publish(self._memory.guide(joined) if self._memory else joined)
        return attempt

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
        attempt = self.join(task, trainee, source, enrolment)
        for message in frames(attempt, blocks):
            # Checkpoints are what moves ticks out of memory, so without a recording none is needed.
            if self._recording or isinstance(message, m.Frame):
                self.publish(message)
        [result] = self.publish(m.Finished(attempt, *ending()))
        return result
