"""One attempt's cognitive cycles, which run on the attempt's own clock.

A cycle is due every 100 ms, and runs after the first tick at or past that time. Danger brings it
forward to its own tick. While its contest is with the Workspace the attempt's later ticks wait in
a backlog, so what the tutor says does not depend on how ticks were batched or how long the
Workspace took. They wait likewise while guest codelets hear the broadcast. With nothing in working
memory no cycle is due, and ticks cost nothing.
"""

from bisect import bisect_left

from msgspec import Struct

from rightseat.agents.task.model import Task
from rightseat.agents.tutor import speech
from rightseat.agents.tutor.codelets import (
    attention,
    behaviour,
    causal,
    emotion,
    episodic,
    guest,
    perception,
    placement,
)
from rightseat.agents.tutor.memory import Scene, Thought, WorkingMemory
from rightseat.bus import messages as m
from rightseat.bus.orders import Say

CYCLE = 10**8  # ns
_LISTENERS = (emotion.appraise, episodic.recall, causal.blame)


class Passage(Struct, tag=True):
    """Consecutive ticks of one attempt, with the changes on them that concern the tutor."""

    first: int
    times: bytes  # int64[tick]
    changes: list[m.Finding | m.Lapse]
    ticks_done: int = 0
    changes_done: int = 0


class End(Struct, tag=True):
    normal: bool
    time: int
    coached: m.Coached
    tick: int = 0
    passed: bool | None = None


Item = Passage | m.Answered | m.Ordered | m.Synced | End


class Mind(Struct):
    attempt: int
    id: str
    memory: WorkingMemory
    backlog: list[Item] = []
    contest: m.Contest | None = None  # awaiting its broadcast
    due: int | None = None  # the next cycle that could have something to say
    consulting: m.Broadcast | None = None  # awaiting the guests' bids

    @property
    def busy(self) -> bool:
        return self.contest is not None or self.consulting is not None or self.due is not None

    def hear(self, task: Task, broadcast: m.Broadcast) -> list[m.Message]:
        self.contest = self.due = None
        scene, winner = self._scene(task, broadcast), broadcast.coalition
        if winner.codelet == "situation":
            [name] = [cue for cue in winner.cues if cue in task.coaching.situations]
            thought = Thought(name, self.memory.visits[name], [])
            for listener in _LISTENERS:
                listener(scene, thought)
            behaviour.respond(scene, thought, [cue for cue in winner.cues if cue != name])
        elif winner.codelet == "competence":
            speech.hint(scene, winner.cues[0], f"{winner.cues[0]} was found")
        if winner.codelet == "guest":  # which guests do not hear, or they could talk for ever
            guest.respond(scene, winner.cues[0])
        elif task.coaching.codelets:
            self.consulting = broadcast
            return scene.out
        self._schedule(broadcast.time + 1)
        return [*scene.out, *self.think(task)]

    def view(self, task: Task) -> guest.View:
        assert self.consulting
        return guest.view(self._scene(task, self.consulting), self.consulting.coalition)

    def admit(self, task: Task, bids: m.Bids) -> list[m.Message]:
        assert self.consulting
        scene, self.consulting = self._scene(task, self.consulting), None
        guest.admit(scene, bids)
        self._schedule(scene.now + 1)
        return [m.Proposed(self.attempt, self.id, scene.tick, bids), *self.think(task)]

    def in_danger(self, task: Task) -> bool:
        """Whether a danger is among what waits."""
        passages = (item for item in self.backlog if isinstance(item, Passage))
        changes = (change for each in passages for change in each.changes[each.changes_done :])
        return self._alarmed or any(perception.alarming(task, change) for change in changes)

    def think(self, task: Task) -> list[m.Message]:
        """Work through the backlog until it is empty or a cycle must wait."""
        scene = Scene(task, self.memory, self.attempt, 0, 0, [])
        while self.backlog and self.contest is None and self.consulting is None:
            match item := self.backlog[0]:
                case Passage():
                    self.contest = self._advance(scene, item)
                    if self.contest:
                        return [*scene.out, self.contest]
                case m.Answered():
                    perception.hear(scene, item)
                case m.Ordered(deed=Say(text)):
                    scene.tick, scene.now = max(item.ticks - 1, 0), item.time
                    speech.say(scene, "message", "", text, f"sent by {item.by}")
                case End():
                    scene.tick, scene.now = item.tick, item.time
                    for situation in self.memory.visits if item.normal else ():
                        perception.conclude(scene, situation, None)
                    placement.suggest(scene, item.passed if item.normal else None)
                    scene.out.append(item.coached)
                case _:
                    scene.out.append(item)
            del self.backlog[0]
        return scene.out

    @property
    def _alarmed(self) -> bool:
        return any(percept.kind == "danger" for percept in self.memory.percepts.values())

    def _scene(self, task: Task, broadcast: m.Broadcast) -> Scene:
        return Scene(task, self.memory, self.attempt, broadcast.tick, broadcast.time, [])

    def _advance(self, scene: Scene, passage: Passage) -> m.Contest | None:
        times, changes = memoryview(passage.times).cast("q"), passage.changes
        while True:
            row, first = len(times), passage.changes_done
            if self.due is not None:
                row = bisect_left(times, self.due, passage.ticks_done)
            if first < len(changes):
                row = min(row, changes[first].tick - passage.first)
            if row == len(times):
                return None
            scene.tick, scene.now, passage.ticks_done = passage.first + row, times[row], row + 1
            stop = first
            while stop < len(changes) and changes[stop].tick == scene.tick:
                stop += 1
            if stop > first:
                passage.changes_done = stop
                perception.perceive(scene, changes[first:stop])
                self._schedule(scene.now)
            if self.due is not None and self.due <= scene.now:
                if bids := self._bids(scene):
                    return m.Contest(self.attempt, scene.tick, scene.now, bids)
                self.due = None
                self._schedule(scene.now + 1)

    def _bids(self, scene: Scene) -> list[m.Coalition]:
        perception.decay(scene)
        if danger := attention.danger(scene):
            emotion.react(scene, danger)
            return [danger]
        if self.memory.busy or scene.now < self.memory.quiet_until:
            return []
        return [coalition for codelet in attention.CODELETS for coalition in codelet(scene)]

    def _schedule(self, earliest: int) -> None:
        memory = self.memory
        if self._alarmed:
            self.due = earliest
        elif memory.percepts and not memory.busy:
            due = -(-max(earliest, memory.quiet_until) // CYCLE) * CYCLE
            # A cycle that fell due between two ticks is still owed.
            owed = self.due is not None and memory.quiet_until <= self.due <= earliest
            self.due = self.due if owed else due
        else:
            self.due = None
