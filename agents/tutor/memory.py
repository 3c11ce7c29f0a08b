"""Working memory: what the codelets know about one attempt, for as long as it matters."""

from msgspec import Struct, field

from rightseat.bus.messages import Value

SECOND = 10**9


class Percept(Struct):
    """A finding that has a hint, and has not been spoken of yet."""

    time: int
    expires: int | None  # None while what was found still stands
    because: dict[str, Value]


class WorkingMemory(Struct):
    percepts: dict[str, Percept] = field(default_factory=dict)  # by cue
    quiet_until: int = 0  # only danger interrupts the pause after an intervention
    interventions: int = 0
