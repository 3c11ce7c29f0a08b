"""An obligation's situations, from their beginning until they are merged into events."""

from msgspec import Struct, field
from msgspec.structs import replace

from rightseat.bus.messages import Value


class Judgement(Struct, gc=False):
    """A situation or a stretch. Once settled with a value, it is an event."""

    start: int
    end: int | None = None
    decided: int | None = None
    value: int | None = None  # None if the answer counts neither for nor against the trainee
    because: dict[str, Value] = field(default_factory=dict)


class Ledger(Struct):
    """Situations can end and be decided in any order, but are settled oldest first."""

    merge: int
    waiting: dict[int, Judgement] = field(default_factory=dict)
    settled: int = 0
    event: Judgement | None = None  # held back, because the next situation may merge into it

    def repeats(self, judgement: Judgement) -> bool:
        """Whether this will merge into an event that is already as bad."""
        event = self.event
        return (
            event is not None
            and self._merges(event, judgement)
            and (event.value or 0) <= (judgement.value or 0)
        )

    def settle(self) -> list[Judgement]:
        """The events that nothing more can merge into."""
        closed = []
        while (first := self.waiting.get(self.settled)) and None not in (first.end, first.decided):
            del self.waiting[self.settled]
            self.settled += 1
            if first.value is None:
                continue
            if self.event is None or not self._merges(self.event, first):
                closed += self.close()
                self.event = first
            elif self.repeats(first):
                self.event.end = first.end
            else:
                first.start, self.event = self.event.start, first
        return closed

    def pending(self, now: int) -> list[Judgement]:
        """The events to come from what is decided, if its situations ended now."""
        decided = (j for j in (self.event, *self.waiting.values()) if j and j.value is not None)
        ended = [replace(j, end=now if j.end is None else j.end) for j in decided]
        if len(ended) < 2:
            return ended
        rest = Ledger(self.merge, dict(enumerate(ended)))
        return [*rest.settle(), *rest.close()]

    def close(self) -> list[Judgement]:
        event, self.event = self.event, None
        return [event] if event else []

    def _merges(self, event: Judgement, judgement: Judgement) -> bool:
        return judgement.start - (event.end or 0) < self.merge
