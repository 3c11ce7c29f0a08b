"""One attempt's cognitive cycles, which run on the attempt's own clock.

A cycle is due every 100 ms, and runs after the first tick at or past that time. Danger brings it
forward to its own tick. While its contest is with the Workspace the attempt's later ticks wait in
a backlog, so what the tutor says does not depend on how ticks were batched or how long the
Workspace took. With nothing in working memory no cycle is due, and ticks cost nothing.
"""

from bisect import bisect_left

from msgspec import Struct, field

from rightseat.agents.task.model import Task
from rightseat.agents.tutor.codelets import attention, behaviour, perception
from rightseat.agents.tutor.memory import WorkingMemory
from rightseat.bus import messages as m

CYCLE = 10**8  # ns


class Passage(Struct, tag=True):
    """Consecutive ticks of one attempt, with the changes on them that have a hint."""

    first: int
    times: bytes  # int64[tick]
    changes: list[m.Finding | m.Lapse]
    ticks_done: int = 0
    changes_done: int = 0


class Mind(Struct):
    attempt: int
    memory: WorkingMemory = field(default_factory=WorkingMemory)
    backlog: list[Passage | m.Synced | m.Coached] = field(default_factory=list)
    contest: m.Contest | None = None  # awaiting its broadcast
    due: int | None = None  # the next cycle that could have something to say

    @property
    def busy(self) -> bool:
        return self.contest is not None or self.due is not None

    def hear(self, task: Task, broadcast: m.Broadcast) -> list[m.Message]:
        self.contest = self.due = None
        said = behaviour.respond(task, self.memory, broadcast)
        self._schedule(task, broadcast.time + 1)
        return [said, *self.think(task)]

    def think(self, task: Task) -> list[m.Message]:
        """Work through the backlog until it is empty or a cycle needs the Workspace."""
        out: list[m.Message] = []
        while self.backlog and self.contest is None:
            if not isinstance(item := self.backlog[0], Passage):
                out.append(item)
            elif contest := self._advance(task, item):
                self.contest = contest
                return [*out, contest]
            del self.backlog[0]
        return out

    def _advance(self, task: Task, passage: Passage) -> m.Contest | None:
        times, changes = memoryview(passage.times).cast("q"), passage.changes
        while True:
            row = len(times)
            if self.due is not None:
                row = bisect_left(times, self.due, passage.ticks_done)
            if passage.changes_done < len(changes):
                row = min(row, changes[passage.changes_done].tick - passage.first)
            if row == len(times):
                return None
            tick, now, passage.ticks_done = passage.first + row, times[row], row + 1
            while (
                passage.changes_done < len(changes) and changes[passage.changes_done].tick == tick
            ):
                change = changes[passage.changes_done]
                passage.changes_done += 1
                perception.perceive(task, self.memory, change)
                self._schedule(task, now)
            if self.due is not None and self.due <= now:
                perception.decay(self.memory, now)
                bids = [
                    c for codelet in attention.CODELETS for c in codelet(task, self.memory, now)
                ]
                if bids:
                    return m.Contest(self.attempt, tick, now, bids)
                self.due = None
                self._schedule(task, now + 1)

    def _schedule(self, task: Task, earliest: int) -> None:
        if any(task.coaching.hints[cue].danger for cue in self.memory.percepts):
            self.due = earliest
        elif self.memory.percepts:
            due = -(-max(earliest, self.memory.quiet_until) // CYCLE) * CYCLE
            # A cycle that fell due between two ticks is still owed.
            owed = self.due is not None and self.memory.quiet_until <= self.due <= earliest
            self.due = self.due if owed else due
        else:
            self.due = None
