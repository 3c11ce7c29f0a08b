"""The Tutor: hands each attempt's assessments and broadcasts to that attempt's own mind."""

from functools import partial
from itertools import accumulate

import msgspec

from rightseat.agents.task.loader import from_xml
from rightseat.agents.task.model import Task
from rightseat.agents.tutor import briefing
from rightseat.agents.tutor.codelets.guest import Host, View
from rightseat.agents.tutor.cycle import End, Item, Mind, Passage
from rightseat.agents.tutor.memory import SECOND, WorkingMemory
from rightseat.bus import messages as m

VERSION = 2  # raised whenever the same ticks could lead to other interventions
_Saved = dict[str, list[Mind]]  # by the task's XML


class Tutor:
    def __init__(self, host: Host = lambda names, _: dict.fromkeys(names)) -> None:
        """`host` runs the guest codelets. Without one, they all miss their turn."""
        self._host = host
        self._journaled: dict[tuple[str, int], m.Proposed] = {}  # what guests said before a crash
        self._minds: dict[int, tuple[Task, Mind]] = {}
        self._busy: set[int] = set()

    def handle(self, message: m.Message) -> list[m.Message]:
        match message:
            case m.Assessed():
                return self._assessed(message)
            case m.Broadcast():
                task, mind = self._minds[message.attempt]
                return self._after(mind, mind.hear(task, message, partial(self._consult, mind)))
            case m.SyncAssessed():
                return self._queue(message.attempt, m.Synced(message.attempt, message.ticks))
            case m.AnswerPassed():
                return self._queue(message.attempt, message.answered)
            case m.OrderPassed():
                return self._queue(message.attempt, message.ordered)
            case m.Opened(attempt, joined):
                pinned = joined.enrolment
                memory = WorkingMemory(briefing.decode(pinned.memory), exam=pinned.exam)
                self._minds[attempt] = from_xml(joined.task), Mind(attempt, joined.id, memory)
            case m.Graded(attempt, ending):
                time, coached = round(message.duration * SECOND), m.Coached(attempt, VERSION)
                last = max(message.ticks - 1, 0), message.passed
                return self._queue(attempt, End(ending == "normal", time, coached, *last))
            case m.CogSaved():
                saved: _Saved = {}
                for task, mind in self._minds.values():
                    saved.setdefault(task.xml, []).append(mind)
                return [m.TutorSaved(msgspec.msgpack.encode(saved))]
            case m.Restore():
                saved = msgspec.msgpack.decode(message.tutor, type=_Saved) if message.tutor else {}
                self._minds = {
                    mind.attempt: (from_xml(xml), mind)
                    for xml in saved
                    for mind in saved[xml]
                    if message.covers(mind.attempt)
                }
                self._journaled = {(said.id, said.tick): said for said in message.proposed}
                self._busy = {attempt for attempt, (_, mind) in self._minds.items() if mind.busy}
                return [mind.contest for _, mind in self._minds.values() if mind.contest]
        return []

    def _assessed(self, frame: m.Assessed) -> list[m.Message]:
        changes: dict[int, list[m.Finding | m.Lapse]] = {}
        for change in frame.changes:
            if change.cue in self._minds[change.attempt][0].coaching.cues:
                changes.setdefault(change.attempt, []).append(change)
        if not changes and self._busy.isdisjoint(frame.attempts):
            return []
        out = []
        runs = zip(frame.attempts, frame.counts, frame.ends, accumulate(frame.counts), strict=True)
        for attempt, count, end, stop in runs:
            if attempt in changes or attempt in self._busy:
                times = bytes(frame.times[8 * (stop - count) : 8 * stop])
                out += self._queue(attempt, Passage(end - count, times, changes.get(attempt, [])))
        return out

    def _consult(self, mind: Mind, view: View) -> m.Proposed:
        names = self._minds[mind.attempt][0].coaching.codelets
        journaled = self._journaled.pop((mind.id, view.tick), None)
        return journaled or m.Proposed(mind.attempt, mind.id, view.tick, self._host(names, view))

    def _queue(self, attempt: int, item: Item) -> list[m.Message]:
        task, mind = self._minds[attempt]
        mind.backlog.append(item)
        return self._after(mind, mind.think(task))

    def _after(self, mind: Mind, said: list[m.Message]) -> list[m.Message]:
        self._busy.discard(mind.attempt)
        if said and isinstance(said[-1], m.Coached):
            del self._minds[mind.attempt]
        elif mind.busy:
            self._busy.add(mind.attempt)
        return said
