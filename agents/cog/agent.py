"""CogAgent: assesses every tick of every attempt."""

from collections.abc import Callable
from functools import lru_cache

from rightseat.agents import snapshot
from rightseat.agents.cog.assessor import Assessor
from rightseat.agents.cog.cohort import Cohort, Observer
from rightseat.agents.cog.network import Network, encode
from rightseat.agents.task.loader import from_xml
from rightseat.agents.task.model import Task
from rightseat.bus import messages as m


class CogAgent:
    def __init__(
        self, observer: Observer | None = None, network: Callable[[Task], Network] = encode
    ) -> None:
        self._observer = observer
        self._assessor = lru_cache(maxsize=32)(
            lambda xml: Assessor(from_xml(xml), network(from_xml(xml)))
        )
        self._cohorts: dict[str, Cohort] = {}  # by the task's XML
        self._attempts: dict[int, Cohort] = {}

    def handle(self, message: m.Message) -> list[m.Message]:
        match message:
            case m.Frame():
                return self._attempts[message.attempts[0]].assess(message)
            case m.SyncAsked():
                return [m.SyncAssessed(message.attempt, message.ticks)]
            case m.Answered():
                return [m.AnswerPassed(message.attempt, message)]
            case m.Joined():
                self._attempts[message.attempt] = cohort = self._cohort(message.task)
                cohort.join(message.attempt, message.enrolment.profile)
                return [m.Opened(message.attempt, message)]
            case m.Finished():
                return self._attempts.pop(message.attempt).finish(message.attempt, message.ending)
            case m.Checkpoint():
                saved = {xml: c.save() for xml, c in self._cohorts.items() if c.attempts}
                return [m.CogSaved(snapshot.pack(saved))]
            case m.Restore():
                self._cohorts, self._attempts = {}, {}
                for xml, state in (snapshot.unpack(message.cog) if message.cog else {}).items():
                    cohort = self._cohort(xml)
                    cohort.restore(state)
                    self._attempts |= dict.fromkeys(cohort.attempts, cohort)
        return []

    def warm_up(self, task: Task) -> None:
        """Load the task's kernels, so that its first attempt does not wait for them."""
        cohort = Cohort(self._assessor(task.xml), None)
        cohort.join(0, {})
        cohort.assess(m.Frame([0], [1], [1], bytearray(8), bytearray(8 * len(task.inputs))))
        cohort.finish(0, "normal")

    def _cohort(self, xml: str) -> Cohort:
        if xml not in self._cohorts:
            self._cohorts[xml] = Cohort(self._assessor(xml), self._observer)
        return self._cohorts[xml]
